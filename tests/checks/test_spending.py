"""`tokens`, `cost`, `length`, --budget and --select cheapest, and how they are compared with a baseline."""

import random

import pytest

from calling import ROOT, gold_rows, item, read_rows, reply, right, write_rows
from goldgate.checks.cost import CostSettings
from goldgate.checks.registry import allowed_by, known_checks
from goldgate.core.options import nested
from goldgate.core.record import Reply, Usage

FAST = ("--rps", 400, "--gates", "p95=off")
PRICES = {"input_per_million": 2, "output_per_million": 10}


@pytest.fixture
def priced(write):
    write("goldgate.yaml", "checks:\n  tokens: on\n  cost: {input_per_million: 2, output_per_million: 10}")


def using(tokens_in, answer=right):
    """With 100 tokens out, 500 in cost 0.002."""
    return lambda request: {**answer(request), "usage": {"input_tokens": tokens_in(request), "output_tokens": 100}}


@pytest.mark.parametrize(
    ("usage", "settings", "expected"),
    [
        (Usage(600, 500), PRICES, 0.002),
        (Usage(600, 500, 400), PRICES, 0.002),
        (Usage(600, 500, 400), {**PRICES, "cached_per_million": 0.5}, 0.0014),
        (Usage(600, 500), {**PRICES, "providers": {"mini": {**PRICES, "output_per_million": 0}}}, 0.001),
        (Usage(600, 500), {"providers": {"large": PRICES}}, None),
        (Usage(600), PRICES, None),
        (Usage(600), {**PRICES, "output_per_million": 2}, 0.0012),
        (None, PRICES, None),
    ],
)
def test_the_price_of_a_reply(usage, settings, expected):
    assert nested(CostSettings, "cost")(settings).of_reply(Reply("x", provider="mini", usage=usage)) == pytest.approx(
        expected
    )


def test_the_mean_the_total_and_the_cost_of_a_right_answer(goldgate, gold, serve, priced):
    url = serve(using(lambda request: 500, lambda request: right(request) if item(request) > 4 else reply("No.")))
    call = ("sweep", *FAST, "--gold", gold, "--http", url, "--warmup", 5, "--gates", "precision=off,chr=off")
    result = goldgate(*call).result
    assert [result[name] for name in ("tokens", "tokens_total", "tokens_per_correct")] == [600, 15_000, 750]
    assert [result[name] for name in ("cost", "cost_total", "cost_per_correct")] == [0.002, 0.05, 0.0025]
    assert result["pass"] and goldgate("score").result["cost_total"] == 0.04
    for gate in ("tokens=599", "cost=0.0019", "cost_total=0.049", "cost_per_correct=0.002"):
        again = goldgate("regrade", result["run_id"], "--gates", gate).result
        assert not again["pass"] and [one["code"] for one in again["diagnoses"]] == [gate.split("=")[0].split("_")[0]]


@pytest.fixture
def qa(goldgate):
    """Grades right answers, of which each has the usage that a function of its number gives."""

    def call(tokens_in, *flags, n=40):
        rows = gold_rows(n)
        answers = [{"qid": row["qid"], **right({"q": row["question"]})} for row in rows]
        for number, answer in enumerate(answers, 1):
            if (given := tokens_in(number)) is not None:
                answer["usage"] = {"prompt_tokens": given, "completion_tokens": 0}
        data = ("--gold", write_rows("gold.jsonl", rows), "--predictions", write_rows("given.jsonl", answers))
        return goldgate("run", "qa", *data, *flags)

    return call


@pytest.mark.parametrize(
    ("tokens_in", "gate", "said"),
    [
        (lambda n: None, "tokens=900", "set reply.usage"),
        (lambda n: 0, "tokens=900", "set reply.usage"),
        (lambda n: 500 if n % 2 else None, "tokens_total=90000", "for 16 of the 40 replies"),
        (lambda n: 500, "cost=1", "input_per_million"),
    ],
)
def test_without_its_input_the_gate_fails(qa, tokens_in, gate, said):
    call = qa(tokens_in, "--gates", gate)
    assert (call.code, call.result[gate.partition("=")[0]]) == (1, "unmeasured") and said in call.said


def test_a_refusal_without_usage_is_free_and_an_answer_without_is_suspect(qa):
    result = qa(lambda n: 500 if n % 5 else None, "--checks", "tokens").result
    assert (result["tokens"], result["validity"]) == (400, "VALID")
    result = qa(lambda n: None if n == 1 else 500, "--checks", "tokens").result
    assert (result["tokens"], result["validity"]) == (500, "SUSPECT")


