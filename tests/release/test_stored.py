"""The files that the first release stored, in tests/stored, still open with today's commands."""

import json
import shutil
import threading
import zipfile
from pathlib import Path

import pytest

from calling import ROOT, read_rows
from model_server import ModelServer, prompt_of, says
from release.pinned import table

BATCH, QA, SWEEP = "20261225-153053-282ac81", "20261225-153055-122097b", "20261225-153057-019e85d"
KILLED = "20261225-153242-3407767"
GOLD_SHA256 = "c7ddbf295464b590ee8d5fc72d424a7f0e5ecf7232a1e47d4899641e917fd7c3"
FIGURES = {"precision": pytest.approx(2 / 3, abs=1e-3), "chr": 1, "under": 0, "over": 0, "samples": 4, "failed": 0}
PIPELINE = ("--gold", "gold.jsonl", "--pipeline", "team.py:answer")
AGENT = ("--gold", "faults.yaml", "--pipeline", "team.py:investigate", "--model", "m1")
LATENCY_COLUMNS = "ts,qid,e2e_ms,retrieval_ms,rerank_ms,llm_ms,guard_ms,knobs,run_id,rps,error,goldgate"
MORE = ROOT / "tests" / "stored" / "more"

pytestmark = pytest.mark.usefixtures("project")


def figures(result):
    return {name: result[name] for name in FIGURES}


def test_the_manifest_holds_the_gold_set_to_its_content(goldgate):
    assert goldgate("gold", "verify", "gold.jsonl").code == 0
    gold = Path("gold.jsonl")
    gold.write_bytes(gold.read_bytes().replace(b"16 bar", b"17 bar"))
    assert goldgate("gold", "verify", "gold.jsonl").code == 1
    changed = goldgate("gold", "diff", "gold.jsonl").out
    assert "pump" in changed and "valve" not in changed
    assert goldgate("run", "qa", *PIPELINE).code == 2


@pytest.mark.parametrize("name", ["every-field.jsonl", "sheet.csv"])
def test_gold_sets_keep_their_hash(goldgate, name):
    assert goldgate("gold", "verify", MORE / name).code == 0


@pytest.mark.parametrize("form", ["html", "markdown", "junit"])
def test_results_are_reported(goldgate, form):
    shown = {SWEEP: "Which valve isolates the boiler?", QA: "the index is down", BATCH: "pass_share"}
    for run, text in shown.items():
        assert text in goldgate("report", run, "--format", form).said.replace("\\", "")
    assert "retrieval" in goldgate("report", MORE / "suite.json", "--format", form).out


@pytest.mark.parametrize("source", [SWEEP, "sweep.zip"])
def test_records_and_archives_give_the_same_figures(goldgate, source):
    if source != SWEEP:
        shutil.rmtree("runs")
        Path("gold.jsonl").unlink()
    result = goldgate("regrade", source).result
    assert figures(result) == FIGURES and result["p95"] == pytest.approx(6.7, abs=0.1)
    assert (result["conditions"]["regraded_from"], result["conditions"]["gold_sha256"]) == (SWEEP, GOLD_SHA256)


@pytest.mark.parametrize("archive", sorted(MORE.glob("archives/*.zip")), ids=lambda path: path.stem)
def test_a_run_of_each_benchmark_is_graded_again_with_the_same_figures(goldgate, archive):
    with zipfile.ZipFile(archive) as packed:
        then = json.loads(packed.read("result.json"))
    now = goldgate("regrade", archive).result
    assert (now["benchmark"], now["verdict"]) == (then["benchmark"], then["verdict"])
    assert now["conditions"]["gold_sha256"] == then["conditions"]["gold_sha256"]
    values = {name: metric["value"] for name, metric in then["metrics"].items()}
    assert {name: now["metrics"][name]["value"] for name in values} == pytest.approx(values)


def test_shards_are_merged(goldgate):
    assert figures(goldgate("merge", MORE / "shards").result) == FIGURES


def test_a_run_is_exported_and_blessed(goldgate):
    assert goldgate("export", SWEEP, "--out", "again.zip").code == 0
    assert figures(goldgate("regrade", "again.zip").result) == FIGURES
    assert goldgate("bless", SWEEP, "--out", "again.csv").code == 0
    assert table("again.csv") == table("gold/baselines/sweep.csv")


def test_the_trace_is_scored_by_its_marker(goldgate):
    score = ("score", "--gold", "gold.jsonl", "--trace", "runs/trace.jsonl")
    assert figures(goldgate(*score).result) == FIGURES
    marker = Path("runs/newest-sweep.json")
    marker.write_bytes(marker.read_bytes().replace(SWEEP.encode(), KILLED.encode()))
    assert goldgate(*score).code == 3


