"""Guesses settings from a service's replies, by its protocol, or else by the names that services use."""

from __future__ import annotations

import contextlib
import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from ..core.jsontext import parse_json
from ..formats.json_path import leaves
from ..targets.body import is_plain_text, undeclared_parser
from ..targets.http.events import Event
from ..targets.http.stream import DONE, ENDS, TEXT_EVENTS, token_of
from ..targets.protocols import HISTORY, MESSAGES, PROTOCOLS, SESSION, Protocol
from .guess_sources import CITED, ID, RETRIEVED, source_settings

_CLAIM = re.compile(r"answer|claim|response|result|output|completion|content|text|message|reply", re.I)
_ASIDE = re.compile(r"reason|think|thought|status|state\b|^(role|type|object|model|event)$", re.I)
_END = re.compile(r"end|done|finish|final|complete|stop|close|eo[fs]", re.I)
_QUESTION_FIELD = re.compile(r"\b\w*(?:quer|question|prompt|input|text|message|utterance|ask)\w*", re.I)
_SESSION_FIELD = re.compile(r"session|conversation|thread|chat|user_?id", re.I)
_REFUSAL_FLAG = re.compile(r"refus|abstain|block|declin|answer|found|grounded", re.I)
_REFUSAL_WORDS = re.compile(
    r"\b(?:(?:not|n't|cannot|unable to) (?:\w+ )?(?:know|find|found|answer|have|help|enough|covered)|"
    r"no (?:\w+ )?(?:answer|information|results?|documents?)|insufficient)\b|n't (?:know|find|answer|have|help)",
    re.I,
)

Leaves = dict[str, list[object]]


def suggest_mapping(text: str, question: str, gold: Collection[str]) -> dict[str, object]:
    """Settings for `reply`, from the whole or streamed reply to a question. Empty if it has no answer.

    `gold` has the ids that the gold set names.
    """
    values, streamed = _values(text)
    found, protocol = leaves_of(text), protocol_of(text)
    if protocol and protocol.read:
        parts = [protocol.read(value) for value in values if isinstance(value, dict)]
        answer = "".join(part.text for part in parts if not (streamed and part.is_all))
        # Gemini calls its answers candidates. Taken for retrieved texts, they would ground themselves.
        others = {path: items for path, items in found.items() if not path.startswith("candidates[0].content.")}
        return {"protocol": protocol.name, **source_settings(others, answer, gold, protocol, streamed)}
    texts = {
        path: "".join(map(str, items))
        for path, items in found.items()
        if isinstance(items[0], str) and (streamed or len(items) == 1) and items[0].strip() != question
    }
    answers = [path for path in texts if texts[path].strip() and not re.search("error|detail", path, re.I)]
    if not (answers := [path for path in answers if not ID.search(path)]):
        return {}
    if streamed:
        claim = max(answers, key=lambda path: (_claim_rank(path)[0], len({*found[path]}), len(texts[path])))
    else:
        claim = max(answers, key=lambda path: (_claim_rank(path), len(texts[path])))
    mapping: dict[str, object] = {"stream_text" if streamed else "claim": claim.replace("[*]", "[0]")}
    if streamed and (end := _stream_end(_events(text))):
        mapping["stream_end"] = end
    others = {path: items for path, items in found.items() if path != claim}
    return {**mapping, **source_settings(others, texts[claim], gold, None, streamed)}


def protocol_of(text: str) -> Protocol | None:
    objects = [value for value in _values(text)[0] if isinstance(value, dict)]
    return next((protocol for protocol in PROTOCOLS if any(map(protocol.fits, objects))), None)


def _stream_end(events: Sequence[Event]) -> str:
    """What ends a stream that has none of the usual marks: the name or type of its last event, or just the close."""
    marks = []
    for event in events:
        value = _event_value(event)
        fields = value if isinstance(value, dict) else {}
        kinds = [event.name, *(fields[key] for key in ("type", "event") if isinstance(fields.get(key), str))]
        marks.append([*filter(None, kinds), *re.findall(r"^\[[A-Z_]+\]$", event.data.strip())])
        if {*marks[-1], *(key for key in fields if fields[key])} & {*ENDS, "choices"}:
            return ""
    earlier = {mark for own in marks[:-1] for mark in own}
    return next((mark for own in marks[-1:] for mark in own if mark not in earlier and _END.search(mark)), "close")


