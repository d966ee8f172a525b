"""Lets people grade a run's answers: a sheet goes out, and its verdicts are stored for this and every later run."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..checks._history import earlier_messages
from ..checks.accuracy import accuracy
from ..checks.check import shown_answer
from ..checks.correctness import expectation
from ..checks.leaks import masked
from ..checks.precision import precision
from ..core.errors import InputError
from ..core.grade import Grade
from ..core.options import Layer, configure, field_name, options_of
from ..core.wording import clip, count
from ..formats.tables import read_table
from ..gold.verdicts import Draw, Verdict, add_verdicts
from ..report.progress import Progress
from ..report.review_page import review_page
from ..store.run_folder import LATEST, RunFolder
from .answers import Answer, draw_key, first_distinct, in_random_order, list_answers
from .checks_config import ChecksConfig
from .corrected import LEAST_SAMPLE
from .forbid import pinned_forbid, require_forbid
from .judge.config import JUDGE
from .judge.pinned import pinned_judge
from .regrade import RegradeConfig, as_it_ran, regrade
from .replay import replayed_conditions
from .run import Ending, dry_run, perform
from .sheet import Filled, ReviewConfig, fit_cell, read_sheet, save_sheet, sheet_text
from .verdicts import store_path

_COLUMNS = ("qid", "history", "question", "expected", "answer", "verdict", "note", "retrieved", "sample", "key")
_PAGES = (".html", ".htm")
_SAMPLE = re.compile(r"seed (\d{1,18}) size (\d{1,18})", re.IGNORECASE)


class AnswersReview:
    """`layers` hold the settings of `ReviewConfig`, and `file` is the configuration file, if one is named."""

    def __init__(self, folder: RunFolder, layers: Sequence[Layer], file: str | None) -> None:
        self.folder, self._file, self._config = folder, file, configure(ReviewConfig, layers)
        self._result = result = folder.result()
        self._layers = [_of_grading(layer) for layer in layers]
        self._benchmark, recorded = as_it_ran(result, folder, self._config.plugins)
        no_answers = InputError(f"{result['run_id']} graded no answers. Name a run of qa, sweep, score or scenarios.")
        if not issubclass(self._benchmark.config_type, ChecksConfig):
            raise no_answers
        if self._config.gold and (used := Path(result["conditions"].get("gold") or "")).is_file():
            # The set has changed, and --gold names a copy of the old one. No later run would look beside that.
            store = store_path(configure(self._benchmark.config_type, [recorded]), used)
            self._layers.insert(0, Layer({"verdict_store": store}))
        sweep = result["conditions"].get("sweep")
        self._as_it_ran = [recorded, Layer({"run": sweep} if sweep else {}), *pinned_forbid(result, file)]
        with dry_run(self._benchmark, [*self._as_it_ran, *self._layers]) as prepared:
            context = prepared._context
            context.conditions.update(replayed_conditions(context.conditions, result["conditions"]))
            require_forbid(context)
            if not (context.grader and context.gold and {accuracy, precision} & {*context.grader.checks}):
                raise no_answers
            self._rules, self.store = context.grader.rules, store_path(context.config, context.gold.path)
            self._main = accuracy if accuracy in context.grader.checks else precision
            self._answers = list_answers(context, context.grader, folder.records())

    def export(self, path: Path, next_call: str) -> int:
        """Returns the number of rows. They leave out the verdicts of rules and judges, which would lead the reader."""
        config, is_page = self._config, path.suffix.lower() in _PAGES
        if not is_page and path.suffix.lower() != ".csv":
            raise InputError(f"--out {path}: a sheet is written as CSV or as a page. End its name in .csv or .html.")
        answers = self._sample(Draw(config.seed, config.sample)) if config.sample else self._unsure()
        if config.missing:
            answers = [one for one in answers if one.key not in self._rules.verdicts.people]
        has_history = any(one.case.history for one in answers)
        columns = [name for name in _COLUMNS if has_history or name != "history"]
        rows = [[cells[name] for name in columns] for cells in map(self._cells, answers)]
        if not is_page:
            save_sheet(path, sheet_text(columns, [list(map(fit_cell, row)) for row in rows]), _is_unfilled(path))
        elif rows:
            save_sheet(path, review_page(columns, rows, f"{path.stem}.csv", next_call), _is_page(path))
        return len(rows)

    def grade(self, sheet: Path, progress: Progress) -> Ending:
        rows = read_sheet(sheet, (*_COLUMNS, "by"), "yes or no", self._config.by, progress.say)
        verdicts = self._verdicts(rows)
        add_verdicts(self.store, verdicts)
        progress.say(f"Stored {count(len(verdicts), 'verdict')} in {self.store}.")
        layers = [self._baseline(progress), *self._layers]
        if self._result["conditions"].get("sweep"):
            # `score` asks no target, and must see for itself that the sweep's trace is whole.
            had_judge = JUDGE in self._result["conditions"]
            judge = pinned_judge(self._result, self._file) if had_judge else [Layer({JUDGE: False})]
            return perform(self._benchmark, [*self._as_it_ran, *judge, *layers], progress)
        return regrade(str(self.folder.path), layers, progress, self._file, asks_judge=False)

    def _baseline(self, progress: Progress) -> Layer:
        """Without it, a run that had regressed would pass by being reviewed."""
        named = self._result["conditions"]["settings"].get("baseline")
        if named == LATEST and not self._config.baseline:
            progress.say(f"The run's baseline was {LATEST}, which is another run now. Name it with --baseline.")
        return Layer({"baseline": named} if named and named != LATEST else {})

    def _unsure(self) -> list[Answer]:
        """With those that people disagree on, and in a random order, since a judge is measured by the first ones."""
        verdicts, unsure = self._rules.verdicts, {}
        for answer in self._answers:
            mark = answer.marks[self._main.name]
            is_open = isinstance(mark, Grade) and mark.unsure and answer.key not in verdicts.people
            if is_open or answer.key in verdicts.disputed:
                unsure[answer.key] = answer
        return sorted(unsure.values(), key=lambda answer: draw_key(self._config.seed, answer.key))

    def _sample(self, draw: Draw) -> list[Answer]:
        drawn = first_distinct(in_random_order(self._answers, draw.seed), draw.size)
        return list({answer.key: answer for answer in drawn}.values())

    def _cells(self, answer: Answer) -> dict[str, str]:
        """Credentials and personal numbers are masked even where `leaks` is off, since a sheet is passed around."""
        case, reply, config = answer.case, answer.reply, self._config
        calls = [f"Calls {call.name} with {call.arguments}" for call in reply.tool_calls]
        texts = {
            "history": "\n".join(f"{role}: {text}" for role, text in earlier_messages(case)),
            "question": case.question,
            "expected": expectation(dataclasses.replace(case, gold_citations=()) if case.has_facts else case),
            "answer": "\n".join([shown_answer(reply, answer.marks), *calls]),
            "retrieved": "\n\n".join(f"[{number}] {text}" for number, text in enumerate(reply.contexts, 1)),
        }
        return {
            **{name: masked(text, self._rules) for name, text in texts.items()},
            "qid": case.qid,
            "verdict": "",
            "note": "",
            "key": answer.key,
            "sample": f"seed {config.seed} size {config.sample}" if config.sample else "",
        }

    def _verdicts(self, rows: Sequence[Filled]) -> list[Verdict]:
        qids: dict[str, set[str]] = {}
        for answer in self._answers:
            qids.setdefault(answer.key, set()).add(answer.case.qid)
        known = {_as_shown(qid) for own in qids.values() for qid in own}
        filled = {row.key for row in rows}
        draws = {text: self._draw(text, filled) for text in {row.cells["sample"] for row in rows}}
        found: dict[tuple[str, ...], Verdict] = {}
        for row in rows:
            if row.key not in qids:
                remedy = 'Use that run\'s own sheet, and keep its column "key" as it was.'
                raise InputError(f'{row.place}: "key" names no answer of {self._result["run_id"]}. {remedy}')
            if (qid := _as_shown(row.cells["qid"])) in known and qid not in map(_as_shown, qids[row.key]):
                raise InputError(f'{row.place}: "key" is that of another question. Sort whole rows, not columns.')
            if row.cells["sample"] and not draws[row.cells["sample"]]:
                raise InputError(f'{row.place}: "sample" is "{clip(row.cells["sample"], 40)}". Restore it.')
            reason, draw = masked(row.note, self._rules), draws[row.cells["sample"]]
            verdict = Verdict(row.key, row.right, min(qids[row.key]), by=row.by, reason=reason, sample=draw)
            if found.setdefault(verdict.slot, verdict).right != row.right:
                raise InputError(f"{row.place}: {row.by} gave this answer the other verdict above. Keep one row.")
        return list(found.values())

    def _draw(self, text: str, filled: set[str]) -> Draw | None:
        """The start of a sample is a smaller one, if its reviewer stopped there and skipped nothing before."""
        if not (named := _SAMPLE.fullmatch(text)):
            return None
        draw = Draw(int(named[1]), int(named[2]))
        keys = [answer.key for answer in self._sample(draw)]
        reviewed = {*filled, *self._rules.verdicts.people}
        start = len(list(itertools.takewhile(reviewed.__contains__, keys)))
        stopped = LEAST_SAMPLE <= start < len(keys) and filled.isdisjoint(keys[start:])
        return draw._replace(size=start) if stopped else draw


def _of_grading(layer: Layer) -> Layer:
    known = options_of(RegradeConfig)
    own = {key: raw for key, raw in layer.values.items() if field_name(key) in known}
    return dataclasses.replace(layer, values=own)


def _as_shown(qid: str) -> str:
    """A spreadsheet takes 1.10 and 01 for numbers, and saves them as 1.1 and 1, which may be other questions' ids."""
    try:
        return repr(float(qid))
    except ValueError:
        return qid


def _is_unfilled(path: Path) -> bool:
    """Whether it is an earlier sheet in which nobody has written."""
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            header = file.readline(200).decode("utf-8-sig", "replace").strip().split(",")
        rows = read_table(path, _COLUMNS)
        return {*header, "history"} == {*_COLUMNS} and not any(row["verdict"] or row["note"] for _, row in rows)
    except (InputError, OSError):
        return False


def _is_page(path: Path) -> bool:
    """An earlier page holds no verdicts, since they stay in the browser."""
    if not os.path.isfile(path):
        return False
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return b"<title>goldgate review" in file.read(1000)
    return False
