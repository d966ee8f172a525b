"""The loop over cases: several at a time, waiting for a busy service, and giving up on a dead one."""

import json
import threading
from collections import Counter
from pathlib import Path

import pytest

from calling import gold_rows, item, read_rows, reply, right, write_rows
from goldgate.load.open_loop import Clock
from model_server import model_serving, says

PATIENCE = 20


def busy(status=429, **headers):
    fields = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: 0\r\n{fields}\r\n".encode()


def sends(data):
    return lambda file: file.write(data)


@pytest.fixture
def now(monkeypatch):
    """The loop's waits pass at once, and are added up in `now[0]`."""
    now = [0.0]
    clock = Clock(now=lambda: now[0], sleep=lambda seconds: now.__setitem__(0, now[0] + max(seconds, 1e-6)))
    monkeypatch.setattr("goldgate.runner.each_case.PACING_CLOCK", clock)
    return now


@pytest.fixture
def qa(goldgate, gold, serve):
    """`answer` also gets the number of the request, from 1. `qa.asked` has the items of the last run."""

    def answer(request):
        run.asked.append(item(request))
        return run.answer(request, len(run.asked))

    def run(answer, *flags):
        run.asked, run.answer = [], answer
        return goldgate("run", "qa", "--gold", gold, "--http", url, *flags)

    url = serve(answer)
    return run


@pytest.fixture
def hang():
    over = threading.Event()
    yield lambda *_: over.wait(PATIENCE) and {}
    over.set()


def mixed(request, _=None):
    return right(request) if item(request) % 7 else reply("It is 7.", ["d7"])


def untimed(result):
    figures = {name: metric for name, metric in result["metrics"].items() if metric["unit"] != "ms"}
    scores = Path("runs", result["run_id"], "scores.csv").read_text()
    return figures, result["misses"], [row["qid"] for row in result["questions"]], scores


def test_several_at_a_time_give_the_result_of_one_at_a_time(qa):
    alone, last_came = qa(mixed).result, threading.Event()

    def first_ends_last(request, number):
        if number == 20:
            last_came.set()
        return mixed(request) if number > 3 or last_came.wait(PATIENCE) else (500, {})

    together = qa(first_ends_last, "--concurrency", 4).result
    assert untimed(together) == untimed(alone) and together["accuracy"] == 0.9


def test_a_function_is_called_several_at_a_time_within_max_in_flight(goldgate, gold):
    source = "import threading\nall_in = threading.Barrier(4, timeout=20)\n"
    Path("rag.py").write_text(source + f"def answer(q, knobs):\n    all_in.wait()\n    return {reply('x')}")
    flags = "--pipeline", "rag.py:answer", "--concurrency", 9, "--max-in-flight", 4
    result = goldgate("run", "qa", "--gold", gold, *flags).result
    assert (result["samples"], result["failed"]) == (20, 0)


@pytest.mark.parametrize("transport", ["urllib", "selector"])
@pytest.mark.parametrize("name", ["qa", "time-to-answer"])
def test_a_slow_side_service_holds_up_no_other_question(goldgate, gold, serve, name, transport):
    searches, answers, others_done = [], [], threading.Event()

    def search(request):
        searches.append(item(request))
        return {"contexts": ["text"]} if item(request) != searches[0] or others_done.wait(PATIENCE) else (500, {})

    def answer(request):
        answers.append(item(request))
        if len(answers) == 3:
            others_done.set()
        return right(request)

    write_rows(gold, [row | {"context_sources": ["docs"]} for row in gold_rows(4)])
    url = serve(search)
    Path("goldgate.json").write_text(
        json.dumps({"qa": {"context_sources": {"docs": url}}, "time-to-answer": {"search": url}})
    )
    flags = "--http", serve(answer), "--concurrency", 2, "--transport", transport
    result = goldgate("run", name, "--gold", gold, *flags).result
    assert (result["failed"], result["accuracy"], answers[-1]) == (0, 1, searches[0])


def test_the_pace_spaces_the_starts_at_any_concurrency(qa, now):
    qa(mixed, "--concurrency", 3, "--pace", 15, "--limit", 4)
    assert (len(qa.asked), now[0]) == (4, pytest.approx(45))


