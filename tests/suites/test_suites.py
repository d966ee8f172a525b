"""Suites: how settings are dealt out, what fails one, and what is resumed."""

import json
import signal
import socket
import sys
import threading
from pathlib import Path

import pytest

import goldgate as api
from calling import ROOT, finish, reply, right, spawn, wait_for, write_rows
from model_server import fills, model_serving, says

# Each run's figure is the next number of a list, and a word among them is raised.
SCRIPTED = """
from dataclasses import dataclass
from goldgate import Benchmark, Config, Figure, Record, register_benchmark

@dataclass(frozen=True)
class Settings(Config):
    script: str = ""

@register_benchmark("scripted")
class Scripted(Benchmark):
    config_type, figures, runs = Settings, (Figure("cost", "lower", "ms"),), []

    def _execute(self, target, config):
        self.runs.append(config)
        step = config.script[len(self.runs) - 1]
        if isinstance(step, str):
            raise {"crash": RuntimeError, "stop": KeyboardInterrupt}[step]
        yield Record("a", data={"cost": step})

    def _measure(self, records, config):
        return {"cost": next((record.data["cost"] for record in records), None)}
"""
SMALL = ("--batch-sizes", 1, "--sequence-lengths", 16, "--max-tokens", 4)


@pytest.fixture
def asked():
    return []


@pytest.fixture
def suite(goldgate, write, gold, serve, asked):
    """Runs a suite file against a pipeline that is right."""
    url = serve(lambda body: (asked.append(body["q"]), right(body))[1])
    write("scripted.py", SCRIPTED)

    def run(*flags, **content):
        write(
            "s.json", json.dumps({**content, "global_config": {"gold": gold.name, **content.get("global_config", {})}})
        )
        return goldgate("run", "s.json", "--plugins", "scripted.py", "--http", url, *flags)

    return run


def scripted(*steps, also=("qa",), runs=None):
    overrides = {"scripted": {"script": steps}}
    return {"benchmarks": ["scripted", *also], "runs": runs or len(steps), "test_overrides": overrides}


def settings_of(result, name):
    run = json.loads(Path("runs", result["benchmarks"][name]["run_ids"][0], "result.json").read_text())
    return run["conditions"]["settings"]


def test_figures_are_aggregated_written_and_kept_in_the_history(goldgate, suite):
    call = suite("--html", "r.html", "--junit", "r.xml", "--limit", 5, **scripted(10, 20, 60))
    result, folder = call.result, Path("runs", call.result["run_id"])
    spread = [result["scripted_figures"]["cost"][key] for key in ("mean", "stddev", "min", "max", "values")]
    assert spread == [30, pytest.approx(700**0.5), 10, 60, [10, 20, 60]]
    assert (call.code, result["scripted_cost"], result["qa_accuracy"], result["samples"]) == (0, 60, 1, 18)
    assert "scripted: Nothing of this was gated." in result["notes"]
    assert json.loads((folder / "result.json").read_text()) == result
    assert "| cost | 30 | 26.4575 | 10 | 60 | ms |" in (folder / "report.md").read_text(encoding="utf-8")
    assert all("qa_accuracy" in Path(name).read_text(encoding="utf-8") for name in ("r.html", "r.xml"))
    assert result["run_id"] in goldgate("history").out
    assert not list(Path("runs/checkpoints").iterdir())


def test_a_gate_must_hold_in_every_run_however_good_the_mean(suite):
    call = suite("--gates", "cost=50", "--limit", 2, **scripted(10, 60, 10))
    assert (call.code, call.result["reasons"]) == (1, ["scripted, run 2: cost is 60.0 ms, over its limit of 50 ms."])
    assert [row["passed"] for row in call.result["benchmarks"].values()] == [2, 3]


def test_a_figure_that_one_run_lacks_has_no_mean(suite):
    result = suite(**scripted(10, None, also=())).result
    assert [result["scripted_cost"], result["scripted_figures"]["cost"]["mean"]] == ["unmeasured"] * 2


