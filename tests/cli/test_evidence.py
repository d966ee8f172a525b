"""A result's level and conditions, grading it again, and its archive."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from calling import ROOT, gold_rows, item, reply, right, write_rows


@pytest.fixture
def sweep(goldgate, serve, gold):
    url = serve(lambda request: reply("blue") if item(request) == 1 else {**right(request), "provider": "small"})
    return lambda *flags: goldgate("sweep", "--gold", gold, "--http", url, "--rps", 1000, "--gates", "p95=off", *flags)


def repacked(source, change):
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(members, manifest)
    with zipfile.ZipFile("changed.zip", "w") as archive:
        for name, content in {**members, "manifest.json": json.dumps(manifest)}.items():
            archive.writestr(name, content)
    return "changed.zip"


def test_levels(goldgate, sweep, serve):
    own = sweep()
    assert (own.result["level"], own.result["publishable"]) == ("deployment", False)
    assert own.result["level_claim"] in own.said and "diagnostic. Publishing needs: the external level" in own.said
    shutil.copy(ROOT / "gold" / "demo" / "gold.jsonl", "copy.jsonl")
    served = goldgate("sweep", "--gold", "copy.jsonl", "--http", serve(lambda _: reply("no")), "--rps", 1000)
    assert served.result["level"] == "contract"
    assert sweep("--publishable").code == sweep("--level", "external").code == 2


def test_conditions_hold_what_the_user_declares(sweep):
    Path("goldgate.yaml").write_text("declare:\n  database: PostgreSQL 16\n  corpus_size: 12000\n")
    done = sweep("--declare", "hardware=2 x A100, 80 GB", "--seed", 7)
    conditions = done.result["conditions"]
    assert conditions["declared"] == {
        "database": "PostgreSQL 16",
        "corpus_size": "12000",
        "hardware": "2 x A100, 80 GB",
    }
    assert (conditions["seed"], conditions["providers"], conditions["records"]) == (7, ["small"], 20)
    for shown in (f"gold {conditions['gold_sha256'][:12]}", "seed 7", conditions["hardware"], "hardware 2 x A100"):
        assert shown in done.said


@pytest.mark.parametrize("declared", ["database=postgres://me:hunter2@db/x", "password=hunter2", "hunter2"])
def test_a_declared_credential_is_refused_and_not_repeated(sweep, declared):
    done = sweep("--declare", declared)
    assert (done.code, "hunter2" in done.said) == (2, False)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_commit_is_the_working_folders(sweep, gold):
    def git(*words):
        settings = ("-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false")
        return subprocess.run(["git", *settings, *words], check=True, capture_output=True, text=True).stdout.strip()

    for words in (("init",), ("add", gold.name), ("commit", "-m", "one")):
        git(*words)
    conditions = sweep().result["conditions"]
    assert (conditions["commit"], conditions["dirty"]) == (git("rev-parse", "HEAD"), False)
    write_rows(gold, gold_rows(10))
    assert f"commit {conditions['commit'][:12]} with changes" in sweep().said


def test_without_a_repository_the_commit_is_that_of_the_ci_job(sweep, monkeypatch):
    monkeypatch.setenv("GITHUB_SHA", "a" * 40)
    assert sweep().result["conditions"]["commit"] == "a" * 40


def test_a_run_of_an_older_grader_is_graded_again_or_compared_with_a_note(goldgate, sweep, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("goldgate.runner.conditions.GRADER_VERSION", "0")
        old = sweep("--k", 3).result
    new = sweep("--k", 3).result["run_id"]
    compared = goldgate("compare", old["run_id"], new, "--rule", "paired")
    assert compared.code == 0 and "graded by version" not in compared.said
    assert goldgate("bless", old["run_id"], "--no-replies").code == 0
    compared = goldgate("compare", "sweep", new, "--rule", "paired")
    assert compared.code == 0 and "graded by version 0" in compared.said and "Bless a new baseline" in compared.said
    trace = Path("runs/trace.jsonl").read_bytes()
    again = goldgate("regrade", old["run_id"]).result
    assert (again["metrics"], again["conditions"]["regraded_from"]) == (old["metrics"], old["run_id"])
    assert again["conditions"]["target"] == old["conditions"]["target"]
    assert Path("runs/trace.jsonl").read_bytes() == trace
    assert goldgate("compare", again["run_id"], new, "--rule", "paired").code == 0
    assert goldgate("regrade", old["run_id"], "--gates", "precision=1").code == 1


def test_grading_again_needs_the_same_gold_and_every_record(goldgate, sweep, gold):
    run = sweep().result["run_id"]
    shutil.copy(gold, "moved.jsonl")
    write_rows(gold, gold_rows(19))
    for command in ("regrade", "export"):
        done = goldgate(command, run)
        assert (done.code, "is not the data that the run used" in done.said) == (2, True)
    assert goldgate("regrade", run, "--gold", "moved.jsonl").code == 0
    records = Path("runs", run, "records.jsonl")
    records.write_text("".join(line for line in records.read_text().splitlines(True) if '"q1"' not in line))
    done = goldgate("regrade", run, "--gold", "moved.jsonl")
    assert (done.code, "has 19 records, but the run made 20" in done.said) == (2, True)


def test_anyone_gets_the_same_figures_from_an_archive(goldgate, sweep, gold, monkeypatch):
    Path("cues.json").write_text("{}")
    result = sweep("--cues", "cues.json", "--header", "Authorization: Bearer hunter2hunter2", "--html", "r.html").result
    assert goldgate("export", result["run_id"], "--out", "there/run.zip").code == 0
    assert goldgate("export", result["run_id"], "--out", "there/run.zip").code == 2
    with zipfile.ZipFile("there/run.zip") as archive:
        assert not any(b"hunter2" in archive.read(name) for name in archive.namelist())
    gold.unlink()
    monkeypatch.chdir("there")
    again = goldgate("regrade", "run.zip")
    assert (again.code, again.result["metrics"], again.result["cells"]) == (0, result["metrics"], result["cells"])
    assert "Every figure is the same" in again.said
    assert sorted(path.name for path in Path().iterdir()) == ["run.zip", "runs"]


def test_a_run_that_had_a_baseline_is_graded_again_and_exported(goldgate, sweep):
    run_id = sweep("--baseline", sweep().result["run_id"], "--tolerance", "p95=off").result["run_id"]
    assert "Every figure is the same." in " ".join(goldgate("regrade", run_id).result["notes"])
    assert goldgate("export", run_id, "--out", "run.zip").code == 0


def test_figures_that_the_records_do_not_give_are_not_exported(goldgate, sweep):
    result = sweep().result
    result["metrics"]["precision"]["value"] = 1
    Path("runs", result["run_id"], "result.json").write_text(json.dumps(result))
    done = goldgate("export", result["run_id"])
    assert (done.code, "precision 1 to 0.9375" in done.said, list(Path().glob("*.zip"))) == (2, True, [])


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda members, _: members.update({"records.jsonl": b""}), "records.jsonl was changed"),
        (lambda members, _: members.pop("records.jsonl"), "is damaged"),
        (lambda _, manifest: manifest.update(schema=2), "Upgrade goldgate"),
        (lambda _, manifest: manifest["data"].update(gold="../../../gold.jsonl"), "is damaged"),
        (lambda members, manifest: (members.update({"../x": b""}), manifest["sha256"].update({"../x": ""})), "damaged"),
    ],
)
def test_a_changed_archive_is_refused(goldgate, sweep, change, said):
    goldgate("export", sweep().result["run_id"], "--out", "run.zip")
    done = goldgate("regrade", repacked("run.zip", change))
    assert (done.code, done.result["pass"], said in done.said) == (2, False, True)
    assert not Path("runs/archives/x").exists()
