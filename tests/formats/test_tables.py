import gzip
import json

import pytest

from goldgate.core.errors import InputError
from goldgate.formats import tables
from goldgate.formats.tables import CellText, cell_list, read_table

COLUMNS = ("id", "question", "must_all")
ROWS = [
    {"id": "1", "question": "Où est le café, then?", "must_all": "a"},
    {"id": "2", "question": "Why?", "must_all": ""},
]
CSV = 'id,question,must_all\n1,"Où est le café, then?",a\n2,Why?,\n'
SEMICOLONS = "id;question;must_all\n1;Où est le café, then?;a\n2;Why?;\n"
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(name, content, **how):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_table((tmp_path / name).relative_to(tmp_path), COLUMNS, **how))

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", CSV),
        ("t.CSV", CSV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("t.csv", CSV.replace("\n", "\r")),
        ("t.csv", CSV.encode("cp1252")),
        ("t.txt", SEMICOLONS.replace(";", "\t").encode("utf-16")),
        ("t.csv", SEMICOLONS),
        ("t.csv", "sep=^\n" + SEMICOLONS.replace(";", "^")),
        ("t.csv", "Questions, draft 3\nid;77\n\n" + SEMICOLONS + ";;\n  \n"),
        ("t.csv", CSV.replace("id,question,must_all", "ID , Question,Must all")),
        ("t.csv", CSV.replace("\n", ",\n")),
        ("t.csv", CSV.replace("2,Why", "\ufeffid,question,must_all\n2,Why")),
        ("t.csv", ',id,question,must_all\n0,1,"Où est le café, then?",a\n1,2,Why?,\n'),
        ("t.jsonl", JSONL),
        ("t.json", JSONL),
        ("t", JSONL.replace("must_all", "mustAll")),
        ("t.jsonl", json.dumps(ROWS)),
        ("t.json", json.dumps(ROWS, indent=1)),
        ("t.json", json.dumps({"id": "set", "tags": ["x"], "questions": ROWS})),
        ("t.jsonl", json.dumps({"questions": ROWS}, indent=1)),
        ("t.json", json.dumps({name: [row[name] for row in ROWS] for name in COLUMNS})),
    ],
)
def test_every_way_of_saving_gives_the_same_rows(read, name, content):
    assert [row for _, row in read(name, content)] == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "id,question,must_all\n1,Which, and why?,\n", "row 2 has 4 cells, and the header has 3"),
        ("t.csv", 'id,question,must_all\n1,"a\nb",c\n2,d\n', "row 3 has 2 cells"),
        ("t.csv", 'id,question\n1,"Why?\n2,How?\n', "row 2: a cell opens with a double quote"),
        ("t.csv", "id,question,Question\n1,a,b\n", 'row 1: columns B and C are both "question"'),
        ("t.csv", "id,question,\n1,a,b\n", 'row 2: column C holds "b" but has no name'),
        ("t.csv", "id,question\n1,a\nquestion,id\nb,2\n", "row 3 is a second header"),
        ("t.csv", "id,question\n1,#N/A\n", 'row 2: "question" holds the spreadsheet error #N/A'),
        ("t.csv", "1,Why?,a\n", "no header that names a known column"),
        ("t.csv", "id,question," + ",".join(map(str, range(999))), "limit of 1,000 columns"),
        ("t.csv", "id,question\n1,Какой порт?\n".encode("cp1251"), "line 2: this is not UTF-8"),
        ("t.csv", "id,question\n1,Gdzie był zawór?\n".encode("cp1250"), "not UTF-8"),
        ("t.csv", "id,question\n1,どのポート\n".encode("shift_jis"), "not UTF-8"),
        ("t.csv", "id,question\n1,端口\n".encode("gbk"), "not UTF-8"),
        ("t.csv", "id,question\n1,café\n".encode("mac_roman"), "not UTF-8"),
        ("t.csv", "id,question\n1,café\n".encode() + b"2,caf\xe9\n", "line 3: this is not UTF-8"),
        ("t.jsonl", JSONL + '{"id": 3, "id": 4}\n', 'line 3: an object has the key "id" twice'),
        ("t.jsonl", '{"id": 1\n' + JSONL, "line 1, column 9: not valid JSON"),
        ("t.json", '\n[\n{"id": 1},\n]', "not valid JSON"),
        ("t.json", '[{"id": 1}, "Why?"]', "item 2: this is text, not an object"),
        ("t.json", json.dumps({"dev": ROWS, "test": ROWS}), 'each of the lists "dev", "test"'),
        ("t.json", '{"id": [1], "question": []}', "differ in length"),
        ("t.json", "[" * 1000, "nested more than 64|not valid JSON"),
        ("t.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx or CSV"),
        ("t.xls", "<html><table>", "HTML"),
        ("t.jsonl.gz", gzip.compress(b"{}", mtime=0), "Unpack it"),
        ("t.xlsx", b"PK\3\4 cut short", "damaged workbook"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_is_named(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_places_are_those_that_an_editor_shows(read):
    assert read("t.csv", "Title\n\n" + CSV)[1][0] == "t.csv, row 5"
    assert read("t.jsonl", "\n" + JSONL)[1][0] == "t.jsonl, line 3"
    assert read("t.json", json.dumps({"dev": [], "test": ROWS}), sheet="Test")[1][0] == 't.json, "test", item 2'


def test_a_single_object_is_a_row_even_if_it_holds_a_list_of_objects(read):
    row = {"question": "Why?", "sources": [{"id": "d1"}]}
    assert read("t.jsonl", json.dumps(row)) == [("t.jsonl, line 1", row)]


def test_further_headers_become_field_names(read):
    assert list(read("t.csv", "id,Asset ID,SITE,unitName\n1,2,3,4\n")[0][1]) == ["id", "asset_id", "site", "unitName"]


def test_a_caller_can_collect_faulty_rows_and_guesses(read):
    errors, notes = [], []
    rows = read("t.csv", b"id,question\n1\n2,caf\xe9\n3,a,b\n", skip=errors.append, note=notes.append)
    assert rows == [("t.csv, row 3", {"id": "2", "question": "café"})]
    assert [str(error)[:12] for error in errors] == ["t.csv, row 2", "t.csv, row 4"]
    assert "Windows-1252" in notes[0]


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_MB", 1)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read("t.csv", CSV * 20_000)


@pytest.mark.parametrize(
    ("raw", "items"),
    [
        (CellText("a | b\nc|"), ["a", "b", "c"]),
        (CellText("a, b; c"), ["a, b; c"]),
        (CellText('["a|b", 5]'), ["a|b", 5]),
        (CellText("['a', \"b's\"]"), ["a", "b's"]),
        (CellText('{"regex": "a|b"}'), [{"regex": "a|b"}]),
        (CellText('a\n{"number": 5}'), ["a", {"number": 5}]),
        (CellText("[1] Smith"), ["[1] Smith"]),
        (CellText(""), []),
        ("a|b", ["a|b"]),
        (["a"], ["a"]),
        (0, [0]),
        (None, []),
    ],
)
def test_lists_in_cells(raw, items):
    assert cell_list(raw) == items


@pytest.mark.parametrize("text", ["[a, b]", "[“a”, “b”]", "['a' 'b']", '["a", "b"', 'x|{"regex": "a|b"}'])
def test_a_list_that_is_nearly_json_is_not_taken_for_text(text):
    with pytest.raises(ValueError, match="not valid JSON"):
        cell_list(CellText(text))
