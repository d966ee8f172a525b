"""Shows a result: a scorecard at a terminal, and otherwise exactly one JSON object on standard output."""

from __future__ import annotations

import contextlib
import os
import sys
import traceback
from collections.abc import Iterator, Sequence

from ..benchmarks.sweeps._cells.figures import SWEEP_FIGURES
from ..checks.registry import known_checks
from ..core.figure import UNMEASURED
from ..core.findings import Concern, Findings
from ..core.result import Result, build_result
from ..report.progress import Progress
from ..report.scorecard import scorecard
from ..report.text import has_colour, write
from ..runner.baseline import BASELINE_FIGURES
from ..runner.checks_config import ChecksConfig
from ..runner.config import ReportFiles
from ..runner.measure import all_figures
from ..runner.registry import benchmark_names, find_benchmark
from ..runner.reports import Reports
from ..runner.settings import unchecked_config
from .arguments import parse_arguments


def wants_json(flag: bool) -> bool:
    return flag or sys.stdout is None or not sys.stdout.isatty()


def show_result(result: Result, json: bool, saved: str = "") -> None:
    machine = wants_json(json)
    stream = sys.stderr if machine or result["verdict"] == "error" else sys.stdout
    # Made first, so that a crash in it cannot be followed by a second object.
    card = scorecard(result, saved, has_colour(stream))
    if machine:
        write(sys.stdout, _failing_closed(result).to_json() + "\n")
    write(stream, card)


def show_wrong_call(name: str, message: str, argv: Sequence[str], section: str = "") -> int:
    """For a call that no benchmark took up. It replaces the reports of `argv` and of its section, by default `name`."""
    arguments = parse_arguments(argv, ReportFiles)
    reports = Reports([unchecked_config(arguments.config).section(section or name), arguments.flags], arguments.words)
    findings = Findings(concerns=[Concern(message, fatal=True)])
    result = build_result(name, None, SWEEP_FIGURES, findings, {}, error=True)
    reports.begin()
    reports.write(result, None, Progress())
    show_result(result, arguments.json)
    return 2


def _failing_closed(result: Result) -> Result:
    """jq passes an upper limit on a missing key, and a wrong call may not know which figures it was to have.

    So it has each that is better lower, by the name that it has alone and in a suite.
    """
    if result["verdict"] != "error":
        return result
    names = []
    for name in benchmark_names():
        benchmark = find_benchmark(name)()
        checks = known_checks().values() if issubclass(benchmark.config_type, ChecksConfig) else ()
        for figure in (*all_figures(benchmark), *(check.figure for check in checks), *BASELINE_FIGURES):
            if figure.better == "lower":
                names += [spelt for own in (figure.name, *figure.aliases) for spelt in (own, f"{name}_{own}")]
    return Result({**result, **{name: UNMEASURED for name in names if name not in result}})


def show_traceback(error: BaseException | None) -> None:
    if error and os.environ.get("GOLDGATE_DEBUG"):
        traceback.print_exception(type(error), error, error.__traceback__)


@contextlib.contextmanager
def stdout_kept_clear() -> Iterator[None]:
    """Sends to standard error whatever a plugin, or a program that it starts, prints."""
    with contextlib.ExitStack() as restore:
        with contextlib.suppress(OSError):
            original = os.dup(1)
            restore.callback(os.close, original)
            os.dup2(2, 1)
            restore.callback(os.dup2, original, 1)
            restore.callback(write, sys.__stdout__, "")
        restore.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield
