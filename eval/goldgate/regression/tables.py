"""A comparison in rows: short tables for people, and whole ones for scripts."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..core.comparable import condition_text, differing
from ..core.figure import is_spending
from ..core.findings import Column, Findings, Miss, Score, Table
from ..core.result import MAX_MISSES, MAX_TEXT
from ..core.wording import amount, clip, significant
from .answers import changed_answers, flaky
from .guard import Move
from .paired import Test
from .pairs import Pair, are_shares
from .sides import Side

_SHOWN_FLIPS = 5
_SHOWN_STRATA = 3
_SHORT_ARM = 16
_SHARED_SHOWN = 20
_CHANGE_COLUMNS = (
    Column("status", ""),
    Column("label", "figure"),
    Column("before", "before", "text"),
    Column("now", "now", "text"),
    Column("change", "change", "text"),
    Column("range", "95% range", "text"),
    Column("p", "Holm p", "text"),
)
_FLIP_COLUMNS = (Column("qid", "id"), Column("question", "question"), Column("before", "before"), Column("now", "now"))


class Labels:
    """Names what a row is about, and says no more than tells it from the others. Long arms are numbered."""

    def __init__(self, tests: Sequence[Test], moves: Sequence[Move]) -> None:
        arms = list(dict.fromkeys(filter(None, [*(move.cell.arm for move in moves), *(test.arm for test in tests)])))
        numbered = any(len(arm) > _SHORT_ARM for arm in arms)
        self.arms = {arm: f"arm {n}" if numbered else arm for n, arm in enumerate(arms, 1) if len(arms) > 1}
        self._numbers = {arm: n for n, arm in enumerate(arms)}
        self._several_rates = len({move.cell.rps for move in moves}) > 1

    def number(self, arm: str) -> int:
        return self._numbers.get(arm, 0)

    def of_test(self, test: Test) -> str:
        stratum = "" if test.stratum is None else test.stratum or "no stratum"
        return _joined(test.metric, self.arms.get(test.arm, ""), stratum)

    def of_move(self, move: Move) -> str:
        rate = f"{move.cell.rps:g} rps" if self._several_rates and move.cell.rps else ""
        return _joined(move.figure.name, self.arms.get(move.cell.arm, ""), rate)


def comparison_tables(
    baseline: Side, current: Side, tests: Sequence[Test], flipped: Sequence[Pair], moves: Sequence[Move], labels: Labels
) -> list[Table]:
    strata = [test for test in tests if test.stratum is not None and test.spread.mean > 0 and not test.regressed]
    worst = sorted(strata, key=lambda test: (test.p, -test.spread.mean))[:_SHOWN_STRATA]
    chosen = sorted((t for t in tests if t.stratum is None or t.regressed), key=lambda t: labels.number(t.arm))
    changes = [
        *(_test_line(test, labels) for test in chosen),
        *_move_lines(moves, tests, labels),
        *(_test_line(test, labels) for test in worst),
    ]
    changes.sort(key=lambda line: ("fail", "warn", "").index(line["status"]))
    questions = {**baseline.questions, **current.questions}
    changed = changed_answers(tests)
    arms = [{"name": name, "arm": arm} for arm, name in labels.arms.items() if name != arm]
    return [
        Table("changes", f"Changes since the baseline, {baseline.name}", _CHANGE_COLUMNS, changes),
        Table("arm_names", "Arms", (Column("name", "name"), Column("arm", "arm")), arms),
        _first_rows("worse", "Got worse", "flipped", [pair for pair in flipped if pair.worse > 0], questions),
        _first_rows("better", "Got better", "flipped", [pair for pair in flipped if pair.worse < 0], questions),
        _first_rows("changed", "Same grade, other words", "changed_answers", [pair for _, pair in changed], questions),
        _differences(baseline.facts, current.facts),
        Table("paired", "", (), [_test_row(test) for test in tests]),
        Table("guard", "", (), [_move_row(move) for move in moves]),
        Table("flipped", "", (), [_flip_row(pair, questions) for pair in flipped[:MAX_MISSES]]),
        Table(
            "changed_answers",
            "",
            (),
            [{**_pair_row(pair, questions), "words_changed": words} for words, pair in changed[:MAX_MISSES]],
        ),
        Table("flaky", "", (), [_pair_row(pair, questions) for pair in flaky(tests)[:MAX_MISSES]]),
    ]


def _move_lines(moves: Sequence[Move], tests: Sequence[Test], labels: Labels) -> Iterator[dict[str, str]]:
    """A figure that has the line of a paired test gets another only if the guard says more."""
    regressed = {(test.arm, test.metric): test.regressed for test in tests if test.stratum is None}
    for move in moves:
        if (key := (move.cell.arm, move.figure.name)) not in regressed:
            if move.after != move.before:
                yield _move_line(move, labels.of_move(move))
        elif move.status != "pass" and not regressed[key]:
            yield _move_line(move, f"{labels.of_move(move)} (limit)")


def as_misses(found: Findings) -> Findings:
    """The questions that got worse as misses, which reports give more room than a table's rows."""
    rows: Any = next(table.rows for table in found.tables if table.key == "flipped")
    misses = {
        row["qid"]: Miss(
            qid=row["qid"],
            kind="got worse",
            reason=f"{row['metric']} went from {row['baseline']:.4g} to {row['current']:.4g}",
            question=row["question"],
            expected=f"as before: {row['baseline_answer']}" if row["baseline_answer"] else "",
            answer=row["current_answer"],
            category=row["stratum"],
        )
        for row in reversed(rows)
        if row["way"] == "worse"
    }
    tables = [dataclasses.replace(one, columns=()) if one.key == "shown_worse" else one for one in found.tables]
    order = dict.fromkeys(row["qid"] for row in rows if row["way"] == "worse")
    return dataclasses.replace(found, misses=[misses[qid] for qid in order], tables=tables)


