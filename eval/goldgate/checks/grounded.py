"""How many answers have no sentence that the retrieved texts hardly support. It needs nothing in the gold row."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from ..grading.reasons import few, quote
from ..grading.refusal import is_refusal
from ._sources import Sources
from ._statements import statements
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
    sources = Sources(case, reply)
    grade, worst = Grade(True), 0.0
    for statement in statements(reply):
        held, lacked = sources.weigh_words(statement)
        excess = len(lacked) - held / _HELD_FOR_EACH_LACKED
        if excess < _TOO_MANY_LACKED or excess <= worst:
            continue
        if not statement.text.endswith("?") and not is_refusal(statement.text, case.question):
            reason = f"the retrieved texts hardly support {statement.quoted}; they lack {few([*map(quote, lacked)], 5)}"
            grade, worst = Grade(False, reason, statement.span), excess
    return grade
