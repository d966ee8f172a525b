"""The frame and the small parts that the HTML pages share."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..core.wording import clip
from .html_assets import STYLE
from .svg import escape

_MAX_OPTIONS = 100


def document(title: str, body: str, script: str, style: str = "") -> str:
    """A page that may load nothing, and may run only `script`."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title><style>{STYLE}{style}</style></head>
<body>{body}<script>{script}</script></body></html>
"""


def pairs(labelled: Iterable[tuple[str, str]], kind: str = "") -> str:
    """The values are markup already."""
    items = "".join(f"<dt>{escape(label)}</dt><dd>{value}</dd>" for label, value in labelled)
    return f'<dl class="pairs {kind}">{items}</dl>'


class Card(NamedTuple):
    """`facets` has the names that a reader can filter it by, under the label of each filter."""

    facets: Mapping[str, Sequence[str]]
    content: str

    def __str__(self) -> str:
        data = "".join(f' data-{label}="{escape(json.dumps(names))}"' for label, names in self.facets.items())
        return f"<article{data}>{self.content}</article>"


def filtered(cards: Sequence[Card]) -> str:
    """The cards, under a search box and a choice for each facet in which they differ. The script shows those."""
    choices = "".join(_choice(label, [card.facets[label] for card in cards]) for label in cards[0].facets)
    search = '<label>search<input type="search"></label>'
    form = f'<div class="filter" role="search" hidden>{search}{choices}<output></output></div>'
    return form + "".join(map(str, cards))


def _choice(label: str, of_cards: Sequence[Sequence[str]]) -> str:
    if all(names == of_cards[0] for names in of_cards):
        return ""
    options = "".join(
        f'<option value="{escape(json.dumps(name))}">{escape(clip(name, 60))}</option>'
        for name in sorted({name for names in of_cards for name in names} - {""})[:_MAX_OPTIONS]
    )
    return f'<label>{label}<select name="{label}"><option value="">all</option>{options}</select></label>'
