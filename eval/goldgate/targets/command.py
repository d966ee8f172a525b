"""Any program as a target: it is started for each question, reads it on standard input, and prints its reply."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Sequence
from functools import partial
from time import perf_counter

from ..core.case import Case
from ..core.errors import InputError
from ..core.jsontext import compact
from ..core.record import Failure, Knobs, RequestFailed
from ..formats.files import MB
from .base import Arrival, Inbox, RequestOutcome, Service
from .body import read_text, undeclared_parser
from .config import Command, TargetConfig
from .conversation import as_sent, check_carried, continued
from .limits import chosen_limit, not_sent
from .mapping import ReplyMapping
from .process import Finished, end_group, run_command
from .secret_knobs import revealed
from .secrets import Secrets
from .template import fill_json, names_in, require_question
from .workers import Workers

KNOBS_VARIABLE = "GOLDGATE_KNOBS"

_ERROR_CHARACTERS = 250
_CARRY = 'Set request: {"messages": "{{messages}}"}, and read that JSON from standard input', ', or send "{{session}}"'


class CommandService(Service):
    """Nothing of a gold row is ever part of the command line, so no shell can expand it."""

    def __init__(self, command: Command, config: TargetConfig) -> None:
        self.secrets = Secrets.of_environment()
        self.secrets.add_command(str(command))
        self.secrets.require_variables(str(command), "--command")
        self.name = self.secrets.mask_command(str(command))
        self._command, self._mapping = command, config.reply
        self._plain_mapping = config.reply.for_plain_text()
        self._template = self.secrets.expand_json(config.request)
        self._max_bytes = int(config.max_reply_mb * MB)
        self._limit = chosen_limit(config.max_in_flight)
        self._inbox, self._workers = Inbox(), Workers()
        # A request is in flight while it is here. Its process is None until it has started.
        self._running: dict[int, subprocess.Popen[bytes] | None] = {}

    def check(self, cases: Sequence[Case], configurations: Sequence[Knobs]) -> None:
        super().check(cases, configurations)
        text = json.dumps(self._template)
        self._note(check_carried(names_in(text), self._mapping, cases, *_CARRY, needed=self.must_converse))
        if self._template is None:
            return
        require_question(text, '"request"', cases[0])
        for case in cases:
            self._input(case, configurations[0])
        first = as_sent(cases[0], self._mapping)
        if len({self._input(first, knobs) for knobs in configurations}) < len(configurations):
            raise InputError('Two knob configurations make the same request. Put "{{knobs}}" in "request".')

    def show_request(self, case: Case, knobs: Knobs) -> str:
        return f"{self.name}\n\n{self.secrets.mask(self._input(case, knobs).rstrip())}"

    def submit(self, ticket: int, case: Case, knobs: Knobs) -> None:
        if len(self._running) >= self._limit.requests:
            self._inbox.put(self._limit.refuse(ticket))
            return
        variables = {KNOBS_VARIABLE: compact(revealed(knobs))} if self._template is None else {}
        job = partial(self._run, ticket, self._input(case, knobs), variables, case)
        self._running[ticket] = None
        try:
            self._workers.run(job)
        except RuntimeError:
            del self._running[ticket]
            self._inbox.put(not_sent(ticket, "the system's limit on threads is reached; lower the rate"))

    def poll(self, wait: float) -> list[Arrival]:
        return self._inbox.take(wait)

    def cancel(self, ticket: int) -> None:
        if process := self._running.pop(ticket, None):
            end_group(process, force=True)

    def close(self) -> None:
        for ticket in list(self._running):
            self.cancel(ticket)
        self._workers.close()

    def _input(self, case: Case, knobs: Knobs) -> str:
        if self._template is None:
            return case.question + "\n"
        return compact(fill_json(self._template, as_sent(case, self._mapping), knobs)) + "\n"

    def _run(self, ticket: int, text: str, variables: dict[str, str], case: Case) -> None:
        sent = perf_counter()
        outcome: RequestOutcome
        try:
            # `cancel` ends it. Waiting with a time limit would poll, and add up to 50 ms to its latency.
            finished = run_command(
                self._command.line,
                None,
                folder=self._command.folder,
                stdin=text,
                variables=variables,
                max_bytes=self._max_bytes + 1,
                started=partial(self._started, ticket),
            )
            outcome = self._read(finished)
        except RequestFailed as error:
            outcome = error.failure
        except (OSError, RuntimeError) as error:
            outcome = Failure("crash", f"the command cannot be started: {error}")
        self._running.pop(ticket, None)
        self._inbox.put(Arrival(ticket, continued(outcome, case, self._mapping), sent, perf_counter()))

    def _started(self, ticket: int, process: subprocess.Popen[bytes]) -> None:
        if ticket in self._running:
            self._running[ticket] = process
        else:
            end_group(process, force=True)

    def _read(self, finished: Finished) -> RequestOutcome:
        if finished.code:
            raise RequestFailed("crash", f"the command {failure_of(finished, self.secrets)}")
        text = finished.stdout.removeprefix("\ufeff")
        if len(finished.stdout.encode()) > self._max_bytes:
            raise RequestFailed("too large", "the command's output is larger than --max-reply-mb")
        if self.transcript is not None:
            self.transcript.append(text)
        return read_text(self._mapping_for(text), self.read_data, text)

    def _mapping_for(self, text: str) -> ReplyMapping:
        """JSON after a line of logging must fail. As plain text, its retrieved passages would be graded too."""
        is_json = text.lstrip().startswith("{") or '\n{"' in text or "\n{\n" in text
        return self._mapping if is_json or undeclared_parser(text) else self._plain_mapping


def failure_of(finished: Finished, secrets: Secrets) -> str:
    """How a command ended, with the end of its standard error, which is where programs say why."""
    ending = f"was ended by signal {-finished.code}" if finished.code < 0 else f"exited with code {finished.code}"
    said = " ".join(secrets.mask(finished.stderr).split())[-_ERROR_CHARACTERS:]
    return f"{ending}: {said}" if said else ending
