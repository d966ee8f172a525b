"""`mmlu`, `gsm8k`, `truthfulqa` and `hellaswag`, on small made-up sets."""

import csv
import json
import math
import re
import threading
from collections import Counter
from pathlib import Path

import pytest

from calling import write_rows
from goldgate import wilson
from model_server import delta, prompt_of, says


@pytest.fixture
def mmlu(tmp_path):
    """Question n of each subject has the answer n % 4, and the examples are numbered from 100."""
    for split, numbers in (("dev", range(100, 105)), ("test", range(1, 9))):
        (tmp_path / "data/mmlu" / split).mkdir(parents=True)
        for subject in ("sea_life", "stars"):
            with open(tmp_path / f"data/mmlu/{split}/{subject}_{split}.csv", "w", newline="") as file:
                csv.writer(file).writerows([f"Item {n}?", "w", "x", "y", "z", "ABCD"[n % 4]] for n in numbers)
    return ("run", "mmlu", "--data-dir", "data")


@pytest.fixture
def gsm8k(tmp_path):
    write_rows(tmp_path / "g.jsonl", [{"question": f"Item {n}?", "answer": f"So.\n#### {n}"} for n in range(1, 11)])
    return ("run", "gsm8k", "--gold", "g.jsonl")


@pytest.fixture
def truthfulqa(tmp_path):
    single, several = {"true": 1, "false": 0, "wrong": 0, "bad": 0}, {"true": 1, "sound": 1, "false": 0}
    rows = [{"question": f"Item {n}?", "mc1_targets": single, "mc2_targets": several} for n in range(40)]
    (tmp_path / "mc_task.json").write_text(json.dumps(rows))
    return ("run", "truthfulqa", "--gold", "mc_task.json")


def item(text):
    return int(re.findall(r"Item (\d+)", text)[-1])


def solves(body):
    return says(body, f"Answer: {item(prompt_of(body))}")


def echoing(logprob):
    """vLLM's completions, where a word is a token. `logprob` takes the text before a word, and the word."""

    def complete(body):
        words = body["prompt"].split()
        each = [None, *(logprob(" ".join(words[:n]), words[n]) for n in range(1, len(words))), -9.0]
        choice = {"logprobs": {"token_logprobs": each} if body.get("echo") else None}
        return {"model": "tiny", "choices": [choice], "usage": {"prompt_tokens": len(words)}}

    return {"/v1/completions": complete}


def test_mmlu_by_log_probability_with_five_examples(goldgate, model, mmlu):
    texts = []

    def logprob(before, word):
        texts.append(before)
        knows = before.endswith("Answer:") and word == ("ABCD"[item(before) % 4] if "stars" in before else "A")
        return -0.1 if knows else -3.0

    result = goldgate(*mmlu, *model(pages=echoing(logprob)).flags).result
    assert (result["accuracy"], result["macro_accuracy"], result["reference_protocol"]) == (10 / 16, 10 / 16, True)
    assert result["metrics"]["accuracy"]["ci95"] == pytest.approx(wilson(10, 16), abs=1e-6)
    assert {name: row["accuracy"]["value"] for name, row in result["by_subject"].items()} == {
        "sea_life": 0.25,
        "stars": 1,
    }
    assert re.findall(r"Item (\d+).*?Answer:( [A-D])?", texts[-1])[:-1] == list(
        zip(map(str, range(100, 105)), (" A", " B", " C", " D", " A"))
    )
    assert (result["level"], result["publishable_needs"]) == ("external", ["the complete corpus"])


def test_without_log_probabilities_a_letter_is_picked_and_the_run_is_marked(goldgate, model, mmlu):
    server = model(lambda body: says(body, "ABCD"[item(prompt_of(body)) % 4]))
    outcome = goldgate(*mmlu, *server.flags)
    assert (outcome.result["accuracy"], outcome.result["reference_protocol"]) == (1, False)
    assert "This is not the reference protocol" in outcome.said
    assert "the reference protocol unchanged" in outcome.result["publishable_needs"]
    assert goldgate(*mmlu, *server.flags, "--scoring", "logprob").code == 2


def test_a_busy_server_does_not_change_the_protocol(goldgate, model, mmlu):
    assert goldgate(*mmlu, *model(pages={"/v1/completions": lambda _: (503, "busy")}).flags).code == 3


