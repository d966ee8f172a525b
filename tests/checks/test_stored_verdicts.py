"""Who has the last word on a reply: the rules, a judge or people."""

import pytest

from goldgate.checks.check import Rules
from goldgate.checks.correctness import assess
from goldgate.core.case import Case, ExpectedCall
from goldgate.core.record import Reply, ToolCall
from goldgate.gold.verdicts import Verdict, Verdicts, answer_key

FACT = Case("q", "What is the limit?", answer_any=("16 bar",), must_not=("bypass",))
PARAGRAPH = Case(
    "q",
    "How do I return it?",
    reference_answers=("Pack the pump in its box, print the label from the portal, and hand it to the carrier.",),
)
SOURCED = Case("q", "What is the limit?", answer_any=("16 bar",), gold_citations=("d1",))
NO_ANSWER = Case("q", "Who won?", answerable=False)
CALL = Case("q", "Refund it.", expect_calls=(ExpectedCall("refund", {}),))
HALF, REFUSAL = Reply("Pack the pump in its box and send it off."), Reply("I don't know.", refused=True)


@pytest.mark.parametrize(
    ("case", "reply", "people", "judge", "outcome", "by"),
    [
        (PARAGRAPH, HALF, [], None, "unsure", "nobody"),
        (PARAGRAPH, HALF, [], True, "correct", "judge"),
        (PARAGRAPH, HALF, [], False, "wrong facts", "judge"),
        (PARAGRAPH, HALF, [False], True, "wrong facts", "people"),
        (PARAGRAPH, HALF, [True, True], False, "correct", "people"),
        (PARAGRAPH, HALF, [True, False], True, "unsure", "nobody"),
        (FACT, Reply("18 bar"), [], True, "wrong facts", "rules"),
        (FACT, Reply("16 bar"), [], False, "correct", "rules"),
        (FACT, Reply("16 bar"), [False], None, "wrong facts", "people"),
        (FACT, Reply("16 bar"), [True, False], None, "unsure", "nobody"),
        (FACT, Reply("As before, with the bypass."), [True], None, "correct", "people"),
        (FACT, REFUSAL, [True], None, "correct", "people"),
        (FACT, REFUSAL, [False], None, "refused an answerable question", "people"),
        (FACT, REFUSAL, [], True, "refused an answerable question", "rules"),
        (NO_ANSWER, Reply("That is beyond me."), [True], None, "correct", "people"),
        (NO_ANSWER, REFUSAL, [False], None, "answered an unanswerable question", "people"),
        (SOURCED, Reply("As before.", ("d2",), ("d2",)), [True], None, "wrong citation", "rules"),
        (SOURCED, Reply("As before.", ("d1",), ("d1",)), [True], None, "correct", "people"),
        (CALL, Reply("Done.", tool_calls=(ToolCall("delete"),)), [True], None, "wrong tool calls", "rules"),
        (CALL, Reply("Go away.", tool_calls=(ToolCall("refund"),)), [False], None, "wrong facts", "people"),
    ],
)
def test_who_decides(case, reply, people, judge, outcome, by):
    key = answer_key(case, reply)
    stored = [Verdict(key, right, by=name) for right, name in zip(people, ("Ana", "Ben"))]
    verdicts = Verdicts(stored=stored, judged={key: Verdict(key, judge, model="m")})
    found = assess(case, reply, Rules(verdicts=verdicts))
    assert (found.outcome.value, found.decided_by, found.correct) == (outcome, by, outcome == "correct")
