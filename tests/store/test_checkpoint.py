"""A run that stopped goes on from its checkpoint, and no other run does."""

import errno
import json
import os
import threading
from pathlib import Path

import pytest

from calling import finish, gold_rows, item, read_rows, reply, right, spawn, wait_for, write_rows
from goldgate.core.record import Record, Reply
from goldgate.formats.appender import Appender
from goldgate.store.checkpoint import Checkpoint

NAMED, LAST = ("--checkpoint", "saved.jsonl"), ("--resume",)


class System:
    """Wrong on every seventh item. It fails on those that are `down`."""

    def __init__(self, goldgate, gold, serve):
        self.asked, self.down = [], set()
        self.call = ("run", "qa", "--gold", gold, "--http", serve(self.answer))
        self._goldgate = goldgate

    def answer(self, request):
        self.asked.append(i := item(request))
        return (500, {}) if i in self.down else right(request) if i % 7 else reply("It is 7.", [f"d{i}"])

    def run(self, *flags, down=()):
        self.asked, self.down = [], set(down)
        return self._goldgate(*self.call, *flags)


@pytest.fixture
def system(goldgate, gold, serve):
    return System(goldgate, gold, serve)


def figures(result):
    return {name: metric for name, metric in result["metrics"].items() if metric["unit"] != "ms"}, result["by_category"]


@pytest.mark.parametrize(("first", "then"), [((), LAST), (NAMED, NAMED)])
def test_a_killed_run_resumes_to_the_same_figures_and_asks_nothing_twice(system, goldgate, gold, serve, first, then):
    whole, killed = system.run().result, threading.Event()

    def answer(request):
        if len(system.asked) == 10 and not killed.is_set():
            halfway.set()
            return killed.wait(60) and {}
        return system.answer(request)

    system.asked, halfway = [], threading.Event()
    call = ("run", "qa", "--gold", gold, "--http", serve(answer))
    process = spawn(*call, *first)
    try:
        wait_for(halfway.is_set)
    finally:
        process.kill()
        finish(process)
        killed.set()
    resumed = goldgate(*call, *then).result
    assert sorted(system.asked) == list(range(1, 21))
    assert figures(resumed) == figures(whole) and resumed["accuracy"] == 0.9
    assert (resumed["resumed"], resumed["retried"], resumed["validity"]) == (10, 0, "VALID")


@pytest.mark.parametrize("flags", [LAST, NAMED])
def test_failed_items_are_asked_again_as_often_as_it_takes(system, flags):
    assert system.run(*flags, down=[2, 3, 4]).code == 3
    assert (system.run(*flags, down=[4]).result["retried"], sorted(system.asked)) == (3, [2, 3, 4])
    outcome = system.run(*flags, "--timeout", 30, "--gates", "accuracy=0.85", "--pace", 3600)
    counts = [outcome.result[key] for key in ("resumed", "retried", "samples", "failed")]
    assert (outcome.code, counts, system.asked) == (0, [19, 1, 20, 0], [4])
    assert not list(Path("runs").glob("checkpoints/*"))


def test_a_run_never_resumes_unasked(system):
    system.run(down=[2])
    assert (system.run().result["resumed"], len(system.asked)) == (0, 20)
    assert (system.run(*LAST).result["resumed"], len(system.asked)) == (0, 20)


@pytest.mark.parametrize("flags", [LAST, NAMED])
@pytest.mark.parametrize("gates", ["accuracy=0.5", "accuracy=1"])
def test_a_finished_run_is_never_replayed(system, flags, gates):
    system.run(*flags, "--gates", gates)
    outcome = system.run(*flags, "--gates", gates)
    assert (outcome.result["resumed"], len(system.asked)) == (0, 20) and "starts from the beginning" in outcome.said


def test_a_run_killed_between_its_verdict_and_the_mark_is_finished(system):
    system.run(*NAMED)
    *rows, mark = read_rows("saved.jsonl")
    write_rows("saved.jsonl", rows)
    assert (mark, system.run(*NAMED).result["resumed"]) == ({"finished": True}, 0)


def pin(settings):
    Path("goldgate.json").write_text(json.dumps(settings))
    return ()


CHANGES = {
    "gold": lambda system: write_rows("gold.jsonl", gold_rows(21)) and (),
    "target": lambda system: ("--http", system.call[-1] + "/v2"),
    "model in the address": lambda system: ("--http", system.call[-1] + "?model=large"),
    "model in the request": lambda _: pin({"request": {"q": "{{question}}", "model": "large"}}),
    "model in the environment": lambda _: os.environ.update(QA_MODEL="large") or (),
    "provider": lambda _: ("--pin-provider", "other"),
    "header": lambda _: ("--header", "X-Tenant: b"),
    "mapping": lambda _: pin({"request": {"q": "{{question}}", "model": "${QA_MODEL}"}, "reply": {"error": "off"}}),
    "sample": lambda _: ("--limit", 19),
    "mode": lambda _: ("--retrieval-only",),
}


