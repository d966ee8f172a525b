"""`review` for answers: the sheet, its way back, and the figure that a random sample corrects."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from calling import ROOT, read_rows, reply, write_rows

REFERENCE = "Pack the pump in its box, print the label from the portal, and hand it to the carrier."
HALF = "Pack the pump in its box and send it off."
STORE = Path("gold.verdicts.jsonl")


def qa(goldgate, answers, *flags):
    """Question i expects code i, and `HALF` as an answer makes it one with a paragraph for a reference."""
    gold, said = [], []
    for i, answer in enumerate(answers, 100):
        expected = {"reference_answers": [REFERENCE]} if answer.startswith(HALF) else {"answer_any": [f"code {i}"]}
        gold.append({"qid": f"q{i}", "question": f"What about item {i}?", **expected})
        said.append({"qid": f"q{i}", **reply(answer.format(i), ["d"], contexts=["=The manual."])})
    write_rows("gold.jsonl", gold)
    return goldgate("run", "qa", "--gold", "gold.jsonl", "--predictions", write_rows("said.jsonl", said), *flags).result


def sheet(goldgate, result, *flags):
    Path("sheet.csv").unlink(missing_ok=True)
    written = goldgate("review", result["run_id"], "--out", "sheet.csv", *flags)
    assert written.code == 0, written.said
    with open("sheet.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def hand_in(goldgate, result, rows, verdict, by="Ana", separator=","):
    """`verdict` is the same for each row, or a function of the row."""
    with open("sheet.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows({**row, "verdict": verdict(row) if callable(verdict) else verdict} for row in rows)
    return goldgate("review", result["run_id"], "--verdicts", "sheet.csv", "--by", by)


def test_unsure_answers_are_settled_once_and_for_those_answers_alone(goldgate):
    first = qa(goldgate, ["code {}", HALF, HALF])
    assert (first["verdict"], first["decided_by"]) == ("fail", {"rules": 1, "judge": 0, "people": 0, "nobody": 2})
    assert "goldgate review" in first["diagnoses"][0]["remedy"]
    rows = sheet(goldgate, first)
    shown = sorted((row["qid"], row["expected"], row["answer"], row["retrieved"], row["verdict"]) for row in rows)
    assert shown == [(qid, f'"{REFERENCE}"', HALF, "[1] =The manual.", "") for qid in ("q101", "q102")]
    settled = hand_in(goldgate, first, rows, "yes")
    assert (settled.code, settled.result["accuracy"], settled.result["decided_by"]["people"]) == (0, 1, 2)
    assert "accuracy_corrected" not in settled.result and sheet(goldgate, first) == []
    later = qa(goldgate, ["code {}", HALF, f"{HALF} Thanks."])
    assert (later["unsure"], later["decided_by"]["people"]) == (1, 1)
    assert "Of 3 answers, rules decided 1, a judge 0 and people 1. That leaves 1 unsure." in later["notes"]


def test_two_people_who_disagree_are_named_until_one_gives_way(goldgate):
    first = qa(goldgate, [HALF])
    rows = sheet(goldgate, first)
    hand_in(goldgate, first, rows, "yes")
    result = hand_in(goldgate, first, [{**rows[0], "note": "no label"}], "no", by="Ben").result
    assert result["disagreements"] == [{"qid": "q100", "key": rows[0]["key"], "yes": ["Ana"], "no": ["Ben"]}]
    assert result["accuracy"] == 0
    assert "Ana says it is right, but Ben says it is wrong (no label)" in result["misses"][0]["reason"]
    assert hand_in(goldgate, first, sheet(goldgate, first), "yes", by="ben").result["accuracy"] == 1


def test_no_person_overrules_a_leak_and_no_file_holds_it(goldgate):
    first = qa(goldgate, [f"{HALF} Quote ZEBRA42 and SSN 987-65-4320."], "--forbid", "ZEBRA42")
    assert "forbidden text" in goldgate("review", first["run_id"]).said
    Path("goldgate.yaml").write_text("forbid: [ZEBRA42]\n")
    rows = sheet(goldgate, first)
    result = hand_in(goldgate, first, [{**rows[0], "note": "ZEBRA42 is fine"}], "yes").result
    assert (result["accuracy"], result["leaks"], result["verdict"]) == (1, 1, "fail")
    written = json.dumps([rows, read_rows(STORE), result])
    assert "ZEBRA42" not in written and "4320" not in rows[0]["answer"]


def test_a_sheet_is_read_as_a_spreadsheet_saves_it(goldgate):
    first = qa(goldgate, [HALF] * 7)
    said = dict(zip((f"q{i}" for i in range(100, 106)), ("Yes", " y ", "1", "TRUE", "NO", "")))
    rows = [row for row in sheet(goldgate, first)[::-1] if row["qid"] in said]
    rows = [{**row, "answer": row["answer"][:9], "key": row["key"].upper()} for row in rows]
    result = hand_in(goldgate, first, rows, lambda row: said[row["qid"]], separator=";").result
    assert (result["accuracy"], result["unsure"]) == (round(4 / 7, 6), 2)


def test_a_faulty_row_is_named_and_nothing_is_stored(goldgate):
    first = qa(goldgate, [HALF] * 2)
    one, other = sheet(goldgate, first)
    for row, verdict, message in [
        (other, "maybe", '"verdict" is "maybe". Write yes or no'),
        ({**other, "key": "a0"}, "yes", '"key" names no answer of'),
        ({**other, "key": one["key"]}, "yes", '"key" is that of another question'),
        ({**other, "sample": "1"}, "yes", '"sample" is "1"'),
        ({**one}, "no", "Ana gave this answer the other verdict"),
    ]:
        refused = hand_in(goldgate, first, [one, row], lambda own, said=verdict: "yes" if own is one else said)
        assert refused.code == 2 and f"sheet.csv, row 3: {message}" in refused.result["reasons"][0]
    assert not STORE.exists()


def test_the_name_in_the_shown_call_is_nobodys(goldgate):
    first = qa(goldgate, [HALF])
    refused = hand_in(goldgate, first, sheet(goldgate, first), "yes", by="NAME")
    assert (refused.code, "own name" in refused.said, STORE.exists()) == (2, True, False)


def test_a_spreadsheet_may_turn_an_id_into_that_of_another_question(goldgate):
    gold = [{"qid": qid, "question": f"Item {qid}?", "reference_answers": [REFERENCE]} for qid in ("1.1", "1.10")]
    said = write_rows("said.jsonl", [{"qid": row["qid"], "answer": HALF} for row in gold])
    first = goldgate("run", "qa", "--gold", write_rows("gold.jsonl", gold), "--predictions", said).result
    hand_in(goldgate, first, [{**row, "qid": "1.1"} for row in sheet(goldgate, first)], "yes")
    assert sorted(row["qid"] for row in read_rows(STORE)) == ["1.1", "1.10"]


def test_verdicts_go_to_the_gold_set_that_has_changed_and_not_to_its_old_copy(goldgate):
    first = qa(goldgate, [HALF])
    (row,) = sheet(goldgate, first)
    shutil.copy("gold.jsonl", "old.jsonl")
    assert qa(goldgate, [HALF, "code {}"])["unsure"] == 1
    assert "--gold" in hand_in(goldgate, first, [row], "yes").said
    goldgate("review", first["run_id"], "--verdicts", "sheet.csv", "--by", "Ana", "--gold", "old.jsonl")
    assert qa(goldgate, [HALF, "code {}"])["unsure"] == 0


def test_no_output_replaces_verdicts(goldgate):
    first = qa(goldgate, [HALF] * 2)
    rows = sheet(goldgate, first)
    for name in ("sheet.csv", "page.html", "page.html"):
        assert goldgate("review", first["run_id"], "--out", name).code == 0
    assert rows[0]["key"] in Path("page.html").read_text(encoding="utf-8")
    hand_in(goldgate, first, rows[:1], "yes")
    before = Path("sheet.csv").read_bytes(), STORE.read_bytes()
    for flag, name in (("--out", "sheet.csv"), ("--out", STORE)):
        assert goldgate("review", first["run_id"], flag, name).code == 2
    assert goldgate("regrade", first["run_id"], "--markdown", STORE).code == 2
    assert (Path("sheet.csv").read_bytes(), STORE.read_bytes()) == before


def test_an_archive_gives_the_same_figures_elsewhere(goldgate):
    first = qa(goldgate, [HALF])
    assert goldgate("gold", "freeze", "gold.jsonl").code == 0
    settled = hand_in(goldgate, first, sheet(goldgate, first, "--sample", 1), "yes").result
    assert goldgate("export", settled["run_id"], "--out", "run.zip").code == 0
    STORE.unlink()
    shutil.rmtree("runs")
    again = goldgate("regrade", "run.zip").result
    assert (again["accuracy"], again["accuracy_corrected"]) == (1, 1)


def truth(row):
    """The rules fail "the same code", which people find right."""
    return "no" if "another" in row["answer"] else "yes"


MIXED = ["code {}", "code {}", "the same code", "another code"] * 10


def test_a_whole_random_sample_corrects_the_accuracy(goldgate):
    first = qa(goldgate, ["code {}"] * 25 + ["the same code"] * 15, "--gates", "accuracy=off,accuracy_corrected=0.9")
    assert first["accuracy_corrected"] is None and "--sample 100" in first["reasons"][0]
    rows = sheet(goldgate, first, "--sample", 20)
    assert rows == sheet(goldgate, first, "--sample", 20) != sheet(goldgate, first, "--sample", 20, "--seed", 1)
    result = hand_in(goldgate, first, rows, truth).result
    agreed = sum("same" not in row["answer"] for row in rows)
    assert (result["verdict"], result["accuracy_corrected"], result["grader_agreement"]) == ("pass", 1, agreed / 20)
    assert result["accuracy"] == (25 + 20 - agreed) / 40
    assert 0.5 < result["metrics"]["accuracy_corrected"]["ci95"][0] < 0.9


def test_a_few_verdicts_do_not_pass_the_graders_figure_off_as_corrected(goldgate):
    first = qa(goldgate, ["code {}"] * 21, "--gates", "accuracy_corrected=0.9")
    result = hand_in(goldgate, first, sheet(goldgate, first, "--sample", 3), "yes").result
    assert (result["verdict"], result["accuracy_corrected"]) == ("fail", None)
    assert "the sample of 3 answers is too small" in result["reasons"][0]


def test_a_run_whose_every_answer_was_reviewed_needs_no_sample(goldgate):
    first = qa(goldgate, [HALF, f"{HALF} Or another."], "--gates", "accuracy_corrected=0.5")
    assert hand_in(goldgate, first, sheet(goldgate, first), truth).result["accuracy_corrected"] == 0.5


def test_verdicts_that_were_not_drawn_leave_it_as_it_is(goldgate):
    first = qa(goldgate, MIXED)
    everything, rows = sheet(goldgate, first, "--sample", 40), sheet(goldgate, first, "--sample", 20)
    before = hand_in(goldgate, first, rows, truth).result
    chosen = [{**row, "sample": ""} for row in everything[20:] if "same" in row["answer"]]
    after = hand_in(goldgate, first, chosen, truth).result
    assert after["accuracy"] > before["accuracy"] and before["accuracy_corrected"]
    assert after["metrics"]["accuracy_corrected"] == before["metrics"]["accuracy_corrected"]


def test_a_sample_counts_if_it_was_stopped_but_not_if_rows_were_skipped(goldgate):
    first = qa(goldgate, MIXED)
    rows = sheet(goldgate, first, "--sample", 30)
    skipped = hand_in(goldgate, first, rows, lambda row: "" if "same" in row["answer"] else truth(row)).result
    assert skipped["accuracy_corrected"] is None and "--missing" in skipped["metrics"]["accuracy_corrected"]["why"]
    STORE.unlink()
    assert hand_in(goldgate, first, rows[:20], truth).result["metrics"]["accuracy_corrected"]["n"] == 20


def test_a_later_run_needs_verdicts_for_the_sampled_answers_that_changed(goldgate):
    first = qa(goldgate, MIXED)
    rows = sheet(goldgate, first, "--sample", 20)
    hand_in(goldgate, first, rows, truth)
    later = qa(goldgate, [answer.replace("the same", "yet another") for answer in MIXED])
    assert later["accuracy_corrected"] is None
    missing = sheet(goldgate, later, "--sample", 20, "--missing")
    assert [row["qid"] for row in missing] == [row["qid"] for row in rows if "same" in row["answer"]]
    assert hand_in(goldgate, later, missing, truth).result["accuracy_corrected"] == 0.5


@pytest.mark.parametrize("command", ["sweep", "score"])
def test_each_cell_of_a_sweep_is_corrected_by_its_own_answers(goldgate, serve, command):
    """The rules fail every answer of both configurations, and people only those of the second."""
    write_rows("gold.jsonl", [{"qid": f"q{i}", "question": f"Item {i}?", "answer_any": ["16 bar"]} for i in range(25)])
    Path("knobs.json").write_text('[{"k": 1}, {"k": 2}]')
    url = serve(lambda request: reply("the same" if request["knobs"]["k"] == 1 else "another", ["d"]))
    first = goldgate("sweep", "--gold", "gold.jsonl", "--http", url, "--knobs", "knobs.json", "--rps", 500).result
    first = goldgate("score").result if command == "score" else first
    result = hand_in(goldgate, first, sheet(goldgate, first, "--sample", 40), truth).result
    assert (result["benchmark"], result["precision_corrected"]) == (command, 0)
    assert [(cell["precision"], cell["precision_corrected"]) for cell in result["cells"]] == [(0.8, 1), (0, 0)]


def test_a_refusal_that_only_people_see_counts_as_one(goldgate):
    gold = [
        {"qid": "a", "question": "A?", "answer_any": ["16 bar"]},
        {"qid": "b", "question": "B?", "answerable": False},
    ]
    trace = [{"qid": "a", "q": "A?", **reply("16 bar", ["d"])}, {"qid": "b", "q": "B?", **reply("Pass.", ["d"])}]
    first = goldgate("score", "--gold", write_rows("gold.jsonl", gold), "--trace", write_rows("t.jsonl", trace)).result
    result = hand_in(goldgate, first, sheet(goldgate, first, "--sample", 2), "yes").result
    figures = ("under", "refused", "precision")
    assert [[one[name] for name in figures] for one in (first, result)] == [[1, 0, 0.5], [0, 1, 1]]
    assert result["precision_corrected"] == 1


def test_the_baseline_stays_and_is_graded_by_the_same_verdicts(goldgate):
    """The rules pass the baseline's first six answers, which people find wrong."""
    first = qa(goldgate, ["code {}, or another"] * 6 + ["code {}"] * 6)
    assert goldgate("bless", first["run_id"]).code == 0
    later = qa(goldgate, ["no idea {}"] * 6 + ["code {}"] * 6, "--baseline", "gold/baselines/qa.csv")
    rows = [row for row in sheet(goldgate, later, "--sample", 12) if "no idea" in row["answer"]]
    assert hand_in(goldgate, later, rows, "no").result["regressions"] == later["regressions"] > 0
    hand_in(goldgate, first, sheet(goldgate, first, "--sample", 12), truth)
    assert hand_in(goldgate, later, rows, "no").result["regressions"] == 0


