"""Exit codes, and the one result that a pipe gets whatever happens."""

import signal
import threading
from pathlib import Path

import pytest

from calling import finish, spawn

SWEEP, INVALID = "20261225-153057-019e85d", "20261225-153055-122097b"
SCORE = "score --gold gold.jsonl --trace runs/trace.jsonl"
PROBE = "probe --gold gold.jsonl --http {service}"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (f"{SCORE} --gates precision=0.6", 0),
        (f"{SCORE} --gates precision=off", 0),
        (f"{SCORE} --gates precision=0.6 --strict", 1),
        (f"{SCORE} --gates no_such_figure=1", 2),
        ("score --gold missing.jsonl", 2),
        ("no-such-command", 2),
        ("run no-such-benchmark", 2),
        ("run scenarios --gold faults.yaml --pipeline team.py:investigate --dry-run", 3),
        ("run compliance --derive-only --out truth.csv", 0),
        (f"compare {INVALID} {INVALID}", 3),
        (f"compare {SWEEP} missing.csv", 2),
        (f"bless {SWEEP}", 2),
        (f"bless {SWEEP} --force-regen", 0),
        (f"bless {INVALID}", 2),
        (f"regrade {INVALID}", 2),
        (f"export {SWEEP} --out sweep.zip", 2),
        (f"report {INVALID}", 0),
        (f"{PROBE} --qid pump", 0),
        (f"{PROBE} --qid valve", 1),
        ("gold check gold.jsonl --corpus corpus.jsonl", 0),
        ("gold check gold.jsonl --strict", 1),
        ("gold check missing.jsonl", 2),
        ("gold freeze gold.jsonl", 0),
        ("gold verify corpus.jsonl", 2),
        ("gold diff gold.jsonl", 0),
        ("gold import gold.jsonl --out copy.jsonl", 0),
        ("gold draft corpus.jsonl --out probes.jsonl", 0),
    ],
)
def test_a_call_ends_with_its_code(call, line, code):
    outcome = call(line)
    assert outcome.code == code, outcome.said


def test_report_flags_write_their_files(call):
    assert call(f"{SCORE} --html r.html --markdown r.md --junit r.xml --redact").code == 1
    for name, mark in (("r.html", "<html"), ("r.md", "precision"), ("r.xml", "<failure")):
        text = Path(name).read_text(encoding="utf-8")
        assert mark in text and "isolates the boiler" not in text


def test_an_invalid_run_fails_closed(call, serve):
    down = f"--gold gold.jsonl --http {serve(lambda _: (500, {}))}"
    outcome = call(f"sweep {down} --rps 100 --duration 0.04")
    result = outcome.result
    assert (outcome.code, result["verdict"], result["validity"], result["pass"]) == (3, "invalid", "INVALID", False)
    assert (result["precision"], result["p95"], result["failed"]) == (None, "unmeasured", 4)
    assert result["diagnoses"][0]["see"] == "ProblemMap/README.md#failed-requests"
    assert call(f"probe {down}").code == 3


def test_a_wrong_call_fails_closed(goldgate):
    outcome = goldgate("sweep", "--rps", "fast")
    result = outcome.result
    assert (outcome.code, result["verdict"], result["precision"], result["p95"]) == (2, "error", None, "unmeasured")


def test_an_interrupted_run_ends_with_130_and_a_result(project, serve):
    asked, over = threading.Event(), threading.Event()

    def never(_):
        asked.set()
        over.wait(60)

    process = spawn("run", "qa", "--gold", "gold.jsonl", "--http", serve(never), cwd=project)
    try:
        assert asked.wait(60)
        process.send_signal(signal.SIGTERM)
    finally:
        outcome = finish(process)
        over.set()
    assert (outcome.code, outcome.result["verdict"]) == (130, "invalid")
