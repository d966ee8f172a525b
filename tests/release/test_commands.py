"""Every command, flag and key of goldgate.yaml is still accepted.

A call is refused for its first fault. So these calls end in a name that does not exist: if that is the one refused,
all before it was accepted, and nothing has to run.
"""

import json
import re
from pathlib import Path

import pytest

from calling import ROOT
from release.pinned import HERE, offered

COMMANDS = offered("flags.ini")
VALUES = json.loads((HERE / "offered" / "settings.json").read_text(encoding="utf-8"))
# Each of these excludes another setting, so it is tried alone.
ALONE = {"pipeline", "predictions", "python", "question", "fresh", "verdicts", "prometheus", "sample_command"}
NO_SECTION = ("run", "list", "new", "init", "selftest")
ARGUMENTS = {"new": ["mine"], "compare": ["a", "b"], "run": ["qa"]}
ARGUMENTS.update({name: ["a"] for name in ("bless", "regrade", "review", "export", "merge")})
TOP_LEVEL = (
    *("http", "pipeline", "header", "method", "request", "reply", "ca_file", "client_cert", "client_key"),
    *("max_reply_mb", "transport", "max_in_flight", "timeout", "engine", "url", "model", "start_command"),
    *("runs_dir", "declare", "plugins", "endpoints", "documents"),
)


def words(command, kind):
    return COMMANDS[command].get(kind, "").split()


def refusal(outcome):
    assert outcome.code == 2, outcome.said
    return outcome.said


def refusal_of_settings(goldgate, command, settings):
    section = command.split()[-1] if command.startswith("run ") else command.split()[0]
    Path("goldgate.yaml").write_text(json.dumps({section: {**settings, "zzz_last": 1}}), encoding="utf-8")
    return refusal(goldgate(*command.split(), *ARGUMENTS.get(command, [])))


def test_a_call_is_refused_for_its_first_fault(goldgate):
    """The other tests here would hold nothing if it were not."""
    for faulty in (["--zzz-first"], ["--strict", "1"], ["--limit"]):
        assert "zzz-last" not in refusal(goldgate("sweep", *faulty, "--zzz-last"))
    for command in ("sweep", "run qa", "run quick", "history", "gold check"):
        assert "zzz_last" not in refusal_of_settings(goldgate, command, {"zzz_first": 1})
    assert "zzz_last" not in refusal_of_settings(goldgate, "sweep", {"reply": {"zzz_first": 1}})
    assert "zzz_last" not in refusal_of_settings(goldgate, "sweep", {"arrivals": "never"})


@pytest.mark.parametrize("command", COMMANDS)
def test_flags_are_accepted_with_the_same_arity(goldgate, command, tmp_path):
    helped = goldgate(*command.split(), "--help")
    assert helped.code == 0
    assert {*words(command, "switches"), *words(command, "values")} <= set(re.findall(r"--[\w-]+", helped.out))

    (tmp_path / "empty.yaml").write_text("{}")
    (tmp_path / "plugins").mkdir()
    flags = [word for flag in words(command, "switches") for word in (flag, f"--no-{flag[2:]}")]
    for flag in words(command, "values"):
        flags += [flag, {"--config": "empty.yaml", "--plugins": "plugins"}.get(flag, "1")]
    # No further word is allowed, so a value that its flag leaves behind is a fault.
    assert "--zzz-last" in refusal(goldgate(*command.split(), *ARGUMENTS.get(command, []), *flags, "--zzz-last"))


@pytest.mark.parametrize("command", [name for name in COMMANDS if name not in NO_SECTION])
def test_every_flag_is_a_key_of_its_section(goldgate, command):
    names = [flag[2:].replace("-", "_") for flag in words(command, "values") + words(command, "switches")]
    names = [name for name in names + words(command, "file only") if name not in ("config", "json")]
    samples = {**dict.fromkeys(names, True), **VALUES["any command"], **VALUES.get(command, {})}
    for group in [[name for name in names if name not in ALONE], *([name] for name in names if name in ALONE)]:
        assert "zzz_last" in refusal_of_settings(goldgate, command, {name: samples[name] for name in group})


@pytest.mark.parametrize(
    ("command", "key", "choices"),
    [
        ("sweep", "arrivals", "constant poisson"),
        ("sweep", "select", "interactive batch"),
        ("sweep", "rule", "both paired guard"),
        ("sweep", "transport", "urllib selector"),
        ("sweep", "method", "POST GET PUT PATCH"),
        ("run ner", "match", "overlap exact"),
        ("run mmlu", "scoring", "logprob letter"),
        ("run scenarios", "scoring", "rule human"),
        ("history", "verdict", "pass fail invalid error"),
        ("history", "level", "contract deployment external"),
        ("report", "format", "html markdown junit"),
        ("gold import", "format", "squad beir ragas table"),
    ],
)
def test_choices_are_accepted(goldgate, command, key, choices):
    for choice in choices.split():
        assert "zzz_last" in refusal_of_settings(goldgate, command, {key: choice})


@pytest.mark.parametrize("rival", ["http", "pipeline"])
def test_keys_stand_at_the_top_of_the_file(goldgate, rival):
    Path("plugins").mkdir()
    top = {key: VALUES["any command"][key] for key in TOP_LEVEL if key != rival}
    Path("goldgate.yaml").write_text(json.dumps({**top, "sweep": {"zzz_last": 1}}), encoding="utf-8")
    assert "zzz_last" in refusal(goldgate("sweep"))


def test_the_list_has_every_benchmark_suite_and_engine(goldgate):
    names = {command.split()[1] for command in COMMANDS if command.startswith("run ")}
    listed = {word.strip(".,") for word in goldgate("list").out.split()}
    assert names | {"llama.cpp", "ollama", "openai"} <= listed


def test_version_and_help(goldgate):
    assert re.fullmatch(r"goldgate \d+\.\d+\S*\n", goldgate("--version").out)
    for asked in (["--help"], ["-h"], ["help"], ["help", "sweep"], ["sweep", "-h"], ["gold", "--help"]):
        assert goldgate(*asked).code == 0


@pytest.mark.parametrize(
    ("entry", "command"),
    [
        ([ROOT / "eval" / "harness.py", "score"], "score"),
        (["-m", "goldgate", "score"], "score"),
        ([ROOT / "eval" / "latency_sweep.py"], "sweep"),
        ([ROOT / "eval" / "score_eval.py"], "score"),
        ([ROOT / "ProblemMap" / "eval" / "latency_sweep.py"], "sweep"),
        ([ROOT / "ProblemMap" / "eval" / "score_eval.py"], "score"),
    ],
)
def test_entry_scripts_pass_on_their_arguments_and_exit_code(python, entry, command):
    outcome = python(*entry, "--zzz-last")
    assert (outcome.code, outcome.result["benchmark"]) == (2, command)
    assert "--zzz-last" in outcome.result["reasons"][0]
