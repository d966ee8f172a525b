"""Any result as one HTML page that loads nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..core.wording import clip, count
from . import phrases
from .charts import table_pictures
from .html_assets import SCRIPT
from .markup import document, pairs
from .phrases import Json
from .svg import escape

MAX_ROWS = 200
# With the pictures and the frame, these keep a page under 2 MB.
_MISSES_BYTES = 1_000_000
_TABLES_BYTES = 400_000
# A part of the misses' room.
_PASSAGES_BYTES = 500_000
_MAX_PASSAGES, _MAX_PASSAGE_CHARS = 10, 4000

_TONES = {"pass": "pass", "fail": "fail", "error": "fail", "invalid": "doubt", "skipped": "doubt", "blocked": "doubt"}


def page(result: Json, pictures: Sequence[str] = (), passages: Mapping[int, Sequence[str]] | None = None) -> str:
    """`pictures` are drawn from outside the result, and follow its own. `passages` are by the place of a miss."""
    drawn = "".join([*table_pictures(result), *pictures])
    sections = [
        _section("Diagnosis", "".join(map(_diagnosis, result["diagnoses"]))),
        _section("Gates", _gates(result), "gates"),
        _section("Pictures", f'<div class="pictures">{drawn}</div>' if drawn else ""),
        _section("Other figures" if phrases.has_verdict(result) else "Seen, but not to be trusted", _figures(result)),
        *_within(_TABLES_BYTES, _tables(result)),
        _section(
            f"{phrases.misses_heading(result)}: {result['misses_total']:,}", _misses(result, passages or {}), "misses"
        ),
        _section("Notes", _list(result["notes"])),
        _section("Conditions", pairs([(key, escape(text)) for key, text in phrases.condition_rows(result)], "wide")),
    ]
    verdict, title = result["verdict"], phrases.title(result)
    body = f"""<header class="{verdict}"><p class="quiet">{escape(title)}</p>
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


def _misses(result: Json, passages: Mapping[int, Sequence[str]]) -> str:
    places = sorted(passages)
    asides = dict(zip(places, _within(_PASSAGES_BYTES, (_passages(passages[place]) for place in places))))
    cards = list(_within(_MISSES_BYTES, (_miss(miss, asides.get(at, "")) for at, miss in enumerate(result["misses"]))))
    if not cards:
        return ""
    shown = result["misses"][: len(cards)]
    choices = "".join(_choice(key, sorted({miss[key] for miss in shown} - {""})) for key in ("kind", "category"))
    more = f'<p class="quiet">The first {len(cards):,} are here.</p>' if len(cards) < result["misses_total"] else ""
    if len(asides) < len(places):
        more += f'<p class="quiet">Retrieved texts are shown for the first {len(asides):,}.</p>'
    search = '<label>search<input type="search"></label>'
    return f'{more}<div id="filter" role="search" hidden>{search}{choices}<output></output></div>{"".join(cards)}'


def _choice(key: str, names: Sequence[str]) -> str:
    options = "".join(f'<option value="{escape(name)}">{escape(clip(name, 60))}</option>' for name in names[:100])
    select = f'<select name="{key}"><option value="">all</option>{options}</select>'
    return f"<label>{key}{select}</label>" if len(names) > 1 else ""


def _miss(miss: Json, aside: str) -> str:
    parts = [(key, _marked(miss) if key == "answer" else escape(text)) for key, text in phrases.miss_parts(miss)]
    tags = " · ".join(map(escape, filter(None, (miss["qid"], miss["category"], miss["kind"]))))
    must_pass = ' · <span class="word fail">must pass</span>' if miss["must_pass"] else ""
    return (
        f'<article data-kind="{escape(miss["kind"])}" data-category="{escape(miss["category"])}">'
        f'<p class="quiet">{tags}{must_pass}</p>'
        + (f"<h3>{escape(miss['question'])}</h3>" if miss["question"] else "")
        + f"{pairs(parts)}{aside}</article>"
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


def _within(room: int, parts: Iterable[str]) -> Iterator[str]:
    for part in parts:
        room -= len(part.encode(errors="replace"))
        if room < 0:
            return
        yield part
