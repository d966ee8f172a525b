"""Naming, reaching and starting a model server, and building on one."""

import contextlib
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import goldgate as api
from calling import ROOT, wait_for
from goldgate.runner.registry import find_benchmark
from goldgate.targets.engines import registry
from goldgate.targets.engines.config import EngineConfig
from goldgate.targets.engines.protocol import same_model
from goldgate.targets.engines.server import Servers
from model_server import fills, prompt_of, says

SMALL = ("--batch-sizes", 1, "--sequence-lengths", 32, "--num-iterations", 2, "--max-tokens", 3)
ALL = ("throughput", "latency", "memory", "warmup_analysis", "mmlu", "gsm8k", "truthfulqa", "hellaswag")


@pytest.fixture
def stopped(tmp_path):
    """The settings of a server that is not running. Each start adds its process id to the file `starts`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = (
        f"import os, sys; sys.path.insert(0, {str(ROOT / 'tests')!r}); from model_server import ModelServer; "
        f"print(os.getpid(), file=open({str(tmp_path / 'starts')!r}, 'a'), flush=True); "
        f"ModelServer(port={port}).serve_forever()"
    )
    # The second command keeps the shell between goldgate and the server.
    command = f"{shlex.join([sys.executable, '-c', program])}; true"
    return {"engine": "openai", "url": f"http://127.0.0.1:{port}", "start_command": command}


def flags(settings):
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


def refuses(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) != 0


@pytest.mark.parametrize("name", ALL)
def test_with_no_engine_it_says_how_to_name_one(goldgate, name):
    outcome = goldgate("run", name, "--temperature", 0, "--max-tokens", 9)
    assert outcome.code == 2
    assert "Add --engine llama.cpp|ollama|openai" in outcome.said


def test_an_unknown_engine_is_pointed_to_the_right_one(goldgate):
    assert '"openai" covers vLLM' in goldgate("run", "throughput", "--engine", "vllm").said


@pytest.mark.parametrize(
    ("given", "chat", "other"),
    [
        ("", "/v1/chat/completions", "/tokenize"),
        ("/v1/", "/v1/chat/completions", "/tokenize"),
        ("/v1/chat/completions", "/v1/chat/completions", "/tokenize"),
        ("/llm", "/llm/v1/chat/completions", "/llm/tokenize"),
        ("/api/v1", "/api/v1/chat/completions", "/api/tokenize"),
        ("/v1beta/openai/", "/v1beta/openai/chat/completions", "/v1beta/openai/tokenize"),
        ("/v1?x=1", "/v1/chat/completions?x=1", "/tokenize?x=1"),
    ],
)
def test_the_url_may_be_the_server_its_api_or_its_endpoint(given, chat, other):
    root = "http://127.0.0.1:1"
    with contextlib.closing(registry.find_engine("openai")(EngineConfig(url=root + given), Servers())) as engine:
        assert [engine.url_of(path) for path in ("/v1/chat/completions", "/tokenize")] == [root + chat, root + other]


@pytest.mark.parametrize(
    ("asked", "answered", "same"),
    [
        ("smol", "smol:latest", True),
        ("gpt-4o", "gpt-4o-2024-08-06", True),
        ("smol", "/models/smol.gguf", True),
        ("gpt-4o", "gpt-4o-mini", False),
        ("llama3", "llama3:70b", False),
    ],
)
def test_names_of_one_model(asked, answered, same):
    assert same_model(asked, answered) is same


def test_the_model_that_answered_is_recorded_and_another_is_suspect(goldgate, model):
    result = goldgate("run", "throughput", *model().flags, "--model", "big", *SMALL).result
    assert (result["conditions"]["model"], result["validity"]) == ("tiny", "SUSPECT")
    assert '--model is "big", but "tiny" answered' in result["reasons"][0]


def test_a_model_that_changes_in_mid_run_makes_it_invalid(goldgate, model):
    assert goldgate("run", "throughput", *model(lambda body: says(body, "a", model="other")).flags, *SMALL).code == 3


def test_among_several_models_one_must_be_named_and_exist(goldgate, model):
    server = model(pages={"/v1/models": lambda _: {"data": [{"id": "tiny"}, {"id": "huge"}]}})
    assert "with --model. Choose from: huge, tiny." in goldgate("run", "throughput", *server.flags).said
    server.greeting = lambda _: (404, {"error": "no such model"})
    outcome = goldgate("run", "throughput", *server.flags, "--model", "tinny")
    assert (outcome.code, 'Did you mean "tiny"?' in outcome.said) == (2, True)


@pytest.mark.parametrize("listing", [(404, "no"), (405, "no"), (501, "<html>no</html>"), '[{"id": "tiny"}]'])
def test_a_named_model_needs_no_list_of_models(goldgate, model, listing):
    server = model(pages={"/v1/models": lambda _: listing})
    assert goldgate("run", "throughput", *server.flags, *SMALL, "--model", "tiny").code == 0
    unnamed = goldgate("run", "throughput", *server.flags, *SMALL)
    assert (unnamed.code, "name the --model" in unnamed.said, "<html>" in unnamed.said) == (3, True, False)


def test_a_server_that_refuses_stream_options_is_asked_without_them(goldgate, model):
    def strict(body):
        return (422, {"detail": [{"loc": ["body", "stream_options"]}]}) if "stream_options" in body else fills(body)

    server = model(strict)
    server.greeting = strict
    assert (goldgate("run", "throughput", *server.flags, *SMALL).code, len(server.asked)) == (0, 2)


def test_it_waits_while_the_model_loads(goldgate, model):
    replies = iter([(503, "Loading model")] * 2)
    server = model(pages={"/v1/models": lambda _: next(replies, {"data": [{"id": "tiny"}]})})
    greetings = iter([(503, "Loading model")])
    server.greeting = lambda body: next(greetings, says(body, "Red"))
    assert goldgate("run", "throughput", *server.flags, *SMALL).code == 0


def test_a_server_that_never_gets_ready_gives_no_figure(goldgate, model):
    server = model(pages={"/v1/models": lambda _: (503, "Loading model")})
    outcome = goldgate("run", "throughput", *server.flags, "--wait-ready", 0.05)
    assert (outcome.code, outcome.result["output_tokens_per_second"], server.asked) == (3, None, [])


def test_the_key_comes_from_the_environment_and_is_never_shown(goldgate, model, monkeypatch):
    key = "sk-0123456789abcdef"
    server = model(lambda body: (500, f"bad key {key}") if len(server.asked) == 1 else says(body, key, "Answer: 1"))
    Path("g.jsonl").write_text('{"question": "One?", "answer": "#### 2"}\n' * 2)
    monkeypatch.setenv("OPENAI_API_KEY", key)
    outcome = goldgate("run", "gsm8k", *server.flags, "--gold", "g.jsonl")
    assert {header for _, header in server.seen} == {f"Bearer {key}"}
    kept = b"".join(file.read_bytes() for file in Path("runs").rglob("*") if file.is_file())
    assert "bad key ***" in outcome.said
    assert key not in outcome.said + kept.decode(errors="replace")


def test_a_refused_key_names_its_variable(goldgate, model):
    outcome = goldgate("run", "throughput", *model(pages={"/v1/models": lambda _: (401, "no")}).flags)
    assert (outcome.code, "OPENAI_API_KEY" in outcome.said) == (2, True)


def test_the_server_may_be_pinned_at_the_top_of_the_configuration(goldgate, model):
    Path("goldgate.yaml").write_text(f"engine: openai\nurl: {model().url}\nmodel: tiny\n")
    assert goldgate("run", "throughput", *SMALL).code == 0


def test_the_start_command_runs_only_if_the_server_is_down(goldgate, model):
    assert goldgate("run", "throughput", *model().flags, "--start-command", "touch started", *SMALL).code == 0
    assert not Path("started").exists()


def test_a_start_command_that_fails_is_quoted_without_its_key(goldgate, stopped):
    failing = {**stopped, "start_command": "echo no weights --api-key hunter2hunter2; exit 7"}
    outcome = goldgate("run", "throughput", *flags(failing))
    assert (outcome.code, "status 7: no weights --api-key ***" in outcome.said) == (3, True)


def test_a_server_that_was_started_is_stopped_and_its_first_request_is_cold(goldgate, stopped):
    result = goldgate("run", "warmup_analysis", *flags(stopped), "--num-iterations", 6).result
    assert (result["cold_start"], result["startup_ms"] > 0) == (True, True)
    assert refuses(stopped["url"])


@pytest.mark.skipif(sys.platform == "win32", reason="it needs process groups")
def test_a_server_does_not_outlive_a_goldgate_that_is_killed(stopped, tmp_path):
    argv = [sys.executable, "-m", "goldgate", "run", "latency", *flags(stopped), "--rps=1", "--duration=60"]
    with subprocess.Popen(argv, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(ROOT / "eval")}) as run:
        try:
            wait_for(lambda: not refuses(stopped["url"]))
        finally:
            run.kill()
    wait_for(lambda: refuses(stopped["url"]))


def test_benchmarks_that_share_servers_set_one_up_once_and_may_restart_it(goldgate, stopped):
    def run(name, **settings):
        benchmark = find_benchmark(name)()
        benchmark._servers = servers
        return benchmark.run(**stopped, max_tokens=2, **settings)

    with contextlib.closing(Servers()) as servers:
        assert run("throughput", batch_sizes=1, num_iterations=1)
        assert run("warmup_analysis", num_iterations=6)["cold_start"] is False
        assert len(Path("starts").read_text().split()) == 1
        assert run("warmup_analysis", num_iterations=6, cold_start=True)["conditions"]["made_cold"] == "restarted"
        assert len(Path("starts").read_text().split()) == 2
    wait_for(lambda: refuses(stopped["url"]))


@pytest.mark.skipif(not os.path.exists("/proc/self/stat"), reason="processes are read from /proc")
def test_the_servers_process_is_found_by_its_port_unless_it_only_passes_the_port_on(goldgate, stopped):
    # The shell alone takes about 1 MB, and the Python under it many times that.
    assert goldgate("run", "memory", *flags(stopped), *SMALL).result["peak_resident_mb"] > 5
    rename = 'import pathlib; pathlib.Path("/proc/self/comm").write_text("ssh"); import os'
    tunnel = {**stopped, "start_command": stopped["start_command"].replace("import os", rename)}
    outcome = goldgate("run", "memory", *flags(tunnel), *SMALL)
    assert (outcome.result["peak_resident_mb"], "on another machine" in outcome.said) == ("unmeasured", True)


def test_a_subclass_asks_an_engine_in_a_few_lines(goldgate, model, gold):
    class Codes(api.EngineBenchmark):
        figures = (api.Figure("accuracy"),)

        def _execute(self, target, config):
            return (self._ask(target, case) for case in self.cases)

        def _measure(self, records, config):
            right = ["1001" in record.data["text"] for record in records if not record.failure]
            return {"accuracy": api.Metric.rate(sum(right), len(right))}

    server = model(lambda body: says(body, "1001" if "item 1?" in prompt_of(body) else "No idea"))
    result = Codes().run(engine="openai", url=server.url, gold=gold, temperature=0.5, max_tokens=7)
    assert (result["accuracy"], result["conditions"]["model"]) == (1 / 20, "tiny")
    assert {(body["temperature"], body["max_tokens"]) for body in server.asked} == {(0.5, 7)}


def test_an_engines_hooks_need_not_fetch_anything():
    class Local(api.Engine):
        def models(self):
            return {"own": {}}

        def score(self, context, continuations):
            return {"logprobs": [-1.0] * len(continuations)}

    with contextlib.closing(Local(EngineConfig(url="http://127.0.0.1:1"), Servers())) as engine:
        engine.start(0)
        assert (engine.model, engine.cannot_score()) == ("own", None)


def test_a_plugin_adds_an_engine_with_a_protocol_of_its_own(goldgate, model, request):
    request.addfinalizer(lambda: registry.ENGINES.forget(__name__))

    @api.register_engine("my-server")
    class Mine(api.Engine):
        def request(self, prompt):
            return "/generate", {"inputs": prompt.text}

        def read_event(self, event):
            return {"text": event["token"], "finish_reason": event.get("end"), "output_tokens": event.get("n")}

    server = model(fills, {"/generate": lambda _: [{"token": "a"}, {"token": "b", "end": "length", "n": 3}]})
    result = goldgate("run", "throughput", "--engine", "my-server", "--url", server.url, *SMALL).result
    assert (result["verdict"], result["loads"][0]["output_tokens"]) == ("pass", 3)
    with pytest.raises(api.InputError, match='already an engine "ollama"'):
        api.register_engine("ollama")(Mine)
