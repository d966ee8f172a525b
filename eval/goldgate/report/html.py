"""Any result as one HTML page that loads nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from ..core.wording import clip, count
from . import phrases
from .changes import Change, changes, without_twins
from .charts import table_pictures
from .html_assets import SCRIPT
from .html_changes import change_card
from .markup import Card, document, filtered, pairs
from .phrases import Json
from .svg import escape

MAX_ROWS = 200
MAX_MESSAGES = 20
# With the pictures and the frame, these keep a page under 2 MB.
_CARDS_BYTES = 1_000_000
_TABLES_BYTES = 400_000
# Parts of the cards' room. Misses get what is left.
_CHANGES_BYTES = 500_000
_PASSAGES_BYTES = 500_000
_MAX_PASSAGES, _MAX_PASSAGE_CHARS = 10, 4000

_Part = TypeVar("_Part", str, Card)
_TONES = {
    "pass": "pass",
    **dict.fromkeys(("fail", "error"), "fail"),
    **dict.fromkeys(("invalid", "skipped", "blocked", "warn"), "doubt"),
}


def page(result: Json, pictures: Sequence[str] = (), passages: Mapping[int, Sequence[str]] | None = None) -> str:
    """`pictures` are drawn from outside the result, and follow its own. `passages` are by the place of a miss."""
    drawn = "".join([*table_pictures(result), *pictures])
    changed = changes(result)
    if changed:
        result = without_twins(result)
    sides = _changes(changed)
    misses = _misses(result, passages or {}, _CARDS_BYTES - _size(sides))
    sections = [
        _section("Diagnosis", "".join(map(_diagnosis, result["diagnoses"]))),
        _section("Gates", _gates(result), "gates"),
        _section("Pictures", f'<div class="pictures">{drawn}</div>' if drawn else ""),
        _section("Other figures" if phrases.has_verdict(result) else "Seen, but not to be trusted", _figures(result)),
        *_within(_TABLES_BYTES, _tables(result)),
        _section(f"Answers that changed: {len(changed):,}", sides, "changes"),
        _section(f"{phrases.misses_heading(result)}: {result['misses_total']:,}", misses, "misses"),
        _section("Notes", _list(result["notes"])),
        _section("Conditions", pairs([(key, escape(text)) for key, text in phrases.condition_rows(result)], "wide")),
    ]
    verdict, title = result["verdict"], phrases.title(result)
    partial = "".join(f'<p class="partial">{escape(text)}</p>' for text in phrases.partial_notice(result))
    body = f"""{partial}<header class="{verdict}"><p class="quiet">{escape(title)}</p>
