"""The verdicts of people and judges on single answers, in a file beside the gold set.

Each line stands alone and has its format version, so the lines of two branches can be joined in any order.
"""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..core.case import Case
from ..core.errors import InputError
from ..core.fact import fact_json
from ..core.jsontext import canonical, require_text
from ..core.record import Reply
from ..core.version import check_format
from ..formats.appender import replace_file
from ..formats.jsonl import parse_row, read_lines
from ..formats.locks import folder_locked
from .writer import json_line

FORMAT = 1
SUFFIX = ".verdicts.jsonl"

_CONFLICT_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_WORDS = {True: "yes", False: "no", None: "unsure"}
_TEXTS = ("qid", "by", "model", "prompt", "check", "reason")


class Draw(NamedTuple):
    """A random sample: the first `size` answers of a run, in the order that `seed` gives them."""

    seed: int
    size: int


@dataclass(frozen=True)
class Verdict:
    """A person's has their name under `by`, and a judge's has its `model` and a hash of its `prompt`.

    `check` is empty for a verdict on whether the answer is right. `sample` is set if the answer was drawn at random.
    `right` is None where a judge replied and could not tell.
    """

    key: str
    right: bool | None
    qid: str = ""
    by: str = ""
    model: str = ""
    prompt: str = ""
    check: str = ""
    reason: str = ""
    sample: Draw | None = None

    @property
    def slot(self) -> tuple[str, ...]:
        """A new verdict replaces the one in its slot: the same person's, or the same judge's."""
        return self.key, self.by.casefold(), self.model, self.prompt


@dataclass
class Verdicts:
    """`people` has their verdicts by key. `judged` has those of the run's own judge, which fills it."""

    path: Path | None = None
    stored: list[Verdict] = field(default_factory=list)
    judged: dict[str, Verdict] = field(default_factory=dict)
    people: dict[str, list[Verdict]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        for verdict in self.stored:
            if verdict.by:
                self.people.setdefault(verdict.key, []).append(verdict)

    def agreed(self, key: str) -> bool | None:
        """What people said, or None if nobody did or they disagree."""
        said = {verdict.right for verdict in self.people.get(key, ())}
        return said.pop() if len(said) == 1 else None

    def of_judge(self, model: str, prompt: str) -> dict[str, Verdict]:
        """Where a merge left both a yes and a no, the no holds."""
        own = (one for one in self.stored if (one.model, one.prompt) == (model, prompt))
        return {one.key: one for one in sorted(own, key=lambda one: (None, True, False).index(one.right))}

    @cached_property
    def disputed(self) -> set[str]:
        return {key for key in self.people if self.agreed(key) is None}

    @cached_property
    def draws(self) -> set[Draw]:
        return {verdict.sample for verdict in self.stored if verdict.by and verdict.sample}


def answer_key(case: Case, reply: Reply) -> str:
    """Of the question in its conversation, the expectation and the answer. Sources count where no fact is expected."""
    facts = [
        sorted(canonical(fact_json(fact)) for fact in group)
        for group in (case.must_all, case.alternatives, case.must_not, case.reference_answers)
    ]
    history = [[str(message.get("role")), str(message.get("content"))] for message in case.history]
    sources = [] if case.has_facts else sorted(case.gold_citations)
    expected = [case.answerable, facts, sources, case.expect_calls, case.forbid_calls]
    content = json.dumps([history, case.question, expected, reply.claim, reply.tool_calls], sort_keys=True)
    # The letter keeps a spreadsheet from reading a number.
    return "a" + hashlib.sha256(content.encode()).hexdigest()[:20]


def verdicts_path(gold: Path) -> Path:
    """Without the set's suffix, so that the verdicts still hold when the set is saved in another format."""
    return gold.with_suffix(SUFFIX)


def read_verdicts(path: Path) -> Verdicts:
    return Verdicts(path, list(dict.fromkeys(_read(path))) if os.path.lexists(path) else [])


def add_verdicts(path: Path, verdicts: Iterable[Verdict]) -> None:
    """Several processes may add at once. The lines are sorted, so that the file changes only where a verdict does."""
    new = {verdict.slot: verdict for verdict in verdicts}
    real = Path(os.path.realpath(path))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with folder_locked(real.parent):
            kept = []
            for old in read_verdicts(path).stored:
                if old.slot not in new:
                    kept.append(old)
                elif old.sample and not new[old.slot].sample:
                    # The answer was drawn at random, whichever sheet now changes its verdict.
                    new[old.slot] = dataclasses.replace(new[old.slot], sample=old.sample)
            replace_file(real, "".join(sorted(_line(verdict) for verdict in (*kept, *new.values()))))
    except OSError as error:
        remedy = "Check its folder and permissions, or name another file with --verdict-store."
        raise InputError(f"{path} cannot be written: {error.strerror}. {remedy}") from None


def _line(verdict: Verdict) -> str:
    texts = {name: getattr(verdict, name) for name in _TEXTS if getattr(verdict, name)}
    sample = {"sample": verdict.sample._asdict()} if verdict.sample else {}
    row = {"key": verdict.key, "verdict": _WORDS[verdict.right], **texts, **sample, "schema": FORMAT}
    return json_line(row) + "\n"


def _read(path: Path) -> Iterator[Verdict]:
    for place, line in read_lines(path):
        if line.startswith(_CONFLICT_MARKS):
            raise InputError(
                f"{place} is the mark of a merge conflict. Keep the lines of both sides, and delete the marks. Git "
                f'does that by itself if .gitattributes has the line "*{SUFFIX} merge=union".'
            )
        row = parse_row(place, line)
        check_format(row.get("schema"), FORMAT, place)
        try:
            yield _verdict(row)
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{place} is not a whole verdict. Restore the line, or delete it.") from None


def _verdict(row: dict[str, Any]) -> Verdict:
    texts = {name: require_text(row.get(name, "")) for name in _TEXTS}
    sample = Draw(**row["sample"]) if "sample" in row else None
    if bool(texts["by"]) == bool(texts["model"]) or not all(isinstance(n, int) and n >= 0 for n in sample or ()):
        raise ValueError("it names neither a person nor a judge, or no sample")
    right = {word: value for value, word in _WORDS.items() if value is not None or texts["model"]}[row["verdict"]]
    return Verdict(require_text(row["key"]), right, sample=sample, **texts)