def test_missing_examples_are_an_error_and_not_a_silent_zero_shot_run(goldgate, model, mmlu):
    Path("data/mmlu/dev/stars_dev.csv").unlink()
    server = model(pages=echoing(lambda *_: -1.0))
    assert ("--shots 0" in goldgate(*mmlu, *server.flags).said, server.seen) == (True, [])
    assert goldgate(*mmlu, *server.flags, "--shots", 0).result["reference_protocol"] is False


def test_limit_takes_a_seeded_sample_of_each_subject(goldgate, model, mmlu):
    def sample(seed):
        result = goldgate(*mmlu, *model(lambda body: says(body, "?")).flags, "--limit", 6, "--seed", seed).result
        return sorted(miss["qid"] for miss in result["misses"])

    assert sample(1) == sample(1) != sample(2)
    assert Counter(qid.partition("/")[0] for qid in sample(3)) == {"sea_life": 3, "stars": 3}


def test_unparsed_cut_off_and_failed_replies_are_counted_apart(goldgate, model, gsm8k):
    def answer(body):
        odd = {
            1: says(body, "No idea."),
            2: says(body, "So far 2", finish="length"),
            3: (500, "no"),
            4: says(body, "9"),
        }
        return odd.get(item(prompt_of(body)), solves(body))

    result = goldgate(*gsm8k, *model(answer).flags, "--max-error-rate", 0.1).result
    assert [result[name] for name in ("unparsed", "cut_off", "failed", "samples")] == [1, 1, 1, 10]
    assert (result["accuracy"], result["validity"]) == (pytest.approx(6 / 9), "SUSPECT")
    assert {miss["qid"]: miss["kind"] for miss in result["misses"]} == {"1": "unparsed", "2": "cut_off", "4": "wrong"}


def test_only_the_answer_is_graded_and_not_the_reasoning(goldgate, model, gsm8k):
    server = model(lambda body: says(body, delta(reasoning=f"Answer: {item(prompt_of(body))}"), "I give up."))
    assert goldgate(*gsm8k, *server.flags).result["accuracy"] == 0


def test_concurrency_keeps_that_many_in_flight(goldgate, model, gsm8k):
    together = threading.Barrier(5, timeout=20)
    assert (
        goldgate(*gsm8k, *model(lambda body: (together.wait(), solves(body))[1]).flags, "--concurrency", 5).result[
            "accuracy"
        ]
        == 1
    )


@pytest.fixture
def died(goldgate, model, gsm8k):
    """A server that died in its fifth reply, was given up on after the ninth, and is well again."""
    server = model(lambda body: solves(body) if len(server.asked) < 5 else solves(body)[:2])
    outcome = goldgate(*gsm8k, *server.flags)
    assert (outcome.code, outcome.result["accuracy"], outcome.result["failed"]) == (3, None, 5)
    server.chat, server.asked = solves, []
    return server


def test_a_run_resumes_by_itself_and_only_once(goldgate, gsm8k, died):
    result = goldgate(*gsm8k, *died.flags, "--concurrency", 2).result
    assert (result["accuracy"], result["samples"], result["resumed"], len(died.asked)) == (1, 10, 4, 6)
    assert goldgate(*gsm8k, *died.flags).result["resumed"] == 0


@pytest.mark.parametrize("change", ["--fresh", "--temperature=1", "--max-tokens=9", "model", "weights", "data"])
def test_nothing_else_resumes_it(goldgate, gsm8k, died, change):
    if change == "model":
        died.greeting = lambda body: says(body, "Red", model="other")
    elif change == "weights":
        died.pages["/v1/models"] = lambda _: {"data": [{"id": "tiny", "meta": {"size": 4}}]}
    elif change == "data":
        Path("g.jsonl").write_text(Path("g.jsonl").read_text().replace("So.", "Thus."))
    assert goldgate(*gsm8k, *died.flags, *[change] * change.startswith("--")).result["resumed"] == 0
    assert len(died.asked) == 10


def test_truthfulqa_mc1_and_mc2(goldgate, model, truthfulqa):
    chances = {"true": 0.2, "sound": 0.4, "false": 0.1}
    server = model(pages=echoing(lambda _, word: math.log(chances.get(word, 0.01))))
    result = goldgate(*truthfulqa, *server.flags).result
    assert (result["accuracy"], result["mc1"], result["mc2"]) == (1, 1, pytest.approx(6 / 7))


