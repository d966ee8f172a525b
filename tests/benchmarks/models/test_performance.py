"""`throughput`, `latency`, `memory` and `warmup_analysis`. Exact figures are checked on records with known times."""

import itertools
import os
import threading
from pathlib import Path

import pytest

from goldgate.core.options import Layer
from goldgate.core.record import Failure, Record
from goldgate.report.progress import Progress
from goldgate.runner.registry import find_benchmark
from goldgate.runner.replay import Replay
from goldgate.runner.run import perform
from model_server import delta, fills, prompt_of, says, usage

ONE = ("--batch-sizes", 1, "--sequence-lengths", 64, "--num-iterations", 2, "--max-tokens", 3)
ALONE = {"concurrency": 1, "sequence_length": 128}


@pytest.fixture
def graded(tmp_path):
    def grade(name, records, **settings):
        settings.setdefault("max_tokens", 5)
        layer = Layer({"engine": "openai", "runs_dir": tmp_path, **settings})
        return perform(find_benchmark(name)(), [layer], Progress(), Replay(records, {})).result

    return grade


def timed(knobs, first=100.0, gaps=(10.0,) * 4, tokens=5, lag=0.0, ts=0.0, **data):
    last = first + sum(gaps)
    data = {"first_token_ms": first, "first_answer_ms": first, "last_token_ms": last, "gaps_ms": list(gaps), **data}
    data |= {"output_tokens": tokens, "prompt_tokens": 100}
    return Record("1", ts=ts, e2e_ms=lag + last, lag_ms=lag, knobs=knobs, data=data)


def lost(knobs, e2e_ms=1.0):
    return Record("1", failure=Failure("http 500", "no"), ts=0.0, e2e_ms=e2e_ms, knobs=knobs)


def test_a_batch_is_timed_until_its_last_reply_and_the_headline_is_the_slowest_load(graded):
    one, two = ({"batch_size": size, "sequence_length": 100} for size in (1, 2))
    gaps = (25.0,) * 16
    records = [
        timed(one, 600, gaps, 50),
        timed(one, 600, gaps, 50, ts=9),
        timed(two, 100, gaps, 50),
        timed(two, 400, gaps, 50),
    ]
    result = graded("throughput", records, batch_sizes="1,2", sequence_lengths=100)
    assert [load["output_tokens_per_second"] for load in result["loads"]] == [50, 125]
    names = ("output", "total", "decode", "peak_output")
    assert [result[f"{name}_tokens_per_second"] for name in names] == [50, 150, 122.5, 125]


def test_a_failed_request_adds_time_and_no_tokens(graded):
    two = {"batch_size": 2, "sequence_length": 100}
    settings = {"batch_sizes": 2, "sequence_lengths": 100, "max_error_rate": 0.5}
    assert graded("throughput", [timed(two), lost(two, 1000)], **settings)["output_tokens_per_second"] == 5


def test_every_load_is_sent_at_once_with_unique_prompts_of_the_length_asked(goldgate, model):
    together = threading.Barrier(3, timeout=20)
    server = model(lambda body: (together.wait(), fills(body))[1])
    grid = ("--batch-sizes", 3, "--sequence-lengths", "64,200", "--num-iterations", 2, "--max-tokens", 4)
    results = [goldgate("run", "throughput", *server.flags, *grid).result for _ in range(2)]
    assert len({tuple(prompt_of(body).split()[:8]) for body in server.asked}) == len(server.asked) == 24
    for load, length in zip(results[0]["loads"], (64, 200)):
        assert (load["sequence_length"], load["output_tokens"], load["samples"], load["failed"]) == (length, 4, 6, 0)
        assert load["prompt_tokens"] == pytest.approx(length, abs=2)


@pytest.mark.parametrize(
    ("owner", "extras"),
    [
        ("llamacpp", {"ignore_eos", "cache_prompt"}),
        ("vllm", {"ignore_eos"}),
        ("library", {"frequency_penalty"}),
        ("x", set()),
    ],
)
def test_a_server_is_sent_only_the_extra_fields_that_it_knows(goldgate, model, owner, extras):
    server = model(pages={"/v1/models": lambda _: {"data": [{"id": "tiny", "owned_by": owner}]}})
    goldgate("run", "throughput", *server.flags, *ONE)
    assert server.asked[0].keys() & {"ignore_eos", "cache_prompt", "frequency_penalty"} == extras


def test_without_the_servers_counts_there_is_no_rate(goldgate, model):
    outcome = goldgate("run", "throughput", *model(lambda _: [delta("a"), delta("b", "stop")]).flags, *ONE)
    assert (outcome.code, outcome.result["output_tokens_per_second"]) == (3, None)
    assert "does not report token counts" in outcome.said


