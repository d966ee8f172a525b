"""One asking of a live conversation, for whichever loop sends its turns."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Sequence

from ..core.case import Case
from ..core.record import REFUSAL, Record, Reply
from ..targets.template import new_session


class Conversation:
    """`case` is the turn to ask now, with its history and session. It is None after the last turn, or a failed one."""

    def __init__(self, turns: Sequence[Case]) -> None:
        # The records get an id of their own, since a session's may open the conversation to whoever has it.
        self._turns, self._done, self._id, self._session = turns, 0, os.urandom(8).hex(), new_session()
        self.case: Case | None = dataclasses.replace(turns[0], session=self._session)

    def heard(self, record: Record) -> Record:
        """Takes the record of `case`, and returns it with its place in the conversation."""
        asked, reply = self.case, record.reply
        assert asked, "the conversation is over"
        self._done += 1
        self.case, left = None, len(self._turns) - self._done
        if reply and left:
            said = {"role": "user", "content": asked.question}, {"role": "assistant", "content": _as_message(reply)}
            session = self._session._replace(given=reply.session, cookie=reply.cookie)
            self.case = dataclasses.replace(self._turns[self._done], history=(*asked.history, *said), session=session)
        history = asked.history if self._done > 1 else ()
        return dataclasses.replace(record, history=history, asking=self._id, turns_left=left)


def _as_message(reply: Reply) -> str:
    """Chat APIs reject an empty message, and a tool call without its result. So calls go back as text."""
    return reply.claim if reply.claim.strip() else "\n".join(map(str, reply.tool_calls)) or REFUSAL


def openers(cases: Iterable[Case]) -> list[Case]:
    """The questions that can be asked with no turn before them."""
    return [case for case in cases if case.turn <= 1]


def not_asked(record: Record) -> int:
    """The number of planned turns that this record's failure left out."""
    return record.turns_left if record.failure else 0
