"""Plugins that were written for the release, in plugins/, still run."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from calling import ROOT, Outcome, read_rows
from model_server import model_serving
from release.pinned import HERE

PLUGINS = shlex.quote(str(HERE / "plugins"))
TEAM = "--gold gold.jsonl --http {service}"
CALLER = """
import contextlib, io, json, os, runpy, sys

for line in sys.stdin:
    folder, *sys.argv[1:] = json.loads(line)
    os.chdir(folder)
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        try:
            runpy.run_module("goldgate", run_name="__main__")
        except SystemExit as ending:
            code = ending.code
    print(json.dumps([code, out.getvalue(), err.getvalue()]), flush=True)
"""
THREE_MODES = """
import pytest

for mode in ([], ["--eval-mode", "report"], ["--eval-mode", "gate"]):
    print("::exit", int(pytest.main(["-v", "--strict-markers", "-p", "goldgate.pytest_plugin", "gates.py", *mode])))
"""


@pytest.fixture(scope="module")
def caller():
    """One process for all the calls here. A plugin stays registered for good, so it must not load in pytest's own."""
    env = {**os.environ, "PYTHONPATH": str(ROOT / "eval"), "IN_HOUSE_KEY": "sesame", "GITHUB_STEP_SUMMARY": ""}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CALLER], env=env, **pipes) as process:
        yield process