def test_one_load_that_fails_makes_the_run_invalid(goldgate, model):
    server = model(lambda body: (400, "too long") if len(prompt_of(body)) > 999 else fills(body))
    outcome = goldgate(
        "run", "throughput", *server.flags, *ONE, "--sequence-lengths", "64,512", "--max-error-rate", 0.9
    )
    assert (outcome.code, "sequence_length=512" in outcome.result["reasons"][0]) == (3, True)


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        (usage(64, 3, prompt_tokens_details={"cached_tokens": 60}), "from its cache"),
        (usage(10, 3), "fewer tokens than words"),
        (usage(64, 1), "ended well before --max-tokens 3"),
    ],
)
def test_work_that_the_server_did_not_do_is_reported(goldgate, model, counts, said):
    assert said in goldgate("run", "throughput", *model(lambda _: [delta("a", "stop"), counts]).flags, *ONE).said


def test_the_four_times_and_the_first_answer(graded):
    record = timed(ALONE, 100, (10, 30), tokens=9, first_answer_ms=110)
    result = graded("latency", [record])
    assert [result[f"{time}_p50"] for time in ("ttft", "first_answer", "itl", "tpot", "e2e")] == [100, 110, 20, 5, 140]
    assert "An event holds 4.0 tokens" in result["notes"][0]


def test_reasoning_that_is_counted_but_not_streamed_does_not_flatter(graded):
    assert graded("latency", [timed(ALONE, tokens=405, reasoning_tokens=400)])["tpot_p50"] == 10


def test_a_stream_that_was_held_back_has_no_gaps_to_pass_a_gate_with(graded):
    result = graded("latency", [timed(ALONE, 900, (0, 0, 0))], gates="itl_p95=50")
    assert (result["verdict"], result["itl_p95"], result["tpot_p95"]) == ("fail", "unmeasured", "unmeasured")
    assert result["diagnoses"][-1]["code"] == "bursty-stream"


def test_a_failed_request_ranks_slowest_in_every_time(graded):
    result = graded(
        "latency", [timed(ALONE, gaps=(10,), tokens=2), lost(ALONE)], timeout=1, max_error_rate=0.5, max_tokens=2
    )
    assert all(result[f"{time}_p99"] > 990 for time in ("ttft", "first_answer", "itl", "tpot", "e2e"))


def test_at_a_rate_times_count_from_when_a_request_was_due_and_gates_hold_by_rate(graded):
    records = [timed({"rps": rps, "sequence_length": 128}, first, lag=7) for rps, first in ((1.0, 100), (5.0, 300))]
    result = graded("latency", records, rps="1,5", gates="ttft_p95@1rps=200,ttft_p50=200")
    assert {gate["metric"]: (gate["value"], gate["status"]) for gate in result["gates"]} == {
        "ttft_p95": (107, "pass"),
        "ttft_p50": (307, "fail"),
    }


def test_at_a_rate_requests_leave_whatever_the_earlier_ones_do(goldgate, model):
    together = threading.Barrier(5, timeout=20)
    server = model(lambda body: (together.wait(), fills(body))[1])
    result = goldgate("run", "latency", *server.flags, "--rps", 100, "--duration", 0.05, "--max-tokens", 3).result
    assert (result["samples"], result["failed"]) == (5, 0)
    assert result["ttft_p99"] > 30


def test_a_live_stream_is_timed_to_its_first_text(goldgate, model):
    server = model(lambda body: says(body, 0.02, "a", 0.02, "b"))
    result = goldgate(
        "run", "latency", *server.flags, "--concurrency", 2, "--num-iterations", 2, "--max-tokens", 2
    ).result
    assert (result["samples"], result["failed"]) == (4, 0)
    assert 20 <= result["ttft_p50"] <= result["p50"] >= 40


def test_a_server_that_does_not_stream_cannot_pass_a_gate_on_the_first_token(goldgate, model):
    server = model(lambda _: {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]})
    outcome = goldgate(
        "run", "latency", *server.flags, "--num-iterations", 2, "--max-tokens", 1, "--gates", "ttft_p95=9999"
    )
    assert (outcome.code, outcome.result["ttft_p95"]) == (1, "unmeasured")


def test_warm_up_is_judged_at_one_reply_length(graded):
    knobs = {"sequence_length": 128}
    records = [timed(knobs, 900, (10,), 2), timed(knobs, 300), *[timed(knobs)] * 8]
    result = graded("warmup_analysis", records)
    assert [result[name] for name in ("first_request_ms", "steady_ms", "requests_to_settle")] == [940, 140, 2]


def test_a_few_requests_show_no_steady_state(graded):
    result = graded("warmup_analysis", [timed({"sequence_length": 128})] * 5)
    assert (result["first_request_ms"], result["requests_to_settle"]) == (140, "unmeasured")


def test_warm_up_sends_nothing_first_and_says_that_it_was_not_cold(goldgate, model):
    server = model()
    outcome = goldgate("run", "warmup_analysis", *server.flags, "--num-iterations", 6)
    assert [path for path, _ in server.seen].count("/v1/chat/completions") == 6
    assert (outcome.result["cold_start"], outcome.result["conditions"]["model"]) == (False, "tiny")
    assert "This was not a cold start" in outcome.said
    asked = goldgate("run", "warmup_analysis", *server.flags, "--num-iterations", 6, "--cold-start").result
    assert (asked["cold_start"], asked["validity"], asked["startup_ms"]) == (False, "SUSPECT", "unmeasured")


