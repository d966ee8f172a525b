"""Which checks and gates `init` sets, from the gold set and from what the service's reply allows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..benchmarks.sweeps._cells.figures import ACCURACY_GATES, default_p95
from ..checks.correctness import gold_among
from ..checks.registry import allowed_by
from ..core.case import Case
from ..core.wording import amount, clip
from .discovery import Discovery

SWEEP_GATES = {name: ACCURACY_GATES[name] for name in ("precision", "chr", "under", "over")}

# A few answers say little about the slowest twentieth, so the first limit leaves room.
_ROOM = 3
_NOT_BY_REPLY = ("tools", "stable", "forbidden_calls")


@dataclass(frozen=True)
class GatePlan:
    """`p95` is None where the default limit holds. `notes` tell the user what was decided, and why."""

    qa: Mapping[str, float]
    p95: int | None = None
    checks: Sequence[str] = ()
    notes: Sequence[str] = ()
    concurrency: int = 4


def plan_gates(cases: Sequence[Case], found: Discovery | None) -> GatePlan:
    """Without `cases`, the gold set is the starter sheet, which has every kind of row."""
    qa, notes = dict(SWEEP_GATES), []
    cites = not found or found.reply.get("citations") != "off"
    if not cites or (cases and not any(case.answerable and case.gold_citations for case in cases)):
        del qa["chr"]
    if not found:
        return GatePlan(qa)
    if not cites:
        notes.append(
            "No answer named a source, so sources are not gated. If the service does give them, set their path in "
            "place of `citations: off`, and add chr to the gates of qa."
        )
    elif found.reply and found.reply.keys().isdisjoint(("citations", "inline_citations")):
        notes.append(
            "No answer named a source, so the gates on sources will fail. Set reply.citations to their path, or to "
            "off if the service never gives any."
        )
    elif "chr" not in qa:
        notes.append("The gold set names no sources, so nothing checks that an answer cites the right one.")
    else:
        notes += _other_ids(cases, found)
    p95 = None
    if _ROOM * found.slowest_ms > default_p95(1):
        p95 = 1000 * math.ceil(_ROOM * found.slowest_ms / 1000)
        took = amount(found.slowest_ms, "ms")
        notes.append(f"An answer took up to {took}, so p95 is limited to {p95:,} ms. Put your own target in its place.")
    assert found.last.record.reply
    # The gold set or a flag turns these on, so a reply says nothing of them.
    needs = {name: need for name, need in allowed_by(found.last.record.reply).items() if name not in _NOT_BY_REPLY}
    checks = [name for name, need in needs.items() if not need]
    return GatePlan(qa, p95, checks, [*notes, *_about_checks(needs)])


def _about_checks(needs: Mapping[str, str]) -> list[str]:
    by_need: dict[str, list[str]] = {}
    for name, need in needs.items():
        by_need.setdefault(need, []).append(name)
    return [
        f"Off: {', '.join(names)}. {need}" if need else f"Checks on every reply: {', '.join(names)}."
        for need, names in sorted(by_need.items(), key=lambda pair: bool(pair[0]))
    ]


def _other_ids(cases: Sequence[Case], found: Discovery) -> list[str]:
    record = found.last.record
    case = next((case for case in cases if case.qid == record.qid and case.gold_citations), None)
    if not (case and record.reply) or gold_among(case, record.reply, record.reply.citations):
        return []
    return [
        f"The gold set expects {clip(' or '.join(case.gold_citations), 200)} there. If the service has other names for "
        "the same documents, point reply.citations at a field with the gold set's names, or the gates will fail."
    ]
