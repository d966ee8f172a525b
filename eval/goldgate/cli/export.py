"""`goldgate export RUN`: packs a run into one archive."""

from __future__ import annotations

import os
import shlex
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..checks.leaks import leaks
from ..core import values
from ..core.errors import InputError
from ..core.options import option
from ..regression.baseline import find_run
from ..runner.checks_config import ForbidConfig
from ..runner.config import RunsDir
from ..runner.forbid import FORBID
from ..runner.outputs import require_free
from ..runner.regrade import export
from .arguments import parse_arguments
from .gold import say
from .help import show_help

_ABOUT = """Pack a run's result, records and data into one zip file, from which `goldgate regrade` gives anyone the \
same figures.

It holds every question and answer, and none of the run's credentials. \
What the check leaks found is in its records, unmasked."""
_LISTED = 12


@dataclass(frozen=True)
class ExportConfig(RunsDir, ForbidConfig):
    out: Path | None = option(None, values.path, "the archive (default RUN_ID.zip)", "FILE")
    force: bool = option(False, values.yes_no, "replace a file that is there")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, ExportConfig, 1)
    if arguments.help:
        return show_help("export RUN [flags]", _ABOUT, ExportConfig, ["export 20250301-101500-0421f3a --out run.zip"])
    config = arguments.settings("export", ExportConfig)
    if arguments.json:
        raise InputError("export has no --json. Use its exit code.")
    folder = find_run("".join(arguments.words), config.runs_dir)
    path = config.out or Path(f"{folder.path.resolve().name}.zip")
    if os.path.lexists(path) and not config.force:
        raise InputError(f"{path} exists. Give --out another name, or replace it with --force.")
    require_free(path, "--out", _may_be_archive)
    names = export(folder, path, config.plugins, config.forbid, arguments.config)
    say([f"Wrote {path}, with:", *(f"  {name}" for name in names[:_LISTED])])
    if len(names) > _LISTED:
        say([f"  and {len(names) - _LISTED:,} more"])
    say([f"Anyone gets the same figures with: goldgate regrade {shlex.quote(path.name)}"])
    result = folder.result()
    if FORBID in result["conditions"]:
        say(["They need the forbidden texts for that, which the archive does not name."])
    if result["metrics"].get(leaks.name, {}).get("value"):
        say(["Warning: its records hold what the check leaks found, unmasked."])
    return 0


def _may_be_archive(path: Path) -> bool:
    """Under another name, only an earlier export, since a workbook is a zip file too."""
    if path.suffix.lower() == ".zip":
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return "records.jsonl" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False
