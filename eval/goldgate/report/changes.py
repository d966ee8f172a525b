"""The answers that differ between the two sides of a comparison, and where they differ."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence
from typing import NamedTuple

from .phrases import Json

WORSE, BETTER, REWORDED = "got worse", "got better", "text changed"
# The tables of a comparison that give the first few of the same answers, cut to fit a terminal.
_SHORT_TABLES = ("shown_worse", "shown_better", "shown_changed")
# A number or a word stays whole. Scripts that have no spaces go by the character.
_TOKEN = re.compile(r"\s*(?:\d+(?:[.,]\d+)+|[^\W\u0e00-\u0eff\u2e80-\u9fff]+|\S)|\s+")


class Change(NamedTuple):
    """`moves` has each check whose score moved, with its score before and now. A lone arm is not named."""

    way: str
    qid: str
    arm: str
    category: str
    question: str
    before: str
    now: str
    moves: dict[str, tuple[float, float]]

    @property
    def moves_text(self) -> str:
        return ", ".join(f"{name} {before:.4g} to {now:.4g}" for name, (before, now) in self.moves.items())


def changes(result: Json) -> list[Change]:
    """Those that got worse, those that got better, and then the rest. Each keeps its order in the result."""
    flipped = result.get("flipped", [])
    ways = {
        WORSE: [row for row in flipped if row["way"] == "worse"],
        BETTER: [row for row in flipped if row["way"] == "better"],
        REWORDED: result.get("changed_answers", []),
    }
    groups: dict[tuple[str, str, str], list[Json]] = {}
    for way, rows in ways.items():
        for row in rows:
            groups.setdefault((way, row["qid"], row["arm"]), []).append(row)
    several_arms = len({row["arm"] for row in result.get("paired", [])}) > 1
    found = [_change(way, arm if several_arms else "", rows) for (way, _, arm), rows in groups.items()]
    return found if any(one.before or one.now for one in found) else []


def _change(way: str, arm: str, rows: Sequence[Json]) -> Change:
    """Some scores, such as a count of tokens, come without their answer."""
    row = max(rows, key=lambda row: bool(row["baseline_answer"]) + bool(row["current_answer"]))
    return Change(
        way,
        qid=row["qid"],
        arm=arm,
        category=row["stratum"],
        question=row["question"],
        before=row["baseline_answer"],
        now=row["current_answer"],
        moves={} if way == REWORDED else {one["metric"]: (one["baseline"], one["current"]) for one in rows},
    )


def without_twins(result: Json) -> Json:
    """The result for a report that shows its changes in full: no table or miss gives the same answers again."""
    tables = [table for table in result["tables"] if table["key"] not in _SHORT_TABLES]
    misses = [miss for miss in result["misses"] if miss["kind"] != WORSE]
    return {**result, "tables": tables, "misses": misses}


def differences(before: str, now: str) -> list[tuple[str, str, bool]]:
    """Both texts in matching pieces, and whether each pair differs in more than its spacing."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(now)
    matcher = difflib.SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new])
    return [("".join(old[a:b]), "".join(new[c:d]), tag != "equal") for tag, a, b, c, d in matcher.get_opcodes()]
