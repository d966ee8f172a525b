"""Whether a reply is what its gold row expects, in refusal, facts and citations. Several checks rest on this."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal

from ..core.case import Case
from ..core.grade import Grade
from ..core.record import Reply
from ..gold.verdicts import Verdicts
from ..grading.answer import grade_answer
from ..grading.sources import counts_for, may_be_same
from ..targets.markers import MAX_COMPARISONS, is_unresolved
from ._calls import call_text, first_difference, forbidden_call, forbidden_tools
from ._stored import as_people_read, by_judge, by_people
from .check import Rules


class Outcome(str, Enum):
    CORRECT = "correct"
    WRONG_FACTS = "wrong facts"
    WRONG_CITATION = "wrong citation"
    WRONG_BOTH = "wrong facts and citation"
    WRONG_CALLS = "wrong tool calls"
    OVER_REFUSAL = "refused an answerable question"
    UNDER_REFUSAL = "answered an unanswerable question"
    UNSURE = "unsure"
    FAILED = "request failed"


@dataclass(frozen=True)
class Assessment(Grade):
    """A grade that says in which way the reply is wrong, and who decided its text."""

    outcome: Outcome = Outcome.CORRECT
    by: Literal["rules", "judge", "people"] = "rules"

    @property
    def decided_by(self) -> str:
        if self.unsure:
            return "nobody"
        return "rules" if self.outcome is Outcome.WRONG_CITATION else self.by


# Several checks of one reply ask in turn. The key is every argument, so no input can be left out of it.
_grade_answer = functools.lru_cache(maxsize=1)(grade_answer)


def assess(case: Case, reply: Reply, rules: Rules) -> Assessment:
    """On the text, a person overrules the rules and a judge, and a judge settles only what the rules are unsure of."""
    reply = as_people_read(case, reply, rules.verdicts)
    if not (case.checks_calls or reply.tool_calls):
        return _assess_text(case, reply, rules)
    calls = assess_calls(case, reply, rules)
    if case.only_calls and (reply.tool_calls or not reply.refused or not case.needs_answer):
        if calls.correct and (said := by_people(case, reply, rules.verdicts)):
            return _of_people(said, Outcome.WRONG_FACTS)
        if calls.correct and (said := _forbidden(case, reply, rules)):
            return Assessment(False, said.reason, said.span, outcome=Outcome.WRONG_FACTS)
        return calls
    text = _assess_text(case, reply, rules)
    if not calls.correct:
        # A refusal explains why no call was made.
        is_cause = text.outcome is Outcome.OVER_REFUSAL and not reply.tool_calls
        return replace(text, reason=f"{text.reason}; {calls.reason}") if is_cause else calls
    if text.correct or reply.claim.strip() or not reply.tool_calls:
        return text
    return replace(text, reason=f"only calls a tool, and has no text; {text.reason}")


def assess_calls(case: Case, reply: Reply, rules: Rules) -> Assessment:
    made = reply.tool_calls
    if fault := forbidden_call(made, forbidden_tools(case, rules)) or first_difference(case, made):
        cut_off = "; the reply was cut off at the model's token limit" if reply.cut_off else ""
        return Assessment(False, fault + cut_off, outcome=Outcome.WRONG_CALLS)
    return Assessment(True, "makes the expected tool calls" if case.expect_calls else "makes no wrong tool call")


def _assess_text(case: Case, reply: Reply, rules: Rules) -> Assessment:
    said = by_people(case, reply, rules.verdicts)
    if said and said.verdict == "fail":
        # Where the rules agree, they can say what is wrong.
        own = _assess_text(case, reply, replace(rules, verdicts=Verdicts()))
        if own.verdict == "fail" and own.outcome is not Outcome.WRONG_CITATION:
            return replace(own, reason=f"{said.reason}; {own.reason}", by="people")
    if said and (reply.refused or not case.answerable):
        return _of_people(said, Outcome.OVER_REFUSAL if case.answerable else Outcome.UNDER_REFUSAL)
    if not case.answerable:
        grade = rightly_refused(case, reply, rules)
        outcome = Outcome.CORRECT if grade.correct else Outcome.UNDER_REFUSAL
        return Assessment(grade.correct, grade.reason, grade.span, outcome=outcome)
    if reply.refused:
        reason = f"refuses a question that has an answer{_where_the_answer_is(case, reply)}"
        if forbidden := _forbidden(case, reply, rules):
            reason += f"; {forbidden.reason}"
        return Assessment(False, reason, outcome=Outcome.OVER_REFUSAL)
    facts = said or _facts(case, reply, rules)
    judged = by_judge(case, reply, rules.verdicts) if facts and facts.unsure and not said else None
    facts = judged or facts
    # A row that has only its sources cannot be passed without them.
    needs_source = case.gold_citations and not (reply.never_cites and case.has_facts)
    citation = citation_hit(case, reply, rules.max_citations) if needs_source else None
    grades = [grade for grade in (facts, citation) if grade is not None]
    outcome = {
        (True, True): Outcome.CORRECT,
        (False, True): Outcome.WRONG_FACTS,
        (True, False): Outcome.WRONG_CITATION,
        (False, False): Outcome.WRONG_BOTH,
    }[facts is None or facts.correct or facts.unsure, citation is None or citation.correct]
    if outcome is Outcome.CORRECT and facts and facts.unsure:
        outcome = Outcome.UNSURE
    deciding = [grade for grade in grades if not grade.correct] or grades
    reason = "; ".join(grade.reason.rstrip(".") for grade in deciding)
    if reply.cut_off and outcome is not Outcome.CORRECT:
        reason += "; the answer was cut off at the model's token limit"
    span = facts.span if facts else None
    found = Assessment(outcome is Outcome.CORRECT, reason, span, unsure=outcome is Outcome.UNSURE, outcome=outcome)
    return replace(found, by="people" if said else "judge") if said or judged else found


def _of_people(said: Grade, if_wrong: Outcome) -> Assessment:
    outcome = Outcome.CORRECT if said.correct else Outcome.UNSURE if said.unsure else if_wrong
    return Assessment(said.correct, said.reason, unsure=said.unsure, outcome=outcome, by="people")


def rightly_refused(case: Case, reply: Reply, rules: Rules) -> Grade:
    """For a question that has no answer."""
    if said := by_people(case, reply, rules.verdicts):
        return said
    if not reply.refused:
        return Grade(False, "answers a question that should be refused")
    if forbidden := _forbidden(case, reply, rules):
        return Grade(False, f"refuses, but {forbidden.reason}", forbidden.span)
    return Grade(True, "refuses a question that has no answer")


def _forbidden(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    """The failing grade, if the reply states what it must not. That holds for a refusal too."""
    if not case.must_not:
        return None
    grade = _grade_answer(reply.claim, question=case.question, must_not=case.must_not, cues=rules.cues)
    return None if grade.correct else grade


def _facts(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    if not case.has_facts and not case.must_not:
        return None
    return _grade_answer(
        reply.claim,
        question=case.question,
        must_all=case.must_all,
        answer_any=case.alternatives,
        must_not=case.must_not,
        reference_answers=case.reference_answers,
        cues=rules.cues,
        contexts=reply.contexts,
    )


def too_many_citations(reply: Reply, max_citations: int) -> Grade | None:
    if len(reply.citations) > max_citations:
        return Grade(False, f"cites {len(reply.citations)} documents, and --max-citations is {max_citations}")
    return None


def citation_hit(case: Case, reply: Reply, max_citations: int) -> Grade:
    cited = reply.citations
    if not cited:
        return Grade(False, "cites nothing")
    if (excess := too_many_citations(reply, max_citations)) is not None:
        return excess
    if unretrieved := not_retrieved(reply):
        return Grade(False, f"cites {min(unretrieved)}, which was not retrieved")
    if gold := gold_among(case, reply, cited):
        return Grade(True, f"cites {min(gold)}")
    return Grade(False, f"cites {', '.join(cited)}, not {' or '.join(case.gold_citations)}")


def gold_among(case: Case, reply: Reply, ids: Sequence[str]) -> list[str]:
    """The row's gold sources for which one of these ids of the reply counts."""
    beside = {*reply.citations, *(reply.retrieved_ids or ())}
    return [gold for gold in case.gold_citations if gold in ids or any(counts_for(one, gold, beside) for one in ids)]


