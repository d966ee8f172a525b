"""Takes a benchmark from its settings to its result. Whatever goes wrong on the way, there is a result."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..core.comparable import STOPPED_AFTER
from ..core.errors import InputError, RunStopped, crash_message, interrupt_kept
from ..core.figure import MUST_PASS
from ..core.findings import Concern, Findings
from ..core.gates import Gates
from ..core.options import Layer, configure, field_name, settings_json
from ..core.record import Record, RequestFailed
from ..core.result import Result, build_result
from ..formats.files import pipes_kept
from ..regression.comparison import GATEABLE
from ..regression.sides import Side
from ..report.progress import Progress
from ..store.checkpoint import Checkpoint
from ..store.history import index_run
from ..store.run_folder import RunFolder, new_run_id
from ..store.trace import forget_newest
from .baseline import baseline_figures, explain_gates_without_baseline, with_baseline
from .benchmark import Benchmark
from .checks import check_settings
from .checks_config import ChecksConfig
from .conditions import configured_conditions, evidence_of, first_conditions, identity
from .config import BaselineConfig, CasesConfig, QualityConfig, ResumeConfig, RunsDir
from .context import Context
from .fail_fast import GatesLost, GateWatch, partial_findings
from .giving_up import FailureWatch
from .judge.judging import Standing, check_judge, with_judge
from .loop_state import LoopContext
from .meant_target import require_meant
from .measure import all_figures, declare_figures, measure
from .named_baseline import load_baseline
from .named_gates import require_gated_fields, skipped_concerns
from .predictions import PredictionsFile
from .record_order import restore_order
from .recording import add_trace, save_records, save_scores, writing
from .replay import Replay, regraded_note, replayed_conditions, with_masked_knobs
from .reports import Reports
from .settings import gather, read_lenient

UNFINISHED = "The run has not finished: it is still going, or it was killed. Run it again."
INTERRUPTED = "The run was interrupted, so its figures are partial. Run it again."
_START_REMEDY = "Check that the target starts, or allow it longer with --wait-ready."


@dataclass(frozen=True)
class Ending:
    """`folder` is None if the result could not be saved. `error` is what cut the run short, if anything was raised."""

    result: Result
    folder: RunFolder | None = None
    error: BaseException | None = None

    @property
    def exit_code(self) -> int:
        if isinstance(self.error, KeyboardInterrupt):
            return 130
        return 2 if isinstance(self.error, InputError) else self.result.exit_code


def call(benchmark: Benchmark[Any], settings: Mapping[str, object]) -> Result:
    """A run from Python: quiet, and with errors raised once the result is saved."""
    given = {name: value for name, value in settings.items() if value is not None}
    file = str(given.pop("config")) if "config" in given else None
    with pipes_kept():
        layers = gather(benchmark.name, benchmark.config_type, Layer(given), file, benchmark._borrows)
        ending = perform(benchmark, layers, Progress())
    if ending.error:
        raise ending.error
    return ending.result


def perform(
    benchmark: Benchmark[Any], layers: Sequence[Layer], progress: Progress, replay: Replay | None = None
) -> Ending:
    reports = Reports(layers)
    ending = _Run(copy.copy(benchmark), progress).perform([*layers, reports.begin()], replay)
    reports.write(ending.result, ending.folder, progress)
    return ending


@contextlib.contextmanager
def dry_run(benchmark: Benchmark[Any], layers: Sequence[Layer]) -> Iterator[Benchmark[Any]]:
    """A copy with its settings and data checked, as before a run. Nothing is sent or written, and a fault raises."""
    run = _Run(copy.copy(benchmark), Progress())
    with run._cleanup:
        run._prepare(run._configure(layers, is_live=False))
        yield run._benchmark


class _Run:
    def __init__(self, benchmark: Benchmark[Any], progress: Progress) -> None:
        self._benchmark, self._progress = benchmark, progress
        self._conditions = first_conditions()
        self._context: LoopContext | None = None
        self._cleanup = contextlib.ExitStack()
        self._folder: RunFolder | None = None
        self._stops: list[Concern] = []
        self._lost: GatesLost | None = None
        self._error: BaseException | None = None
        self._compares = False
        self._baseline: Side | None = None

    def perform(self, layers: Sequence[Layer], replay: Replay | None) -> Ending:
        findings = Findings()
        with self._guarded(), self._cleanup, contextlib.ExitStack() as closed_first:
            if self._benchmark._traced and (replay is None or replay.traced):
                # Even a wrong call must keep `score` from grading an older sweep.
                forget_newest(read_lenient(RunsDir, layers).runs_dir)
            context = self._configure(layers, is_live=replay is None)
            self._prepare(context)
            batches = iter(self._replayed(context, replay) if replay else self._live(context, layers, closed_first))
            closed_first.callback(getattr(batches, "close", lambda: None))
            save_records(context, batches)
            restore_order(context)
        self._progress.clear()
        if self._folder and not self._is_error:
            with self._guarded():
                findings = measure(self._benchmark)
                if self._lost:
                    findings = partial_findings(findings, self._lost, context.config.max_error_rate)
                elif not self._stops:
                    findings = with_judge(context, findings, partial(measure, self._benchmark), self._standing)
                skipped = skipped_concerns(context.gates, findings.gate_results or ())
                context.concerns += [concern for concern in skipped if concern not in context.concerns]
                save_scores(context, findings.scores)
                if replay and replay.original is not None:
                    context.notes.append(regraded_note(replay.original, findings))
                if self._baseline and not (self._stops or self._lost):
                    return self._compared(context, findings, self._baseline)
        return self._end(findings)

    @property
    def _is_error(self) -> bool:
        return self._error is not None and not isinstance(self._error, KeyboardInterrupt)

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with interrupt_kept():
                yield
        except RequestFailed as error:
            remedy = _remedy_at_start(error.failure.cause)
            self._stops.append(Concern(f"The target cannot be measured ({error.failure}). {remedy}", True))
        except GatesLost as lost:
            self._lost = lost
            self._conditions[STOPPED_AFTER] = lost.done
        except RunStopped as error:
            self._stops.append(Concern(str(error), True))
        except KeyboardInterrupt as error:
            self._error = self._error or error
            self._stops.append(Concern(INTERRUPTED, True))
        except (Exception, SystemExit) as error:
            self._error = self._error or error
            self._stops.append(Concern(str(error) if isinstance(error, InputError) else crash_message(error), True))

    def _configure(self, layers: Sequence[Layer], is_live: bool) -> LoopContext:
        benchmark, run_id = self._benchmark, new_run_id()
        self._compares = bool(read_lenient(BaselineConfig, layers).baseline)
        config = configure(benchmark.config_type, layers)
        self._conditions.update(configured_conditions(config))
        in_file = frozenset(field_name(key) for layer in layers if layer.folder for key in layer.values)
        called = frozenset(field_name(key) for layer in layers if not layer.folder for key in layer.values)
        checks = declare_figures(benchmark, config, load_plugins="plugins" in called)
        self._context = benchmark._context = LoopContext(
            config,
            given=in_file | called,
            pinned=in_file - called,
            gates=Gates(all_figures(benchmark), benchmark.default_gates, config.gates, config.strict, GATEABLE),
            progress=self._progress,
            run_id=run_id,
            folder=RunFolder(config.runs_dir / run_id),
            conditions=self._conditions,
            cleanup=self._cleanup,
            is_live=is_live,
            counts_must_pass=any(figure.name == MUST_PASS.name for figure in all_figures(benchmark)),
            overloads=benchmark._overloads,
            checks=checks,
            check_settings=check_settings(config, checks) if isinstance(config, ChecksConfig) else {},
        )
        return self._context

    def _prepare(self, context: Context) -> None:
        given = settings_json(context.config)
        self._benchmark._prepare(context.config)
        context.record_settings(**{k: v for k, v in settings_json(context.config).items() if v != given.get(k)})
        check_judge(context)
        if self._compares:
            self._baseline = load_baseline(context, self._benchmark.name)
        if self._baseline is None:
            explain_gates_without_baseline(context)

    def _open(self, context: Context) -> None:
        """The first result says that the run is unfinished, and stays if the process is killed."""
        with writing():
            context.folder.path.mkdir(parents=True)
            context.folder.save_result(self._result(Findings(concerns=[Concern(UNFINISHED, True)]), context.run_id))
        self._folder = context.folder

    def _replayed(self, context: Context, replay: Replay) -> Iterable[Record | list[Record]]:
        if isinstance(context.config, CasesConfig) and replay.conditions.get("gold"):
            # The live run read it in choosing its target, and was held to its `must_pass`.
            context.use_gold(self._benchmark.gold)
        if context.gold:
            require_gated_fields(context.gates, context.gold, typed_only=True)
        self._conditions.update(replayed_conditions(self._conditions, replay.conditions))
        context.concerns += replay.concerns
        self._open(context)
        if replay.traced:
            add_trace(context)
        return with_masked_knobs(replay.batches, context.config)

    def _live(
        self, context: LoopContext, layers: Sequence[Layer], cleanup: contextlib.ExitStack
    ) -> Iterable[Record | list[Record]]:
        benchmark, config = self._benchmark, context.config
        target = benchmark._target(config)
        cleanup.callback(target.close)
        require_meant(context, target, layers)
        self._conditions.update(target=target.name, demo=target.is_demo)
        if getattr(config, "http", None):
            self._conditions["transport"] = getattr(config, "transport", "urllib")
        self._open(context)
        if benchmark._traced:
            add_trace(context)
        benchmark._start(target, config)
        if isinstance(config, ResumeConfig):
            of_run = identity(benchmark.name, context.config, self._conditions)
            with writing():
                place = context.config.runs_dir, context.run_id
                context.checkpoint = Checkpoint(*place, of_run, config.checkpoint, config._resumes())
            # A benchmark that resumes by itself need not say on every run that there was nothing to resume.
            if context.checkpoint.note and (config.resume or context.checkpoint.had_source):
                context.notes.append(context.checkpoint.note)
                self._progress.say(context.checkpoint.note)
        if not isinstance(target, PredictionsFile):
            context.consumers.append(FailureWatch(context).add)
            if isinstance(config, QualityConfig) and config.fail_fast:
                context.consumers.append(GateWatch(benchmark).add)
        return benchmark._execute(target, config)

    def _standing(self, context: Context, findings: Findings) -> Standing:
        """How the run would stand if it ended with these findings."""
        result = self._result(findings, context.run_id)
        if result.passed and self._baseline:
            save_scores(context, findings.scores)
            try:
                result = self._result(with_baseline(findings, self._baseline, result, context), context.run_id)
            except InputError:
                return Standing.FAILS
        return Standing[result["validity"]] if result.passed else Standing.FAILS

    def _compared(self, context: Context, findings: Findings, baseline: Side) -> Ending:
        """A run that cannot be compared is a wrong call. It is saved as failed, so that it can still be blessed."""
        own = self._result(findings, context.run_id)
        try:
            return self._end(
                findings if own["validity"] == "INVALID" else with_baseline(findings, baseline, own, context)
            )
        except InputError as error:
            self._end(dataclasses.replace(findings, failures=[*findings.failures, f"--baseline: {error}"]))
            with self._guarded():
                raise InputError(f"--baseline: {error} The run itself is saved as {context.run_id}.") from None
            return Ending(self._result(findings, context.run_id), None, self._error)

    def _end(self, findings: Findings) -> Ending:
        run_id = self._folder.path.name if self._folder else None
        checkpoint = self._context.checkpoint if self._context else None
        if checkpoint:
            counts = {"resumed": checkpoint.resumed, "retried": checkpoint.retried}
            findings = dataclasses.replace(findings, details={**findings.details, **counts})
        if self._context and self._context.concerns:
            # The records do not show these, so they are kept for when the run is graded again.
            self._conditions["cautions"] = list(dict.fromkeys(concern.text for concern in self._context.concerns))
        saved = None
        with self._guarded():
            result = self._result(findings, run_id)
            if self._folder:
                with writing():
                    self._folder.save_result(result)
            saved = result
        if saved is None:
            result, self._folder = self._result(Findings() if self._is_error else findings, run_id), None
        if checkpoint:
            checkpoint.close(finished=result["validity"] != "INVALID")
        if self._folder:
            index_run(self._folder)
        return Ending(result, self._folder, self._error)

    def _result(self, findings: Findings, run_id: str | None) -> Result:
        context = self._context
        # What stopped the run explains why its cells are short or empty, so their own complaints are left out.
        concerns = self._stops or [*(context.concerns if context else ()), *findings.concerns]
        notes = [*([*context.notes, *context.retry_notes()] if context else ()), *findings.notes]
        figures = all_figures(self._benchmark, findings.metrics)
        added = baseline_figures([figure.name for figure in all_figures(self._benchmark)]) if self._compares else ()
        return build_result(
            self._benchmark.name,
            run_id,
            list({figure.name: figure for figure in (*figures, *added)}.values()),
            dataclasses.replace(findings, concerns=concerns, notes=notes),
            self._conditions,
            strict=bool(context and context.config.strict),
            error=self._is_error,
            evidence=evidence_of(self._benchmark._evidence, context and context.config, self._conditions),
        )


def _remedy_at_start(cause: str) -> str:
    if cause in ("http 400", "http 422"):
        return "It refused the request itself, so change the setting that its reply names."
    answers = cause.startswith(("http 4", "bad reply", "no token"))
    return "Check its address and credentials." if answers else _START_REMEDY
