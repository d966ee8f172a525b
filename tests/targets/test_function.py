"""A pipeline function, well or badly behaved, in its child process."""

import os
import socket
import sys

import pytest

from goldgate.core.case import Case
from goldgate.core.errors import InputError
from goldgate.load import open_loop
from goldgate.targets.function import FunctionService
from targets.asking import ask, collect, said, settings
from targets.servers import PATIENCE

PIPELINE = """
import dataclasses, os, re, socket, subprocess, sys, threading

@dataclasses.dataclass
class Answer:
    claim: str
    citations: set

def reply(claim):
    return {"answer_json": Answer(claim, {"d1"}), "retrieved_ids": ("d1",)}

together = threading.Barrier(8)

def plain(question, knobs):
    return reply(eval(question))

async def coroutine(question, knobs):
    import asyncio
    await asyncio.sleep(0)
    return reply(eval(question))

def one_argument(question): ...

def with_fields(question, knobs, fields):
    return reply(repr((knobs, fields)))

def with_a_default(question, knobs, fields="its own"):
    return reply(repr((knobs, fields)))
"""


@pytest.fixture
def start(tmp_path, cleanup, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def start(name="pipeline.py:plain", files=None, **values):
        for path, text in (files or {"pipeline.py": PIPELINE}).items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_text(text)
        config = settings(pipeline=name, **values)
        service = FunctionService(config.pipeline, config)
        cleanup.callback(service.close)
        service.start(0)
        return service

    return start


@pytest.mark.parametrize("function", ["plain", "coroutine"])
def test_replies_and_failures(start, monkeypatch, capfd, function):
    monkeypatch.setenv("MODEL_API_KEY", "sk-0123456789abcdef")
    service = start(f"pipeline.py:{function}", max_reply_mb=0.01)
    assert ask(service, "knobs['text']", knobs={"text": "压力\n\u2028"}).reply.claim == "压力\n\u2028"
    for question, expected in [
        ("print('noise') or os.write(1, b'reply 1 {}') and 'quiet'", "quiet"),
        ("sys.stdin.read() or 'no input'", "no input"),
        ("1 / 0", "exception: ZeroDivisionError"),
        ("sys.exit(4)", "exception: SystemExit"),
        ("int(os.environ['MODEL_API_KEY'])", "exception: ValueError"),
        ("int(os.environ.setdefault('LATE_KEY', 'from-dotenv-0123456789'))", "exception: ValueError"),
        ("int(os.environ.setdefault('DATABASE_URL', 'postgres://me:0123456789@db/x'))", "exception: ValueError"),
        ("object()", "bad reply: the function's result is not JSON"),
        ("float('nan')", "bad reply: the reply holds NaN"),
        ("None", "bad reply: the reply has no answer"),
        ("'x' * 20000", "too large"),
    ]:
        text = said(ask(service, question))
        assert text.startswith(expected)
        assert "0123456789" not in text
    printed = capfd.readouterr()
    assert printed.out == ""
    assert "noise" in printed.err


def test_calls_overlap_and_one_that_hangs_delays_no_other(start):
    service = start()
    assert ask(service, "threading.Event().wait()", timeout=0.05).failure.cause == "timeout"
    for ticket in range(-8, 0):
        service.submit(ticket, Case("q", "together.wait()"), {})
    assert sorted(arrival.outcome.claim for arrival in collect(service, 8).values()) == list("01234567")


def test_calls_that_have_not_ended_count_against_max_in_flight(start):
    service = start(max_in_flight=1)
    assert [said(ask(service, "'one'")) for _ in range(2)] == ["one"] * 2
    assert ask(service, "threading.Event().wait()", timeout=0.05).failure.cause == "timeout"
    assert said(ask(service, "'two'")).startswith("not sent: 1 in flight is the most that --max-in-flight allows")


def test_a_crash_fails_what_was_in_flight_and_the_next_request_gets_a_new_process(start):
    service = start()
    service.submit(-1, Case("q", "threading.Event().wait()"), {})
    service.submit(-2, Case("q", "os._exit(7)"), {})
    outcomes = {str(arrival.outcome) for arrival in collect(service, 2).values()}
    assert outcomes == {"crash: the pipeline's process exited with code 7"}
    assert said(ask(service, "'back'")) == "back"


def test_a_function_that_holds_the_lock_blocks_no_send_and_is_ended(start):
    service = start()
    pid = int(said(ask(service, "os.getpid()")))
    assert ask(service, "re.match('(a+)+b', 'a' * 99)", timeout=0.1).failure.cause == "timeout"
    # More than a pipe holds, so a write in the caller's thread would never return.
    assert ask(service, "x" * 1_000_000, timeout=0.05).failure
    service.close()
    if os.name == "posix":
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_neither_hides_a_crash_nor_outlives_the_run(start):
    service = start()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        link = f"socket.create_connection({listener.getsockname()})"
        record = ask(service, f"(lambda link: os._exit(7) if os.fork() else link.recv(1))({link})")
        assert record.failure.cause == "crash"
        with listener.accept()[0] as worker:
            worker.settimeout(PATIENCE)
            assert worker.recv(1) == b""


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("app/main.py:f", {"app/main.py": "from sibling import plain as f", "app/sibling.py": PIPELINE}),
        ("app/m.py:f", {"app/__init__.py": "", "app/m.py": "from .b import plain as f", "app/b.py": PIPELINE}),
        ("app.b:plain", {"app/__init__.py": "", "app/b.py": PIPELINE}),
    ],
)
def test_the_function_imports_its_neighbours(start, name, files):
    assert said(ask(start(name, files), "'found'")) == "found"


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("pipeline.py", "", "as in pipeline.py:answer"),
        ("absent.py:f", "", "no such file"),
        ("pipeline.py:plian", PIPELINE, 'Did you mean "plain"'),
        ("pipeline.py:one_argument", PIPELINE, "two arguments"),
        ("pipeline.py:f", "\nimport absent_package", "ModuleNotFoundError at pipeline.py, line 2"),
        ("pipeline.py:f", "import os; os._exit(9)", "exited with code 9 while loading"),
    ],
    ids=lambda value: value[:24],
)
def test_a_function_that_cannot_be_loaded_is_an_input_error(start, name, source, message):
    with pytest.raises(InputError, match=message):
        start(name, {"pipeline.py": source})


