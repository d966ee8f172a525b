"""Tables that other libraries wrote are read as they were meant."""

import csv
import datetime
import json

import pytest

from goldgate.core.errors import InputError
from goldgate.formats.tables import read_table
from goldgate.gold.reader import read_gold
from goldgate.gold.rows import case_json

hypothesis = pytest.importorskip("hypothesis")
openpyxl = pytest.importorskip("openpyxl")
st = hypothesis.strategies

COLUMNS = ("id", "value")
TEXT = st.text(st.sampled_from(list("ab ,;\t|\"'<&>\né端😀_x0")), max_size=12).map(lambda text: f"a{text}z")
QUICK = hypothesis.settings(max_examples=40, deadline=None, derandomize=True, database=None)


def workbook(path, rows, number_format=None, **properties):
    book = openpyxl.Workbook()
    for name, value in properties.items():
        setattr(book, name, value)
    for row in rows:
        book.active.append(row)
    if number_format:
        book.active["B2"].number_format = number_format
    book.save(path)
    return path


def rows_of(path):
    return [[row[name] for name in COLUMNS] for _, row in read_table(path, COLUMNS)]


@QUICK
@hypothesis.given(st.lists(st.lists(TEXT, min_size=2, max_size=2), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_text_survives_csv_and_openpyxl(tmp_path_factory, rows, separator):
    folder = tmp_path_factory.mktemp("table")
    with open(folder / "t.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([COLUMNS, *rows])
    assert rows_of(folder / "t.csv") == rows
    assert rows_of(workbook(folder / "t.xlsx", [["A title"], [], COLUMNS, *rows])) == rows


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (8443, None, "8443"),
        (0.1 + 0.2, None, "0.3"),
        (0.195, "0.0%", "19.5%"),
        (7, "000", "007"),
        (16.2, '0.0 "bar"', "16.2 bar"),
        (True, None, "true"),
        (datetime.date(2024, 3, 5), "dd/mm/yyyy", "2024-03-05"),
        (datetime.datetime(2024, 3, 5, 14, 30), None, "2024-03-05 14:30"),
        (datetime.time(6, 5), None, "06:05"),
    ],
)
@pytest.mark.parametrize("epoch", [datetime.datetime(1899, 12, 30), datetime.datetime(1904, 1, 1)])
def test_typed_cells(tmp_path, value, number_format, text, epoch):
    assert rows_of(workbook(tmp_path / "t.xlsx", [COLUMNS, ["a", value]], number_format, epoch=epoch)) == [["a", text]]


def test_a_formula_without_a_result_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"row 2.*never calculated"):
        rows_of(workbook(tmp_path / "t.xlsx", [COLUMNS, ["a", "=1+1"]]))


def test_a_workbook_has_the_hash_of_the_same_set_in_json(tmp_path):
    rows = [["QID", "Question", "Answerable", "Must all", "Floor"], [1, "Port?", True, 8443, 2], [2, "Who?", False]]
    book = read_gold(workbook(tmp_path / "g.xlsx", rows))
    same = [{"question": "Port?", "must_all": ["8443"], "floor": 2}, {"question": "Who?", "answerable": False}]
    for listed in (same, [case_json(case) for case in book.cases]):
        (tmp_path / "g.json").write_text(json.dumps(listed))
        assert read_gold(tmp_path / "g.json").sha256 == book.sha256