def test_a_crash_stops_nothing_else_and_fails_closed(suite):
    call = suite("--limit", 2, "--gates", "qa_p50=0", **scripted("crash", 10))
    result, rows = call.result, call.result["benchmarks"]
    assert (call.code, result["scripted_cost"], result["qa_accuracy"]) == (3, "unmeasured", None)
    assert [(row["verdict"], len(row["run_ids"])) for row in rows.values()] == [("error", 2), ("fail", 2)]
    assert [reason[:14] for reason in result["reasons"][:2]] == ["scripted, run ", "qa, run 1: p50"]
    assert result["scripted_figures"]["cost"]["mean"] == "unmeasured"


def test_a_failure_that_no_gate_expresses_fails_the_suite(goldgate, write, gold, serve):
    write("s.yaml", "benchmarks: [qa]")
    url = serve(lambda body: (500, {}) if "item 7?" in body["q"] else right(body))
    flags = "run", "s.yaml", "--gold", gold, "--http", url, "--max-error-rate", 0.1, "--gates", "accuracy=off"
    result = goldgate(*flags).result
    assert (result["verdict"], result["validity"]) == ("pass", "SUSPECT")
    call = goldgate(*flags, "--strict", "--gates", "provenance=off")
    assert (call.code, "qa: --strict passes only a VALID run." in call.result["reasons"]) == (1, True)


def test_later_settings_win_and_each_goes_to_those_that_have_it(suite, write):
    write("goldgate.yaml", "qa: {max_citations: 2, seed: 2}\ns: {timeout: 40}")
    shared = {"limit": 4, "seed": 3, "rps": 500, "timeout": 20, "max_error_rate": 0.1}
    overrides = {"qa": {"limit": 5, "timeout": 30, "max_error_rate": 0.2}}
    content = {"benchmarks": ["sweep", "score", "qa"], "global_config": shared, "test_overrides": overrides}
    result = suite("--max-error-rate", 0.3, **content).result
    keys = "max_citations", "seed", "limit", "timeout", "max_error_rate"
    assert [settings_of(result, "qa")[key] for key in keys] == [2, 3, 5, 40, 0.3]
    assert [settings_of(result, "sweep")[key] for key in (*keys, "rps")] == [10, 3, 4, 40, 0.3, [500]]
    assert (result["verdict"], result["score_samples"]) == ("pass", 4)


@pytest.mark.parametrize(
    ("content", "flags", "said"),
    [
        ({"global_config": {"temperature": 0}}, [], "global_config.temperature is a setting of no benchmark"),
        ({"global_config": {"checkpoint": "c"}}, [], "checkpoint is a setting of no benchmark"),
        ({"test_overrides": {"swep": {}}}, [], 'test_overrides.swep is not in the suite. Did you mean "sweep"?'),
        ({"test_overrides": {"qa": {"rps": 1}}}, [], "qa: s.json: test_overrides.qa.rps is not a known setting"),
        ({"test_overrides": {"qa": {"resume": True}}}, [], "is the suite's to decide"),
        ({"test_overrides": {"qa": {"gold": "gone.jsonl"}}}, [], "qa: gone.jsonl: no such file"),
        ({"test_overrides": {"qa": {"baseline": "gone.csv"}}}, [], "qa: --baseline"),
        ({"benchmarks": ["sweep", "qa", "qa"]}, [], "lists qa twice"),
        ({"benchmarks": ["sweep", "mmlu"]}, [], "mmlu: No model server is named"),
        ({}, ["--gates", "acuracy=0.5"], "no such figure to gate"),
        ({}, ["--gates", "qa_accuracy=90"], "runs from 0 to 1"),
        ({}, ["--temperature", 0], "--temperature is not a flag"),
        ({}, ["--limit", 0], "--limit is"),
        ({"benchmarks": ["sweep", "latency"], "global_config": {"header": "Key: 1"}}, [], "would go to both"),
    ],
)
def test_a_fault_anywhere_is_found_before_the_first_request(suite, asked, content, flags, said):
    call = suite(*flags, "--junit", "r.xml", **{"benchmarks": ["sweep", "qa"], **content})
    assert said in call.result["reasons"][0]
    assert (call.code, asked, call.result["sweep_p95"], call.result["sweep_precision"]) == (2, [], "unmeasured", None)
    assert "<error" in Path("r.xml").read_text()


@pytest.mark.parametrize("content", [{"benchmarks": []}, {"benchmarks": ["quick"]}, {"benchmarks": ["qa"], "runs": 0}])
def test_a_wrong_file_gives_one_object(suite, content):
    call = suite(**content)
    assert (call.code, call.result["pass"], "s.json" in call.said) == (2, False, True)


