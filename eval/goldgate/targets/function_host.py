"""The child process that runs a pipeline function.

It reads one JSON line `[ticket, question, knobs, fields]` a request, and writes one line `KIND TICKET JSON` an event,
where KIND is `ready` (with whether the function takes the fields), `unusable`, `reply` or `failure`.
"""

from __future__ import annotations

import dataclasses
import importlib
import importlib.util
import inspect
import json
import os
import sys
import threading
import traceback
import uuid
from collections.abc import Awaitable, Callable, Mapping
from functools import partial, reduce
from pathlib import Path
from typing import Any

from ..core.errors import InputError, suggestion
from .secrets import Secrets
from .workers import Workers

EXIT_GRACE_SECONDS = 2


class _Fields(dict[str, object]):
    """A row by itself has only its own keys, and still answers a function that looks for a conversation."""

    def __missing__(self, key: str) -> object:
        if key not in ("history", "session"):
            raise KeyError(key)
        return self.setdefault(key, [] if key == "history" else str(uuid.uuid4()))


def main(source: str, name: str, max_bytes: str) -> None:
    # The pipes move to private descriptors, so that nothing the function prints or reads can touch them.
    requests, events = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.argv = [source]
    lock = threading.Lock()

    def emit(kind: str, ticket: int, text: str) -> None:
        with lock:
            try:
                events.write(f"{kind} {ticket} {text}\n".encode())
                events.flush()
            except OSError:
                os._exit(0)

    try:
        function = _load(source, name)
        arity = _arity(function, name)
    except InputError as error:
        return emit("unusable", 0, json.dumps(str(error)))
    except BaseException as error:
        remedy = f"Correct that, or run goldgate with the Python that has its packages (this is {sys.executable})."
        return emit("unusable", 0, json.dumps(f"loading it raised {_describe(error)}. {remedy}"))
    host = _Host(function, emit, int(max_bytes))
    emit("ready", 0, json.dumps(arity == 3))
    with requests:
        for line in requests:
            ticket, question, knobs, fields = json.loads(line)
            host.begin(ticket, [question, knobs, _Fields(fields)][:arity])
    # The harness is done, or was killed. Threads that the function started must not outlive it.
    timer = threading.Timer(EXIT_GRACE_SECONDS, os._exit, [0])
    timer.daemon = True
    return timer.start()


def _load(source: str, name: str) -> Callable[..., Any]:
    sys.path.insert(0, os.getcwd())
    module = _import_file(Path(source).resolve()) if source.endswith(".py") else importlib.import_module(source)
    try:
        function: Callable[..., Any] = reduce(getattr, name.split("."), module)  # type: ignore[assignment]
    except AttributeError:
        functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        advice = suggestion(name, functions) if functions else "Define it at the top level."
        raise InputError(f'it has no function "{name}". {advice}') from None
    return function


def _arity(function: Callable[..., Any], name: str) -> int:
    """The row's further fields go only to a function that needs a third argument. One with a default is its own."""
    for arity in (2, 3):
        try:
            _signature(function).bind(*range(arity))
            return arity
        except TypeError:
            continue
        except ValueError:
            return arity  # Compiled functions may have no signature to check.
    forms = f"{name}(question, knobs), or {name}(question, knobs, fields)"
    raise InputError(f"it cannot be called with two arguments, or three. Define it as {forms}.")


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    """From Python 3.14 a signature evaluates annotations, which may name what only a type checker imports."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.STRING)
    return inspect.signature(function)


def _import_file(path: Path) -> object:
    """Import a file as Python would run it, or as a member of its package, so that its own imports work."""
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    if len(parts) > 1:
        sys.path.insert(0, str(root))
        sys.path.append(str(path.parent))
        return importlib.import_module(".".join(parts))
    sys.path.insert(0, str(root))
    name = f"_{path.stem}" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class _Host:
    """Runs plain calls on threads, and all coroutines on one event loop."""

    def __init__(self, function: Callable[..., Any], emit: Callable[[str, int, str], None], max_bytes: int) -> None:
        self._function, self._emit, self._max_bytes = function, emit, max_bytes
        self._workers = Workers()
        self._loop_lock = threading.Lock()
        self._spawn: Callable[[Any], object] | None = None
        if inspect.iscoroutinefunction(function):
            self._event_loop()

    def begin(self, ticket: int, arguments: list[object]) -> None:
        try:
            self._workers.run(partial(self._call, ticket, arguments))
        except RuntimeError:
            self._fail(ticket, "not sent", "the system's limit on threads is reached; lower the rate")

    def _call(self, ticket: int, arguments: list[object]) -> None:
        try:
            result = self._function(*arguments)
        except BaseException as error:
            return self._fail(ticket, "exception", _describe(error))
        if not inspect.isawaitable(result):
            return self._reply(ticket, result)
        self._event_loop()(self._await(ticket, result))
        return None

    async def _await(self, ticket: int, result: Awaitable[object]) -> None:
        try:
            self._reply(ticket, await result)
        except BaseException as error:
            self._fail(ticket, "exception", _describe(error))

    def _event_loop(self) -> Callable[[Any], object]:
        with self._loop_lock:
            if self._spawn is None:
                import asyncio

                loop = asyncio.new_event_loop()
                threading.Thread(target=loop.run_forever, daemon=True).start()
                self._spawn = partial(asyncio.run_coroutine_threadsafe, loop=loop)
            return self._spawn

    def _reply(self, ticket: int, result: object) -> None:
        try:
            text = json.dumps(result, default=_plain)
        except Exception as error:
            return self._fail(ticket, "bad reply", f"the function's result is not JSON: {error}")
        if len(text) > self._max_bytes:
            return self._fail(ticket, "too large", "the function's result is larger than --max-reply-mb")
        return self._emit("reply", ticket, text)

    def _fail(self, ticket: int, cause: str, detail: str) -> None:
        self._emit("failure", ticket, json.dumps([cause, detail]))


def _plain(value: Any) -> object:
    """The JSON form of what pipelines often return: dataclasses, Pydantic models, NumPy values, sets and ids."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    for method in ("model_dump", "dict", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    if type(value).__module__.partition(".")[0] in ("uuid", "pathlib", "datetime", "decimal"):
        return str(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def _describe(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename != __file__ and "importlib" not in frame.filename]
    place = f" at {os.path.basename(own[-1].filename)}, line {own[-1].lineno}" if own else ""
    # Masked here too, since the harness never sees the keys that the function loaded from a .env file.
    return Secrets.of_environment().mask(f"{type(error).__name__}{place}: {error}".rstrip(": ."))
