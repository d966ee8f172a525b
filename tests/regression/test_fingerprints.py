"""Questions are known again when their rows move."""

import pytest

from goldgate.core.case import Case
from goldgate.regression.fingerprints import fingerprints, pair


def conversations(*texts):
    """Numbered as the reader numbers them. Each letter is a turn."""
    return fingerprints(
        Case(f"{n}/{turn}", question, conversation=str(n), turn=turn, extra={"conversation": str(n), "turn": turn})
        for n, text in enumerate(texts, 1)
        for turn, question in enumerate(text, 1)
    )


def rows(*texts):
    """A question, and then its fact."""
    return fingerprints(Case(str(n), text[0], must_all=(text[1],)) for n, text in enumerate(texts, 1))


@pytest.mark.parametrize(
    ("old", "new", "ids"),
    [
        (rows("a1", "b2"), rows("c3", "a1", "b2"), {"1": "2", "2": "3"}),
        (rows("a1", "b2"), rows("b9", "a1"), {"1": "2", "2": "1"}),
        (rows("a1", "a2"), rows("a3", "a1", "a2"), {"1": "2", "2": "3"}),
        (rows("a1", "a1"), rows("a1"), {"1": "1"}),
        (conversations("az", "bz"), conversations("bz"), {"2/1": "1/1", "2/2": "1/2"}),
        (conversations("az"), conversations("bz"), {}),
    ],
)
def test_pairs(old, new, ids):
    assert pair(old, new) == ids


def test_a_conversation_that_only_moved_has_not_changed():
    assert conversations("az", "bz")["2/2"] == conversations("bz")["1/2"]