LAZILY_ANNOTATED = """
import dataclasses, functools, os, typing
if typing.TYPE_CHECKING:
    from absent import Knobs

@dataclasses.dataclass
class Answer:
    claim: str
    citations: list[Knobs]

def plain(question: str, knobs: Knobs) -> Knobs:
    return {"answer_json": Answer(question, []), "retrieved_ids": []}

def stub_only(question: os.OnlyInStubs, knobs: len[int]):
    return plain(question, knobs)

class Rag:
    async def __call__(self, question, knobs: Knobs | None):
        return plain(question, knobs)

instance, partial = Rag(), functools.partial(plain)
wrapped = functools.wraps(plain)(lambda *arguments: plain(*arguments))

def one_argument(question: Knobs): ...
"""
lazy_annotations = pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated on import")


@lazy_annotations
@pytest.mark.parametrize("name", ["plain", "stub_only", "instance", "partial", "wrapped"])
def test_annotations_are_never_evaluated(start, name):
    assert said(ask(start(f"rag.py:{name}", {"rag.py": LAZILY_ANNOTATED}), "hello")) == "hello"


@lazy_annotations
def test_an_annotation_does_not_hide_a_wrong_signature(start):
    with pytest.raises(InputError, match="two arguments"):
        start("rag.py:one_argument", {"rag.py": LAZILY_ANNOTATED})


@pytest.mark.parametrize(
    ("name", "fields"),
    [("with_fields", {"tenant": "acme", "qid": "q1", "category": ""}), ("with_a_default", "its own")],
)
def test_it_gets_the_request_and_if_it_needs_them_the_rows_fields(start, name, fields):
    service = start(f"pipeline.py:{name}", request={"index": "{{tenant}}-docs"})
    case = Case("q1", "Why?", answer_any=("42",), extra={"tenant": "acme"})
    assert said(open_loop.ask(service, case, {"k": 3}, PATIENCE)) == repr(({"k": 3, "index": "acme-docs"}, fields))