def _change(test: Test) -> tuple[float, Sequence[float] | None]:
    """As the score moved, whichever way is bad."""
    sign = 1 if test.lower_is_better else -1
    most = 1 if are_shares(test.pairs) else math.inf
    # Adding 0.0 turns -0.0 into 0.0, which would otherwise be shown with its sign.
    change = sign * test.spread.mean + 0.0
    if test.spread.ci95 is None:
        return change, None
    return change, sorted(max(-most, min(most, sign * bound)) + 0.0 for bound in test.spread.ci95)


def _test_row(test: Test) -> dict[str, object]:
    change, ci95 = _change(test)
    return {
        "arm": test.arm,
        "stratum": test.stratum,
        "metric": test.metric,
        "better": "lower" if test.lower_is_better else "higher",
        "n": len(test.pairs),
        "clusters": test.spread.n,
        "baseline": _short(test.before),
        "current": _short(test.after),
        "change": _short(change),
        "ci95": list(map(_short, ci95)) if ci95 else None,
        "dz": _short(test.spread.dz),
        "p": test.p,
        "p_holm": test.adjusted_p,
        "p_broken": test.broken_p,
        "detectable": _short(test.detectable),
        "regressed": test.regressed,
    }


def _move_row(move: Move) -> dict[str, object]:
    change = None if move.after is None else move.after - move.before
    return {
        "arm": move.cell.arm,
        "rps": move.cell.rps,
        "metric": move.figure.name,
        "baseline": move.before,
        "current": move.after,
        "change": _short(change),
        "ci95": list(map(_short, move.ci95)) if move.ci95 else None,
        "allowed": _short(move.allowed),
        "status": move.status,
    }


def _flip_row(pair: Pair, questions: Mapping[str, str]) -> dict[str, object]:
    return {**_pair_row(pair, questions), "way": "worse" if pair.worse > 0 else "better"}


def _pair_row(pair: Pair, questions: Mapping[str, str]) -> dict[str, object]:
    before, after = pair.before, pair.after
    return {
        "qid": after.qid,
        "arm": after.arm,
        "stratum": after.stratum,
        "metric": after.metric,
        "question": questions.get(after.qid, "")[:MAX_TEXT],
        "baseline": before.value,
        "current": after.value,
        "baseline_answer": before.answer[:MAX_TEXT],
        "current_answer": after.answer[:MAX_TEXT],
    }


