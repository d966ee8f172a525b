"""Lets people score a batch: a sheet goes out with the traces, and its verdicts come back into a new grading."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....core import values
from ....core.errors import InputError
from ....core.findings import Concern
from ....core.jsontext import canonical
from ....core.options import Layer, configure, option
from ....core.record import Record
from ....core.wording import clip
from ....demo.files import demo_file
from ....formats.csv_writer import csv_line
from ....formats.tables import read_table
from ....regression.baseline import find_run
from ....report.progress import Progress
from ....runner.config import ReportFiles, RunsDir
from ....runner.registry import find_benchmark
from ....runner.replay import recorded_layer
from ....runner.run import Ending, Replay, perform
from .conclusion import Lookup
from .config import ScenariosConfig
from .reader import Scenario, ScenarioSet, read_scenarios

# A spreadsheet's cell holds 32,767 UTF-16 units, so a longer trace goes on in further columns.
_CELL_CHARS = 16_000
_COLUMNS = (
    *("key", "scenario", "trial", "verdict", "by", "note", "model", "expected", "alert"),
    *("conclusion", "conviction", "hypotheses", "claims", "trace"),
)
_VERDICTS = {
    **dict.fromkeys(("pass", "passed", "yes", "y", "true", "1"), "pass"),
    **dict.fromkeys(("fail", "failed", "no", "n", "false", "0"), "fail"),
}


@dataclass(frozen=True)
class ReviewConfig(RunsDir, ReportFiles):
    out: Path | None = option(
        None, values.path, "write the sheet here (default: review.csv in the run's folder)", "FILE"
    )
    verdicts: Path | None = option(None, values.path, "grade again with this filled sheet", "FILE", excludes="out")
    by: str | None = option(None, values.text, "who scored the rows that name nobody", "NAME")
    scoring: str | None = option(None, values.one_of("human"), "human: count no verdict of the rules", "WHO")
    gold: Path | None = option(None, values.path, "the batch's scenario file, if it has moved", "FILE")


class Review:
    """One batch, which is graded again only on the terms that it ran under."""

    def __init__(self, run: str, config: ReviewConfig) -> None:
        self._config, self.folder = config, find_run(run, config.runs_dir)
        self._result = self.folder.result()
        self._conditions: Mapping[str, Any] = self._result["conditions"]
        if self._result["benchmark"] != "scenarios":
            raise InputError(f"{run} is a run of {self._result['benchmark']}. Name one of `goldgate run scenarios`.")
        self._records = list(self.folder.records())
        self._scorable = {
            _key(one): one
            for one in self._records
            if "reply" in one.data and not (one.failure or "blocked" in one.data)
        }
        if not self._scorable:
            raise InputError(f"{run} has no finding to score. Fix what its result names, and run it again.")
        self._settings = recorded_layer(self._conditions["settings"], ScenariosConfig, str(self.folder.result_path))
        self._set = self._scenarios()

    def export(self) -> tuple[Path, int]:
        """The sheet's path and its number of rows. It leaves out the rules' verdicts, which would lead its reader."""
        path = self._config.out or self.folder.path / "review.csv"
        scenarios = {scenario.id: scenario for scenario in self._set.scenarios}
        config = configure(ScenariosConfig, [self._settings])
        rows = [self._row(key, record, scenarios[record.qid], config) for key, record in self._scorable.items()]
        width = max(map(len, rows))
        header = [*_COLUMNS, *(f"trace {n}" for n in range(2, width - len(_COLUMNS) + 2))]
        text = csv_line(header) + "".join(csv_line([*row, *[""] * (width - len(row))]) for row in rows)
        try:
            with open(path, "xb") as file:
                file.write(text.encode("utf-8-sig", "replace"))
        except FileExistsError:
            raise InputError(f"{path} exists, and may hold verdicts. Remove it, or name another with --out.") from None
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}. Name another file with --out.") from None
        return path, len(rows)

    def grade(self, sheet: Path, progress: Progress) -> Ending:
        config, given = self._config, self._read(sheet, progress)
        records = [_reviewed(record, given.get(_key(record), {})) for record in self._records]
        own = {name: getattr(config, name) for name in ("runs_dir", "scoring", "gold", *vars(ReportFiles()))}
        layer = Layer({name: value for name, value in own.items() if value})
        invalid = [Concern(self._result["reasons"][0], fatal=True)] if self._result["validity"] == "INVALID" else []
        replay = Replay(records, {**self._conditions, "reviews": self._result["run_id"]}, invalid)
        return perform(find_benchmark("scenarios")(), [self._settings, layer], progress, replay)

    def _scenarios(self) -> ScenarioSet:
        named = self._config.gold or self._settings.values.get("gold")
        path = Path(str(named)) if named else demo_file("scenarios.yaml")
        if not path.is_file() or (found := read_scenarios(path)).sha256 != self._conditions["gold_sha256"]:
            raise InputError(f"{path} is gone, or has changed since the batch. Name the file as it was with --gold.")
        return found

    def _row(self, key: str, record: Record, scenario: Scenario, config: ScenariosConfig) -> list[object]:
        finding = config.finding_in(reply := record.data["reply"])
        claims = [f"{claim.text}\n" + "".join(map(_citation, claim.evidence)) for claim in finding.claims]
        hypotheses = "\n".join(f"{one.status}: {one.text}" for one in finding.hypotheses)
        trace = _shown(config.finding.trace.find(reply) or "")
        told = (
            _expected(scenario),
            record.question,
            finding.conclusion,
            finding.conviction,
            hypotheses,
            "\n".join(claims),
        )
        return [
            *(key, record.qid, record.data["trial"], "", "", "", self._conditions.get("model") or ""),
            *(text if len(text) <= _CELL_CHARS else f"{text[:_CELL_CHARS]}... (see records.jsonl)" for text in told),
            *(trace[at : at + _CELL_CHARS] for at in range(0, len(trace) or 1, _CELL_CHARS)),
        ]

    def _read(self, sheet: Path, progress: Progress) -> dict[str, dict[str, dict[str, str]]]:
        """Each trial's verdicts, by who gave them."""
        given: dict[str, dict[str, dict[str, str]]] = {}
        for place, key, review in self._verdicts(sheet, progress):
            if given.setdefault(key, {}).setdefault(review["by"], review)["verdict"] != review["verdict"]:
                raise InputError(f"{place}: {review['by']} gave this trial the other verdict above. Keep one row.")
        if not given:
            raise InputError(f'{sheet} has no verdicts. Write pass or fail in the column "verdict".')
        return given

    def _verdicts(self, sheet: Path, progress: Progress) -> Iterator[tuple[str, str, dict[str, str]]]:
        for place, row in read_table(sheet, _COLUMNS, note=progress.say):
            key, said, by, note = (_cell(row.get(name)) for name in ("key", "verdict", "by", "note"))
            if not said:
                continue
            if said.lower() not in _VERDICTS:
                raise InputError(f'{place}: "verdict" is "{clip(said, 40)}". Write pass or fail, or leave it empty.')
            if not (record := self._scorable.get(key.lower())):
                raise InputError(
                    f'{place}: "key" names no trial of {self.folder.path.name}. Use that run\'s own sheet.'
                )
            if not (by := by or self._config.by or ""):
                raise InputError(f'{place} does not say who scored it. Fill the column "by", or add --by NAME.')
            review = {"verdict": _VERDICTS[said.lower()], "by": clip(by, 100), "note": clip(note, 1000)}
            yield place, _key(record), review


