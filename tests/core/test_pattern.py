"""A user's pattern finds what `re` finds, and cannot hang."""

import re

import pytest

from goldgate.core import pattern
from goldgate.core.errors import InputError

TEXT = "Close the XV-203 valve.\nThen vent 1,200.5 m3 at 16.2 bar, not 18 BAR; cats and dogs"


@pytest.mark.parametrize(
    "source",
    [
        r"\d+(,\d{3})*",
        r"(cat|dog)+s\b",
        r"close (\S+ ){0,3}valve",
        r"(\d+\.)?\d+ bar",
        r"(?-i:BAR)",
        r"(?m)^t\w+?e",
        r"(?s)valve.*vent",
        r"(?<!not )\b\d\d\b(?!.*XV)",
        r"\w+$",
    ],
)
def test_it_finds_what_re_finds(source):
    expected = [match.span() for match in re.finditer(source, TEXT, re.IGNORECASE)]
    assert expected
    assert list(pattern.find_spans(source, TEXT)) == expected


@pytest.mark.parametrize("source", ["(a+)+b", "(a|aa)+b", ".*.*.*.*.*b", r"a(?=(\w+ ?)*b)", "(?=.*c)ab"])
def test_a_pattern_that_would_hang_re_ends(source):
    assert not list(pattern.find_spans(source, "a" * 3000 + "c"))


def test_too_much_work_is_an_error_that_names_the_pattern(monkeypatch):
    monkeypatch.setattr(pattern, "MAX_CHOICES", 1000)
    with pytest.raises(InputError, match=r"/\.\{0,50\}b/ needs over 1,000 steps on a text of 100 characters"):
        list(pattern.find_spans(".{0,50}b", "a" * 100))
