"""Settings declared once, as dataclass fields, and filled from flags, configuration files or Python arguments."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from . import values
from .errors import InputError, suggestion
from .wording import clip

T = TypeVar("T")

Use = Literal["resume", "compare", "regrade"]
ALL_USES: tuple[Use, ...] = ("resume", "compare", "regrade")


@dataclass(frozen=True)
class Option:
    """How one setting is read and shown.

    Without a `metavar` it is a switch. `flag=False` keeps it to configuration files, and `secret` keeps its value
    out of messages. `rebase` makes a value from a file relative to that file's folder. `merge` combines a pinned
    value with a later one, which otherwise replaces it. Giving the option unsets those that it `excludes`, and
    giving one of those unsets it.

    A setting counts for each later use of its run, unless it is `ignored_by` that use:

    - `resume`: a run with another value cannot take up the checkpoint.
    - `compare`: a run with another value is another series in the history. With `must_match`, comparing the two is
      refused, `always` or where `latency` is compared.
    - `regrade`: the run is graded again with the value that it had.
    """

    read: Callable[[Any], Any]
    help: str
    metavar: str | None = None
    flag: bool = True
    repeated: bool = False
    secret: bool = False
    excludes: str | tuple[str, ...] = ()
    rebase: Callable[[Path, Any], Any] | None = None
    merge: Callable[[Any, Any], Any] | None = None
    ignored_by: tuple[Use, ...] = ()
    must_match: Literal["always", "latency"] | None = None


def option(default: Any, read: Callable[[Any], Any], help: str, metavar: str | None = None, **how: Any) -> Any:
    """Declare a field of a settings dataclass."""
    return dataclasses.field(default=default, metadata={"option": Option(read, help, metavar, **how)})


def options_of(settings: type) -> dict[str, Option]:
    """The options by name, the class's own before those that it inherits."""
    fields = {field.name: field for field in dataclasses.fields(settings)}
    names = [name for owner in settings.__mro__ for name in vars(owner) if name in fields]
    return {
        name: fields[name].metadata.get("option") or _plain_option(settings, fields[name]) for name in [*names, *fields]
    }


def _plain_option(settings: type, field: dataclasses.Field[Any]) -> Option:
    """A plugin's field, declared without `option`, is read as its default's type.

    One that only gives an inherited setting another default counts for the same uses as that setting.
    """
    readers: dict[type, Callable[[Any], Any]] = {bool: values.yes_no, int: values.whole(-(2**53)), float: values.number}
    read = readers.get(type(field.default), lambda raw: raw)
    plain = Option(read, f"default {field.default}", None if isinstance(field.default, bool) else "VALUE")
    for owner in settings.__mro__:
        inherited = getattr(owner, "__dataclass_fields__", {}).get(field.name)
        if inherited and (declared := inherited.metadata.get("option")):
            return dataclasses.replace(plain, ignored_by=declared.ignored_by, must_match=declared.must_match)
    if field.name in ("pace", "concurrency", "fresh"):
        # A plugin's run may be resumed at another speed, as a built-in one may.
        return dataclasses.replace(plain, ignored_by=("resume",))
    return plain


def options_for(use: Use, settings: type) -> dict[str, Option]:
    """The options that count for one later use of a run."""
    return {name: declared for name, declared in options_of(settings).items() if use not in declared.ignored_by}


@dataclass(frozen=True)
class Layer:
    """Raw settings from one source. `place` formats a key for messages, and `folder` is set for a file.

    `problem` is a fault in the source as a whole. It waits for `configure`, so that it is reported like any other.
    """

    values: Mapping[str, object]
    place: Callable[[str], str] = str
    folder: Path | None = None
    problem: str = ""
    # The configuration file, which has more in it than these values.
    file: Path | None = None


def field_name(key: str) -> str:
    return key.replace("-", "_")


def configure(settings: type[T], layers: Iterable[Layer]) -> T:
    """Fill a settings dataclass from layers, of which later ones win."""
    options = options_of(settings)
    chosen: dict[str, Any] = {}
    for layer in layers:
        if layer.problem:
            raise InputError(layer.problem)
        given = {field_name(key): key for key in layer.values}
        for name, key in given.items():
            if name not in options:
                raise InputError(f"{layer.place(key)} is not a known setting. {suggestion(name, options)}")
            declared = options[name]
            for rival in _rivals(name, options):
                if rival in given:
                    raise InputError(f"{layer.place(key)} and {layer.place(given[rival])} are both given. Keep one.")
                chosen.pop(rival, None)
            value = _read(declared, layer, key)
            chosen[name] = declared.merge(chosen[name], value) if declared.merge and name in chosen else value
    return settings(**chosen)


def _rivals(name: str, options: Mapping[str, Option]) -> list[str]:
    excluded = {key: values.listed(declared.excludes) for key, declared in options.items()}
    return [other for other in options if other in excluded[name] or name in excluded[other]]


def _read(declared: Option, layer: Layer, key: str) -> object:
    raw = layer.values[key]
    if raw is None or (isinstance(raw, str) and not raw.strip()):
        raise InputError(f"{layer.place(key)} is empty. Give it a value, or leave it out.")
    try:
        value = declared.read(raw)
    except ValueError as error:
        hidden = declared.secret or isinstance(raw, (dict, list, tuple))
        shown = "" if hidden else f" is {clip(json.dumps(raw, ensure_ascii=False, default=str), 60)}"
        raise InputError(f"{layer.place(key)}{shown or ' is wrong'}. {error}") from None
    if layer.folder is None:
        return value
    if declared.rebase:
        return declared.rebase(layer.folder, value)
    return layer.folder / value if isinstance(value, Path) else value


def nested(settings: type[T], name: str) -> Callable[[object], T]:
    """A reader for a group of settings that stands under one key."""

    def read(raw: object) -> T:
        if not isinstance(raw, dict):
            raise ValueError(f"Put keys under it, from: {', '.join(options_of(settings))}.")
        try:
            return configure(settings, [Layer(raw, lambda key: f"{name}.{key}")])
        except InputError as error:
            raise ValueError(str(error)) from None

    return read


def settings_json(settings: Any) -> dict[str, object]:
    """The settings as a result records them: all but the secret ones."""
    options = options_of(type(settings))
    return {name: _recorded(getattr(settings, name)) for name in options if not options[name].secret}


def _recorded(value: Any) -> object:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if hasattr(value, "to_json"):
        return value.to_json()
    if isinstance(value, Mapping):
        return {str(key): _recorded(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_recorded(item) for item in value]
    if dataclasses.is_dataclass(value) and type(value).__str__ is object.__str__:
        return {field.name: _recorded(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return getattr(value, "pattern", None) or str(value)
