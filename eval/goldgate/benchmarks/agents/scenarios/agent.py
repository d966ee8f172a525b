"""The agent under test: called with the alert, or triggered by it and polled."""

from __future__ import annotations

import contextlib
import os
from abc import ABC, abstractmethod

from ....core.case import Case
from ....core.jsontext import canonical
from ....core.record import RequestFailed
from ....core.wording import duration
from ....load.open_loop import ask
from ....targets.base import Service, Target
from ....targets.function import FunctionService
from ....targets.reply import decode_reply
from .alerts import Alert
from .config import ScenariosConfig
from .run_steps import Blocked, Rig, attempts
from .steps import Step


class Agent(Target, ABC):
    def expect(self) -> None:
        """Comes before each fault, and may raise Blocked."""

    @abstractmethod
    def investigate(self, alert: Alert) -> object:
        """The whole reply, or RequestFailed."""


class CalledAgent(Agent):
    """It is given the alert and a random id, and nothing of the scenario."""

    def __init__(self, service: Service, timeout: float) -> None:
        self._service, self._timeout = service, timeout
        self.name, self.is_demo = service.name, service.is_demo
        service.read_data = lambda reply: {"reply": reply}
        service.show_request(Case("", ""), {"alert": {}})

    def start(self, wait: float) -> None:
        self._service.start(wait)

    def investigate(self, alert: Alert) -> object:
        record = ask(self._service, Case(os.urandom(8).hex(), alert.text), {"alert": alert.content}, self._timeout)
        if record.failure:
            # A call that overran would go on working on the system during the next trial.
            if isinstance(self._service, FunctionService):
                self._service.close()
            raise RequestFailed(record.failure.cause, record.failure.detail)
        return self._service.secrets.clean_data(record.data["reply"])

    def close(self) -> None:
        self._service.close()


class PolledAgent(Agent):
    """Only a finding with a new id counts, or the last one would answer for an agent that never woke."""

    def __init__(self, poll: Step, rig: Rig, config: ScenariosConfig) -> None:
        self._poll, self._rig, self._mapping, self._timeout = poll, rig, config.finding, config.timeout
        self._seen: set[str] = set()
        self.name = poll.url.partition("?")[0] or poll.argv[0]

    def expect(self) -> None:
        ran = self._rig.run(self._poll)
        if ran.broken:
            raise Blocked(f"the agent's last finding cannot be fetched: {ran.problem}")
        with contextlib.suppress(RequestFailed):
            self._seen.add(canonical(self._mapping.id.find(decode_reply(ran.output))))

    def investigate(self, alert: Alert) -> object:
        for _ in attempts(self._timeout):
            try:
                return self._new_finding()
            except RequestFailed as error:
                last = self._rig.secrets.clean_failure(error.failure).detail
        raise RequestFailed("timeout", f"no new finding within {duration(self._timeout)} ({last})")

    def _new_finding(self) -> object:
        if (ran := self._rig.run(self._poll)).problem:
            raise RequestFailed("", ran.problem)
        reply = decode_reply(ran.output)
        if (name := self._mapping.id.find(reply)) is None:
            raise RequestFailed("", f'the reply has no id at "{self._mapping.id}"')
        if canonical(name) in self._seen:
            raise RequestFailed("", "the newest is from before the fault")
        if self._mapping.conviction.find(reply) is None:
            raise RequestFailed("", f'the newest has no conviction at "{self._mapping.conviction}" yet')
        self._seen.add(canonical(name))
        return reply