def test_an_earlier_run_of_the_suite_is_each_benchmarks_baseline(goldgate, write, gold, serve):
    write("s.yaml", "benchmarks: [qa]\nglobal_config: {gates: accuracy=0, tolerance: p95=off}")
    flags, good = ("run", "s.yaml", "--gold", gold, "--http"), serve(right)
    first = goldgate(*flags, good)
    Path("saved.json").write_text(first.out)
    baseline = "--baseline", first.result["run_id"]
    assert goldgate(*flags, good, "--baseline", "saved.json").code == 0
    call = goldgate(*flags, serve(lambda _: reply("Nothing.", ["d1"])), *baseline)
    assert (call.code, call.result["qa_regressions"] > 0) == (1, True)


def test_a_pipelines_suite_resumes_only_when_asked(suite, asked):
    content = {**scripted(1, "stop", 2, "stop", 3, runs=2), "benchmarks": ["qa", "scripted"]}
    stopped = suite("--limit", 2, **content)
    assert (stopped.code, stopped.result["qa_accuracy"], len(asked)) == (130, None, 4)
    assert "with --resume" in stopped.said
    assert (suite("--limit", 2, **content).code, len(asked)) == (130, 8)
    call = suite("--limit", 2, "--resume", **content)
    assert (call.code, len(asked), call.result["resumed"]) == (0, 8, 3)
    assert call.result["scripted_figures"]["cost"]["values"] == [2, 3]


def test_a_run_under_other_gates_is_not_resumed(suite):
    content = scripted(60, "stop", 60, 10, also=(), runs=2)
    assert suite(**content).code == 130
    call = suite("--resume", "--gates", "cost=50", **content)
    assert (call.code, call.result["resumed"]) == (1, 0)


def test_the_manuals_suite_from_python(goldgate, write, example, gold, serve):
    path = write("release.yaml", example("suites.md", "name: release"))
    result = api.run(path, gold=gold, http=serve(right), runs=1, rps=500)
    assert (result.passed, result["sweep_samples"], result["qa_samples"]) == (True, 20, 10)
    assert not api.run("release", gold=gold, http=serve(lambda _: reply("Nothing.", ["d1"])), runs=1, rps=500)


def test_the_built_in_suites():
    from goldgate.core.options import Layer, configure
    from goldgate.runner.catalogue import Catalogue
    from goldgate.suites.settings import SuiteLayers

    found = [Catalogue().find(name) for name in ("quick", "performance", "standard")]
    assert [(len(one.members), one.file.runs) for one in found] == [(1, 1), (4, 3), (8, 3)]
    layers = SuiteLayers(found[2], Layer({}), None).members
    tokens = [configure(kind.config_type, layers[kind.name]).max_tokens for kind in found[2].members]
    assert tokens == [256, 256, 256, 256, 64, 512, 256, 256]


def test_every_missing_data_set_is_named_at_once(goldgate):
    with model_serving() as server:
        call = goldgate("run", "standard", *server.flags, "--data-dir", "nowhere")
    assert (call.code, server.seen, call.result["latency_p95"]) == (2, [], "unmeasured")
    assert all(f"{name}: " in call.said for name in ("mmlu", "gsm8k", "truthfulqa", "hellaswag"))


