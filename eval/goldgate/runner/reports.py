"""Writes the report files that a call asks for, however its run ends."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import InputError, crash_message
from ..core.options import Layer
from ..core.result import Result
from ..report.progress import Progress
from ..report.render import FORMATS, render
from ..store.run_folder import RunFolder
from .config import ReportFiles
from .outputs import named_files, require_free
from .settings import read_lenient

# GitHub drops a step's summary that is larger.
_MAX_SUMMARY_BYTES = 1 << 20
SUFFIXES = {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown", ".xml": "junit"}
# How a report starts as HTML, as Markdown and as JUnit XML.
_REPORT = re.compile(
    r'<!DOCTYPE html>.*<title>\w+ goldgate|## \S+ \w+: goldgate|<\?xml .*package="goldgate"', re.DOTALL
)


class Reports:
    """`inputs` are files that the call names apart from its settings."""

    def __init__(self, layers: Sequence[Layer], inputs: Sequence[str] = ()) -> None:
        self._config = read_lenient(ReportFiles, layers)
        self._files: dict[str, Path] = {form: path for form in FORMATS if (path := getattr(self._config, form))}
        self._inputs = [*named_files(layers, but=FORMATS), *map(Path, inputs)]

    def begin(self) -> Layer:
        """Empties the files, so that a kill leaves no earlier green report. The layer holds any problem with them."""
        problems = []
        for form, path in list(self._files.items()):
            try:
                require_free(path, f"--{form}", may_be_report, self._inputs)
                write_report(path, "", f"--{form}")
            except InputError as error:
                problems.append(str(error))
                del self._files[form]
        return Layer({}, problem=" ".join(problems))

    def write(self, result: Result, folder: RunFolder | None, progress: Progress) -> None:
        """A report that cannot be made does not cost the verdict. Calls from Python leave GitHub's summary alone."""
        for form, path in self._files.items():
            try:
                write_report(path, render(form, result, folder, self._config.redact), f"--{form}")
            except Exception as error:
                progress.say(str(error) if isinstance(error, InputError) else f"--{form}: {crash_message(error)}")
        if progress.is_shown:
            add_to_step_summary(result, self._config.redact)


def is_report(path: Path) -> bool:
    """One of goldgate's, whatever its name."""
    return bool(_REPORT.match(_start(path)))


def may_be_report(path: Path) -> bool:
    """Another tool's too. But JSON is data under any name, and a second name may be a hard link to anything."""
    is_named_so = path.suffix.lower() in SUFFIXES and path.stat().st_nlink == 1
    return is_report(path) or (is_named_so and not _start(path).startswith("{"))


def _start(path: Path) -> str:
    with contextlib.suppress(OSError):
        if path.is_file():
            with open(path, "rb") as file:
                return file.read(1000).decode("utf-8-sig", "replace")
    return ""


def write_report(path: Path, text: str, flag: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("utf-8", "replace"))
    except OSError as error:
        raise InputError(f"{flag} {path} cannot be written: {error.strerror}. Name another file.") from None


def add_to_step_summary(result: Result, redact: bool) -> None:
    """Each run stands there once."""
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        text = render("markdown", result, None, redact).encode("utf-8", "replace")
        with contextlib.suppress(OSError), open(name, "a+b") as file:
            file.seek(0)
            held = file.read(_MAX_SUMMARY_BYTES)
            if text not in held and len(held) + len(text) < _MAX_SUMMARY_BYTES:
                file.write(b"\n" + text if held else text)
