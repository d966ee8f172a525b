"""The part of tests/release that is too slow for every run. It needs only pytest."""

import json
import re
import signal
import urllib.request
from pathlib import Path

import pytest

from calling import ROOT, finish, read_rows, spawn
from release.conftest import call, project, python  # noqa: F401
from release.pinned import CALLS, check_call


@pytest.mark.parametrize("name", [name for name in CALLS if "slow" in CALLS[name]])
def test_a_call_gives_what_it_gave(call, name):  # noqa: F811
    check_call(call, CALLS[name])


@pytest.mark.parametrize(
    ("ci", "job"),
    [("github", ".github/workflows/goldgate.yml"), ("gitlab", ".gitlab-ci.yml"), ("shell", "goldgate.sh")],
)
def test_init_writes_a_job_and_a_copy_that_runs(call, python, ci, job):  # noqa: F811
    assert call(f"init --ci {ci}").code == 0
    assert Path(job).is_file() and Path("goldgate.yaml").is_file()
    assert python("goldgate.pyz", "regrade", "sweep.zip").result["samples"] == 4


@pytest.mark.parametrize(("flags", "file"), [("--base qa", "mine.yaml"), ("--python", "mine.py")])
def test_what_new_writes_runs(call, python, flags, file):  # noqa: F811
    assert call(f"new mine {flags}").code == 0
    result = python("-m", "goldgate", "run", file, "--limit", 5).result
    assert (result["benchmark"], result["validity"], result["samples"]) == ("mine", "VALID", 5)


def test_selftest_passes(call):  # noqa: F811
    assert call("selftest").code == 0


def test_the_demo_is_served_with_the_contracts_reply(tmp_path):
    case = read_rows(ROOT / "gold" / "demo" / "gold.jsonl")[0]
    demo = spawn("demo", "--port", 0, cwd=tmp_path)
    try:
        address = re.search(r"http://127\.0\.0\.1:\d+", demo.stdout.readline())[0]
        question = json.dumps({"q": case["question"]}).encode()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/ask", question, 30) as reply:
            answered = json.load(reply)
    finally:
        demo.send_signal(signal.SIGTERM)
        finish(demo)
    assert answered["answer_json"]["claim"] != "not in context"
    assert set(case["gold_citations"]) & set(answered["answer_json"]["citations"]) & set(answered["retrieved_ids"])
