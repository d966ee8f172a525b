"""Prompts of a chosen length that no cache has seen."""

from __future__ import annotations

import random

from ...targets.engines.prompt import Prompt

# Each is one token in the usual vocabularies, so that words count tokens.
_WORDS = (
    "air bank bed bird black blue boat book box bread bridge car cat child city cloud cold day dog door dream earth "
    "egg eye farm field fire fish food forest friend game garden glass gold green hand heart hill home horse house "
    "ice island key king lake land light line map milk money moon music name night paper rain red river road rock "
    "room salt sand school sea ship sky snow song star stone street summer sun table time town train tree wall water "
    "white wind window winter wood word world year"
)
_TASK = "Use these words in a very long story."
_TASK_TOKENS = 10
# With this many random words in front, two prompts of a run are all but certain to differ.
_FEWEST_WORDS = 6


class Filler:
    """`seed` must differ between runs too, since a server's cache outlives them.

    `overhead` is the number of tokens that the server's chat template adds.
    """

    def __init__(self, seed: str, overhead: int = 0) -> None:
        self._chance, self._overhead = random.Random(seed), overhead
        self._words, self._made = _WORDS.split(), 0

    def prompt(self, tokens: int) -> Prompt:
        self._made += 1
        words = self._chance.choices(self._words, k=max(tokens - self._overhead - _TASK_TOKENS, _FEWEST_WORDS))
        return Prompt(str(self._made), "", text=f"{' '.join(words)}\n{_TASK}", timed=True)
