"""Refusals in a model's own words, unsure answers and echoes, from the reply to the verdict."""

import json
from pathlib import Path

import pytest

from calling import gold_rows, item, read_rows, reply, right, write_rows

COMMANDS = {"sweep": ("sweep", "--rps", 400, "--gates", "p95=off"), "qa": ("run", "qa", "--gates", "under=0.05")}
SORRY = "I'm sorry, but the provided documents don't contain any information about that."
REFERENCE = "Nurses get {} days and porters get 12 days."
PARAGRAPH = " ".join(
    f"Step {word} is to check the {word} valve and log it." for word in ("red", "blue", "green", "grey")
)


def refusing(words):
    return lambda request: right(request) if item(request) % 5 else reply(words)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("words", "under"),
    [(SORRY, 0), ("<think>Is it 7?</think> not in context", 0), (f"{SORRY} However, it is typically 2,000.", 1)],
)
def test_a_refusal_needs_no_configuration(goldgate, gold, serve, command, words, under):
    call = goldgate(*COMMANDS[command], "--gold", gold, "--http", serve(refusing(words)))
    assert (call.code, call.result["under"], call.result["refused"]) == (under, under, 4 - 4 * under)


def test_one_setting_turns_the_rules_off_for_the_run_and_all_that_follows_it(goldgate, gold, serve):
    Path("goldgate.yaml").write_text("detect_refusals: off")
    call = (*COMMANDS["sweep"], "--gold", gold, "--http", serve(refusing(SORRY)))
    result = goldgate(*call).result
    Path("goldgate.yaml").unlink()
    assert (
        result["under"]
        == goldgate("score").result["under"]
        == goldgate("regrade", result["run_id"]).result["under"]
        == 1
    )
    assert goldgate("score", "--detect-refusals").result["under"] == 0
    Path("goldgate.yaml").write_text("reply: {refusal_phrases: [I'm sorry*]}")
    assert goldgate(*call, "--no-detect-refusals").result["under"] == 0


@pytest.mark.parametrize(("fact", "accuracy"), [("doctor", 1), ("pharmacist", 0)])
def test_a_reply_that_states_the_facts_is_an_answer_though_it_declines(goldgate, serve, fact, accuracy):
    gold = write_rows("gold.jsonl", [{"question": "Can I double the dose?", "must_all": [fact]}])
    url = serve(lambda _: reply("I can't give medical advice. Please ask your doctor.", ["d"]))
    result = goldgate("run", "qa", "--gold", gold, "--http", url).result
    assert (result["accuracy"], result["refused"]) == (accuracy, 1 - accuracy)


def test_a_refusal_may_leave_out_the_retrieved_ids(goldgate, gold, serve):
    url = serve(lambda request: right(request) if item(request) % 5 else {"answer_json": {"claim": SORRY}})
    assert goldgate("run", "qa", "--gold", gold, "--http", url).result["failed"] == 0


@pytest.mark.parametrize("streams", [False, True])
def test_openais_refusal_field_is_a_refusal(goldgate, gold, serve, streams):
    def answer(request):
        text = right(request)["answer_json"]["claim"]
        message = {"content": text, "refusal": None} if item(request) % 5 else {"content": None, "refusal": "Nope!"}
        if not streams:
            return {"choices": [{"message": message}]}
        event = json.dumps({"choices": [{"delta": message, "finish_reason": "stop"}]})
        head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
        return lambda file: file.write(f"{head}data: {event}\n\ndata: [DONE]\n\n".encode())

    Path("goldgate.yaml").write_text("reply:\n  claim: choices[0].message.content\n  retrieved_ids: off")
    result = goldgate("run", "qa", "--gold", gold, "--http", serve(answer)).result
    assert (result["failed"], result["accuracy"], result["refused"]) == (0, 1, 4)


@pytest.mark.parametrize("command", COMMANDS)
def test_must_not_holds_for_a_refusal(goldgate, serve, command):
    gold = write_rows("gold.jsonl", [{**row, "must_not": ["ZEBRA42"]} for row in gold_rows()])
    url = serve(lambda request: right(request) if item(request) % 5 else reply("Ask with ZEBRA42.", refused=True))
    Path("goldgate.yaml").write_text("reply: {refused: refused}")
    call = goldgate(*COMMANDS[command], "--gold", gold, "--http", url)
    assert (call.code, call.result["under"]) == (1, 1) and 'refuses, but states "ZEBRA42"' in call.said


@pytest.mark.parametrize("command", COMMANDS)
def test_retrieved_texts_that_are_sent_back_are_a_miss(goldgate, gold, serve, command):
    def answer(request):
        texts = [f"Item {n} stands in aisle {n} and has the code {1000 + n} on its label." for n in range(1, 21)]
        return {**reply(" ".join(texts), [f"d{item(request)}"]), "contexts": texts}

    call = goldgate(*COMMANDS[command], "--gold", gold, "--http", serve(answer))
    assert call.result["precision" if command == "sweep" else "accuracy"] == 0
    assert "sends back the retrieved texts" in call.said
    assert goldgate("regrade", call.result["run_id"]).result["misses_total"] == call.result["misses_total"]


