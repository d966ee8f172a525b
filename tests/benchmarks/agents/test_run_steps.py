"""Steps run within their deadlines, and an agent's query stays data."""

import os
import threading

import pytest

from calling import serving
from goldgate.benchmarks.agents.scenarios.run_steps import Rig
from goldgate.benchmarks.agents.scenarios.steps import PROBE, read_step, read_tool


def step(**raw):
    return read_step(raw, "step", PROBE)


@pytest.mark.parametrize("tethered", [False, True])
def test_a_command_runs_in_the_files_folder_and_tells_why_it_failed(tmp_path, tethered):
    (tmp_path / "here").write_text("found")
    assert Rig(tmp_path).run(step(run=["cat", "here"]), tethered).output == "found"
    failed = Rig(tmp_path).run(step(run=["sh", "-c", "echo no >&2; exit 7"]), tethered)
    assert (failed.problem, failed.broken) == ("exit code 7: no", False)
    assert "cannot be started" in Rig(tmp_path).run(step(run=["./absent"]), tethered).problem


def test_a_deadline_ends_a_command_and_what_it_started(tmp_path):
    os.mkfifo(pipe := tmp_path / "alive")
    reader = threading.Thread(target=pipe.read_text, daemon=True)
    reader.start()
    ran = Rig(tmp_path).run(step(run=["sh", "-c", "sleep 120 > alive & wait"], timeout=0.3))
    assert (ran.problem, ran.broken) == ("it did not end within 0.3 s", True)
    if reader.is_alive():
        # On a slow machine the command may have been ended before it opened the pipe.
        os.close(os.open(pipe, os.O_RDWR))
    reader.join(60)
    assert not reader.is_alive()


@pytest.mark.parametrize(("output", "holds"), [('{"status": "healthy"}', True), ("unhealthy", False), ("", False)])
def test_a_probe_expects_whole_words(tmp_path, output, holds):
    assert (not Rig(tmp_path).probe(step(run=["echo", output], expect="healthy")).problem) is holds


@pytest.mark.parametrize("query", ["a; touch made", "$(touch made) `touch made`", "${HOME} {{query}}", "a' \"b", "*"])
def test_a_query_reaches_a_command_as_one_argument(tmp_path, query):
    ran = Rig(tmp_path).query(read_tool({"run": ["printf", "[%s]", "{{query}}"]}, "tool"), query)
    assert (ran.output, list(tmp_path.iterdir())) == (f"[{query}]", [])


@pytest.mark.parametrize("query", ["--delete", "@file", "a\0b", "x" * 5000])
def test_a_query_that_could_be_more_than_data_is_not_run(tmp_path, query):
    ran = Rig(tmp_path).query(read_tool({"run": ["touch", "ran", "{{query}}"]}, "tool"), query)
    assert ran.problem and not ran.broken and not (tmp_path / "ran").exists()


@pytest.fixture
def url():
    with serving(lambda request: request) as echo:
        yield echo


def test_a_query_is_escaped_in_a_url_and_a_body(tmp_path, url):
    rig = Rig(tmp_path)
    assert rig.query(read_tool({"http": url + "?q={{query.a}}"}, ""), {"a": "x&y=#"}).output == '"/ask?q=x%26y%3D%23"'
    assert rig.query(read_tool({"http": url, "json": {"q": "{{query}}"}}, ""), '"}').output == '{"q": "\\"}"}'
    assert "lacks an argument" in rig.query(read_tool({"http": url + "?q={{query.a}}"}, ""), "text").problem
