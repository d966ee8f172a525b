"""Which questions a run asks, where that is not the gold set as it stands: a part of it, or further wordings."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..checks.stable import stable
from ..checks.variants import VARIANT_MARK, with_variants
from ..core import values
from ..core.case import Case
from ..core.comparable import PARTIAL
from ..core.errors import InputError, suggestion
from ..core.findings import Concern
from ..core.options import option
from ..core.wording import clip, count
from ..gold.reader import GoldSet
from .config import predictions_path
from .context import Context
from .last_failures import last_failures

FAILED = "failed"
_ID, _CATEGORY = "id=", "category="


@dataclass(frozen=True)
class SelectionConfig:
    only: tuple[str, ...] | None = option(
        None,
        values.texts,
        "ask only some questions, in a partial run: failed (those missed last time), ids or categories",
        "failed|ID|CATEGORY",
        repeated=True,
    )
    perturb: bool = option(
        False, values.yes_no, "also ask harmless variants of each question: case, a typing slip, a polite wrapper"
    )


@dataclass(frozen=True)
class _Selected(GoldSet):
    """It is still known by the hash of the file's own questions."""

    whole_sha256: str = ""

    @cached_property
    def sha256(self) -> str:
        return self.whole_sha256


def selected(gold: GoldSet, context: Context, benchmark: str) -> GoldSet:
    config = context.config
    if not isinstance(config, SelectionConfig):
        return gold
    cases: Sequence[Case] = _perturbed(gold, context) if config.perturb else gold.cases
    if config.perturb or getattr(config, "repeat", None):
        context.config = context.config.with_check(stable.name, {})
    if config.only:
        cases = _part(cases, gold.path, context, benchmark)
    return gold if cases is gold.cases else with_cases(gold, cases)


def with_cases(gold: GoldSet, cases: Iterable[Case]) -> GoldSet:
    return _Selected(gold.path, tuple(cases), gold.notes, whole_sha256=gold.sha256)


def _perturbed(gold: GoldSet, context: Context) -> list[Case]:
    if predictions_path(context.config):
        raise InputError("--perturb makes new questions, which --predictions cannot answer. Name a live system.")
    cases = list(with_variants(gold.cases, context.config.seed))
    if len({case.qid for case in cases}) < len(cases):
        raise InputError(f'--perturb: an id in {gold.path} is that of a variant. Take "{VARIANT_MARK}" out of the ids.')
    added = count(len(cases) - len(gold.cases), "variant")
    context.notes.append(f"--perturb added {added}. Only English questions outside conversations get some.")
    return cases


def _part(cases: Sequence[Case], gold: Path, context: Context, benchmark: str) -> list[Case]:
    """A conversation is asked whole, since a turn means nothing without those before it."""
    names = _Names(cases)
    given = list(names.split(context.config.only))
    if context.is_live and "only" in context.pinned:
        raise InputError("With `only` in a file, every run would be partial. Give --only on the command line.")
    if not given:
        raise InputError("--only names no question. Give failed, an id or a category.")
    wanted: set[str] = set()
    for name in given:
        if name == FAILED:
            wanted |= last_failures(cases, gold, context.config.runs_dir, benchmark)
        else:
            wanted |= names.qids(name, gold)
    conversations = {case.conversation for case in cases if case.conversation and case.qid in wanted}
    part = [case for case in cases if case.qid in wanted or case.conversation in conversations]
    if FAILED in given:
        # By the time that the run is graded again, or resumed, other questions will have failed last.
        context.config = dataclasses.replace(context.config, only=tuple(_ID + case.qid for case in part))
    if len(part) == len(cases):
        return part
    context.unselected = len(cases) - len(part)
    context.conditions[PARTIAL] = clip(f"--only {','.join(given)}", 80)
    asked = f"{len(part):,} of {count(len(cases), 'question')}"
    context.concerns.append(Concern(f"This run is partial: --only chose {asked}. Run them all before you ship."))
    return part


class _Names:
    """What each name that --only takes stands for."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._qids: dict[str, set[str]] = {}
        for case in cases:
            self._add(_ID, case.qid, case)
            self._add(_ID, case.conversation, case)
            self._add(_CATEGORY, case.category.casefold(), case)

    def _add(self, kind: str, name: str, case: Case) -> None:
        if name:
            self._qids.setdefault(kind + name, set()).add(case.qid)

    def split(self, given: Sequence[str]) -> Iterator[str]:
        """An id or a category may itself hold a comma."""
        for text in given:
            yield from [text] if self._meanings(text) else filter(None, map(str.strip, text.split(",")))

    def qids(self, name: str, gold: Path) -> set[str]:
        meanings = self._meanings(name)
        if not meanings:
            known = [FAILED, *(key.partition("=")[2] for key in self._qids)]
            raise InputError(f'--only: {gold} has no id or category "{clip(name, 60)}". {suggestion(name, known)}')
        if any(self._qids[key] != self._qids[meanings[0]] for key in meanings):
            raise InputError(f'--only: "{name}" is both an id and a category. Write {" or ".join(meanings)}.')
        return self._qids[meanings[0]]

    def _meanings(self, name: str) -> list[str]:
        keys = (name, name.casefold()) if name.startswith(_CATEGORY) else (name,)
        return [key for key in (*keys, _ID + name, _CATEGORY + name.casefold()) if key in self._qids]
