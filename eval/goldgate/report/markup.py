"""The frame and the small parts that the HTML pages share."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable

from .html_assets import STYLE
from .svg import escape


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
