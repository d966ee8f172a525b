"""Lets people score a batch: a sheet goes out with the traces, and its verdicts come back into a new grading."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ....core.errors import InputError
from ....core.findings import Concern
from ....core.jsontext import canonical
from ....core.options import Layer, configure
from ....core.record import Record
from ....demo.files import demo_file
from ....report.progress import Progress
from ....runner.config import ReportFiles
from ....runner.registry import find_benchmark
from ....runner.replay import Replay, recorded_layer
from ....runner.run import Ending, perform
from ....runner.sheet import CELL_CHARS, ReviewConfig, fit_cell, read_sheet, save_sheet, sheet_text
from ....store.run_folder import RunFolder
from .conclusion import Lookup
from .config import ScenariosConfig
from .reader import Scenario, ScenarioSet, read_scenarios

# A long trace goes on in further columns.
_COLUMNS = (
    *("key", "scenario", "trial", "verdict", "by", "note", "model", "expected", "alert"),
    *("conclusion", "conviction", "hypotheses", "claims", "trace"),
)


class Review:
    """One batch, which is graded again only on the terms that it ran under."""

    def __init__(self, folder: RunFolder, config: ReviewConfig) -> None:
        self._config, self.folder = config, folder
        self._result = self.folder.result()
        self._conditions: Mapping[str, Any] = self._result["conditions"]
        self._records = list(self.folder.records())
        self._scorable = {
            _key(one): one
            for one in self._records
            if "reply" in one.data and not (one.failure or "blocked" in one.data)
        }
        if not self._scorable:
            raise InputError(
                f"{folder.path.name} has no finding to score. Fix what its result names, and run it again."
            )
        self._settings = recorded_layer(self._conditions["settings"], ScenariosConfig, str(self.folder.result_path))
        self._set = self._scenarios()

    def export(self, path: Path) -> int:
        """Returns the number of rows. The sheet leaves out the rules' verdicts, which would lead its reader."""
        scenarios = {scenario.id: scenario for scenario in self._set.scenarios}
        config = configure(ScenariosConfig, [self._settings])
        rows = [self._row(key, record, scenarios[record.qid], config) for key, record in self._scorable.items()]
        width = max(map(len, rows))
        header = [*_COLUMNS, *(f"trace {n}" for n in range(2, width - len(_COLUMNS) + 2))]
        save_sheet(path, sheet_text(header, [[*row, *[""] * (width - len(row))] for row in rows]))
        return len(rows)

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
            *map(fit_cell, told),
            *(trace[at : at + CELL_CHARS] for at in range(0, len(trace) or 1, CELL_CHARS)),
        ]

    def _read(self, sheet: Path, progress: Progress) -> dict[str, dict[str, dict[str, str]]]:
        """Each trial's verdicts, by who gave them."""
        given: dict[str, dict[str, dict[str, str]]] = {}
        for row in read_sheet(sheet, _COLUMNS, "pass or fail", self._config.by, progress.say):
            if row.key not in self._scorable:
                raise InputError(
                    f'{row.place}: "key" names no trial of {self.folder.path.name}. Use that run\'s own sheet.'
                )
            review = {"verdict": "pass" if row.right else "fail", "by": row.by, "note": row.note}
            if given.setdefault(row.key, {}).setdefault(row.by, review)["verdict"] != review["verdict"]:
                raise InputError(f"{row.place}: {row.by} gave this trial the other verdict above. Keep one row.")
        return given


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
