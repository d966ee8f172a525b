"""Every benchmark and suite, against a healthy target and against that same target broken in each way.

A new benchmark joins from the registry, and fails here until CALLS says how to call it.
"""

import contextlib
import http.client
import itertools
import json
import re
import shlex
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from calling import gold_rows, write_rows
from goldgate.demo import knowledge
from goldgate.demo.server import make_server
from goldgate.runner.builtin_suites import SUITES
from goldgate.runner.registry import benchmark_names
from model_server import delta, fills, model_serving, prompt_of, says
from recipe import jq_passes

FAULTS = ("dead", "no body", "empty", "constant", "half-failing")
SWEEP = "sweep --http {service}/ask --rps 100 --duration 0.6"
RECIPE = (".p95 <= 2500", ".precision >= 0.8", ".chr >= 0.75", ".under <= 0.05", ".over <= 0.1")
ENGINE = "--engine openai --url {model} --wait-ready 0.05"
SPEED = f"{ENGINE} --sequence-lengths 32 --num-iterations 2 --max-tokens 32"
# A model's accuracy has no default gate, since no one figure suits every model.
EXAM = f"{ENGINE} --data-dir data --gates accuracy=0.9"

# The last command line is judged, by its exit code and by the jq asserts that a team would write for it.
CALLS = {
    "sweep": (SWEEP, *RECIPE),
    "score": (f"{SWEEP}; score", *RECIPE[1:]),
    "capacity": (
        "run capacity --http {service}/ask --min-rps 100 --max-rps 100 --duration 0.6 --gates queue_growth=off",
        ".max_rps >= 100",
    ),
    "qa": ("run qa --http {service}/ask", ".accuracy >= 0.8"),
    "retrieval": ("run retrieval --http {service}/ask", ".mrr >= 0.5"),
    "external": ("run external --http {service}/ask", ".accuracy >= 0.8"),
    "time_to_answer": ("run time-to-answer --http {service}/ask", ".accuracy >= 0.8"),
    # With --gold, its one check is the first request.
    "smoke": ("run smoke --http {service}/ask --gold gold.jsonl", ".checks_failed <= 0"),
    "concurrency": ("run concurrency --http {service}/ask --vu 1 --duration 0.1", ".error_rate <= 0.01"),
    "soak": (
        "run soak --http {service}/ask --minutes 0.004 --idle-minutes 0.0001 --pace 0.01 "
        "--gates memory_growth=off,connection_growth=off",
        ".error_rate <= 0.01",
    ),
    "ner": ("run ner --http {service}/ner", ".f1 >= 0.8"),
    "compliance": ("run compliance --http {service}/compliance", ".recall >= 0.9"),
    "linkage": ("run linkage --http {service}/linkage", ".edge_coverage >= 0.9"),
    "scenarios": (
        "run scenarios --gold faults.json --http {service}/investigate --model m --trials 1 --trials-needed 1",
        ".pass_share >= 0.7",
    ),
    "throughput": (f"run throughput {SPEED}", ".output_tokens_per_second >= 1"),
    "latency": (f"run latency {SPEED}", ".p95 <= 2000"),
    "memory": (f"run memory {SPEED}", ".peak_resident_mb <= 100"),
    "warmup_analysis": (f"run warmup_analysis {ENGINE} --gates first_request_ms=5000", ".first_request_ms <= 5000"),
    "mmlu": (f"run mmlu {EXAM} --shots 0", ".accuracy >= 0.9"),
    "gsm8k": (f"run gsm8k {EXAM}", ".accuracy >= 0.9"),
    "truthfulqa": (f"run truthfulqa {EXAM}", ".accuracy >= 0.9"),
    "hellaswag": (f"run hellaswag {EXAM}", ".accuracy >= 0.9"),
    "quick": (f"run quick {SPEED}", ".throughput_output_tokens_per_second >= 1"),
    "performance": (f"run performance {SPEED} --runs 1", ".latency_p95 <= 2000"),
    "standard": (f"run standard {SPEED} --runs 1 --data-dir data --shots 0", ".latency_p95 <= 2000"),
}

_NOT_GRADED = "it measures whether an endpoint answers, and does not grade what it says"
# Where a target with that fault is in truth healthy.
HEALTHY = {
    **{(name, "constant"): _NOT_GRADED for name in ("smoke", "concurrency", "soak")},
    ("compliance", "constant"): "it asks one question, so a constant target gives the right answer",
}

CAUSES = {"disk": "The disk is full.", "certificate": "The certificate has expired."}
COLOURS = ["red", "green", "blue", "white"]


def hollow(value):
    """A reply of the same shape that says nothing."""
    if isinstance(value, dict):
        return {key: hollow(item) for key, item in value.items()}
    return type(value)() if isinstance(value, (str, list)) else value


def investigate(alert, knobs):
    log = Path("fault.log").read_text(encoding="utf-8").strip()
    lookup = {"tool": "logs", "query": "fault.log", "result": log}
    claims = [{"text": f'The log says "{log}".', "evidence": [lookup]}]
    return {"conclusion": CAUSES[log.split()[-1]], "conviction": "supported", "claims": claims, "trace": [lookup]}


