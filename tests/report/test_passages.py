"""A sentence that fails `invented` or `grounded` is marked beside the texts that it was judged against."""

import itertools
import re
from pathlib import Path

import pytest

from calling import item, reply, right
from goldgate.report import html
from goldgate.report.render import render
from goldgate.store.run_folder import RunFolder

ADDED = "You may bypass the interlock with code 4471."
LACKING = "Never touch <img src=x> the interlock. The password is tr0ub4dor."


@pytest.fixture
def sweep(goldgate, serve, gold):
    """Questions 1 and 2 get the added sentence. Only the first time does a retrieved text support it."""
    times = {1: itertools.count(), 2: itertools.count()}

    def answer(request):
        body = right(request)
        claim = body["answer_json"]["claim"]
        if item(request) not in times:
            return {**body, "contexts": [claim]}
        texts = [claim, LACKING if next(times[item(request)]) else ADDED]
        return reply(f"{claim} {ADDED}", body["retrieved_ids"], contexts=texts)

    def run(*flags):
        load = ("--rps", 400, "--duration", 0.3, "--warmup", 0)
        checks = ("--checks", "invented,grounded", "--gates", "invented=0")
        goldgate("sweep", "--gold", gold, "--http", serve(answer), *load, *checks, "--html", "r.html", *flags)
        return Path("r.html").read_text(encoding="utf-8")

    return run


def cards(page):
    return re.findall('<article data-check="[^"]*(?:invented|grounded).*?</article>', page, re.S)


def test_the_sentence_is_marked_beside_the_texts_that_lack_it(sweep):
    found = cards(sweep())
    assert len(found) == 4
    for card in found:
        miss, passages = card.split('class="passages"')
        assert f"<mark>{ADDED}</mark>" in miss
        assert "Never touch &lt;img src=x&gt; the interlock." in passages
        assert ADDED not in passages


def test_a_redacted_report_has_neither(sweep):
    page = sweep("--redact")
    assert len(cards(page)) == 4
    assert "interlock" not in page


def test_a_run_with_a_leak_shows_no_texts(sweep):
    sweep()
    folder = RunFolder(next(Path("runs").glob("*/result.json")).parent)
    result = dict(folder.result())
    assert "Never touch" in render("html", result, folder, redact=False)
    assert "Never touch" not in render("html", {**result, "leaks": 1}, folder, redact=False)


def test_a_credential_that_only_a_retrieved_text_holds_is_masked(sweep):
    page = sweep()
    assert "The password is *********." in page and "tr0ub4dor" not in page


def test_a_run_with_forbidden_texts_shows_no_texts(sweep):
    page = sweep("--forbid", "never touch")
    assert len(cards(page)) == 4 and "Never touch" not in page


def test_texts_past_the_room_are_left_out_and_their_misses_stay(sweep, monkeypatch):
    monkeypatch.setattr(html, "_PASSAGES_BYTES", 300)
    page = sweep()
    assert ['class="passages"' in card for card in cards(page)] == [True, False, False, False]
    assert "Retrieved texts are shown for the first 1." in page