<h1><span class="word">{verdict.upper()}:</span> {phrases.summary(result)}</h1>
{_list(result["reasons"])}<p class="quiet">{escape(phrases.requests_text(result))}</p></header>
<main>{"".join(sections)}</main>"""
    return document(f"{verdict.upper()} {title}", body, SCRIPT)


def _section(heading: str, content: str, name: str = "") -> str:
    if not content:
        return ""
    anchor = f" id={name}" if name else ""
    return f"\n<section{anchor}><h2>{escape(heading)}</h2>{content}</section>"


def _list(texts: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(clip(text, 2000))}</li>' for text in texts[:100])}</ul>" if texts else ""


def _diagnosis(found: Json) -> str:
    fix = pairs([("fix", escape(found["remedy"])), ("manual", escape(found["see"]))])
    return f"<article><h3>{escape(found['finding'])}</h3>{fix}</article>"


def _gates(result: Json) -> str:
    if not result["gates"] or not phrases.has_verdict(result):
        return ""
    return _table("Gates", phrases.GATE_HEADINGS, [False, False, True, True, True, False], phrases.gate_rows(result))


def _figures(result: Json) -> str:
    tiles = "".join(
        f'<div title="{escape(metric["about"])}"><dt>{escape(name)}</dt>'
        f"<dd>{escape(phrases.value_text(metric['value'], metric['unit']))}</dd></div>"
        for name, metric in phrases.other_figures(result)
    )
    return f'<dl class="tiles">{tiles}</dl>' if tiles else ""


def _tables(result: Json) -> Iterator[str]:
    for table, cells in phrases.shown_tables(result, MAX_ROWS):
        more = f'<p class="quiet">{escape(phrases.left_out_text(table, cells))}</p>' if cells.left_out else ""
        yield _section(table["title"], _table(table["title"], cells.headings, cells.numeric, cells.rows) + more)


def _table(title: str, headings: Sequence[str], numeric: Sequence[bool], rows: Iterable[Sequence[str]]) -> str:
    """A wide table scrolls within its own frame, which the keyboard can reach."""
    classes = [" class=n" if is_number else "" for is_number in numeric]

    def cells(tag: str, texts: Sequence[str]) -> str:
        return "".join(f"<{tag}{style}>{_toned(text, tag)}</{tag}>" for text, style in zip(texts, classes))

    body = "".join(f"<tr>{cells('td', row)}</tr>" for row in rows)
    return (
        f'<div class="scroll" tabindex="0" role="group" aria-label="{escape(title)}"><table>'
        f"<thead><tr>{cells('th', headings)}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def _toned(text: str, tag: str) -> str:
    tone = _TONES.get(text.lower()) if tag == "td" else None
    return f'<span class="word {tone}">{escape(text)}</span>' if tone else escape(text)


def _changes(changed: Sequence[Change]) -> str:
    cards = list(_within(_CHANGES_BYTES, map(change_card, changed)))
    return _first_of(len(cards), len(changed)) + filtered(cards) if cards else ""


def _misses(result: Json, passages: Mapping[int, Sequence[str]], room: int) -> str:
    places = sorted(passages)
    asides = dict(zip(places, _within(_PASSAGES_BYTES, (_passages(passages[place]) for place in places))))
    cards = list(_within(room, (_miss(miss, asides.get(at, "")) for at, miss in enumerate(result["misses"]))))
    if not cards:
        return ""
    more = _first_of(len(cards), result["misses_total"])
    if len(asides) < len(places):
        more += f'<p class="quiet">Retrieved texts are shown for the first {len(asides):,}.</p>'
    return more + filtered(cards)


def _first_of(shown: int, total: int) -> str:
    return f'<p class="quiet">The first {shown:,} are here.</p>' if shown < total else ""


def _miss(miss: Json, aside: str) -> Card:
    turns = [(role, f'<span class="quiet">{escape(text)}</span>') for role, text in phrases.earlier(miss, MAX_MESSAGES)]
    question = escape(miss["question"])
    if turns:
        turns.append(("question", f"<b>{question}</b>"))
    parts = [(key, _marked(miss) if key == "answer" else escape(text)) for key, text in phrases.miss_parts(miss)]
    tags = " · ".join(map(escape, filter(None, (miss["qid"], miss["category"], miss["kind"]))))
    must_pass = ' · <span class="word fail">must pass</span>' if miss["must_pass"] else ""
    heading = f"<h3>{question}</h3>" if question and not turns else ""
    return Card(
        {"check": [miss["kind"]], "category": [miss["category"]]},
        f'<p class="quiet">{tags}{must_pass}</p>{heading}{pairs([*turns, *parts])}{aside}',
    )


def _passages(texts: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(clip(text, _MAX_PASSAGE_CHARS))}</li>" for text in texts[:_MAX_PASSAGES])
    cut = f", of which the first {_MAX_PASSAGES} are here" if len(texts) > _MAX_PASSAGES else ""
    return (
        '<div class="passages" tabindex="0" role="group" aria-label="Retrieved texts">'
        f'<p class="quiet">{count(len(texts), "retrieved text")}{cut}</p><ol>{items}</ol></div>'
    )


def _marked(miss: Json) -> str:
    answer, (start, end) = miss["answer"], miss["span"] or (0, 0)
    mark = f"<mark>{escape(answer[start:end])}</mark>" if answer[start:end] else ""
    return f"{escape(answer[:start])}{mark}{escape(answer[end:])}"


def _within(room: int, parts: Iterable[_Part]) -> Iterator[_Part]:
    for part in parts:
        room -= _size(str(part))
        if room < 0:
            return
        yield part


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
