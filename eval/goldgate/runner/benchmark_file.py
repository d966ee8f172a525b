"""Reads the files that define a variant of a benchmark, or a suite."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Union

from ..core import values
from ..core.errors import InputError
from ..core.options import Layer, configure, field_name, option, options_of

SUFFIXES = (".yaml", ".yml", ".json")
MAX_RUNS = 1000
MAX_BENCHMARKS = 200


def read_name(raw: object) -> str:
    if not isinstance(raw, str) or not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", raw, re.ASCII):
        raise ValueError("A name has up to 64 letters, digits, - and _, such as my-check.")
    return raw


def _title(raw: object) -> str:
    """A file may be called "Nightly check" or llama3.1.yaml, but a name must serve as a key in the result."""
    return read_name(re.sub(r"(?<=\w)(?: +|\.)(?=\w)", "-", raw) if isinstance(raw, str) else raw)


def is_file_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def _settings(raw: object) -> dict[str, object]:
    if not isinstance(raw, dict):
        raise ValueError('Put settings under it, such as "limit: 50".')
    settings = {field_name(key): value for key, value in raw.items()}
    if len(settings) < len(raw):
        raise ValueError("A key is given twice, with - and with _. Keep one.")
    return settings


def _overrides(raw: object) -> dict[str, dict[str, object]]:
    if not isinstance(raw, dict) or not all(isinstance(part, (dict, type(None))) for part in raw.values()):
        raise ValueError('Put each benchmark under it with its settings, such as "mmlu: {max_tokens: 64}".')
    return {name: _settings(part or {}) for name, part in _settings(raw).items()}


def _benchmarks(raw: object) -> tuple[str, ...]:
    listed = raw.split(",") if isinstance(raw, str) else values.listed(raw)
    names = tuple(name.strip() for name in listed if isinstance(name, str) and name.strip())
    if not 0 < len(names) == len(listed) <= MAX_BENCHMARKS:
        raise ValueError(
            f"List 1 to {MAX_BENCHMARKS} names or files, such as [throughput, long.yaml]. "
            'Their settings go under "test_overrides".'
        )
    return names


@dataclass(frozen=True)
class _Named:
    name: str = option("", _title, "what `goldgate run` calls it (default: the file's name)")
    description: str = option("", values.text, "what `goldgate list` says of it")
    category: str = option("", values.text, "where `goldgate list` shows it")


@dataclass(frozen=True)
class VariantFile(_Named):
    base: str = option("", values.text, "a benchmark, or another benchmark file")
    config: Mapping[str, object] | None = option(None, _settings, "the settings that differ from the base's")


@dataclass(frozen=True)
class SuiteFile(_Named):
    benchmarks: tuple[str, ...] = option((), _benchmarks, "names or files, in the order in which they run")
    runs: int = option(1, values.whole(1, MAX_RUNS), "times to run each benchmark", "N")
    global_config: Mapping[str, object] | None = option(None, _settings, "for every benchmark that has the setting")
    test_overrides: Mapping[str, Mapping[str, object]] | None = option(None, _overrides, "settings by benchmark")


Definition = Union[VariantFile, SuiteFile]


def looks_like_definition(content: object) -> bool:
    """Tells these files from data that lies in the same folder."""
    keys = {*options_of(VariantFile), *options_of(SuiteFile)} - {*options_of(_Named), "runs"}
    return isinstance(content, dict) and not keys.isdisjoint(map(field_name, content))


def parse_definition(content: object, path: Path) -> Definition:
    if not isinstance(content, dict):
        raise InputError(f'{path} must hold keys and values, such as "base: sweep". `goldgate new NAME` writes one.')
    is_suite = not {"benchmarks", "runs", "global_config", "test_overrides"}.isdisjoint(map(field_name, content))
    # A mapping whose keys have all been commented out is empty, not wrong.
    empty = [key for key in content if content[key] is None and field_name(key).endswith(("config", "overrides"))]
    given = {"name": path.stem, **{key: value for key, value in content.items() if key not in empty}}
    layers = [Layer(given, lambda key: f"{path}: {key}")]
    if is_suite and "base" not in content:
        if not (suite := configure(SuiteFile, layers)).benchmarks:
            raise InputError(f'{path} has no "benchmarks". List them, as in "benchmarks: [throughput, latency]".')
        return suite
    if not (variant := configure(VariantFile, layers)).base:
        raise InputError(f'{path} has no "base". Name the benchmark that it changes, or for a suite its "benchmarks".')
    return variant
