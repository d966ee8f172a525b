"""Reads the citations that a model writes into its answer, such as [1], [doc1], 【1】 and [handbook.pdf, p. 8]."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence

from ..core.record import RequestFailed
from ..grading.sources import NAMES_A_FILE, document_of, may_be_same, read_source, split_place

MAX_CITED = 100_000
# Past this many comparisons in one answer, a marker is read only by its number or its exact id.
MAX_COMPARISONS = 20_000

_MARKER = re.compile(
    r"""\ ?(?: \[\[(?P<double>[^\[\]\n]{1,200})\]\]
             | \[\^?(?P<label>[^\[\]\n]{1,200})\]
               (?:\((?P<url>(?:[^()\s]|\([^()\s]{0,99}\)){1,2000})(?:\ "[^"\n]{0,99}")?\))?
             | 【(?P<wide>[^【】\n]{1,200})】
             | \((?P<aside>(?i:sources?):[^()\n]{1,200}
                          | [^()\n]{1,200}\.(?i:pdf|docx?),?\ p(?:ages?|p?\.)\ ?[\d–-]+)\) )
      | (?:^|(?<=[.!?]\ ))[*_]{0,2}(?i:(?:source|reference|citation)(?:s|\(s\))?)(?::[*_]{0,2}|[*_]{1,2}:)
        (?P<listed>[^\[【\n]{0,500}$(?:\n{1,2}\ *(?:[-*•]|\d{1,2}\.)\ [^\[【\n]{1,500}$){0,20})""",
    re.VERBOSE | re.MULTILINE,
)
_FOOTNOTE = re.compile(r"^(?:[-*] )?\[\^?(\d{1,3})\]:? (\S[^\n]{0,300})$", re.MULTILINE)
_NUMBERS = re.compile(r"(\d{1,3})(?: ?[-–] ?(\d{1,3}))?")
_NUMBERED = re.compile(r"(?:doc(?:ument)?|source|ref|citation|cite|chunk|passage|context)s?[ :#_-]{0,2}(\d{1,3})", re.I)
_LABELLED = re.compile(r"(?:sources?|doc(?:ument)?|ref|id(?=: ?[a-z])|cit(?:e|ation)|see): ?(.+)", re.I)
_PART = re.compile(r"[,;](?! ?(?:pp?\.|pages?|section|slide|§) ?\d)", re.I)
_AND = re.compile(r"(?:^| )(?:and|&) ")
_SMALL_ID = re.compile(r"[a-z]{1,12}[-_#:]?\d+")
_CODE = re.compile(r"(?=\S*[A-Za-z])(?=\S*[\d_/#-])\S{4,}")
_TITLE = re.compile(r"[A-Z]\S*(?: (?:[A-Z\d]\S*|of|and|the|for|&))+")
_SENTENCE_END = re.compile(r" ?(?:[.;\[【\n]|$)")
_UNLISTED = " (unlisted)"
_NO_SOURCE = ("none", "n/a", "unknown", "")


def take_markers(claim: str, numbered: Sequence[str], retrieved: Sequence[str] | None) -> tuple[str, tuple[str, ...]]:
    """The claim without its markers, so that `[5]` cannot pass for the fact 5, and the ids that they name.

    A number counts from 1 in `numbered`. A citation that names no source is kept. Where the check of retrieved ids
    would not show it, it is marked as unlisted.
    """
    reader = _Markers(numbered, retrieved, {int(n): name.strip() for n, name in _FOOTNOTE.findall(claim)})
    return _MARKER.sub(reader.take, claim), tuple(reader.cited)


def is_unresolved(cited: str) -> bool:
    return cited.endswith(_UNLISTED)


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name).casefold()


class _Markers:
    def __init__(self, numbered: Sequence[str], retrieved: Sequence[str] | None, footnotes: Mapping[int, str]) -> None:
        self.cited: list[str] = []
        self._footnotes = footnotes
        self._numbered = numbered
        self._sources = dict.fromkeys((*numbered, *(retrieved or ())))
        self._has_retrieved = retrieved is not None
        self._markers = self._comparisons = 0
        self._last_end = -1

    @functools.cached_property
    def _shapes(self) -> set[str]:
        return {_shape(document_of(source)) for source in self._sources}

    @functools.cached_property
    def _has_titles(self) -> bool:
        return not self._sources or any(" " in read_source(source).name for source in self._sources)

    @functools.cached_property
    def _hosts(self) -> set[tuple[str, ...]]:
        return {read_source(source).folders[:1] for source in self._sources if "://" in source}

    def take(self, marker: re.Match[str]) -> str:
        """Notes what the marker cites, and gives the text to leave in its place."""
        self._markers += 1
        if max(self._markers, len(self.cited)) > MAX_CITED:
            raise RequestFailed("too large", f"the answer has more than {MAX_CITED:,} brackets or citations")
        if marker["listed"] is not None:
            self._take_list(marker["listed"])
            return marker[0]
        label = (marker["label"] or marker["double"] or marker["wide"] or marker["aside"]).strip()
        if marker["wide"] and "†" in label:
            self._take_dagger(*label.split("†", 1))
            return ""
        # A link's words may be part of the sentence, unless they are a number or a bare id.
        if marker["url"] and not _NUMBERS.fullmatch(label) and (" " in label or label not in self._sources):
            self._take_link(label, marker["url"], marker)
            return marker[0]
        labelled = _LABELLED.fullmatch(label)
        if labelled and labelled[1].casefold() in _NO_SOURCE:
            return ""
        names = self._names(labelled[1] if labelled else label)
        found = [self._resolve(name) for name in names]
        is_sure = bool(labelled or marker["wide"] or all(found) or any(map(self._is_id, names)))
        # "[2, see below]" is no citation, but in "[d1, d99]" each id is one.
        is_sure = is_sure or any(name in self._sources for name in names)
        is_placed = self._ends_sentence(marker) or marker.start() == self._last_end
        if is_sure or (is_placed and all(map(self._may_be_id, names))):
            self._last_end = marker.end()
            for name, ids in zip(names, found):
                self.cited += ids or [self._unknown(name)]
        return "" if is_sure else marker[0]

    def _names(self, text: str) -> list[str]:
        """An id may have a comma in it."""
        if text in self._sources:
            return [text]
        parts = [part.strip() for part in _PART.split(text) if part.strip()]
        # What follows a file's name may be a section of it, but not if it is another id.
        has_two_ids = split_place(text)[1] and any(map(self._has_shape, parts[1:]))
        if len(parts) > 1 and not has_two_ids and not all(map(self._resolve, parts)) and self._resolve(text):
            return [text]
        return [name for part in parts for name in self._joined(part)]

    def _joined(self, text: str) -> list[str]:
        """The ids in "d1 and d2". A title with "and" in it stays whole."""
        names = [name.strip() for name in _AND.split(text) if name.strip()]
        if len(names) > 1 and self._resolve(text):
            return [text]
        return names if names and all(self._resolve(name) or self._is_id(name) for name in names) else [text]

    def _resolve(self, name: str) -> list[str]:
        """The sources that one part of a marker names, if it names any."""
        if numbers := _NUMBERS.fullmatch(name):
            first, last = sorted((int(numbers[1]), int(numbers[2] or numbers[1])))
            return [self._number(n) for n in range(first, last + 1)]
        if name in self._sources:
            return [name]
        if named := self._named(name):
            return [named]
        # Among sources named doc7 and doc9, [doc1] is an id and no position.
        if (counted := _NUMBERED.fullmatch(name)) and not self._has_shape(name):
            return [self._number(int(counted[1]))]
        return []

    def _number(self, n: int) -> str:
        """A line such as "[1] handbook.pdf" says what the number stands for, if it names a source as the reply does."""
        note = self._footnotes.get(n, "")
        if note and (self._has_shape(note) if self._sources else self._is_id(note) or self._may_be_id(note)):
            return note if note in self._sources else self._named(note) or self._unknown(note)
        if 1 <= n <= len(self._numbered):
            return self._numbered[n - 1]
        return f"[{n}]" if self._has_retrieved else f"[{n}]{_UNLISTED}"

    def _named(self, name: str) -> str:
        """The source that a name stands for. Between two documents that fit, it is left as it was written."""
        self._comparisons += len(self._sources)
        if self._comparisons > MAX_COMPARISONS:
            return ""
        fitting = [source for source in self._sources if may_be_same(name, source)]
        if len({document_of(source) for source in fitting}) != 1:
            return name if fitting else ""
        document, place = document_of(fitting[0]), split_place(name)[1]
        if place and read_source(name).place != read_source(fitting[0]).place:
            return f"{document}#{place}"
        return fitting[0] if len(fitting) == 1 else document

    def _unknown(self, name: str) -> str:
        return name if self._has_retrieved or not self._sources else name + _UNLISTED

    def _has_shape(self, name: str) -> bool:
        return _shape(name) in self._shapes

    def _is_id(self, name: str) -> bool:
        """Whether it can only be a citation."""
        if _NUMBERS.fullmatch(name):
            return False
        document = document_of(name)
        return bool(
            NAMES_A_FILE.search(name) or "://" in name or _SMALL_ID.fullmatch(document) or self._has_shape(document)
        )

    def _may_be_id(self, name: str) -> bool:
        """A code or a title may also be part of what is said, so it is counted and left in the text."""
        document = document_of(name)
        if _TITLE.fullmatch(document):
            return self._has_titles
        return bool(_CODE.fullmatch(document))

    @staticmethod
    def _ends_sentence(marker: re.Match[str]) -> bool:
        return bool(_SENTENCE_END.match(marker.string, marker.end()))

    def _take_dagger(self, position: str, name: str) -> None:
        """In OpenAI's 【4:0†source】 the numbers are the model's own, and the reply lists what is cited."""
        if found := self._resolve(name):
            self.cited += found
        elif NAMES_A_FILE.search(name):
            self.cited.append(self._unknown(name))
        else:
            self.cited += self._resolve(position) or self._numbered

    def _take_link(self, label: str, url: str, marker: re.Match[str]) -> None:
        """A link to a page that is nothing like the sources, such as a portal to log in to, is no citation."""
        if not self._sources:
            self.cited.append(f"[{label}]({url})")
            return
        beside_sources = "://" in url and read_source(url).folders[:1] in self._hosts
        found = self._resolve(url) or ([] if beside_sources else self._resolve(label))
        if found:
            self.cited += found
        elif beside_sources or NAMES_A_FILE.search(url) or self._is_id(label):
            self.cited.append(self._unknown(url if beside_sources or NAMES_A_FILE.search(url) else label))
        elif self._ends_sentence(marker) and _TITLE.fullmatch(label) and not self._hosts and self._may_be_id(label):
            self.cited.append(self._unknown(label))

    def _take_list(self, text: str) -> None:
        """What follows "Sources:". It may as well be a firewall's rule, so only what looks like an id counts."""
        for line in text.splitlines():
            entry = re.sub(r"^\s*(?:[-*•]|\d{1,2}\.) ", "", line).strip(' *_`"').removesuffix(".").strip('*_`"')
            entry = re.sub(r'["`*]+([,;]| and) ["`*]+', r"\1 ", entry)
            for name in self._names(entry) if entry.casefold() not in _NO_SOURCE else ():
                if found := self._resolve(name):
                    self.cited += found
                elif self._is_id(name) or self._may_be_id(name) or (not self._sources and name[0].isupper()):
                    self.cited.append(self._unknown(name))
