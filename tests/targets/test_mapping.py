"""The `reply` settings: what counts as a refusal, and which settings are refused."""

import pytest

from goldgate.core.options import nested
from goldgate.targets.mapping import ReplyMapping

mapping = nested(ReplyMapping, "reply")


@pytest.mark.parametrize(
    ("phrases", "claim", "refusal"),
    [
        ([], "not in context", True),
        ([], " **Not in  Context.** ", True),
        ([], "NOT IN CONTEXT。", True),
        ([], "Not in context, but it is probably 18 bar.", False),
        ([], "I don't know.", False),
        ("I don't know", "I don’t know!", True),
        ("I don't know", "not in context", True),
        ("I don't know", "I don't know, maybe 18 bar.", False),
        (["Sorry*"], "Sorry, nothing\nwas found.", True),
        (["Sorry*"], "It is 18 bar, sorry.", False),
        (["*no source*"], "There is no source for that.", True),
        (["[none] found"], "[none] found", True),
        (["[none] found"], "n found", False),
    ],
)
def test_refusal_phrases(phrases, claim, refusal):
    assert mapping({"refusal_phrases": phrases}).is_refusal(claim) == refusal


@pytest.mark.parametrize(
    ("flag", "value", "refused"),
    [
        ("a", True, True),
        ("a", "false", False),
        ("a", 0, False),
        ("a", None, False),
        ("a", "no evidence", True),
        ("a", "", False),
        ("not a", False, True),
        ("not a", True, False),
        ("not a", None, False),
    ],
)
def test_refusal_flags(flag, value, refused):
    assert mapping({"refused": flag}).refused.is_set({"a": value}) == refused


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"citation": "a"}, 'Did you mean "citations"'),
        ({"claim": False}, "reply.claim is false. Write a path"),
        ({"refusal_phrases": "*"}, "every answer"),
        ("answer", "Put keys under it"),
    ],
)
def test_wrong_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        mapping(settings)
