"""From the steps of a capacity search to its findings."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....checks.misses import check_misses
from ....core.figure import Figure, Metric
from ....core.findings import Column, Concern, Diagnosis, Findings, Plot, Table
from ....core.gates import Gates
from ....core.record import NOT_SENT
from ....core.requests import LATENCY, Traffic
from ....core.wording import amount
from ....runner.conversations import THROUGHOUT, by_turn
from .._cells.cells import cell_scores, counted_checks
from .._cells.diagnosis import diagnose
from .._cells.figures import CORRECT, COUNTS
from .._cells.turns import rate_counts
from .step import GOODPUT, Trial

MAX_RPS = Figure("max_rps", "higher", "rps", "highest rate that held")
# These are gated once for the run, and all others at each step.
OF_THE_RUN = (MAX_RPS.name, GOODPUT.name, *(figure.name for figure in COUNTS if figure.better == "higher"))

_QUALITY = ("precision", "chr", "under", "over", "recall@k", "must_pass_missed", "refused", THROUGHOUT.name)
_HARNESS = "Use --transport selector over HTTP, raise --max-in-flight, or use a machine with a core to spare."
_COLUMNS = (
    *(Column("rps", "rps", "number"), Column("goodput", "goodput", "number"), Column("p95", "p95", "ms")),
    *(Column("precision", "precision", "rate"), Column("over", "over", "rate")),
    *(Column("error_rate", "errors", "rate"), Column("status", "outcome")),
)
_PLOTTED = (("Goodput", Column("goodput", "goodput", "rps")), ("p95", Column("p95", "p95", "ms")))


@dataclass(frozen=True)
class Searched:
    """How a search ended. `steps` are in their order, each with whether it was a confirming one.

    `limited_by` is `gates`, `harness`, `max-rps`, `max-minutes` or `no-recovery`.
    """

    steps: Sequence[tuple[Trial, bool]]
    best: float | None
    ceiling: float | None
    limited_by: str

    def at(self, rps: float | None, *endings: str) -> tuple[Trial, bool] | None:
        """The last step at a rate that ended in one of these ways."""
        own = [step for step in self.steps if step[0].judged.cell.rps == rps and step[0].ending in endings]
        return own[-1] if own else None


def capacity_findings(outcome: Searched, gates: Gates, min_rps: float) -> Findings:
    held, broke = outcome.at(outcome.best, "held"), outcome.at(outcome.ceiling, "broke")
    shown = (held or broke or outcome.steps[-1])[0].judged
    traffic = Traffic.joined(trial.judged.cell.traffic for trial, _ in outcome.steps)
    max_rps = Metric(outcome.best if held and held[1] else None if held or not broke else 0)
    cells = [trial.judged.cell for trial, _ in outcome.steps]
    # A reply that leaks is no matter of capacity, so it counts at whichever step it came.
    counts = counted_checks(cells)
    metrics = {
        **shown.metrics,
        **counts,
        "max_rps": max_rps,
        "samples": Metric(traffic.samples),
        "failed": Metric(traffic.failed),
    }
    all_limits = gates.limits(None, {MAX_RPS.name: min_rps})
    limits = {name: limit for name, limit in all_limits.items() if name in (*OF_THE_RUN, *counts)}
    gate_results = [
        dataclasses.replace(gate, where=f"At {shown.cell.rps:g} rps")
        for gate in shown.gate_results
        if gate.figure.name not in counts
    ]
    counted_misses = [miss for cell in cells for miss in check_misses(cell.tally, counts)]
    telling = broke[0].judged if broke else shown
    rate = Column("rps", f"{rate_counts(shown.cell.grader.cases.values())} a second", "number")
    plots = [Plot("lines", f"{title} against the rate", rate, [y]) for title, y in _PLOTTED]
    return Findings(
        metrics,
        [*gates.check(metrics, limits), *gate_results],
        concerns=traffic.concerns(1) if traffic.failed == traffic.samples else [*_concerns(outcome), *shown.concerns],
        failures=list(_failures(outcome)),
        notes=[*_notes(outcome, rate.heading), *shown.cell.notes()],
        misses=list(dict.fromkeys([*shown.cell.misses(), *counted_misses])),
        diagnoses=[*telling.cell.traffic.diagnoses(), *(_under_load(outcome) if held else diagnose([shown]))],
        tables=[
            Table("steps", "Each rate, in the order tried", _COLUMNS, [_row(*step) for step in outcome.steps], plots),
            *by_turn([shown.cell.tally], CORRECT.name),
        ],
        # With no arm, since two runs that are compared seldom end at one rate.
        scores=list(cell_scores([shown.cell], "")),
        details={
            "broke_first": broke[0].broken[0].figure.name if broke else None,
            "broke_at_rps": outcome.ceiling if broke else None,
            "limited_by": outcome.limited_by,
        },
    )


def _row(trial: Trial, confirming: bool) -> dict[str, object]:
    broken = [gate.figure.name for gate in trial.broken] if trial.ending == "broke" else []
    words = {"held": "confirmed" if confirming else "held", "behind": "harness behind"}
    return {
        "rps": trial.judged.cell.rps,
        "status": words.get(trial.ending) or f"broke {broken[0]}",
        "confirming": confirming,
        "broken": broken,
        **{name: metric.value for name, metric in trial.judged.metrics.items()},
    }


def _concerns(outcome: Searched) -> Iterator[Concern]:
    held, best = outcome.at(outcome.best, "held"), outcome.best
    if outcome.limited_by == "harness" and (step := outcome.at(outcome.ceiling, "behind")):
        unsent = step[0].judged.cell.traffic.examples.get(NOT_SENT)
        found = f"The harness fell behind at {outcome.ceiling:g} rps, not the target"
        if unsent:
            found += f" ({unsent})"
        yield Concern(f"{found}, so {'max_rps is only a floor' if held else 'nothing is known'}. {_HARNESS}", not held)
    elif outcome.limited_by == "max-minutes" and held and held[1]:
        yield Concern(f"Time ran out before the search did, so {best:g} rps is only a floor. Raise --max-minutes.")
    if outcome.limited_by != "no-recovery" and not (held[1] if held else outcome.ceiling):
        yield Concern("Time ran out before any rate was confirmed. Raise --max-minutes, or lower --duration.", True)


def _failures(outcome: Searched) -> Iterator[str]:
    if outcome.limited_by == "no-recovery":
        yield (
            f"The target did not recover from {outcome.steps[-1][0].judged.cell.rps:g} rps of load, so no "
            f"rate could be confirmed. Restart it, and run with --max-rps {outcome.best:g}, which held."
        )


def _notes(outcome: Searched, unit: str) -> Iterator[str]:
    held, broke = outcome.at(outcome.best, "held"), outcome.at(outcome.ceiling, "broke")
    if held and held[1]:
        yield f"Capacity: {outcome.best:g} {unit}, confirmed. The figures above are of that step."
    if outcome.limited_by == "max-rps":
        yield "Nothing broke up to --max-rps, so the target may take more. Raise it to see."
    if broke:
        yield f"First to break, at {outcome.ceiling:g} rps: {broke[0].broken[0].reason}"
    if broke and not held:
        yield "No rate held. If the lowest is already too much for the target, lower --min-rps."


def _under_load(outcome: Searched) -> Iterator[Diagnosis]:
    broke = outcome.at(outcome.ceiling, "broke")
    if broke is None:
        return
    trial, gate = broke[0], broke[0].broken[0]
    added = [check.name for check in trial.judged.cell.grader.added]
    if gate.figure.name in (*_QUALITY, *added) and not trial.judged.breached(*LATENCY):
        yield Diagnosis(
            "accuracy-falls-under-load",
            f"At {outcome.ceiling:g} rps the target is still fast "
            f"(p95 {amount(trial.judged.value('p95') or 0, 'ms')}), but {gate.reason}",
            "It sheds load by refusing or guessing. Look for a retrieval or rerank timeout that falls back to less "
            "context or a weaker model, and have it return an error that callers can see.",
        )