def test_ollama_is_unloaded_before_a_cold_start(goldgate, model):
    running = iter([[{"name": "tiny:latest"}]])
    pages = {
        "/api/tags": lambda _: {"models": [{"name": "tiny:latest"}]},
        "/api/generate": lambda body: {"done": True} if body["keep_alive"] == 0 else (400, "no"),
        "/api/ps": lambda _: {"models": next(running, None)},
        "/api/chat": lambda body: [
            {"message": {"content": "a"}},
            # Without the penalty, Ollama may drop the stream of a model that repeats itself.
            {"done": "frequency_penalty" in body["options"], "done_reason": "stop"},
        ],
    }
    server = model(pages=pages)
    flags = ("--engine", "ollama", "--url", server.url, "--max-tokens", 1)
    result = goldgate("run", "warmup_analysis", *flags, "--cold-start").result
    assert [path for path, _ in server.seen[1:5]] == ["/api/generate", "/api/ps", "/api/ps", "/api/chat"]
    assert (result["cold_start"], result["failed"]) == (True, 0)


@pytest.fixture
def gpus(tmp_path, monkeypatch):
    """Makes the only `nvidia-smi` on the path one that prints what it was last given."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def show(*rows):
        (tmp_path / "new").write_text("#!/bin/sh\n" + "".join(f"echo '{row}'\n" for row in rows))
        (tmp_path / "new").chmod(0o755)
        (tmp_path / "new").replace(tmp_path / "nvidia-smi")

    return show


def test_every_gpu_has_its_idle_and_peak_memory_at_each_load(goldgate, model, gpus):
    def load(used):
        gpus(f"0, NVIDIA A10, {used}, 23028", "1, NVIDIA A10, 500, 23028")

    load(1000)
    levels = itertools.count(2000, 1000)
    server = model(lambda body: (load(next(levels)), fills(body))[1])
    result = goldgate("run", "memory", *server.flags, *ONE, "--num-iterations", 1, "--sequence-lengths", "32,64").result
    assert [(load["idle_gpu_mb"], load["peak_gpu_mb"]) for load in result["loads"]] == [(1500, 2500), (2500, 3500)]
    assert {name: gpu["peak_mb"] for name, gpu in result["gpus"].items()} == {"gpu 0": 3000, "gpu 1": 500}
    assert (result["idle_gpu_mb"], result["peak_gpu_mb"], result["peak_resident_mb"]) == (1500, 3500, "unmeasured")


def test_a_peak_that_has_passed_when_the_batch_ends_is_seen(goldgate, model, gpus):
    def spike(body):
        Path("spike").touch()
        while not Path("seen").exists():
            threading.Event().wait(0.005)
        Path("spike").unlink()
        return fills(body)

    gpus()
    with open("nvidia-smi", "a") as script:
        script.write("if [ -e spike ]; then echo '0, A10, 900, 999'; : >seen; else echo '0, A10, 100, 999'; fi\n")
    result = goldgate("run", "memory", *model(spike).flags, *ONE, "--num-iterations", 1).result
    assert (result["idle_gpu_mb"], result["peak_gpu_mb"]) == (100, 900)


@pytest.mark.parametrize("rows", [None, ["No devices were found"], ["0, NVIDIA GB10, [N/A], [N/A]"]])
def test_memory_that_cannot_be_read_is_unmeasured_and_never_0(goldgate, model, gpus, rows):
    if rows:
        gpus(*rows)
    outcome = goldgate("run", "memory", *model().flags, *ONE)
    assert (outcome.code, outcome.result["peak_gpu_mb"], outcome.result["peak_resident_mb"]) == (3, *["unmeasured"] * 2)
    assert "--pid" in outcome.result["reasons"][0]


def test_a_total_that_lacks_a_gpu_is_no_total(goldgate, model, gpus):
    gpus("0, A10, 100, 999", "1, A10, [Unknown Error], 999")
    assert goldgate("run", "memory", *model().flags, *ONE).result["metrics"]["peak_gpu_mb"]["value"] is None


def test_resident_memory_from_metrics_is_labelled_and_passes_no_gpu_gate(goldgate, model, gpus):
    server = model(pages={"/metrics": lambda _: f"process_resident_memory_bytes {300 << 20}\n"})
    outcome = goldgate("run", "memory", *server.flags, *ONE, "--gates", "peak_gpu_mb=9999")
    assert (outcome.code, outcome.result["peak_resident_mb"], outcome.result["peak_gpu_mb"]) == (1, 300, "unmeasured")
    assert "resident memory is from the server's process_resident_memory_bytes" in outcome.said


@pytest.mark.skipif(not os.path.exists("/proc/self/stat"), reason="processes are read from /proc")
def test_resident_memory_from_a_pid(goldgate, model, gpus):
    held = []
    server = model(lambda body: (held.append(b"x" * (40 << 20)), fills(body))[1])
    result = goldgate("run", "memory", *server.flags, *ONE, "--pid", os.getpid()).result
    assert result["peak_resident_mb"] - result["idle_resident_mb"] > 60
    assert goldgate("run", "memory", *server.flags, "--pid", 2**30).code == 2