def _test_line(test: Test, labels: Labels) -> dict[str, str]:
    change, ci95 = _change(test)
    number = number_text(test)
    return {
        "status": "fail" if test.regressed else "",
        "label": labels.of_test(test),
        "before": number(test.before),
        "now": number(test.after),
        "change": number(change, "+"),
        "range": _range(ci95, number),
        "p": _p(min(test.adjusted_p, 1 if test.broken_p is None else test.broken_p)),
    }


def _move_line(move: Move, label: str) -> dict[str, str]:
    unit, after = move.figure.unit, move.after
    number = _spent if is_spending(move.figure) else _number
    return {
        "status": "" if move.status == "pass" else move.status,
        "label": label,
        "before": amount(move.before, unit),
        "now": "-" if after is None else amount(after, unit),
        "change": "" if after is None else number(after - move.before, "+"),
        "range": _range(move.ci95, number),
        "p": "",
    }


def _first_rows(way: str, title: str, key: str, moved: Sequence[Pair], questions: Mapping[str, str]) -> Table:
    """Each question once, by its largest move. The result has them all under `key`."""
    firsts = {pair.after.qid: pair for pair in reversed(moved)}
    shown = [firsts[qid] for qid in dict.fromkeys(pair.after.qid for pair in moved)][:_SHOWN_FLIPS]
    if len(firsts) > _SHOWN_FLIPS:
        title += f' (first {_SHOWN_FLIPS} of {len(firsts):,}; see "{key}" in the result)'
    rows = [
        {
            "qid": pair.after.qid,
            "question": clip(questions.get(pair.after.qid, ""), 80),
            "before": _brief(pair.before, pair.after.answer),
            "now": _brief(pair.after, pair.before.answer),
        }
        for pair in shown
    ]
    columns = [column for column in _FLIP_COLUMNS if any(row[column.key] for row in rows)]
    return Table(f"shown_{way}", title, columns, rows)


def _brief(score: Score, other: str) -> str:
    """A long start that its answer shares with the `other` is left out, or the change would be cut off."""
    if not (answer := score.answer):
        return f"{score.metric} {score.value:.4g}"
    shared = len(os.path.commonprefix([answer, other]))
    start = answer.rfind(" ", 0, shared - _SHARED_SHOWN) if shared > 2 * _SHARED_SHOWN and answer != other else -1
    return clip(answer if start < 0 else f"...{answer[start:]}", 80)


def _differences(old: Mapping[str, object], new: Mapping[str, object]) -> Table:
    """Another tool's scores record few conditions or none, and what they leave out is no difference."""
    keys = differing(old, new) if "goldgate" in old and "goldgate" in new else differing(old, {**old, **new})
    rows = [
        {"name": key, "before": condition_text(key, old.get(key)), "now": condition_text(key, new.get(key))}
        for key in keys
        if key in old or "goldgate" in old
    ]
    columns = (Column("name", "condition"), *_FLIP_COLUMNS[2:])
    return Table("differences", "What differs between the runs", columns, rows)


def number_text(test: Test) -> Callable[..., str]:
    return _spent if test.is_spending else _number


def _joined(*parts: str) -> str:
    return ", ".join(clip(part, 40) for part in parts if part)


def _short(value: float | None) -> float | None:
    """JSON has no infinity."""
    return float(f"{value:.6g}") if value is not None and math.isfinite(value) else None


def _number(value: float, sign: str = "", places: int = 3) -> str:
    return f"{value:{sign},.{places if abs(value) < 2 else 1 if abs(value) < 100 else 0}f}"


def _spent(value: float, sign: str = "", places: int = 3) -> str:
    """A cost may be far under a thousandth."""
    if abs(value) >= 2:
        return _number(value, sign)
    return (sign if value >= 0 else "") + significant(value, places)


def _range(ci95: Sequence[float] | None, number: Callable[[float, str, int], str]) -> str:
    return " to ".join(number(bound, "+", 2) for bound in ci95 or ())


def _p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
