"""A model that is fast because it is broken, and healthy ones that look a little like it."""

import json
import re

import pytest

from calling import write_rows
from goldgate.targets.engines.noise import is_noise
from model_server import delta, fills, says, usage

FEW = ("--num-iterations", 3, "--max-tokens", 64)
ONE_LOAD = ("--batch-sizes", 1, "--sequence-lengths", 32)
CALLS = {
    "throughput": (*FEW, *ONE_LOAD),
    "memory": (*FEW, *ONE_LOAD),
    "latency": FEW,
    "warmup_analysis": FEW,
    "gsm8k": ("--gold", "sums.jsonl"),
}
METRICS = {"/metrics": lambda _: "process_resident_memory_bytes 1048576\n"}
DEAD = {
    "blanks": lambda body: says(body, *["\n", " "] * 32, finish="length"),
    "one sign": lambda body: says(body, *["!"] * 64, finish="length"),
    "one digit": lambda body: says(body, *[" 4"] * 64),
    "one token": lambda body: says(body, "4"),
}


def words(n):
    return [f" word{i}" for i in range(n)]


def latency(goldgate, server, *more):
    return goldgate("run", "latency", *server.flags, *FEW, *more)


@pytest.mark.parametrize(
    ("text", "noise"),
    [
        (" \n\n ", True),
        ("!" * 64, True),
        (".,.;- ** --", True),
        ("The" + "!" * 63, True),
        ("| a | b |\n|---|---|\n| 1 | 2 |", False),
        ("G" * 64, True),
        ("<unk>" * 20 + "<u", True),
        (" the" * 32, True),
        ("B", False),
        ("100000000000", False),
        ("Ha ha ha", False),
        ("从前有一座山", False),
        ("The rain fell on the" + " wind" * 120, False),
    ],
)
def test_what_is_no_text(text, noise):
    assert is_noise(text) is noise


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("fault", DEAD)
def test_a_dead_model_is_never_valid(goldgate, model, name, fault):
    write_rows("sums.jsonl", [{"question": f"Two and two, for the {n}. time?", "answer": "#### 4"} for n in (1, 2)])
    outcome = goldgate("run", name, *model(DEAD[fault], METRICS).flags, *CALLS[name])
    can_be_graded = (name, fault) == ("gsm8k", "one token")
    assert (outcome.code, outcome.result["validity"]) == ((0, "SUSPECT") if can_be_graded else (3, "INVALID"))
    assert "check its weights" in outcome.said
    assert "use --max-tokens" not in outcome.said


@pytest.mark.parametrize(("name", "said"), [("gsm8k", "So the answer is 4"), ("mmlu", "A")])
@pytest.mark.parametrize(("kinds", "validity"), [(4, "SUSPECT"), (1, "VALID")])
def test_one_answer_to_every_item_is_suspect_unless_it_is_right(goldgate, model, name, said, kinds, validity):
    sums = [{"answer": f"#### {4 + n % kinds}"} for n in range(8)]
    choices = [{"choices": [*"wxyz"], "answer": n % kinds, "subject": "s"} for n in range(8)]
    rows = [{"question": f"Item {n}?", **row} for n, row in enumerate(choices if name == "mmlu" else sums)]
    server, shots = model(lambda body: says(body, *said)), ("--shots", 0) if name == "mmlu" else ()
    result = goldgate("run", name, *server.flags, "--gold", write_rows("items.jsonl", rows), *shots).result
    assert (result["validity"], result["accuracy"]) == (validity, 1 / kinds)


def test_one_token_does_not_pass_a_strict_gate_on_p95(goldgate, model):
    gate = ("--num-iterations", 60, "--max-tokens", 256, "--gates", "p95=5000", "--strict")
    outcome = latency(goldgate, model(DEAD["one token"]), *gate)
    assert (outcome.code, outcome.result["p95"]) == (3, "unmeasured")


def test_a_short_reply_is_seen_without_token_counts(goldgate, model):
    assert latency(goldgate, model(lambda _: [delta("Hello", "stop")])).code == 3
    assert latency(goldgate, model(lambda _: [delta("".join(words(64)), "length")])).code == 0


def test_a_model_that_dies_at_one_load_is_named_there(goldgate, model):
    server = model(lambda body: DEAD["one sign"](body) if len(str(body)) > 999 else fills(body))
    result = latency(goldgate, server, "--sequence-lengths", "32,48,512").result
    assert (result["validity"], "sequence_length=512" in result["reasons"][0]) == ("INVALID", True)


