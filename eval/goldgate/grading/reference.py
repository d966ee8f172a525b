"""Finds a reference answer in the looser forms that a person accepts: shorter, longer or in another order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from . import lexicon
from .forms import LINKS, Form, all_forms, counts, forms_of, meaningful, opposites, roots_of
from .matching import Hit, Passage, homonym, occurrences, phrase, same_value, stands_alone
from .names import NICKNAMES
from .quantities import in_identifier, read
from .tokens import FLOWS, NUMERIC, STOP, UNIT, Token

# How many other tokens may lie between two words of a reference.
_SLACK = 6
_SENTENCE_TOKENS = 40
_KINDS = frozenset(token.key for token in read(", ".join(lexicon.KINDS)))


class _Question:
    """A question, read once for all its answers."""

    def __init__(self, text: str) -> None:
        self.tokens = read(text)
        self.sequence = _sequence(self.tokens)

    @cached_property
    def roots(self) -> set[str]:
        return set(roots_of(list(filter(meaningful, self.tokens))))

    def holds(self, word: str) -> bool:
        return f" {word} " in self.sequence


_question = lru_cache(maxsize=2**10)(_Question)


class Comparison:
    """An answer and its question, ready to be compared with reference answers."""

    def __init__(self, answer: Passage, question: str) -> None:
        self.answer = answer
        self.question = _question(question)

    @property
    def asked(self) -> set[str]:
        return self.question.roots

    @cached_property
    def roots(self) -> list[str]:
        return roots_of(self.answer.tokens)

    @cached_property
    def own(self) -> set[str]:
        """What the answer says that the question does not."""
        return {root for root, token in zip(self.roots, self.answer.tokens) if meaningful(token)} - self.asked

    @cached_property
    def numbered(self) -> set[tuple[str, int]]:
        """Each word that stands beside a number, and the step from the number to it."""
        places = [at for at, token in enumerate(self.answer.tokens) if token.kind in NUMERIC]
        return {(self.roots[near], near - at) for at in places for near in self._beside(at, at)}

    @cached_property
    def dated(self) -> Counter[str]:
        """How often each year follows a month."""
        return Counter(year for token, year in zip(self.answer.tokens, self.roots[1:]) if token.key in lexicon.MONTHS)

    def echoes(self) -> bool:
        """Whether the answer is the question again, or most of it."""
        length = len(self.question.tokens)
        return (
            max(2, length * 2 / 3) < len(self.answer.tokens) <= length
            and _sequence(self.answer.tokens) in self.question.sequence
        )

    def hits(self, references: Sequence[str]) -> Iterator[Hit]:
        """Occurrences of the references, the exact ones first."""
        for text in references:
            for hit in occurrences(self.answer, text):
                if not hit.places or not (
                    self._renamed(hit.places[0]) or (self._asked_already(text) and not self._chosen(hit, references))
                ):
                    yield hit
        forms, core = all_forms(tuple(references))
        for form in forms:
            if not self.own.isdisjoint(form.roots):
                yield from self._loose(form, core)

    def _renamed(self, place: int) -> bool:
        """Whether a name is the tail of another: Virginia in West Virginia."""
        before, token = self.answer.tokens[max(place - 1, 0)], self.answer.tokens[place]
        named = place > 0 and not token.pause and before.text.istitle() and token.text.istitle()
        return named and before.word in lexicon.RENAMING and self.roots[place - 1] not in self.asked

    def _asked_already(self, reference: str) -> bool:
        return _sequence(phrase(reference)[0]) in self.question.sequence

    def _chosen(self, hit: Hit, references: Sequence[str]) -> bool:
        """Whether words of the question are given as the answer, and not just repeated as a part of it."""
        tokens, first, last = self.answer.tokens, hit.places[0], hit.places[-1]
        opens = first == 0 or (first == 1 and tokens[0].word in lexicon.ARTICLES)
        if opens and last + 1 == len(tokens):
            return True
        if self.question.holds("if") and self._supposed(first):
            return False
        beside = self._beside(first, last)
        if self.question.holds("or"):
            before = tokens[first - 1].word if first > 0 else ""
            if before == "between" or (before == "and" and tokens[0].word == "between"):
                return False
            return not any(tokens[at].word == "or" or (at < first and tokens[at].word == "than") for at in beside)
        runs = [tokens[min(at, first) : max(at, last) + 1] for at in beside if meaningful(tokens[at])]
        repeated = any(_sequence(run) in self.question.sequence for run in runs)
        return not repeated and all(
            _sequence(forms_of(text)[0].tokens) in self.question.sequence for text in references
        )

    def _supposed(self, place: int) -> bool:
        """Whether a place comes after an "if" in its sentence."""
        for token in reversed(self.answer.tokens[max(place - _SENTENCE_TOKENS, 0) : place + 1]):
            if token.word == "if":
                return True
            if token.pause == STOP:
                break
        return False

    def _loose(self, form: Form, core: frozenset[str]) -> Iterator[Hit]:
        tokens = self.answer.tokens
        places = [place for place, root in enumerate(self.roots) if root in form.roots]
        refuted = -1
        for index, first in enumerate(places):
            if tokens[first].pause == FLOWS and index and (places[index - 1] == first - 1 or first <= refuted):
                continue
            found: dict[str, int] = {}
            last = first
            for place in places[index : index + 2 * len(form.words)]:
                if place - last > _SLACK or any(token.pause == STOP for token in tokens[last + 1 : place + 1]):
                    break
                found.setdefault(self.roots[place], place)
                last = place
            at = [found.get(root) for root in form.roots]
            if not self._agrees(form, at):
                refuted = max(found.values())
            elif self._enough(form, at, core):
                used = sorted(place for place in at if place is not None)
                nearby = set(self.roots[max(used[0] - 2, 0) : used[-1] + 3]) - self.asked
                if nearby.isdisjoint(opposites(form)):
                    yield Hit((tokens[used[0]].start, tokens[used[-1]].end), used)

    def _agrees(self, form: Form, at: list[int | None]) -> bool:
        """Whether nothing else stands where a word of the reference would. Fills in short forms of names."""
        tokens = self.answer.tokens
        numbers = [place for place, word in zip(at, form.words) if place is not None and word.kind in NUMERIC]
        ordered = [place for place in at if place is not None] if form.ordered else numbers
        if ordered != sorted(ordered) and not form.listed:
            return False
        for index in reversed(range(len(at))):
            if (place := at[index]) is None:
                continue
            if self._renamed(place) and self.roots[place - 1] not in form.roots:
                return False
            if self._strays(form, at, index, place) or homonym(self.answer, place, form.words):
                return False
            if not self._whole(form, place) or not same_value(form.words, index, tokens, place):
                return False
            for step in (-1, 1):
                other, beside = index + step, place + step
                if max(index, other) in form.linked:
                    while 0 <= beside < len(tokens) and abs(beside - place) < 3 and tokens[beside].word in LINKS:
                        beside += step
                if not (0 <= other < len(at) and 0 <= beside < len(tokens)) or at[other] == beside:
                    continue
                if tokens[max(place, beside)].pause > form.words[max(index, other)].pause:
                    continue
                if self.roots[beside] in form.roots or (form.listed and at[other] is not None):
                    continue
                word, token, near = form.words[other], tokens[beside], at[other]
                # A short given name may stand where a middle name was left out.
                names = range(other, -1, -1) if step < 0 else [other]
                same = [name for name in names if at[name] is None and _same_name(form.words[name], token, step < 0)]
                if near is None and same:
                    at[same[0]] = beside
                elif self._rival(word, beside) and not (near is not None and self._widened(place, near)):
                    return False
        return True

    def _strays(self, form: Form, at: list[int | None], index: int, place: int) -> bool:
        """Whether a word is parted from what gives it its sense: "not" from "flammable", 11 from Apollo."""
        word, tokens = form.words[index], self.answer.tokens
        if word.word in lexicon.NEGATORS and index + 1 < len(at):
            return not 0 < (at[index + 1] or 0) - place <= 3
        if word.kind not in NUMERIC or any(other.key in lexicon.MONTHS for other in form.words):
            return False
        if place and tokens[place - 1].word in lexicon.LABELS and self.roots[place - 1] not in form.roots:
            return any(other.kind == UNIT for other in form.words)
        partners = [(index + step, step) for step in (-1, 1) if 0 <= index + step < len(at)]
        return all(at[other] != place + step for other, step in partners) and any(
            (form.roots[other], step) in self.numbered for other, step in partners
        )

    def _whole(self, form: Form, place: int) -> bool:
        tokens = self.answer.tokens
        first, end = place, place + 1
        if place > 0 and tokens[place].kind in NUMERIC and in_identifier(tokens[place - 1], tokens[place]):
            first -= 1
        if end < len(tokens) and self.roots[end] in form.roots and not tokens[end].gap:
            end += 1
        known = first == place or self.roots[first] in self.asked or self.roots[first] in form.roots
        return known and stands_alone(self.answer, first, end)

    def _widened(self, one: int, other: int) -> bool:
        """Whether only words such as middle names lie between two places."""
        between = self.answer.tokens[min(one, other) + 1 : max(one, other)]
        between = between[1:] if between and between[0].word in lexicon.ARTICLES else between
        return all(meaningful(token) and token.pause == FLOWS and not counts(token) for token in between)

    def _rival(self, word: Token, place: int) -> bool:
        """Whether a token of the answer is of a kind to take the place of a word of the reference."""
        token = self.answer.tokens[place]
        if counts(word) or word.kind == UNIT:
            return counts(token) if counts(word) else token.kind == UNIT
        if not meaningful(token) or counts(token) or self.roots[place] in self.asked:
            return False
        if token.word in lexicon.QUALIFIERS or word.word in lexicon.QUALIFIERS:
            return False
        return token.text[0].isupper() or not (word.text[0].isupper() and self.answer.cased)

    def _enough(self, form: Form, at: list[int | None], core: frozenset[str]) -> bool:
        """Whether what was found still says what the reference says."""
        words = form.words
        needed = [
            index
            for index, (word, root) in enumerate(zip(words, form.roots))
            if word.word in lexicon.NEGATORS or (root not in self.asked and word.word not in lexicon.QUALIFIERS)
        ]
        found = {index: place for index in needed if (place := at[index]) is not None}
        missing = [index for index in needed if index not in found]
        if not (found and missing):
            return bool(found)
        address = self.question.holds("where") and 0 in found and not any(token.key == "and" for token in form.tokens)
        if (form.listed and not address) or form.ordered:
            return False
        if any(words[index].word in lexicon.ESSENTIALS for index in missing):
            return False
        if 0 in missing and words[0].word in lexicon.COMMANDS and form.tokens[1].word in lexicon.ARTICLES:
            return False
        if any(counts(words[index]) or words[index].key in lexicon.MONTHS for index in missing):
            return self._coarser_date(form, at)
        if all(words[index].key in _KINDS for index in found):
            return False
        if len(found) == 1 and not self._stands_for_all(form, min(found), min(found.values()), core):
            return False
        # What follows a comma only adds detail, as does a word for the kind: "Dodger Stadium, Los Angeles".
        detail = next((index for index in needed[1:] if words[index].pause), len(words))
        missing = [index for index in missing if index < detail and words[index].key not in _KINDS]
        if sum(words[index].text.istitle() for index in missing) > 1 and any(words[i].text.islower() for i in found):
            return False
        if self.own.issubset(form.roots):
            return len(missing) <= len(found) + 1
        return len(missing) <= len(found) and (needed[-1] not in missing or any(counts(words[at]) for at in found))

    def _stands_for_all(self, form: Form, index: int, place: int, core: frozenset[str]) -> bool:
        """Whether one word can stand for a reference: it is common to the references, and in no other name."""
        tokens, word = self.answer.tokens, form.words[index]
        if form.roots[index] not in core:
            return False
        if not tokens[place].text[0].isupper():
            # "The filter is clean" says something else of the filter than "a blocked filter" does.
            if index and any(at > place and tokens[at].word in ("is", "are") for at in self._beside(place, place)):
                return False
            return not (word.text.istitle() and index and self.answer.cased and len(self.own) > 1)
        named = [at for at in self._beside(place, place) if tokens[at].text[0].isupper()]
        return not any(self.roots[at] not in form.roots and self._rival(word, at) for at in named)

    def _coarser_date(self, form: Form, at: list[int | None]) -> bool:
        """Whether a date's year is given, with or without its month, and no other date in that year."""
        if not (2 <= len(at) <= 3 and form.words[-2].key in lexicon.MONTHS and at[-1] is not None):
            return False
        own_dates = 0 if at[-2] is None else 1
        return self.dated[form.roots[-1]] == own_dates and self.asked.isdisjoint(("day", "birthday"))

    def _beside(self, first: int, last: int) -> list[int]:
        """The neighbours of a run of tokens that no punctuation parts from it."""
        tokens = self.answer.tokens
        return [at for at in (first - 1, last + 1) if 0 <= at < len(tokens) and not tokens[max(at, first)].pause]


def _same_name(word: Token, token: Token, given: bool) -> bool:
    """Whether two names differ by a letter left out, or a given name is cut short: Mathew, Ben, J."""
    if not (word.text[0].isupper() and token.text[0].isupper()) or counts(word):
        return False
    if not meaningful(token) and not (token.text == "A" and "." in token.gap):
        return False
    short, long = sorted((word.word, token.word), key=len)
    if given and (long.startswith(short) or NICKNAMES.get(short, short) == NICKNAMES.get(long, long)):
        return True
    return len(short) >= 5 and any(long[:at] + long[at + 1 :] == short for at in range(1, len(long) - 1))


def _sequence(tokens: Sequence[Token]) -> str:
    return f" {' '.join([token.key for token in tokens])} "
