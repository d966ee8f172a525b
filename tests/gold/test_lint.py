import json

import pytest

from goldgate.core.case import Case
from goldgate.gold.corpus import Document
from goldgate.gold.duplicates import near_duplicates
from goldgate.gold.lint import check_gold

CORPUS = [
    Document("d1", "V-201", "The limit is 116.2 bar. Wilhelm Röntgen signed the report."),
    Document("d2", "Ports", "It listens on port 8443."),
]
SOUND = [{"q": "Which port?", "must_all": "8443"}, {"q": "Who built it?", "answerable": False}]


@pytest.fixture
def check(tmp_path):
    def check(rows, limits=None, corpus=(), **how):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (tmp_path / "g.jsonl").write_text("\n".join(lines), encoding="utf-8")
        return check_gold(tmp_path / "g.jsonl", limits or {}, corpus, **how)

    return check


@pytest.mark.parametrize(
    ("row", "kind", "words"),
    [
        ({"answerable": False, "answer_any": "5"}, "errors", "unanswerable, yet has answer_any"),
        ({"must_all": "18 bar", "must_not": "18 bar"}, "errors", "both asked for and under must_not"),
        ({"must_all": "18.0 bar gauge", "must_not": "18 bar"}, "errors", 'also states "18 bar"'),
        ({"must_all": {"number": 18, "unit": "bar"}, "must_not": "18 bar"}, "errors", 'also states "18 bar"'),
        ({"reference_answers": "Ada King", "must_not": "King"}, "errors", "its own answer would fail"),
        ({"answer_any": ["red", "blue"], "must_not": "blue"}, "warnings", "never counts"),
        ({"answer_any": ["16 bar", "V201"]}, "warnings", '"V201" is in the question itself'),
        ({"expect_any": "limit"}, "warnings", "in the question itself"),
        ({"must_all": {"regex": r"\d+"}}, "warnings", "in the question itself"),
        ({"answer_any": "context"}, "warnings", 'stock refusal "not in context"'),
        ({"must_all": "information"}, "warnings", "stock refusal"),
        ({"must_all": "word " * 26}, "warnings", "over 25 words"),
        ({"reference_answers": "word " * 41}, "warnings", "is a paragraph"),
        ({"reference_answers": "The documents don't say."}, "warnings", "is a refusal"),
        ({"q": "When was it tested?", "must_all": 45356}, "warnings", "looks like a date"),
        ({"answerable": False, "gold_citations": "d1"}, "warnings", "which are not checked"),
        ({"must_all": "x", "category": "alone"}, "warnings", '"alone" has one question'),
        ({"must_all": "x", "must_nott": "y"}, "warnings", 'Did you mean "must_not"'),
        ({"gold_citations": ["d1", "d9"]}, "warnings", 'cites "d9", which the corpus lacks'),
        ({"must_all": "16.2 bar", "gold_citations": "d1"}, "warnings", 'only as part of "116.2 bar"'),
        ({"must_all": "port", "gold_citations": "d1"}, "warnings", 'only as part of "report"'),
        ({"must_all": "8443", "gold_citations": "d1"}, "warnings", '"8443" is not in "d1"'),
        ({"must_all": "8443", "expect_any": "TLS", "gold_citations": "d2"}, "warnings", '"TLS" is not in "d2"'),
        ({"q": "which PORT", "answerable": False}, "errors", "line 1 (1) asks the same, but only one"),
        ({"q": "Which port?", "must_all": "80", "must_not": "8443"}, "errors", "asks the same, but"),
        ({"q": "Which port?", "answerable": False, "site": "B"}, "warnings", "unless a further field"),
        ({"q": "Which port?", "must_all": "8443"}, "warnings", "much the same"),
    ],
)
def test_each_problem_is_found_once(check, row, kind, words):
    checked = check([*SOUND, {"q": "What is the limit of V-201?", **row}], corpus=CORPUS)
    (problem,) = checked.errors + checked.warnings
    assert problem in getattr(checked, kind)
    assert words in problem


@pytest.mark.parametrize(
    "row",
    [
        {"must_all": "116.2 bar", "must_not": "16.2 bar", "gold_citations": "d1"},
        {"must_all": ["116.20 bar", "8443"], "gold_citations": ["d1", "d2"]},
        {"answer_any": ["TLS", "8443"], "gold_citations": "d2"},
        {"reference_answers": "Wilhelm Conrad Röntgen", "gold_citations": "d1"},
        {"must_all": "not approved", "must_not": "approved"},
        {"must_all": {"number": 18, "tolerance": 1}, "must_not": "18"},
        {"must_all": "45356", "expect_any": "V-201"},
        {"answerable": False, "expect_any": "V-201", "must_not": "18 bar"},
    ],
)
def test_a_sound_row_is_left_alone(check, row):
    checked = check([*SOUND, {"q": "What is the limit of V-201?", **row}], corpus=CORPUS)
    assert checked.errors + checked.warnings == ()


def test_every_fault_of_every_row_is_listed(check):
    checked = check([{"id": 1, "q": "A?", "must_pass": "?", "must_all": [[]]}, "{oops", {"id": 1, "q": "B?"}, SOUND[1]])
    expected = ('"must_all" is', '"must_pass" is', "not valid JSON", "nothing to check", 'the id "1" is also')
    assert [words in error for words, error in zip(expected, checked.errors)] == [True] * 5
    assert (checked.unreadable, len(checked.gold.cases)) == (checked.errors, 1)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (SOUND[:1], "no question is unanswerable"),
        (SOUND[1:], "no question is answerable"),
        ([{**SOUND[0], "category": "Pumps."}, {**SOUND[1], "category": "pumps"}], "differ only in spelling"),
    ],
)
def test_what_the_set_lacks(check, rows, words):
    (warning,) = check(rows, {"chr": 0.75}).warnings
    assert words in warning


def test_size_is_judged_by_the_gates(check):
    def rows(n):
        return [SOUND[0], *({"q": f"Who built P-{i}?", "answerable": False} for i in range(n))]

    limits = {"under": 0.05, "p95": 2000}
    assert "rests on 12 unanswerable questions, and needs 13" in check(rows(12), limits).warnings[0]
    enough = check(rows(13), limits)
    assert (enough.warnings, "needs 73" in enough.notes[0]) == ((), True)
    assert "needs 73 for --strict" in check(rows(72), limits, strict=True).warnings[0]
    assert check(rows(73), limits, strict=True).warnings == ()


@pytest.mark.parametrize(
    ("second", "fact", "near"),
    [
        ("what is THE design pressure for vessel V201", "other", True),
        ("What is the rated pressure of vessel V-201?", "16 bar", True),
        ("Vessel V-201: what is the design pressure?", "16 bar", True),
        ("What is the usual design pressure of vessel V-201?", "16 bar", True),
        ("What is the test pressure of vessel V-201?", "24 bar", False),
        ("What is the design pressure of vessel V-202?", "16 bar", False),
        ("What is the design pressure of vessel T-201?", "16 bar", False),
    ],
)
def test_near_duplicates(second, fact, near):
    first = Case("1", "What is the design pressure of vessel V-201?", must_all=("16 bar",))
    assert list(near_duplicates([first, Case("2", second, must_all=(fact,))])) == [(1, 0)] * near
