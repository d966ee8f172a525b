"""What is found by name: built-in benchmarks, engines and checks, and those that plugins add."""

from __future__ import annotations

import importlib
import importlib.resources
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from .errors import InputError

T = TypeVar("T")


@dataclass
class Registry(Generic[T]):
    """`one` is how messages name a member, as in "an engine". Names with the same `key` are the same.

    `builtin` lists modules that each register a member, which has the module's name.
    """

    one: str
    builtin: Callable[[], list[str]]
    key: Callable[[str], str]
    _members: dict[str, T] = field(default_factory=dict)
    _definitions: dict[str, Any] = field(default_factory=dict)

    def add(self, name: str, member: T, definition: Any) -> None:
        """`definition` is the class or function that the member was made from."""
        key = self.key(name)
        first = self._definitions.get(key, definition)
        owner = self._modules.get(key, first.__module__)
        # The same definition may come again, as in a notebook.
        if owner != definition.__module__ or first.__qualname__ != definition.__qualname__:
            raise InputError(f'There is already {self.one} "{name}", in {owner}. Choose another name.')
        self._members[key], self._definitions[key] = member, definition

    def names(self) -> list[str]:
        return sorted({*self._modules, *self._members})

    def get(self, name: str) -> T | None:
        """A built-in one is imported only when it is asked for."""
        if module := self._modules.get(self.key(name)):
            importlib.import_module(module)
        return self._members.get(self.key(name))

    def defined_in(self, module: str) -> list[T]:
        return [self._members[key] for key in self._keys_of(module)]

    def forget(self, module: str) -> None:
        for key in self._keys_of(module):
            del self._members[key], self._definitions[key]

    def _keys_of(self, module: str) -> list[str]:
        return sorted(key for key, definition in self._definitions.items() if definition.__module__ == module)

    @cached_property
    def _modules(self) -> dict[str, str]:
        return {self.key(module.rpartition(".")[2]): module for module in self.builtin()}


def modules_in(package: str) -> list[str]:
    """The full names of a package's modules and subpackages, apart from those that start with _."""
    # Not `pkgutil.iter_modules`: from Python 3.13 it fails in a zipapp once loading a plugin has reset the caches.
    entries = importlib.resources.files(package).iterdir()
    names = [
        entry.name.removesuffix(".py")
        for entry in entries
        if entry.name.endswith(".py") or (entry / "__init__.py").is_file()
    ]
    return [f"{package}.{name}" for name in sorted(names) if not name.startswith(("_", "."))]