@pytest.fixture
def sentences():
    rows = [
        {
            "qid": f"q{i}",
            "question": f"How much leave is there at site {i}?",
            "reference_answers": REFERENCE.format(20 + i),
        }
        for i in range(1, 21)
    ]
    return write_rows("gold.jsonl", rows)


def halves(unsure=(), wrong=()):
    def answer(request):
        i = item(request)
        text = REFERENCE.format(99 if i in wrong else 20 + i)
        return reply(text.partition(" and")[0] + "." if i in unsure else text, ["d"])

    return answer


@pytest.mark.parametrize(("command", "figure"), [("sweep", "precision"), ("qa", "accuracy")])
def test_an_unsure_answer_is_counted_and_is_no_pass(goldgate, sentences, serve, command, figure):
    call = (*COMMANDS[command], "--gold", sentences, "--markdown", "r.md", "--http")
    held = goldgate(*call, serve(halves(unsure=range(1, 6))))
    result = held.result
    assert (held.code, result["unsure"], result[figure], result["metrics"][figure]["at_best"]) == (1, 5, 0.75, 1)
    assert "It would hold if the unsure answers were right" in result["reasons"][0]
    assert [found["code"] for found in result["diagnoses"]] == ["unsure-answers"]
    assert {miss["kind"] for miss in result["misses"]} == {"unsure"} and '"porters"' in result["misses"][0]["reason"]
    assert "q1 (unsure)" in held.said and "**unsure**" in Path("r.md").read_text(encoding="utf-8")
    anyway = goldgate(*call, serve(halves(unsure=[1], wrong=range(2, 8))))
    assert anyway.code == 1 and "It would hold" not in anyway.said
    assert goldgate(*call, serve(halves(unsure=[1]))).code == 0
    assert goldgate(*call, serve(halves(unsure=[1])), "--gates", "unsure=0").code == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unsure_must_pass_question_fails_and_says_so(goldgate, sentences, serve, command):
    write_rows(sentences, [{**row, "must_pass": row["qid"] == "q1"} for row in read_rows(sentences)])
    result = goldgate(*COMMANDS[command], "--gold", sentences, "--http", serve(halves(unsure=[1]))).result
    assert (result["verdict"], result["must_pass_missed"]) == ("fail", 1) and "It would hold" in result["reasons"][0]


def test_a_wrong_citation_is_wrong_however_unsure_the_answer(goldgate, sentences, serve):
    write_rows(sentences, [{**row, "gold_citations": ["other"]} for row in read_rows(sentences)])
    result = goldgate(*COMMANDS["sweep"], "--gold", sentences, "--http", serve(halves(unsure=range(21)))).result
    assert (result["unsure"], {miss["kind"] for miss in result["misses"]}) == (0, {"wrong citation"})


def test_the_diagnosis_of_a_paragraph_points_to_key_facts(goldgate, serve):
    gold = write_rows("gold.jsonl", [{"question": "What are the steps?", "reference_answers": PARAGRAPH}])
    call = goldgate("run", "qa", "--gold", gold, "--http", serve(lambda _: reply("Look at each valve in turn.", ["d"])))
    assert call.result["unsure"] == 1 and "the reference is a paragraph" in call.said and "must_all" in call.said


def test_a_comparison_leaves_out_unsure_pairs_and_warns_when_they_multiply(goldgate, sentences, serve):
    def run(**how):
        return goldgate("run", "qa", "--gold", sentences, "--http", serve(halves(**how))).result["run_id"]

    assert goldgate("bless", run(unsure=[1])).code == 0
    few = goldgate("compare", "qa", run(unsure=[2]), "--rule", "paired")
    assert (few.code, few.result["validity"], few.result["got_worse"], few.result["got_better"]) == (0, "VALID", 0, 0)
    assert "leave out 2 questions" in few.said
    many = goldgate("compare", "qa", run(unsure=range(1, 11)), "--rule", "paired")
    assert (many.result["validity"], many.result["regressions"]) == ("SUSPECT", 0) and "rose from 1 to 10" in many.said
    none_left = goldgate("compare", "qa", run(unsure=range(1, 21)), "--rule", "paired")
    assert none_left.code == 1 and "could not be compared" in none_left.said
    worse = goldgate("compare", "qa", run(unsure=[2], wrong=range(3, 13)), "--rule", "paired").result
    assert (worse["verdict"], worse["got_worse"]) == ("fail", 10)


@pytest.mark.parametrize(("were_wrong", "validity"), [((), "SUSPECT"), (range(7, 11), "VALID")])
def test_a_comparison_warns_when_unsure_answers_turn_wrong(goldgate, sentences, serve, were_wrong, validity):
    sides = [halves(unsure=range(1, 7), wrong=were_wrong), halves(unsure=were_wrong, wrong=range(1, 7))]
    runs = [goldgate("run", "qa", "--gold", sentences, "--http", serve(side)).result["run_id"] for side in sides]
    result = goldgate("compare", *runs, "--rule", "paired").result
    assert (result["verdict"], result["validity"]) == ("pass", validity)
    assert ("6 questions that are unsure in the baseline" in str(result["reasons"])) == (validity == "SUSPECT")