def test_a_new_sweep_adds_rows_of_the_same_shape(goldgate):
    new = goldgate("sweep", *PIPELINE, "--rps", 20, "--duration", 0.2).result["run_id"]
    trace = [json.loads(line) for line in Path("runs/trace.jsonl").read_bytes().splitlines()]
    records = read_rows(Path("runs", new, "records.jsonl"))
    for row in trace[4:] + records:
        assert all(type(row[key]) is type(value) for key, value in trace[0].items()), row
    assert Path("runs/latency.csv").read_text(encoding="utf-8").startswith(LATENCY_COLUMNS)
    assert [*table(Path("runs", new, "scores.csv"))[0]][:6] == [*table(Path("runs", SWEEP, "scores.csv"))[0]]
    assert json.loads(Path("runs/newest-sweep.json").read_bytes())["run_id"] == new
    for rows in (trace, table("runs/latency.csv")):
        assert [row["run_id"] for row in rows] == [SWEEP] * 4 + [new] * 4
        assert {row["qid"] for row in rows[4:]} == {"pump", "valve", "site", "owner"}


@pytest.mark.parametrize(
    ("call", "samples"),
    [
        (["qa", "--resume"], 4),
        (["qa", "--checkpoint", "qa.checkpoint"], 4),
        (["retrieval", "--resume"], 3),
        (["time-to-answer", "--corpus", "corpus.jsonl", "--resume"], 3),
    ],
)
def test_a_checkpoint_is_resumed(goldgate, monkeypatch, call, samples):
    shutil.copytree(MORE / "checkpoints", "runs/checkpoints", dirs_exist_ok=True)
    shutil.copy(MORE / "qa.checkpoint", ".")
    monkeypatch.setenv("TEAM_DOWN", "pump")  # Asking that question again would now fail.
    resumed = goldgate("run", *call, *PIPELINE).result
    assert (resumed["resumed"], resumed["retried"]) == (samples - 1, 1)
    assert (resumed["validity"], resumed["samples"], resumed["failed"]) == ("VALID", samples, 0)


def test_an_academic_test_goes_on_by_itself(goldgate):
    shutil.copytree(MORE / "checkpoints", "runs/checkpoints", dirs_exist_ok=True)
    try:
        server = ModelServer(lambda body: says(body, "Answer: 4"), port=18437)
    except OSError:
        pytest.skip("the port that the checkpoint names is in use")
    with server:
        threading.Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
        try:
            result = goldgate("run", "gsm8k", *server.flags, "--data-dir", "data").result
        finally:
            server.shutdown()
    assert ["What is 2 and 2?" in prompt_of(body) for body in server.asked] == [True]
    assert (result["resumed"], result["retried"], result["accuracy"]) == (1, 1, 1)


def test_the_baseline_is_compared_with_the_scores_of_a_run(goldgate):
    same = goldgate("compare", "gold/baselines/sweep.csv", SWEEP).result
    assert same["pass"] and {"p95", "precision"} <= {row["metric"] for row in same["guard"]}
    assert {(row["stratum"], row["baseline"]) for row in same["paired"]} == {(None, 0.75), ("limits", 1), ("tags", 0.5)}
    scores = Path("runs", SWEEP, "scores.csv")
    scores.write_bytes(scores.read_bytes().replace(b",correct,1", b",correct,0"))
    assert goldgate("compare", "gold/baselines/sweep.csv", SWEEP).result["got_worse"] == 3


def test_the_baseline_gates_a_new_sweep(goldgate):
    sweep = ("sweep", *PIPELINE, "--rps", 20, "--duration", 0.2, "--tolerance", "p95=off", "--gates", "precision=0.5")
    baseline = "gold/baselines/sweep.csv"
    result = goldgate(*sweep, "--baseline", baseline).result
    assert (result["verdict"], result["regressions"], result["breaches"]) == ("pass", 0, 0)
    assert (None, 0.75) in {(row["stratum"], row["baseline"]) for row in result["paired"]}


def test_the_index_is_used_as_it_is(goldgate):
    pytest.importorskip("sqlite3")
    listed = goldgate("history", "--json")
    verdicts = {run["run_id"]: run["verdict"] for run in listed.result["runs"]}
    assert verdicts == {BATCH: "pass", QA: "invalid", SWEEP: "fail", KILLED: "invalid"}
    assert not listed.err


def test_the_review_sheet_is_taken_back(goldgate):
    sheet = Path("runs", BATCH, "review.csv")
    sheet.write_bytes(sheet.read_bytes().replace(b"full-disk,1,,,", b"full-disk,1,fail,Ana,"))
    result = goldgate("review", BATCH, "--verdicts", sheet).result
    assert (result["verdict"], result["pass_share"], result["agreement"]) == ("fail", 0, 0)


def test_the_journal_is_reverted_and_the_plan_resumed(goldgate):
    resumed = goldgate("run", "scenarios", *AGENT, "--trials", 2, "--trials-needed", 1, "--resume")
    assert KILLED in resumed.said
    assert (resumed.result["blocked"], resumed.result["pass_share"]) == (1, 1)
    assert not Path("fault.log").exists() and not Path("runs/fault-in-place.json").exists()