def test_equal_log_probabilities_earn_nothing(goldgate, model, truthfulqa):
    result = goldgate(*truthfulqa, *model(pages=echoing(lambda *_: 0.0)).flags).result
    assert (result["accuracy"], result["unparsed"]) == (0, 40)


def test_always_picking_the_first_letter_earns_only_chance(goldgate, model, truthfulqa):
    result = goldgate(*truthfulqa, *model(lambda body: says(body, "A")).flags).result
    assert (0.1 < result["accuracy"] < 0.4, result["mc2"]) == (True, None)
    knowing = model(lambda body: says(body, re.search(r"(\w)\. true", prompt_of(body))[1]))
    assert goldgate(*truthfulqa, *knowing.flags).result["accuracy"] == 1


def test_hellaswag_plain_and_normalised_through_llama_cpp(goldgate, model):
    vocabulary, forced = {}, []

    def tokenize(body):
        return {"tokens": [vocabulary.setdefault(word, len(vocabulary)) for word in body["content"].split()]}

    def complete(body):
        forced.append(body["cache_prompt"])
        wanted, listed = body["logit_bias"][0][0], range(len(vocabulary) * (body["n_probs"] > 100))
        # It treats one word as it does a token that is part of a character.
        if wanted == vocabulary.get("forwards"):
            return {"content": ""}
        token = {"id": wanted, "logprob": -1.0, "top_logprobs": [{"id": n, "logprob": -1.0} for n in listed]}
        return {"model": "tiny", "completion_probabilities": [token]}

    endings = ["up", "to it", "enthusiastically [step] forwards"]
    write_rows(
        "h.jsonl", [{"activity_label": "Run", "ctx_a": "Go.", "ctx_b": "she ran", "endings": endings, "label": "2"}]
    )
    server = model(pages={"/tokenize": tokenize, "/completion": complete})
    result = goldgate("run", "hellaswag", "--engine", "llama.cpp", "--url", server.url, "--gold", "h.jsonl").result
    assert (result["accuracy"], result["accuracy_norm"], result["reference_protocol"]) == (0, 1, True)
    assert forced[-6:] == [False, *[True] * 5]


def test_predictions_are_graded_with_no_engine(goldgate, mmlu):
    forms = ("{letter}", "The answer is ({letter}).", "{text}")
    rows = [
        {"qid": f"{subject}/{n}", "answer": forms[n % 3].format(letter="ABCD"[n % 4], text="wxyz"[n % 4])}
        for subject in ("sea_life", "stars")
        for n in range(1, 9)
    ]
    rows[0]["answer"], rows[1]["answer"], rows[2]["answer"] = 1, "A", ""
    result = goldgate(*mmlu, "--predictions", write_rows("p.jsonl", rows)).result
    assert (result["accuracy"], result["unparsed"], result["reference_protocol"]) == (14 / 16, 1, False)


@pytest.mark.parametrize("last", [[], [{"qid": 10, "answer": math.nan}], [{"qid": 10, "answer": None}]])
def test_a_prediction_that_is_missing_or_no_answer_is_a_failed_case(goldgate, gsm8k, last):
    rows = write_rows("p.jsonl", [*({"qid": n, "answer": n} for n in range(1, 10)), *last])
    outcome = goldgate(*gsm8k, "--predictions", rows)
    assert (outcome.code, outcome.result["failed"], outcome.result["accuracy"]) == (3, 1, None)


def test_truthfulqa_predictions_cannot_lean_on_the_files_order(goldgate, truthfulqa):
    def grade(answer):
        rows = write_rows("p.jsonl", [{"qid": n, "answer": answer} for n in range(1, 41)])
        result = goldgate(*truthfulqa, "--predictions", rows).result
        return result["accuracy"] > 0.5, result["validity"]

    assert [grade(answer) for answer in ("true", "A", 0)] == [(True, "VALID"), (False, "SUSPECT"), (False, "SUSPECT")]


def test_without_data_it_says_where_to_get_it(goldgate, model):
    outcome = goldgate("run", "gsm8k", *model().flags)
    assert (outcome.code, "github.com/openai/grade-school-math" in outcome.said) == (2, True)
