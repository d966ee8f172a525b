"""Stores each retrieved text once in a run's rows, however often it comes back.

A row has `context_ids` in the place of `contexts`, and under `new_contexts` the texts that no earlier row gave.
"""

from __future__ import annotations

from typing import Any

from ..core.errors import InputError
from ..core.jsontext import require_text
from ..core.record import COPIED_TEXTS

# Past this the numbers start again from 0, so that neither the writer nor a reader holds every text of a long run.
MAX_CHARACTERS = 50_000_000

_IDS, _NEW = "context_ids", "new_contexts"


class TextNumbers:
    """For writing the rows of one run, in their order.

    Unless it is `of_every_row`, rows keep the `contexts` that they had in goldgate 0.1.0.
    """

    def __init__(self, of_every_row: bool, max_characters: int = MAX_CHARACTERS) -> None:
        self._of_every_row = of_every_row
        self._numbers: dict[str, int] = {}
        self._max_characters, self._characters = max_characters, 0

    def shorten(self, row: dict[str, Any]) -> bool:
        """Numbers the row's texts. Returns whether goldgate 0.1.0 would miss them: it kept none that were copied."""
        if "contexts" not in row or not ((copied := COPIED_TEXTS in row.get("data", ())) or self._of_every_row):
            return False
        texts = row.pop("contexts")
        if self._characters > self._max_characters:
            self._numbers, self._characters = {}, 0
        new = {}
        for text in texts:
            if text not in self._numbers:
                new[len(self._numbers)] = text
                self._numbers[text] = len(self._numbers)
                self._characters += len(text)
        row[_IDS] = [self._numbers[text] for text in texts]
        if new:
            row[_NEW] = new
        return not copied


class NumberedTexts:
    """For reading the rows of one run, in their order."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def restore(self, row: dict[str, Any], place: str) -> dict[str, Any]:
        """The row, with its `contexts`."""
        if _IDS not in row or "goldgate" not in row:
            return row
        try:
            new = {number: require_text(text) for number, text in row.get(_NEW, {}).items()}
            if "0" in new:
                self._texts = {}
            self._texts.update(new)
            return {**row, "contexts": [self._texts[str(number)] for number in row[_IDS]]}
        except (KeyError, TypeError, AttributeError):
            remedy = "Restore the whole file, with its rows in their order, or run again."
            raise InputError(f"{place} refers to a retrieved text that no row before it holds. {remedy}") from None