def test_the_baseline_fails_a_clear_and_large_rise_only(goldgate, qa, priced):
    noise = random.Random(1)
    goldgate("bless", qa(lambda n: 20 + n).result["run_id"], "--out", "good.csv")
    for tokens_in in (lambda n: 21 + n, lambda n: n, lambda n: 20 + n + noise.randint(-20, 20)):
        same = qa(tokens_in, "--baseline", "good.csv").result
        assert (same["pass"], same["validity"], same["flipped"]) == (True, "VALID", [])
    worse = qa(lambda n: 40 + n, "--baseline", "good.csv")
    assert worse.code == 1 and [one["code"] for one in worse.result["diagnoses"]] == ["costlier-than-baseline"]
    assert "cost went from 0.000081 to 0.000121" in worse.said
    assert qa(lambda n: 40 + n, "--baseline", "good.csv", "--tolerance", "usage=0.5").code == 0
    assert "now cannot be measured" in qa(lambda n: None, "--baseline", "good.csv").said


def test_the_baseline_fails_much_longer_answers_but_not_a_polite_sentence(goldgate, gold):
    def qa(more, *flags):
        answers = {n: f"<think>Let me see.</think> The code is {1000 + n}.{more}" for n in range(1, 20)}
        rows = [{"qid": f"q{n}", **reply(answers.get(n, "I don't know."), ["d1"])} for n in range(1, 21)]
        write_rows("said.jsonl", rows)
        return goldgate("run", "qa", "--gold", gold, "--predictions", "said.jsonl", "--checks", "length", *flags).result

    first = qa("")
    assert (first["length"], first["metrics"]["length"]["n"], first["validity"]) == (4, 19, "VALID")
    assert "length_total" not in first
    baseline, wordy = ("--baseline", first["run_id"]), " It is in the list." * 8
    assert qa(" I hope that this helps. Let me know if you need anything else.", *baseline)["pass"]
    (reason,) = qa(wordy, *baseline)["reasons"]
    assert reason.endswith("19 of 19 questions got worse, and none better. The answers are 11.0 times as long.")
    assert qa(wordy, *baseline, "--tolerance", "length=off")["pass"]


def test_select_takes_the_cheapest_that_passes(goldgate, gold, serve, write):
    def answer(request):
        return right(request) if request["knobs"]["chunks"] > 1 else reply("not in context")

    url = serve(using(lambda request: 100 * request["knobs"]["chunks"], answer))
    knobs = write("knobs.json", '[{"chunks": 8}, {"chunks": 1}, {"chunks": 3}]')
    call = ("sweep", *FAST, "--gold", gold, "--knobs", knobs, "--select", "cheapest", "--http")
    result = goldgate(*call, url).result
    assert (result["selected"]["knobs"], result["tokens"], result["tokens_total"]) == ({"chunks": 3}, 400, 30_000)
    blind = goldgate(*call, serve(answer))
    assert blind.code == 1 and "tokens was not measured" in blind.said


def test_a_budget_ends_the_run_which_can_be_resumed(goldgate, gold, serve, priced):
    asked = []
    call = ("run", "qa", "--gold", gold, "--http", serve(using(lambda request: asked.append(1) or 500)))
    stopped = goldgate(*call, "--budget", 0.01)
    assert (stopped.code, len(asked)) == (3, 5) and "it had spent 0.01" in stopped.said
    assert len(read_rows(f"runs/{stopped.result['run_id']}/records.jsonl")) == 5
    assert (goldgate(*call, "--budget", 0.05, "--resume").code, len(asked)) == (0, 20)


def test_a_budget_ends_a_sweep_also_where_it_cannot_be_counted(goldgate, gold, serve, priced, write):
    call = ("sweep", "--rps", 200, "--duration", 30, "--gold", gold, "--budget", 0.01, "--http")
    spent, blind = goldgate(*call, serve(using(lambda request: 500))), goldgate(*call, serve(right))
    assert spent.code == blind.code == 3 and max(spent.result["samples"], blind.result["samples"]) < 3000
    assert "cannot be counted" in blind.said
    write("goldgate.yaml", "")
    assert "--budget needs your prices" in goldgate(*call, serve(right)).said


def test_a_budget_cannot_be_counted_from_counts_that_are_always_0(goldgate, gold, serve, priced):
    url = serve(lambda request: {**right(request), "usage": {"input_tokens": 0, "output_tokens": 0}})
    stopped = goldgate("run", "qa", "--gold", gold, "--http", url, "--budget", 5)
    assert stopped.code == 3 and "cannot be counted" in stopped.said


def test_which_checks_a_reply_allows():
    bare, full = allowed_by(Reply("x")), allowed_by(Reply("x", contexts=("text",), usage=Usage(9, 5)))
    assert {name for name, needs in bare.items() if not needs} == {"leaks", "length"}
    assert {name for name, needs in full.items() if not needs} == {"invented", "grounded", "leaks", "length", "tokens"}
    assert "reply.contexts" in bare["invented"] and "reply.usage" in bare["tokens"]
    assert "prices" in full["cost"] and "rules" in full["well_formed"]


def test_each_check_has_its_row_in_the_problem_map():
    page = (ROOT / "ProblemMap" / "README.md").read_text(encoding="utf-8")
    assert not [name for name in allowed_by(Reply("x")) if f'<a id="{name}">' not in page]
    assert all(known_checks()[name].code == name for name in allowed_by(Reply("x")))