def suggest_refusal(answered: str, refused: str, claim: str, question: str) -> dict[str, object]:
    """How a service refuses, from its replies to an answerable and an unanswerable question.

    The second reply may be a made-up answer, so its `claim` is taken only if it reads like a refusal.
    """
    before, after = leaves_of(answered), leaves_of(refused)
    for path, items in after.items():
        if type(items[0]) is bool and before.get(path) == [not items[0]] and _REFUSAL_FLAG.search(path):
            return {"refused": path if items[0] else f"not {path}"}
    if len(claim) > 300 or not _REFUSAL_WORDS.search(claim.replace("’", "'")):
        return {}
    return {"refusal_phrases": [claim.replace(question, "*").strip()]}


def suggest_fields(complaint: str, value: str) -> list[object]:
    """Requests that put `value` in a field that an error message names."""
    forms: list[object] = []
    with contextlib.suppress(ValueError, LookupError, TypeError):
        # FastAPI lists the path of each missing field. One beside the question's is most often a session's id.
        missing = [path for problem in parse_json(complaint)["detail"] if (path := problem["loc"][1:])]
        missing = [path for path in missing if path != ["model"]]
        others = {path[0]: _filler(path[0]) for path in missing}
        for path in sorted(missing, key=lambda path: not _QUESTION_FIELD.search(path[-1])):
            forms.append({**others, **_nested(path, value)})
    words = " ".join(str(item) for items in leaves_of(complaint).values() for item in items) or complaint
    for name, _ in Counter(_QUESTION_FIELD.findall(words[:2000])).most_common(3):
        form = _nested(max(re.findall(rf"(?:\w+\.)*{name}\b", words[:2000]), key=len).split("."), value)
        if form not in forms:
            forms.append(form)
    return forms


def _filler(name: str) -> str:
    return HISTORY if "history" in name.lower() else SESSION if _SESSION_FIELD.search(name) else "{{qid}}"


def _nested(path: Sequence[str], value: str) -> dict[str, object]:
    if len(path) > 1:
        return {path[0]: _nested(path[1:], value)}
    return {path[0]: MESSAGES if path[0] == "messages" else value}


def mapping_yaml(mapping: Mapping[str, object]) -> list[str]:
    return ["reply:", *(f"  {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in mapping.items())]


def _values(text: str) -> tuple[list[object], bool]:
    """The reply's JSON or plain text, or else each of its events; and whether they are events."""
    with contextlib.suppress(ValueError):
        value = parse_json(text)
        if isinstance(value, list) and any(isinstance(item, dict) and "candidates" in item for item in value):
            return value, True
        return [text if type(value) in (int, float) else value], False
    if events := _events(text):
        return [value for value in map(_event_value, events) if value is not None], True
    return [text] if is_plain_text(text) else [], False


def _events(text: str) -> list[Event]:
    parser = undeclared_parser(text)
    return [*parser.feed(text.encode(errors="replace")), *parser.finish()] if parser else []


def _event_value(event: Event) -> object:
    """As the reader of streams sees it."""
    data = event.data.strip()
    with contextlib.suppress(ValueError):
        if data.startswith("{"):
            return parse_json(data)
        if data.startswith("[") and event.name not in TEXT_EVENTS:
            return {event.name: parse_json(data)}
    return token_of(event.data) if event.name in TEXT_EVENTS and data != DONE else None


def leaves_of(text: str) -> Leaves:
    """The values at each path. In a chat reply, only the first choice counts. Tool calls are left out."""
    found: Leaves = {}
    for path, item in (leaf for value in _values(text)[0] for leaf in leaves(value)):
        if "tool_calls" not in path:
            found.setdefault(re.sub(r"^(choices|candidates)\[\*\]", r"\1[0]", path), []).append(item)
    return found


def _claim_rank(path: str) -> tuple[bool, bool, bool]:
    listed = "[*]" in path
    name = path.rpartition(".")[2]
    aside = _ASIDE.search(name) or (listed and (CITED.search(path) or RETRIEVED.search(path)))
    return not aside, bool(re.search("answer|claim", path, re.I)), bool(_CLAIM.search(name))
