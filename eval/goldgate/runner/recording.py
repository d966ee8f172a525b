"""Writes what a run leaves in its folder, and tells trouble with the disk from a benchmark's own errors."""

from __future__ import annotations

import contextlib
import errno
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from ..core.errors import InputError, RunStopped
from ..core.findings import Score
from ..core.record import Record
from ..formats.appender import Appender, replace_file
from ..load.conversation import not_asked
from ..regression.fingerprints import QUESTIONS, questions_file
from ..store.rows import to_lines
from ..store.scores import SCORES, scores_csv
from ..store.texts import TextNumbers
from ..store.trace import SharedFiles, mark_newest
from .context import Consumer, Context

_MAX_PROVIDERS = 10


@contextlib.contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"{error.filename} cannot be written: {error.strerror}."
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.EISDIR):
            raise InputError(f"{problem} Name a place that can be, such as another --runs-dir.") from None
        raise RunStopped(f"{problem} The run was cut short. Free some space, or name another --runs-dir.") from None


def save_records(context: Context, batches: Iterable[Record | list[Record]]) -> None:
    """Hands each batch, as it comes, to the checkpoint, the run's own file, and the run's further consumers."""
    with writing():
        file = Appender(context.folder.records_path)
    consumers: list[Consumer] = [lambda _, rows: file.append(rows), _Census(context.conditions).add, *context.consumers]
    if context.budget:
        # Last, so that the batch which ends the run is saved.
        consumers.append(context.budget)
    if checkpoint := context.checkpoint:
        consumers.insert(0, lambda records, _: checkpoint.add(records))
    texts = TextNumbers(of_every_row=context.keeps_texts)
    with contextlib.closing(file):
        for batch in batches:
            records = [batch] if isinstance(batch, Record) else batch
            if records:
                rows = to_lines(records, context.run_id, context.planned, texts)
                with writing():
                    for consume in consumers:
                        consume(records, rows)
            failed = [record for record in records if record.failure]
            context.progress.advance(len(records) + sum(map(not_asked, failed)), len(failed))


class _Census:
    """Keeps the conditions saying how many records there are, and who answered."""

    def __init__(self, conditions: dict[str, object]) -> None:
        self._conditions, self._records, self._providers = conditions, 0, set[str]()
        self.add((), b"")

    def add(self, records: Sequence[Record], rows: bytes) -> None:
        self._records += len(records)
        if len(self._providers) < _MAX_PROVIDERS:
            self._providers.update(one.reply.provider for one in records if one.reply and one.reply.provider)
        self._conditions.update(records=self._records, providers=sorted(self._providers)[:_MAX_PROVIDERS])


def add_trace(context: Context) -> None:
    """Makes the run the newest sweep of its runs folder, and has its records go to the shared files too."""
    with writing():
        mark_newest(context.config.runs_dir, context.run_id)
        files = SharedFiles(context.config.runs_dir, context.run_id)
    context.cleanup.callback(files.close)
    context.consumers.append(files.append)


def save_scores(context: Context, scores: Sequence[Score]) -> None:
    """Only the replies that --repeat asks for are separate trials. Load may repeat a reply from a cache."""
    if not cast("Mapping[str, object]", context.conditions["settings"]).get("repeat"):
        scores = [score._replace(replies=1) for score in scores]
    if scores:
        with writing():
            replace_file(context.folder.path / SCORES, scores_csv(scores))
            if context.gold:
                replace_file(context.folder.path / QUESTIONS, questions_file(context.gold.cases))
