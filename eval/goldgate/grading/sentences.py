"""Grades an answer against a reference that is a sentence or more, by what the reference adds to the question."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ..core.grade import Grade
from .amounts import gives_amount
from .claims import Claims, claims_of
from .conflicts import Alignment, Conflict
from .matching import Span
from .parts import PARAGRAPH_WORDS, is_paragraph, is_sentence, parts_of
from .reading import Reading
from .reasons import Objection, few, quote
from .refusal import is_refusal
from .stance import Stance, implied_stance, outright_stance, takes_yes_or_no
from .terms import BARE_NUMBER, NAME, Term
from .tokens import COMMA

# The share of a reference's parts that an answer must hold to pass, and the share that is more than chance.
_ENOUGH, _SOME = 0.7, 0.2
_HALF = 0.5
_QUOTES = 5


class SentenceMatch:
    """An answer beside one reference. It fails only on a plain conflict, or if it has next to nothing of it."""

    def __init__(self, reading: Reading, reference: str) -> None:
        self.reading, self.text = reading, reference
        self.reference = claims_of(reference, reading.cues)
        self.parts = parts_of(reference, reading.question, reading.cues)
        # By root, why a part that the answer holds is only a guess, a step or the like.
        self.withdrawn: dict[str, tuple[Span, Objection]] = {}
        self.answer = Claims(reading.passage, self._answer_terms(), reading.cues)
        self.alignment = Alignment(self.reference, self.answer, reading.asked)
        self.conflicts = self.alignment.conflicts()
        # An answer about 2023 is none to a question about 2022.
        subjects = [term for term in self.reference.terms if term.root in reading.asked and not term.amount]
        if other_subject := self._rival(subjects):
            self.conflicts.append(other_subject)

    def grade(self) -> Grade:
        grade = self._grade()
        # A refusal repeats the question and the sources, so it may hold parts of the reference by chance.
        if grade.unsure and not self.reference.caveats and is_refusal(self.reading.passage.text, self.reading.question):
            return self._declined()
        return grade

    def _grade(self) -> Grade:
        theirs = self._stance(self.reference)
        ours = self._stance(self.answer) if theirs else None
        if theirs and ours and theirs.yes != ours.yes:
            why = f"{self.reading.quote(ours.span)} says {ours.word}, and the reference says {theirs.word}"
            # A stance that is only implied gives way to the reference's own numbers.
            sure = outright_stance(self.answer) or (ours.firm and not self._found(self._numbers()))
            # "No, unless ..." may say what "Yes, if ..." says.
            excepts = any(token.word in ("unless", "except") for token in self.reading.passage.tokens)
            return Grade(False, why, ours.span) if sure and theirs.firm and not excepts else self._unsure(why)
        if is_paragraph(self.text):
            return self._grade_paragraph()
        if self.conflicts and self.conflicts[0].plain:
            return self._contradicted(self.conflicts[0])
        for part in self._missing(self.parts.main):
            if part.root in self.withdrawn:
                return self.reading.miss(*self.withdrawn[part.root])
        declines = self.answer.opens_with_caveat() and not self.reference.caveats
        if declines and not ours and not self._found(self._numbers()) and not self._answers_after_caveat():
            return self._grade_after_caveat()
        if theirs:
            return self._grade_yes_or_no(theirs, ours)
        if wrong := self._wrong_number():
            return self._contradicted(wrong)
        if self.parts.chosen:
            return self._grade_choice(self.parts.chosen)
        return self._grade_statement()

    def _grade_paragraph(self) -> Grade:
        share = self._share(self.parts.every)
        declines = self.answer.opens_with_caveat() and share < _SOME
        if (declines or not self.answer.terms) and not outright_stance(self.answer):
            return self._lacking(self.parts.main)
        if self.conflicts and self.conflicts[0].plain and share >= _ENOUGH:
            return self._contradicted(self.conflicts[0])
        if self.parts.every and share == 1 and not self.conflicts:
            return self._passed(self.parts.every)
        return self._unsure("the reference is a paragraph, which rules cannot grade")

    def _answers_after_caveat(self) -> bool:
        """Whether it goes on to say what the reference says, clause for clause."""
        main = self.parts.main
        if not main or self._missing(main) or is_refusal(self.reading.passage.text, self.reading.question):
            return False
        return all(self.alignment.held(part, self._partner(part)) >= _ENOUGH for part in main)

    def _grade_after_caveat(self) -> Grade:
        if self.parts.main and self._share(self.parts.main) >= _ENOUGH and any(part.shape for part in self.parts.main):
            return self._unsure("it says that it does not know")
        return self._declined()

    def _declined(self) -> Grade:
        return Grade(False, f"says that it does not know, where the reference says {quote(self.text)}")

    def _grade_yes_or_no(self, theirs: Stance, ours: Stance | None) -> Grade:
        share = self._share(self.parts.main)
        if not ours:
            if self.parts.main and share >= _ENOUGH:
                return self._grade_statement()
            if share < _SOME or not self.answer.terms:
                return Grade(False, f"does not say {theirs.word}, as the reference does")
            if wrong := self._wrong_number():
                return self._contradicted(wrong)
            return self._unsure(f"it does not say {theirs.word} outright")
        if rival := self._rival(self.parts.main):
            shape = rival.term.shape
            if sum(term.shape == shape for term in self.answer.terms) == 1 and not self._found(self._numbers()):
                return self._contradicted(rival)
        if rival or self.conflicts:
            return self._unsure(self._against(rival or self.conflicts[0]))
        # In a reference with no yes or no of its own, the numbers are the answer.
        needed = [] if outright_stance(self.reference) else self._numbers()
        if self._share(self.parts.conditions) < _ENOUGH or self._missing(needed):
            return self._unsure(f"it says {theirs.word}, but not the condition that the reference adds")
        if share < _SOME and not implied_stance(self.answer, self.reading.question, self.reading.cues):
            return self._unsure(f"it says {theirs.word}, but little of the rest of the reference")
        quotes = [self.reading.quote(ours.span), *self._answer_quotes(self.parts.every)]
        return Grade(True, f"states {few(quotes)}", ours.span)

    def _grade_choice(self, chosen: Term) -> Grade:
        """The first option that an answer names is the one that it takes: "Basic is cheaper than Pro"."""
        options = {chosen.root, *self.parts.passed_over}
        named = [term for term in self.answer.terms if term.root in options]
        if chosen.root not in self.answer.by_root:
            return self._lacking([chosen])
        listed = {term for pair in zip(named, named[1:]) if self._listed_together(*pair) for term in pair}
        named = [term for term in named if term not in listed]
        if not named or self.answer.is_negated(named[0]) != self.reference.is_negated(chosen):
            return self._unsure("it does not plainly take one of the question's options")
        if named[0].root != chosen.root:
            return self._unsure(f"it names {self.reading.quote(named[0].span)} first")
        if doubt := self._rival(self.parts.main) or next(iter(self.conflicts), None):
            return self._unsure(self._against(doubt))
        return self._passed([chosen, *self.parts.every])

    def _grade_statement(self) -> Grade:
        main, asked_for = self.parts.main or self.reference.terms, self.parts.asked_for
        values = [part for part in main if part.shape]
        rival = self._rival(main)
        if not (rival or self._found(values)) and (asked_for or self._share(main) < _SOME) and self._sure_of_lack(main):
            return self._lacking(asked_for or main)
        if rival or self.conflicts:
            return self._unsure(self._against(rival or self.conflicts[0]))
        if self.alignment.lost_denial():
            return self._unsure("the reference denies something, and the answer does not")
        if asked_for and self._share(asked_for) == 1:
            doubt = self.alignment.other_role(asked_for[0]) or self._other_rate(main)
            return self._unsure(self._against(doubt)) if doubt else self._passed(main)
        if not main or self._share(values) < 1 or self._share(main) < self._needed():
            return self._unsure("only a part of the reference was found")
        if stand_in := self.alignment.stand_in(self._missing(main)):
            return self._unsure(self._against(stand_in))
        return self._passed(main)

    def _other_rate(self, parts: Sequence[Term]) -> Conflict | None:
        """The answer has "$60 per meal" for "$60 per day"."""
        rates = [part for part in self._missing(parts) if self.text.endswith(" per ", 0, part.span[0])]
        others = [term for term in self.answer.terms if self.reading.passage.text.endswith(" per ", 0, term.span[0])]
        return Conflict(rates[0], others[0].span, plain=False) if rates and others else None

    def _needed(self) -> float:
        """A list is needed whole, and so is a reference that has only words of the question."""
        if not (self.parts.main and is_sentence(self.text)):
            return 1
        # Several numbers and names are seldom all there by chance, so the words between them matter less.
        return _HALF if sum(bool(part.shape) for part in self.parts.main) > 1 else _ENOUGH

    def _sure_of_lack(self, parts: Sequence[Term]) -> bool:
        """A long reference in other words may share just one or two with the answer."""
        return bool(self.parts.asked_for) or not self._found(parts) or len(parts) <= 8

    def _answer_terms(self) -> list[Term]:
        """The terms that the answer stands by."""
        wanted = [term for term in self.reference.terms if term.amount][:PARAGRAPH_WORDS]
        terms = []
        for term in _whole_ranges(self._spelled_out(self.reading.terms), wanted):
            term = self._as_in_reference(term, wanted)
            is_value = term.shape and term.root in self.reference.by_root and term.root not in self.reading.asked
            if is_value and (objection := self.reading.objection(range(term.first, term.end))):
                self.withdrawn.setdefault(term.root, (term.span, objection))
            else:
                terms.append(term)
        return terms

    def _spelled_out(self, terms: Sequence[Term]) -> Iterator[Term]:
        """In the place of an acronym such as CFO, the words that it stands for in the reference."""
        theirs = self.reference.terms
        initials = "".join(self.text[term.span[0]].upper()[0] for term in theirs)
        for term in terms:
            word = self.reading.passage.tokens[term.first].text.removesuffix("'s")
            is_acronym = term.shape == NAME and len(word) > 2 and term.root not in self.reference.by_root
            at = initials.find(word) if is_acronym else -1
            if at < 0 or theirs[at].clause != theirs[at + len(word) - 1].clause:
                yield term
            else:
                yield from (term._replace(root=one.root, shape=one.shape) for one in theirs[at : at + len(word)])

    def _as_in_reference(self, term: Term, wanted: Sequence[Term]) -> Term:
        """An amount that gives one of the reference takes its root, and one that only looks the same loses it."""
        if not term.amount:
            return term
        scale, rounds = self.reading.scale, self.reading.rounds
        same = [one for one in wanted if one.amount and gives_amount(one.amount, term.amount, scale, rounds)]
        if same:
            value = term.amount.value
            best = min(same, key=lambda one: abs(one.amount.value - value) if one.amount else 0)
            return term._replace(root=best.root, shape=best.shape)
        return term._replace(root=f"another {term.root}") if any(one.root == term.root for one in wanted) else term

    def _stance(self, claims: Claims) -> Stance | None:
        question = self.reading.question
        if not (takes_yes_or_no(question) or outright_stance(self.reference)):
            return None
        return outright_stance(claims) or implied_stance(claims, question, self.reading.cues)

    def _listed_together(self, left: Term, right: Term) -> bool:
        between = self.reading.passage.tokens[left.end : right.first + 1]
        return len(between) <= 4 and any(token.word in ("or", "and") or token.pause == COMMA for token in between)

    def _numbers(self) -> list[Term]:
        """The reference's own amounts, or if it has none its other numbers. A year is easily there by chance."""
        amounts = [part for part in self.parts.main if part.amount]
        return amounts or [part for part in self.parts.main if part.is_numbered]

    def _rival(self, parts: Sequence[Term]) -> Conflict | None:
        """A number or an identifier that the answer has of its own, where it lacks one of that shape."""
        own = [term for term in self.answer.terms if term.root not in self.reference.by_root]
        own = [term for term in own if term.root not in self.reading.asked and not self.answer.is_negated(term)]
        for part in self._missing(parts):
            if part.is_numbered:
                for term in own:
                    bare = part.amount and term.amount and BARE_NUMBER in (part.shape, term.shape)
                    if term.shape == part.shape or (bare and self.alignment.held(part, term) > 0):
                        return Conflict(part, term.span, plain=False)
        return None

    def _wrong_number(self) -> Conflict | None:
        """A rival, in an answer that has none of the reference's numbers, and not the name that was asked for."""
        rival = self._rival(self.parts.main)
        if not rival or self._found(self._numbers()) or self._nearly_found(rival.term):
            return None
        detail = rival.term.is_number and rival.term not in self.parts.asked_for
        return None if detail and self._found(self.parts.asked_for) else rival

    def _nearly_found(self, part: Term) -> bool:
        return part.amount is not None and any(self.reading.near_hits(part.amount))

    def _found(self, parts: Sequence[Term]) -> list[Term]:
        return [part for part in parts if part.root in self.answer.by_root]

    def _missing(self, parts: Sequence[Term]) -> list[Term]:
        return [part for part in parts if part.root not in self.answer.by_root]

    def _share(self, parts: Sequence[Term]) -> float:
        return len(self._found(parts)) / len(parts) if parts else 1

    def _quotes(self, parts: Sequence[Term]) -> str:
        quotes = [quote(self.text[part.span[0] : part.span[1]]) for part in _values_first(parts)]
        return few(list(dict.fromkeys(quotes)), _QUOTES) or "nothing"

    def _answer_quotes(self, parts: Sequence[Term]) -> list[str]:
        spans = dict.fromkeys(self._partner(part).span for part in _values_first(self._found(parts)))
        return [self.reading.quote(span) for span in spans]

    def _partner(self, part: Term) -> Term:
        return self.alignment.partners[part.first]

    def _against(self, conflict: Conflict) -> str:
        start, end = self.reference.clause_span(conflict.term)
        return f"says {self.reading.quote(conflict.span)} where the reference says {quote(self.text[start:end])}"

    def _contradicted(self, conflict: Conflict) -> Grade:
        return Grade(False, self._against(conflict), conflict.span)

    def _lacking(self, parts: Sequence[Term]) -> Grade:
        missing = self._missing(parts)
        return Grade(False, f"does not give {self._quotes(missing) if missing else quote(self.text)} as its answer")

    def _passed(self, parts: Sequence[Term]) -> Grade:
        span = self._partner(_values_first(self._found(parts))[0]).span
        return Grade(True, f"states {few(self._answer_quotes(parts))}", span)

    def _unsure(self, why: str) -> Grade:
        parts = self.parts.every or self.reference.terms
        reason = f"{why}; found: {self._quotes(self._found(parts))}; not found: {self._quotes(self._missing(parts))}"
        return Grade(False, reason, unsure=True)


def _whole_ranges(terms: Iterable[Term], wanted: Sequence[Term]) -> list[Term]:
    """The ends of "2-8 °C" count as amounts if the reference has both, as in "between 2 °C and 8 °C"."""
    terms = list(terms)
    values = {term.amount.value for term in wanted if term.amount and not term.amount.ranged}
    for at, (low, high) in enumerate(zip(terms, terms[1:])):
        if low.amount and high.amount and high.amount.ranged and {low.amount.value, high.amount.value} <= values:
            terms[at] = low._replace(amount=low.amount._replace(ranged=False))
            terms[at + 1] = high._replace(amount=high.amount._replace(ranged=False))
    return terms


def _values_first(parts: Sequence[Term]) -> list[Term]:
    return sorted(parts, key=lambda part: not part.shape)
