"""All that one call can run by name: benchmarks in Python, benchmark files and suites."""

from __future__ import annotations

import inspect
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union

from ..checks.registry import CHECKS
from ..core import values
from ..core.errors import InputError, suggestion
from ..core.options import Layer, configure, field_name
from ..core.wording import clip
from ..formats.document import MAX_DOCUMENT_MB, read_document
from ..formats.files import MB
from .benchmark import Benchmark
from .benchmark_file import (
    SUFFIXES,
    Definition,
    SuiteFile,
    VariantFile,
    is_file_name,
    looks_like_definition,
    parse_definition,
)
from .builtin_suites import SUITES
from .config import PluginsConfig
from .config_file import find_config
from .plugins import import_plugin, import_plugins, plugin_files
from .registry import BENCHMARKS, benchmark_names, find_benchmark

_MAX_BASES = 16


@dataclass(frozen=True)
class Suite:
    """`place` is how messages name its file, and `folder` what the paths in it are relative to."""

    file: SuiteFile
    place: str
    folder: Path
    members: Sequence[type[Benchmark[Any]]]

    @property
    def name(self) -> str:
        return self.file.name


Runnable = Union["type[Benchmark[Any]]", Suite]


class Catalogue:
    """Making one loads the plugins, and never raises.

    `broken` says why each plugin that was left out is broken, and `problem` what is wrong with the call itself.
    """

    def __init__(self, given: Layer | None = None, config: str | None = None) -> None:
        self.broken: list[str] = []
        self.problem = ""
        self._files: dict[str, tuple[Definition, Path]] = {}
        try:
            config_file = find_config(config)
            pinned = [config_file.top(["plugins"])] if config_file else []
            paths = configure(PluginsConfig, [*pinned, given or Layer({})]).plugins
            files = {file.resolve(): (file, file == path) for path in paths for file in plugin_files(path)}
        except InputError as error:
            self.problem, paths, files = str(error), (), {}
        # Python first, so that a file cannot take a class's name.
        self.broken += import_plugins(paths)
        for path, named in files.values():
            try:
                if path.suffix != ".py":
                    self._load(path, named)
            except InputError as error:
                self.broken.append(str(error))

    def names(self) -> list[str]:
        return sorted({*benchmark_names(), *SUITES, *self._files})

    def find(self, name: str, folder: Path = Path(), within: Sequence[Path] = ()) -> Runnable:
        """By its name or its file's. `within` are the files that have led here, and `folder` that of the last."""
        key = field_name(name)
        if key in benchmark_names():
            return find_benchmark(name)
        if key in SUITES:
            return self._built(parse_definition(SUITES[key], Path(key)), Path(key), within)
        if key in self._files:
            return self._built(*self._files[key], within)
        if name.endswith(".py") and not within:
            return _only_benchmark(values.path(name))
        beside = [folder / f"{name}{suffix}" for suffix in SUFFIXES if os.path.isfile(folder / f"{name}{suffix}")]
        if not (path := folder / values.path(name) if is_file_name(name) else next(iter(beside), None)):
            raise InputError(self.problem or self._unknown(name, folder, within))
        definition = parse_definition(read_document(path), path)
        if isinstance(definition, VariantFile):
            _require_free(definition, path)
        return self._built(definition, path, within)

    def _unknown(self, name: str, folder: Path, within: Sequence[Path]) -> str:
        advice = suggestion(field_name(name), self.names())
        if os.path.isfile(code := folder / f"{name}.py"):
            advice = f"If {code} has it, load that with --plugins."
        elif not advice.startswith("Did"):
            advice = "`goldgate list` shows those that there are, and --plugins loads your own."
        lead = f"{within[-1]}: there" if within else "There"
        return " ".join([f'{lead} is no benchmark or suite "{clip(name, 80)}". {advice}', *self.broken[:3]])

    def _load(self, path: Path, named: bool) -> None:
        if named or path.stat().st_size <= MAX_DOCUMENT_MB * MB:
            content = read_document(path)
            if named or looks_like_definition(content):
                definition = parse_definition(content, path)
                _require_free(definition, path)
                _, first = self._files.setdefault(field_name(definition.name), (definition, path))
                if first != path:
                    raise InputError(f'{path}: {first} has the name "{definition.name}" too. Choose another.')

    def _built(self, definition: Definition, path: Path, within: Sequence[Path]) -> Runnable:
        if isinstance(definition, SuiteFile) and within:
            raise InputError(f'{within[-1]}: "{definition.name}" is a suite. Name benchmarks here.')
        if path.resolve() in map(Path.resolve, within) or len(within) > _MAX_BASES:
            raise InputError(f"{path}: its base leads back to it, or through over {_MAX_BASES} files. Name another.")
        names = definition.benchmarks if isinstance(definition, SuiteFile) else [definition.base]
        found = [one for name in names if not isinstance(one := self.find(name, path.parent, [*within, path]), Suite)]
        if isinstance(definition, SuiteFile):
            return Suite(definition, str(path), path.parent, found)
        return _variant(definition, path, found[0])


def _require_free(definition: Definition, path: Path) -> None:
    if field_name(definition.name) in (*benchmark_names(), *SUITES):
        raise InputError(f'{path}: the name "{definition.name}" is taken. Give it a "name" of its own.')


def _only_benchmark(path: Path) -> type[Benchmark[Any]]:
    module = import_plugin(plugin_files(path)[0])
    found = BENCHMARKS.defined_in(module)
    if not found and (checks := CHECKS.defined_in(module)):
        raise InputError(f"{path} holds a check. Use `goldgate sweep --plugins {path} --checks {checks[0].name}`.")
    if len(found) != 1:
        names = ", ".join(one.name for one in found) or 'none; put @register_benchmark("NAME") above the class'
        raise InputError(f"Use `goldgate run NAME --plugins {path}`. Its benchmarks are: {names}.")
    return found[0]


def _variant(file: VariantFile, path: Path, base: type[Benchmark[Any]]) -> type[Benchmark[Any]]:
    """A subclass whose settings class carries the file's values, for `gather` to put among the layers."""
    layer = Layer(file.config or {}, lambda key: f"{path}: config.{key}", path.parent)
    presets = (*getattr(base.config_type, "_presets", ()), (base.name, layer))
    settings = type(base.config_type.__name__, (base.config_type,), {"_presets": presets})

    def prepare(self: Benchmark[Any], config: object) -> None:
        self._context.conditions["base"] = presets[0][0]
        base._prepare(self, config)

    about = file.description or f"{base.name} with the settings of {path}."
    body = {"name": file.name, "category": file.category or base.category, "config_type": settings, "_examples": ()}
    return type(base.__name__, (base,), {**body, "_prepare": prepare, "__doc__": f"{about}\n\n{inspect.getdoc(base)}"})
