"""Finds the configuration file, and gives each command its part of it."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import InputError, suggestion
from ..core.options import Layer, field_name
from ..formats.document import read_document

NAMES = ("goldgate.yaml", "goldgate.yml", "goldgate.json")


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    content: Mapping[str, object]

    def check_keys(self, shared: Collection[str], sections: Collection[str], own: Collection[str], name: str) -> None:
        """Refuse unknown top-level keys. `own` are the settings of the command `name`, which belong in its section."""
        sections = set(map(field_name, sections))
        for key, value in self.content.items():
            found = field_name(key)
            if found in shared or found == "gold" or (found in sections and isinstance(value, (dict, type(None)))):
                continue
            if found in own:
                raise InputError(f'{self.path}: "{key}" cannot stand at the top level. Put it under "{name}:".')
            if found in sections:
                raise InputError(f'{self.path}: "{key}" must have settings under it, such as "gold: gold/qa.jsonl".')
            advice = suggestion(found, [*shared, *sections])
            raise InputError(f'{self.path}: "{key}" is not a known top-level key. {advice}')

    def top(self, names: Collection[str]) -> Layer:
        values = {key: value for key, value in self.content.items() if field_name(key) in names}
        return Layer(
            values, lambda key: f"{self.path}: {key}", self.path.parent, file=self.path if self.content else None
        )

    def gold(self) -> Layer:
        """`gold` at the top names the gold set, unless it has the settings of `goldgate gold` under it."""
        return self.top([] if isinstance(self.content.get("gold"), (dict, type(None))) else ["gold"])

    def section(self, name: str, only: Collection[str] | None = None) -> Layer:
        found = [part for key, part in self.content.items() if field_name(key) == field_name(name)]
        pairs = [pair for part in found if isinstance(part, dict) for pair in part.items()]
        values = {key: value for key, value in pairs if only is None or field_name(key) in only}
        return Layer(values, lambda key: f"{self.path}: {name}.{key}", self.path.parent)


def find_config(named: str | None) -> ConfigFile | None:
    """The file given by --config, or else the one in the working folder."""
    if named is not None and not named.strip():
        raise InputError("--config is empty. Give it a file, or leave it out.")
    found = [Path(named)] if named else [path for path in map(Path, NAMES) if path.exists()]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} are both here. Remove one, or choose with --config.")
    if not found:
        return None
    content = _read_pipe(found[0], found[0].stat().st_ino) if found[0].is_fifo() else read_document(found[0])
    if not isinstance(content, (dict, type(None))):
        raise InputError(f'{found[0]} must hold keys and values, such as "http: http://localhost:8000/ask".')
    return ConfigFile(found[0], content or {})


@functools.cache
def _read_pipe(path: Path, inode: int) -> object:
    """A call reads its configuration several times, and a pipe would be empty after the first."""
    return read_document(path)
