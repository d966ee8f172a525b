"""Whether two ids name one source. An id may be a title, a file, a path or a URL, with a page or a chunk after it."""

from __future__ import annotations

import fnmatch
import functools
import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import unquote

FILE_TYPES = r"(?:pdf|docx?|pptx?|xlsx?|odt|rtf|html?|aspx|mdx?|markdown|rst|adoc|txt|csv|jsonl?|xml|ya?ml|epub|eml)"
# A longer id is only ever compared as it is, or by what stands before its passage.
MAX_ID = 2000

_HAS_TYPE = re.compile(rf"\.({FILE_TYPES})$", re.I)
_PLACE = re.compile(
    r"""(?<=\S)\#(?P<fragment>\S.*)
      | (?:[,;]?\ \(?|[-_:/]{1,2})(?P<counted>(?:pages?|chunks?)[-_=:\ ]?\d+(?:[-–]\d+)?)\)?
      | [,;]?\ \(?(?P<cited>(?:pp?\.|section|slide|§)\ ?\d[\d.–-]*)\)?
      | ::?(?P<number>\d+(?::\d+)?)""",
    re.I | re.VERBOSE,
)
_AFTER_TYPE = re.compile(
    rf"(.+?\.{FILE_TYPES})(?:(?:[,;]\ |\ \(|[-_:]{{1,2}}(?=[a-z]{{0,5}}[-_]?\d))([^/]+?)\)?)", re.I
)
NAMES_A_FILE = re.compile(rf"\w\.{FILE_TYPES}\b", re.I)
_PLACE_WORDS = re.compile(r"(?:(p)(?:ages?|p?\.)?|(chunk)s?)[-_=: ]?(?=\d)", re.I)
_SCHEME = re.compile(r"[a-z][a-z\d+]*://(?:www\.)?", re.I)
_LINK = re.compile(r"\[([^\[\]]+)\]\((\S+)\)")
_LOOKS_LIKE_ID = re.compile(rf"\S*[\d#/_]\S*|.*\.{FILE_TYPES}\b.*", re.I)
_SENTENCE_WORDS = 8
# With fewer letters and digits, a star is part of the name, as in "A*".
_PATTERN_CHARACTERS = 3


class SourceId(NamedTuple):
    """An id's parts, in a form in which other spellings are equal. A part that the id lacks is empty."""

    folders: tuple[str, ...]
    name: str
    file_type: str = ""
    query: frozenset[str] = frozenset()
    place: str = ""
    # Whether a slash in it parts folders, as it does not in "TCP/IP".
    is_path: bool = False


def counts_for(found: str, gold: str, beside: Collection[str] = ()) -> bool:
    """Whether a cited or retrieved id is the gold id, once what the gold id does not specify is dropped.

    If the gold id is itself among the ids `beside` it, the service uses such ids, and another file is another source.
    """
    if found == gold:
        return True
    if gold in beside:
        return document_of(found) == gold
    if is_pattern(gold):
        return any(_fits(gold, read_source(document_of(name))) for name in _names(found))
    wanted = read_source(gold)
    return any(_specifies_no_more(wanted, read_source(name)) for name in _names(found))


def may_be_same(one: str, other: str) -> bool:
    """Whether nothing that both ids specify tells them apart, as with a model's citation and a retrieved chunk."""
    if one == other:
        return True
    return any(_agree(read_source(first), read_source(second)) for first in _names(one) for second in _names(other))


def document_of(text: str) -> str:
    """The id without its page or chunk."""
    return split_place(_before_passage(text))[0]


def listed_files(text: str) -> list[str]:
    """The files in "a.pdf, b.pdf", which is how some chains return their sources. Any other text is one id."""
    parts = re.split(r"[,;] |\n", text.strip())
    return parts if all(NAMES_A_FILE.search(part) or _SCHEME.match(part) for part in parts) else [text]


def split_place(text: str) -> tuple[str, str]:
    """The document, and the page or chunk in it."""
    if len(text) > MAX_ID:
        return text, ""
    for start in re.finditer(r"[-#,;_:/ ]", text):
        if start.start() and (found := _PLACE.fullmatch(text, start.start())):
            return text[: start.start()], found[found.lastgroup or 0]
    if (found := _AFTER_TYPE.fullmatch(text)) and not NAMES_A_FILE.search(found[2]):
        return found[1], found[2]
    return text, ""


