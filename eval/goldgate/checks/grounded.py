"""How many answers have no sentence that the retrieved texts hardly support. It needs nothing in the gold row."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from ..grading.reasons import few, quote
from ..grading.refusal import is_refusal
from ._sources import Sources
from ._statements import Statement, statements
from .check import Rules
from .invented import invented
from .precision import nothing_to_answer
from .registry import builtin_check

# A paraphrase brings new words too, so every three words that the texts hold excuse one that they lack.
_HELD_FOR_EACH_LACKED = 3
_TOO_MANY_LACKED = 1.5


@builtin_check(
    Figure("grounded", about="supported by retrieved texts"),
    unmeasured="no question was answered",
    skipped=nothing_to_answer,
    needs_texts=True,
    by_baseline=True,
    remedy="Read the quoted sentences beside the retrieved texts, in the HTML report. If they add material, tell the "
    "model to use only its sources, or fix retrieval. If they only paraphrase, go by a baseline in place of a limit.",
)
def grounded(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    """An invented value is enough to fail. Otherwise the reason names the sentence with the least support."""
    by_values = invented.grade(case, reply, rules)
    if not isinstance(by_values, Grade):
        return None
    if not by_values.correct:
        return by_values
    if not (suspects := list(suspected(case, reply))):
        return Grade(True)
    statement, lacked, _ = max(suspects, key=lambda suspect: suspect[2])
    reason = f"the retrieved texts hardly support {statement.quoted}; they lack {few([*map(quote, lacked)], 5)}"
    return Grade(False, reason, statement.span)


def suspected(case: Case, reply: Reply) -> Iterator[tuple[Statement, list[str], float]]:
    """Each sentence of which the texts lack too many words, with those words and how many of them are unexcused."""
    sources = Sources(case, reply)
    for statement in statements(reply):
        held, lacked = sources.weigh_words(statement)
        excess = len(lacked) - held / _HELD_FOR_EACH_LACKED
        if excess >= _TOO_MANY_LACKED and not (
            statement.text.endswith("?") or is_refusal(statement.text, case.question)
        ):
            yield statement, lacked, excess
