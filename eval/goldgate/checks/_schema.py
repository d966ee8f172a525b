"""The common core of JSON Schema. A keyword that it does not know is an error, since it would check nothing."""

from __future__ import annotations

import json
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any
from urllib.parse import unquote

from ..core.errors import nearest_name
from ..core.jsontext import kind_of
from ..core.pattern import compile_pattern, is_found
from ..core.wording import clip

_TYPES: dict[str, Callable[[object], bool]] = {
    "null": lambda value: value is None,
    "boolean": lambda value: isinstance(value, bool),
    "string": lambda value: isinstance(value, str),
    "array": lambda value: isinstance(value, list),
    "object": lambda value: isinstance(value, dict),
    "number": lambda value: type(value) in (int, float),
    "integer": lambda value: type(value) is int or (type(value) is float and value.is_integer()),
}
# Each keyword with the type that it applies to, the test of the number or length, and the words for a breach.
_LIMITS = {
    "minimum": ("number", operator.ge, "is under {}"),
    "maximum": ("number", operator.le, "is over {}"),
    "exclusiveMinimum": ("number", operator.gt, "is not over {}"),
    "exclusiveMaximum": ("number", operator.lt, "is not under {}"),
    "minLength": ("string", operator.ge, "has fewer than {} characters"),
    "maxLength": ("string", operator.le, "has more than {} characters"),
    "minItems": ("array", operator.ge, "has fewer than {} items"),
    "maxItems": ("array", operator.le, "has more than {} items"),
    "minProperties": ("object", operator.ge, "has fewer than {} keys"),
    "maxProperties": ("object", operator.le, "has more than {} keys"),
}
# These say something to people, and nothing of a value. `format` is among them, as the standard has it.
_NOTES = (
    *("$schema", "$id", "$comment", "title", "description", "default", "examples", "format"),
    *("deprecated", "readOnly", "writeOnly"),
)
_ONE = ("items", "additionalProperties", "not")
_LIST = ("prefixItems", "allOf", "anyOf", "oneOf")
_BY_NAME = ("properties", "$defs", "definitions")


def _is_number(raw: object) -> bool:
    return type(raw) is int or (type(raw) is float and math.isfinite(raw))


def _are_types(raw: Any) -> bool:
    names = raw if isinstance(raw, list) else [raw]
    return bool(names) and all(isinstance(name, str) and name in _TYPES for name in names)


# What each keyword takes.
_FORMS: dict[str, tuple[Callable[[Any], bool], str]] = {
    **dict.fromkeys((*_NOTES, *_ONE, "const"), (lambda raw: True, "")),
    **dict.fromkeys(_LIST, (lambda raw: isinstance(raw, list) and bool(raw), "a list of schemas")),
    **dict.fromkeys(_BY_NAME, (lambda raw: isinstance(raw, dict), "names, each with a schema")),
    **dict.fromkeys(_LIMITS, (_is_number, "a number")),
    **dict.fromkeys(("pattern", "$ref"), (lambda raw: isinstance(raw, str), "text")),
    "type": (_are_types, f'one or more of {", ".join(_TYPES)}; YAML needs quotes around "null"'),
    "enum": (lambda raw: isinstance(raw, list), "a list"),
    "required": (lambda raw: isinstance(raw, list) and all(isinstance(key, str) for key in raw), "a list of keys"),
    "multipleOf": (lambda raw: _is_number(raw) and raw > 0, "a number over 0"),
    "uniqueItems": (lambda raw: isinstance(raw, bool), "true or false"),
}


class Schema:
    """The ValueError says what is wrong with a schema, and where."""

    def __init__(self, root: object) -> None:
        self._parts = dict(_parts(root, "#"))
        # The places from which no chain of `$ref` comes back without going deeper into the value.
        self._ending: set[str] = set()
        for place in self._parts:
            self._require_end(place, ())

    def fault(self, value: object) -> str:
        """The first way in which a JSON value breaks it, or ""."""
        return _Validation(self._parts).fault("#", value, "$")

    def _require_end(self, place: str, path: tuple[str, ...]) -> None:
        if place not in self._parts:
            raise ValueError(f'At {path[-1]}, "$ref" leads nowhere. Point it into this schema, as in #/$defs/item.')
        if place in path or len(path) > 32:
            raise ValueError(f'At {place}, "$ref" leads back to itself, or through over 32 schemas. Write it out.')
        if place not in self._ending:
            for _, inner in _of_the_same_value(self._parts[place], place):
                self._require_end(inner, (*path, place))
            self._ending.add(place)


def _parts(schema: object, place: str) -> Iterator[tuple[str, Any]]:
    """Each schema inside, by its JSON pointer."""
    if not isinstance(schema, (dict, bool)):
        raise ValueError(f"At {place}, the schema is {kind_of(schema)}. Write keywords, such as {{type: object}}.")
    yield place, schema
    for keyword, raw in schema.items() if isinstance(schema, dict) else ():
        _require_form(str(keyword), raw, place)
        if keyword in _ONE:
            yield from _parts(raw, f"{place}/{keyword}")
        elif keyword in (*_LIST, *_BY_NAME):
            for key, inner in raw.items() if keyword in _BY_NAME else enumerate(raw):
                yield from _parts(inner, _inside(place, keyword, key))


