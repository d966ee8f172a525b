"""What a result is evidence of: its level, and whether it may be published."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

CLAIMS = {
    "contract": "Shows that the plumbing works, and nothing about quality.",
    "deployment": "Holds for this set-up and data; compare it only with its own earlier runs.",
    "external": "A public benchmark, the only level to set beside other systems.",
}


@dataclass(frozen=True)
class Evidence:
    """What a benchmark vouches for. A requirement that it does not state is not met.

    The fifth requirement, no failed request, is counted from the records, so no benchmark states it.
    """

    level: Literal["contract", "deployment", "external"] = "deployment"
    complete_corpus: bool = False
    no_sampling: bool = False
    checked_solvable: bool = False
    reference_protocol: bool = False


def missing(evidence: Evidence, failed: float | None, valid: bool) -> list[str]:
    """What keeps a result from being published. Below the external level, nobody has looked at the four stated."""
    stated = {
        "the complete corpus": evidence.complete_corpus,
        "no sampling": evidence.no_sampling,
        "questions checked as solvable from the corpus": evidence.checked_solvable,
        "the reference protocol unchanged": evidence.reference_protocol,
    }
    needs = {
        **(stated if evidence.level == "external" else {"the external level": False}),
        "no failed request": failed == 0 or (failed is None and not valid),
        "a valid run": valid,
    }
    return [need for need, met in needs.items() if not met]


def evidence_json(evidence: Evidence, failed: float | None, valid: bool) -> dict[str, object]:
    lacking = missing(evidence, failed, valid)
    return {
        "publishable": not lacking,
        "publishable_needs": lacking,
        "level": evidence.level,
        "level_claim": CLAIMS[evidence.level],
    }
