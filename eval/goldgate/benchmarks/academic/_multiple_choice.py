"""Tests with choices: scored by log-probability where the engine can, and otherwise by the letter that it picks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS
from typing import Any

from ...core import values
from ...core.errors import InputError
from ...core.grade import Grade
from ...core.options import option
from ...runner.context import Context
from ...targets.engines.base import Engine
from ...targets.engines.config import max_tokens
from ...targets.engines.prompt import Prompt
from ._figures import UNPARSED, Answer, is_cut_off, unread_answer
from ._letters import likeliest, read_choice
from ._readers import Item
from ._sample import FROM_FILE, AcademicConfig

LOGPROB, LETTER = "logprob", "letter"
ASK_FOR_LETTER = "Reply with the letter of your choice, and nothing else."


@dataclass(frozen=True)
class ChoiceConfig(AcademicConfig):
    scoring: str | None = option(
        None,
        values.one_of(LOGPROB, LETTER),
        "compare log-probabilities, or have the model pick a letter (default: logprob if the engine can)",
        "logprob|letter",
    )
    max_tokens: int = max_tokens(64)


def choose_scoring(context: Context, engine: Engine) -> str:
    """By --scoring and what the started engine can do. The choice is recorded in the run's conditions."""
    wanted = context.config.scoring
    obstacle = None if wanted == LETTER else engine.cannot_score()
    if obstacle and wanted == LOGPROB:
        raise InputError(f"{engine.name} cannot score by log-probability ({obstacle}). Use --scoring letter.")
    if obstacle:
        context.notes.append(f"The choices could not be scored: {obstacle}.")
    scoring = LETTER if obstacle or wanted == LETTER else LOGPROB
    context.conditions["scoring"] = scoring
    return scoring


def scored_by_logprob(context: Context) -> bool:
    """Also known when the records are graded again."""
    return context.conditions.get("scoring") == LOGPROB


def scoring_departures(context: Context) -> list[str]:
    if context.config.predictions:
        return [FROM_FILE]
    if not scored_by_logprob(context):
        return ["the model picked a letter, where the reference compares log-probabilities"]
    return []


def lettered(item: Item) -> str:
    choices = "\n".join(_named(item, place) for place in range(len(item.choices)))
    return f"{item.question}\n{choices}"


def logprob_prompt(item: Item, text: str, continuations: Sequence[str]) -> Prompt:
    """The first of the `continuations` stand for the item's choices, in order."""
    return Prompt(item.qid, item.question, text=text, continuations=tuple(f" {one}" for one in continuations))


def grade_choice(item: Item, data: Mapping[str, Any]) -> Answer:
    expected = _named(item, item.right)
    if "logprobs" in data:
        picked = likeliest(data["logprobs"][: len(item.choices)], item.choices)
        if picked is None:
            return Answer("", expected, Grade(False, "several choices are equally likely"), unread=UNPARSED.name)
        return Answer(_named(item, picked), expected, Grade(picked == item.right))
    if _is_index(item, data):
        picked = _numbered(item, data)
    else:
        picked = read_choice(data["text"], item.choices, is_cut_off(data))
    if picked is None:
        return unread_answer(data, expected)
    return Answer(data["text"], expected, Grade(picked == item.right, f"it picked {LETTERS[picked]}"))


def _named(item: Item, place: int) -> str:
    return f"{LETTERS[place]}. {item.choices[place]}"


def _is_index(item: Item, data: Mapping[str, Any]) -> bool:
    """A prediction may number its choice from 0, as the data sets do, where the digits cannot be a choice's text."""
    wordy = not any(character.isdigit() for choice in item.choices for character in choice[:2])
    return bool(data.get("numeric") or ("numeric" in data and wordy and data["text"].isdecimal()))


def _numbered(item: Item, data: Mapping[str, Any]) -> int | None:
    return {str(place): place for place in range(len(item.choices))}.get(data["text"].removesuffix(".0"))
