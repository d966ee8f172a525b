"""Any program is a target."""

import json
import os
from pathlib import Path

import pytest

from calling import gold_rows, wait_for, write_rows
from goldgate.core.case import Case
from goldgate.core.errors import InputError
from goldgate.load import open_loop
from goldgate.runner.choose_target import named_service
from targets.asking import ask, said, settings

REPLY = '{"answer_json": {"claim": "16.2 bar", "citations": ["d1"]}, "retrieved_ids": ["d1"]}'


@pytest.fixture
def program(cleanup, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def program(command, **values):
        service = named_service(settings(command=command, **values))
        cleanup.callback(service.close)
        return service

    return program


def test_no_shell_expands_the_question(program):
    question = "Is $(touch made) `touch made` ${HOME}; * 'über'?"
    assert said(ask(program("cat | cat"), question)) == question and not Path("made").exists()


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        (f"echo '{REPLY}'", "16.2 bar"),
        (["echo", "$HOME; 3.10"], "$HOME; 3.10"),
        ("echo 3.10", "3.10"),
        ('echo "k is $GOLDGATE_KNOBS"', 'k is {"k":3}'),
        (
            "echo 16.2 bar; echo the index is down >&2; exit 4",
            "crash: the command exited with code 4: the index is down",
        ),
        (["no-such-program"], "crash: the command cannot be started"),
        ("true", "bad reply: the reply is empty"),
        (f"echo Loading; echo '{REPLY}'", "bad reply: the reply is not JSON"),
        ("""echo '{"error": "down"}'""", "error reply: down"),
        ("yes | head -c 5000", "too large"),
    ],
)
def test_what_it_prints(program, command, outcome):
    assert said(ask(program(command, max_reply_mb=0.001), knobs={"k": 3})).startswith(outcome)


def test_a_request_goes_to_standard_input_as_json(program):
    service = program(
        "cat", request={"a": "{{question}} {{tenant|acme}}"}, reply={"claim": "a", "retrieved_ids": "off"}
    )
    assert said(ask(service, "Why?")) == "Why? acme"
    with pytest.raises(InputError, match="Two knob configurations"):
        service.check([Case("1", "Why?")], [{"k": 1}, {"k": 2}])


def test_a_program_that_hangs_is_ended(program):
    service = program("echo $$ > pid; exec sleep 60")
    service.submit(0, Case("1", "Why?"), {})
    pid = int(wait_for(lambda: Path("pid").exists() and Path("pid").read_text()))
    assert open_loop.ask(service, Case("2", "Why?"), {}, 0.01).failure.cause == "timeout"
    service.close()
    wait_for(lambda: not os.path.exists(f"/proc/{pid}"))


def test_the_question_cannot_stand_in_the_command():
    with pytest.raises(InputError, match="standard input"):
        settings(command="ask {{question}}")


def test_its_secrets_are_not_shown(program, monkeypatch):
    monkeypatch.setenv("KEY", "from-the-environment")
    service = program("sh -c 'echo $* >&2; exit 1' - --api-key sk-123456 ${KEY} -H 'Authorization: Bearer abc789'")
    shown = service.name + said(ask(service))
    assert not any(secret in shown for secret in ("sk-123456", "from-the-environment", "abc789"))


def test_it_serves_init_and_the_benchmarks(goldgate, tmp_path, no_packing):
    write_rows("gold.jsonl", gold_rows(2))
    command = r"sed 's/.*item \(.\)?/It is 100\1 [d\1]./'"
    assert goldgate("init", "--gold", "gold.jsonl", "--command", command).code == 0
    for call in (("sweep", "--rps", 200), ("run", "qa")):
        result = goldgate(*call).result
        assert (result["pass"], result["chr"], result["samples"]) == (True, 1, 2)
        assert result["conditions"]["target"] == command
    assert goldgate("run", "qa", "--command", "echo It is 9.").result["accuracy"] == 0
    assert "--include-models" in goldgate("run", "smoke").said


def test_another_command_does_not_take_up_a_checkpoint(goldgate):
    write_rows("gold.jsonl", gold_rows(2))
    call = ("run", "qa", "--gold", "gold.jsonl", "--resume", "--command")
    fails_once = "sh -c 'grep -q 1 && echo 1001' - --key"
    assert goldgate(*call, f"{fails_once} aaaa").result["failed"] == 1
    assert goldgate(*call, f"{fails_once} bbbb").result["resumed"] == 0
    assert goldgate(*call, f"{fails_once} aaaa").result["resumed"] == 1


def test_it_serves_as_a_search_and_as_a_source_of_context(goldgate):
    search = """sed 's/.*item \\(.\\)?/{"retrieved_ids": ["d\\1"], "contexts": ["It is 100\\1."]}/'"""
    write_rows("gold.jsonl", [{**row, "context_sources": ["docs"]} for row in gold_rows(2)])
    result = goldgate("run", "retrieval", "--gold", "gold.jsonl", "--command", search).result
    assert (result["pass"], result["samples"]) == (True, 2)
    settings = {
        "command": "cat",
        "request": {"a": "{{context}}"},
        "reply": {"claim": "a", "retrieved_ids": "off"},
        "qa": {"gold": "gold.jsonl", "context_sources": {"docs": {"command": search}}},
    }
    Path("goldgate.json").write_text(json.dumps(settings))
    assert goldgate("run", "qa").result["accuracy"] == 1