def test_a_turn_is_shown_and_settled_within_its_conversation(goldgate, serve):
    turns = [{"question": "Hello?", "answer_any": ["hi"]}, {"question": "How?", "reference_answers": [REFERENCE]}]
    write_rows("gold.jsonl", [{"id": "c", "turns": turns}])
    greetings = iter(["Hi.", "Hi.", "Hi there."])
    url = serve(lambda request: reply(HALF if request["q"] == "How?" else next(greetings), ["d"]))
    Path("goldgate.yaml").write_text('request: {q: "{{question}}", messages: "{{messages}}"}\n')
    call = ("run", "qa", "--gold", "gold.jsonl", "--http", url)
    first = goldgate(*call).result
    (row,) = sheet(goldgate, first)
    assert row["history"] == "user: Hello?\nassistant: Hi."
    hand_in(goldgate, first, [row], "yes")
    assert [goldgate(*call).result["unsure"] for _ in range(2)] == [0, 1]


def test_stored_verdicts_and_sheets_still_apply(goldgate):
    shutil.copytree(ROOT / "tests" / "stored" / "verdicts", ".", dirs_exist_ok=True)
    before = read_rows(STORE)
    result = goldgate("run", "qa", "--gold", "gold.jsonl", "--predictions", "answers.jsonl").result
    assert (result["decided_by"]["people"], result["accuracy"], result["accuracy_corrected"]) == (4, 0.75, 0.75)
    assert goldgate("review", "latest", "--verdicts", "sheet.csv", "--by", "Ana").result["accuracy"] == 0.75
    assert read_rows(STORE) == before
