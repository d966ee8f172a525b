"""Where a gold set has no keywords, its reference answers stand in."""

import pytest

from goldgate.checks.retrieval import texts_needed, wanted_keywords
from goldgate.core.case import Case

LEAVE = "How many days of leave do I get?"


@pytest.mark.parametrize(
    ("reference", "chunk", "found"),
    [
        ("You get 25 days a year.", "Leave is booked online. Employees get 25 days of leave a year.", True),
        ("You get 25 days a year.", "Employees get 20 days of leave a year.", False),
        ("You get 25 days a year.", "Leave is booked online, a year ahead at most.", False),
        ("25 days", "It is no longer 25 days.", True),
    ],
)
def test_a_reference_is_found_in_a_chunk_that_has_it_in_other_words(reference, chunk, found):
    wanted = wanted_keywords([Case("1", LEAVE, reference_answers=(reference,))])["1"]
    assert texts_needed(["The canteen opens at noon.", chunk], wanted) == (2 if found else None)
