"""Further services that a benchmark calls beside its target: a source of context, or the user's keyword search."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core.case import Case
from ...core.errors import InputError
from ...core.options import Layer, configure, field_name
from ...runner.choose_target import named_service
from ...runner.each_case import Job, SideRequest
from ...targets.config import TARGET_KEYS, TargetConfig
from ...targets.http.address import Origin, origin, read_address
from ...targets.mapping import ReplyMapping
from ...targets.secrets import Secrets
from ._asking import read_as_search

_INHERITED = ("timeout", "ca_file", "transport", "max_reply_mb")
_TOKENS = ("token_command", "oauth")
_CREDENTIALS = ("client_cert", "client_key")


@dataclass(frozen=True)
class Described:
    """An endpoint as the user wrote it, in the keys of a target. `folder` is that of the configuration file."""

    settings: Mapping[str, object]
    folder: Path | None = None

    def under(self, folder: Path) -> Described:
        return Described(self.settings, folder)


def read_described(raw: object) -> Described:
    if isinstance(raw, str):
        return Described({"http": raw})
    if not isinstance(raw, dict) or raw.keys().isdisjoint(TARGET_KEYS):
        raise ValueError('Give a URL, or the keys of a target, such as "http", "request" and "reply".')
    return Described(raw)


class SideService:
    def __init__(
        self,
        place: str,
        described: Described,
        target: TargetConfig,
        reader: Callable[[ReplyMapping, object], Mapping[str, object]],
    ) -> None:
        self._place = place
        self._config = config = _configured(place, described, target)
        service = named_service(config)
        assert service
        self.service = service
        read_as_search(service, config.reply, reader)

    def check(self, case: Case) -> None:
        """Raise InputError if the row lacks a field that the request uses."""
        try:
            self.service.show_request(case, {})
        except InputError as error:
            raise InputError(f"{self._place}: {error}") from None

    def ask(self, case: Case) -> Job:
        return (yield SideRequest(self.service, self._config.timeout, case, {}))


def _configured(place: str, described: Described, target: TargetConfig) -> TargetConfig:
    """The target's credentials are sent only to the target's own scheme, host and port."""
    own = configure(TargetConfig, [Layer(described.settings, lambda key: f"{place}.{key}", described.folder)])
    same = own.http and _origin(own.http, place) == (target.http and _origin(target.http, "--http"))
    given = set(map(field_name, described.settings))
    credentials = (*_CREDENTIALS, *(_TOKENS if given.isdisjoint(_TOKENS) else ())) if same else ()
    taken = {key: getattr(target, key) for key in (*_INHERITED, *credentials) if key not in given}
    return dataclasses.replace(own, header=(target.header if same else ()) + own.header, **taken)


def _origin(url: str, place: str) -> Origin:
    return origin(read_address(url, (), Secrets(), place).url)
