"""Tells text from what a broken model gives: blanks, signs, or one token over and over."""

from __future__ import annotations

# A healthy model may open with a few line breaks or marks, so a reply that is cut off sooner shows nothing.
FEWEST_TOKENS = 8
_LONGEST_TOKEN = 16


def is_noise(text: str) -> bool:
    """Only the whole reply counts: a small model that starts well and then loops is still at work."""
    packed = "".join(text.split())
    if not any(character.isalnum() for character in packed):
        return True
    widths = range(1, min(_LONGEST_TOKEN, len(packed) // FEWEST_TOKENS) + 1)
    return any(packed[width:] == packed[:-width] for width in widths)
