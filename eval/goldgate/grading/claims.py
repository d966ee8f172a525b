"""What a text affirms and denies: its terms, each with its polarity and its place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import groupby

from . import lexicon, wording
from .matching import Passage, Span
from .negation import Scopes
from .negation.cues import Cues
from .refusal import declines
from .terms import NAME, Term, read_terms
from .tokens import STOP, Token

# How many small words may stand between a negator and the word that it denies.
_REACH = 3
_TURNS = ("but", "however")


class Claims:
    """A reference and an answer are both read this way. A term that is only doubted or asked about is left out."""

    def __init__(self, passage: Passage, terms: Sequence[Term], cues: Cues) -> None:
        self.passage = passage
        self.terms: list[Term] = []
        # By a term's first token, the offsets of the words that negate it.
        self.negations: dict[int, Span] = {}
        # By clause, the root that each of its negators denies outright: "allow" for "not allowed".
        self.denied: dict[int, list[str]] = defaultdict(list)
        # The clauses that deny with a word such as "banned".
        self.denying_clauses: set[int] = set()
        self.by_root: dict[str, list[Term]] = {}
        self.clauses: dict[int, list[Term]] = {}
        scopes, done = Scopes(passage, "", cues), 0
        self.caveats = _caveats(passage)
        for term in terms:
            if term.first not in self.caveats:
                self._add(term, scopes, range(max(done, term.first - _REACH - 1), term.first))
            done = term.end

    def _add(self, term: Term, scopes: Scopes, lead: range) -> None:
        tokens = self.passage.tokens
        cue = scopes.cancelling(range(term.first, term.end))
        if cue and cue.name in ("doubt", "mark"):
            return
        self.terms.append(term)
        self.by_root.setdefault(term.root, []).append(term)
        self.clauses.setdefault(term.clause, []).append(term)
        negators = [
            tokens[at]
            for at in lead
            if tokens[at].word in lexicon.NEGATORS
            and not scopes.is_idiom(at)
            and not any(token.pause for token in tokens[at + 1 : term.first + 1])
            and (cue or (tokens[at].word != "no" and _only_grammar(tokens[at + 1 : term.first])))
        ]
        for _ in negators:
            self.denied[term.clause].append(term.root)
        if len(negators) % 2:
            self.negations[term.first] = (negators[-1].start, negators[-1].end)
        elif cue and not negators:
            self.negations[term.first] = cue.span
        if tokens[term.first].word in wording.DENYING:
            self.denied[term.clause].append(term.root)
            self.denying_clauses.add(term.clause)

    def opens_with_caveat(self) -> bool:
        return bool(self.caveats) and not any(
            token.pause == STOP for token in self.passage.tokens[1 : min(self.caveats)]
        )

    def denies_all(self) -> bool:
        """Whether the text is a denial and nothing more, as "There are none" is."""
        words = [token.word for token in self.passage.tokens if token.word not in lexicon.FUNCTION_WORDS]
        return len(words) == 1 and words[0] in lexicon.NEGATORS

    def is_negated(self, term: Term) -> bool:
        return term.first in self.negations

    def clause_span(self, term: Term) -> Span:
        """The clause that holds a term, with the words that negate it."""
        terms = self.clauses[term.clause]
        negation = self.negations.get(term.first, term.span)
        return min(terms[0].span[0], negation[0]), max(terms[-1].span[1], negation[1])

    @cached_property
    def clause_roots(self) -> dict[int, set[str]]:
        return {clause: {term.root for term in terms} for clause, terms in self.clauses.items()}

    @cached_property
    def neighbours(self) -> dict[int, tuple[str, str]]:
        """By a term's first token, the roots before and after it in its clause, or the "from" or "to" of a number."""
        neighbours = {}
        for terms in self.clauses.values():
            # The words of one name share their neighbours.
            runs = [list(run) for _, run in groupby(terms, lambda term: NAME if term.shape == NAME else term.first)]
            for at, run in enumerate(runs):
                before = runs[at - 1][-1].root if at else ""
                after = runs[at + 1][0].root if at + 1 < len(runs) else ""
                link = self.passage.tokens[run[0].first - 1].word if run[0].first and run[0].amount else ""
                for term in run:
                    neighbours[term.first] = (link if link in ("from", "to") else before, after)
        return neighbours


def _only_grammar(tokens: Sequence[Token]) -> bool:
    return not any(token.word in wording.LIGHT_VERBS for token in tokens)


def _caveats(passage: Passage) -> set[int]:
    """The places where a text says what it or its sources do not know, up to a "but" or the sentence's end."""
    tokens = passage.tokens
    starts = [at for at, token in enumerate(tokens) if not at or token.pause == STOP or token.word in _TURNS]
    places: set[int] = set()
    for first, end in zip(starts, [*starts[1:], len(tokens)]):
        denial = next((at for at in range(first, end) if tokens[at].word in ("not", "unable")), None)
        if denial is not None and declines(passage.text[tokens[first].start : tokens[end - 1].end]):
            places.update(range(denial, end))
    return places


@lru_cache(maxsize=2**8)
def claims_of(text: str, cues: Cues) -> Claims:
    """The claims of a question or a reference, which many answers share."""
    passage = Passage(text)
    return Claims(passage, read_terms(passage), cues)
