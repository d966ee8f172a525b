"""Turns rows with a fixed history into live conversations, for `gold import --live`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..core.case import Case
from ..core.errors import InputError
from ..core.jsontext import canonical
from ..core.wording import count
from .calls import expected_calls
from .cells import expects_refusal
from .conversations import is_mark
from .further import unused
from .rows import PlacedRow, case_json
from .source import Source


def live_rows(source: Source, placed: Sequence[tuple[str, Case]]) -> list[PlacedRow]:
    """Each earlier question becomes a turn that expects the reply which the history gave it.

    A row of the same `cluster` that asks such a question at that point takes the turn's place.
    """
    found: dict[str, list[PlacedRow]] = {case.qid: [] for _, case in placed}
    open_turns: dict[str, tuple[str, int]] = {}
    for place, case in sorted(placed, key=lambda one: -len(one[1].history)):
        if case.conversation:
            found[case.qid].append((place, case_json(case)))
            continue
        start, turns = _split(source, place, case.history)
        own = {name: value for name, value in case_json(case).items() if name != "history" and not is_mark(name)}
        asked = [*(turn["question"] for turn in turns), case.question]
        keys = [canonical([case.cluster or case.qid, start, asked[: n + 1]]) for n in range(len(asked))]
        if slot := open_turns.pop(keys[-1], None):
            name, index = slot
            marks = {key: value for key, value in found[name][index][1].items() if key == "history" or is_mark(key)}
            found[name][index] = place, {**own, **marks}
        elif not turns:
            found[case.qid].append((place, case_json(case)))
        else:
            shared = {name: own[name] for name in ("category", "cluster", *unused(case.extra)) if name in own}
            talk = [*({"qid": f"{case.qid}/{n}", **turn, **shared} for n, turn in enumerate(turns, 1)), own]
            talk[0].update({"history": start} if start else {})
            found[case.qid] = [(place, {**row, "conversation": case.qid, "turn": n}) for n, row in enumerate(talk, 1)]
            open_turns.update((key, (case.qid, index)) for index, key in enumerate(keys[:-1]))
    if made := sum(map(len, found.values())) - len(placed):
        source.note(
            f"added {count(made, 'earlier turn')}. Each expects the reply that the file gave it, so read those."
        )
    elif not any(len(talk) > 1 for talk in found.values()):
        source.warn("--live changed nothing, since no row has an earlier question in its history.")
    return [row for talk in found.values() for row in talk]


def _split(source: Source, place: str, history: Sequence[Any]) -> tuple[list[Any], list[dict[str, Any]]]:
    """The messages before the first question, which stay fixed, and a turn for each question."""
    first = next((n for n, message in enumerate(history) if message["role"] == "user"), len(history))
    try:
        return list(history[:first]), list(_turns(history[first:]))
    except ValueError as error:
        source.faults.append(InputError(f"{place}: its history cannot be asked live. {error}"))
        return [], []


def _turns(history: Sequence[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """goldgate runs no tool, so a turn expects the first reply to its question."""
    for message, reply in zip(history, [*history[1:], {}]):
        if message["role"] != "user":
            continue
        question, said = message.get("content"), reply.get("content")
        if reply.get("role") != "assistant" or not (said or reply.get("tool_calls")):
            raise ValueError("Give each question in it a reply, or leave --live out.")
        if reply.get("tool_calls"):
            yield {"question": question, "expect_calls": expected_calls(reply["tool_calls"])}
        elif expects_refusal(said, str(question)):
            yield {"question": question, "answerable": False}
        else:
            yield {"question": question, "reference_answers": [said]}
