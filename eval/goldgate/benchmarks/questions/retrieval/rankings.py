"""Reads rankings that exist: a TREC run, scores by query and document, or a table."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, Union

from ....core import values
from ....core.errors import InputError
from ....core.jsontext import canonical, is_finite
from ....core.record import Failure, Knobs
from ....core.wording import clip
from ....formats.fields import optional, required
from ....formats.lists import cell_list, cell_value
from ....formats.tables import read_table
from ....gold.importers.trec import MAX_ARMS, is_run, read_run
from ....targets.reply import BAD_REPLY
from .._ranking import by_score

Ranking = Union[tuple[str, ...], Failure]
Row = tuple[str, dict[str, Any]]

_QUERY = ("qid", "query_id", "id")
_LIST = ("retrieved_ids", "ranking", "results")
_DOCUMENT = ("doc_id", "document_id", "corpus_id", "docno")
_COLUMNS = (*_QUERY, *_LIST, *_DOCUMENT, "score", "rank", "arm", "knobs", "error")
_FORMS = 'Write rows such as {"qid": "q1", "retrieved_ids": ["d7", "d2"]}, or of qid, doc_id and score.'


@dataclass
class Arm:
    """One system's rankings by query id."""

    knobs: Knobs
    rankings: dict[str, Ranking] = field(default_factory=dict)


def read_rankings(path: Path, note: Callable[[str], None]) -> list[Arm]:
    if is_run(path):
        return [
            Arm(_named(tag), {qid: _ranked(str(path), scores) for qid, scores in queries.items()})
            for tag, queries in read_run(path).items()
        ]
    rows = read_table(path, _COLUMNS, note=note)
    first = list(islice(rows, 2))
    if not first:
        raise InputError(f"{path} holds no rankings. {_FORMS}")
    place, row = first[0]
    if len(first) <= 1 and row and all(isinstance(one, (dict, list)) for one in row.values()):
        return [Arm({}, {qid.strip(): _whole(place, {"ranking": one}) for qid, one in row.items()})]
    if not row.keys() & _QUERY:
        raise InputError(f'{place} has no "qid". {_FORMS}')
    if row.keys() >= {"score", "rank"}:
        note(f'{path}: documents are ordered by "score", highest first. To order them by "rank", remove the scores.')
    return _arms(chain(first, rows))


def _arms(rows: Iterable[Row]) -> list[Arm]:
    """A row holds a query's whole ranking, or one of its documents."""
    arms: dict[str, Arm] = {}
    pieces: dict[tuple[str, str], tuple[str, dict[str, float]]] = {}
    for place, row in rows:
        qid, knobs = required(place, row, _QUERY, values.identifier), _knobs(place, row)
        arm = arms.setdefault(key := canonical(knobs), Arm(knobs))
        if len(arms) > MAX_ARMS:
            raise InputError(f"{place} is past the limit of {MAX_ARMS:,} arms. Give each system one name.")
        is_piece = row.keys() & _DOCUMENT and not row.keys() & _LIST
        if qid in arm.rankings or (not is_piece and (key, qid) in pieces):
            raise InputError(f'{place}: "{clip(qid, 60)}" has a ranking already. Keep one, or name each one\'s "arm".')
        if not is_piece:
            arm.rankings[qid] = _whole(place, row)
            continue
        _, scores = pieces.setdefault((key, qid), (place, {}))
        if (document := required(place, row, _DOCUMENT, values.identifier)) in scores:
            raise InputError(f'{place}: the query has "{clip(document, 60)}" already. Keep one row.')
        by_rank = "score" not in row and "rank" in row
        scores[document] = required(place, row, ["rank" if by_rank else "score"], _score) * (-1 if by_rank else 1)
    for (key, qid), (place, scores) in pieces.items():
        arms[key].rankings[qid] = _ranked(place, scores)
    return list(arms.values())


def _whole(place: str, row: Mapping[str, Any]) -> Ranking:
    if row.get("error"):
        return Failure("error reply", clip(f"{place}: {row['error']}", 300))
    if not is_finite(row):
        return _not_finite(place)
    if not row.keys() & _LIST:
        raise InputError(f'{place} has no "retrieved_ids". {_FORMS}')
    if isinstance(scores := optional(place, row, _LIST, cell_value, None), dict):
        return _ranked(place, {document.strip(): required(place, scores, [document], _score) for document in scores})
    return tuple(optional(place, row, _LIST, lambda raw: list(map(values.document_id, cell_list(raw))), []))


def _knobs(place: str, row: Mapping[str, Any]) -> Knobs:
    knobs = cell_value(row.get("knobs")) or {}
    if not isinstance(knobs, dict) or not is_finite(knobs):
        raise InputError(f'{place}: "knobs" cannot be read. Write an object, such as {{"k": 5}}.')
    return {**knobs, **_named(optional(place, row, ["arm"], values.text, ""))}


def _named(name: str) -> Knobs:
    return {"arm": name} if name else {}


def _score(raw: object) -> float:
    """NaN is let through, since it fails only its own query."""
    return math.nan if str(raw).lower().lstrip("+-") in ("nan", "inf", "infinity") else values.number(raw)


def _ranked(place: str, scores: Mapping[str, float]) -> Ranking:
    return by_score(scores) if all(map(math.isfinite, scores.values())) else _not_finite(place)


def _not_finite(place: str) -> Failure:
    return Failure(BAD_REPLY, f"{place}: the ranking holds NaN or an infinite number")