@pytest.fixture
def goldgate(caller, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        print(json.dumps([str(tmp_path), *arguments]), file=caller.stdin, flush=True)
        return Outcome(*json.loads(caller.stdout.readline()))

    return run


def test_the_manuals_benchmark(call):
    pinned = {"plugins": [str(HERE / "plugins" / "brevity.py")], "brevity": {"max_words": 9}}
    Path("goldgate.yaml").write_text(json.dumps(pinned), encoding="utf-8")
    outcome = call(f"run brevity {TEAM} --max-words 4 --limit 4")
    result = outcome.result
    assert (outcome.code, result["benchmark"], result["short"], result["samples"]) == (1, "brevity", 0.75, 4)
    assert result["p95"] > 0 and result["failed"] == 0 and len(result["metrics"]["short"]["ci95"]) == 2
    assert [(gate["metric"], gate["limit"]) for gate in result["gates"]] == [("short", 0.9)]
    assert result["conditions"]["settings"]["max_words"] == 4

    assert call(f"regrade {result['run_id']}").result["short"] == 0.75
    assert call(f"run brevity {TEAM}").result["short"] == 1
    assert call(f"run {PLUGINS}/brevity.py {TEAM} --max-words many").code == 2
    assert "How many answers are short enough." in call("list").said


def test_a_benchmark_sees_cases_replies_and_settings(call):
    result = call(f"run {PLUGINS}/inventory.py {TEAM} --label x --share 0.25 --loud").result
    seen = {row["qid"]: row["data"] for row in read_rows(Path("runs", result["run_id"], "records.jsonl"))}
    assert seen["site"] == {
        "case": ["Where is the spare motor kept?", True, "tags", ["stores"], ["Malmö"], {}],
        "reply": ["Malmö", ["stores"], ["stores"], False, []],
        "config": ["x", 0.25, True, "gold.jsonl", 0],
    }
    assert (seen["owner"]["case"][1], seen["owner"]["reply"][3]) == (False, True)
    assert [result[name] for name in ("items", "refusals", "unknown", "left_out")] == [4, 0.25, None, None]
    assert result["metrics"]["unknown"]["why"] == "nobody knows"
    assert (result["pass"], result["p50"], result["p99"]) == (True, 7, 7)
    assert call(f"run {PLUGINS}/inventory.py {TEAM} --gates left_out=0").code == 1
    assert "bookkeeping" in call(f"list --plugins {PLUGINS}/inventory.py").said


def test_a_benchmark_resumes_with_the_records_that_it_made(call, monkeypatch):
    monkeypatch.setenv("TEAM_DOWN", "motor")
    first = call(f"run {PLUGINS}/inventory.py {TEAM}")
    assert (first.code, first.result["failed"], first.result["metrics"]["items"]["value"]) == (3, 1, 4)
    monkeypatch.setenv("TEAM_DOWN", "pump")  # Asking that question again would now fail.
    resumed = call(f"run {PLUGINS}/inventory.py {TEAM} --resume")
    assert (resumed.code, resumed.result["samples"], resumed.result["failed"]) == (0, 4, 0)


@pytest.mark.parametrize(("label", "code"), [("wrong", 2), ("crash", 3)])
def test_a_benchmark_that_raises_leaves_a_result(call, label, code):
    outcome = call(f"run {PLUGINS}/inventory.py {TEAM} --label {label}")
    assert (outcome.code, outcome.result["verdict"], outcome.result["benchmark"]) == (code, "error", "inventory")


def test_a_benchmark_of_a_model_server(call):
    result = call(f"run {PLUGINS}/wordy.py --gold gold.jsonl --engine openai --url {{model}} --word Answer").result
    assert (result["pass"], result["said"], result["tokens"], result["samples"]) == (True, 1, 8, 4)
    data = read_rows(Path("runs", result["run_id"], "records.jsonl"))[0]["data"]
    assert (data["text"], data["finish_reason"], data["output_tokens"]) == ("Answer: A", "stop", 2)
    assert data["prompt_tokens"] > 0 and data["first_token_ms"] > 0


@pytest.fixture
def in_house():
    """A server with the protocol of the manual's engine. `asked` has the bodies that it was sent."""

    def generate(body):
        server.asked.append(body)
        return [{"piece": "Answer"}, {"piece": ": B", "end": "stop", "read": 5, "written": 2}]

    def likelihoods(body):
        return {"sums": [-1.0 if ending.strip() == "green" else -9.0 for ending in body["endings"]]}

    pages = {"/models": lambda _: {"names": ["own"]}, "/generate": generate, "/likelihoods": likelihoods}
    with model_serving(pages=pages) as server:
        yield server


def test_the_manuals_engine(call, in_house):
    engine = f"--plugins {PLUGINS}/in_house.py --engine in-house --url {in_house.url}"
    result = call(f"run mmlu --data-dir data {engine} --max-tokens 7").result
    assert (result["accuracy"], result["conditions"]["model"], result["conditions"]["scoring"]) == (
        0.5,
        "own",
        "letter",
    )
    assert {"model": "own", "limit": 7}.items() <= in_house.asked[-1].items()
    assert "Which colour is flag" in in_house.asked[-1]["input"]
    assert ("/generate", "Bearer sesame") in in_house.seen


def test_an_engine_that_scores(call, in_house):
    engine = f"--plugins {PLUGINS}/scoring_house.py --engine scoring-house --url {in_house.url}"
    result = call(f"run hellaswag --data-dir data {engine}").result
    assert (result["accuracy"], result["conditions"]["scoring"], result["failed"]) == (0.5, "logprob", 0)


def test_an_installed_package_is_loaded_by_its_entry_point(python, project):
    shutil.copy(HERE / "plugins" / "brevity.py", project / "my_package.py")
    (installed := project / "my_package-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: my-package\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text("[goldgate.plugins]\nbrevity = my_package\n")
    program = (
        "import goldgate\n"
        "team = dict(gold='gold.jsonl', pipeline='team.py:answer', max_words=4)\n"
        "print(goldgate.run('brevity', **team)['short'])\n"
        "from my_package import Brevity\n"
        "print(Brevity().run(**team)['short'])\n"
    )
    outcome = python("-c", program)
    assert outcome.out.split() == ["0.75", "0.75"], outcome.err


def test_the_pytest_plugin_skips_reports_and_gates(python):
    outcome = python("-c", THREE_MODES)
    seen = re.findall(r"::(?:test_\w+|exit) ([A-Z]{4}|\d)", outcome.out)
    assert " ".join(seen) == "SKIP SKIP 0 PASS XFAI 0 PASS FAIL 1", outcome.said
