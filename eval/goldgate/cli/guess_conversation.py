"""Works out how a service takes a conversation, once `init` knows how it takes a question."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import re
from collections.abc import Iterator, Sequence

from ..core.case import Case
from ..core.errors import InputError
from ..core.record import RequestFailed
from ..load.conversation import Conversation
from ..targets.config import TargetConfig
from ..targets.knobs import BUILTIN
from ..targets.protocols import QUESTION
from .discovery import Discovery, exchange_with, service_for
from .guess_mapping import leaves_of, protocol_of

_HISTORY = re.compile(r"\{\{history[.\w]*\}\}")
_HISTORY_FORMS = ("{{history}}", "{{history.langchain}}", "{{history.pairs}}", "{{history.text}}")
_SESSION_KEY = re.compile(r"(?:^|\.)((?:session|conversation|thread|chat)_?id|session)$", re.I)
_SESSION_COOKIE = re.compile(r"(?:^|; )[^=;]*(?:sess|sid|chat|conv)[^=;]*=", re.I)


def with_conversations(
    config: TargetConfig, found: Discovery, asked: Case, cases: Sequence[Case]
) -> tuple[Discovery, str]:
    """The discovery, changed if the service gets through two turns that way, and what is left for the user to do."""
    problem = _problem(config, found, cases)
    if config.request is None and config.http:
        for guess in _guesses(config, found, asked, wanted=bool(problem)):
            if not _problem(config, guess, cases) and _converses(config, guess, asked):
                return guess, ""
    return found, problem


def _problem(config: TargetConfig, found: Discovery, cases: Sequence[Case]) -> str:
    """What a run would say of the gold set's conversations."""
    if not any(case.history or case.turn for case in cases):
        return ""
    with contextlib.closing(service_for(config, found.form, found.reply)) as service:
        service.notes = []
        try:
            service.check(cases, BUILTIN[:1])
            service.start(0)
        except (InputError, RequestFailed) as error:
            return str(error)
    return " ".join(service.notes)


def _guesses(config: TargetConfig, found: Discovery, asked: Case, wanted: bool) -> Iterator[Discovery]:
    """A service ignores what it does not know. So each guess rests on something that it asked for or gave."""

    def guess(request: object, **reply: object) -> Discovery:
        return dataclasses.replace(found, form=found.form._replace(request=request), reply={**found.reply, **reply})

    request = found.form.request
    if named := _HISTORY.search(text := json.dumps(request)):
        # So far the history was empty, which fits most forms.
        for form in dict.fromkeys((named[0], *_HISTORY_FORMS)):
            yield guess(json.loads(text.replace(named[0], form)))
    if not wanted:
        return
    if request == {"input": QUESTION} and (protocol := protocol_of(found.last.text)) and protocol.name == "langserve":
        yield guess({"input": "{{messages.langchain}}"})
    if isinstance(request, dict):
        for path in leaves_of(found.last.text):
            if key := _SESSION_KEY.search(path):
                yield guess({**request, key[1]: "{{session}}"}, session=path)
    if first := Conversation([dataclasses.replace(asked, turn=1)]).case:
        reply = exchange_with(config, found.form, found.reply, first).record.reply
        if reply and _SESSION_COOKIE.search(reply.cookie):
            yield guess(request, session="cookie")


def _converses(config: TargetConfig, guess: Discovery, asked: Case) -> bool:
    talk = Conversation([dataclasses.replace(asked, turn=turn, conversation=asked.qid) for turn in (1, 2)])
    while talk.case:
        if talk.heard(exchange_with(config, guess.form, guess.reply, talk.case).record).failure:
            return False
    return True
