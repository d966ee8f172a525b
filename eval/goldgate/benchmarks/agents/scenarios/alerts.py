"""Watches for an alert to fire by itself. Nothing here can raise one."""

from __future__ import annotations

import contextlib
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import unquote_plus

from ....core.record import RequestFailed
from ....core.wording import clip, duration, pairs
from ....targets.reply import decode_reply
from .reader import AlertSource
from .run_steps import Blocked, Rig, attempts

_PROBE = "the probe"
_PASSED_ON = ("labels", "annotations", "startsAt", "generatorURL", "fingerprint")


@dataclass(frozen=True)
class Alert:
    """`key` differs between two firings of one rule. A `muted` alert is silenced or inhibited, and pages nobody."""

    key: str
    text: str
    content: object
    muted: bool = False

    @property
    def wording(self) -> str:
        """All that it says in words. Prometheus's link holds the rule's expression."""
        link = self.content.get("generatorURL", "") if isinstance(self.content, dict) else ""
        return f"{self.text}\n{unquote_plus(str(link).partition('?')[2])}"


class Watch:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._standing: set[str] = set()

    def settle(self, source: AlertSource) -> frozenset[str]:
        """The alerts that fire before the fault, once those left by an earlier one have had time to end."""
        for _ in attempts(source.step.wait):
            firing = frozenset(alert.key for alert in self._firing(source))
            # With no labels to go by, what fires now may be another team's, and never end.
            if firing <= self._standing or source.labels == {}:
                break
        if _PROBE in firing:
            raise Blocked("the alert's probe holds before the fault is injected, so it cannot show a new alert")
        self._standing |= firing
        return firing

    def new_alert(self, source: AlertSource, before: Collection[str]) -> Alert:
        for _ in attempts(source.step.wait):
            try:
                firing = self._firing(source)
            except Blocked as error:
                why = f" ({error})"
                continue
            if new := [alert for alert in firing if alert.key not in before and not alert.muted]:
                return new[0]
            why = " (one that matches is silenced, inhibited, or fired before the fault)" if firing else ""
        raise Blocked(f"no new alert fired within {duration(source.step.wait)}{why}")

    def ends(self, source: AlertSource, alert: Alert) -> bool:
        for _ in attempts(source.step.wait):
            with contextlib.suppress(Blocked):
                if all(other.key != alert.key for other in self._firing(source)):
                    return True
        return False

    def _firing(self, source: AlertSource) -> list[Alert]:
        ran = self._rig.probe(source.step)
        if source.labels is None:
            if ran.broken:
                raise Blocked(f"the alert's probe fails: {ran.problem}")
            return [] if ran.problem else [_of_probe(ran.output.strip())]
        if ran.problem:
            raise Blocked(f"Alertmanager cannot be asked: {ran.problem}")
        try:
            rows = decode_reply(ran.output)
            if not isinstance(rows, list):
                raise TypeError
            return [
                Alert(
                    key=f"{row['fingerprint']} {row['startsAt']}",
                    text=f"Alert: {pairs(row['labels'])}\n{pairs(row['annotations'])}".strip(),
                    content={key: row[key] for key in _PASSED_ON if key in row},
                    muted=row["status"]["state"] != "active",
                )
                for row in rows
                if source.labels.items() <= row["labels"].items()
            ]
        except (RequestFailed, TypeError, KeyError, AttributeError):
            said = clip(self._rig.secrets.mask(ran.output), 80)
            raise Blocked(f"{source.step.url} does not answer as Alertmanager's API does: {said}") from None


def _of_probe(output: str) -> Alert:
    try:
        content = decode_reply(output)
    except RequestFailed:
        content = output
    return Alert(_PROBE, output or "An alert is firing.", content)
