"""Which questions two sides share, and what became of the others."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import dataclass

from ..checks.variants import is_variant
from ..core.comparable import PARTIAL
from ..core.errors import InputError
from ..core.findings import Column, Concern, Findings, Score, Table
from ..core.wording import clip, count
from ..gold.reader import GoldSet
from .fingerprints import fingerprints, pair
from .sides import Side, require_same_terms

# Of the questions of each side.
LEAST_SHARED = 0.5

_BLESS = "`goldgate bless --force-regen` makes the newest run the baseline."
_SHOWN_IDS, _SHOWN_ROWS = 3, 10
_FAILING_COLUMNS = (Column("qid", "id"), Column("question", "question"), Column("before", "before"))


@dataclass(frozen=True)
class Pairing:
    """`ids` gives the current id of each shared question of the baseline. `removed` has the baseline's ids, and the
    others the current ones. A question that is `reworded` kept its id, and is among the `changed`.
    """

    ids: Mapping[str, str]
    added: Set[str]
    removed: Set[str]
    changed: Set[str]
    reworded: Set[str]

    def leaving_out(self, qids: Collection[str]) -> Pairing:
        return dataclasses.replace(self, ids={old: new for old, new in self.ids.items() if new not in qids})


def with_prints(side: Side, gold: GoldSet | None) -> Side:
    """What goldgate 0.1.0 saved has only a hash of the whole set. It may show that today's rows are the same."""
    if gold is None or any(one.row for one in side.prints.values()):
        return side
    asked = _asked(side)
    for same in (gold, GoldSet(gold.path, tuple(case for case in gold.cases if case.qid in asked))):
        if same.sha256 == side.facts.get("gold_sha256"):
            return dataclasses.replace(side, prints=fingerprints(same.cases))
    return side


def pair_sides(baseline: Side, current: Side) -> Pairing:
    old, new = _asked(baseline, current), _asked(current, baseline)
    before, after = (
        {qid: side.prints[qid] for qid in qids if qid in side.prints}
        for side, qids in ((baseline, old), (current, new))
    )
    if _same_gold(baseline, current) or len(before) < len(old) or len(after) < len(new):
        ids, changed = {qid: qid for qid in old if qid in new}, set()
    else:
        ids = pair(before, after)
        rows = {now: (before[was].row, after[now].row) for was, now in ids.items()}
        changed = {qid for qid, (was, now) in rows.items() if was and now and was != now}
    removed, added = old.keys() - ids.keys(), new.keys() - set(ids.values())
    reworded = {qid for qid in removed & added if not _is_number(qid)}
    return Pairing(ids, added - reworded, removed - reworded, changed | reworded, reworded)


def can_be_paired(baseline: Side, planned: Side, gold: GoldSet | None) -> bool:
    """Refuses what can be seen before a run, which may go on to ask only some of its `gold`.

    False for a partial run that asks nothing which could be compared, as it may if it tries new questions.
    """
    is_partial = PARTIAL in planned.conditions
    if gold is None or not baseline.scores or (_same_gold(baseline, planned) and not is_partial):
        require_same_terms(baseline, planned)
        return True
    baseline = with_prints(baseline, gold)
    unscored = [Score(case.qid, "", "", "", 0) for case in gold.cases]
    planned = dataclasses.replace(planned, scores=unscored, prints=fingerprints(gold.cases))
    require_same_terms(baseline, planned)
    require_known_numbers(baseline, planned)
    pairing = pair_sides(baseline, planned)
    gradable = {new for old, new in pairing.ids.items() if old in baseline.gradable}
    pairing = pairing.leaving_out(pairing.changed - gradable)
    if is_partial:
        return bool(pairing.ids)
    require_overlap(pairing, baseline, planned, is_planned=True)
    return True


def require_known_numbers(baseline: Side, current: Side) -> None:
    """With rows that are only numbered, one that was put in gives every later question another's scores."""
    if not _is_numbered_blindly(baseline, current):
        return
    if _asked(baseline, current).keys() != _asked(current, baseline).keys():
        raise InputError(
            f"{baseline.name} knows its questions only by their row numbers, and rows have been added or removed "
            "since. Bless a run again with --force-regen: the new baseline will know its questions."
        )


def require_overlap(pairing: Pairing, baseline: Side, current: Side, is_planned: bool = False) -> None:
    """A run that `is_planned` may go on to ask fewer questions than it has, and a partial one need share only one."""
    sizes = len(_asked(baseline, current)), len(_asked(current, baseline))
    least = 0 if PARTIAL in current.conditions else sizes[0] if is_planned else max(sizes)
    if not pairing.ids or len(pairing.ids) < LEAST_SHARED * least:
        raise InputError(
            f"These cannot be compared, since they share too few questions: {len(pairing.ids):,} of the baseline's "
            f"{sizes[0]:,} and of {sizes[1]:,} now, where half of each is needed. Use the same gold set, --limit "
            "and --duration, or bless a new baseline with --force-regen."
        )