@functools.lru_cache(maxsize=4096)
def read_source(text: str) -> SourceId:
    if len(text) > MAX_ID:
        return SourceId((), text)
    document, place = split_place(unicodedata.normalize("NFC", text))
    query = ""
    if scheme := _SCHEME.match(document):
        document, _, query = document[scheme.end() :].partition("?")
        # Wikis write a title's spaces so.
        document = re.sub(r"(?<=\w)\+(?=\w)", " ", document)
    elif re.search(r"\?\w+=", document):
        document, _, query = document.partition("?")
    *folders, name = [part for part in re.split(r"[/\\]", unquote(document)) if part not in ("", ".")] or [document]
    file_type = ""
    if (typed := _HAS_TYPE.search(name)) and typed.start():
        name, file_type = name[: typed.start()], typed[1].lower()
    spelt_as_path = all(folder.islower() for folder in folders) and any(map(str.isalpha, name))
    return SourceId(
        tuple(map(_plain, folders)),
        _plain(name),
        file_type,
        frozenset(filter(None, query.split("&"))),
        _plain(_PLACE_WORDS.sub(lambda word: "page " if word[1] else "chunk ", place.partition("&")[0])),
        is_path=bool(scheme or file_type or document.startswith(("/", "./")) or spelt_as_path),
    )


def _names(text: str) -> tuple[str, ...]:
    """A Markdown link names its source twice."""
    if link := _LINK.fullmatch(text):
        return link[1], link[2]
    return (text,) if (start := _before_passage(text)) == text else (text, start)


def _before_passage(text: str) -> str:
    """The id in "d1: the text". A title such as "Star Wars: A New Hope" stays whole."""
    start, colon, passage = text.partition(": ")
    if colon and len(start) <= MAX_ID and (_LOOKS_LIKE_ID.fullmatch(start) or passage.count(" ") >= _SENTENCE_WORDS):
        return start
    return text


def _plain(name: str) -> str:
    """In a random id, such as aB3x, each capital and hyphen matters."""
    if re.fullmatch(r"[\w-]+", name) and re.search(r"\d", name) and re.search(r"[a-z\d][A-Z]", name):
        return name
    name = re.sub(r"(?<=\w)['’](?=\w)", "", name).replace(" & ", " and ")
    return re.sub(r"(?<=[^\s_-])[\s_-]+(?=[^\s_-])", " ", name.strip()).casefold()


def is_pattern(gold: str) -> bool:
    return (gold.startswith("*") or gold.endswith("*")) and sum(map(str.isalnum, gold)) >= _PATTERN_CHARACTERS


def _fits(pattern: str, found: SourceId) -> bool:
    """A star stands for whole words, so *META* is not in "metadata". Without a star in front, a name starts there."""
    wanted = _words(pattern)
    parts = (*found.folders, f"{found.name}.{found.file_type}")
    starts = [0] if pattern.startswith("*") else range(len(parts))
    texts = [_words("/".join(parts[start:])) for start in starts]
    texts += [text.removesuffix(_words(found.file_type)) for text in texts]
    return any(fnmatch.fnmatchcase(text, wanted) for text in texts)


def _words(text: str) -> str:
    """Each word or number between marks, and each star as it is."""
    words = re.findall(r"\*|\d+|[^\W\d_]+", unicodedata.normalize("NFC", re.sub("['’]", "", text)).casefold())
    return "".join(word if word == "*" else f"<{word}>" for word in words)


def _ends_with(whole: SourceId, end: SourceId) -> bool:
    if whole.name != end.name:
        return False
    extra = len(whole.folders) - len(end.folders)
    return whole.folders == end.folders or (whole.is_path and extra > 0 and whole.folders[extra:] == end.folders)


def _specifies_no_more(gold: SourceId, found: SourceId) -> bool:
    return (
        _ends_with(found, gold)
        and gold.file_type in ("", found.file_type)
        and gold.query <= found.query
        and gold.place in ("", found.place)
    )


def _agree(one: SourceId, other: SourceId) -> bool:
    # A page says nothing about which chunk it is in.
    comparable = one.place and other.place and one.place.startswith("page ") == other.place.startswith("page ")
    return (
        (_ends_with(one, other) or _ends_with(other, one))
        and (one.file_type == other.file_type or not (one.file_type and other.file_type))
        and (one.query <= other.query or other.query <= one.query)
        and (one.place == other.place or not comparable)
    )
