"""What the runner does for any plugin's benchmark: `must_pass`, --predictions, and grades of single items."""

import pytest

from calling import gold_rows, item, right, write_rows


@pytest.fixture
def graded(write, brevity, example):
    head = brevity.partition("    def _measure")[0].replace("Metric,", "Grade,")
    return write("graded.py", head + example("extending.md", "words.items()"))


@pytest.fixture
def keyed():
    """200 questions, so that one failure leaves the run valid. The first two must pass."""
    return write_rows("gold.jsonl", [{**row, "must_pass": n < 2} for n, row in enumerate(gold_rows(200))])


def wordy(request):
    answer = right(request)
    answer["answer_json"]["claim"] += " Well." * 70 if item(request) % 2 else ""
    return answer


def test_a_must_pass_question_that_crashed_fails_the_run(goldgate, write, brevity, keyed, serve):
    url = serve(lambda request: (500, {}) if item(request) == 2 else right(request))
    call = ("run", write("brevity.py", brevity), "--gold", keyed, "--http", url)
    result = goldgate(*call).result
    assert (result["verdict"], result["short"], result["must_pass_missed"]) == ("fail", 1, 1)
    assert [(miss["qid"], miss["kind"], miss["must_pass"]) for miss in result["misses"]] == [
        ("q2", "request failed", True)
    ]
    assert goldgate("regrade", result["run_id"]).result["must_pass_missed"] == 1
    assert goldgate("regrade", result["run_id"], "--gates", "must_pass_missed=off").code == 0


def test_limit_cannot_hide_a_must_pass_question_but_the_benchmark_may_pass_over_one(
    goldgate, write, brevity, keyed, serve
):
    code = brevity.replace("in self.cases:", "in [case for case in self.cases[:9] if case.qid != 'q1']:")
    call = ("run", write("brevity.py", code), "--gold", keyed, "--http", serve(right))
    whole = goldgate(*call)
    assert whole.code == 0 and "1 question with must_pass got no record" in whole.said
    cut = goldgate(*call, "--limit", 2)
    assert (cut.code, cut.result["must_pass_missed"]) == (1, 1) and "--limit left it out" in cut.said


def test_grades_give_a_figure_misses_and_a_comparison(goldgate, graded, gold, serve):
    call = ("run", graded, "--gold", gold, "--tolerance", "p95=off", "--http")
    assert goldgate("bless", goldgate(*call, serve(right)).result["run_id"]).code == 0
    worse = goldgate(*call, serve(wordy), "--gates", "short=off", "--baseline", "brevity").result
    assert (worse["verdict"], worse["short"], worse["regressions"], len(worse["flipped"])) == ("fail", 0.5, 1, 10)
    assert {miss["reason"] for miss in worse["misses"]} == {"has 74 words", "has 73 words"}


def test_a_wrong_grade_on_a_must_pass_question_is_a_miss_of_it(goldgate, graded, keyed, serve):
    result = goldgate(
        "run", graded, "--gold", keyed, "--http", serve(wordy), "--limit", 4, "--gates", "short=off"
    ).result
    assert (result["verdict"], result["must_pass_missed"], result["misses"][0]["qid"]) == ("fail", 1, "q1")


def test_predictions_are_a_target(goldgate, graded, gold):
    rows = [{"qid": row["qid"], "answer": "word " * (61 if n < 5 else 1)} for n, row in enumerate(gold_rows())]
    whole = goldgate("run", graded, "--gold", gold, "--predictions", write_rows("all.jsonl", rows)).result
    assert (whole["verdict"], whole["short"], whole["misses_total"]) == ("fail", 0.75, 5)
    assert goldgate("run", graded, "--gold", gold, "--predictions", write_rows("few.jsonl", rows[5:])).code == 3


def test_predictions_stand_in_for_a_model_too(goldgate, write, gold):
    code = """
from goldgate import EngineBenchmark, Figure, Grade, register_benchmark

@register_benchmark("says-yes")
class SaysYes(EngineBenchmark):
    figures = (Figure("no", "lower"),)

    def _execute(self, target, config):
        return (self._ask(target, case) for case in self.cases)

    def _measure(self, records, config):
        return {"no": {record.qid: Grade(record.data["text"] == "yes") for record in records}}
"""
    rows = [{"qid": row["qid"], "answer": "yes" if n else "no"} for n, row in enumerate(gold_rows())]
    result = goldgate("run", write("yes.py", code), "--gold", gold, "--predictions", write_rows("p.jsonl", rows)).result
    assert (result["no"], result["misses"][0]["answer"]) == (0.05, "no")


def test_a_plugins_own_setting_named_predictions_stays_its_own(goldgate, write, brevity, gold, serve):
    code = brevity.replace(
        "max_words: int = 60", "max_words: int = 60\n    predictions: str = 'mine'\n    checks: int = 3"
    )
    write("goldgate.yaml", "checks: [provenance]")
    result = goldgate("run", write("brevity.py", code), "--gold", gold, "--http", serve(right)).result
    assert (result["pass"], result["conditions"]["settings"]["checks"]) == (True, 3)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('Grade(n <= config.max_words, f"has {n} words")', "True", "Give each item a Grade"),
        ("{qid:", "{n:", "no record's qid"),
    ],
)
def test_grades_of_the_wrong_form_are_named(goldgate, graded, gold, serve, old, new, said):
    graded.write_text(graded.read_text().replace(old, new))
    call = goldgate("run", graded, "--gold", gold, "--http", serve(right))
    assert call.code == 2 and said in call.said
