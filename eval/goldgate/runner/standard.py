"""What a run, or one part of it, is held to: its gates, its `must_pass` questions, and the limits of validity."""

from __future__ import annotations

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass

from ..core.figure import MUST_PASS, Metric
from ..core.findings import Concern, verdict
from ..core.gates import GateResult, Gates
from ..core.requests import Traffic


@dataclass(frozen=True)
class Standard:
    """`max_error_rate` is None where the target's errors are a gated figure, and so leave the run valid."""

    gates: Gates
    must_pass: Collection[str]
    max_error_rate: float | None
    provider: str | None = None
    unselected: int = 0

    def limits(self, rps: float | None = None, defaults: Mapping[str, float] | None = None) -> dict[str, float]:
        """The limits at a rate. `defaults` changes the benchmark's own for this rate, and the user's still win."""
        on_must_pass = {MUST_PASS.name: 0} if self.must_pass else {}
        return self.gates.limits(rps, {**(defaults or {}), **on_must_pass})

    def must_pass_missed(self, passed: Container[str], undecided: Container[str] = ()) -> Metric:
        """A question is missed unless it is known to have passed: also if it was not asked, or its request failed."""
        missed = [qid for qid in self.must_pass if qid not in passed]
        surely = sum(qid not in undecided for qid in missed)
        return Metric(len(missed), len(self.must_pass), at_best=surely if surely < len(missed) else None)

    def concerns(self, traffic: Traffic) -> list[Concern]:
        return traffic.concerns(self.max_error_rate, self.provider)

    def verdict(self, concerns: Sequence[Concern], gate_results: Sequence[GateResult]) -> str:
        return verdict(concerns, gate_results, self.gates.strict)
