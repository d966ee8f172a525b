"""Tells text from what a broken model gives: blanks, signs, or one token over and over."""

from __future__ import annotations

# A healthy model may open with a few line breaks or marks, so a reply that is cut off sooner shows nothing.
FEWEST_TOKENS = 8
_LONGEST_TOKEN = 16
# A share of the characters. A model whose arithmetic overflows may give one good word, and then only signs.
_FEWEST_LETTERS = 0.1


def is_noise(text: str) -> bool:
    """Only the whole reply counts: a small model that starts well and then loops is still at work."""
    packed = "".join(text.split())
    if sum(character.isalnum() for character in packed) <= _FEWEST_LETTERS * len(packed):
        return True
    widths = range(1, min(_LONGEST_TOKEN, len(packed) // FEWEST_TOKENS) + 1)
    return any(packed[width:] == packed[:-width] for width in widths)
