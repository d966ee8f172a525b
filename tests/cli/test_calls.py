"""Flags, the configuration file, and what a wrong call says."""

import json
import os
import pty
import sys
from pathlib import Path

import pytest

from calling import finish, right, spawn
from goldgate.cli.main import COMMANDS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sweep", "--http", ""], "--http is empty."),
        (["sweep", "--gates", ""], "--gates is empty."),
        (["sweep", "--rps"], "--rps needs a value"),
        (["sweep", "--rps", "0"], '--rps is "0". Write a number from 0.001'),
        (["sweep", "--rps", "nan"], "Write a number"),
        (["sweep", "--durration", "5"], 'Did you mean "--duration"?'),
        (["sweep", "--method", "GET"], 'Set "method" in goldgate.yaml'),
        (["sweep", "--gold", "none.jsonl"], "none.jsonl: no such file"),
        (["sweep", "--gates", "precision=90"], "Write 0.9 for 90%"),
        (["sweep", "--gates", "p95<=5"], "Each figure knows its direction"),
        (["sweep", "--gates", "p95@7rps=5"], "would check nothing: this run is at 20"),
        (["sweep", "--http", "http://localhost", "--pipeline", "a.py:f"], "are both given"),
        (["sweep", "--http", "http://localhost", "--header", "A: ${NOT_SET_HERE}"], "which is not set"),
        (["sweep", "--shard", "0/2"], "i from 1 to n"),
        (["sweep", "--rps", "1000000", "--duration", "1000"], "over the limit"),
        (["score"], "trace.jsonl: no such file"),
        (["swep"], 'Did you mean "sweep"?'),
        (["run", "swep"], 'Did you mean "sweep"?'),
        (["run"], "Name a benchmark"),
    ],
)
def test_a_wrong_call_gives_one_object_that_fails_closed(goldgate, arguments, message):
    call = goldgate(*arguments)
    result = call.result
    assert (call.code, result["verdict"], result["pass"]) == (2, "error", False)
    assert (result["p95"], result["precision"], result["under"], result["failed"]) == (
        "unmeasured",
        None,
        *["unmeasured"] * 2,
    )
    assert message in result["reasons"][0]
    assert not Path("runs").exists()


def test_the_unquoted_end_of_a_header_is_not_repeated(goldgate):
    call = goldgate("sweep", "--header", "Authorization:", "Bearer", "sk-12345")
    assert (call.code, "sk-12345" in call.said) == (2, False)


def test_pinned_settings_and_flags_that_win(goldgate, serve, gold):
    Path("goldgate.yaml").write_text(
        f"http: {serve(right)}\nruns_dir: out\n"
        "sweep:\n  gold: gold.jsonl\n  rps: 1\n  strict: true\n  gates: {p95@9rps: 1, precision: 0.5, chr: off}\n"
    )
    result = goldgate("sweep", "--rps=500", "--no-strict", "--gates", "precision=0.9", "--gates", "under=off").result
    assert {gate["metric"]: gate["limit"] for gate in result["gates"]} == {"precision": 0.9, "over": 0.1, "p95": 2500}
    assert (result["pass"], Path("out/trace.jsonl").exists()) == (True, True)


def test_paths_in_a_named_file_are_from_its_folder(goldgate, serve, gold, monkeypatch, tmp_path):
    Path("ci.json").write_text(json.dumps({"http": serve(right), "sweep": {"gold": "gold.jsonl", "rps": [500]}}))
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert goldgate("sweep", "--config", tmp_path / "ci.json").code == 0


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"goldgate.yaml": "", "goldgate.json": "{}"}, "are both here"),
        ({"goldgate.yaml": "htp: x"}, 'Did you mean "http"?'),
        ({"goldgate.yaml": "rps: 5"}, 'Put it under "sweep:"'),
        ({"goldgate.yaml": "gold: g.jsonl"}, "g.jsonl: no such file"),
        ({"goldgate.yaml": "sweep:\n  duraton: 5"}, 'sweep.duraton is not a known setting. Did you mean "duration"?'),
        ({"goldgate.yaml": "sweep: 5"}, "must have settings under it"),
        ({"goldgate.json": '{"http": }'}, "line 1, column 10"),
    ],
)
def test_a_wrong_configuration_file(goldgate, files, message):
    for name, text in files.items():
        Path(name).write_text(text)
    call = goldgate("sweep")
    assert call.code == 2
    assert message in call.result["reasons"][0]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(goldgate, command):
    call = goldgate(command, "--help")
    assert (call.code, call.out.startswith(f"Usage: goldgate {command}")) == (0, True)
    assert f"goldgate {command}" in call.out.partition("\n")[2]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_the_scorecard_and_no_json(tmp_path, serve, gold, no_color):
    screen, terminal = pty.openpty()
    call = ("sweep", "--gold", gold, "--http", serve(right), "--rps", 500)
    assert finish(spawn(*call, cwd=tmp_path, env={"NO_COLOR": no_color, "TERM": "xterm"}, stdout=terminal)).code == 0
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert ("5 of 5 gates held" in shown, '"schema"' in shown, "\x1b[" in shown) == (True, False, not no_color)


def test_a_configuration_from_a_pipe_holds(goldgate, gold, serve):
    reading, writing = os.pipe()
    os.write(writing, b"qa: {limit: 5}")
    os.close(writing)
    call = goldgate("run", "qa", "--gold", gold, "--http", serve(right), "--config", f"/dev/fd/{reading}")
    os.close(reading)
    assert call.result["samples"] == 5
