"""Reads which of some lettered choices a reply picks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from ...grading.reasoning import without_reasoning

_MARKUP = re.compile(r"[*`$_#]|\\(?:text|textbf|mathrm|mathbf)\b|\\[()\[\]]|</?answer>")
_NEXT_QUESTION = re.compile(r"\n(?:Question|Q) ?\d*:")
# "A" and "I" are words too, and a small letter is a choice only where it stands alone.
_LETTER = (
    r"(?:[(\[{]{1,3} ?(?P<bracketed>[A-Za-z]) ?[)\]}]{1,3}"
    r"|(?P<capital>[B-HJ-Z]|[AI](?! (?!(?:is|because|since|as|or|and)\b)\w))(?![\w'’+]|[-.]\w)"
    r"|(?P<small>[a-z])(?=[).]?$|\) ))"
)
_NAMED = r"(?i:(?:option|choice|letter) )?"
_ANSWER_IS = (
    r"(?i:\b(?:answer|choice|option)\b\"?(?: here| to (?:this|the) question)?"
    r"(?:(?: is| would be| must be| should be|,? (?:therefore|then),? is)"
    r"(?: therefore| most likely| clearly)? ?:?| ?[:=])"
    r"|\\boxed|\bI(?:'d|'ll| would| will)? (?:choose|pick|select|go with))\s{0,4}[\"']?"
)
_STATEMENTS = (
    re.compile(_ANSWER_IS + _NAMED + _LETTER, re.M),
    re.compile(rf"(?<![\w'’]){_NAMED}{_LETTER} is (?:the )?(?:correct|right|best|answer)\b", re.M),
)
_STATED_TEXT = re.compile(_ANSWER_IS + r"(?P<text>.{1,500})")
_OPENING = re.compile(rf"{_NAMED}{_LETTER}(?P<rest>.*)")
_MENTION = re.compile(r"\(([A-Z])\)|\b(?i:option|choice) ([A-Z])\b|(?<![\w(])([A-Z])[).](?!\w)")
_SUPPOSED = re.compile(
    r"(?:\b(?:if|whether|suppose|unless|not|wrong|incorrect|neither|nor)|n['’]t)"
    r"(?: (?:think|believe|that|the|correct|an?))* $",
    re.I,
)
_ALSO = r"[).]? ?(?:,|/|&|,? ?or|,? ?and) ?(?:(?:maybe|possibly|perhaps|option) )?"
_AND_ANOTHER = re.compile(rf"{_ALSO}\(?[A-Z]\b(?! ?['’]| (?!is\b|are\b|or\b|and\b)\w| is (?:not|wrong|incorrect))|\?")
_AFTER_ANOTHER = re.compile(r"\b[A-Z]\)?,? (?:or|and) $")
_DOUBT = re.compile(r"(?i)\b(?:not|no|never|cannot|wrong|incorrect|false|unlikely|eliminate|ruled? out)\b|n['’]t\b|\?")


def read_choice(reply: str, choices: Sequence[str], cut_off: bool = False) -> int | None:
    """The place of the choice, if the reply settles on one. One that was `cut_off` must have said so outright."""
    reply = without_reasoning(reply)
    is_letter = _plain(reply).strip("()").upper() in set(LETTERS[: len(choices)])
    if not cut_off and not is_letter and (whole := _by_text(reply, choices)) is not None:
        return whole
    text = _NEXT_QUESTION.split(_MARKUP.sub("", reply).strip(), maxsplit=1)[0]
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    text, labels = "\n".join(lines), [_label(line, choices) for line in lines]
    if not lines:
        return None
    listed = {place for place in labels if place is not None}
    # A bare answer that a fresh list follows: the model has gone on to make up the next question.
    if len(listed) > 1 and _stands_alone(lines[0], choices) and 0 in labels[1:]:
        return labels[0]
    if statements := _statements(text):
        last = statements[-1]
        hedged = _AND_ANOTHER.match(text, last.end()) or _AFTER_ANOTHER.search(_before(last))
        return None if hedged else _place(last, choices)
    stated = list(_STATED_TEXT.finditer(text))
    if stated and not cut_off and not _SUPPOSED.search(_before(stated[-1])):
        named = _by_text(stated[-1]["text"], choices)
        if named is not None:
            return named
    if len(listed) == 1 and labels[0] is not None:
        return labels[0]
    if cut_off:
        return None
    if _stands_alone(lines[-1], choices) and (len(listed) == 1 or labels[-1] in labels[:-1]):
        return labels[-1]
    mentioned = {LETTERS.index("".join(found)) for found in _MENTION.findall(text)} & {*range(len(choices))}
    others = set(re.findall(r"\b[B-HJ-Z]\b|\bA(?= (?:or|and)\b|,)", text)) & {*LETTERS[: len(choices)]}
    if len(mentioned) == 1 and others <= {LETTERS[min(mentioned)]} and not _DOUBT.search(text):
        return min(mentioned)
    return None


def likeliest(scores: Sequence[float], choices: Sequence[str]) -> int | None:
    """None for a tie between different choices, which their order would otherwise decide."""
    best = [place for place, score in enumerate(scores) if score == max(scores)]
    return best[0] if len({choices[place] for place in best}) == 1 else None


def _statements(text: str) -> list[re.Match[str]]:
    found = [match for pattern in _STATEMENTS for match in pattern.finditer(text)]
    return sorted((match for match in found if not _SUPPOSED.search(_before(match))), key=lambda match: match.end())


def _before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - 40, 0) : match.start()]


def _place(match: re.Match[str], choices: Sequence[str]) -> int | None:
    place = LETTERS.index((match["bracketed"] or match["capital"] or match["small"]).upper())
    return place if place < len(choices) else None


def _label(line: str, choices: Sequence[str]) -> int | None:
    """The choice whose letter opens the line as a label, as in `B. 4` and not in `B is wrong`."""
    if not (found := _OPENING.fullmatch(line)) or (place := _place(found, choices)) is None:
        return None
    rest = found["rest"]
    if _plain(rest) in ("", _plain(choices[place])):
        return None if "?" in rest[:1] else place
    if _AND_ANOTHER.match(rest) or re.match(r"[).:]? (?:is )?(?:not|wrong|incorrect)\b", rest):
        return None
    return place if found["bracketed"] or re.match(r"[).:,]| [-–—(]| because\b", rest) else None


def _stands_alone(line: str, choices: Sequence[str]) -> bool:
    found, place = _OPENING.fullmatch(line), _label(line, choices)
    return bool(found and place is not None and _plain(found["rest"]) in ("", _plain(choices[place])))


def _by_text(text: str, choices: Sequence[str]) -> int | None:
    """The exact text comes first, since choices may differ in case alone."""
    for form in (str.strip, _plain):
        if places := [place for place, choice in enumerate(choices) if form(choice) == form(text) != ""]:
            return places[0] if len({choices[place] for place in places}) == 1 else None
    return None


def _plain(text: str) -> str:
    return re.sub(r"^[).:] ", "", " ".join(_MARKUP.sub("", text).lower().split()) + " ").strip(" \"'").rstrip(".")
