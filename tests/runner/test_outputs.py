"""No output replaces an input or a stored file, and no old report survives to show a stale pass."""

import os
from pathlib import Path

import pytest

from calling import gold_rows, right, write_rows

FLAGS = ("--html", "--markdown", "--junit")


@pytest.fixture
def qa(gold, serve):
    return "run", "qa", "--gold", gold, "--http", serve(right), "--limit", 2


@pytest.fixture
def run(goldgate, qa):
    """A run's id, with a baseline and a configuration beside it."""
    Path("goldgate.yaml").write_text("timeout: 30")
    run_id = goldgate(*qa).result["run_id"]
    assert goldgate("bless", run_id).code == 0
    return run_id


def stored(run):
    names = ["gold.jsonl", "goldgate.yaml", "gold/baselines/qa.csv", "gold/baselines/qa.meta.json"]
    return [
        Path(name)
        for name in [*names, f"runs/{run}/result.json", f"runs/{run}/records.jsonl", f"runs/{run}/scores.csv"]
    ]


def test_no_command_writes_over_a_stored_file(goldgate, qa, run):
    for number, path in enumerate(stored(run)):
        before, flag = path.read_bytes(), FLAGS[number % 3]
        for call in (
            (*qa, flag, path),
            ("sweep", "--glod", "gold.jsonl", flag, path),
            ("run", "qaa", flag, path),
            ("compare", run, run, flag, path),
            ("regrade", run, flag, path),
            ("report", run, "--out", path),
            ("export", run, "--force", "--out", path),
        ):
            assert (goldgate(*call).code, path.read_bytes()) == (2, before), call


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nor_through_a_link(goldgate, qa, run, link):
    for number, path in enumerate(stored(run)):
        before = path.read_bytes()
        link(path.resolve(), f"{number}.html")
        call = goldgate(*qa, "--html", f"{number}.html")
        assert (call.code, path.read_bytes()) == (2, before) and "is left as it is" in call.said


def test_an_input_is_kept_whatever_its_name(goldgate, serve):
    before = write_rows("questions.md", gold_rows()).read_bytes()
    Path("goldgate.yaml").write_text("sweep: {gold: questions.md}")
    call = goldgate("sweep", "--http", serve(right), "--markdown", "./questions.md")
    assert (call.code, Path("questions.md").read_bytes()) == (2, before) and "is an input of this call" in call.said


def test_nor_where_the_run_is_about_to_store_its_own(goldgate, qa, run):
    assert (goldgate("sweep", "--html", "runs/trace.jsonl").code, Path("runs/trace.jsonl").exists()) == (2, False)
    assert goldgate("bless", run, "--out", f"runs/{run}/scores.csv", "--force-regen").code == 2


@pytest.mark.parametrize("flag", FLAGS)
def test_an_earlier_report_is_replaced_whatever_its_name_and_however_the_call_fails(goldgate, qa, flag):
    for wrong in (
        (*qa, "--limt", 1),
        ("run", "qaa"),
        ("regrade", "none"),
        (*qa, FLAGS[FLAGS.index(flag) - 1], "gold.jsonl"),
    ):
        assert goldgate(*qa, flag, "report.txt").code == 0 and "PASS" in Path("report.txt").read_text(encoding="utf-8")
        assert goldgate(*wrong, flag, "report.txt").code == 2
        assert "ERROR" in Path("report.txt").read_text(encoding="utf-8")


def test_another_tools_report_and_an_earlier_archive_are_still_replaced(goldgate, qa, run):
    Path("junit.xml").write_text("<testsuites/>")
    assert goldgate(*qa, "--junit", "junit.xml").code == 0 and "goldgate" in Path("junit.xml").read_text(
        encoding="utf-8"
    )
    assert [goldgate("export", run, "--out", "run.zip", "--force").code for _ in range(2)] == [0, 0]
