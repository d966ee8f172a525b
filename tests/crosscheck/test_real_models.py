"""The model benchmarks against a real llama.cpp, and beside lm-evaluation-harness.

They take minutes, so they run only with GOLDGATE_REAL_MODELS=1. The comparison needs lm-eval[hf] and gguf.
"""

import contextlib
import csv
import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from calling import SHARED, finish, read_rows, spawn, wait_for, write_rows

SERVER, DATA = SHARED / "bin" / "model-server", SHARED / "data"
WEIGHTS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "goldgate-model-server"
ITEMS, AGREED = 50, 48

pytestmark = pytest.mark.skipif(
    not (os.environ.get("GOLDGATE_REAL_MODELS") and SERVER.exists()), reason="set GOLDGATE_REAL_MODELS=1"
)


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.contextmanager
def llama(port):
    """One slot has the whole context, which the longest MMLU prompts need."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([SERVER, str(port), "-t", "1", "-np", "1"], **quiet) as process:
        try:
            yield process, ("--engine", "llama.cpp", "--url", f"http://127.0.0.1:{port}", "--wait-ready", 900)
        finally:
            process.kill()


def records(result):
    return read_rows(Path("runs") / result["run_id"] / "records.jsonl")


def test_token_rates_agree_with_the_servers_own_timings(goldgate, capsys, port):
    with llama(port) as (_, flags):
        result = goldgate("run", "throughput", *flags, "--batch-sizes", 1, "--sequence-lengths", 128).result
    (load,), told = result["loads"], [record["data"] for record in records(result)]
    seconds = sum(one["server_prompt_ms"] + one["server_decode_ms"] for one in told) / 1000
    pairs = {
        "output": (load["output_tokens_per_second"], sum(one["output_tokens"] for one in told) / seconds),
        "decode": (load["decode_tokens_per_second"], load["server_decode_tokens_per_second"]),
    }
    with capsys.disabled():
        print({name: f"{ours / theirs - 1:+.1%}" for name, (ours, theirs) in pairs.items()})
    assert (load["prompt_tokens"], load["output_tokens"]) == (pytest.approx(128, abs=4), 128)
    assert all(ours == pytest.approx(theirs, rel=0.05) for ours, theirs in pairs.values())


def test_a_killed_server_gives_failures_and_the_run_resumes(tmp_path, port):
    with llama(port) as (process, flags):
        call = ("run", "gsm8k", *flags, "--data-dir", DATA, "--limit", 6, "--max-tokens", 24)
        running = spawn(*call, cwd=tmp_path)
        wait_for(lambda: any(file.read_bytes().count(b"\n") > 1 for file in tmp_path.glob("runs/*/records.jsonl")), 900)
        process.kill()
        killed = finish(running)
    assert (killed.code, killed.result["accuracy"]) == (3, None)
    with llama(port):
        again = finish(spawn(*call, cwd=tmp_path), 900).result
    assert (again["samples"], again["failed"], again["resumed"]) == (6, 0, 6 - killed.result["failed"])
    assert 0 < again["resumed"] < 6


def mmlu_splits(qid):
    subject, number = qid.split("/")

    def rows(split):
        with open(DATA / "mmlu" / split / f"{subject}_{split}.csv", newline="", encoding="utf-8") as file:
            return [
                {"question": row[0], "choices": row[1:5], "answer": "ABCD".index(row[5])} for row in csv.reader(file)
            ]

    return f"mmlu/default/mmlu_{subject}.yaml", {"test": [rows("test")[int(number) - 1]], "dev": rows("dev")}


def hellaswag_splits(qid):
    row = read_rows(DATA / "hellaswag" / "val.jsonl")[int(qid) - 1]
    return "hellaswag/hellaswag.yaml", {"train": [row], "validation": [row]}


def their_scores(qids, splits_of, shots):
    """The harness's own task for each item, pointed at local rows, on the server's very weights."""
    import lm_eval
    import torch
    from lm_eval.tasks import TaskManager

    torch.set_num_threads(1)
    for n, qid in enumerate(qids):
        task, splits = splits_of(qid)
        files = {split: str(write_rows(f"tasks/{n}-{split}.jsonl", rows).resolve()) for split, rows in splits.items()}
        stock = str(Path(lm_eval.__file__).parent / "tasks" / task)
        local = {"dataset_path": "json", "dataset_name": None, "dataset_kwargs": {"data_files": files}}
        Path(f"tasks/{n}.yaml").write_text(json.dumps({"include": stock, "task": f"item{n}", "tag": [], **local}))
    found = lm_eval.simple_evaluate(
        "hf",
        {"pretrained": str(WEIGHTS), "gguf_file": "smol.gguf", "tokenizer": "HuggingFaceTB/SmolLM2-135M-Instruct"}
        | {"dtype": "float32"},
        tasks=[f"item{n}" for n in range(len(qids))],
        num_fewshot=shots,
        device="cpu",
        task_manager=TaskManager(include_path="tasks", include_defaults=False),
        bootstrap_iters=0,
    )
    samples = [found["samples"][f"item{n}"][0] for n in range(len(qids))]
    return [([logprob for logprob, _ in one["filtered_resps"]], one["doc"]["choices"]) for one in samples]


def best(scores, lengths=(1, 1, 1, 1)):
    return max(range(4), key=lambda place: scores[place] / lengths[place])


@pytest.mark.parametrize(("name", "splits_of", "shots"), [("hellaswag", hellaswag_splits, 0), ("mmlu", mmlu_splits, 5)])
def test_choices_agree_with_lm_evaluation_harness(goldgate, capsys, port, name, splits_of, shots):
    pytest.importorskip("lm_eval")
    with llama(port) as (_, flags):
        result = goldgate("run", name, *flags, "--data-dir", DATA, "--limit", ITEMS).result
    assert (result["failed"], result["reference_protocol"]) == (0, True)
    ours = {record["qid"]: record["data"]["logprobs"] for record in records(result)}
    pairs = list(zip(ours.values(), their_scores(list(ours), splits_of, shots)))
    agreed = {"plain": sum(best(mine) == best(theirs) for mine, (theirs, _) in pairs)}
    if name == "hellaswag":
        sized = [(mine, theirs, list(map(len, choices))) for mine, (theirs, choices) in pairs]
        agreed["normalised"] = sum(best(mine, lengths) == best(theirs, lengths) for mine, theirs, lengths in sized)
    apart = max(abs(a - b) for mine, (theirs, _) in pairs for a, b in zip(mine, theirs))
    with capsys.disabled():
        print(f"\n{name}: of {ITEMS}, {agreed} agree; log-probabilities differ by at most {apart:.3f}")
    assert min(agreed.values()) >= AGREED


def test_a_character_of_several_tokens_can_be_scored(goldgate, port):
    row = {"activity_label": "Sky", "ctx": "It is", "endings": ["blue.", "\U0001f600 \u9b31"], "label": 0}
    with llama(port) as (_, flags):
        result = goldgate("run", "hellaswag", *flags, "--gold", write_rows("rows.jsonl", [row])).result
    assert (result["failed"], result["accuracy"]) == (0, 1)


def test_conversations_with_a_real_chat_server(goldgate, port):
    """The model can name the pet only from the history, so the same follow-up is wrong when it is asked alone."""
    pets = {"cat": "Pickle", "dog": "Waffle"}
    talks = [
        [
            {"question": f"My {pet} is called {name}. Please repeat its name.", "must_all": [name]},
            {"question": f"What is my {pet} called?", "must_all": [name]},
        ]
        for pet, name in pets.items()
    ]
    write_rows("gold.jsonl", [{"id": pet, "turns": turns} for pet, turns in zip(pets, talks)])
    write_rows("alone.jsonl", [turns[1] for turns in talks])
    messages = [{"role": "system", "content": "Answer in one sentence."}, "{{messages}}"]
    settings = {
        "http": f"http://127.0.0.1:{port}/v1/chat/completions",
        "request": {"model": "smol", "messages": messages, "max_tokens": 16, "temperature": 0},
        "reply": {"protocol": "openai-chat", "citations": "off", "retrieved_ids": "off"},
    }
    Path("goldgate.yaml").write_text(json.dumps(settings))
    with llama(port):
        asked = goldgate("run", "qa", "--gold", "gold.jsonl", "--wait-ready", 900).result
        swept = goldgate("sweep", "--gold", "gold.jsonl", "--turn-pause", 0.2, "--gates", "p95=off").result
        alone = goldgate("run", "qa", "--gold", "alone.jsonl").result
    assert (alone["accuracy"], alone["failed"]) == (0, 0)
    for result in (asked, swept):
        assert (result["pass"], result["samples"], result["conversation_accuracy"]) == (True, 4, 1)
        rows = {row["qid"]: row for row in records(result)}
        for first, second in ((rows[f"{pet}/1"], rows[f"{pet}/2"]) for pet in pets):
            assert second["history"][1] == {"role": "assistant", "content": first["answer_json"]["claim"]}
            # By the server's own count, the second prompt holds the whole first exchange.
            assert second["usage"]["input_tokens"] > first["usage"]["total_tokens"]