def test_latency_is_compared_only_at_the_same_concurrency(qa, goldgate):
    goldgate("bless", qa(mixed).result["run_id"], "--out", "b.csv")
    flags = "--baseline", "b.csv", "--concurrency", 2
    outcome = qa(mixed, *flags)
    assert outcome.code == 2 and "concurrency 1" in outcome.said
    assert qa(mixed, *flags, "--tolerance", "p95=off").code == 0
    released = json.loads(Path("b.meta.json").read_text())
    del released["conditions"]["settings"]["concurrency"]
    Path("b.meta.json").write_text(json.dumps(released))
    assert "p95" in {row["metric"] for row in qa(mixed, *flags).result["guard"]}


@pytest.mark.parametrize(
    ("refusal", "waited"),
    [(busy(Retry_After=40), 40), (busy(503, Retry_After=7), 7), (busy(retry_after_ms=250), 0.25), (busy(503), 0.1)],
)
def test_a_busy_service_is_asked_again_after_its_wait(qa, now, refusal, waited):
    times = []
    outcome = qa(lambda request, n: times.append(now[0]) or (sends(refusal) if n == 3 else right(request)))
    result = outcome.result
    assert (outcome.code, result["validity"], result["samples"], result["failed"]) == (0, "VALID", 20, 0)
    assert (qa.asked[3], times[3] - times[2]) == (qa.asked[2], pytest.approx(waited, abs=0.001))
    assert result["conditions"]["retried_requests"] == 1 and "Retried 1 request" in outcome.said


def test_the_wait_is_in_no_reply_time(goldgate, gold, serve):
    refusals = iter([sends(busy(retry_after_ms=50))])
    url = serve(lambda request: next(refusals, None) or right(request))
    run = goldgate("run", "qa", "--gold", gold, "--http", url, "--limit", 2, "--concurrency", 2).result["run_id"]
    first, second = sorted(row["ts"] for row in read_rows(Path("runs", run, "records.jsonl")))
    assert second - first > 0.04  # A record's time counts from its `ts`.


def test_a_rate_limit_slows_the_run_to_its_rate(qa, gold, now):
    write_rows(gold, gold_rows(150))
    lock, bucket = threading.Lock(), {"tokens": 3.0, "at": 0.0}

    def ten_a_second(request, _):
        with lock:
            tokens = min(3, bucket["tokens"] + 10 * (now[0] - bucket["at"]))
            bucket.update(tokens=tokens - (tokens >= 1), at=now[0])
        return right(request) if tokens >= 1 else sends(busy(Retry_After=1))

    result = qa(ten_a_second, "--concurrency", 16).result
    # With no slowing down, about two requests would be turned away for each that is answered.
    assert result["failed"] == 0 and result["conditions"]["retried_requests"] < 100 and now[0] < 1.25 * 15


def test_one_question_that_is_always_turned_away_fails_alone(qa, now):
    outcome = qa(lambda request, _: sends(busy(Retry_After=2)) if item(request) == 4 else right(request))
    assert (outcome.result["failed"], Counter(qa.asked)[4], len(qa.asked)) == (1, 11, 30)
    assert "retried 10 times; Retry-After is 2 s" in outcome.said


@pytest.mark.parametrize(
    ("refusal", "requests", "seconds", "said"),
    [
        (busy(503), 4 + 4, 1, '5 requests in a row failed with "http 503"'),
        (busy(429), 4 + 4, 1, "--pace 15"),
        (busy(Retry_After=1), 11 + 4, 11, '5 requests in a row failed with "http 429"'),
        (busy(Retry_After=200), 2 + 4, 1001, "Retry-After is 3 min 20 s"),
        (busy(Retry_After=3600), 1, 0.001, "asks to wait 1 h"),
    ],
)
def test_a_service_that_is_only_ever_busy_is_given_up_on(qa, now, refusal, requests, seconds, said):
    outcome = qa(lambda *_: sends(refusal))
    assert (outcome.code, len(qa.asked)) == (3, requests) and now[0] < seconds
    assert said in outcome.said and "add --resume" in outcome.said