@pytest.mark.parametrize(("length", "validity"), [(20, "INVALID"), (40, "SUSPECT")])
def test_a_healthy_model_that_ends_early_is_told_a_length_that_works(goldgate, model, length, validity):
    server = model(lambda body: says(body, *words(min(length, body["max_tokens"]))))
    result = latency(goldgate, server).result
    assert result["validity"] == validity
    remedy = re.search(r"use (--max-tokens) (\d+)", result["reasons"][0]).groups()
    assert latency(goldgate, server, *remedy).result["validity"] == "VALID"


def test_one_early_end_or_one_loop_among_twenty_is_healthy(goldgate, model):
    odd = iter([lambda body: says(body, *words(9)), lambda body: says(body, *[" Game"] * 64)])
    result = latency(goldgate, model(lambda body: next(odd, fills)(body)), "--num-iterations", 20).result
    assert (result["validity"], result["diagnoses"][0]["code"]) == ("VALID", "short-replies")


def test_a_reply_that_is_cut_off_at_once_may_be_a_line_break(goldgate, model):
    server = model(lambda body: says(body, "\n", finish="length"))
    assert latency(goldgate, server, "--max-tokens", 1).result["validity"] == "VALID"


def test_short_replies_give_warm_up_no_time_to_pass_a_gate_with(goldgate, model):
    server = model(lambda body: says(body, "All", " right"))
    outcome = goldgate("run", "warmup_analysis", *server.flags, *FEW, "--gates", "first_request_ms=9999")
    assert (outcome.code, outcome.result["first_request_ms"]) == (1, "unmeasured")


def test_one_reply_to_every_prompt_is_suspect(goldgate, model):
    result = latency(goldgate, model(lambda body: says(body, *words(64)))).result
    assert (result["validity"], "the very same reply" in result["reasons"][0]) == ("SUSPECT", True)


@pytest.mark.parametrize("asked", [64, 5000])
def test_two_events_cannot_claim_5000_tokens(goldgate, model, asked):
    server = model(lambda body: says(body, "Hello", 0.002, " there", tokens=5000))
    outcome = goldgate("run", "throughput", *server.flags, *CALLS["throughput"], "--max-tokens", asked)
    assert (outcome.code, outcome.result["output_tokens_per_second"]) == (3, None)
    assert "counts 5,000 tokens in 11 bytes" in outcome.said


@pytest.mark.parametrize(
    "unseen",
    [[usage(128, 64, completion_tokens_details={"reasoning_tokens": 62})], [*[delta("")] * 62, usage(128, 64)]],
)
def test_tokens_that_are_rightly_not_shown_are_no_wrong_count(goldgate, model, unseen):
    server = model(lambda _: [delta("Hi"), delta(" there", "length"), *unseen])
    assert latency(goldgate, server, "--num-iterations", 1).result["validity"] == "VALID"


def in_blocks(size, merged):
    def chat(body):
        blocks = [words(64)[at : at + size] for at in range(0, 64, size)]
        events = [[delta("".join(block))] if merged else map(delta, block) for block in blocks]
        written = ["".join(f"data: {json.dumps(event)}\n\n" for event in block).encode() for block in events]
        return says(body, *(part for block in written for part in (0.004, block)), tokens=64)

    return chat


@pytest.mark.parametrize("merged", [False, True])
def test_text_in_a_few_blocks_has_no_pace(goldgate, model, merged):
    server = model(in_blocks(16, merged))
    result = latency(goldgate, server, "--num-iterations", 1, "--gates", "itl_p95=999").result
    assert (result["verdict"], result["itl_p95"], result["tpot_p50"]) == ("fail", "unmeasured", "unmeasured")
    rates = goldgate("run", "throughput", *server.flags, *CALLS["throughput"], "--num-iterations", 1).result
    assert (rates["decode_tokens_per_second"], rates["output_tokens_per_second"] > 0) == (None, True)


def test_text_in_many_small_blocks_has_a_pace_but_no_gap_of_0(goldgate, model):
    result = latency(goldgate, model(in_blocks(2, merged=False)), "--num-iterations", 1).result
    assert result["tpot_p50"] > 0
    result = latency(goldgate, model(in_blocks(4, merged=False)), "--num-iterations", 1).result
    assert result["itl_p50"] == "unmeasured"
