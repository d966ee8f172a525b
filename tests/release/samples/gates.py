"""A team's gates in pytest: one holds, and one does not."""

import pytest


@pytest.mark.benchmark
def test_held(eval_gate):
    result = eval_gate("score", gold="gold.jsonl", trace="runs/trace.jsonl", gates={"precision": 0.5})
    assert result["samples"] == 4


def test_missed(eval_gate):
    eval_gate("score", gold="gold.jsonl", trace="runs/trace.jsonl")
