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
    return [*map(Path, [*names, "gold/baselines/qa.replies.jsonl"]), *sorted(Path("runs", run).iterdir())]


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


@pytest.mark.parametrize("name", ["questions", "questions.dat", "questions.md"])
def test_and_in_a_call_that_does_not_know_it_for_one(goldgate, run, name):
    before = write_rows(name, gold_rows()).read_bytes()
    for call in (
        ("sweep", f"--glod={name}", "--markdown", name),
        ("sweep", "--config", name, "--markdown", name),
        ("sweep", "--command", f"sh {name}", "--markdown", name),
        ("report", run, "--out", name),
        ("export", run, "--force", "--out", name),
    ):
        assert (goldgate(*call).code, Path(name).read_bytes()) == (2, before), call


@pytest.mark.parametrize("flag", ["--verdict-store", "--checkpoint"])
def test_nor_one_that_the_call_is_about_to_make(goldgate, qa, flag):
    assert (goldgate(*qa, flag, "kept", "--html", "./kept").code, Path("kept").exists()) == (2, False)


@pytest.mark.parametrize("command", ["import gold.jsonl", "draft corpus.jsonl"])
def test_a_new_gold_set_is_not_forced_over_a_stored_file(goldgate, qa, run, command):
    write_rows("corpus.jsonl", [{"id": "d1", "title": "Pump", "text": "The pump's limit is 16.2 bar at sea level."}])
    verdicts = [{"key": "a1", "verdict": "yes", "by": "Ana", "schema": 1}]
    stores = [write_rows(name, verdicts) for name in ("gold.verdicts.jsonl", "ours.jsonl")]
    goldgate(*qa, "--checkpoint", "saved.jsonl")
    call = ("gold", *command.split(), "--force", "--out")
    for path in [*stores, Path("saved.jsonl"), *(path for path in stored(run)[1:] if path.suffix == ".jsonl")]:
        before = path.read_bytes()
        assert (goldgate(*call, path).code, path.read_bytes()) == (2, before), path
    assert [goldgate(*call, "new.jsonl").code for _ in range(2)] == [0, 0]


def test_a_baseline_is_not_forced_over_files_that_only_have_its_names(goldgate, run):
    files = {Path("mine.csv"): "question,must_all\nWhy?,so\n", Path("mine.meta.json"): '{"owner": "Ana"}'}
    for file in reversed(files):
        file.write_text(files[file])
        assert (goldgate("bless", run, "--out", "mine.csv", "--force-regen").code, file.read_text()) == (2, files[file])
    for damaged in ("gold/baselines/qa.csv", "gold/baselines/qa.meta.json"):
        Path(damaged).write_text("<<<<<<< HEAD\n")
        assert goldgate("bless", run, "--force-regen").code == 0


def test_nor_where_the_run_is_about_to_store_its_own(goldgate, qa, run):
    assert (goldgate("sweep", "--html", "runs/trace.jsonl").code, Path("runs/trace.jsonl").exists()) == (2, False)
    assert goldgate("bless", run, "--out", f"runs/{run}/scores.csv", "--force-regen").code == 2


@pytest.mark.parametrize("flag", FLAGS)
def test_an_earlier_report_is_replaced_whatever_its_name_and_however_the_call_fails(goldgate, qa, flag):
    for wrong in (
        (*qa, "--limt", 1),
        ("run", "qaa"),
        ("regrade", "none"),
        ("swep",),
        ("review", "none", "--verdits", "sheet.csv"),
        (*qa, FLAGS[FLAGS.index(flag) - 1], "gold.jsonl"),
    ):
        assert goldgate(*qa, flag, "report.txt").code == 0 and "PASS" in Path("report.txt").read_text(encoding="utf-8")
        assert goldgate(*wrong, flag, "report.txt").code == 2
        assert "ERROR" in Path("report.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["qa", "all.yaml"])
def test_so_is_one_that_is_pinned_in_a_configuration_with_a_fault(goldgate, qa, name):
    Path("all.yaml").write_text("name: all\nbenchmarks: [qa]\n")
    pinned = f"{Path(name).stem}: {{html: report.html}}\n"
    for fault, verdict in (("", "PASS"), ("timeot: 5", "ERROR")):
        Path("goldgate.yaml").write_text(pinned + fault)
        goldgate("run", name, *qa[2:])
        assert f"<title>{verdict} " in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("wrong", ["none", "--format=pdf"])
def test_report_leaves_no_earlier_one_when_it_fails(goldgate, run, wrong):
    assert goldgate("report", run, "--out", "report.md").code == 0
    assert (goldgate("report", wrong, "--out", "report.md").code, Path("report.md").read_text()) == (2, "")


def test_another_tools_report_and_an_earlier_archive_are_still_replaced(goldgate, qa, run):
    Path("junit.xml").write_text("<testsuites/>")
    assert goldgate(*qa, "--junit", "junit.xml").code == 0 and "goldgate" in Path("junit.xml").read_text(
        encoding="utf-8"
    )
    Path("run.zip").write_text("not yet an archive")
    assert [goldgate("export", run, "--out", "run.zip", "--force").code for _ in range(2)] == [0, 0]
