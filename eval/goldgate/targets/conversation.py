"""How a conversation reaches a service and comes back: in its messages, by a session's id, or by cookies."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Sequence
from functools import partial

from ..core.case import Case, Session
from ..core.errors import InputError
from ..core.record import Failure, Reply
from ..core.wording import clip
from ..formats.headers import bare
from .base import RequestOutcome
from .mapping import ReplyMapping
from .messages import SYSTEM_FORMS, WITHOUT_SYSTEM, is_system
from .reply import BAD_REPLY
from .secrets import MASK, masked_reply
from .template import MESSAGE_NAMES, gives_calls_away, is_further, new_session

# A shorter value, such as the cookie lang=english, may be a word of the answer.
_SECRET_IN_ANSWERS, _SECRET_IN_MESSAGES = 16, 6


def check_carried(
    names: Collection[str], mapping: ReplyMapping, cases: Sequence[Case], remedy: str, stateful: str, needed: bool
) -> list[str]:
    """Raises InputError if a request with these placeholders would lose a conversation, and gives notes otherwise.

    A set without `turns` may be from a time when `history`, `conversation` and `turn` were further fields like any
    other, so it gets only a note, unless its conversations are `needed`.
    `remedy` says how to send messages, and `stateful` goes on to say how to send a session.
    """
    live = next((case for case in cases if case.turn > 1), None)
    if mapping.session and "session" not in names and not mapping.session_is_cookie and live:
        raise InputError('reply.session is set, but nothing sends it back. Put "{{session}}" in the request.')
    notes = []
    if live and not (_forms(names, live) or _has_session(names, live) or mapping.session_is_cookie):
        notes.append(
            f'The gold set has conversations, such as "{clip(live.conversation, 60)}", but the system gets each '
            f"turn without those before it. {remedy}{stateful}."
        )
    fixed = (case for case in cases if case.history and case.turn <= 1)
    if lost := next(filter(None, (_lost_history(names, case, remedy) for case in fixed)), ""):
        notes.append(lost)
    if notes and (needed or any(case.from_turns for case in cases)):
        raise InputError(f"{notes[0]} See Conversations in ProblemMap/connect.md.")
    expecting = next((case for case in cases if case.checks_calls), None)
    if told := [name for name in names if expecting and gives_calls_away(name, expecting)]:
        notes.append(f"The request uses {{{{{told[0]}}}}}, which tells the system the calls to make. Remove it.")
    return notes


def _forms(names: Collection[str], case: Case) -> list[str]:
    forms = [MESSAGE_NAMES[name] for name in names if name in MESSAGE_NAMES and not is_further(name, case)]
    # A sheet's column may be spelt History, and so be sent as a further field.
    return forms + ["" for name in names if not case.turn and bare(name) == "history"]


def _has_session(names: Collection[str], case: Case) -> bool:
    """A further field can name the conversation too, and the service then keeps it from one run to the next."""
    return "session" in names or any(case.extra.get(name) == case.conversation for name in names)


def _lost_history(names: Collection[str], case: Case, remedy: str) -> str:
    forms, qid = _forms(names, case), clip(case.qid, 60)
    if not forms:
        return f'Gold question {qid} has a "history", which the system is not given. {remedy}.'
    has_place = any(form not in WITHOUT_SYSTEM for form in forms) or any(name in SYSTEM_FORMS for name in names)
    if not has_place and any(map(is_system, case.history)):
        return f'The system message of gold question {qid} is not sent. Put "{{{{system.text}}}}" in the request.'
    return ""


def as_sent(case: Case, mapping: ReplyMapping) -> Case:
    """The case with a session for `{{session}}`. A service that gives out its own ids is sent no made-up one."""
    session = case.session or new_session()
    if mapping.session and not mapping.session_is_cookie:
        session = session._replace(made_up="")
    return dataclasses.replace(case, session=session)


def continued(outcome: RequestOutcome, case: Case, mapping: ReplyMapping) -> RequestOutcome:
    """A turn's outcome, with the id for the next turn, and with no id or cookie in what will be saved."""
    if (session := case.session) is None:
        return outcome
    if isinstance(outcome, Failure):
        return dataclasses.replace(outcome, detail=_masked(_values(session, _SECRET_IN_MESSAGES), outcome.detail))
    if not isinstance(outcome, Reply):
        return outcome
    given = outcome.session or session.given
    if case.turn and mapping.session and not (outcome.cookie if mapping.session_is_cookie else given):
        what = "sets no cookie" if mapping.session_is_cookie else f"has no id at {mapping.session}"
        return Failure(BAD_REPLY, f"the reply {what}, so its conversation cannot go on; check reply.session")
    known = [*_values(session, _SECRET_IN_ANSWERS), *_values(Session("", given, outcome.cookie), _SECRET_IN_ANSWERS)]
    return dataclasses.replace(masked_reply(outcome, partial(_masked, known)), session=given)


def _values(session: Session, shortest: int) -> list[str]:
    cookies = [cookie.partition("=")[2].strip('"') for cookie in session.cookie.split("; ")]
    return [value for value in (session.made_up, session.given, *cookies) if len(value) >= shortest]


def _masked(secrets: Sequence[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text
