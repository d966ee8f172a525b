import json
import shutil
from pathlib import Path

import pytest

from calling import gold_rows, item, read_rows, right, serving, write_rows
from goldgate.cli.main import main
from planted import guess, refusal

ACCURACY = ("precision", "chr", "under", "over", "recall@k", "samples", "answered", "refused", "coverage")


def flawed(request):
    return {3: guess, 10: guess, 7: refusal}.get(item(request), right)(request)


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """One sweep as three shards and as one process, made where their gold set then vanishes."""
    folder = tmp_path_factory.mktemp("ran")
    gold = write_rows(folder / "elsewhere.jsonl", gold_rows())
    with serving(flawed) as url:
        call = ["sweep", "--gold", gold, "--http", url, "--rps", "400,800", "--warmup", 1, "--gates", "under=0.25"]
        for name, more in {"whole": [], **{f"shards/{n}": ["--shard", f"{n}/3"] for n in (1, 2, 3)}}.items():
            main([*map(str, call), *more, "--runs-dir", str(folder / name)])
    gold.unlink()
    return folder


@pytest.fixture
def merge(goldgate, gold, ran):
    shutil.copytree(ran / "shards", "shards")
    return lambda *words: goldgate("merge", *(words or ["shards"]), "--gold", gold)


def file_of(shard, name):
    return next(Path(f"shards/{shard}").glob(f"*/{name}"))


def alter(shard, change):
    content = json.loads(file_of(shard, "result.json").read_text())
    change(content)
    file_of(shard, "result.json").write_text(json.dumps(content))


def test_merged_shards_have_the_figures_of_one_process(merge, goldgate, ran):
    whole = json.loads(next(ran.glob("whole/*/result.json")).read_text())
    outcome = merge()
    assert outcome.code == 0 and 0.8 < whole["precision"] < 1 and whole["under"] == 0.25
    for result in (outcome.result, goldgate("score", "--gates", "under=0.25").result):
        assert {key: result["metrics"][key] for key in ACCURACY} == {key: whole["metrics"][key] for key in ACCURACY}
        assert result["pass"]
    assert len(outcome.result["conditions"]["shards"]) == 3


def test_percentiles_come_from_the_records(merge):
    for shard in (1, 2, 3):
        rows = read_rows(file_of(shard, "records.jsonl"))
        write_rows(file_of(shard, "records.jsonl"), [{**row, "e2e_ms": 10 ** (shard + 1)} for row in rows])
    outcome = merge()
    assert (outcome.code, outcome.result["p50"], outcome.result["p95"]) == (1, 1000, 10_000)


def test_gates_can_be_changed(merge):
    assert merge("shards", "--gates", "precision=0.99").code == 1


def test_shards_that_did_not_run_together_are_suspect(merge):
    rows = read_rows(file_of(2, "records.jsonl"))
    write_rows(file_of(2, "records.jsonl"), [{**row, "ts": row["ts"] + 600} for row in rows])
    outcome = merge()
    assert outcome.result["validity"] == "SUSPECT" and "one --start-at" in outcome.said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["shards/1", "shards/3"], "Shards are missing: 2/3"),
        (["shards", "shards/2"], "A shard is given twice"),
        (["nowhere"], "There is no run nowhere"),
        (["--strict"], "Name the shards"),
        (["shards", "--rps", "5"], "--rps is not a flag"),
    ],
)
def test_a_wrong_call_fails_closed_and_so_does_score(merge, goldgate, words, message):
    assert merge().code == 0
    outcome = merge(*words)
    assert (outcome.code, outcome.result["p95"], outcome.result["precision"]) == (2, "unmeasured", None)
    assert message in outcome.said and goldgate("score").code == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda result: result["conditions"].update(gold_sha256="0"), "gold_sha256 is"),
        (lambda result: result["conditions"].update(target="http://other/"), "target is"),
        (lambda result: result["conditions"]["settings"].update(seed=1), "seed is 0 in one and 1"),
        (lambda result: result["conditions"]["settings"].update(start_at=2e9), "start_at is"),
        (lambda result: result["conditions"]["settings"].update(shard="2/4"), "the number of shards is"),
        (lambda result: result.update(conditions=[]), '"conditions" is a list'),
        (lambda result: result.update(schema=99), "Upgrade goldgate"),
    ],
)
def test_shards_from_different_conditions_are_refused(merge, change, message):
    alter(2, change)
    outcome = merge()
    assert outcome.code == 2 and message in outcome.said


def test_shards_of_different_commits_are_refused(merge):
    for shard, commit in ((1, "a"), (2, None), (3, "b")):
        alter(shard, lambda result, commit=commit: result["conditions"].update(commit=commit))
    assert "commit is 'a' in one and 'b'" in merge().said


def test_the_gold_set_may_move_but_not_change(merge, goldgate, gold):
    assert "Name your copy of it with --gold" in goldgate("merge", "shards").said
    write_rows(gold, gold_rows(21))
    outcome = merge()
    assert outcome.code == 2 and "is not the gold set that the shards asked" in outcome.said


def test_an_invalid_shard_makes_the_whole_invalid(merge, goldgate):
    alter(3, lambda result: result.update(validity="INVALID", reasons=["The run has not finished."]))
    outcome = merge()
    assert (outcome.code, outcome.result["precision"]) == (3, None) and "has not finished" in outcome.said
    assert goldgate("score").code == 3


def test_a_shard_that_lost_records_makes_the_whole_invalid(merge):
    write_rows(file_of(1, "records.jsonl"), read_rows(file_of(1, "records.jsonl"))[:-1])
    outcome = merge()
    assert outcome.code == 3 and "has 13 of its 14 records" in outcome.said


def test_a_typed_gate_still_beats_one_pinned_for_a_rate(goldgate, serve, gold):
    Path("goldgate.yaml").write_text("sweep:\n  gates: p95@800rps=50000\n")
    goldgate("sweep", "--gold", gold, "--http", serve(right), "--rps", 800, "--gates", "p95=0", "--runs-dir", "one")
    merged = goldgate("merge", "one")
    assert (merged.code, [gate["limit"] for gate in merged.result["gates"] if gate["metric"] == "p95"]) == (1, [0])
