"""Imports users' benchmarks, checks and engines, so that one which fails is named and stops no other."""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..checks.registry import CHECKS
from ..core.errors import InputError
from ..core.registry import Registry
from ..core.wording import clip
from ..targets.engines.registry import ENGINES
from .benchmark_file import SUFFIXES
from .config_file import NAMES
from .registry import BENCHMARKS

GROUP = "goldgate.plugins"
REGISTRIES: Sequence[Registry[Any]] = (BENCHMARKS, CHECKS, ENGINES)


def plugin_files(path: Path) -> list[Path]:
    """A file itself, or those directly in a folder."""
    try:
        if path.is_dir():
            found = sorted(file for file in path.iterdir() if file.name[0] not in "._" and file.name not in NAMES)
            return [file for file in found if file.suffix.lower() in (".py", *SUFFIXES) and file.is_file()]
        if not path.is_file():
            raise InputError(f"There is no plugin file or folder {path}. Check the path; this folder is {Path.cwd()}.")
    except OSError as error:
        raise InputError(f"The plugins in {path} cannot be read: {error.strerror}. Check the path.") from None
    if path.suffix.lower() not in (".py", *SUFFIXES):
        raise InputError(f"{path} cannot be a plugin. Name a Python, YAML or JSON file, or a folder of them.")
    return [path]


def import_plugins(paths: Sequence[Path]) -> list[str]:
    """Imports those that are installed, and the Python files among the paths. Returns why each broken one is."""
    broken = list(dict.fromkeys(import_installed()))
    files = {file.resolve(): file for path in paths for file in plugin_files(path) if file.suffix == ".py"}
    for file in files.values():
        try:
            import_plugin(file)
        except InputError as error:
            broken.append(str(error))
    return broken


def import_plugin(path: Path) -> str:
    """Returns the module's name. It is the one that its neighbours would import it by, so that it runs only once."""
    file = path.resolve()
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    # At the end, so that a plugin's neighbour never takes the place of a module that goldgate needs.
    sys.path += [folder for folder in dict.fromkeys(map(str, (root, file.parent))) if folder not in sys.path]
    importlib.invalidate_caches()
    name = ".".join(parts)
    if _is_found_in(parts[0], root):
        _guarded(str(path), name, partial(importlib.import_module, name))
    elif (name := f"{file.stem.replace('.', '_')}_{_digest(file)}") not in sys.modules:
        _guarded(str(path), name, partial(_import_as, name, file))
    return name


def import_installed() -> Iterator[str]:
    """Imports the modules of the entry points, and yields why each broken one is."""
    from importlib import metadata

    for package in metadata.distributions():
        try:
            points = [point for point in package.entry_points if point.group == GROUP]
        except Exception:
            continue  # Another package's damaged metadata is not goldgate's to report.
        for point in points:
            try:
                _guarded(f'"{point.name}" ({point.value})', point.value.partition(":")[0].strip(), point.load)
            except InputError as error:
                yield str(error)


def _digest(file: Path) -> str:
    return hashlib.sha256(bytes(file)).hexdigest()[:8]


def _is_found_in(name: str, folder: Path) -> bool:
    try:
        spec = importlib.util.find_spec(name) if name.isidentifier() else None
    except ValueError:
        return False
    homes = (folder / f"{name}.py", folder / name / "__init__.py")
    return bool(spec and spec.origin and Path(spec.origin).resolve() in homes)


def _import_as(name: str, file: Path) -> None:
    if not (spec := importlib.util.spec_from_file_location(name, file)) or not spec.loader:
        raise InputError("Its name must end in .py.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise


def _guarded(label: str, module: str, load: Callable[[], object]) -> None:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            load()
    except BaseException as error:
        # What follows a definition may be what it needs, so a module that fails half-way keeps none.
        for registry in REGISTRIES:
            registry.forget(module)
        if isinstance(error, KeyboardInterrupt):
            raise
        own = [
            line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals.get("__name__") == module
        ]
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        place = f", line {own[-1]}" if own else ""
        raise InputError(f"The plugin {label}{place} is broken: {kind}{clip(str(error), 300).rstrip('.')}.") from None
