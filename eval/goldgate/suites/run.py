"""Runs a suite. It is a benchmark whose records are the runs of other benchmarks."""

from __future__ import annotations

import copy
import dataclasses
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.comparable import PARTIAL
from ..core.errors import InputError
from ..core.evidence import Evidence
from ..core.figure import Figure
from ..core.findings import Concern, Findings
from ..core.jsontext import canonical
from ..core.options import Layer, options_of
from ..core.record import Record
from ..core.result import build_result
from ..core.wording import count
from ..report.progress import Progress
from ..report.render import render
from ..runner.benchmark import Benchmark
from ..runner.catalogue import Suite
from ..runner.config import ReportFiles, ResumeConfig, RunsDir
from ..runner.engine_benchmark import EngineBenchmark
from ..runner.recording import writing
from ..runner.reports import write_report
from ..runner.run import Ending, perform
from ..runner.settings import read_lenient
from ..store.checkpoint import FOLDER, Checkpoint
from ..store.trace import forget_newest
from ..targets.base import Target
from ..targets.engines.protocol import same_model
from .engines import Engines, Served
from .figures import Runs, run_record, suite_figures, suite_findings
from .members import Member, check_members, declared_figures
from .settings import SuiteConfig, SuiteLayers

REPORT = "report.md"

Crashed = Callable[[BaseException], object]


def perform_suite(
    suite: Suite, given: Layer, config: str | None, progress: Progress, crashed: Crashed = lambda _: None
) -> Ending:
    """`crashed` is told of each error that ends one benchmark's run, and not the suite."""
    layers = SuiteLayers(suite, given, config)
    if any(member._traced for member in suite.members):
        forget_newest(read_lenient(RunsDir, layers.own).runs_dir)
    named = type("SuiteRun", (_SuiteRun,), {"name": suite.name})
    ending = perform(named(suite, layers.members, crashed), layers.own, progress)
    if ending.folder:
        text = render("markdown", ending.result, ending.folder, read_lenient(ReportFiles, layers.own).redact)
        try:
            write_report(ending.folder.path / REPORT, text, "The report")
        except InputError as error:
            progress.say(str(error))
    return ending


