"""Imports the package inside goldgate.pyz, where its modules are one text: that packs a quarter smaller than files.

The archive holds this file as a top-level module. In the text, a form feed and a file's name start each module, and a
tab stands for four spaces.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType
from typing import Any

_INIT = "__init__.py"
_sources: dict[str, bytes] = {}


def install(init: str, text: bytes) -> CodeType:
    """Serve imports from the folder of `init`, the package's first file, and give that file's code."""
    for part in text.split(b"\f")[1:]:
        name, _, source = part.partition(b"\n")
        _sources[os.path.join(os.path.dirname(init), *name.decode().split("/"))] = source
    sys.path_hooks.insert(0, _Finder)
    return _Loader("", init).get_code("")


class _Loader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        return _sources[path].replace(b"\t", b"    ")

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class _Finder:
    def __init__(self, folder: str) -> None:
        if os.path.join(folder, _INIT) not in _sources:
            raise ImportError(folder)
        self._folder = folder

    def find_spec(self, fullname: str, target: Any = None) -> ModuleSpec | None:
        stem = os.path.join(self._folder, fullname.rpartition(".")[2])
        for path, inside in ((os.path.join(stem, _INIT), [stem]), (f"{stem}.py", None)):
            if path in _sources:
                loader = _Loader(fullname, path)
                return spec_from_file_location(fullname, path, loader=loader, submodule_search_locations=inside)
        return None

    def iter_modules(self, prefix: str = "") -> Iterator[tuple[str, bool]]:
        """What `pkgutil` calls, by which the built-in benchmarks and engines are found."""
        for folder, name in map(os.path.split, _sources):
            if name == _INIT and os.path.dirname(folder) == self._folder:
                yield prefix + os.path.basename(folder), True
            elif folder == self._folder and name != _INIT:
                yield prefix + name.removesuffix(".py"), False
