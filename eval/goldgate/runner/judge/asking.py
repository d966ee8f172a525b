"""Puts questions to a judge side by side, within a budget, and saves its verdicts as they come."""

from __future__ import annotations

import contextlib
import math
import re
import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from ...checks.check import Rules
from ...checks.leaks import masked
from ...core.errors import InputError
from ...core.record import Record, RequestFailed, Usage
from ...core.wording import clip, count
from ...gold.verdicts import Verdict, add_verdicts
from ...load.lane import Lane
from ...load.open_loop import HEARTBEAT_SECONDS, REAL_CLOCK
from ...report.progress import Progress
from ...targets.engines.base import Engine
from ...targets.engines.prompt import Prompt
from ...targets.engines.protocol import is_azure, same_model
from ...targets.engines.registry import find_engine
from ...targets.engines.server import Servers
from .config import JudgeSettings
from .questions import Question, read_reply

_FAILURES_IN_A_ROW = 5
# These are about one question, such as its length, and say nothing of the next.
_OWN_FAILURES = ("http 400", "http 413", "http 422", "prompt cut", "no text")
_SAVE_SECONDS = 2
_MAX_REASON = 300
# What a server's chat template may add to a prompt.
_TEMPLATE_TOKENS = 200


def cut_off_key(key: str, max_tokens: int) -> str:
    """A reply that was cut off is stored with its limit, so that a higher limit asks again."""
    return f"{key}@{max_tokens}"


class Asking:
    """`problem` says why a question got no reply. A reply always gives a verdict, though it may be an unsure one."""

    def __init__(self, settings: JudgeSettings, rules: Rules, budget: float | None, progress: Progress) -> None:
        self.verdicts: list[Verdict] = []
        self.problem = self.other_model = self.unsaved = ""
        self.spent = 0.0
        self._settings, self._rules, self._progress = settings, rules, progress
        self._budget = math.inf if budget is None else budget
        self._flying: dict[int, Question] = {}
        self._failures = self._saved = 0

    def ask(self, questions: Sequence[Question]) -> None:
        # An exported key such as OPENAI_API_KEY may be the target's, so a judge gets only the headers that name it.
        engine_type = type("Judge", (find_engine(self._settings.engine),), {"key_variable": None})
        with contextlib.ExitStack() as opened:
            opened.callback(self._progress.clear)
            opened.callback(self._save)
            try:
                servers = opened.enter_context(contextlib.closing(Servers()))
                engine = opened.enter_context(contextlib.closing(engine_type(self._settings, servers)))
                self._progress.say(f"Asking the judge {self._settings.model} {count(len(questions), 'question')}.")
                engine.start(self._settings.wait_ready or 0)
            except (InputError, RequestFailed) as error:
                self.problem = _could_not(str(error.failure if isinstance(error, RequestFailed) else error))
                return
            self._progress.expect(len(questions))
            self._ask_all(engine, deque(enumerate(questions)))

    def _ask_all(self, engine: Engine, waiting: deque[tuple[int, Question]]) -> None:
        lane = Lane(engine, self._settings.timeout, REAL_CLOCK, on_retry=lambda name, failure, wait: None)
        saved_at = time.monotonic()
        while True:
            while waiting and self._has_room(waiting[0][1]):
                number, question = waiting.popleft()
                self._flying[number] = question
                lane.submit(number, Prompt(question.key, "", text=question.text), {})
            if not self._flying:
                break
            for number, record in lane.collect(min(lane.send_due(), HEARTBEAT_SECONDS)):
                self._take(engine, self._flying.pop(number), record)
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                self._save()
                saved_at = time.monotonic()
        if waiting and self._failures < _FAILURES_IN_A_ROW:
            self.problem = "The rest of --budget does not cover another request. Raise it, or run again."

    def _has_room(self, question: Question) -> bool:
        """Each request in flight counts at the most that it can cost, so the budget is never overrun."""
        if len(self._flying) >= self._settings.concurrency or self._failures >= _FAILURES_IN_A_ROW:
            return False
        return self.spent + sum(map(self._most_cost, [question, *self._flying.values()])) <= self._budget

    def _most_cost(self, question: Question) -> float:
        """A token is at least a byte."""
        given = len(question.text.encode(errors="replace")) + _TEMPLATE_TOKENS
        return self._settings.of(Usage(given + self._settings.max_tokens, given)) or 0

    def _cost(self, question: Question, record: Record) -> float:
        if record.failure and record.failure.cause.startswith(("http ", "connection refused")):
            return 0
        data: Mapping[str, Any] = record.data
        if not (data.get("prompt_tokens") and data.get("output_tokens")):
            return self._most_cost(question)
        given = data["prompt_tokens"]
        usage = Usage(given + data["output_tokens"], given, min(data.get("cached_tokens", 0), given))
        return self._settings.of(usage) or 0

    def _take(self, engine: Engine, question: Question, record: Record) -> None:
        self.spent += self._cost(question, record)
        self._progress.advance(1, bool(record.failure))
        if record.failure:
            self._failures += record.failure.cause not in _OWN_FAILURES
            self.problem = _could_not(str(record.failure))
            return
        self._failures = 0
        key, right, model = question.key, None, str(self._settings.model)
        answered = str(record.data.get("model") or model)
        if not (same_model(model, answered) or is_azure(engine.address.url, engine.address.headers)):
            self.other_model = clip(answered, 80)
        if record.data["finish_reason"] == "length":
            key, reason = cut_off_key(key, self._settings.max_tokens), "its reply was cut off; raise judge.max_tokens"
        else:
            right, reason = read_reply(str(record.data["text"]), question.code)
        reason = clip(masked(reason, self._rules), _MAX_REASON)
        self.verdicts.append(
            Verdict(key, right, question.qid, model=model, prompt=question.prompt, check=question.check, reason=reason)
        )

    def _save(self) -> None:
        if self._saved < len(self.verdicts) and self._rules.verdicts.path:
            try:
                add_verdicts(self._rules.verdicts.path, self.verdicts[self._saved :])
                self._saved, self.unsaved = len(self.verdicts), ""
            except InputError as error:
                # They are paid for, and still count in this run.
                self.unsaved = str(error)


def _could_not(cause: str) -> str:
    """An engine's advice names flags, which for a judge are its keys. The quotes let --redact leave the cause out."""
    named = re.sub(r"(?<![\w-])--([a-z][a-z-]*)", lambda flag: f"judge.{flag[1].replace('-', '_')}", cause)
    return f'It could not be asked: "{named.rstrip(".")}".'
