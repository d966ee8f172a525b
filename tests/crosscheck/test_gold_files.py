"""Gold files that teams committed or that libraries wrote are read, and what 0.1.0 accepted keeps its hash."""

import csv
import io
import json
import random
import subprocess
import sys
import tarfile

import pytest

from calling import ROOT, SHARED
from goldgate import grade_answer
from goldgate.core.errors import InputError
from goldgate.gold.lint import check_gold
from goldgate.gold.reader import read_gold
from goldgate.gold.rows import case_json

FILES = SHARED / "data" / "gold_files"
RELEASE = "0fe771845a06572b5281fe78cc3b7ad5a204ee8c"
needs_files = pytest.mark.skipif(not FILES.exists(), reason="needs the public data")


@needs_files
@pytest.mark.parametrize(
    ("name", "questions", "unanswerable", "first_source"),
    [
        ("azure_qa.jsonl", 201, 0, ("Northwind_Standard_Benefits_Details.pdf#page=7",)),
        ("azure_dontknows.jsonl", 45, 45, ()),
        ("docugami_qna.csv", 195, 0, ("*AAPL*",)),
    ],
)
def test_a_teams_file_is_read_untouched(name, questions, unanswerable, first_source):
    checked = check_gold(FILES / name, {})
    cases = checked.gold.cases
    assert (len(cases), sum(not case.answerable for case in cases), checked.errors) == (questions, unanswerable, ())
    assert cases[0].gold_citations == first_source
    assert all(len(case.reference_answers) == case.answerable for case in cases)


@needs_files
def test_nonsense_with_an_answers_last_line_never_passes():
    cases = [case for case in read_gold(FILES / "docugami_qna.csv").cases if "\n" in case.reference_answers[0]]
    assert len(cases) > 150
    for case in cases:
        reply = "Bananas are blue.\n" + case.reference_answers[0].splitlines()[-1]
        assert not grade_answer(reply, question=case.question, reference_answers=case.reference_answers).correct


@pytest.mark.parametrize("how", ["columns", "index", "split", "records", "table", "csv"])
def test_what_pandas_writes(tmp_path, how):
    pandas = pytest.importorskip("pandas")
    columns = {"id": [101, 102, None], "question": ["A?", "B?", "C?"], "answer": ["x", None, "z"]}
    frame = pandas.DataFrame({**columns, "answerable": [1, 0, None], "doc_id": [7, None, 8]})
    path = tmp_path / ("g.csv" if how == "csv" else "g.json")
    path.write_text(frame.to_csv() if how == "csv" else frame.to_json(orient=how))
    assert [(c.qid, c.answerable, c.reference_answers, c.gold_citations) for c in read_gold(path).cases] == [
        ("101", True, ("x",), ("7",)),
        ("102", False, (), ()),
        ("3", True, ("z",), ("8",)),
    ]


def shown_numbers(header, *more):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    book.active.append(header)
    for value, code in ((1 / 6, "0.0%"), (3.1, "0.00"), (49, '"$"#,##0.00')):
        book.active.append(["How much?", value, *more])
        book.active.cell(book.active.max_row, 2).number_format = code
    return book


def test_a_workbook_as_a_person_keeps_it(tmp_path):
    path = tmp_path / "g.xlsx"
    book = shown_numbers(["Question", "Expected answer", "Length"], "=LEN(A2)", "ask Ana")
    for row in (["Billing"], ["Total", "=COUNTA(B2:B4)"], [], ["Prepared by Ana, March"]):
        book.active.append(row)
    book.create_sheet("Documents").append(["Source", "URL", "Topic"])
    book.save(path)
    gold = read_gold(path)
    assert [case.reference_answers for case in gold.cases] == [("16.7%",), ("3.10",), ("$49.00",)]
    assert 'row 5 ("Billing"), row 6 ("Total"), row 8 ("Prepared by Ana, March")' in " ".join(gold.notes)


