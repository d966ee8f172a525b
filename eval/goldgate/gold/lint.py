"""Lists every problem of a gold set at once: errors, and warnings that it cannot tell good from bad."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.case import Case
from ..core.wording import clip, count
from ..formats.headers import bare, quoted
from ..stats.proportions import trials_to_exclude
from .corpus import Document, cited_documents
from .duplicates import near_duplicates, wording
from .importing import read_source
from .lint_rows import clash, contradictions, unsupported, weaknesses
from .reader import GoldSet, decimal_ids
from .rows import no_questions
from .source import Source

# Without --strict, a set must at least tell a system that is at a gate's limit from one this much worse.
MARGIN = 0.25


@dataclass(frozen=True)
class _Basis:
    """The questions that a figure rests on, and its best value."""

    noun: str
    counts: Callable[[Case], bool]
    best: int


_BASES = {
    "precision": _Basis("answerable question", lambda case: case.answerable, 1),
    "chr": _Basis("cited question", lambda case: case.answerable and bool(case.gold_citations), 1),
    "under": _Basis("unanswerable question", lambda case: not case.answerable, 0),
    "over": _Basis("answerable question", lambda case: case.answerable, 0),
    "accuracy": _Basis("question", lambda case: True, 1),
}


@dataclass(frozen=True)
class LintReport:
    """`gold` holds the rows that could be read. A note is no fault, and `unreadable` are the errors that stop a run."""

    gold: GoldSet
    unreadable: tuple[str, ...]
    errors: tuple[str, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    def __str__(self) -> str:
        found = f"{count(len(self.errors), 'error')} and {count(len(self.warnings), 'warning')}"
        return found if self.errors or self.warnings else "no problems"


def check_gold(
    path: Path, limits: Mapping[str, float], corpus: Sequence[Document] = (), *, strict: bool = False
) -> LintReport:
    """`limits` are the gates that the set must be large enough for; with `strict`, by their 95% bounds."""
    source = Source(path)
    placed = read_source(source)
    faults, warnings = source.faults, source.warnings
    if not placed and not faults:
        raise no_questions(path)
    gold = GoldSet(path, tuple(case for _, case in placed))
    names = [f"{place} ({clip(case.qid, 40)})" for place, case in placed]
    documents = cited_documents({name for case in gold.cases for name in case.gold_citations}, corpus)
    errors = [*map(str, faults), *source.errors]
    for name, case in zip(names, gold.cases):
        errors += [f"{name}: {text}" for text in contradictions(case)]
        warnings += [
            f"{name}: {text}" for text in (*weaknesses(case), *(unsupported(case, documents) if corpus else ()))
        ]
    for index, first in near_duplicates(gold.cases):
        case, other = gold.cases[index], gold.cases[first]
        start = f"{names[index]}: {names[first].removeprefix(f'{path}, ')} asks"
        if not (conflict := _conflict(case, other)):
            if case.cluster and case.cluster == other.cluster and case.question != other.question:
                continue  # Wordings of one question, on purpose.
            warnings.append(f'{start} much the same, "{clip(other.question, 80)}". Keep one.')
        elif case.extra == other.extra:
            errors.append(f"{start} the same, but {conflict}. Correct one of the two.")
        else:
            # A request template may send them, and then the two are different requests.
            warnings.append(f"{start} the same, but {conflict}. Correct one, unless a further field tells them apart.")
    warnings += gold.misspelt_fields() + decimal_ids(path, gold.cases)
    # What the set lacks is not known while some of its rows cannot be read.
    gaps = () if faults else (*_categories(gold.cases), *_too_few(gold.cases, limits, strict))
    warnings += [f"{path}: {text}" for text in gaps]
    notes = () if faults or strict or gaps else tuple(_strict_needs(gold.cases, limits))
    return LintReport(gold, tuple(map(str, faults)), tuple(errors), tuple(warnings), (*source.notes, *notes))


def _conflict(case: Case, other: Case) -> str | None:
    if wording(case.question) != wording(other.question):
        return None
    if case.answerable != other.answerable:
        return "only one of them is answerable"
    if None not in (case.expect_calls, other.expect_calls) and bool(case.expect_calls) != bool(other.expect_calls):
        return "only one of them expects a tool call"
    return clash(case, other.must_not) or clash(other, case.must_not)


def _categories(cases: Sequence[Case]) -> Iterator[str]:
    sizes = Counter(case.category for case in cases if case.category)
    spellings: dict[str, list[str]] = {}
    for name in sizes:
        spellings.setdefault(bare(name.replace("+", "plus").replace("#", "sharp")), []).append(name)
    for names in spellings.values():
        if len(names) > 1:
            yield f"the categories {quoted(names)} differ only in spelling, and are counted apart. Choose one."
        elif sizes[names[0]] == 1:
            yield f"the category {quoted(names)} has one question, so it scores 0 or 1. Add more, or merge it."


def _too_few(cases: Sequence[Case], limits: Mapping[str, float], strict: bool) -> Iterator[str]:
    if all(case.answerable for case in cases) and not all(case.only_calls for case in cases):
        yield 'no question is unanswerable, so a system that never refuses passes. Add some with "answerable": false.'
    if not any(case.answerable for case in cases):
        yield "no question is answerable, so a system that refuses everything passes. Add some."
    purposes = {False: f"to notice a system that is {MARGIN:g} worse", True: "for --strict, even with a perfect score"}
    found = [(*short, rule) for rule in {False, strict} for short in _shortfalls(cases, limits, rule)]
    largest = {short[0]: short for short in sorted(found, key=lambda short: short[3])}
    for gate, basis, has, needs, rule in largest.values():
        yield f"the gate {gate} rests on {count(has, basis.noun)}, and needs {needs:,} {purposes[rule]}. Add more."


def _strict_needs(cases: Sequence[Case], limits: Mapping[str, float]) -> Iterator[str]:
    for gate, basis, has, needs in _shortfalls(cases, limits, strict=True):
        yield f"A --strict run needs {count(needs, basis.noun)} for the gate {gate}, and the set has {has:,}."


def _shortfalls(
    cases: Sequence[Case], limits: Mapping[str, float], strict: bool
) -> Iterator[tuple[str, _Basis, int, int]]:
    """A gate with no question at all is skipped by a run, and one at its best value has no bound to meet."""
    for figure, limit in limits.items():
        if basis := _BASES.get(figure):
            worse = min(max(limit + (-MARGIN if basis.best else MARGIN), 0), 1)
            needs = trials_to_exclude(basis.best, limit) if strict else trials_to_exclude(limit, worse)
            if needs and 0 < (has := sum(map(basis.counts, cases))) < needs:
                yield f"{figure}={limit:g}", basis, has, needs
