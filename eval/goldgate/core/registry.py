"""Classes that are found by name: built-in ones, each in the module of its name, and those that plugins add."""

from __future__ import annotations

import contextlib
import importlib
import importlib.resources
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from .errors import InputError

T = TypeVar("T")


@dataclass
class Registry(Generic[T]):
    """`one` is how messages name a member, as in "an engine". Names with the same `key` are the same.

    `builtin` lists the modules that each register a member, which has the module's name.
    """

    one: str
    builtin: Callable[[], list[str]]
    key: Callable[[str], str]
    classes: dict[str, type[T]] = field(default_factory=dict)

    def add(self, name: str, new: type[T]) -> None:
        key = self.key(name)
        holder = self.classes.get(key, new)
        owner = self._modules.get(key, holder.__module__)
        # The same class may come again, as in a notebook.
        if owner != new.__module__ or holder.__qualname__ != new.__qualname__:
            raise InputError(f'There is already {self.one} "{name}", in {owner}. Choose another name.')
        self.classes[key] = new

    def names(self) -> list[str]:
        return sorted({*self._modules, *self.classes})

    def get(self, name: str) -> type[T] | None:
        """A built-in one is imported only when it is asked for."""
        if module := self._modules.get(self.key(name)):
            importlib.import_module(module)
        return self.classes.get(self.key(name))

    @contextlib.contextmanager
    def all_or_nothing(self, module: str) -> Iterator[None]:
        """A module that fails half-way keeps no class, since what follows one may be what it needs."""
        try:
            yield
        except BaseException:
            for key in [key for key, known in self.classes.items() if known.__module__ == module]:
                del self.classes[key]
            raise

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
