"""Guesses where a reply keeps its sources, which of their fields is the id, and whether the text cites them."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..grading.sources import FILE_TYPES, counts_for, listed_files, may_be_same
from ..targets.markers import take_markers
from ..targets.protocols import Protocol, SourceList

ID = re.compile(r"(^|[._\"])ids?\W*$|[a-z]Ids?\W*$|(name|source|ur[il]|link|path|file|title|doc(ument)?)\W*$", re.I)
CITED = re.compile(r"cit|source|reference|refs|evidence|used", re.I)
RETRIEVED = re.compile(r"retriev|hit|chunk|passage|doc|context|match|candidate|node|result|data_?points", re.I)
_TEXT = re.compile(r"(text|content|snippet|passage|excerpt|chunk|body|contexts?)\W*$", re.I)
# What an index makes up anew each time it is built: a UUID, a hash, or a row's number.
_MADE_UP = re.compile(r"\d+|.*(?:[\da-f]{8}-[\da-f]{4}-|[\da-f]{20}).*|file-\w{20,}", re.I)
_OF_CHUNK = re.compile(r"chunk|node|vector|point|segment", re.I)
_FILE = re.compile(rf"\.{FILE_TYPES}\b|://", re.I)
_WITH_TEXT = re.compile(r"([^:\n]{1,200}): \S+\s+\S")

# The values at each path of a reply, or of all its events.
Leaves = Mapping[str, Sequence[object]]


class Lists(NamedTuple):
    cited: str | None = None
    retrieved: str | None = None
    texts: str | None = None


def source_settings(
    found: Leaves, answer: str, gold: Collection[str], protocol: Protocol | None, streamed: bool
) -> dict[str, object]:
    """The settings under `reply` that concern sources. `gold` has the ids that the gold set names."""
    lists = _documented(found, gold, protocol, streamed) if protocol else Lists()
    cites_inline = bool(protocol and protocol.cites_inline and lists.retrieved)
    cites_apart = bool(lists.cited)
    if not (lists.cited or lists.retrieved):
        lists = _guessed(found, gold)
    cited, retrieved = (_ids(found.get(path or "", ())) for path in (lists.cited, lists.retrieved))
    path = lists.cited or lists.retrieved
    marked = take_markers(answer, cited or retrieved, retrieved or cited)[1]
    inline = cites_inline or (not cites_apart and _are_citations(marked, [*cited, *retrieved]))
    # The numbers may count in all that was retrieved, of which the reply lists the cited ones too.
    if inline and cited and set(marked) != set(cited) == set(take_markers(answer, retrieved, retrieved)[1]):
        path = lists.retrieved
    settings: dict[str, object] = {"citations": path or "off"} if path or not inline else {}
    # With inline markers the one list is what was retrieved, and the markers say which of it is cited.
    settings["retrieved_ids"] = lists.retrieved or (inline and lists.cited) or "off"
    if lists.texts:
        settings["contexts"] = lists.texts
    if path and _hold_text(found[path]):
        settings["ids_hold_text"] = True
    if inline:
        settings["inline_citations"] = True
    return settings


def _are_citations(marked: Sequence[str], sources: Sequence[str]) -> bool:
    """Without a list of sources, a number names nothing."""
    if not sources:
        return any(not re.match(r"\[\d+\]", name) for name in marked)
    return any(may_be_same(name, source) for name in marked for source in sources)


def _documented(found: Leaves, gold: Collection[str], protocol: Protocol, streamed: bool) -> Lists:
    def first(lists: Sequence[SourceList], key: str = "") -> tuple[str | None, str | None]:
        for one in lists:
            owner = one.streamed if streamed else one.whole
            paths = [f"{owner}.{name}" for name in sorted(one.ids, key=lambda name: name != key)]
            if paths := [path for path in paths if _are_ids(found.get(path, ()))]:
                best = paths[0] if paths[0].endswith(f".{key}") else min(paths, key=lambda p: _rank(p, found, gold)[:2])
                return best, f"{owner}.{one.text}" if f"{owner}.{one.text}" in found else None
        return None, None

    cited = first(protocol.cited)[0]
    return Lists(cited, *first(protocol.retrieved, (cited or "").rpartition(".")[2]))


def _guessed(found: Leaves, gold: Collection[str]) -> Lists:
    """A list that holds a gold citation is the likeliest."""
    named = {path for path in found if _are_ids(found[path]) and _holds_gold(found[path], gold)}
    paths = [
        path
        for path, items in found.items()
        if path in named or ("[*]" in path and _are_ids(items) and (path.endswith("[*]") or ID.search(path)))
    ]
    paths.sort(key=lambda path: _rank(path, found, gold))
    cited = next((path for path in paths if CITED.search(_owner(path))), None)
    others = [path for path in paths if _owner(path) != _owner(cited or "")]
    others = [path for path in others if RETRIEVED.search(path) or path in named]
    if cited:
        # Ids of another kind than the cited ones would make every citation look as if it was not retrieved.
        sources = _ids(found[cited])
        others = [path for path in others if any(may_be_same(sources[0], one) for one in _ids(found[path]))]
    retrieved = next(iter(others), None)
    return Lists(cited, retrieved, _texts(found, [retrieved, cited]))


def _rank(path: str, found: Leaves, gold: Collection[str]) -> tuple[bool, ...]:
    """The best is the lowest: what the gold set names, and then what survives re-indexing."""
    ids, key = _ids(found[path]), path.rpartition("]")[2].lower()
    is_made_up = all(map(_MADE_UP.fullmatch, ids)) or bool(_OF_CHUNK.search(key))
    return not _holds_gold(ids, gold), is_made_up, not any(map(_FILE.search, ids)), "id" not in key


def _texts(found: Leaves, id_paths: Sequence[str | None]) -> str | None:
    """The passages: best those beside the ids. Against a shortened one, a right answer would look invented."""
    owners = [_owner(path) for path in id_paths if path]
    paths = [
        path
        for path, items in found.items()
        if "[*]" in path
        and path not in id_paths
        and all(isinstance(item, str) for item in items)
        and any(str(item).count(" ") >= 3 for item in items)
        and not any(str(item).endswith(("...", "…")) for item in items)
        and (_TEXT.search(path) or path.endswith("[*]"))
        and (_owner(path) in owners or RETRIEVED.search(_owner(path)) or CITED.search(_owner(path)))
    ]
    return min(paths, key=lambda path: [*owners, _owner(path)].index(_owner(path)), default=None)


def _owner(path: str) -> str:
    return path.rpartition("[*]")[0] or path


def _holds_gold(items: Sequence[object], gold: Collection[str]) -> bool:
    """A number is too likely to be a score or a page, unless it is the gold id itself."""
    return any(one == name or (not one.isdecimal() and counts_for(one, name)) for one in _ids(items) for name in gold)


def _hold_text(items: Sequence[object]) -> bool:
    """Whether each is an id and its passage. A title with a colon in it is not."""
    matches = [_WITH_TEXT.match(str(item)) for item in items]
    return bool(items) and all(
        match and (" " not in match[1] or _FILE.search(match[1]) or len(match.string) > 100) for match in matches
    )


def _ids(items: Sequence[object]) -> list[str]:
    if _hold_text(items):
        return [str(item).partition(": ")[0] for item in items]
    return listed_files(str(items[0])) if len(items) == 1 else list(map(str, items))


def _are_ids(items: Sequence[object]) -> bool:
    def is_id(value: object) -> bool:
        if not isinstance(value, str):
            return type(value) is int
        is_sentence = value.count(" ") >= 12 or (value.count(" ") >= 2 and value.endswith("."))
        return 0 < len(value) <= (2000 if "://" in value else 200) and not is_sentence

    return bool(items) and (all(map(is_id, items)) or _hold_text(items))
