"""What stored verdicts say of a reply. They are about its text: citations and tool calls stay with the rules."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from ..core.case import Case
from ..core.grade import Grade
from ..core.record import Reply
from ..gold.verdicts import Verdict, Verdicts, answer_key


def by_people(case: Case, reply: Reply, verdicts: Verdicts) -> Grade | None:
    """None if nobody has reviewed the answer, and unsure if those who did disagree."""
    if not verdicts.people or not (given := verdicts.people.get(answer_key(case, reply))):
        return None
    sides = {one.right for one in given}
    return Grade(sides == {True}, _told(given), unsure=len(sides) > 1)


def by_judge(case: Case, reply: Reply, verdicts: Verdicts) -> Grade | None:
    given = verdicts.judged.get(answer_key(case, reply)) if verdicts.judged else None
    return None if given is None or given.right is None else Grade(given.right, _told([given]))


def as_people_read(case: Case, reply: Reply, verdicts: Verdicts) -> Reply:
    """A right reply is an answer where the question has one, and else a refusal, whatever the rules took it for."""
    if reply.refused == case.answerable and (said := by_people(case, reply, verdicts)) and said.correct:
        return dataclasses.replace(reply, refused=not case.answerable)
    return reply


def _told(verdicts: Sequence[Verdict]) -> str:
    return ", but ".join(
        " and ".join(_said(one) for one in verdicts if one.right is side)
        for side in (True, False)
        if any(one.right is side for one in verdicts)
    )


def _said(verdict: Verdict) -> str:
    said = f"{verdict.by or f'the judge {verdict.model}'} says it is {'right' if verdict.right else 'wrong'}"
    return f"{said} ({verdict.reason.rstrip('.')})" if verdict.reason else said
