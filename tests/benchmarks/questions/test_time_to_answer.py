"""`run time-to-answer`: the pipeline against keyword search."""

import json
import threading
from pathlib import Path

import pytest

from calling import item, reply, write_rows
from goldgate.benchmarks.questions.time_to_answer.figures import Cost, break_even

# Every document fits a question equally well, so search gives them in order: that of item i comes ith.
CORPUS = [{"id": f"d{i}", "text": f"The code is {1000 + i}."} for i in range(1, 13)]
ITEMS = (1, 4, 12)
SEARCH_OPENS = (1 + 4 + 10) / 3


def good(request):
    return reply(f"It is {1000 + item(request)}.", [f"d{item(request)}"])


@pytest.fixture
def compare(goldgate, gold):
    rows = [{"qid": i, "q": f"What is the code of item {i}?", "expect_any": str(1000 + i)} for i in ITEMS]
    write_rows(gold, [*rows, {"qid": "none", "q": "Who?", "answerable": False}])
    write_rows("corpus.jsonl", CORPUS)
    return lambda *flags: goldgate("run", "time-to-answer", "--gold", gold, *flags)


@pytest.fixture
def live(compare, serve):
    return lambda answer, *flags: compare("--corpus", "corpus.jsonl", "--http", serve(answer), *flags)


@pytest.fixture
def predicted(compare):
    def run(more, *flags):
        rows = [{"qid": i, "answer": 1000 + i, "citations": [f"d{i}"], **more} for i in ITEMS]
        return compare("--corpus", "corpus.jsonl", "--predictions", write_rows("p.jsonl", rows), *flags)

    return run


def test_the_demo_prints_all_three_figures_and_the_assumption(goldgate):
    outcome = goldgate("run", "time-to-answer")
    assert (outcome.code, outcome.result["assumptions"]) == (0, {"seconds_per_document": 120})
    assert all(words in outcome.said for words in ("machine time", "documents opened", "trusted answer", "assumption"))
    assert max(map(len, outcome.err.splitlines())) <= 80


def test_the_three_figures_and_the_flip(predicted):
    result = predicted({"e2e_ms": 8000}).result
    assert [result[key] for key in ("pipeline_ms", "pipeline_documents", "search_documents")] == [8000, 1, SEARCH_OPENS]
    assert (result["pipeline_trusted_ms"], result["search_found"]) == (128_000, 0.666667)
    assert result["search_trusted_ms"] == pytest.approx(600_000 + result["search_ms"])
    flip = result["break_even_seconds"]
    assert flip == pytest.approx((8000 - result["search_ms"]) / 4000, abs=1e-5)
    above, below = (predicted({"e2e_ms": 8000}, "--seconds-per-document", seconds) for seconds in (3, 1))
    assert (above.code, below.code, below.result["pipeline_ms"]) == (0, 1, 8000)
    assert "keyword search is" in below.said and "flips at" in below.said and "documents opened" in below.said


@pytest.mark.parametrize(
    ("ours", "theirs", "seconds"),
    [((9000, 1), (1000, 3), 4), ((0, 3), (4000, 1), 2), ((10, 1), (90, 3), None), ((9000, 2), (10, 2), None)],
)
def test_break_even(ours, theirs, seconds):
    assert break_even(Cost(*ours), Cost(*theirs)) == seconds


@pytest.mark.parametrize(
    "answer",
    [
        lambda request: {**good(request), "answer_json": {"claim": "It is 7.", "citations": [f"d{item(request)}"]}},
        lambda _: reply("not in context"),
        lambda request: reply(good(request)["answer_json"]["claim"]),
        lambda request: reply(good(request)["answer_json"]["claim"], ["d2"], contexts=[f"{1000 + item(request)}"]),
    ],
    ids=["wrong", "refused", "no citation", "cites another document"],
)
def test_an_answer_that_cannot_be_trusted_earns_no_saving(live, answer):
    outcome = live(answer)
    result = outcome.result
    assert (outcome.code, result["pipeline_documents"], result["misses_total"]) == (1, SEARCH_OPENS, 3)
    assert result["saving_ms"] == pytest.approx(-result["pipeline_ms"], abs=0.01) and result["saving_ms"] < 0


def test_a_timeout_stays_in_and_earns_no_saving(live):
    release = threading.Event()
    outcome = live(lambda _: release.wait(30) and {}, "--timeout", 0.02)
    release.set()
    assert (outcome.code, outcome.result["failed"], outcome.result["saving_ms"]) == (3, 3, None)
    assert outcome.result["metrics"]["saving_ms"]["value"] == pytest.approx(-20)


def test_citations_are_opened_in_order(live):
    result = live(lambda request: reply(f"{1000 + item(request)}", ["d2", "d3", f"d{item(request)}"])).result
    assert result["pipeline_documents"] == 3


def test_untimed_predictions_are_suspect(predicted):
    result = predicted({}).result
    assert (result["validity"], result["pipeline_ms"], result["pipeline_documents"]) == ("SUSPECT", "unmeasured", 1)


def test_the_users_search_gives_ids_or_texts(compare, live, serve):
    backwards = CORPUS[::-1]
    for found in ({"retrieved_ids": [one["id"] for one in backwards]}, [{"id": one["id"]} for one in backwards]):
        assert live(good, "--search", serve(lambda _, found=found: found)).result["search_documents"] == 6.666667
    search = {"http": serve(lambda _: {"hits": backwards}), "reply": {"contexts": "hits[*].text"}}
    Path("goldgate.json").write_text(json.dumps({"time-to-answer": {"search": search}}))
    url = serve(lambda request: good(request) | {"contexts": [CORPUS[item(request) - 1]["text"]]})
    result = compare("--http", url).result
    assert (result["search_documents"], result["pipeline_documents"]) == (6.666667, 1)


@pytest.mark.parametrize("found", [(500, {}), {"retrieved_ids": ["unknown"]}, {"results": []}])
def test_a_broken_search_is_no_win_for_the_pipeline(live, serve, found):
    outcome = live(good, "--search", serve(lambda _: found))
    assert (outcome.code, outcome.result["saving_ms"]) == (3, None) and "keyword search" in outcome.said


def test_a_search_that_never_finds_is_suspect(live, serve):
    assert live(good, "--search", serve(lambda _: {"retrieved_ids": []})).result["validity"] == "SUSPECT"


def test_own_gold_needs_something_to_search(compare, serve):
    outcome = compare("--http", serve(good))
    assert outcome.code == 2 and "--corpus" in outcome.said


def test_it_resumes(compare, serve):
    down = {4}
    flags = (
        "--corpus",
        "corpus.jsonl",
        "--http",
        serve(lambda r: (500, {}) if item(r) in down else good(r)),
        "--resume",
    )
    assert compare(*flags).code == 3
    down.clear()
    result = compare(*flags).result
    assert (result["resumed"], result["retried"], result["search_documents"]) == (2, 1, SEARCH_OPENS)