def test_gpu_memory_is_read_and_can_be_gated(goldgate, write, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with model_serving() as server:
        without = goldgate("run", "quick", *server.flags, *SMALL, "--gates", "peak_gpu_mb=1000")
        write("nvidia-smi", "#!/bin/sh\necho '0, A10, 700, 23028'; echo '1, A10, 500, 23028'").chmod(0o755)
        call = goldgate("run", "quick", *server.flags, *SMALL, "--gates", "peak_gpu_mb=1000")
    assert (without.code, without.result["peak_gpu_mb"]) == (1, "unmeasured")
    assert (call.code, call.result["peak_gpu_mb"]) == (1, 1200)
    assert call.result["throughput_figures"]["peak_gpu_mb"]["mean"] == 1200


def test_the_server_is_started_once_and_stopped_at_the_end(goldgate, write):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    code = f"from model_server import *\nopen('starts', 'a').write('x')\nModelServer(port={port}).serve_forever()"
    command = f"PYTHONPATH='{ROOT / 'tests'}' '{sys.executable}' {write('server.py', code).name}"
    flags = "--engine", "openai", "--url", f"http://127.0.0.1:{port}", "--start-command", command, "--num-iterations", 6
    write("s.yaml", "benchmarks: [throughput, latency, warmup_analysis]\nruns: 2")
    call = goldgate("run", "s.yaml", *flags, *SMALL)
    assert (call.code, call.result["samples"], Path("starts").read_text()) == (0, 36, "x")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_a_server_that_never_starts_is_tried_once_and_stops_no_other_benchmark(suite):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        flags = "--engine", "openai", "--url", f"http://127.0.0.1:{closed.getsockname()[1]}", "--limit", 2
        call = suite(*flags, "--start-command", "echo >> starts; exit 7", benchmarks=["latency", "qa"], runs=2)
    assert [row["verdict"] for row in call.result["benchmarks"].values()] == ["invalid", "pass"]
    assert (call.code, "status 7" in call.said, Path("starts").read_text()) == (3, True, "\n")


def test_the_pipelines_header_goes_to_no_model_server(suite):
    with model_serving() as server:
        flags = *server.flags, "--header", "Authorization: Bearer k", "--limit", 2, "--num-iterations", 1
        assert suite(*flags, benchmarks=["qa", "latency"]).code == 0
    assert {login for _, login in server.seen} == {None}


@pytest.fixture
def sums(write):
    write_rows(write("sums.jsonl", ""), [{"question": f"What is {n} - {n}?", "answer": "#### 0"} for n in range(5)])
    return write("s.yaml", "benchmarks: [gsm8k]\nruns: 2\nglobal_config: {gold: sums.jsonl}")


def test_a_run_resumes_itself_and_never_another(goldgate, sums):
    with model_serving(lambda body: (500, "down") if len(server.asked) in (4, 5) else says(body, "0")) as server:
        first = goldgate("run", sums, *server.flags)
        assert (first.code, first.result["gsm8k_accuracy"], len(server.asked)) == (3, None, 10)
        call = goldgate("run", sums, *server.flags, "--timeout", 99)
        assert (call.code, call.result["gsm8k_samples"], len(server.asked)) == (0, 10, 12)
        assert (goldgate("run", sums, *server.flags).result["resumed"], len(server.asked)) == (0, 22)


@pytest.mark.parametrize("change", ["fresh", "model"])
def test_nothing_is_resumed_when_told_so_or_for_another_model(goldgate, sums, change):
    with model_serving(lambda body: (500, "down") if len(server.asked) == 10 else says(body, "0")) as server:
        assert goldgate("run", sums, *server.flags).code == 3
        if change == "model":
            server.pages["/v1/models"] = lambda _: {"data": [{"id": "other"}]}
        assert (goldgate("run", sums, *server.flags, *["--fresh"] * (change == "fresh")).code, len(server.asked)) == (
            0,
            20,
        )


def test_runs_that_different_models_answered_are_not_averaged(goldgate, sums):
    with model_serving(lambda body: (500, "down") if len(server.asked) > 5 else says(body, "0")) as server:
        assert goldgate("run", sums, *server.flags).code == 3
        server.chat = server.greeting = lambda body: says(body, "0", model="other")
        call = goldgate("run", sums, *server.flags)
    assert (call.code, "--fresh" in call.result["reasons"][0]) == (3, True)


def test_a_killed_suite_is_invalid_and_resumes(goldgate, tmp_path):
    release = threading.Event()
    with model_serving(lambda body: (len(server.asked) == 3 and release.wait(60), fills(body))[1]) as server:
        arguments = "run", "quick", *server.flags, *SMALL, "--num-iterations", 2, "--runs", 2
        process = spawn(*arguments, cwd=tmp_path)
        wait_for(lambda: len(server.asked) == 3)
        process.send_signal(signal.SIGKILL)
        finish(process)
        release.set()
        left = [json.loads(path.read_text()) for path in sorted(Path("runs").glob("*/result.json"))]
        assert [(one["benchmark"], one["pass"]) for one in left[:2]] == [("quick", False), ("throughput", True)]
        call = goldgate(*arguments)
    assert (call.code, call.result["samples"], len(server.asked)) == (0, 4, 5)
