"""Lists a service's documents, and keeps a scope of our own in it."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator, Sequence

from ..core import values
from ..core.case import Case
from ..core.errors import InputError
from ..core.jsontext import parse_json
from ..core.record import Record
from ..core.wording import count
from ..gold.corpus import Document
from ..load.open_loop import ask
from ..targets.config import TargetConfig
from ..targets.http.documents import Documents, DocumentService
from ..targets.http.endpoints import KNOB
from ..targets.template import fill_json

MAX_LISTED = 1_000_000

_POLL_SECONDS = 0.2


class StoreFailed(Exception):
    """The service did not do what was asked. The message says what to do."""


class DocumentStore:
    """Making one sends nothing."""

    def __init__(self, described: Documents, config: TargetConfig, *names: str) -> None:
        self._described, self._timeout = described, config.timeout
        self._service = DocumentService([getattr(described, name) for name in names], config, config.http)
        self.close = self._service.close

    def listed(self) -> list[Document]:
        """Pages are read until one brings nothing new. Documents without text are left out."""
        at = self._described
        found: dict[str, Document] = {}
        offset = 0
        for page in itertools.count(1):
            items, known = at.list_at.find(self._json("list", offset=offset, page=page)), len(found)
            try:
                if not isinstance(items, list):
                    raise ValueError("there is no list")
                for item in items:
                    title, text = (values.text(path.find(item) or "") for path in (at.title_at, at.text_at))
                    name = values.identifier(at.id_at.find(item))
                    found[name], offset = Document(name, title, text), offset + 1
            except ValueError:
                raise InputError(
                    f"The listing has no list at {at.list_at} whose items have an id at {at.id_at} and text at "
                    f"{at.text_at}. Set documents.list_at, id_at and text_at."
                ) from None
            if len(found) > MAX_LISTED:
                raise InputError(f"The listing passes the limit of {MAX_LISTED:,} documents. Narrow documents.list.")
            if len(found) == known:
                break
        return [document for document in found.values() if document.text]

    def batches(self, documents: Sequence[Document]) -> Iterator[list[object]]:
        """Only the id, title and text are sent, since a further field may hold a label."""
        size, shape = self._described.batch, self._described.shape
        for start in range(0, len(documents), size):
            rows = [{"id": one.id, "title": one.title, "text": one.text} for one in documents[start : start + size]]
            yield [fill_json(shape, Case("", "", extra=row), {}) if shape else row for row in rows]

    def ingest(self, scope: str, batch: Sequence[object]) -> None:
        self._send("ingest", scope=scope, documents=batch)

    def count(self, scope: str) -> int:
        reply = self._json("count", scope=scope)
        try:
            return 0 if reply is None else values.whole(0)(self._described.count_at.find(reply))
        except ValueError:
            raise StoreFailed(
                f"The count has no number at {self._described.count_at}. Set documents.count_at."
            ) from None

    def require_isolation(self, scope: str) -> None:
        """On a service that ignores the scope, a delete could take its own documents."""
        if found := self.count(f"{scope}-unused"):
            raise StoreFailed(
                f"A scope that was never loaded counts {count(found, 'document')}, so the service does not keep "
                "scopes apart. Check how documents.count names the scope."
            )

    def settled(self, scope: str, wanted: int) -> Iterator[list[Record]]:
        """Waits for as long as the count comes nearer within each --timeout."""
        nearest, deadline = None, 0.0
        while (found := self.count(scope)) != wanted:
            if nearest is None or abs(found - wanted) < nearest:
                nearest, deadline = abs(found - wanted), time.monotonic() + self._timeout
            if found > wanted > 0 or time.monotonic() > deadline:
                remedy = "It must count documents, not chunks." if found > wanted > 0 else "Look at the service's logs."
                raise StoreFailed(f"The scope {scope} counts {count(found, 'document')}, not {wanted:,}. {remedy}")
            time.sleep(_POLL_SECONDS)
            yield []

    def clear(self, scope: str) -> Iterator[list[Record]]:
        self._send("delete", scope=scope)
        yield from self.settled(scope, 0)

    def _json(self, name: str, **fields: object) -> object:
        text = self._send(name, **fields)
        try:
            return None if text is None else parse_json(text)
        except ValueError:
            raise StoreFailed(f"The {name} endpoint does not reply with JSON. Check documents.{name}.") from None

    def _send(self, name: str, **fields: object) -> str | None:
        """The reply; None for a scope that does not exist."""
        record = ask(self._service, Case(name, "", extra=fields), {KNOB: name}, self._timeout)
        if record.failure and (record.failure.cause != "http 404" or name in ("ingest", "list")):
            remedy = f'Check the service, and "{name}" under "documents" in goldgate.yaml.'
            raise StoreFailed(f"The {name} endpoint failed ({record.failure}). {remedy}")
        return None if record.failure else str(record.data["text"])
