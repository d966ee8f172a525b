"""Says what to read in the place of markup and shorthand, character by character, so that offsets survive."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable

from .lexicon import CONTRACTED

_CONTRACTION = re.compile(
    r"\b(?:(can)not|([a-z]{1,6})n['’]t|(is|are|was|were|do|does|did|has|have|could|should|would|ca|wo)nt)\b", re.I
)
_CONTRACTION_ENDS = ("n't", "n’t", "nnot", "snt", "rent ", "dont", "dnt", "vent ", "cant ", "wont")
_MARKUP = re.compile(
    r"""(?P<hidden></?(?:b|i|u|em|strong|code|span|mark|sub|kbd|tt)>|\\(?=[-_*.%$#()\[\]]))
      | (?P<line></?(?:br|p|li|ul|ol|tr|div)\s?/?>)
      | (?P<cell></?t[dh]>)
      | (?P<latex>\\(?:text|textbf|textrm|mathrm|mathbf|mbox|boxed)\s?\{|\\(?:left|right|!)(?![a-z]))
      | (?P<comma>\{,\})
      | (?P<degree>\^\{?\\circ\}?)
      | (?P<space>\\[,;:\ ]|\\(?:approx|quad)\b)
      | (?P<entity>&(?:[a-z]{2,6}|\#\d{2,5});)""",
    re.VERBOSE,
)
_READ_AS = {"hidden": "", "latex": "", "comma": ",", "degree": "°", "line": "\n\n", "cell": "|", "space": " "}
# In $16.2 \text{ bar}$ and $42$ the signs enclose a formula. In "$5-$10" they do not.
_FORMULA = re.compile(r"(?<![\\\w$])(\$\$?)(?:[\d.,]+|(?=[^$\n]{0,200}[\\{=])[^$\n]{0,200}[^\s$\\(])(\1)(?![\d(])")
_ACCOUNTING = re.compile(r"\$ ?(\()[\d,.]+(\))")
_FRACTION = re.compile(r"(\\[dt]?frac\{)\d+(\}\{)\d+\}")
_SHORTHAND = re.compile(r"""[0-9](?:-\d\d(?P<time>T)\d|/\d\d?(?P<inch>")|\d\d([. ])\d{3}([. ])\d{4}(?![.,]?\d))""")


def readings(text: str) -> dict[int, str]:
    """Offset to replacement. "isn't" is read as "is not", "&lt;" as "<", and 800.555.0100 as 800-555-0100."""
    edits: dict[int, str] = {}
    # Most texts hold nothing of the kind, and a plain search finds that out sooner than a pattern.
    lowered = text.lower()
    if any(ending in lowered for ending in _CONTRACTION_ENDS):
        edits.update(_contractions(text))
    if "<" in text or "&" in text or "\\" in text or "{" in text:
        edits.update(_markup(text))
    if "$" in text:
        edits.update(_dollar_signs(text))
    if "frac{" in text:
        edits.update(_fractions(text))
    edits.update(_shorthand(text))
    return edits


def _contractions(text: str) -> dict[int, str]:
    edits: dict[int, str] = {}
    for match in _CONTRACTION.finditer(text):
        verb = match[match.lastindex or 0].lower()
        start = match.end(match.lastindex or 0)
        edits.update(dict.fromkeys(range(start, match.end()), ""))
        edits.update({start: CONTRACTED.get(verb, "") + " no", match.end() - 1: "t"})
        if verb == "wo":
            edits[start - 1] = ""
    return edits


def _markup(text: str) -> dict[int, str]:
    edits: dict[int, str] = {}
    for match in _MARKUP.finditer(text):
        reading = _READ_AS.get(match.lastgroup or "", html.unescape(match[0]).replace("\xa0", " "))
        edits.update({**dict.fromkeys(range(*match.span()), ""), match.start(): reading})
    return edits


def _dollar_signs(text: str) -> dict[int, str]:
    """Drops the signs around a formula, and the brackets in $(505) million."""
    matches = [*_FORMULA.finditer(text), *_ACCOUNTING.finditer(text)]
    return {offset: "" for match in matches for group in (1, 2) for offset in range(*match.span(group))}


def _fractions(text: str) -> dict[int, str]:
    edits: dict[int, str] = {}
    for match in _FRACTION.finditer(text):
        edits.update(dict.fromkeys([*range(*match.span(1)), *range(*match.span(2))], ""))
        edits.update({match.start(1): " ", match.start(2): "/"})
    return edits


def _shorthand(text: str) -> dict[int, str]:
    edits: dict[int, str] = {}
    for match in _SHORTHAND.finditer(text):
        if match.lastgroup:
            edits[match.start(match.lastgroup)] = " " if match["time"] else " inch "
        else:
            edits.update({match.start(3): "-", match.start(4): "-"})
    return edits


def blanked(text: str, spans: Iterable[tuple[int, int]], filler: str = "") -> str:
    """With `filler` and spaces in the place of each span, at the same length."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        start = max(start, done)
        if start < end:
            pieces += (text[done:start], filler.ljust(end - start)[: end - start])
            done = end
    return "".join(pieces) + text[done:]
