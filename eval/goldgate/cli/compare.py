"""`goldgate compare BASELINE CURRENT`: says whether a change made the system worse."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ..core.errors import InputError, crash_message
from ..core.options import configure
from ..report.progress import Progress
from ..runner.compare import CompareConfig, compare_named, failed_comparison
from ..runner.reports import Reports
from ..runner.settings import gather
from .arguments import parse_arguments
from .help import show_help
from .output import show_result, show_traceback

_USAGE = "compare BASELINE CURRENT"
_ABOUT = """Compare two runs question by question, and fail if the second is worse beyond noise.

Each side is a run's id or folder, latest, a blessed baseline, or a CSV of qid,arm,stratum,metric,value from any \
tool. Replies are graded again with today's grader and gold, and the questions that both sides share are compared.

The paired rule fails at a Holm-adjusted p under alpha (0.05) with an effect of at least dz (0.2), or if repeats \
show that three questions broke. The guard fails when p95 is up by more than the share p95 (0.15) and p95_ms (5), or \
a gated rate is worse by more than rate (0.02). With both rules, a breach that is within noise only warns."""
_EXAMPLES = (
    "compare gold/baselines/sweep.csv latest",
    "compare before.csv after.csv --lower-is-better edits --higher-is-better stars",
    "compare OLD NEW --gates broken=0",
    "compare OLD NEW --rule guard --tolerance p95=0.25,rate=0.01",
)


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, CompareConfig, 2)
    if arguments.help:
        return show_help(f"{_USAGE} [flags]", _ABOUT, CompareConfig, _EXAMPLES, json=True)
    layers = gather("compare", CompareConfig, arguments.flags, arguments.config)
    reports, folder = Reports(layers, arguments.words), None
    try:
        config = configure(CompareConfig, [*layers, reports.begin()])
        if len(arguments.words) != 2:
            raise InputError(f"Name two runs or files. Write: goldgate {_USAGE}")
        result, folder = compare_named(arguments.words[0], arguments.words[1], config)
        code = result.exit_code
    except InputError as error:
        result, code = failed_comparison(str(error)), 2
    except KeyboardInterrupt:
        result, code = failed_comparison("The comparison was interrupted. Run it again.", error=False), 130
    except Exception as error:
        show_traceback(error)
        result, code = failed_comparison(crash_message(error)), 3
    reports.write(result, folder, Progress(sys.stderr))
    show_result(result, arguments.json, str(folder.result_path) if folder else "")
    return code
