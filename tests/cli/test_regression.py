"""`compare`, `bless` and `--baseline`, from real runs and from other tools' files."""

import json
import re
from pathlib import Path

import pytest

from calling import ROOT, gold_rows, item, reply, right, write_rows
from goldgate.core.findings import Score
from goldgate.store.scores import read_scores, scores_csv

# Latency on a busy machine is no business of these tests.
STEADY = ("--tolerance", "p95=off")
DEMO_BASELINE = ROOT / "gold" / "demo" / "baseline.csv"


def wrong_up_to(n):
    return lambda request: reply("It is 7.", ["d1"]) if item(request) <= n else right(request)


@pytest.fixture
def sweep(goldgate, serve, gold):
    """Sweeps one server, which answers as it is told."""
    system = [right]
    url = serve(lambda request: system[0](request))

    def call(answer=right, *flags):
        system[0] = answer
        return goldgate("sweep", "--gold", gold, "--http", url, "--rps", 500, "--gates", "p95=off", *flags)

    return call


def write_csv(name, values, header="qid,arm,stratum,metric,value"):
    Path(name).write_text(header + "\n" + "".join(f"q{i},a,s,recall,{v}\n" for i, v in enumerate(values)))
    return name


def test_a_worse_run_fails_and_shows_both_answers(goldgate, sweep):
    before, after = (sweep(answer).result["run_id"] for answer in (right, wrong_up_to(8)))
    done = goldgate("compare", before, f"runs/{after}", *STEADY)
    result = done.result
    assert (done.code, result["pass"], result["regressions"], result["got_worse"]) == (1, False, 1, 8)
    first = result["flipped"][0]
    assert (first["qid"], first["baseline_answer"], first["current_answer"]) == ("q1", "The code is 1001.", "It is 7.")
    assert result["paired"][0]["ci95"][0] < result["paired"][0]["change"] == -0.4 < result["paired"][0]["ci95"][1] < 0
    assert "as before: The code is 1001. answer It is 7." in done.said
    assert max(map(len, done.err.splitlines())) <= 80
    assert json.loads(Path("runs", result["run_id"], "result.json").read_text()) == result
    back = goldgate("compare", after, before, *STEADY)
    assert (back.code, back.result["got_better"]) == (0, 8)
    assert re.search(r"Got better.* q1 What is the code of item 1\? It is 7\. The code is 1001\.", back.said)


def test_bless_then_gate_in_one_step(goldgate, sweep):
    run = sweep().result["run_id"]
    assert goldgate("bless", run).code == 0
    lines = Path("gold/baselines/sweep.csv").read_text().splitlines()
    assert [line.split(",")[0] for line in lines] == ["qid", *(f"q{i}" for i in range(1, 21))]
    assert str(Path.cwd()) not in Path("gold/baselines/sweep.meta.json").read_text()
    same = sweep(right, "--baseline", "sweep", *STEADY)
    assert (same.code, same.result["regressions"], same.result["breaches"], same.result["precision"]) == (0, 0, 0, 1)
    no_own_gates = ("--gates", "precision=off,chr=off,under=off")
    assert sweep(wrong_up_to(8), *no_own_gates).code == 0
    worse = sweep(wrong_up_to(8), *no_own_gates, "--baseline", "gold/baselines/sweep.csv", *STEADY)
    assert (worse.code, worse.result["regressions"]) == (1, 1)
    assert "q1 What is the code of item 1? The code is 1001. It is 7." in worse.said
    assert goldgate("score", "--baseline", "sweep", *no_own_gates, *STEADY).code == 1


def test_repeats_make_three_broken_questions_fail_but_load_does_not(goldgate, sweep):
    flags = (*STEADY, "--gates", "precision=off,chr=off,under=off")
    for asking, code in ((("--repeat", 3), 1), (("--duration", 0.12), 0)):
        goldgate("bless", sweep(right, *flags, *asking).result["run_id"], "--force-regen")
        done = sweep(wrong_up_to(3), *flags, *asking, "--baseline", "sweep")
        assert (done.code, done.result["broken"], done.result["samples"]) == (code, 3, 60)


