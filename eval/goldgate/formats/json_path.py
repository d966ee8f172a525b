"""Paths into JSON values, such as `data.sources[*].doc_id`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

_STEP = re.compile(r"""\.(?P<key>[^.\[\]\s]+)|\[(?:(?P<index>-?\d{1,9})|(?P<all>\*)|(?P<quoted>"[^"]*"|'[^']*'))\]""")
_PLAIN_KEY = re.compile(r"[^.\[\]\s$]+")


@dataclass(frozen=True)
class JsonPath:
    """Keys, list indexes, and None for every item of a list."""

    text: str
    steps: tuple[str | int | None, ...]

    def __str__(self) -> str:
        return self.text

    def find(self, value: object) -> object:
        """What lies at the path, or None. With `[*]` it is a flat list of what each item has."""
        for step in self.steps:
            if isinstance(step, str):
                value = value.get(step) if isinstance(value, dict) else None
            elif not isinstance(value, list):
                return None
            elif step is not None:
                value = value[step] if -len(value) <= step < len(value) else None
            else:
                rest = JsonPath(self.text, self.steps[self.steps.index(None) + 1 :])
                found = [item for item in map(rest.find, value) if item is not None]
                flat = [one for item in found for one in (item if isinstance(item, list) else [item])]
                return flat if found or not value else None
        return value

    def beside(self, key: str) -> JsonPath:
        """The path of another key of the same object."""
        return JsonPath(self.text, (*self.steps[:-1], key))

    def is_null(self, value: object) -> bool:
        """Whether the last key is there and holds null, which `find` cannot tell from a missing one."""
        owner = JsonPath(self.text, self.steps[:-1]).find(value)
        return isinstance(owner, dict) and bool(self.steps) and owner.get(self.steps[-1], ...) is None


def json_path(raw: object) -> JsonPath:
    if not isinstance(raw, str) or not raw.strip():
        raise ValueError("Write a path, such as data.sources[*].doc_id.")
    text = raw.strip()
    rest = re.sub(r"^\$(?=$|[.\[])", "", text)
    rest = rest if rest[:1] in ".[" else "." + rest
    steps: list[str | int | None] = []
    position = 0
    while position < len(rest):
        if not (step := _STEP.match(rest, position)):
            raise ValueError('Write a path of keys and indexes, such as data.sources[*].doc_id or data["odd key"][0].')
        position = step.end()
        if step["index"]:
            steps.append(int(step["index"]))
        else:
            steps.append(None if step["all"] else step["key"] or step["quoted"][1:-1])
    return JsonPath(text, tuple(steps))


def leaves(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Each single value inside `value` with its path, in which `[*]` stands for a list's items."""
    if isinstance(value, dict):
        for key, item in value.items():
            step = f".{key}" if _PLAIN_KEY.fullmatch(key) else f"[{json.dumps(key, ensure_ascii=False)}]"
            yield from leaves(item, (path + step).lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path + "[*]")
    else:
        yield path or "$", value