def _require_form(keyword: str, raw: Any, place: str) -> None:
    if keyword not in _FORMS:
        near = nearest_name(keyword, (known.lower() for known in _FORMS))
        spelt = next((known for known in _FORMS if known.lower() == near), None)
        advice = (
            f'Did you mean "{spelt}"?' if spelt else "Remove it; ProblemMap/reference/checks.md lists the keywords."
        )
        raise ValueError(f'At {place}, "{clip(keyword, 40)}" is no keyword that goldgate can check. {advice}')
    fits, form = _FORMS[keyword]
    if not fits(raw):
        raise ValueError(f'At {place}, "{keyword}" must be {form}.')
    if keyword == "$id" and place != "#":
        raise ValueError(f'At {place}, "$id" would change where "$ref" leads. Remove it.')
    if keyword == "pattern":
        compile_pattern(raw, as_written=True)


def _inside(place: str, keyword: str, key: object) -> str:
    return f"{place}/{keyword}/{str(key).replace('~', '~0').replace('/', '~1')}"


def _of_the_same_value(schema: Any, place: str) -> Iterator[tuple[str, str]]:
    """The further schemas that a value is held to, each with its keyword."""
    for keyword, raw in schema.items() if isinstance(schema, dict) else ():
        if keyword == "$ref":
            yield keyword, unquote(raw)
        elif keyword == "not":
            yield keyword, f"{place}/not"
        elif keyword in ("allOf", "anyOf", "oneOf"):
            yield from ((keyword, _inside(place, keyword, number)) for number in range(len(raw)))


class _Validation:
    """Of one value. No part of it is held to a schema twice, so alternatives that nest cannot multiply the work."""

    def __init__(self, parts: Mapping[str, Any]) -> None:
        self._parts = parts
        self._known: dict[tuple[str, str], str] = {}

    def fault(self, place: str, value: Any, path: str) -> str:
        if (place, path) not in self._known:
            self._known[place, path] = next(filter(None, self._faults(place, value, path)), "")
        return self._known[place, path]

    def _faults(self, place: str, value: Any, path: str) -> Iterator[str]:
        schema = self._parts[place]
        if isinstance(schema, bool):
            yield "" if schema else f"{clip(path, 80)} is not allowed"
            return
        yield from (f"{clip(path, 80)} {fault}" for fault in _own_faults(schema, value))
        if isinstance(value, dict):
            yield from self._key_faults(schema, place, value, path)
        if isinstance(value, list):
            yield from self._item_faults(schema, place, value, path)
        faults: dict[str, list[str]] = {}
        for keyword, inner in _of_the_same_value(schema, place):
            faults.setdefault(keyword, []).append(self.fault(inner, value, path))
        yield from (*faults.get("$ref", ()), *faults.get("allOf", ()))
        if faults.get("not") == [""]:
            yield f'{clip(path, 80)} is what "not" rules out'
        for keyword in ("anyOf", "oneOf"):
            if keyword in faults and all(faults[keyword]):
                yield f"{clip(path, 80)} fits nothing in {keyword}, such as: {clip(faults[keyword][0], 120)}"
        if faults.get("oneOf", []).count("") > 1:
            yield f"{clip(path, 80)} fits more than one schema in oneOf"

    def _key_faults(self, schema: Any, place: str, value: Mapping[str, object], path: str) -> Iterator[str]:
        for key, item in value.items():
            step = f".{key}" if key.isidentifier() else f"[{json.dumps(key)}]"
            if key in schema.get("properties", ()):
                yield self.fault(_inside(place, "properties", key), item, path + step)
            elif "additionalProperties" in schema:
                yield self.fault(f"{place}/additionalProperties", item, path + step)

    def _item_faults(self, schema: Any, place: str, value: list[object], path: str) -> Iterator[str]:
        for number, item in enumerate(value):
            if number < len(schema.get("prefixItems", ())):
                yield self.fault(_inside(place, "prefixItems", number), item, f"{path}[{number}]")
            elif "items" in schema:
                yield self.fault(f"{place}/items", item, f"{path}[{number}]")


def _own_faults(schema: Mapping[str, Any], value: Any) -> Iterator[str]:
    if "type" in schema:
        names = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        if not any(_TYPES[name](value) for name in names):
            yield f"is {kind_of(value)}, and must be {' or '.join(names)}"
    if "const" in schema and _comparable(value) != _comparable(schema["const"]):
        yield f"is not {clip(json.dumps(schema['const']), 80)}"
    if "enum" in schema and _comparable(value) not in map(_comparable, schema["enum"]):
        yield f"is not one of {clip(json.dumps(schema['enum']), 80)}"
    for keyword, (kind, holds, breach) in _LIMITS.items():
        if keyword in schema and _TYPES[kind](value) and not holds(_size(value), schema[keyword]):
            yield breach.format(schema[keyword])
    # As decimals, in which 0.3 is a multiple of 0.1.
    if "multipleOf" in schema and _is_number(value) and Fraction(str(value)) % Fraction(str(schema["multipleOf"])):
        yield f"is no multiple of {schema['multipleOf']}"
    if isinstance(value, str) and "pattern" in schema and not is_found(schema["pattern"], value):
        yield f"does not match /{clip(schema['pattern'], 80)}/"
    if isinstance(value, list) and schema.get("uniqueItems") and len(set(map(_comparable, value))) < len(value):
        yield "has an item twice"
    if isinstance(value, dict):
        yield from (f'lacks "{clip(key, 60)}"' for key in schema.get("required", ()) if key not in value)


def _size(value: Any) -> Any:
    return value if _TYPES["number"](value) else len(value)


def _comparable(value: object) -> object:
    """In JSON 1 equals 1.0, and does not equal true."""
    if isinstance(value, dict):
        return frozenset((key, _comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_comparable, value))
    return (bool, value) if isinstance(value, bool) else value
