"""`goldgate report RUN`: renders a run that exists."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.errors import InputError
from ..core.options import configure, option
from ..core.wording import clip
from ..report.render import FORMATS, render
from ..report.text import write
from ..runner.config import RunsDir
from ..runner.outputs import require_free
from ..runner.reports import SUFFIXES, add_to_step_summary, is_report, may_be_report, write_report
from ..runner.settings import gather, read_lenient
from ..store.run_folder import RunFolder, read_result
from .arguments import parse_arguments
from .help import show_help
from .output import show_traceback

_ABOUT = """Render a run as HTML, Markdown or JUnit XML. RUN is its id, its folder, a file that holds its result, \
or latest. With none, it is the newest run or comparison. The exit code is 0 whatever the run's verdict was."""
_EXAMPLES = ("report --out report.html", "report result.json --format markdown --redact")


@dataclass(frozen=True)
class ReportConfig(RunsDir):
    format: str | None = option(
        None, values.one_of(*FORMATS), "default: by the ending of --out, or else markdown", "|".join(FORMATS)
    )
    out: Path | None = option(None, values.path, "write here, not to standard output", "FILE")
    redact: bool = option(False, values.yes_no, "leave questions and answers out of reports")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, ReportConfig, max_words=1)
    if arguments.help:
        return show_help("report [RUN] [flags]", _ABOUT, ReportConfig, _EXAMPLES)
    layers = gather("report", ReportConfig, arguments.flags, arguments.config)
    if (earlier := read_lenient(ReportConfig, layers).out) and is_report(earlier):
        # It must not show a stale pass if this call fails.
        write_report(earlier, "", "--out")
    config = configure(ReportConfig, layers)
    name = arguments.words[0] if arguments.words else _newest(config.runs_dir)
    if Path(name).is_file() and Path(name).name != "result.json":
        result = read_result(Path(name))
        folder = RunFolder(config.runs_dir / str(result["run_id"]))
    else:
        folder = RunFolder.find(name, config.runs_dir)
        result = folder.result()
    form = config.format or SUFFIXES.get(config.out.suffix.lower() if config.out else "", "markdown")
    try:
        text = render(form, result, folder, config.redact)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        show_traceback(error)
        problem = f"a key is missing or of the wrong type ({clip(str(error), 100)})"
        raise InputError(f"The result of {name} is damaged: {problem}. Restore it, or run again.") from None
    if config.out:
        require_free(config.out, "--out", may_be_report, [Path(name)])
        write_report(config.out, text, "--out")
    else:
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(encoding="utf-8")
        write(sys.stdout, text)
    if form == "markdown":
        add_to_step_summary(result, config.redact)
    return 0


def _newest(runs_dir: Path) -> str:
    """The last to end, so that a suite comes after its own benchmarks."""
    results = runs_dir.glob("[0-9]*/result.json")
    if found := max(results, key=lambda path: (path.stat().st_mtime_ns, path), default=None):
        return found.parent.name
    raise InputError(f"There is no run in {runs_dir}. Make one with `goldgate sweep`, or name another --runs-dir.")
