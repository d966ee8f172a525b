"""Guesses settings from a service's replies, by the names and shapes that services use."""

from __future__ import annotations

import contextlib
import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from ..core.case import Case
from ..core.jsontext import parse_json
from ..formats.json_path import leaves

_CLAIM = re.compile(r"answer|claim|response|result|output|completion|content|text|message|reply", re.I)
_ASIDE = re.compile(r"reason|think|thought|status|state\b", re.I)
_ID = re.compile(r"(^|[._\"])ids?\W*$|[a-z]Ids?\W*$|name\W*$|source\W*$|ur[il]\W*$|path\W*$|file\W*$")
_CITED = re.compile(r"cit|source|reference|refs|evidence|used", re.I)
_RETRIEVED = re.compile(r"retriev|hit|chunk|passage|doc|context|match|candidate|node|result", re.I)
_MARKER = re.compile(r"\[\^?\d{1,3}\]")
_QUESTION_FIELD = re.compile(r"\b\w*(?:quer|question|prompt|input|text|message|utterance|ask)\w*", re.I)
_REFUSAL_FLAG = re.compile(r"refus|abstain|block|declin|answer|found|grounded", re.I)
_REFUSAL_WORDS = re.compile(
    r"\b(?:(?:not|n't|cannot|unable to) (?:\w+ )?(?:know|find|found|answer|have|help|enough|covered)|"
    r"no (?:\w+ )?(?:answer|information|results?|documents?)|insufficient)\b|n't (?:know|find|answer|have|help)",
    re.I,
)

Leaves = dict[str, list[object]]


def suggest_mapping(text: str, case: Case) -> dict[str, object]:
    """Settings for `reply`, from the whole or streamed reply to a question. Empty if it has no answer."""
    found, streamed = _leaves(text)
    texts = {
        path: "".join(map(str, items))
        for path, items in found.items()
        if isinstance(items[0], str) and (streamed or len(items) == 1) and items[0].strip() != case.question
    }
    answers = [path for path in texts if texts[path].strip() and not re.search("error|detail", path, re.I)]
    if not (answers := [path for path in answers if not _ID.search(path)]):
        return {}
    if streamed:
        claim = max(answers, key=lambda path: (_claim_rank(path)[0], len({*found[path]}), len(texts[path])))
    else:
        claim = max(answers, key=lambda path: (_claim_rank(path), len(texts[path])))
    cited, retrieved = _id_lists({path: items for path, items in found.items() if path != claim}, case.gold_citations)
    mapping: dict[str, object] = {"stream_text" if streamed else "claim": claim.replace("[*]", "[0]")}
    inline = bool(_MARKER.search(texts[claim])) and bool(cited or retrieved)
    if cited or retrieved:
        mapping["citations"] = cited or retrieved
    # With inline markers the one list is what was retrieved, and the markers say which of it is cited.
    mapping["retrieved_ids"] = retrieved or (cited if inline else "off")
    return {**mapping, "inline_citations": True} if inline else mapping


def suggest_refusal(answered: str, refused: str, claim: str, question: str) -> dict[str, object]:
    """How a service refuses, from its replies to an answerable and an unanswerable question.

    The second reply may be a made-up answer, so its `claim` is taken only if it reads like a refusal.
    """
    before, after = _leaves(answered)[0], _leaves(refused)[0]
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
        for path in sorted(missing, key=lambda path: not _QUESTION_FIELD.search(path[-1])):
            forms.append({**{other[0]: "{{qid}}" for other in missing}, **_nested(path, value)})
    found = _leaves(complaint)[0]
    words = " ".join(str(item) for items in found.values() for item in items) if found else complaint
    for name, _ in Counter(_QUESTION_FIELD.findall(words[:2000])).most_common(3):
        form = _nested(max(re.findall(rf"(?:\w+\.)*{name}\b", words[:2000]), key=len).split("."), value)
        if form not in forms:
            forms.append(form)
    return forms


def _nested(path: Sequence[str], value: str) -> dict[str, object]:
    return {path[0]: _nested(path[1:], value) if len(path) > 1 else value}


def mapping_yaml(mapping: Mapping[str, object]) -> list[str]:
    return ["reply:", *(f"  {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in mapping.items())]


def _leaves(text: str) -> tuple[Leaves, bool]:
    """The values at each path, and whether they are those of a stream's events."""
    values: list[object] = []
    try:
        values, streamed = [parse_json(text)], False
    except ValueError:
        streamed, name = True, ""
        for line in text.splitlines():
            name = line[6:].strip() if line.startswith("event:") else name if line else ""
            with contextlib.suppress(ValueError):
                value = parse_json(line.removeprefix("data:"))
                values.append({name: value} if name and isinstance(value, list) else value)
    found: Leaves = {}
    for path, item in (leaf for value in values for leaf in leaves(value)):
        found.setdefault(path, []).append(item)
    return found, streamed


def _id_lists(found: Leaves, known: Collection[str]) -> tuple[str | None, str | None]:
    """The paths of the cited and the retrieved ids. A list that holds a gold citation is the likeliest."""

    def holds_gold(path: str) -> bool:
        return any(str(item) in known for item in found[path])

    def owner(path: str | None) -> str:
        return (path or "").partition("[*]")[0]

    lists = [path for path, items in found.items() if ("[*]" in path or holds_gold(path)) and all(map(_is_id, items))]
    lists = [path for path in lists if path.endswith("[*]") or _ID.search(path) or holds_gold(path)]
    lists.sort(key=lambda path: (not holds_gold(path), "id" not in path.rpartition("]")[2].lower()))
    cited = next((path for path in lists if _CITED.search(owner(path))), None)
    others = [path for path in lists if owner(path) != owner(cited)]
    return cited, next((path for path in others if _RETRIEVED.search(path) or holds_gold(path)), None)


def _claim_rank(path: str) -> tuple[bool, bool, bool]:
    listed = "[*]" in path and not path.startswith("choices")
    name = path.rpartition(".")[2]
    aside = _ASIDE.search(name) or (listed and (_CITED.search(path) or _RETRIEVED.search(path)))
    return not aside, bool(re.search("answer|claim", path, re.I)), bool(_CLAIM.search(name))


def _is_id(value: object) -> bool:
    return type(value) is int or (isinstance(value, str) and 0 < len(value) <= 200 and value.count(" ") < 6)
