"""Classes that are found by name: built-in ones, each in its module of one package, and those that plugins add."""

from __future__ import annotations

import contextlib
import importlib
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import ModuleType
from typing import Generic, TypeVar

from .errors import InputError

T = TypeVar("T")


@dataclass
class Registry(Generic[T]):
    """`one` is how messages name a member, as in "an engine". Names with the same `key` are the same."""

    one: str
    builtin: ModuleType
    key: Callable[[str], str]
    classes: dict[str, type[T]] = field(default_factory=dict)

    def add(self, name: str, new: type[T]) -> None:
        key = self.key(name)
        holder = self.classes.get(key, new)
        owner = self._modules().get(key, holder.__module__)
        # The same class may come again, as in a notebook.
        if owner != new.__module__ or holder.__qualname__ != new.__qualname__:
            raise InputError(f'There is already {self.one} "{name}", in {owner}. Choose another name.')
        self.classes[key] = new

    def names(self) -> list[str]:
        return sorted({*self._modules(), *self.classes})

    def get(self, name: str) -> type[T] | None:
        """A built-in one is imported only when it is asked for."""
        if module := self._modules().get(self.key(name)):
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

    def _modules(self) -> dict[str, str]:
        found = pkgutil.iter_modules(self.builtin.__path__)
        return {self.key(module.name): f"{self.builtin.__name__}.{module.name}" for module in found}
