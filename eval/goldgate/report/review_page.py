"""A review sheet as one page that works offline: one answer at a time, and a button that saves the sheet."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence

from ..formats.csv_writer import csv_line
from .markup import document, pairs
from .svg import escape

_SHOWN = ("history", "question", "expected", "answer", "retrieved")

_STYLE = """
body{padding-top:0}
nav{position:sticky;top:0;background:var(--paper);padding:.7rem 0 .3rem;display:flex;flex-wrap:wrap;gap:.4rem}
button{font:inherit;padding:.35rem .7rem;color:var(--tone,var(--ink));background:var(--panel);cursor:pointer;
border:1px solid var(--tone,var(--quiet));border-radius:.3rem}
button[aria-pressed=true]{background:var(--tone);color:var(--paper)}
button:disabled{opacity:.45;cursor:default}
kbd{font-size:.8rem;margin-left:.4rem}
#save{margin-left:auto}progress,#status{width:100%;margin:0}
article .pairs{row-gap:.7rem}
.question{font-weight:600}.history,.retrieved{font-size:.875rem}
.history{max-height:9rem;overflow:auto;display:flex;flex-direction:column-reverse}
.answer{background:var(--panel);border-left:.25rem solid var(--c0);padding:.3rem .6rem}
.answer:empty::after{content:"no text";font-style:italic;color:var(--quiet)}
@media (hover:none){kbd{display:none}}
"""

_SCRIPT = """
const sheet = JSON.parse(document.getElementById("sheet").textContent);
const byId = id => document.getElementById(id);
const cards = document.querySelectorAll("article"), total = sheet.rows.length;
let state = {at: 0, verdicts: sheet.rows.map(row => row[sheet.verdict])};
try { state = JSON.parse(localStorage.getItem(sheet.key)) || state; } catch {}

function go(at) {
  state.at = Math.max(0, Math.min(at, total));
  try { localStorage.setItem(sheet.key, JSON.stringify(state)); } catch { byId("unkept").hidden = false; }
  cards.forEach((card, place) => { card.hidden = place !== state.at; });
  const done = state.verdicts.filter(Boolean).length, ended = state.at === total;
  byId("status").textContent = `${ended ? "End" : `Answer ${state.at + 1} of ${total}`} · ${done} of ${total} marked`;
  document.querySelector("progress").value = done;
  for (const id of ["yes", "no"]) byId(id).setAttribute("aria-pressed", state.verdicts[state.at] === id);
  for (const id of ["yes", "no", "clear", "skip"]) byId(id).disabled = ended;
  byId("back").disabled = state.at === 0;
  byId("unmarked").hidden = done === total;
  scrollTo(0, 0);
}

function mark(verdict, step) {
  state.verdicts[state.at] = verdict;
  go(state.at + step);
}

function save() {
  const rows = sheet.rows.map((row, at) => row.map((cell, n) => n === sheet.verdict ? state.verdicts[at] : cell));
  const text = "\\ufeff" + [sheet.header, ...rows].map(row => row.join(",") + "\\n").join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], {type: "text/csv"}));
  link.download = sheet.name;
  link.click();
}

byId("yes").onclick = () => mark("yes", 1);
byId("no").onclick = () => mark("no", 1);
byId("clear").onclick = () => mark("", 0);
byId("back").onclick = () => go(state.at - 1);
byId("skip").onclick = () => go(state.at + 1);
byId("unmarked").onclick = () => go(state.verdicts.indexOf(""));
byId("save").onclick = save;
// A button that kept the focus after a click would be pressed again by the space bar, which people scroll with.
addEventListener("click", event => { if (event.detail) event.target.closest("button")?.blur(); });
const keys = {y: "yes", n: "no", c: "clear", arrowleft: "back", arrowright: "skip", s: "save"};
addEventListener("keydown", event => {
  // A key that is held down would mark answers that nobody has read.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  byId(keys[event.key.toLowerCase()])?.click();
});
go(state.at);
"""


def review_page(columns: Sequence[str], rows: Sequence[Sequence[str]], filename: str, command: str = "") -> str:
    """The saved sheet has these columns and rows, with yes or no under "verdict". `command` is what stores it."""
    # The cells are written here, so that the script needs to know nothing of quoting or of formulas.
    header, *cells = [[csv_line([cell])[:-1] for cell in row] for row in [columns, *rows]]
    key = hashlib.sha256(json.dumps(cells).encode()).hexdigest()
    sheet = {"name": filename, "key": key, "header": header, "rows": cells, "verdict": columns.index("verdict")}
    data = json.dumps(sheet).replace("<", "\\u003c")
    then = f"<p>Then store its verdicts:</p><p><code>{escape(command)}</code></p>" if command else ""
    body = f"""<nav>
<button id="yes" class="pass">Right<kbd>Y</kbd></button><button id="no" class="fail">Wrong<kbd>N</kbd></button>
<button id="clear">Clear<kbd>C</kbd></button>
<button id="back">Back<kbd>←</kbd></button><button id="skip">Skip<kbd>→</kbd></button>
<button id="save">Save the sheet<kbd>S</kbd></button>
<progress max="{len(rows)}" aria-labelledby="status"></progress><p id="status" class="quiet" role="status"></p></nav>
<p id="unkept" hidden><b>This browser keeps no progress. Save the sheet before you close the page.</b></p>
<noscript>This page needs JavaScript. Ask for the sheet as a .csv file instead.</noscript>
<main><h1>Is this answer right?</h1>{"".join(_card(dict(zip(columns, row))) for row in rows)}
<article hidden><h2>That was the last answer</h2>
<p>Save the sheet. It goes to your downloads as {escape(filename)}.</p>{then}
<button id="unmarked">Go to the first unmarked answer</button></article></main>
<script type="application/json" id="sheet">{data}</script>"""
    return document("goldgate review", body, _SCRIPT, _STYLE)


def _card(row: Mapping[str, str]) -> str:
    shown = [name for name in _SHOWN if row.get(name) or name == "answer"]
    parts = [(name, f'<div class="{name}">{_lines(row[name])}</div>') for name in shown]
    return f'<article hidden><p class="quiet">{escape(row.get("qid", ""))}</p>{pairs(parts)}</article>'


def _lines(text: str) -> str:
    return escape(text.replace("\r\n", "\n"))