class _SuiteRun(Benchmark[SuiteConfig]):
    config_type = SuiteConfig

    def __init__(self, suite: Suite, layers: Mapping[str, Sequence[Layer]], crashed: Crashed) -> None:
        self._suite, self._layers, self._crashed = suite, layers, crashed
        self._declare([(kind.name, declared_figures(kind())) for kind in suite.members])

    def _declare(self, figures: Iterable[tuple[str, Sequence[Figure]]]) -> None:
        self.figures = suite_figures([Runs(name, declared, 0, ()) for name, declared in figures])

    def _prepare(self, config: SuiteConfig) -> None:
        self._runs = config.runs or self._suite.file.runs
        self._members = check_members(self._suite.members, self._layers)
        self._declare((member.name, member.figures) for member in self._members)
        names = [figure.name for figure in self.figures]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"{self._suite.place}: two figures would be called {twice[0]}. Rename one benchmark.")
        self._context.record_settings(runs=self._runs)
        self._context.conditions["benchmarks"] = {member.name: member.terms for member in self._members}
        if partial := [one.conditions[PARTIAL] for one in self._members if PARTIAL in one.conditions]:
            self._context.conditions[PARTIAL] = partial[0]

    def _target(self, config: SuiteConfig) -> Target:
        target, known = Target(), [member.conditions for member in self._members if member.conditions]
        target.name = ", ".join(dict.fromkeys(str(conditions["target"]) for conditions in known))
        target.is_demo = any(conditions["demo"] for conditions in known)
        return target

    def _start(self, target: Target, config: SuiteConfig) -> None:
        context = self._context
        self._engines = engines = Engines(context.progress)
        context.cleanup.callback(engines.close)
        self._served = {one.name: engines.set_up(one.config) if one.has_engine else Served() for one in self._members}
        named = {canonical(one.conditions): one.conditions for one in self._served.values() if one.conditions}
        models = list(named.values())
        if len(models) == 1:
            context.conditions.update(models[0])
        # A model server says which weights it has, but a new build of a pipeline may stand at the same URL.
        self._by_itself = all(member.has_engine for member in self._members)
        of_run = {"benchmark": self.name, "benchmarks": list(self._served), "target": target.name, "model": models}
        with writing():
            resumes = config.resume or (self._by_itself and not config.fresh)
            context.checkpoint = checkpoint = Checkpoint(config.runs_dir, context.run_id, of_run, None, resumes)
            # This record hands the id of the suite's first start on to each later one.
            first = checkpoint.take("", {}) or Record("", data={"run_id": context.run_id})
            checkpoint.add([first])
        checkpoint.resumed, self._first = 0, Path(str(first.data["run_id"])).name
        self._stem = checkpoint.path.stem.removesuffix(context.run_id)
        if config.resume and self._first == context.run_id:
            self._note(checkpoint.note)

    def _note(self, text: str) -> None:
        self._context.notes.append(text)
        self._context.progress.say(text)

    def _execute(self, target: Target, config: SuiteConfig) -> Iterator[Record]:
        """Round by round, so that a drift in the target shows as spread and not as a difference between benchmarks."""
        prints = {one.name: one.fingerprint(self._served[one.name].conditions) for one in self._members}
        plan = [(one, {"run": n, "of": prints[one.name]}) for n in range(1, self._runs + 1) for one in self._members]
        saved = [self._saved(member.name, knobs) for member, knobs in plan]
        done = sum(record is not None for record in saved)
        if self._first != self._context.run_id:
            self._note(f"Resumed {self._first}, which had {done} of {count(len(plan), 'run')}. --fresh starts over.")
        yield from filter(None, saved)
        self._context.progress.expect(len(plan) - done)
        for (member, knobs), record in zip(plan, saved):
            if record is None:
                yield from self._run(member, knobs)

    def _run(self, member: Member, knobs: Mapping[str, Any]) -> Iterator[Record]:
        served, progress = self._served[member.name], self._context.progress
        if served.problem:
            findings = Findings(concerns=[Concern(served.problem, fatal=True)])
            yield run_record(member.name, knobs, build_result(member.name, None, member.figures, findings, {}), None)
            return
        label = f"{member.name}, run {knobs['run']} of {self._runs}" if self._runs > 1 else member.name
        progress.say(f"== {label}")
        benchmark, quiet = member.kind(), copy.copy(progress)
        # Only the suite's result goes to a CI job's summary.
        quiet.is_shown = False
        if isinstance(benchmark, EngineBenchmark):
            benchmark._servers = self._engines.servers
        placed = self._placed(member, knobs)
        with served.watching() as peak:
            ending = perform(benchmark, [*member.layers, placed], quiet)
            if _discards(placed.values.get("checkpoint"), ending):
                ending = perform(benchmark, [*member.layers, placed], quiet)
        yield run_record(member.name, knobs, ending.result, peak() if isinstance(benchmark, EngineBenchmark) else None)
        if isinstance(ending.error, KeyboardInterrupt):
            raise ending.error
        if ending.error:
            self._crashed(ending.error)
        progress.say(" ".join([f"{label}: {ending.result['verdict']}.", *ending.result["reasons"][:1]]))

    def _placed(self, member: Member, knobs: Mapping[str, Any]) -> Layer:
        """Each run has a checkpoint of its own, or it would take up the answers of an earlier one that failed."""
        runs_dir = self._context.config.runs_dir
        placed: dict[str, object] = {"runs_dir": runs_dir}
        if isinstance(member.config, ResumeConfig):
            name = f"{member.name}.{knobs['of']}.{knobs['run']}.jsonl"
            placed["checkpoint"] = runs_dir / FOLDER / f"{self._stem}{self._first}" / name
        # The two exclude each other, so giving the first unsets a pinned second.
        switches = [name for name in ("fresh", "resume") if name in options_of(member.kind.config_type)]
        return Layer({**placed, **dict.fromkeys(switches[:1], False)})

    def _measure(self, records: Iterator[Record], config: SuiteConfig) -> Findings:
        made = sorted(records, key=lambda record: int(str(record.knobs["run"])))
        benchmarks = [
            Runs(one.name, one.figures, self._runs, [record.data for record in made if record.qid == one.name])
            for one in self._members
        ]
        self.figures, found = suite_figures(benchmarks), suite_findings(benchmarks)
        models = dict.fromkeys(str(record.data["model"]) for record in made if record.data["model"])
        self._context.conditions["model"] = ", ".join(models) or None
        if any(record.data["level"] == "contract" for record in made):
            self._evidence = Evidence("contract")
        notes, concerns = list(found.notes), [*found.concerns, *self._mixed_models(made)]
        if self._context.checkpoint and not all(runs.judged for runs in benchmarks):
            how = "Run the same command again" if self._by_itself else "Run the same command again with --resume"
            notes.append(f"{how}, and only the runs that have no verdict are made.")
        elif self._context.checkpoint:
            for folder in filter(Path.is_dir, (config.runs_dir / FOLDER).glob(f"{self._stem}*")):
                shutil.rmtree(folder, ignore_errors=True)
        gate_results = [*(found.gate_results or ()), *self._context.gates.check(found.metrics)]
        return dataclasses.replace(found, gate_results=gate_results, notes=notes, concerns=concerns)

    def _mixed_models(self, made: Sequence[Record]) -> Iterator[Concern]:
        """A server may list one model, and have another answer after a pause."""
        first: dict[int, str] = {}
        for record in made:
            served, model = self._served[record.qid], str(record.data["model"])
            if served.conditions and not record.failure and not same_model(first.setdefault(id(served), model), model):
                remedy = "Serve one model, and run again with --fresh."
                yield Concern(f'Both "{first[id(served)]}" and "{model}" answered in one suite. {remedy}', True)


def _discards(checkpoint: object, ending: Ending) -> bool:
    """A checkpoint that its run refuses is removed, since it is the suite's file and the user cannot name another."""
    if not (isinstance(checkpoint, Path) and isinstance(ending.error, InputError)):
        return False
    if refused := str(ending.error).startswith(str(checkpoint)) and checkpoint.is_file():
        with writing():
            checkpoint.unlink()
    return refused
