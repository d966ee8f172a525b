"""Plugins are loaded into this process, so each test gets the registries and the import path back as they were."""

import re
import sys
from pathlib import Path

import pytest

from calling import ROOT
from goldgate.benchmarks.registry import BENCHMARKS
from goldgate.targets.engines.registry import ENGINES


@pytest.fixture(autouse=True)
def no_plugin_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    own = {name for name, module in sys.modules.items() if str(tmp_path) in str(getattr(module, "__file__", ""))}
    for known in (BENCHMARKS.classes, ENGINES.classes):
        for name in [name for name, kind in known.items() if kind.__module__ in own]:
            del known[name]
    for name in own:
        del sys.modules[name]


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        path = Path(tmp_path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return written


@pytest.fixture
def example():
    """The code block of a page of the manual that has some words in it."""

    def block(page, words):
        text = (ROOT / "ProblemMap" / page).read_text(encoding="utf-8")
        return next(code for code in re.findall(r"(?s)```\w*\n(.*?)```", text) if words in code)

    return block


@pytest.fixture
def brevity(example):
    return example("extending.md", "class Brevity")
