"""Tests with choices: scored by log-probability where the engine can, and otherwise by the letter that it picks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS
from typing import Any, TypeVar

from ...core import values
from ...core.errors import InputError
from ...core.options import option
from ...targets.engines.base import Engine
from ...targets.engines.config import max_tokens
from ...targets.engines.prompt import Prompt
from ._figures import CUT_OFF, RIGHT, UNPARSED, WRONG, Mark
from ._letters import likeliest, read_choice
from ._readers import Item
from ._sample import Quality, QualityConfig

LOGPROB, LETTER = "logprob", "letter"
ASK_FOR_LETTER = "Reply with the letter of your choice, and nothing else."


@dataclass(frozen=True)
class ChoiceConfig(QualityConfig):
    scoring: str | None = option(
        None,
        values.one_of(LOGPROB, LETTER),
        "compare log-probabilities, or have the model pick a letter (default: logprob if the engine can)",
        "logprob|letter",
    )
    max_tokens: int = max_tokens(64)


C = TypeVar("C", bound=ChoiceConfig)


def lettered(choices: Sequence[str]) -> str:
    return "\n".join(f"{letter}. {choice}" for letter, choice in zip(LETTERS, choices))


class MultipleChoice(Quality[C]):
    def _scored_text(self, item: Item) -> tuple[str, Sequence[str]]:
        """The context, and what may follow it. The first of those stand for the item's choices, in order."""
        return item.question, item.choices

    def _letter_text(self, item: Item) -> str:
        return f"{item.question}\n{lettered(item.choices)}\n\n{ASK_FOR_LETTER}"

    def _more_scores(self, item: Item, logprobs: Sequence[float]) -> Mapping[str, float]:
        return {}

    @property
    def _by_logprob(self) -> bool:
        return self._context.conditions.get("scoring") == LOGPROB

    def _choose_protocol(self, engine: Engine, config: C) -> None:
        obstacle = None if config.scoring == LETTER else engine.cannot_score()
        if obstacle and config.scoring == LOGPROB:
            raise InputError(f"{engine.name} cannot score by log-probability ({obstacle}). Use --scoring letter.")
        if obstacle:
            self._context.notes.append(f"The choices could not be scored: {obstacle}.")
        self._context.conditions["scoring"] = LETTER if obstacle else config.scoring or LOGPROB

    def _departures(self, config: C) -> list[str]:
        picked = ["the model picked a letter, where the reference compares log-probabilities"] * (not self._by_logprob)
        return super()._departures(config) or picked

    def _prompt(self, item: Item) -> Prompt:
        if not self._by_logprob:
            return Prompt(item.qid, item.question, text=self._letter_text(item))
        context, continuations = self._scored_text(item)
        return Prompt(item.qid, item.question, text=context, continuations=tuple(f" {text}" for text in continuations))

    def _mark(self, item: Item, data: Mapping[str, Any]) -> Mark:
        def named(place: int) -> str:
            return f"{LETTERS[place]}. {item.choices[place]}"

        if "logprobs" in data:
            picked = likeliest(data["logprobs"][: len(item.choices)], item.choices)
            answer, more = "" if picked is None else named(picked), self._more_scores(item, data["logprobs"])
            if picked is None:
                return Mark(item, UNPARSED.name, named(item.right), answer, "several choices are equally likely", more)
            return Mark(item, RIGHT if picked == item.right else WRONG, named(item.right), answer, more=more)
        cut_off = data.get("finish_reason") == "length"
        picked = _numbered(item, data) if _is_index(item, data) else read_choice(data["text"], item.choices, cut_off)
        if picked is None:
            return Mark(item, (CUT_OFF if cut_off else UNPARSED).name, named(item.right), data["text"])
        kind = RIGHT if picked == item.right else WRONG
        return Mark(item, kind, named(item.right), data["text"], f"it picked {LETTERS[picked]}")


def _is_index(item: Item, data: Mapping[str, Any]) -> bool:
    """A prediction may number its choice from 0, as the data sets do, where the digits cannot be a choice's text."""
    wordy = not any(character.isdigit() for choice in item.choices for character in choice[:2])
    return bool(data.get("numeric") or ("numeric" in data and wordy and data["text"].isdecimal()))


def _numbered(item: Item, data: Mapping[str, Any]) -> int | None:
    return {str(place): place for place in range(len(item.choices))}.get(data["text"].removesuffix(".0"))