def pairing_findings(pairing: Pairing, baseline: Side, current: Side) -> Findings:
    is_partial = PARTIAL in current.conditions
    removed = set() if is_partial else pairing.removed
    groups = {"added": pairing.added, "removed": removed, "changed": pairing.changed}
    notes = []
    if is_partial or any(groups.values()):
        found = "; ".join(f"{len(qids):,} {what}{_some(qids)}" for what, qids in groups.items() if qids)
        since = f" Since the baseline: {found}." if found else ""
        notes.append(f"Compared the {count(len(pairing.ids), 'question')} that both sides share.{since}")
    if baseline.has_variants != current.has_variants:
        notes.append("Only one side was asked with --perturb, so the variants are not compared.")
    if left_out := pairing.changed - set(pairing.ids.values()):
        notes.append(
            f"Left out {count(len(left_out), 'changed question')}{_some(left_out)}: the baseline has no reply to "
            "the question as it is now."
        )
    lost = removed | pairing.reworded if is_partial else _asked(baseline, current).keys() - pairing.ids.keys()
    failing = {score.qid: score for score in baseline.scores if score.qid in lost and _fails(score, baseline)}
    if failing:
        notes.append(
            f"Warning: {count(len(failing), 'question')} that the baseline failed{_some(failing)} can no longer be "
            "compared. Check that none was removed or changed to make the figures look better."
        )
    if _is_by_id_alone(baseline, current):
        notes.append(
            f"The gold set has changed, and one side does not record in which rows, so ids are paired. {_BLESS}"
        )
    rows = [
        {"qid": qid, "question": clip(baseline.questions.get(qid, ""), 80), "before": clip(score.answer, 80)}
        for qid, score in list(failing.items())[:_SHOWN_ROWS]
    ]
    counts = {what: len(qids) for what, qids in groups.items()}
    return Findings(
        concerns=list(_concerns(removed, baseline, current)),
        notes=notes,
        tables=[Table("removed_failing", "Failed in the baseline, and no longer compared", _FAILING_COLUMNS, rows)],
        details={"shared": {"compared": len(pairing.ids), **counts, "removed_failing": len(failing)}},
    )


def _concerns(removed: Set[str], baseline: Side, current: Side) -> Iterator[Concern]:
    hashes = {side.facts.get("gold_sha256") for side in (baseline, current)}
    if len(hashes) > 1 and None not in hashes:
        asked = _asked(current)
        unasked = {one.asked for qid, one in current.prints.items() if qid not in asked}
        removed = {qid for qid in removed if qid in baseline.prints and baseline.prints[qid].asked in unasked}
    if removed:
        yield Concern(
            f"The current run lacks {count(len(removed), 'question')} of the baseline{_some(removed)}, and no change "
            "of the gold set explains it. Look for lost rows, failed turns, or another --limit or --duration."
        )
    if _is_numbered_blindly(baseline, current):
        yield Concern(f"Questions are paired by their row numbers, which is wrong if rows have moved. {_BLESS}")


def _asked(side: Side, other: Side | None = None) -> dict[str, None]:
    """In order, and without the variants of --perturb if the `other` side has none.

    A request that failed need not have been for a question, unless a score or the gold set says so.
    """
    scored = {score.qid for score in other.scores} if other and side.failed else set()
    failed = sorted(qid for qid in side.failed if qid in side.prints or qid in scored or other is None)
    asked = dict.fromkeys([*(score.qid for score in side.scores), *failed])
    return asked if other is None or other.has_variants else {qid: None for qid in asked if not is_variant(qid)}


def _same_gold(baseline: Side, current: Side) -> bool:
    return baseline.facts.get("gold_sha256") == current.facts.get("gold_sha256")


def _is_by_id_alone(baseline: Side, current: Side) -> bool:
    has_hashes = all(side.facts.get("gold_sha256") for side in (baseline, current))
    return has_hashes and not _same_gold(baseline, current) and not (baseline.prints and current.prints)


def _is_numbered_blindly(baseline: Side, current: Side) -> bool:
    """Ids that count from 1 may be the reader's own."""
    if not _is_by_id_alone(baseline, current):
        return False
    known = {qid for qid in baseline.prints or current.prints if not is_variant(qid)}
    if PARTIAL in current.conditions:
        return all(map(_is_number, known))
    return known == {str(number) for number in range(1, len(known) + 1)}


def _is_number(qid: str) -> bool:
    return qid.partition("/")[0].partition("~")[0].isdigit()


def _fails(score: Score, side: Side) -> bool:
    """`correct` is a score and no figure. Of another tool's scores, nothing is known."""
    figure = side.figures.get(score.metric)
    if figure is None:
        return score.metric == "correct" and score.value < 1
    return figure.unit in ("rate", "count") and score.value != (0 if figure.better == "lower" else 1)


def _some(qids: Collection[str]) -> str:
    shown = sorted(qids, key=lambda qid: (len(qid), qid))[:_SHOWN_IDS]
    listed = ", ".join(f'"{clip(qid, 40)}"' for qid in shown)
    return f" ({listed}, ...)" if len(qids) > len(shown) else f" ({listed})"
