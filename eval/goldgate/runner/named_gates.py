"""A default gate may have nothing to check. One that the user asked for by name must not pass unseen."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.errors import InputError
from ..core.findings import Concern
from ..core.gates import GateResult, Gates
from ..gold.reader import GoldSet


def require_gated_fields(gates: Gates, gold: GoldSet, typed_only: bool = False) -> None:
    """Refuses a gate that would be skipped only because the gold set has its data under another name.

    `typed_only` spares the gates that a stored run was made with.
    """
    lacking: dict[str, str] = {}
    if not any(case.gold_citations for case in gold.cases):
        lacking |= dict.fromkeys(("chr", "recall@k"), "gold_citations")
    if all(case.answerable for case in gold.cases):
        lacking["under"] = "answerable"
    if not any(case.must_pass for case in gold.cases):
        lacking["must_pass_missed"] = "must_pass"
    for gate in (gate for gate in gates.given if not (typed_only and gate.pinned)):
        if (field := lacking.get(gate.figure)) and gate.figure in gates.limits(gate.rps):
            for column in (name for name, meant in gold.unread_fields().items() if meant == field):
                raise InputError(
                    f'The gate {gate} would check nothing: {gold.path} has "{column}", which is not read. '
                    f'Rename it to "{field}", or turn the gate off with {gate.figure}=off.'
                )


def skipped_concerns(gates: Gates, results: Iterable[GateResult]) -> list[Concern]:
    """Only for this call's own gates: a file may pin gates for the gold sets of several jobs."""
    typed = {gate.figure for gate in gates.given if not gate.pinned and gate.limit is not None}
    return [
        Concern(f"{result.reason} Give it something to check, or leave it out of --gates.")
        for result in results
        if result.status == "skipped" and result.figure.name in typed
    ]
