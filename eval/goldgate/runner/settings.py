"""Gathers a command's settings: the configuration file's top level, then its section, then what was given."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from ..core.errors import InputError, suggestion
from ..core.options import Layer, configure, field_name, options_of
from ..targets.config import TARGET_KEYS, TargetConfig
from ..targets.engines.config import SERVER_KEYS
from .builtin_suites import SUITES
from .checks_config import ChecksConfig
from .config import PipelineConfig, PluginsConfig
from .config_file import NAMES, ConfigFile, find_config
from .judge.config import JUDGE
from .registry import benchmark_names

T = TypeVar("T")

# What describes the target or the runs folder, and so holds for every command that has such a setting.
TOP_LEVEL_KEYS = (
    *options_of(TargetConfig),
    *SERVER_KEYS,
    "runs_dir",
    "declare",
    *options_of(ChecksConfig),
    JUDGE,
    "detect_refusals",
    "endpoints",
    "documents",
)
# The commands that are not benchmarks.
_SECTIONS = (
    *("bless", "compare", "demo", "export", "gold", "history", "init", "merge", "probe", "regrade", "report"),
    "review",
    "selftest",
)
_MAX_FILES, _MAX_CHARACTERS = 2000, 1 << 18
_MISSPELT = 0.8


def gather(name: str, settings: type, given: Layer, config: str | None, borrows: Sequence[str] = ()) -> list[Layer]:
    """Layers for `configure`. `borrows` names settings such as `sweep.gold`, which hold unless `name` has its own."""
    try:
        file = checked_config(config, section_names(name, settings), options_of(settings))
    except InputError as error:
        return [Layer({}, problem=str(error)), *pinned_layers(unchecked_config(config), name, settings), given]
    return [*pinned_layers(file, name, settings, borrows), given]


def pinned_layers(file: ConfigFile, name: str, settings: type, borrows: Sequence[str] = ()) -> list[Layer]:
    borrowed = [file.section(section, [key]) for section, _, key in (item.partition(".") for item in borrows)]
    bases = [one for base, layer in presets(settings) for one in (file.section(base), layer)]
    shared = options_of(settings).keys() & TOP_LEVEL_KEYS
    if not issubclass(settings, ChecksConfig):
        # `smoke` has its own setting named `checks`, and a plugin may have any of these.
        shared -= {*options_of(ChecksConfig), JUDGE} - options_of(PluginsConfig).keys()
    top = file.top(meant_for(shared, file.content))
    return [top, *_pinned_gold(file, settings, borrows), *borrowed, *bases, file.section(name)]


def _pinned_gold(file: ConfigFile, settings: type, borrows: Sequence[str]) -> list[Layer]:
    """For what asks gold questions. The sweep's go to the file's own target, in place of the demo's."""
    if not (issubclass(settings, PipelineConfig) or "sweep.gold" in borrows):
        return []
    has_target = not file.content.keys().isdisjoint(TARGET_KEYS)
    return [file.section("sweep", ["gold"] if has_target else []), file.gold()]


def meant_for(own: Collection[str], shared: Collection[str]) -> set[str]:
    """Headers that stand beside the pipeline's URL are its credentials, and go to no other kind of target."""
    return {*own} - ({"header"} if "http" in shared and "http" not in own else set())


def section_names(name: str, settings: type) -> list[str]:
    """A benchmark's own name, and then those of its bases, of which the first is written in Python."""
    return [name, *(base for base, _ in presets(settings))]


def presets(settings: type) -> Sequence[tuple[str, Layer]]:
    """For a benchmark file: the name of each base, with the values that a file lays over it."""
    return getattr(settings, "_presets", ())


def unchecked_config(config: str | None) -> ConfigFile:
    """As far as it can be read. Even a wrong call must replace the reports that it pins."""
    with contextlib.suppress(InputError):
        if file := find_config(config):
            return file
    return ConfigFile(Path(NAMES[0]), {})


def checked_config(config: str | None, names: Sequence[str], own: Collection[str]) -> ConfigFile:
    """The configuration, or an empty one. `names` are the sections of the call, and `own` its settings."""
    file = find_config(config) or ConfigFile(Path(NAMES[0]), {})
    known = {*map(field_name, (*_SECTIONS, *SUITES, *benchmark_names(), *names))}
    sections = {field_name(key) for key, value in file.content.items() if isinstance(value, (dict, type(None)))}
    if strange := sections - known - {*TOP_LEVEL_KEYS}:
        known |= _sections_of_plugins(file, strange, known, own)
    file.check_keys(TOP_LEVEL_KEYS, known, own, names[0])
    return file


def _sections_of_plugins(file: ConfigFile, strange: set[str], known: set[str], own: Collection[str]) -> set[str]:
    """Any other section stays an error, since limits under a misspelt name would gate nothing."""
    if strange <= (found := {*_defined_near(file)}):
        return found
    import difflib

    from .catalogue import Catalogue

    catalogue = Catalogue(config=str(file.path))
    found.update(catalogue.names())
    for key in sorted(strange - found - {*own}):
        names = [*TOP_LEVEL_KEYS, *known, *found]
        # A plugin that cannot be loaded may own the section, and must not stop the other commands.
        if catalogue.broken and not difflib.get_close_matches(key, names, cutoff=_MISSPELT):
            found.add(key)
            continue
        remedy = catalogue.problem or 'If it is a benchmark of your own, name its file under "plugins".'
        guess = f"{advice} " if (advice := suggestion(key, names)).startswith("Did") else ""
        raise InputError(f'{file.path}: "{key}" is not a known top-level key. {guess}{remedy}')
    return found


def _defined_near(file: ConfigFile) -> Iterator[str]:
    """The names that files beside the configuration, or one folder down, seem to define. None of them is run."""
    patterns = [f"{depth}*.{suffix}" for depth in ("", "*/") for suffix in ("py", "yaml", "yml", "json")]
    paths = (path for pattern in patterns for path in file.path.parent.glob(pattern) if path.name != file.path.name)
    for path in itertools.islice(filter(os.path.isfile, paths), _MAX_FILES):
        with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as source:
            text = source.read(_MAX_CHARACTERS)
            if path.suffix == ".py":
                yield from map(field_name, re.findall(r"""register_benchmark\(\s*["']([\w-]+)""", text))
            elif re.search(r'(?m)(^|")(base|benchmarks)"? *:', text):
                yield from map(field_name, re.findall(r"""(?m)(?:^|")name"? *: *["']?([\w-]+)""", text) or [path.stem])


def read_lenient(settings: type[T], layers: Sequence[Layer]) -> T:
    """The few settings that must hold even in a wrong call, as far as they can be read."""
    sound = []
    for layer in layers:
        for key in (key for key in layer.values if field_name(key) in options_of(settings)):
            part = dataclasses.replace(layer, values={key: layer.values[key]}, problem="")
            with contextlib.suppress(InputError):
                configure(settings, [part])
                sound.append(part)
    return configure(settings, sound)
