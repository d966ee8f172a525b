"""Facts and their JSON forms."""

import pytest

from goldgate.core.fact import NumberFact, RegexFact, fact_json, parse_fact


@pytest.mark.parametrize(
    ("raw", "fact", "shown"),
    [
        ("a.*b", "a.*b", "a.*b"),
        (8443, "8443", "8443"),
        (5.0, "5", "5"),
        (1e-7, "0.0000001", "0.0000001"),
        ({"regex": r"XV-\d+"}, RegexFact(r"XV-\d+"), r"/XV-\d+/"),
        ({"number": 5}, NumberFact(5), "5"),
        ({"number": 16.2, "tolerance": 0.1, "unit": "bar"}, NumberFact(16.2, 0.1, "bar"), "16.2 ± 0.1 bar"),
    ],
)
def test_forms(raw, fact, shown):
    assert {parse_fact(raw), parse_fact(fact), parse_fact(fact_json(fact))} == {fact}
    assert str(fact) == shown


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (" ", "is empty"),
        pytest.param("x" * 10_001, "the limit is 10,000", id="long"),
        (None, "is not a fact"),
        (True, "is not a fact"),
        (["x"], "is not a fact"),
        (float("nan"), "finite number"),
        ({}, "neither"),
        ({"number": 10**400}, "finite number"),
        ({"number": "5"}, "without quotes"),
        ({"number": 5, "tolerance": -1}, "0 or more"),
        ({"number": 5, "tolerence": 1}, 'Did you mean "tolerance"'),
        ({"number": 5, "unit": 3}, "Write text"),
        ({"regex": "x", "unit": "bar"}, "does not belong"),
        ({"regex": ["x"]}, "as text"),
        ({"regex": "("}, "not a regular expression"),
        ({"regex": "(" * 2000 + "a" + ")" * 2000}, "not a regular expression"),
        ({"regex": "a*"}, "empty string"),
        ({"regex": "a|"}, "empty string"),
        ({"regex": r"\b"}, "empty string"),
        ({"regex": "(a*)*b"}, "can be empty"),
        ({"regex": r"(a)\1"}, "back-reference"),
        ({"regex": "(a{1,999}){1,999}"}, "over 5,000 parts"),
    ],
)
def test_refused(raw, message):
    with pytest.raises(ValueError, match=message):
        parse_fact(raw)