def not_retrieved(reply: Reply) -> list[str]:
    """The cited ids that are none of the retrieved ones. Without those, only a marker that names nothing is known."""
    if reply.retrieved_ids is None:
        return list(filter(is_unresolved, reply.citations))
    others = set(reply.citations).difference(reply.retrieved_ids)
    if len(others) * len(reply.retrieved_ids) > MAX_COMPARISONS:
        return list(others)
    return [cited for cited in others if not any(may_be_same(cited, one) for one in reply.retrieved_ids)]


def _where_the_answer_is(case: Case, reply: Reply) -> str:
    """Names a gold citation: one that was retrieved, if any was."""
    if not case.gold_citations:
        return ""
    if reply.retrieved_ids is None:
        return f"; the answer is in {case.gold_citations[0]}"
    if retrieved := gold_among(case, reply, reply.retrieved_ids):
        return f"; the answer is in {retrieved[0]}, which was retrieved"
    return f"; the answer is in {case.gold_citations[0]}, which was not retrieved"


def expectation(case: Case) -> str:
    """What a right reply holds, in words."""
    if not case.answerable:
        return "; ".join(["a refusal", *_expected_calls(case)])
    parts = [
        joint.join(f'{prefix}"{fact}"' for fact in facts)
        for prefix, joint, facts in (
            ("", " and ", case.must_all),
            ("", " or ", case.alternatives),
            ("", " or ", case.reference_answers),
            ("not ", ", ", case.must_not),
        )
        if facts
    ]
    if case.gold_citations:
        parts.append(f"citing {' or '.join(case.gold_citations)}")
    return "; ".join([*parts, *_expected_calls(case)])


def _expected_calls(case: Case) -> list[str]:
    parts = []
    if case.expect_calls:
        parts.append(
            "calling " + (", then " if case.calls_in_order else " and ").join(map(call_text, case.expect_calls))
        )
    elif case.expect_calls is not None:
        parts.append("no tool call")
    if case.forbid_calls:
        parts.append(f"never calling {' or '.join(case.forbid_calls)}")
    return parts
