"""Finds citation marks and link targets, whose words and digits state nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence

_SOURCE = r"(?:sources?|doc(?:ument)?s?|refs?|cite|citation|id|chunk|passage|context|page|pp?\.)"
_FILE = r"\.(?:pdf|docx?|pptx?|xlsx?|html?|md|txt|csv|json)\b"
# A bare [2] is left to the matcher, since it may as well be a list of numbers.
_CITATION = re.compile(
    rf"""【[^【】\n]{{0,100}}†[^【】\n]{{0,100}}】 | 【[\d:, ]{{1,20}}】
      | \[ {_SOURCE} (?:[:\#_ -]{{0,2}}\d|:) [^\[\]\n]{{0,200}} \]
      | \[ (?=[^\[\]\n]{{0,200}}(?:{_FILE}|\w\#\w|,\ p(?:age|p?\.)\ ?\d)) [^\[\]\n]{{1,300}} \]
      | \[ [a-z]\d{{1,4}} \]
      | \( (?:sources?: | (?:source|doc|document|passage)\ \d{{1,2}}(?=[,)])
            | (?:see\ )?(?:page|pp?\.)\ ?\d) [^()\n]{{0,200}} \)
      | <sup>[\d,\[\] ]{{1,12}}</sup>(?<![\d ]<sup>\d</sup>)""",
    re.VERBOSE | re.IGNORECASE,
)
_SOURCE_LINE = re.compile(
    r"^[*_# ]{0,5}(?:sources?|citations?|references)[*_]{0,2}:(?:[*_\s]{1,5}(?<=\n)(?:[-*•\[\d].*\n?){1,20}|.*)",
    re.IGNORECASE | re.MULTILINE,
)
# Of a bare address only the path, since its host or port may well be the answer.
_LINK = re.compile(
    r"""(?<=\]) (?P<markdown>\([^()\s]{1,2000}(?:\ "[^"\n]{0,200}")?\))
      | (?P<html><a\ [^<>]{1,2000}>|</a>)
      | https?://[^\s/]{1,300} (?P<path>/[^\s<>)\]]*[\w/])
      | (?<!\S) (?P<slug>/[\w/]{1,200}-\w{1,50}-[\w/-]+)""",
    re.VERBOSE,
)
_ADDRESS = re.compile(r"[a-z]\.[a-z]{2}|/[a-z]|[@#\[【]|\d{3}-\d{4}")
_ASKS_FOR_SOURCE = re.compile(
    r"\b(?:which|what) (?:\w+ ){0,3}?(?:document|file|page|source|link|url|endpoint|path)s?\b", re.IGNORECASE
)
_OPENINGS = re.compile(r"[\[(【</]|ources?\W{0,2}:|itations?\W{0,2}:")


def hidden_marks(answer: str, facts: Sequence[str], question: str = "") -> dict[int, str]:
    """A space to read at each offset of a mark. A mark stays if the address or file that it holds is asked for."""
    if not _OPENINGS.search(answer):
        return {}
    words = (word.strip(".,;()<>") for fact in facts for word in fact.lower().split())
    addresses = [word for word in words if _ADDRESS.search(word)]
    if _ASKS_FOR_SOURCE.search(question):
        addresses += [fact.lower() for fact in facts if any(map(str.isalpha, fact))]
    marks = [(match, match.span()) for match in _CITATION.finditer(answer)]
    marks += [(match, match.span()) for match in _SOURCE_LINE.finditer(answer) if _only_cites(match[0])]
    marks += [(match, match.span(match.lastgroup or 0)) for match in _LINK.finditer(answer)]
    hidden: dict[int, str] = {}
    for match, span in marks:
        if not any(address in match[0].lower() for address in addresses):
            hidden.update(dict.fromkeys(range(*span), " "))
    return hidden


def _only_cites(line: str) -> bool:
    return bool(re.search(_FILE, line)) and not re.search(rf"{_FILE} (?:says|states|shows|gives|lists) ", line)


def without_citations(reference: str) -> str:
    """A reference less the sources that its writer added, unless they are all that it holds."""
    if not _OPENINGS.search(reference):
        return reference
    text = _SOURCE_LINE.sub("", _CITATION.sub("", reference))
    text = re.sub(r"(?<=[.a-z]) ?(?:\[\d\d?\])+(?=\.?\s*$)", "", text).strip()
    return text if any(map(str.isalnum, text)) else reference
