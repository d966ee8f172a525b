"""A scripted model server for the tests of the benchmarks that ask one."""

import contextlib

import pytest

from model_server import model_serving


@pytest.fixture
def model(monkeypatch):
    """Starts servers as `model_server.model_serving` does, and stops them after the test."""
    for variable in ("OPENAI_API_KEY", "LLAMA_API_KEY", "OLLAMA_API_KEY"):
        monkeypatch.delenv(variable, raising=False)
    with contextlib.ExitStack() as servers:
        yield lambda *script, **more: servers.enter_context(model_serving(*script, **more))
