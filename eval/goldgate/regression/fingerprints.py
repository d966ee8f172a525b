"""Knows a question again in another version of its gold set, whatever its id has become."""

from __future__ import annotations

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..core.case import Case
from ..core.errors import InputError
from ..core.jsontext import canonical, compact, parse_json
from ..core.version import check_format
from ..gold.rows import content

QUESTIONS = "questions.json"
_FORMAT = 1
# These say where a row stands, and not what a right reply is.
_PLACING = {"qid", "category", "must_pass", "cluster", "conversation", "conversationid"}


class Fingerprint(NamedTuple):
    """Hashes of what is `asked`, with the conversation before it, and of the whole `row`, or "" if that is unknown.

    Baselines hold them, so the way they are made may never change.
    """

    asked: str
    row: str = ""


Fingerprints = Mapping[str, Fingerprint]


def fingerprints(cases: Iterable[Case]) -> dict[str, Fingerprint]:
    """The turns of a conversation must come together and in order, as in a gold set."""
    found, asked = {}, ""
    for case in cases:
        before = asked if case.turn > 1 else canonical(case.history) if case.history else ""
        asked = of_question(case.question, before).asked
        row: dict[str, Any] = {key: value for key, value in content(case).items() if key not in _PLACING}
        row["further"] = [field for field in row.get("further", ()) if field[0] not in _PLACING]
        found[case.qid] = Fingerprint(asked, _hash(asked + canonical(row)))
    return found


def of_question(question: str, before: str = "") -> Fingerprint:
    return Fingerprint(_hash(before + " ".join(question.split())))


def pair(old: Fingerprints, new: Fingerprints) -> dict[str, str]:
    """The new id of each old question that is still asked. A text may stand in several rows, so the likest go first."""
    likeness: list[Callable[[str, Fingerprint], Hashable]] = [
        lambda qid, one: (qid, one),
        lambda _, one: one,
        lambda qid, one: (qid, one.asked),
        lambda _, one: one.asked,
    ]
    ids: dict[str, str] = {}
    for key in likeness:
        taken, free = set(ids.values()), defaultdict[Hashable, deque[str]](deque)
        for qid in (qid for qid in new if qid not in taken):
            free[key(qid, new[qid])].append(qid)
        for qid in old:
            if qid not in ids and (alike := free.get(key(qid, old[qid]))):
                ids[qid] = alike.popleft()
    return ids


def to_json(prints: Fingerprints) -> dict[str, str]:
    return {qid: " ".join(one).strip() for qid, one in prints.items()}


def from_json(listed: Any) -> dict[str, Fingerprint]:
    """Raises TypeError or AttributeError for another shape."""
    return {qid: Fingerprint(*text.split()) for qid, text in listed.items()}


def questions_file(cases: Iterable[Case]) -> str:
    return compact({"goldgate": _FORMAT, "questions": to_json(fingerprints(cases))}) + "\n"


def read_questions_file(path: Path) -> dict[str, Fingerprint]:
    try:
        saved = parse_json(path.read_text(encoding="utf-8"))
        check_format(saved["goldgate"], _FORMAT, path)
        return from_json(saved["questions"])
    except (OSError, KeyError, TypeError, AttributeError, ValueError):
        raise InputError(f"{path} is damaged. Restore it, or delete it.") from None


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
