"""Both answers of a comparison side by side, with the differences marked."""

from __future__ import annotations

from .changes import BETTER, WORSE, Change, differences
from .markup import Card
from .svg import escape

_TONES = {WORSE: "fail", BETTER: "pass"}


def change_card(change: Change) -> Card:
    pieces = differences(change.before, change.now)
    before = "".join(_marked("del", old, differs) for old, _, differs in pieces)
    now = "".join(_marked("ins", new, differs) for _, new, differs in pieces)
    tags = " · ".join(map(escape, filter(None, (change.qid, change.category, change.arm, change.moves_text))))
    return Card(
        {"change": [change.way], "check": list(change.moves), "category": [change.category]},
        f'<p class="quiet"><span class="word {_TONES.get(change.way, "")}">{change.way}</span> · {tags}</p>'
        + (f"<h3>{escape(change.question)}</h3>" if change.question else "")
        + (f'<div class="sides">{_side("before", before)}{_side("now", now)}</div>' if before or now else ""),
    )


def _marked(tag: str, text: str, differs: bool) -> str:
    words = text.lstrip()
    if not (differs and words):
        return escape(text)
    return f"{escape(text.removesuffix(words))}<{tag}>{escape(words)}</{tag}>"


def _side(label: str, answer: str) -> str:
    return f"<dl><dt>{label}</dt><dd>{answer or '<i class=quiet>no text</i>'}</dd></dl>"
