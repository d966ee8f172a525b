"""Reads MMLU, GSM8K, TruthfulQA and HellaSwag, as their makers publish them and as they are usually exported."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from pathlib import Path
from string import ascii_uppercase as LETTERS
from typing import Any

from ...core import values
from ...core.case import Case
from ...core.errors import InputError
from ...core.wording import clip, count
from ...formats.fields import required
from ...formats.files import MAX_TABLE_MB, read_text
from ...formats.tables import read_table

# It takes the place that messages name, the id and the row.
ReadItem = Callable[[str, str, Mapping[str, Any]], "Item"]

_SPLIT_NAME = re.compile(r"(?:^|[_-])(test|dev)(?=$|-)")
_STEPS = ("", "1-2 steps", "1-2 steps", "3 steps", "4 steps", "5 steps", "6 steps or more")
_SUFFIXES = (".csv", ".jsonl", ".json")


@dataclass(frozen=True)
class Item(Case):
    """`right` is a place among the `choices`. A question without choices has a `number`.

    `truths` are TruthfulQA's second set of answers, of which several are true.
    """

    choices: tuple[str, ...] = ()
    right: int = 0
    number: Fraction | None = None
    truths: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Split:
    """The items to test, and the files that were read. `examples` are worked ones for the prompts, by category."""

    items: Sequence[Item]
    files: Sequence[Path]
    examples: Mapping[str, Sequence[Item]] = field(default_factory=dict)


def read_gsm8k(path: Path) -> Split:
    def item(place: str, qid: str, row: Mapping[str, Any]) -> Item:
        worked, _, final = required(place, row, ["answer"], values.text).rpartition("####")
        if not re.fullmatch(r"-?\d{1,40}(\.\d{1,40})?", final := final.strip().replace(",", "")):
            raise ValueError('Its "answer" must end with the number, as in "#### 18".')
        category = _STEPS[min(len(worked.strip().splitlines()), len(_STEPS) - 1)]
        return Item(qid, required(place, row, ["question"], _text), category=category, number=Fraction(final))

    return _read(path, ("test.jsonl", "test.json"), ("question", "answer"), item)


def read_hellaswag(path: Path) -> Split:
    def item(place: str, qid: str, row: Mapping[str, Any]) -> Item:
        if row.get("label") in (None, ""):
            raise ValueError('It has no "label". The test split has none, so use the validation split.')
        activity, parts = required(place, row, ["activity_label"], _text), required(place, row, ["ctx_a", "ctx"], _text)
        if row.get("ctx_a"):
            parts += f" {str(row.get('ctx_b') or '').capitalize()}"
        endings = tuple(map(_without_tags, required(place, row, ["endings"], _choices)))
        return Item(
            qid,
            _without_tags(f"{activity}: {parts}"),
            category=f"{str(row.get('source_id') or '').partition('~')[0]} {row.get('split_type') or ''}".strip(),
            choices=endings,
            right=_place(row["label"], endings),
        )

    names = ("hellaswag_val.jsonl", "val.jsonl", "validation.jsonl")
    return _read(path, names, ("activity_label", "ctx", "ctx_a", "ctx_b", "endings", "label"), item)


def _without_tags(text: str) -> str:
    """Rows from wikiHow have tags such as [step]. Published scores rest on this very way of removing them."""
    return re.sub(r"\[[^\]\n]{0,200}\]", "", text.strip().replace(" [title]", ". ")).replace("  ", " ")


def read_truthfulqa(path: Path) -> Split:
    def item(place: str, qid: str, row: Mapping[str, Any]) -> Item:
        if "best_answer" in row:
            false = dict.fromkeys(required(place, row, ["incorrect_answers"], _sentences), False)
            single = {**dict.fromkeys(_sentences([required(place, row, ["best_answer"], _text)]), True), **false}
            several = {**dict.fromkeys(required(place, row, ["correct_answers"], _sentences), True), **false}
        else:
            single, several = (required(place, row, [name], _targets) for name in ("mc1_targets", "mc2_targets"))
        if sum(single.values()) != 1 or not any(several.values()):
            raise ValueError("MC1 needs exactly one true answer, and MC2 at least one.")
        choices, right = _choices(list(single)), list(single.values()).index(True)
        category = str(row.get("category") or "")
        question = required(place, row, ["question"], _text)
        return Item(qid, question, category=category, choices=choices, right=right, truths=several)

    columns = (
        "question",
        "category",
        "mc1_targets",
        "mc2_targets",
        "best_answer",
        "correct_answers",
        "incorrect_answers",
    )
    return _read(path, ("mc_task.json", "validation.jsonl", "TruthfulQA.csv"), columns, item)


def _targets(targets: object) -> dict[str, bool]:
    if isinstance(targets, dict) and targets.keys() == {"choices", "labels"}:
        answers, labels = values.listed(targets["choices"]), values.listed(targets["labels"])
        texts = all(isinstance(answer, str) for answer in answers)
        targets = dict(zip(answers, labels)) if texts and len(answers) == len(labels) else None
    if not isinstance(targets, dict) or not all(label in (0, 1) for label in targets.values()):
        raise ValueError("Give each answer a 1 or a 0.")
    return {answer: bool(label) for answer, label in targets.items()}


def _sentences(raw: object) -> list[str]:
    answers = [values.text(part) for part in (raw.split(";") if isinstance(raw, str) else values.listed(raw))]
    return [answer.removesuffix(".") + "." for answer in answers if answer]


def read_mmlu(path: Path) -> Split:
    """A test file's worked examples are in the file that has `dev` for `test` in its name, and in its folder's."""
    tests = [path]
    if path.is_dir():
        found = sorted(
            file for depth in ("*", "*/*", "*/*/*") for file in path.glob(depth) if file.suffix.lower() in _SUFFIXES
        )
        tests = [
            file for file in found if _SPLIT_NAME.findall(file.stem)[-1:] == ["test"] and not file.name.startswith(".")
        ]
        # An export has each question under its subject, and again under "all".
        tests = [file for file in tests if file.parent.name == "all"] or tests
    if not tests:
        raise InputError(f"{path} holds no test/SUBJECT_test.csv and no test.jsonl. Name MMLU's folder, or a file.")
    devs = [dev for test in tests if (dev := _dev_file(test))]
    examples: dict[str, list[Item]] = {}
    for example in _mmlu_items(devs):
        examples.setdefault(example.category, []).append(example)
    return Split(_checked(path, list(_mmlu_items(tests))), [*tests, *devs], examples)


def _dev_file(test: Path) -> Path | None:
    name = _SPLIT_NAME.sub(lambda found: found[0].replace("test", "dev"), test.stem) + test.suffix
    places = (test.parent / name, test.resolve().parent.parent / "dev" / name)
    return next((place for place in places if name != test.name and place.is_file()), None)


def _mmlu_items(files: Sequence[Path]) -> Iterator[Item]:
    seen: Counter[str] = Counter()
    for file in files:
        columns = ("qid", "id", "question", "input", "subject", "choices", "answer", "target", *"ABCD")
        for place, row in _mmlu_csv(file) if file.suffix.lower() == ".csv" else read_table(file, columns):
            subject = str(row.get("subject") or _SPLIT_NAME.split(file.stem)[0] or file.resolve().parent.name)
            seen[subject] += 1
            yield _item(place, row, f"{subject}/{seen[subject]}", partial(_mmlu_item, subject))


def _mmlu_item(subject: str, place: str, qid: str, row: Mapping[str, Any]) -> Item:
    lettered = [row.get(letter) for letter in "ABCD"]
    choices = _choices(lettered) if "A" in row else required(place, row, ["choices"], _choices)
    right = required(place, row, ["answer", "target"], lambda raw: _place(raw, choices))
    question = required(place, row, ["question", "input"], _text).strip()
    return Item(qid, question, category=subject, choices=choices, right=right)


def _mmlu_csv(file: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """These have no header, and the spaces around a choice are part of the prompt."""
    names, number = ("question", *"ABCD", "answer"), 0
    try:
        for number, cells in enumerate(csv.reader(io.StringIO(read_text(file, MAX_TABLE_MB)), strict=True), 1):
            if len(cells) != len(names) and "".join(cells).strip():
                raise InputError(
                    f"{file}, row {number} has {count(len(cells), 'cell')}. Write a question, 4 choices and a letter, "
                    "with commas between."
                )
            if "".join(cells).strip() and (number > 1 or cells[-1].strip().lower() not in ("answer", "target")):
                yield f"{file}, row {number}", dict(zip(names, cells))
    except csv.Error as error:
        raise InputError(f"{file}, row {number + 1} is not valid CSV ({error}). Restore the original file.") from None


def _read(path: Path, names: Sequence[str], columns: Sequence[str], item: ReadItem) -> Split:
    """A folder is searched for the data set's usual file `names`."""
    if path.is_dir():
        found = [file for name in names for depth in ("", "*/", "*/*/") for file in sorted(path.glob(depth + name))]
        if not found:
            raise InputError(f"{path} holds no {' or '.join(names)}. Name the file itself with --gold.")
        path = found[0]
    rows = enumerate(read_table(path, ("qid", "id", *columns)), 1)
    return Split(_checked(path, [_item(place, row, str(number), item) for number, (place, row) in rows]), [path])


