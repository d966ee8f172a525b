"""What a benchmark asks of a model."""

from __future__ import annotations

from dataclasses import dataclass

from ...core.case import Case


@dataclass(frozen=True)
class Prompt(Case):
    """`text` is sent and `question` is recorded, so that the records hold no filler and no worked examples.

    With `continuations` nothing is generated: the record has the log-probability of each after the text.
    A `timed` prompt runs to `max_tokens` where the server can be told to, and its record has the gaps between events.
    """

    text: str = ""
    max_tokens: int | None = None
    continuations: tuple[str, ...] = ()
    timed: bool = False
