"""Writes what a run leaves in its folder, and tells trouble with the disk from a benchmark's own errors."""

from __future__ import annotations

import contextlib
import errno
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..core.errors import InputError
from ..core.findings import Score
from ..core.record import Record
from ..formats.appender import Appender, replace_file
from ..store.scores import SCORES, scores_csv
from .benchmark import Benchmark, Context

_MAX_PROVIDERS = 10


class CannotWrite(Exception):
    """Tells the harness's own trouble with the disk from an OSError in a benchmark's code."""


@contextlib.contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"{error.filename} cannot be written: {error.strerror}."
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.EISDIR):
            raise InputError(f"{problem} Name a place that can be, such as another --runs-dir.") from None
        raise CannotWrite(f"{problem} The run was cut short. Free some space, or name another --runs-dir.") from None


def save_records(benchmark: Benchmark[Any], batches: Iterable[Record | list[Record]]) -> None:
    """Each batch as it comes. The conditions then say how many records there were, and who answered."""
    context, saved = benchmark._context, 0
    providers: set[str] = set()
    with writing():
        file = Appender(context.folder.records_path)
    try:
        for batch in batches:
            records = [batch] if isinstance(batch, Record) else batch
            if records:
                rows = benchmark._rows(records)
                with writing():
                    if context.checkpoint:
                        context.checkpoint.add(records)
                    file.append(rows)
                    benchmark._recorded(records, rows)
                saved += len(records)
                if len(providers) < _MAX_PROVIDERS:
                    providers.update(one.reply.provider for one in records if one.reply and one.reply.provider)
            context.progress.advance(len(records), sum(record.failure is not None for record in records))
    finally:
        context.conditions.update(records=saved, providers=sorted(providers)[:_MAX_PROVIDERS])
        file.close()


def save_scores(context: Context, scores: Sequence[Score]) -> None:
    if scores:
        with writing():
            replace_file(context.folder.path / SCORES, scores_csv(scores))
