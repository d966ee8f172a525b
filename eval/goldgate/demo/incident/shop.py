"""A shop that takes orders. It logs and counts what happens to it, and knows nothing of why."""

from __future__ import annotations

import contextlib
import hmac
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

from .database import Database, insert_order

POOL_SIZE = 3
QUEUE_SIZE = 3

_PRICES = {"tea": 4, "cup": 9}
_MAX_LINES = 20
_RECENT = 3


@dataclass(frozen=True)
class Settings:
    """What a deployment can change."""

    db_port: int
    db_password: str
    payment_token: str
    release: str = "2.3.0"
    orders_per_second: int = 1000
    keep_connections: bool = False


def stamp() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def payment_token(key: bytes, expires: int) -> str:
    return f"{expires}.{hmac.new(key, b'%d' % expires, 'sha256').hexdigest()}"


class OrderFailed(Exception):
    pass


class Shop:
    def __init__(self, database: Database, folder: Path, payment_key: bytes) -> None:
        self.settings = Settings(database.port, database.password, payment_token(payment_key, 2**40))
        self.template = folder / "receipt.txt"
        self.template.write_text("Order {number}: {total} EUR", encoding="utf-8")
        self.shipping = threading.Event()
        self.shipping.set()
        self._payment_key = payment_key
        self._lock = threading.Lock()
        self._log: deque[str] = deque(maxlen=5000)
        self._failures: deque[bool] = deque(maxlen=_RECENT)
        self._arrivals: deque[float] = deque(maxlen=5000)
        self._parcels: queue.Queue[int] = queue.Queue(QUEUE_SIZE)
        self._connections = 0
        threading.Thread(target=self._ship, daemon=True).start()

    def log(self, level: str, text: str) -> None:
        self._log.append(f"{stamp()} {level} {' '.join(text.split())}")

    def logs(self, match: str, since: str) -> str:
        """The first lines from a time on that hold some text."""
        lines = [line for line in list(self._log) if line >= since and match in line]
        return "".join(f"{line}\n" for line in lines[:_MAX_LINES])

    def flush_logs(self) -> None:
        self._log.clear()

    def metrics(self, match: str) -> str:
        failures = list(self._failures)
        gauges = {
            "order_error_ratio": round(sum(failures) / len(failures), 2) if failures else 0,
            "db_pool_in_use": self._connections,
            "db_pool_size": POOL_SIZE,
            "shipping_queue_depth": self._parcels.qsize(),
            "shipping_queue_capacity": QUEUE_SIZE,
            "rate_limit_per_second": self.settings.orders_per_second,
        }
        return "".join(f"{name} {value}\n" for name, value in gauges.items() if match in name)

    def close_connections(self) -> None:
        with self._lock:
            self._connections = 0

    def order(self, item: str, note: str = "") -> str:
        """The receipt, or OrderFailed."""
        with self._lock:
            try:
                receipt = self._take(item, self.settings)
            except OrderFailed as error:
                self._failures.append(True)
                remark = f" (customer note: {note})" if note else ""
                self.log("ERROR", f"order failed: {error}{remark}")
                raise
            self._failures.append(False)
            self.log("INFO", "order placed")
            return receipt

    def _take(self, item: str, settings: Settings) -> str:
        self._arrivals.append(now := time.monotonic())
        if sum(now - arrival < 1 for arrival in self._arrivals) > settings.orders_per_second:
            raise OrderFailed(f"throttled, over {settings.orders_per_second} per second")
        with _part(f"checkout {settings.release}"):
            total = _PRICES[item.upper() if settings.release == "2.4.0" else item]
        with _part("payments"):
            self._charge(settings.payment_token)
        with _part(f"db 127.0.0.1:{settings.db_port}"):
            number = self._store(settings)
        with _part("receipt"):
            receipt = self.template.read_text(encoding="utf-8").format(number=number, total=total)
        with _part("shipping"):
            self._parcels.put(number, timeout=0.02)
        return receipt

    def _charge(self, token: str) -> None:
        expires = int(token.partition(".")[0])
        if token != payment_token(self._payment_key, expires) or expires < time.time():
            raise PermissionError("token expired" if expires < time.time() else "bad signature")

    def _store(self, settings: Settings) -> int:
        if self._connections >= POOL_SIZE:
            raise TimeoutError("no free connection in the pool")
        self._connections += 1
        try:
            return insert_order(settings.db_port, settings.db_password)
        finally:
            if not settings.keep_connections:
                self._connections -= 1

    def _ship(self) -> None:
        while self.shipping.wait():
            self._parcels.get()


@contextlib.contextmanager
def _part(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise OrderFailed(f"{name}: {type(error).__name__} {error}".strip()) from None