def test_broken_and_got_worse_are_gated_only_if_asked(goldgate, sweep):
    before = sweep().result["run_id"]
    flags = (*STEADY, "--gates", "precision=off,chr=off,under=off")
    done = sweep(wrong_up_to(1), *flags, "--baseline", before, "--gates", "broken=0,got_worse=1")
    assert (done.code, done.result["reasons"][0]) == (1, 'broken is 1, over its limit of 0. Look at "q1".')
    sides = ("compare", before, done.result["run_id"], *STEADY)
    assert [goldgate(*sides, "--gates", gate).code for gate in ("broken=off", "got_worse=0", "p95=1")] == [0, 1, 2]
    assert goldgate(*sides).code == 0
    refused = sweep(right, "--gates", "broken=0")
    assert (refused.code, refused.result["broken"], "without a baseline" in refused.said) == (2, "unmeasured", True)
    Path("goldgate.yaml").write_text("sweep:\n  gates: broken=0\ncompare:\n  gates: broken=0\n")
    assert (goldgate(*sides).code, "broken=0 was not checked" in sweep().said) == (1, True)


def test_a_result_saved_from_standard_output_stands_for_its_run(goldgate, sweep):
    for name, answer in (("a.json", right), ("b.json", wrong_up_to(8))):
        Path(name).write_text(sweep(answer).out)
    assert [goldgate(*call).code for call in (("compare", "a.json", "b.json"), ("bless", "a.json"))] == [1, 0]
    assert "its run is not in other" in goldgate("compare", "a.json", "b.json", "--runs-dir", "other").said


def test_a_suite_is_not_compared_as_one_run(goldgate, sweep):
    result = sweep().result
    result["conditions"]["benchmarks"] = {"sweep": {}}
    run = result["run_id"]
    Path("runs", run, "result.json").write_text(json.dumps(result))
    for call in (("compare", run, run, "--rule", "guard"), ("regrade", run)):
        assert "is a suite" in goldgate(*call).said


def test_a_baseline_is_replaced_only_when_forced(goldgate, sweep):
    good, bad = (sweep(answer).result["run_id"] for answer in (right, wrong_up_to(8)))
    goldgate("bless", good)
    kept = Path("gold/baselines/sweep.csv").read_bytes()
    refused = goldgate("bless", bad)
    assert (refused.code, "--force-regen" in refused.said) == (2, True)
    assert Path("gold/baselines/sweep.csv").read_bytes() == kept
    assert "it failed its gates" in goldgate("bless", bad, "--force-regen").said
    assert Path("gold/baselines/sweep.csv").read_bytes() != kept


def test_an_invalid_run_never_passes_and_is_never_blessed(goldgate, sweep):
    good, down = (sweep(answer).result["run_id"] for answer in (right, lambda _: (503, {})))
    for sides in ((good, down), (down, good), (down, down)):
        done = goldgate("compare", *sides)
        assert (done.code, done.result["regressions"], done.result["breaches"]) == (3, "unmeasured", "unmeasured")
    assert goldgate("bless", down).code == goldgate("regrade", down).code == sweep(right, "--baseline", down).code == 2
    done = sweep(lambda _: (503, {}), "--baseline", good)
    assert (done.code, done.result["regressions"]) == (3, "unmeasured")
    assert not Path("gold").exists()


def test_a_failed_request_is_no_wrong_answer_but_many_are_a_breach(goldgate, sweep):
    def failing(n):
        return sweep(lambda r: (503, {}) if item(r) <= n else right(r), "--max-error-rate", 1).result["run_id"]

    good, one = sweep().result["run_id"], failing(1)
    goldgate("bless", one)
    for sides in ((good, one), ("sweep", good)):
        result = goldgate("compare", *sides, *STEADY).result
        assert (result["pass"], result["validity"], result["samples"], result["got_worse"]) == (True, "SUSPECT", 19, 0)
    assert goldgate("compare", good, one, "--strict", *STEADY).code == 1
    assert "failed_share went from 0.000 to 0.700" in goldgate("compare", good, failing(14), *STEADY).said


def test_another_gold_set_is_refused_before_any_request(sweep, gold):
    run, asked = sweep().result["run_id"], []
    write_rows(gold, gold_rows(50)[11:])
    done = sweep(asked.append, "--baseline", run)
    assert (done.code, done.result["regressions"], asked) == (2, "unmeasured", [])
    assert "share too few questions" in done.said


def test_a_run_that_cannot_be_compared_is_kept(goldgate, sweep):
    goldgate("bless", sweep().result["run_id"])
    Path("goldgate.yaml").write_text("sweep:\n  baseline: gold/baselines/sweep.csv\n")
    done = sweep(right, "--rps", 400)
    assert (done.code, done.result["verdict"], done.result["precision"]) == (2, "error", None)
    assert "500 rps in the baseline, 400 rps now" in done.said
    assert goldgate("history", "show", done.result["run_id"], "--json").result["pass"] is False
    assert goldgate("bless", done.result["run_id"], "--force-regen").code == 0
    assert "regressions" not in sweep(right, "--baseline", "off").result


