"""How the kinds of expectation combine, and what a grade says."""

import decimal

import pytest

from goldgate.core.errors import InputError
from goldgate.core.fact import NumberFact
from goldgate.grading.answer import grade_answer, mentions


@pytest.mark.parametrize(
    ("answer", "expected", "correct", "reason", "deciding"),
    [
        ("It is 16.20bar.", {"must_all": "16.2 bar"}, True, 'states "16.20bar"', "16.20bar"),
        ("ﬁne… Straße ½ café!", {"must_all": "cafe"}, True, 'states "café"', "café"),
        ("It costs $29.", {"must_all": [NumberFact(29, 0, "USD")]}, True, 'states "$29"', "$29"),
        ("On May 5th.", {"must_all": "5 May"}, True, 'states "May 5th"', "May 5th"),
        ("Close XV-203.", {"must_all": ["XV-203", "XV-204"]}, False, 'does not state "XV-204"', None),
        ("XV-204, XV-203", {"must_all": ["XV-203", "XV-204"]}, True, 'states "XV-203", "XV-204"', "XV-203"),
        ("It is NOT 5.", {"must_all": 5}, False, '"5" is cancelled by "NOT"', "NOT 5"),
        ("It isn't 5.", {"must_all": 5}, False, '"5" is cancelled by "isn\'t"', "isn't 5"),
        ("Cannot confirm 5.", {"must_all": 5}, False, '"5" is cancelled by "Cannot confirm"', "Cannot confirm 5"),
        ("Rome", {"answer_any": ["Paris", "Rome"]}, True, 'states "Rome"', "Rome"),
        ("Oslo", {"answer_any": list("abcde")}, False, 'does not state any of "a", "b", "c" and 2 more', None),
        ("", {"must_all": {"number": 5, "tolerance": 0.5}}, False, "does not state 5 ± 0.5", None),
        ("5 or 6", {"must_all": "5", "must_not": "6"}, False, 'states "6", which it must not', "6"),
        ("5, not 6", {"must_not": "6"}, True, "states nothing that it must not", None),
        ("5", {"must_all": "5", "reference_answers": "Rome"}, False, 'does not give "Rome" as its answer', None),
        ("16.3", {"reference_answers": {"regex": r"16\.\d"}}, True, 'states "16.3"', "16.3"),
        ("port 80", {"answer_any": "port 8443"}, False, 'does not state "port 8443"', None),
        (
            "Is it red or blue?",
            {"question": "Is it red or blue?", "reference_answers": "red"},
            False,
            "only repeats the question",
            None,
        ),
    ],
)
def test_grade(answer, expected, correct, reason, deciding):
    grade = grade_answer(answer, **expected)
    assert (grade.correct, grade.reason, grade.span and answer[slice(*grade.span)]) == (correct, reason, deciding)


@pytest.mark.parametrize(
    ("answer", "expected", "message"),
    [
        ("x", {}, "nothing to check"),
        ("x", {"must_all": [], "answer_any": None}, "nothing to check"),
        ("x", {"must_all": ""}, "must_all: A fact is empty"),
        ("x", {"must_not": [{"regex": "("}]}, "must_not: .* not a regular expression"),
        (None, {"must_all": "x"}, "answer: None is not text"),
    ],
)
def test_a_wrong_call(answer, expected, message):
    with pytest.raises(InputError, match=message):
        grade_answer(answer, **expected)


def test_a_mention_may_be_negated():
    assert mentions("It is not 16.2 bar.", "16.2 bar")


def test_the_callers_decimal_context_changes_nothing():
    with decimal.localcontext(decimal.Context(prec=2)):
        assert not grade_answer("1235 thousand", answer_any=["1234000", {"number": 1234000, "tolerance": 999}]).correct


@pytest.mark.parametrize(
    "piece", ["9", "1,", "1.", "not ", "one hundred ", "万", "九", "(", "\u0301", "\ud800", "5 m/"]
)
def test_a_runaway_answer_is_graded(piece):
    assert grade_answer(piece * 5000 + ". Paris.", must_not={"number": 7}, reference_answers="Paris").correct