def test_benchmarks_of_load_and_speed_never_retry(goldgate, gold, serve, now):
    asked = []
    url = serve(lambda request: asked.append(request) or sends(busy(Retry_After=0)))
    assert goldgate("run", "smoke", "--http", url, "--endpoints", "/health").code == 1
    swept = goldgate("sweep", "--gold", gold, "--http", url, "--rps", 200, "--duration", 0.04).result
    assert (swept["failed"], len(asked)) == (8, 9)


def test_a_greeting_is_retried_and_a_measured_request_is_not(goldgate):
    refusals = iter([busy(Retry_After=0)] * 6)
    with model_serving(lambda _: busy(Retry_After=0)) as server:
        server.greeting = lambda body: next(refusals, None) or says(body, "Red")
        result = goldgate("run", "latency", *server.flags, "--sequence-lengths", 16, "--num-iterations", 2).result
        assert (result["conditions"]["retried_requests"], result["failed"], len(server.asked)) == (6, 2, 2)
        result = goldgate("run", "warmup_analysis", *server.flags, "--num-iterations", 8).result
        assert (result["failed"], len(server.asked)) == (8, 10)


def test_a_plugin_gets_retries_and_keeps_its_own_settings(goldgate, write, brevity, gold, serve, now):
    write(
        "brevity.py",
        brevity.replace("    max_words:", '    concurrency: str = "low"\n    fail_fast: int = 3\n    max_words:'),
    )
    refusals = iter([sends(busy(Retry_After=9))])
    call = "run", "brevity.py", "--gold", gold, "--concurrency", "high", "--http"
    result = goldgate(*call, serve(lambda request: next(refusals, None) or right(request))).result
    assert (result["pass"], result["failed"], result["conditions"]["settings"]["concurrency"]) == (True, 0, "high")
    assert goldgate(*call, serve(lambda _: (500, {}))).result["samples"] == 5
    suite = write("s.yaml", "benchmarks: [qa, brevity]")
    assert goldgate("run", suite, "--plugins", *call[1:], serve(right), "--fail-fast", 2, "--limit", 2).code == 0


@pytest.mark.parametrize(("concurrency", "most"), [(1, 5), (8, 16)])
def test_a_hung_service_is_given_up_on_and_the_run_resumes(qa, gold, hang, concurrency, most):
    write_rows(gold, gold_rows(60))
    qa(lambda request, n: right(request) if n <= 10 else (500, {}))
    outcome = qa(hang, "--resume", "--timeout", 0.03, "--concurrency", concurrency)
    assert outcome.code == 3 and 5 <= outcome.result["failed"] <= most
    assert 'in a row failed with "timeout"' in outcome.result["reasons"][0]
    result = qa(lambda request, _: right(request), "--resume", "--concurrency", 3).result
    assert (result["pass"], result["resumed"], result["samples"], len(set(qa.asked))) == (True, 10, 60, 50)


def test_a_hung_source_is_given_up_on(qa, gold, serve, hang):
    write_rows(gold, [row | {"context_sources": ["docs"]} for row in gold_rows()])
    Path("goldgate.json").write_text(
        json.dumps({"qa": {"context_sources": {"docs": {"http": serve(hang), "timeout": 0.01}}}})
    )
    outcome = qa(mixed)
    assert (outcome.code, len(qa.asked)) == (3, 5) and "5 requests in a row to http" in outcome.said


@pytest.mark.parametrize(
    ("answer", "flags"),
    [
        (lambda request, n: (500 + n % 2, {}), ()),
        (lambda request, n: (500, {}) if n % 5 else right(request), ()),
        (lambda request, n: (500, {}), ("--max-error-rate", 1)),
        (lambda request, n: (500, {}) if n < 7 else right(request), ("--max-error-rate", 0.3)),
    ],
)
def test_other_failures_do_not_stop_the_run(qa, answer, flags):
    assert qa(answer, *flags).result["samples"] == 20


def test_missing_predictions_do_not_stop_the_run(goldgate, gold):
    write_rows(gold, gold_rows(450))
    rows = write_rows("p.jsonl", [{"qid": "q1", "answer": "1001"}])
    assert goldgate("run", "qa", "--gold", gold, "--predictions", rows, "--fail-fast").result["failed"] == 449