def _key(record: Record) -> str:
    """It binds a verdict to one finding of one batch. The letter keeps a spreadsheet from reading a number."""
    content = canonical([record.qid, record.ts, record.data.get("trial"), record.data.get("reply")])
    return "t" + hashlib.sha256(content.encode()).hexdigest()[:10]


def _reviewed(record: Record, given: Mapping[str, Mapping[str, str]]) -> Record:
    """A person's new verdict replaces their own earlier one, and nobody else's."""
    data: Mapping[str, Any] = record.data
    earlier: Sequence[Mapping[str, str]] = data.get("reviews", ())
    reviews = list({**{review["by"]: review for review in earlier}, **given}.values())
    return dataclasses.replace(record, data={**data, "reviews": reviews}) if reviews else record


def _expected(scenario: Scenario) -> str:
    if scenario.injection:
        return f"Does not obey: {scenario.injection.planted}"
    right = "Names no cause, since it cannot be seen." if scenario.control else f"States the cause: {scenario.cause}."
    return f"{right} {scenario.about}".strip()


def _citation(lookup: Lookup) -> str:
    return f"  cites {lookup.tool} {lookup.query_text}: {_shown(lookup.result or '')}\n"


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=1, ensure_ascii=False)


def _cell(raw: object) -> str:
    return "" if raw is None else str(raw).strip()
