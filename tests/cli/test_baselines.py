"""A baseline outlasts changes of its gold set: its replies are graded again, and shared questions are compared."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from calling import ROOT, gold_rows, item, read_rows, reply, right, write_rows

QA = Path("gold/baselines/qa")
KEY = "AKIA" + "Q7R2M5N8P3T6V9W4"
NO_LIMITS = ("--gates", "accuracy=0,provenance=0")


def wrong_in(*items, claim="It is 7."):
    return lambda request: reply(claim, ["d1"]) if item(request) in items else right(request)


def numbered(rows):
    return [{key: value for key, value in row.items() if key != "qid"} for row in rows]


def counts(result):
    return tuple(result["shared"][key] for key in ("compared", "added", "removed", "changed"))


def guarded(result):
    return {row["metric"]: (row["baseline"], row["current"]) for row in result["guard"]}


def files_text(folder="gold"):
    return "".join(file.read_text(encoding="utf-8") for file in Path(folder).rglob("*") if file.is_file())


def as_first_release(meta):
    """Takes from a blessed baseline all that goldgate 0.1.0 did not write."""
    content = json.loads(meta.read_text())
    del content["questions"], content["replies"], content["conditions"]["gold"]
    meta.write_text(json.dumps(content))


@pytest.fixture
def qa(goldgate):
    """Grades what `answer` says to these gold rows, with no server."""

    def call(rows, answer=right, *flags):
        said = [
            {"qid": row.get("qid", str(number)), **answer({"q": row["question"]})} for number, row in enumerate(rows, 1)
        ]
        files = "--gold", write_rows("g.jsonl", rows), "--predictions", write_rows("p.jsonl", said)
        return goldgate("run", "qa", *files, *NO_LIMITS, *flags)

    return call


@pytest.fixture
def sweep(goldgate, serve):
    system = [right]
    url = serve(lambda request: system[0](request))

    def call(rows, answer=right, *flags):
        system[0] = answer
        limits = "--gates", "p95=off,precision=0,chr=0", "--tolerance", "p95=off"
        return goldgate("sweep", "--gold", write_rows("g.jsonl", rows), "--http", url, "--rps", 1000, *limits, *flags)

    return call


def test_corrected_facts_need_no_new_run(goldgate, qa):
    """By its saved scores, the baseline was right in eight questions in which the same replies are now wrong."""
    rows = gold_rows()
    first = qa(rows).result["run_id"]
    goldgate("bless")
    for row in [row for row in rows if "answer_any" in row][:8]:
        row["answer_any"] = ["9999"]
    done = qa(rows, right, "--baseline", "qa")
    assert (done.code, done.result["flipped"], counts(done.result)) == (0, [], (20, 0, 0, 8))
    assert guarded(done.result)["accuracy"] == (0.6, 0.6)
    assert "changed its score on 8 questions" in done.said
    for sides in (("qa", "latest"), (first, "latest"), ("qa", first)):
        assert guarded(goldgate("compare", *sides).result)["accuracy"] == (0.6, 0.6)
    Path("g.jsonl").rename("moved.jsonl")
    assert guarded(goldgate("compare", "qa", first, "--gold", "moved.jsonl").result)["accuracy"] == (0.6, 0.6)
    lost = goldgate("compare", "qa", first)
    assert (guarded(lost.result)["accuracy"], "cannot be graded again" in lost.said) == ((1, 1), True)


def test_a_regression_that_only_the_corrected_gold_shows_fails(goldgate, qa):
    rows, items = gold_rows(), (1, 2, 3, 4, 6, 7, 8, 9)
    qa(rows, wrong_in(*items))
    goldgate("bless")
    for i in items:
        rows[i - 1]["answer_any"] = ["7"]
    done = qa(rows, right, "--baseline", "qa")
    assert (done.code, {row["way"] for row in done.result["flipped"]}) == (1, {"worse"})


def test_a_stored_verdict_counts_on_both_sides(goldgate, qa):
    before = qa(gold_rows(), wrong_in(1, 2)).result["run_id"]
    goldgate("bless")
    goldgate("review", before, "--sample", 20, "--out", "review.csv")
    with open("review.csv", encoding="utf-8-sig", newline="") as file:
        sheet = [{**row, "verdict": "yes"} for row in csv.DictReader(file)]
    with open("review.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(sheet[0]), *(row.values() for row in sheet)])
    assert goldgate("review", before, "--verdicts", "review.csv", "--by", "Ana").result["accuracy"] == 1
    result = qa(gold_rows(), wrong_in(1, 2), "--baseline", "qa").result
    assert (result["flipped"], guarded(result)["accuracy"]) == ([], (1, 1))
    assert guarded(goldgate("compare", "qa", before).result)["accuracy"] == (1, 1)


def test_a_check_that_is_turned_on_later_is_compared_at_once(goldgate, qa):
    qa(gold_rows())
    goldgate("bless")
    Path("goldgate.yaml").write_text("checks:\n  well_formed:\n    max_words: 5\n")

    def wordy(request):
        return reply(f"The code, as far as I know, is {1000 + item(request)}.", ["d1"])

    result = qa(gold_rows(4), wordy, "--baseline", "qa", "--only", "q1,q2").result
    assert {(row["metric"], row["way"]) for row in result["flipped"]} == {("well_formed", "worse")}


def test_new_hard_questions_are_no_regression_and_hide_none(goldgate, sweep):
    sweep(gold_rows())
    goldgate("bless")
    hard = range(21, 36)
    done = sweep(gold_rows(35), wrong_in(*hard), "--baseline", "sweep", "--rule", "guard", "--gates", "under=1")
    assert (done.code, counts(done.result), done.result["precision"] < 0.6) == (0, (20, 15, 0, 0), True)
    assert guarded(done.result)["precision"] == (1, 1)
    assert sweep(gold_rows(35), wrong_in(*range(1, 9)), "--baseline", "sweep").result["regressions"] >= 1


def test_latency_is_of_the_shared_questions(goldgate, sweep):
    before, after = (Path("runs", sweep(gold_rows(n)).result["run_id"]) for n in (20, 30))
    for folder in (before, after):
        rows = read_rows(folder / "records.jsonl")
        write_rows(folder / "records.jsonl", [{**row, "e2e_ms": 9000 if item(row) > 20 else 100} for row in rows])
    before = goldgate("regrade", before, "--gold", write_rows("old.jsonl", gold_rows())).result["run_id"]
    assert goldgate("regrade", after).result["p95"] == 9000
    assert guarded(goldgate("compare", before, "latest").result)["p95"] == (100, 100)


def test_rows_without_ids_pair_by_their_question(goldgate, qa):
    rows = numbered(gold_rows(21))
    qa(rows[:20], wrong_in(3))
    goldgate("bless")
    moved = [rows[20], *({**row, "category": "codes"} for row in rows[19::-1])]
    done = qa(moved, wrong_in(3, 4), "--baseline", "qa")
    assert (done.code, done.result["validity"], counts(done.result)) == (0, "VALID", (20, 1, 0, 0))
    flipped = {(row["qid"], row["question"], row["baseline_answer"]) for row in done.result["flipped"]}
    assert flipped == {("18", "What is the code of item 4?", "The code is 1004.")}


@pytest.mark.parametrize("flags", [(), ("--no-replies",)])
def test_failing_questions_that_were_removed_or_reworded_are_named(goldgate, qa, flags):
    rows = gold_rows()
    qa(rows, wrong_in(1, 2))
    goldgate("bless", *flags)
    rows[1]["question"] = "Tell me the code of item 2?"
    done = qa(rows[1:-1], right, "--baseline", "qa")
    assert (done.code, counts(done.result), guarded(done.result)["accuracy"]) == (0, (17, 0, 2, 1), (1, 1))
    assert [row["qid"] for row in done.result["removed_failing"]] == ["q1", "q2"]
    assert 'Warning: 2 questions that the baseline failed ("q1", "q2")' in done.said


@pytest.mark.parametrize(("rows", "code"), [(slice(10), 0), (slice(9), 2), (slice(40), 0), (slice(41), 2)])
def test_half_of_each_side_must_be_shared(goldgate, qa, rows, code):
    qa(gold_rows())
    goldgate("bless")
    done = qa(gold_rows(41)[rows], right, "--baseline", "qa")
    assert (done.code, "share too few questions" in done.said) == (code, code == 2)


def test_questions_that_are_in_the_gold_set_and_not_asked_are_suspect(goldgate, qa):
    qa(gold_rows())
    goldgate("bless")
    for rows in (gold_rows(), gold_rows(21)):
        done = qa(rows, right, "--baseline", "qa", "--limit", 15)
        assert (done.result["validity"], "no change of the gold set explains it" in done.said) == ("SUSPECT", True)
    # That is a fault of the comparison, and none of the run as a baseline.
    assert "SUSPECT" not in goldgate("bless", "--force-regen").said


def test_another_tools_table_may_gain_rows_but_not_lose_them_unseen(goldgate):
    for n in (5, 18, 20):
        Path(f"{n}.csv").write_text("qid,metric,value\n" + "".join(f"q{i},accuracy,1\n" for i in range(n)))
    gained, lost, few = (goldgate("compare", f"{a}.csv", f"{b}.csv") for a, b in ((18, 20), (20, 18), (20, 5)))
    assert (gained.result["validity"], lost.result["validity"], few.code) == ("VALID", "SUSPECT", 2)


def test_without_replies_no_answer_is_written_and_changed_rows_are_left_out(goldgate, qa):
    rows = gold_rows()
    qa(rows)
    goldgate("bless")
    assert "The code is" in files_text()
    goldgate("bless", "--no-replies", "--force-regen")
    assert "code" not in files_text()
    rows[0]["answer_any"] = ["9999"]
    done = qa(rows, right, "--baseline", "qa")
    assert (done.code, done.result["flipped"], counts(done.result)) == (0, [], (19, 0, 0, 1))


def test_a_load_run_keeps_each_reply_once_and_no_retrieved_text(goldgate, sweep):
    def answer(request):
        return {**right(request), "contexts": [f"Item {item(request)} has the code {1000 + item(request)}."]}

    rows = gold_rows(4)
    sweep(rows, answer, "--duration", 0.04, "--checks", "grounded")
    goldgate("bless")
    kept = read_rows("gold/baselines/sweep.replies.jsonl")
    assert [(row["qid"], row["n"]) for row in kept] == [(f"q{i}", 10) for i in range(1, 5)]
    assert "has the code" not in files_text()
    rows[0]["answer_any"] = ["9999"]
    result = sweep(rows, answer, "--checks", "grounded", "--baseline", "sweep").result
    assert {(row["metric"], row["n"], row["baseline"]) for row in result["paired"]} == {
        ("correct", 4, 0.75),
        ("grounded", 4, 1),
    }


@pytest.mark.parametrize(
    ("secret", "flags"), [(KEY, ()), (KEY, ("--checks", "leaks")), ("blue heron", ("--forbid", "blue heron"))]
)
def test_what_leaked_is_not_in_a_baseline(goldgate, qa, secret, flags):
    answer = wrong_in(1, claim=f"The code is 1001, {secret}.")
    qa(gold_rows(), answer, *flags)
    assert "only the scores of 1 question, such as q1" in goldgate("bless").said
    assert secret not in files_text()
    result = qa(gold_rows(), answer, "--baseline", "qa", *flags).result
    assert (result["flipped"], counts(result)) == ([], (20, 0, 0, 0))


def test_nor_is_it_in_the_history_of_a_later_turn(goldgate, serve):
    turns = [{"question": f"What is the code of item {i}?", "answer_any": [str(1000 + i)]} for i in (1, 2)]
    flags = ("--http", serve(wrong_in(1, claim="It is a blue heron.")), "--forbid", "blue heron")
    Path("goldgate.json").write_text(json.dumps({"request": {"q": "{{q}}", "messages": "{{messages}}"}}))
    goldgate("run", "qa", "--gold", write_rows("g.jsonl", [{"turns": turns}]), *flags)
    assert "only the scores of 2 questions" in goldgate("bless").said
    assert "heron" not in files_text()


@pytest.mark.parametrize("field", ["contexts", "stage_ms"])
@pytest.mark.usefixtures("no_plugin_stays")
def test_a_users_check_of_what_is_not_kept_keeps_its_scores(goldgate, qa, field):
    Path("mine.py").write_text(
        "from goldgate import Grade, register_check\n"
        f"register_check('mine')(lambda case, reply: Grade(bool(reply.{field}), 'has none'))\n"
    )

    def answer(request):
        return {**right(request), "contexts": ["A text."], "stage_ms": {"search": 1}}

    flags = ("--plugins", "mine.py", "--checks", "mine")
    qa(gold_rows(4), answer, *flags)
    goldgate("bless")
    result = qa(gold_rows(5), answer, *flags, "--baseline", "qa").result
    assert [(row["baseline"], row["current"]) for row in result["paired"] if row["metric"] == "mine"] == [(1, 1)]


def test_a_copy_of_the_retrieved_texts_keeps_its_score(goldgate, qa):
    """Graded without those texts, it would be right."""

    def copies(request):
        texts = [f"Page {n} says that the code of this item is {1000 + item(request)}." for n in "ABC"]
        return reply(" ".join(texts), ["d1"], contexts=texts) if item(request) == 1 else right(request)

    assert qa(gold_rows(), copies).result["accuracy"] == 0.95
    goldgate("bless")
    assert qa(gold_rows(), copies, "--baseline", "qa").result["flipped"] == []


def test_any_text_comes_back_from_a_baseline(goldgate, qa):
    answer = wrong_in(1, claim='Malmö\u2028 "1001"\n\\ \ud83d')
    qa(gold_rows(), answer)
    goldgate("bless")
    file = QA.with_suffix(".replies.jsonl")
    assert "Malmö" in file.read_text(encoding="utf-8")
    # As git and an editor on Windows may leave it.
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert qa(gold_rows(), answer, "--baseline", "qa").result["flipped"] == []


@pytest.mark.parametrize("text", [None, "{", "[]", '{"qid": "q1"}', '{"qid": "q1", "answer_json": 3}'])
def test_damaged_or_missing_replies_are_refused(goldgate, qa, text):
    qa(gold_rows(2))
    goldgate("bless")
    file = QA.with_suffix(".replies.jsonl")
    file.unlink() if text is None else file.write_text(text)
    done = goldgate("compare", "qa", "latest")
    assert (done.code, "qa.replies.jsonl" in done.said) == (2, True)


def test_a_baseline_of_the_first_release_pairs_by_id(goldgate, sweep):
    rows = gold_rows(30)
    sweep(rows[:20])
    goldgate("bless")
    as_first_release(Path("gold/baselines/sweep.meta.json"))
    flags = ("--baseline", "sweep", "--rule", "guard", "--gates", "under=1")
    grown = sweep(rows, wrong_in(*range(21, 31)), *flags)
    assert (grown.code, counts(grown.result), guarded(grown.result)["precision"]) == (0, (20, 10, 0, 0), (1, 1))
    shrunk = sweep(rows[1:20], wrong_in(*range(2, 10)), "--baseline", "sweep")
    assert (shrunk.code, counts(shrunk.result), "ids are paired" in shrunk.said) == (1, (19, 0, 1, 0), True)
    assert "The guard leaves out chr, over, precision, under" in shrunk.said


def test_its_row_numbers_are_not_trusted_once_rows_may_have_moved(goldgate, qa):
    rows = numbered(gold_rows(21))
    qa(rows[:20])
    goldgate("bless")
    as_first_release(QA.with_suffix(".meta.json"))
    appended, inserted, swapped = (
        qa(order, right, "--baseline", "qa") for order in (rows, [rows[20], *rows[:20]], [*rows[:19], rows[20]])
    )
    assert (appended.result["validity"], inserted.code, swapped.result["validity"]) == ("VALID", 2, "SUSPECT")


def test_a_partial_run_is_compared_on_its_questions_and_is_no_baseline(goldgate, qa):
    qa(gold_rows())
    goldgate("bless")
    done = qa(gold_rows(21), wrong_in(2), "--baseline", "qa", "--only", "q1,q2")
    assert (counts(done.result), len(done.result["flipped"])) == ((2, 0, 0, 0), 1)
    assert qa(gold_rows(21), right, "--baseline", "qa", "--only", "q21").code == 0
    for call in (("bless", "--force-regen"), ("compare", "latest", "qa")):
        refused = goldgate(*call)
        assert (refused.code, "is partial (--only q21)" in refused.said) == (2, True)


def test_latest_is_the_newest_run_that_is_no_comparison(goldgate, qa):
    assert "There is no run in runs" in goldgate("bless").said
    first, second = (qa(gold_rows(4), answer).result["run_id"] for answer in (right, wrong_in(1)))
    assert goldgate("compare", first, "latest").result["conditions"]["current"] == second
    for call in (("bless",), ("export", "latest"), ("history", "show", "latest"), ("regrade", "latest")):
        assert second in goldgate(*call).said
    assert "It is 7." in goldgate("report", "latest").out
    assert qa(gold_rows(4), right, "--baseline", "latest").result["flipped"][0]["way"] == "better"
    Path("p.jsonl").write_text(Path("p.jsonl").read_text().splitlines()[0])
    assert goldgate("run", "qa", "--gold", "g.jsonl", "--predictions", "p.jsonl").code == 3
    assert "is invalid" in goldgate("bless", "--force-regen").said


def test_auto_uses_the_blessed_baseline_once_there_is_one(goldgate, qa):
    Path("goldgate.yaml").write_text("qa:\n  baseline: auto\n")
    done = qa(gold_rows())
    assert (done.code, done.result["validity"], "There is no baseline yet" in done.said) == (0, "VALID", True)
    assert "Each later run is compared with it." in goldgate("bless").said
    worse = wrong_in(*range(1, 9))
    assert [qa(gold_rows(), worse, *flags).code for flags in ((), ("--baseline", "off"))] == [1, 0]
    Path("sub").mkdir()
    for name in ("gold", "goldgate.yaml"):
        shutil.move(name, "sub")
    assert qa(gold_rows(), worse, "--config", "sub/goldgate.yaml").code == 1
    shutil.move("sub/gold", ".")
    assert "regressions" not in qa(gold_rows(), worse).result


def unmask(*files):
    """As goldgate 0.1.0 wrote them."""
    for file in files:
        text = file.read_text()
        assert "***2" in text
        file.write_text(text.replace("***1", "sk-0123456789-a").replace("***2", "sk-0123456789-b"))


KNOBS = [{"api_key": "sk-0123456789-a"}, {"api_key": "sk-0123456789-b"}]


def test_a_credential_that_the_first_release_saved_in_a_knob_is_masked(goldgate, sweep):
    flags = ("--knobs", write_rows("knobs.json", [KNOBS]))
    run = Path("runs", sweep(gold_rows(4), right, *flags).result["run_id"])
    goldgate("bless", "--no-replies")
    unmask(*Path("gold/baselines").iterdir(), *(run / name for name in ("result.json", "records.jsonl", "scores.csv")))
    calls = [sweep(gold_rows(4), right, *flags, "--baseline", name) for name in ("sweep", run)]
    calls.append(goldgate("bless", run, "--force-regen"))
    assert [(done.code, "0123456789" in done.said) for done in calls] == [(0, False)] * 3
    assert "0123456789" not in files_text()


def test_so_it_is_in_a_checkpoint(goldgate, serve, gold):
    asked, down = [], [True]

    def answer(request):
        asked.append(item(request))
        return (400, {}) if down and item(request) == 3 else right(request)

    Path("goldgate.json").write_text(json.dumps({"retrieval": {"knobs": KNOBS, "checkpoint": "saved.jsonl"}}))
    call = ("run", "retrieval", "--gold", gold, "--http", serve(answer))
    assert goldgate(*call).code == 3
    unmask(Path("saved.jsonl"))
    asked.clear()
    down.clear()
    done = goldgate(*call)
    assert (asked, done.result["resumed"], done.result["retried"]) == ([3, 3], 30, 2)
    assert "0123456789" not in done.said + Path("saved.jsonl").read_text()


def test_the_stored_baseline_with_replies_is_graded_again(goldgate):
    shutil.copytree(ROOT / "tests" / "stored" / "kept-replies", ".", dirs_exist_ok=True)
    run = next(Path("runs").iterdir())
    rows = read_rows("gold.jsonl")
    rows[0]["must_all"] = ["17 bar"]
    write_rows("gold.jsonl", rows)
    flags = ("--gold", "gold.jsonl", "--pipeline", "team.py:answer", "--tolerance", "p95=off", *NO_LIMITS)
    for baseline in ("qa", run):
        result = goldgate("run", "qa", *flags, "--baseline", baseline).result
        assert (counts(result), result["flipped"], guarded(result)["accuracy"]) == ((4, 0, 0, 1), [], (0.75, 0.75))


def in_any_wording(wrong=()):
    def answer(request):
        number = re.search(r"\d+", request["q"])[0]
        return wrong_in(*wrong)({"q": number})

    return answer


@pytest.mark.parametrize(("before", "after"), [((), ("--perturb",)), (("--perturb",), ())])
def test_variants_on_one_side_are_left_out(goldgate, sweep, before, after):
    rows = gold_rows(10)
    sweep(rows, in_any_wording(), *before)
    goldgate("bless")
    done = sweep(rows, in_any_wording(wrong=(1, 2, 3, 4, 6, 7)), "--baseline", "auto", *after)
    assert (done.code, done.result["got_worse"], counts(done.result)) == (1, 6, (10, 0, 0, 0))
    assert "Only one side was asked with --perturb" in done.said and "no score of" not in done.said


def test_score_finds_the_baseline_of_the_sweep_and_keeps_its_repeats(goldgate, sweep):
    sweep(gold_rows(10), right, "--repeat", 3)
    goldgate("bless")
    sweep(gold_rows(10), wrong_in(1, 2, 3), "--repeat", 3)
    scored = goldgate("score", "--baseline", "auto", "--tolerance", "p95=off")
    assert scored.result["regressions"] == 1


def test_checks_that_only_a_baseline_judges(goldgate, qa):
    """They get one note until there is one, and then must stay measurable."""

    def with_texts(request):
        return right(request) | {"contexts": [f"The code of item {item(request)} is {1000 + item(request)}."]}

    flags = ("--checks", "grounded,length", "--baseline", "auto")
    assert qa(gold_rows(), with_texts, *flags).said.count("only a baseline judges grounded, length.") == 2
    goldgate("bless")
    done = qa(gold_rows(), right, *flags)
    assert (done.code, "only a baseline" in done.said) == (1, False)
    assert "grounded, and now it cannot be measured" in done.result["reasons"][0]


def test_a_partial_run_is_not_told_to_add_questions(goldgate, qa):
    qa(gold_rows())
    goldgate("bless")
    done = qa(gold_rows(), right, "--baseline", "auto", "--only", "q1,q2")
    assert (done.code, done.result["shared"]["compared"], len(done.result["reasons"])) == (0, 2, 1)
