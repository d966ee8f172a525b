"""Reads what a search gave: ids and texts, best first. Unlike a pipeline's reply, it need not hold an answer."""

from __future__ import annotations

from typing import Any

from ..core import values
from ..core.jsontext import kind_of
from ..core.record import RequestFailed
from ..formats.json_path import json_path, leaves
from .mapping import ReplyMapping
from .reply import BAD_REPLY, check_no_error

_CONTRACT = ReplyMapping()
_ITEM_TEXTS = json_path("[*].text")


def read_found(mapping: ReplyMapping, value: object) -> dict[str, Any]:
    """`ids` and `texts`, of which one may be None, and `provider`."""
    found = _found(mapping, value)
    if found["ids"] is None and found["texts"] is None:
        raise _lacks(value, f"no ids at {mapping.retrieved_ids} and no texts at {mapping.contexts}", "contexts")
    return found


def read_ranking(mapping: ReplyMapping, value: object) -> dict[str, Any]:
    found = _found(mapping, value)
    if found["ids"] is None:
        raise _lacks(value, f"no retrieved ids at {mapping.retrieved_ids}", "retrieved_ids")
    return {**found, "texts": None}


def read_context(mapping: ReplyMapping, value: object) -> dict[str, Any]:
    """Unless a path names the texts, a reply without `contexts` is context as a whole, as a graph's node would be."""
    found = _found(mapping, value)
    if found["texts"] is not None:
        return found
    if mapping.contexts != _CONTRACT.contexts:
        raise _lacks(value, f"no texts at {mapping.contexts}", "contexts")
    items = values.listed(value) if value else []
    are_texts = any(isinstance(item, str) for item in items)
    return {**found, "ids": None if are_texts else found["ids"], "texts": list(map(_as_text, items))}


def _found(mapping: ReplyMapping, value: object) -> dict[str, Any]:
    if not isinstance(value, (dict, list, str)):
        raise RequestFailed(BAD_REPLY, f"the reply is {kind_of(value)}")
    check_no_error(value, mapping)
    ids, texts, provider = (
        path.find(value) if path else None for path in (mapping.retrieved_ids, mapping.contexts, mapping.provider)
    )
    if isinstance(value, list) and ids is None and texts is None:
        ids = value if mapping.retrieved_ids == _CONTRACT.retrieved_ids and _ids(value) is not None else None
        texts = _ITEM_TEXTS.find(value) if mapping.contexts == _CONTRACT.contexts else None
    if ids is None and isinstance(claim := mapping.claim.find(value), str) and mapping.is_refusal(claim):
        ids = []
    if ids is not None and (ids := _ids(ids)) is None:
        remedy = "point reply.retrieved_ids at the ids themselves, as in hits[*].name"
        raise RequestFailed(BAD_REPLY, f"{mapping.retrieved_ids} holds something that is not an id; {remedy}")
    return {
        "ids": ids,
        "texts": None if texts is None else [_as_text(text) for text in values.listed(texts)],
        "provider": provider if isinstance(provider, str) else None,
    }


def _ids(found: object) -> list[str] | None:
    try:
        return [] if found == "" else [values.document_id(item) for item in values.listed(found)]
    except ValueError:
        return None


def _as_text(value: object) -> str:
    """Not as JSON, whose escapes would run into the words after them."""
    if isinstance(value, (dict, list)):
        return "\n".join(f"{path}: {item}" for path, item in leaves(value) if item is not None)
    return "" if value is None else str(value)


def _lacks(value: object, what: str, key: str) -> RequestFailed:
    keys = f"; its keys are {', '.join(value) or 'none'}" if isinstance(value, dict) else ""
    return RequestFailed(BAD_REPLY, f"the reply has {what}{keys}; set reply.{key} to their path")
