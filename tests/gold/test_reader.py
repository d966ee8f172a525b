import json
import re

import pytest

from goldgate.core.case import Case
from goldgate.core.errors import InputError
from goldgate.core.fact import NumberFact, RegexFact
from goldgate.gold import rows as gold
from goldgate.gold.reader import read_gold
from goldgate.gold.rows import case_json

ROWS = [
    {"qid": "7", "question": "Où est la vanne?", "must_all": ["XV-203", "8443"], "must_pass": True, "floor": 2},
    {"qid": "b", "question": "Who?", "answerable": False, "category": "people", "context_sources": ["graph", "docs"]},
]
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)
CSV = (
    "ID,Q,Answerable,Must all,Category,Must pass,Floor,Context sources\n"
    "7,Où est la vanne?,,XV-203|8443,,yes,2,\n"
    "b,Who?,FALSE,,people,no,,graph|docs\n"
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="gold.jsonl"):
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        (tmp_path / name).write_bytes(text.encode())
        return read_gold(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("row", "fields"),
    [
        ({"gold_claim_substr": "port 8443"}, {"answer_any": ("port 8443",)}),
        ({"answer_any": [5, "5"], "gold_claim_substr": ["5", "6"]}, {"answer_any": ("5", "6")}),
        ({"must_all": "a|b"}, {"must_all": ("a|b",)}),
        ({"must_all": [{"regex": "a+"}, {"number": 5}]}, {"must_all": (RegexFact("a+"), NumberFact(5))}),
        ({"answerable": "FALSE", "must_all": None}, {"answerable": False}),
        ({"gold_citations": [{"id": "d1"}, 7, 7.0]}, {"gold_citations": ("d1", "7")}),
        ({"expect_any": ["x"], "asset_id": "P-1"}, {"expect_any": ("x",), "extra": {"asset_id": "P-1"}}),
    ],
)
def test_fields(read, row, fields):
    cases = read([{"q": " Why? ", **row}]).cases
    assert cases == (Case("1", "Why?", **fields),)
    assert read([case_json(cases[0])]).cases == cases


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no questions"),
        ([{"must_all": "a"}], "line 1 has no question"),
        ([{"q": "Why?", "must_not": "a"}], "line 1 has nothing to check"),
        ([{"q": "Why?", "remark": "a"}], 'Grading does not use "remark"'),
        ([{"q": "Why?", "answerable": "maybe"}], 'line 1: "answerable" is "maybe". Write yes or no.'),
        ([{"q": "Why?", "must_all": ["a", " "]}], "A fact is empty"),
        ([{"q": "Why?", "must_all": "a", "x": [float("nan")]}], "holds NaN"),
        ([ROWS[0], {**ROWS[1], "qid": 7}], 'line 2: the id "7" is also that of'),
    ],
)
def test_faults_name_their_row(read, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content)


def test_a_set_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(gold, "MAX_CASES", 1)
    with pytest.raises(InputError, match="line 2 is past the limit"):
        read(ROWS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gold.jsonl", "\ufeff" + JSONL.replace("\n", "\r\n\r\n")),
        ("gold.jsonl", ROWS[::-1]),
        ("gold.jsonl", JSONL.replace("\\u00f9", "u\\u0300")),
        ("gold.json", json.dumps({"questions": ROWS}, indent=2, sort_keys=True)),
        ("gold.csv", CSV),
        ("gold.tsv", CSV.replace(",", "\t").replace("XV-203|8443", '"XV-203\r\n8443"')),
    ],
)
def test_the_hash_is_of_content_alone(read, name, content):
    assert read(content, name).sha256 == read(ROWS).sha256


def test_the_hash_never_changes_between_releases(read):
    assert read(ROWS).sha256 == "4f33835140f3230b43de9ac6338831647532280c21a879cb523f334248e8651e"


@pytest.mark.parametrize(
    "change",
    [
        {"qid": "8"},
        {"question": "Où?"},
        {"must_all": ["XV-203"]},
        {"must_not": "x"},
        {"must_pass": False},
        {"floor": 3},
    ],
)
def test_any_change_of_content_changes_the_hash(read, change):
    assert read([{**ROWS[0], **change}, ROWS[1]]).sha256 != read(ROWS).sha256


@pytest.mark.parametrize(
    ("row", "meant"),
    [
        ({"must_all": "a", "must_nott": "b"}, ["must_not"]),
        ({"gold_citations": "d1", "answer": "b"}, ["reference_answers"]),
        ({"must_all": "a", "answer": "b", "asset_id": "c", "source_category": "d"}, []),
    ],
)
def test_a_field_that_was_meant_for_grading_is_pointed_out(read, row, meant):
    assert re.findall(r'mean "(\w+)"', " ".join(read([{"q": "Why?", **row}]).misspelt_fields())) == meant


def test_ids_that_were_probably_whole_numbers_are_pointed_out(read):
    assert '"7.0" is not "7"' in read("q,gold_citations\nWhy?,7.0\nHow?,8.0\n", "gold.csv").notes[0]
    assert read("q,gold_citations\nWhy?,7.0\nHow?,7.1\n", "gold.csv").notes == ()
