"""Fixtures for tests that call commands."""

import contextlib
import importlib.util
import math
import re
import signal
import sys
import threading
from pathlib import Path

import pytest

from calling import ROOT, Outcome, gold_rows, serving, wait_for, write_rows
from goldgate.cli.main import main
from goldgate.runner.plugins import REGISTRIES
from result_schema import check_result


@pytest.fixture(autouse=True)
def no_step_summary(monkeypatch):
    """On GitHub, the runs of these tests would otherwise fill the job's own summary."""
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


@pytest.fixture(autouse=True, scope="session")
def hearing_ctrl_c():
    """A shell starts a background job with Ctrl-C ignored, and the processes that tests start would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def goldgate(tmp_path, monkeypatch, capsys):
    """Calls a command in this process, which is quick, with an empty folder as the working one.

    Where jsonschema is installed, as under scripts/crosscheck, every result is also checked against the schema.
    """
    checks_results = importlib.util.find_spec("jsonschema") is not None
    monkeypatch.chdir(tmp_path)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}

    def call(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        outcome = Outcome(code, *capsys.readouterr())
        assert "Traceback" not in outcome.err
        if checks_results and outcome.out.startswith('{"schema": 1, "benchmark"'):
            check_result(outcome.result)
        return outcome

    yield call
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def no_packing(monkeypatch):
    """Spares `init` the time of building the single file, in tests that do not run it."""
    monkeypatch.setattr("goldgate.cli.single_file.single_file", lambda _: b"")


@pytest.fixture
def no_lag_warning(monkeypatch):
    """One stall of a busy machine would make a run of a few requests SUSPECT, in tests of something else."""
    monkeypatch.setattr("goldgate.core.requests._LAG_FLOORS_MS", {95: math.inf})


@pytest.fixture
def serve():
    """Starts servers as `calling.serving` does, and stops them after the test."""
    with contextlib.ExitStack() as servers:
        yield lambda answer: servers.enter_context(serving(answer))


@pytest.fixture
def run_app():
    """Serves a FastAPI application on loopback."""
    uvicorn, started = pytest.importorskip("uvicorn"), []

    def run(app):
        server = uvicorn.Server(uvicorn.Config(app, host="127.0.0.1", port=0, log_level="critical"))
        started.append((server, thread := threading.Thread(target=server.run, daemon=True)))
        thread.start()
        wait_for(lambda: server.started)
        return f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"

    yield run
    for server, thread in started:
        server.should_exit = True
        thread.join(10)


@pytest.fixture
def gold(tmp_path):
    return write_rows(tmp_path / "gold.jsonl", gold_rows())


@pytest.fixture
def no_plugin_stays(tmp_path, monkeypatch):
    """Plugins are loaded into this process, so the registries and the import path are put back as they were."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    own = {name for name, module in sys.modules.items() if str(tmp_path) in str(getattr(module, "__file__", ""))}
    for name in own:
        for registry in REGISTRIES:
            registry.forget(name)
        del sys.modules[name]


@pytest.fixture
def write(tmp_path, no_plugin_stays):
    def written(name, text):
        path = Path(tmp_path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return written


@pytest.fixture
def example():
    """The code block of a page of the manual that has some words in it."""

    def block(page, words):
        text = (ROOT / "ProblemMap" / "reference" / page).read_text(encoding="utf-8")
        return next(code for code in re.findall(r"(?s)```\w*\n(.*?)```", text) if words in code)

    return block


@pytest.fixture
def brevity(example):
    return example("extending.md", "class Brevity")
