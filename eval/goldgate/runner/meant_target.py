"""The demo passes, so it must never stand in for a system that the user meant to name."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.options import Layer, field_name
from ..formats.document import read_document
from ..targets.base import Target
from ..targets.config import TARGET_KEYS
from .config_file import NAMES
from .context import Context
from .named_gates import require_gated_fields

_NAMES_A_TARGET = (*TARGET_KEYS, "url", "engine", "endpoints", "predictions")
# These say how to reach a target, and the demo has no use for them.
_DESCRIBES_A_TARGET = (
    *("header", "ca_file", "client_cert", "client_key", "token_command", "oauth"),
    *("request", "method", "reply"),
)
_NEARLY_A_NAME = re.compile(r"\.?goldgate\.(json|toml|(.+\.)?ya?ml(\.txt)?)", re.IGNORECASE)
_NAME_IT = "--http URL, --pipeline FILE.py:FUNCTION or --command COMMAND"


def require_meant(context: Context, target: Target, layers: Sequence[Layer]) -> None:
    """Refuses a call that would pass without measuring what its user had in mind."""
    # A bare Target, as that of `score` or of a suite, only names what other runs ask.
    if target.is_demo and type(target) is not Target:
        require_demo_meant(layers)
    if context.gold:
        require_gated_fields(context.gates, context.gold)


def require_demo_meant(layers: Sequence[Layer]) -> None:
    if hint := next(_hints(layers), None):
        raise InputError(f"No system is named for this call, and the demo does not stand in, since {hint}")


def _hints(layers: Sequence[Layer]) -> Iterator[str]:
    for layer in layers:
        for key in (key for key in layer.values if field_name(key) in _DESCRIBES_A_TARGET):
            yield f"{layer.place(key)} describes one. Name it with {_NAME_IT}."
    files = list(dict.fromkeys(layer.file for layer in layers if layer.file))
    for file in files:
        for place in _targets_in(file):
            yield f'{file} names one as "{place}". Put "http", "pipeline" or "command" at its top level instead.'
    # Who names a file of their own with --config has chosen not to use the others.
    if all(str(file) in NAMES for file in files):
        for file in _nearby_files():
            if any(_targets_in(file)):
                yield f"{file} names one, and is not read from here. Add --config {file}."


def _nearby_files() -> Iterator[Path]:
    """A configuration under a name that is nearly right, or in a folder above this one within the repository."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        with contextlib.suppress(OSError):
            yield from sorted(path for path in folder.iterdir() if _NEARLY_A_NAME.fullmatch(path.name))
            if (folder / ".git").exists():
                return


def _targets_in(file: Path) -> Iterator[str]:
    """The keys that name a target, at the top level or in a section."""
    try:
        content = read_document(file)
    except InputError:
        yield "?"  # What cannot be read may name one.
        return
    for key, value in content.items() if isinstance(content, Mapping) else ():
        if key in _NAMES_A_TARGET:
            yield key
        elif isinstance(value, Mapping) and key not in ("declare", "init"):
            yield from (f"{key}.{inner}" for inner in value if inner in _NAMES_A_TARGET)