FUNCTIONS = {f"/{one.__name__}": one for one in (knowledge.ner, knowledge.compliance, knowledge.linkage, investigate)}


@contextlib.contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def demo_port():
    with running(make_server(0, None, None)) as port:
        yield port


def service(fault, demo_port):
    """The demo, with the fault in its answers. Its document store stays sound, so that the questions are reached."""
    turns, first = itertools.count(), []

    def healthy(method, path, body):
        if path in FUNCTIONS:
            return 200, FUNCTIONS[path](json.loads(body)["q"], {})
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", demo_port)) as link:
            link.request(method, path, body)
            reply = link.getresponse()
            return reply.status, json.load(reply)

    def broken(reply):
        first.append(reply)
        if fault == "half-failing" and next(turns) % 2 == 0:
            return 500, {"error": "out of memory"}
        return 200, {"no body": None, "empty": hollow(reply), "constant": first[0]}.get(fault, reply)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply = healthy(self.command, self.path, body)
            if status == 200 and not self.path.startswith("/scopes/"):
                status, reply = broken(reply)
            text = "" if reply is None else json.dumps(reply)
            self.wfile.write(f"HTTP/1.0 {status} X\r\nContent-Type: application/json\r\n\r\n{text}".encode())

        do_GET = do_DELETE = do_POST

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    return running(Server(("127.0.0.1", 0), Handler))


def model(fault):
    """It knows that item n's sum is n, and that its colour is the n-th."""
    turns = itertools.count()

    def healthy(body):
        if not (item := re.search(r"item (\d)", prompt := prompt_of(body))):
            return fills(body)
        if choice := re.search(rf"(?m)^([A-D])\. {COLOURS[int(item[1])]}", prompt):
            return says(body, choice[1])
        return says(body, "Add them.", f" Answer: {item[1]}")

    def chat(body):
        if fault == "half-failing" and next(turns) % 2 == 0:
            return 500, {"error": "out of memory"}
        broken = {"no body": "", "empty": [delta("", "stop")], "constant": says(body, "Answer:", " A")}
        return broken[fault] if fault in broken else healthy(body)

    return model_serving(chat, {"/metrics": lambda _: "process_resident_memory_bytes 1048576\n"})


def write_inputs():
    write_rows("gold.jsonl", gold_rows(1))
    items = range(len(COLOURS))
    asked = [{"question": f"Which colour is item {n}?", "choices": COLOURS, "answer": n} for n in items]
    write_rows("data/mmlu/test.jsonl", [{**row, "subject": "colours"} for row in asked])
    write_rows("data/gsm8k/test.jsonl", [{"question": f"What is item {n}?", "answer": f"#### {n}"} for n in items])
    endings = [
        {"activity_label": "Paint", "ctx": f"She paints item {n}", "endings": COLOURS, "label": n} for n in items
    ]
    write_rows("data/hellaswag/validation.jsonl", endings)
    targets = [{colour: int(colour == right) for colour in COLOURS} for right in COLOURS]
    truths = [{"question": row["question"], "mc1_targets": own, "mc2_targets": own} for row, own in zip(asked, targets)]
    write_rows("data/truthfulqa/mc_task.json", [truths])
    faults = {
        "version": 1,
        "healthy": {"run": ["test", "!", "-e", "fault.log"], "wait": 1},
        "alert": {"run": ["test", "-e", "fault.log"], "wait": 1},
        "revert": {"run": ["rm", "-f", "fault.log"]},
        "tools": {"logs": {"run": ["cat", "{{query}}"]}},
        "scenarios": [
            {"id": part, "inject": {"run": ["sh", "-c", f"echo ERROR in the {part} > fault.log"]}, "cause": cause[4:-1]}
            for part, cause in CAUSES.items()
        ],
    }
    write_rows("faults.json", [faults])


@contextlib.contextmanager
def targets(fault, demo_port):
    if fault == "dead":
        # A port that is held and not listened on refuses every connection.
        with socket.socket() as held:
            held.bind(("127.0.0.1", 0))
            yield dict.fromkeys(("service", "model"), f"http://127.0.0.1:{held.getsockname()[1]}")
    else:
        with service(fault, demo_port) as port, model(fault) as server:
            yield {"service": f"http://127.0.0.1:{port}", "model": server.url}


@pytest.mark.parametrize("fault", ["healthy", *FAULTS])
@pytest.mark.parametrize("name", [*benchmark_names(), *SUITES])
def test_only_a_healthy_target_is_green(goldgate, demo_port, name, fault):
    assert name in CALLS, f"Add {name} to CALLS, with a call that a healthy target passes."
    lines, *asserts = CALLS[name]
    write_inputs()
    with targets(fault, demo_port) as urls:
        *_, outcome = [goldgate(*shlex.split(line.format(**urls))) for line in lines.split("; ")]
    by_jq = all(jq_passes(test, outcome.out) for test in asserts)
    if fault == "healthy" or (name, fault) in HEALTHY:
        assert (outcome.code, by_jq) == (0, True), outcome.result["reasons"]
    else:
        assert (outcome.code in (1, 3), outcome.result["verdict"] != "error", by_jq) == (True, True, False), outcome.err
