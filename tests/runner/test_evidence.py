"""`publishable` needs the external level and all five requirements."""

import dataclasses

import pytest

from goldgate.core.evidence import Evidence, evidence_json
from goldgate.runner.conditions import evidence_of
from goldgate.runner.config import GoldConfig

WHOLE = Evidence("external", True, True, True, True)


@pytest.mark.parametrize(
    ("change", "failed", "valid", "needs"),
    [
        ({}, 0, True, []),
        ({"level": "deployment"}, 0, True, ["the external level"]),
        ({"level": "contract"}, 2, True, ["the external level", "no failed request"]),
        ({"complete_corpus": False}, 0, True, ["the complete corpus"]),
        ({"no_sampling": False}, 0, True, ["no sampling"]),
        ({"checked_solvable": False}, 0, True, ["questions checked as solvable from the corpus"]),
        ({"reference_protocol": False}, 0, True, ["the reference protocol unchanged"]),
        ({}, 1, True, ["no failed request"]),
        ({}, None, True, ["no failed request"]),
        ({}, 0, False, ["a valid run"]),
    ],
)
def test_publishable(change, failed, valid, needs):
    found = evidence_json(dataclasses.replace(WHOLE, **change), failed, valid)
    assert (found["publishable"], found["publishable_needs"]) == (not needs, needs)


def test_the_run_can_disprove_what_a_benchmark_states():
    assert evidence_of(WHOLE, GoldConfig(), {}) == WHOLE
    assert not evidence_of(WHOLE, GoldConfig(limit=10), {}).no_sampling
    assert evidence_of(WHOLE, GoldConfig(), {"demo": True}) == Evidence("contract")
