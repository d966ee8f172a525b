"""Grades a trace that exists. An old good run must never hide a new bad or dead one."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...checks.leaks import leaks
from ...checks.stable import stable
from ...checks.variants import with_variants
from ...core import values
from ...core.comparable import PARTIAL
from ...core.errors import InputError
from ...core.findings import Concern, Findings
from ...core.jsontext import canonical
from ...core.options import option
from ...core.record import Record
from ...core.result import Result, base_name
from ...core.wording import clip, count
from ...load.conversation import Conversation, not_asked
from ...runner.benchmark import Benchmark
from ...runner.checks import make_grader
from ...runner.checks_config import ChecksConfig
from ...runner.choose_target import DEMO_NOTE
from ...runner.config import GradingConfig, RunConfig
from ...runner.conversations import shown_figures, turns_of
from ...runner.forbid import FORBID
from ...runner.judge.config import JUDGE, JudgeConfig
from ...runner.registry import register_benchmark
from ...runner.selection import with_cases
from ...store.run_folder import RunFolder
from ...store.trace import TRACE
from ...store.trace_reader import check_question, foreign_rows, newest_sweep, sweep_rows
from ...targets.base import Target
from ...targets.config import reply_option
from ...targets.mapping import ReplyMapping
from ._cells.cells import Cell, Grid, judge_cells
from ._cells.figures import ACCURACY_GATES, CELL_CHECKS, SCORE_FIGURES
from ._cells.headline import run_findings
from ._cells.pareto import configurations

_BATCH = 500


@dataclass(frozen=True)
class ScoreConfig(GradingConfig, ChecksConfig, JudgeConfig, RunConfig):
    gold: Path | None = option(
        None, values.path, "the gold set (default: the sweep's)", "FILE", ignored_by=("resume", "compare")
    )
    trace: Path | None = option(
        None, values.path, "the trace (default: trace.jsonl in the runs folder)", "FILE", ignored_by=("compare",)
    )
    run: str | None = option(
        None, values.text, "grade this sweep of the trace, not the newest", "ID", ignored_by=("compare",)
    )
    allow_partial: bool = option(False, values.yes_no, "questions that the trace lacks do not make it invalid")
    timeout: float = option(
        60.0, values.seconds, "where a failed request ranks (default: the sweep's)", "SECONDS", ignored_by=("resume",)
    )
    reply: ReplyMapping = reply_option()


@register_benchmark("score")
class Score(Benchmark[ScoreConfig]):
    """Grade a trace, ours or any with rows of qid, q, retrieved_ids and answer_json.

    Of our trace only the newest sweep is graded, and of another tool's each question's last row.
    """

    config_type = ScoreConfig
    figures = SCORE_FIGURES
    default_gates = ACCURACY_GATES
    _borrows = ("sweep.forbid", "sweep.judge")
    _examples = ("score --gold gold/qa.jsonl --trace runs/trace.jsonl --k 5", "score --gates precision=0.9")

    def _prepare(self, config: ScoreConfig) -> None:
        context = self._context
        self._trace = config.trace or config.runs_dir / TRACE
        if config.run == "latest":
            config = dataclasses.replace(config, run=None)
        self._run_id = config.run or newest_sweep(self._trace)
        self._sweep = self._find_sweep(config)
        self._conditions: dict[str, Any] = self._sweep["conditions"] if self._sweep is not None else {}
        self._settings: dict[str, Any] = self._conditions.get("settings", {})
        inherited = {
            "timeout",
            "max_error_rate",
            "k",
            "max_citations",
            "cues",
            "detect_refusals",
            "gold",
            "verdict_store",
        }
        taken = {key: self._settings[key] for key in inherited - context.given if self._settings.get(key) is not None}
        taken.update({key: Path(taken[key]) for key in ("gold", "cues", "verdict_store") if key in taken})
        config = dataclasses.replace(config, **taken)
        if self._sweep is not None and leaks.name in self._sweep["metrics"]:
            # Without the check, this run would show what the sweep masked.
            config = config.with_check(leaks.name, (self._settings.get("checks") or {}).get(leaks.name) or {})
        if self._settings.get("perturb") or self._settings.get("repeat"):
            config = config.with_check(stable.name, {})
            context.record_settings(**{key: self._settings[key] for key in ("repeat", "perturb", "seed")})
        kept = self._conditions.keys() & {FORBID, JUDGE, PARTIAL}
        context.conditions.update({key: self._conditions[key] for key in sorted(kept)})
        context.config = config
        if config.gold is None and self._run_id is None:
            raise InputError(f"No gold set is named for {self._trace}. Add --gold FILE.")
        if self._settings.get("perturb"):
            asked = with_variants(self.gold.cases, self._settings["seed"])
            self.gold = context.use_gold(with_cases(self.gold, asked))
        self._grader = make_grader(context, self.gold, CELL_CHECKS)
        self.figures = shown_figures(self.figures, turns_of(self.gold.cases), context.gates)
        if self._run_id:
            self._grader.why_no_texts = "the trace holds no retrieved texts; a sweep keeps them only with the check on"
        self._planned: int | None = None
        self._rows_seen, self._strangers = 0, set[str]()
        self._foreign = foreign_rows(self._trace, config.reply) if self._run_id is None else []
        context.record_settings(gates=list(map(str, context.gates.given)))
        context.conditions.update(trace=str(self._trace), sweep=self._run_id or None)

    def _target(self, config: ScoreConfig) -> Target:
        target = Target()
        target.name = str(self._trace)
        if self._conditions:
            target.name, target.is_demo = self._conditions.get("target", "none"), bool(self._conditions.get("demo"))
        if target.is_demo:
            self._context.notes.append(DEMO_NOTE)
        return target

    def _find_sweep(self, config: ScoreConfig) -> Result | None:
        """The sweep's own result, which a trace that was copied away does not have."""
        places = (self._trace.parent / name for name in (self._run_id, ".") if name and self._run_id)
        folder = next((RunFolder(path) for path in places if RunFolder(path).result_path.is_file()), None)
        result = folder.result() if folder else None
        if result is not None and base_name(result) == "sweep" and result["run_id"] == self._run_id:
            return result
        if config.run and not any(sweep_rows(self._trace, config.run)):
            raise InputError(f'--run: {self._trace} has no sweep "{clip(config.run, 60)}". Give a sweep\'s run_id.')
        return None

    def _execute(self, target: Target, config: ScoreConfig) -> Iterator[list[Record]]:
        records = self._gold_rows() if self._run_id else self._with_histories(self._gold_rows())
        while batch := list(itertools.islice(records, _BATCH)):
            yield self._context.as_kept(batch) if self._run_id else batch

    def _gold_rows(self) -> Iterator[Record]:
        rows = sweep_rows(self._trace, self._run_id) if self._run_id else ((*row, None) for row in self._foreign)
        for place, record, self._planned in rows:
            if record.warmup:
                continue
            self._rows_seen += 1 + not_asked(record)
            if case := self.gold.by_qid.get(record.qid):
                check_question(record, case, place)
                yield record
            elif len(self._strangers) < 1000:
                self._strangers.add(record.qid)

    def _with_histories(self, records: Iterator[Record]) -> Iterator[Record]:
        """Another tool's rows do not say what a turn was asked with, so the rows of the turns before it stand in."""
        rows = {record.qid: record for record in records}
        for turns in turns_of(self.gold.cases).values():
            conversation = Conversation(turns)
            while conversation.case and conversation.case.qid in rows:
                yield conversation.heard(rows.pop(conversation.case.qid))
            if conversation.case is None:
                for case in turns:
                    rows.pop(case.qid, None)
        yield from rows.values()

    def _measure(self, records: Iterator[Record], config: ScoreConfig) -> Findings:
        sweep, gates = self._sweep, self._context.gates
        planned = [(cell["knobs"], cell["rps"]) for cell in (sweep.get("cells", ()) if sweep is not None else ())]
        grid = Grid(self._grader, config.timeout, planned)
        for record in records:
            grid.add(record)
        if grid.flows or self._run_id is None:
            gates.require_rates(grid.flows.keys())
        standard = dataclasses.replace(self._context.standard, provider=self._settings.get("pin_provider"))
        cells = judge_cells(grid, standard, standard.limits)
        chosen = sweep.get("selected") if sweep is not None else None
        wanted = canonical(chosen["knobs"]) if chosen else None
        selected = next((option for option in configurations(cells) if canonical(option.knobs) == wanted), None)
        found = run_findings(cells, self.figures, standard, standard.limits, selected)
        counted = [one.cell for one in cells if selected is None or one.cell.number == selected.number]
        failures = []
        if self._settings.get("select") and not selected:
            failures.append("The sweep's --select found no configuration that meets its gates.")
        source = self._source_concerns()
        of_rows = found.concerns if found.metrics["samples"].value else ()
        concerns = [*source, *of_rows, *self._coverage_concerns(found, counted, config)]
        return dataclasses.replace(
            found,
            concerns=source if any(concern.fatal for concern in source) else concerns,
            failures=failures,
            notes=[*found.notes, *self._notes(selected.number if selected else None)],
        )

    def _source_concerns(self) -> list[Concern]:
        """Whether the rows are the whole of a sweep that can be trusted."""
        if self._run_id is None:
            return []
        if not self._run_id:
            return [Concern("The newest sweep could not start, so the trace is out of date. Run it again.", True)]
        name, sweep, seen = f"The sweep {self._run_id}", self._sweep, self._rows_seen
        if sweep is not None and sweep["validity"] == "INVALID":
            return [Concern(f"{name} is invalid. {' '.join(sweep['reasons'][:1])}", True)]
        if not seen or seen != self._planned:
            found = f"{seen:,} of its {count(self._planned, 'row')}" if self._planned else "none of its rows"
            return [Concern(f"{name} is unfinished, or the trace was changed: it has {found}. Run it again.", True)]
        if sweep is None:
            return [Concern(f"{name} has no result beside the trace, so its validity and --select are not known.")]
        return list(map(Concern, self._conditions.get("cautions", ())))

    def _coverage_concerns(self, found: Findings, cells: Sequence[Cell], config: ScoreConfig) -> list[Concern]:
        if not found.metrics["samples"].value:
            return [Concern(f"No row of {self._trace} is for a question of {self.gold.path}. Check both files.", True)]
        if not (missing := max(sum(map(cell.lacks, self.gold.by_qid)) for cell in cells)):
            return []
        lacks = f"{missing:,} of {count(len(self.gold.cases), 'gold question')}"
        if PARTIAL not in self._conditions and (excuse := self._why_never_planned(lacks)):
            return [Concern(excuse)]
        remedy = "The scores leave them out." if config.allow_partial else "Ask them too, or add --allow-partial."
        return [Concern(f"The trace has no row for {lacks}. {remedy}", not config.allow_partial)]

    def _why_never_planned(self, lacks: str) -> str:
        """Empty if the sweep had room for every question."""
        if self._settings.get("shard", "1/1") != "1/1":
            return f"The sweep is one shard, and lacks {lacks}. Join all shards with `goldgate merge`."
        flags = " and ".join(f"--{key}" for key in ("duration", "limit") if self._settings.get(key))
        if flags or (self._run_id and not self._settings):
            remedy = f"Run it without {flags or '--duration'} to ask them all."
            return f"The sweep never planned {lacks} in a cell. {remedy}"
        return ""

    def _notes(self, selected: int | None) -> Iterator[str]:
        if selected:
            yield f"The sweep's --select chose configuration {selected}, and the headline is its own."
        if self._strangers:
            example = clip(min(self._strangers), 60)
            yield f'Rows whose qid is not in the gold set were left out, such as "{example}".'
