"""Reads the number that a worked solution ends on."""

from __future__ import annotations

import re
from fractions import Fraction

from ...grading.reasoning import without_reasoning

_MARKUP = re.compile(r"[*`]{2,}|\\?[$€£]|\\(?:text|textbf|mathbf|mathrm)\b|\\[()\[\]!,]|<<[^<>]{0,200}>>")
_LATEX_FRACTION = re.compile(r"\\d?frac\{(\d+)\}\{(\d+)\}")
_NUMBER = re.compile(
    r"(?:(?<![\w)%])(?<![\d)%] )-)?(?<![\d.])(?:(?:\d{1,3}(?:,\d{3}){1,12}(?!\d)|\d{1,40})(?:\.\d{1,40})?|\.\d{1,40})"
    r"(?:/[1-9]\d{0,40})?(?!\d)"
)
# Four hashes also open a Markdown heading, such as "#### 2. Add the parts".
_MARKER = re.compile(
    r"(?:####(?= *-?[\d,.]*\d\.?(?: \w+)? *$)|\\boxed\{|\banswer(?: is|\"? ?[:=]))"
    r"[\s:{\"]{0,9}(?:about |approximately )?",
    re.I | re.M,
)
# "Answer: 16 - 7 = 9" opens the working, and does not close it.
_WORKING = re.compile(r"(?: [a-z]+)? ?(?:[-+*/x×÷]|\\times|\\cdot) ?\(?\d| ?=")
_OR_ANOTHER = re.compile(r"(?: \w+)?,? or (?:maybe |perhaps )?-?\d")
_DENIED = re.compile(r"(?:\bnot|n't)(?: be)? $")


def read_final_number(reply: str, cut_off: bool = False) -> Fraction | None:
    """The last number that is given as the answer, or else the last of all.

    In a reply that was `cut_off`, any number may be a step or half written, so only a whole statement counts.
    """
    reply = without_reasoning(reply)
    text = _LATEX_FRACTION.sub(r"\1/\2", _MARKUP.sub("", reply.replace("{,}", ",").replace("−", "-")))
    text = re.split(r"\n(?:Question|Q) ?\d*:", text.lstrip(), maxsplit=1)[0]
    for marker in reversed(list(_MARKER.finditer(text))):
        if (found := _NUMBER.match(text, marker.end())) and not _WORKING.match(text, found.end()):
            unfinished = cut_off and re.fullmatch(r"[\d.,/]*", text[found.end() :])
            return None if unfinished or _OR_ANOTHER.match(text, found.end()) else _value(found)
    stated = [one for one in _NUMBER.finditer(text) if not _DENIED.search(text, max(one.start() - 9, 0), one.start())]
    return _value(stated[-1]) if stated and not cut_off else None


def _value(match: re.Match[str]) -> Fraction:
    above, _, below = match[0].replace(",", "").partition("/")
    return Fraction(above) / int(below or 1)
