"""From records to a cell's figures, the choice of a configuration, and the diagnosis."""

import pytest

from goldgate.benchmarks.sweeps._cells.cells import Grid, judge_cells
from goldgate.benchmarks.sweeps._cells.figures import ACCURACY_GATES, CELL_CHECKS, SWEEP_FIGURES
from goldgate.benchmarks.sweeps._cells.headline import run_findings
from goldgate.benchmarks.sweeps._cells.pareto import Configuration, pareto, select
from goldgate.checks.check import Rules
from goldgate.checks.grader import Grader
from goldgate.core.case import Case
from goldgate.core.gates import Gates, read_gates
from goldgate.core.record import Failure, Record, Reply
from goldgate.runner.standard import Standard

GOLD = {
    str(n): Case(str(n), "Which?", answerable=n < 16, answer_any=("blue",), gold_citations=(f"d{n}",))
    for n in range(20)
}
REFUSAL = Reply("not in context", refused=True)


def right(n, **more):
    return Reply("blue", (f"d{n}",), (f"d{n}",), **more) if n < 16 else REFUSAL


def asked(replies=right, ms=lambda n: 10, rps=1):
    return [Record(str(n), "", replies(n), ts=n / rps, e2e_ms=ms(n), lag_ms=0, rps=rps) for n in range(20)]


def findings(records, given=()):
    gates = Gates(SWEEP_FIGURES, {**ACCURACY_GATES, "p95": 2000}, read_gates(list(given)))
    grid, standard = Grid(Grader(GOLD, Rules(), CELL_CHECKS), 60), Standard(gates, (), 0.1)
    for record in records:
        grid.add(record)
    return run_findings(judge_cells(grid, standard, gates.limits), SWEEP_FIGURES, standard, gates.limits, None)


def test_a_question_that_is_asked_often_counts_once():
    wrong = Record("0", "", Reply("red", ("d0",), ("d0",)), rps=1)
    precision = findings(asked() + [wrong] * 99).metrics["precision"]
    assert (precision.value, precision.n) == (pytest.approx(15.01 / 16), 16)


def test_a_failed_request_is_not_a_wrong_answer():
    found = findings([*asked()[1:], Record("0", failure=Failure("timeout", "late"), rps=1)])
    assert [found.metrics[name].value for name in ("precision", "over", "failed", "coverage")] == [1, 0, 1, 1]
    assert found.metrics["p99"].value > 40_000
    assert [concern.fatal for concern in found.concerns] == [False]


@pytest.mark.parametrize(("gate", "status"), [("samples=40", "pass"), ("samples=41", "fail"), ("refused=7", "fail")])
def test_a_gate_on_a_count_is_on_the_total(gate, status):
    gate_results = findings(asked() + asked(rps=2), [gate]).gate_results
    assert [gate.status for gate in gate_results if gate.figure.unit == "count"] == [status]


def stages(n):
    return {"retrieval": 100, "rerank": 3000 if n < 3 else 5, "llm": 300}


@pytest.mark.parametrize(
    ("records", "code", "words"),
    [
        (asked(lambda n: right(n, stage_ms=stages(n)), lambda n: sum(stages(n).values())), "slow-tail", "rerank stage"),
        (asked(lambda n: right(n, stage_ms={"llm": 5}), lambda n: 3000 * (n < 3)), "slow-tail", "outside the stages"),
        (asked(lambda n: right(n, stage_ms={"llm": 2900}), lambda n: 3000), "slow-throughout", "llm stage"),
        (asked() + asked(ms=lambda n: 500 + 300 * n, rps=5), "throughput-collapses", "of the 5 requests a second"),
        (asked(lambda n: Reply("red", ("x",), ("x",)) if n < 9 else right(n)), "poor-grounding", "retrieval is at"),
        (asked(lambda n: Reply("red", ("x",), ("x", f"d{n}")) if n < 9 else right(n)), "poor-grounding", "generation"),
        (asked(lambda n: Reply("blue", (), (f"d{n}",)) if n < 9 else right(n)), "wrong-citations", "cites nothing"),
        (asked(lambda n: Reply("red", (f"d{n}",), (f"d{n}",)) if n < 9 else right(n)), "wrong-claims", "CHR is fine"),
        (asked(lambda n: right(n % 16)), "too-few-refusals", "It never refused"),
        (asked(lambda n: REFUSAL if n < 9 else right(n)), "too-many-refusals", "retrieved for 0%"),
        (asked() + asked(lambda n: right(n or 1)), "unstable-answers", "1 question got different answers"),
    ],
)
def test_each_fault_gets_its_own_diagnosis(records, code, words):
    (found,) = findings(records).diagnoses
    assert found.code == code
    assert words in found.finding


def test_a_sound_run_gets_no_diagnosis():
    assert findings(asked() + asked(rps=5)).diagnoses == []


def test_the_front_and_the_picks():
    figures = [(5, 0.5, False), (10, 0.9, True), (10, 0.8, True), (20, 0.9, True), (30, 0.95, True), (1, None, False)]
    options = [Configuration(number, {}, *one) for number, one in enumerate(figures, 1)]
    assert [option.number for option in pareto(options)] == [1, 2, 5]
    assert [select(options, mode).number for mode in ("interactive", "batch")] == [2, 5]
    assert select(options[:1], "batch") is None