def test_a_workbook_that_is_a_gold_set_keeps_its_numbers_with_a_warning(tmp_path):
    path = tmp_path / "g.xlsx"
    shown_numbers(["question", "must_all"]).save(path)
    gold = read_gold(path)
    assert [case.must_all for case in gold.cases] == [("16.6666666666667%",), ("3.1",), ("49",)]
    assert 'row 3 ("3.1 for 3.10"), row 4 ("49 for $49.00")' in gold.notes[0]


TEXTS = ["", "8443", "a|b", "One.\n\nSource: a.pdf", "I don't know.", "N/A", "nan", "1.0", "a.pdf, b.pdf", "0,82"]
TEXTS += ['["a", "b"]', "{'question': 'x'}", "User: Hi", "Total", "icontains:8443"]
VALUES = {
    "id": ["101.0", "102.0", "7", "x", ""],
    "Answerable": ["yes", "no", "no", "", "1.0"],
    "category": ["out_of_scope", "a", ""],
}
OWN = ["must_all", "Reference answers", "answer_any", "gold_citations", "must_not", *VALUES]
OTHERS = ["Expected answer", "answer", "Source", "history", "query", "response", "inputs", "__expected", "tests"]
NUMBER_FORMATS = ["General", "0", "0.00", "#,##0", "0%", "0.00%", "0.0%", '"$"#,##0.00', "#,##0.00_);(#,##0.00)"]
READ_AS_RELEASED = """
import json, pathlib, sys
from goldgate import InputError
from goldgate.inputs.gold import case_json, read_gold
found = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        gold = read_gold(path)
        found[path.name] = [gold.sha256, [case_json(case) for case in gold.cases]]
    except InputError:
        pass
print(json.dumps(found))
"""


def write_at_random(path, dice, openpyxl):
    names = [dice.choice(["question", "Q"]), *dice.sample(OWN, dice.randint(1, 3)), *dice.sample(OTHERS, 2)]
    rows = [
        [f"Why {n}?", *(dice.choice(VALUES.get(name, TEXTS)) for name in names[1:])] for n in range(dice.randint(1, 3))
    ]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in (names, *rows):
            book.active.append(row)
        book.active["B2"] = dice.choice([1, 3.1, 1 / 6, -1200, 0.5])
        book.active["B2"].number_format = dice.choice(NUMBER_FORMATS)
        book.save(path)
    elif path.suffix == ".csv":
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=dice.choice(",;\t")).writerows([names, *rows])
    else:
        odd = [None, [], 5, ["a"], {"question": "x"}, [{"role": "user", "content": "Hi"}], {"0": "x"}]
        objects = [{name: dice.choice([text] * 9 + odd) for name, text in zip(names, row)} for row in rows]
        by_column = {name: [row[name] for row in objects] for name in names}
        whole = [objects, {"questions": objects}, by_column] if path.suffix == ".json" else []
        path.write_text(json.dumps(dice.choice(whole)) if whole else "\n".join(map(json.dumps, objects)))


def test_what_the_release_accepted_keeps_its_meaning_and_its_hash(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    archive = subprocess.run(["git", "archive", RELEASE, "eval"], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip("needs the release in git's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(tmp_path, filter="data")
    folder, dice = tmp_path / "files", random.Random(0)
    folder.mkdir()
    for number in range(2000):
        write_at_random(folder / f"{number}{dice.choice(['.csv', '.jsonl', '.json'] * 3 + ['.xlsx'])}", dice, openpyxl)
    command = [sys.executable, "-c", READ_AS_RELEASED, str(folder)]
    accepted = json.loads(subprocess.run(command, cwd=tmp_path / "eval", capture_output=True, check=True).stdout)
    assert len(accepted) > 500
    for path in folder.iterdir():
        try:
            gold = read_gold(path)
            found = [gold.sha256, [case_json(case) for case in gold.cases]]
        except InputError:
            found = None
        assert found == accepted.get(path.name, found), path.name