def test_a_slower_run_fails_unless_latency_was_left_out(goldgate, sweep):
    before, after = (Path("runs", sweep().result["run_id"]) for _ in range(2))
    rows = [{**json.loads(line), "e2e_ms": 50_000} for line in (after / "records.jsonl").read_text().splitlines()]
    write_rows(after / "records.jsonl", rows)
    slow = goldgate("regrade", after).result["run_id"]
    goldgate("bless", before)
    done = goldgate("compare", "sweep", slow)
    assert (done.code, done.result["diagnoses"][0]["code"]) == (1, "slower-than-baseline")
    goldgate("bless", before, "--no-latency", "--force-regen")
    assert goldgate("compare", "sweep", slow).code == 0


def test_the_selected_configuration_is_compared_whichever_it_is(goldgate, sweep):
    Path("knobs.json").write_text('[{"v": 1}, {"v": 2}]')
    flags = ("--knobs", "knobs.json", "--select", "batch")
    runs = [sweep(lambda r, v=v: right(r) if r["knobs"]["v"] == v else reply("no"), *flags).result for v in (1, 2)]
    assert [run["selected"]["knobs"]["v"] for run in runs] == [1, 2]
    goldgate("bless", runs[0]["run_id"])
    result = goldgate("compare", "sweep", runs[1]["run_id"], *STEADY).result
    assert (result["pass"], result["samples"], len(result["guard"])) == (True, 20, 4)


def test_shards_are_compared_once_merged(goldgate, sweep):
    flags = ("--baseline", sweep().result["run_id"], *STEADY, "--gates", "precision=off,chr=off,under=off")
    shards = [sweep(wrong_up_to(8), "--shard", f"{n}/2", *flags).result for n in (1, 2)]
    assert [(shard["pass"], shard["regressions"]) for shard in shards] == [(True, "unmeasured")] * 2
    assert goldgate("merge", *(shard["run_id"] for shard in shards)).result["regressions"] == 1


def test_bless_never_replaces_what_is_no_baseline(goldgate, sweep):
    run, sheet = sweep().result["run_id"], "qid,question,must_all\n1,What is it?,7\n"
    Path("qa.csv").write_text(sheet)
    refused = goldgate("bless", run, "--out", "qa.csv", "--force-regen")
    assert (refused.code, "not a baseline" in refused.said, Path("qa.csv").read_text()) == (2, True, sheet)
    assert goldgate("bless", run, "--out", write_csv("old.csv", [1]), "--force-regen").code == 0


def test_an_archive_is_sent_to_regrade(goldgate):
    archive = ROOT / "tests" / "stored" / "sweep.zip"
    for refused in (goldgate("compare", archive, archive), goldgate("bless", archive)):
        assert (refused.code, "Give it to `goldgate regrade`" in refused.said) == (2, True)


def test_the_scores_of_an_invalid_run_stand_for_that_run(goldgate):
    scores = ROOT / "tests" / "stored" / "runs" / "20261225-153055-122097b" / "scores.csv"
    Path("copy.csv").write_bytes(scores.read_bytes())
    assert [goldgate("compare", "copy.csv", current).code for current in ("copy.csv", scores)] == [0, 3]


def test_a_guessed_direction_is_suspect_until_it_is_stated(goldgate):
    for name, value in (("a.csv", 0.9), ("b.csv", 0.1)):
        Path(name).write_text("qid,metric,value\n" + "".join(f"q{n},refusal_rate,{value}\n" for n in range(9)))
    guessed = goldgate("compare", "a.csv", "b.csv")
    assert (guessed.code, guessed.result["validity"]) == (0, "SUSPECT")
    assert "Lower is taken as better in refusal_rate, which is only a guess." in guessed.said
    assert goldgate("compare", "b.csv", "a.csv").code == 1
    stated = goldgate("compare", "a.csv", "b.csv", "--lower-is-better", "refusal_rate")
    assert (stated.code, stated.result["validity"]) == (0, "VALID")
    assert goldgate("compare", "a.csv", "b.csv", "--higher-is-better", "refusal_rate").code == 1
    assert "is taken as" not in goldgate("compare", DEMO_BASELINE, DEMO_BASELINE).said


