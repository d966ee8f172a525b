"""A project as a user of the release has it, and the servers that its calls name."""

import contextlib
import os
import runpy
import shlex
import shutil
import subprocess
import sys

import pytest

from calling import ROOT, Outcome, serving
from model_server import model_serving, says

pytest.register_assert_rewrite("release.pinned")

STORED = ROOT / "tests" / "stored"
METRICS = {"/metrics": lambda _: "process_resident_memory_bytes 1048576\n"}


@pytest.fixture
def project(tmp_path):
    """The stored files and the samples, in the working folder."""
    for folder in (STORED, ROOT / "tests" / "release" / "samples"):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("more"))
    return tmp_path


@pytest.fixture
def call(goldgate, project):
    """Calls a command line in the project. `{service}` is the team's pipeline over HTTP, `{model}` a model server.

    `{pid}` is this process, and `{last}` the id of the last call's run.
    """
    answer = runpy.run_path(str(STORED / "team.py"))["answer"]
    starts = {
        "service": lambda: servers.enter_context(serving(lambda sent: answer(sent["q"], {}) if "q" in sent else {})),
        "model": lambda: servers.enter_context(model_serving(lambda body: says(body, "Answer:", " A"), METRICS)).url,
        "pid": os.getpid,
    }
    started = {}

    def run(line):
        for name, start in starts.items():
            if f"{{{name}}}" in line and name not in started:
                started[name] = start()
        outcome = goldgate(*shlex.split(line.format(**started)))
        if outcome.out.startswith("{"):
            started["last"] = outcome.result.get("run_id")
        return outcome

    with contextlib.ExitStack() as servers:
        yield run


@pytest.fixture
def python(project):
    """Runs Python in the project, with the package and the project on its path."""

    def run(*arguments):
        env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(ROOT / "eval"), str(project)])}
        env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True, timeout=90)
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run