@pytest.mark.parametrize("change", CHANGES)
def test_another_run_never_resumes_it(system, change, monkeypatch):
    monkeypatch.setenv("QA_MODEL", "small")
    pin({"request": {"q": "{{question}}", "model": "${QA_MODEL}"}})
    system.run(down=[2])
    system.run(*NAMED, down=[2])
    saved, flags = Path("saved.jsonl").read_bytes(), CHANGES[change](system)
    refused = system.run(*NAMED, *flags)
    assert (refused.code, system.asked, Path("saved.jsonl").read_bytes()) == (2, [], saved)
    assert "is the checkpoint of another run: it differs in" in refused.said
    fresh = system.run(*LAST, *flags)
    assert (fresh.result["resumed"], len(system.asked)) == (0, fresh.result["samples"])
    assert "the last one differs in" in fresh.said


def test_a_renewed_credential_resumes_and_is_not_saved(system, monkeypatch):
    flags = (*NAMED, "--header", "Authorization: Bearer ${QA_TOKEN}")
    monkeypatch.setenv("QA_TOKEN", "the-first-token")
    system.run(*flags, down=[2])
    assert "the-first-token" not in Path("saved.jsonl").read_text()
    monkeypatch.setenv("QA_TOKEN", "the-second-token")
    assert system.run(*flags).result["resumed"] == 19


def test_the_same_gold_in_another_order_and_file_resumes(system):
    system.run(down=[2])
    assert system.run(*LAST, "--gold", write_rows("moved.jsonl", gold_rows()[::-1])).result["resumed"] == 19


@pytest.mark.parametrize("tear", [lambda line: line[:40], lambda line: b"\0" * 90, lambda line: line[:9] + b"\xff\n"])
def test_a_torn_line_costs_only_its_item(system, tear):
    system.run(*NAMED, down=[2])
    lines = Path("saved.jsonl").read_bytes().splitlines(keepends=True)
    Path("saved.jsonl").write_bytes(b"".join([*lines[:-1], tear(lines[-1])]))
    result = system.run(*NAMED).result
    assert set(system.asked) == {2, int(json.loads(lines[-1])["qid"][1:])}
    assert (result["samples"], result["accuracy"], len(read_rows("saved.jsonl"))) == (20, 0.9, 22)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda path: write_rows(path, gold_rows()), "is not a checkpoint"),
        (lambda path: write_rows(path, [{"goldgate": 99, "checkpoint": {}}]), "Upgrade goldgate"),
        (lambda path: path.mkdir(), "not a plain file"),
        (lambda path: os.mkfifo(path), "not a plain file"),
    ],
)
def test_what_is_no_checkpoint_is_left_as_it_is(system, make, said):
    make(path := Path("saved.jsonl"))
    before = path.stat()
    outcome = system.run(*NAMED)
    assert (outcome.code, system.asked) == (2, []) and said in outcome.said
    assert (path.stat().st_ino, path.stat().st_size) == (before.st_ino, before.st_size)


def test_a_link_stays_a_link(system):
    Path("saved.jsonl").symlink_to("cache.jsonl")
    system.run(*NAMED, down=[2])
    assert Path("saved.jsonl").is_symlink() and len(read_rows("cache.jsonl")) == 21


def test_a_full_disk_cuts_the_run_short_and_loses_no_saved_item(system):
    resource = pytest.importorskip("resource")
    process = spawn(*system.call, *NAMED, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000)))
    outcome = finish(process)
    assert (outcome.code, outcome.result["accuracy"]) == (3, None) and "cannot be written" in outcome.said
    saved = len(read_rows("saved.jsonl")) - 1
    result = system.run(*NAMED).result
    assert 0 < saved < 20 and (result["resumed"], len(system.asked), result["accuracy"]) == (saved, 20 - saved, 0.9)


def test_a_finished_checkpoint_that_cannot_be_marked_is_removed(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    checkpoint = Checkpoint(tmp_path, "1", {"benchmark": "qa"}, tmp_path / "saved", False)
    checkpoint.add([Record("q1", reply=Reply("yes"))])
    monkeypatch.setattr(Appender, "append", full)
    checkpoint.close(finished=True)
    assert not (tmp_path / "saved").exists()


def test_items_are_told_apart_by_knobs_and_repeats_are_taken_once_each(tmp_path):
    records = [Record("q", reply=Reply(claim), knobs={"k": k}) for claim, k in (("a", 1), ("b", 1), ("c", 2))]
    first = Checkpoint(tmp_path, "1", {"benchmark": "b"}, None, False)
    first.add(records)
    first.close(finished=False)
    second = Checkpoint(tmp_path, "2", {"benchmark": "b"}, None, True)
    taken = [second.take("q", {"k": k}) for k in (1, 1, 2, 1)]
    second.add(taken[:3])
    second.close(finished=False)
    assert taken == [*records, None]
    assert [len(read_rows(path)) for path in (tmp_path / "checkpoints").iterdir()] == [4]