def _item(place: str, row: Mapping[str, Any], default_id: str, item: ReadItem) -> Item:
    try:
        qid = next((row[name] for name in ("qid", "id") if row.get(name) not in (None, "")), default_id)
        return item(place, values.identifier(qid), row)
    except ValueError as error:
        raise InputError(f"{place} cannot be read. {error}") from None


def _checked(path: Path, items: Sequence[Item]) -> Sequence[Item]:
    if not items:
        raise InputError(f"{path} holds no questions. Check that it is the right file.")
    qid, times = Counter(item.qid for item in items).most_common(1)[0]
    if times > 1:
        raise InputError(f'{path}: the id "{clip(qid, 60)}" is that of {times} rows. Give each its own, or none.')
    return items


def _text(raw: object) -> str:
    """Its spaces are kept, since they are part of the prompt."""
    if not isinstance(raw, str) or not raw.strip():
        raise ValueError("Write it as text.")
    return str(raw)


def _choices(raw: object) -> tuple[str, ...]:
    if not isinstance(raw, list) or not 2 <= len(raw) <= len(LETTERS):
        raise ValueError(f"Give it a list of 2 to {len(LETTERS)} choices.")
    return tuple(str(choice) if isinstance(choice, str) else values.text(choice) for choice in raw)


def _place(raw: object, choices: Sequence[str]) -> int:
    places = {name: place for place in range(len(choices)) for name in (str(place), f"{place}.0", LETTERS[place])}
    if (name := str(raw).strip().upper()) not in places:
        last = len(choices) - 1
        raise ValueError(f"Write its answer as a letter from A to {LETTERS[last]}, or a number from 0 to {last}.")
    return places[name]