def test_another_tools_files(goldgate):
    before, after = write_csv("a.csv", [0.9] * 30), write_csv("b.csv", [0.8] * 30, "QID,Arm,Stratum,Metric,Value")
    assert [goldgate("compare", *sides).code for sides in ((before, after), (after, before))] == [1, 0]
    assert "nothing to check" in goldgate("compare", before, after, "--rule", "guard").said
    Path("a.meta.json").write_text('{"k": 5, "model": "old", "metrics": {"recall": {"better": "lower"}}}')
    Path("b.csv.meta.json").write_text('{"k": "5", "model": "new"}')
    done = goldgate("compare", before, after)
    assert (done.code, "model old new" in done.said) == (0, True)
    for meta, code in [
        ('{"k": 9}', 2),
        ('{"schema": 2}', 2),
        ('{"schema": "other-tool/2", "metrics": ["recall"]}', 0),
        ('{"schema": "other-tool/2", "k": 9}', 2),
        ('{"metrics": {"recall": 0.8}}', 0),
        ('{"metrics": {"recall": {"better": "low"}}}', 2),
        ("[", 2),
        ('{"gates": 1}', 2),
        ('{"validity": "INVALID"}', 3),
    ]:
        Path("b.csv.meta.json").write_text(meta)
        assert goldgate("compare", before, after).code == code


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "holds no scores"),
        ("qid,arm,stratum,metric,value\nq0,a,s,recall,nan\n", 'row 2: "value" is "nan"'),
        ("qid,arm,stratum,metric,value\nq0,a,s,recall,\n", 'row 2 has no "value"'),
        ("qid,arm,stratum,metric,value\nq0,a,s,recall,0,5\n", "row 2 has 6 cells"),
        ("qid,arm,stratum,metric,value\nq0,a,s,recall,1\nq0,a,s,recall,0\n", "row 3 is a second"),
        ("qid,arm,stratum,metric,score\nq0,a,s,recall,1\n", 'has no "value"'),
    ],
)
def test_a_wrong_file_is_named_and_fails_closed(goldgate, text, said):
    Path("b.csv").write_text(text)
    done = goldgate("compare", write_csv("a.csv", [1]), "b.csv")
    assert (done.code, done.result["pass"], done.result["regressions"]) == (2, False, "unmeasured")
    assert said in done.said


@pytest.mark.parametrize("call", [(), ("a",), ("a", "b"), ("", ""), ("a", "b", "c"), ("a", "b", "--rule", "x")])
def test_a_wrong_call_still_gives_one_result(goldgate, call):
    done = goldgate("compare", *call)
    assert (done.code, done.result["verdict"], done.result["breaches"]) == (2, "error", "unmeasured")


@pytest.mark.parametrize("resaved", [False, True])
def test_text_is_safe_in_a_spreadsheet_and_comes_back_as_it_was(tmp_path, resaved):
    names = ["=1+1", "'=1", "'tis", "-5", 'a,"b"', "@x", "é"]
    scores = [Score(name, name, "", "m", -1 / 3, name) for name in names]
    text = scores_csv(scores)
    assert not re.search(r'(^|,)"?[=@]', text, re.MULTILINE)
    (tmp_path / "s.csv").write_text("\ufeff" * resaved + text, encoding="utf-8")
    assert sorted(read_scores(tmp_path / "s.csv")) == sorted(scores)


def test_the_demos_baseline_is_current(goldgate):
    done = goldgate("sweep", "--rps", 200, "--gates", "p95=off", "--baseline", DEMO_BASELINE)
    stale = "Run the demo, then: goldgate bless RUN --out gold/demo/baseline.csv --no-latency --force-regen"
    assert (done.code, done.result.get("flipped")) == (0, []), f"{done.result['reasons']} {stale}"
    assert all(row["change"] == 0 and row["metric"] != "p95" for row in done.result["guard"]), stale


def test_the_demos_baseline_catches_a_demo_that_lost_half_its_corpus(goldgate):
    Path("worse.py").write_text(
        "from goldgate.demo.files import demo_file\n"
        "from goldgate.demo.pipeline import Pipeline\n"
        "from goldgate.gold.corpus import read_corpus\n"
        "answer = Pipeline(read_corpus(demo_file('corpus.jsonl'))[::2]).answer\n"
    )
    flags = ("--pipeline", "worse.py:answer", "--knobs", "builtin", "--rps", 200, "--baseline", DEMO_BASELINE)
    result = goldgate("sweep", *flags).result
    assert (result["verdict"], result["level"]) == ("fail", "contract")
    assert result["regressions"] >= 3 <= result["breaches"]
