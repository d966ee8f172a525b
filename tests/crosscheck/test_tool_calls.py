"""The check `tools` against BFCL's verdicts and against brute force, and MTRAG's tasks as they are published."""

import itertools
import json
import random
import subprocess
import sys

import pytest

from calling import ROOT, SHARED
from goldgate.checks.check import Rules
from goldgate.checks.tools import tools
from goldgate.core.case import Case, ExpectedCall
from goldgate.core.record import Reply, ToolCall
from goldgate.gold.reader import read_gold

DATA = SHARED / "data"
needs_data = pytest.mark.skipif(not (DATA / "tool_calls").is_dir(), reason="the public data is absent")


@needs_data
def test_it_agrees_with_bfcl():
    done = subprocess.run([sys.executable, ROOT / "scripts/benches/tool_calls.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout[:9]) == (0, "Agrees on"), done.stdout + done.stderr


@pytest.mark.parametrize(("in_order", "more"), list(itertools.product([False, True], repeat=2)))
def test_the_matching_is_that_of_trying_every_assignment(in_order, more):
    chance, verdicts = random.Random(1), set()
    for _ in range(1000):
        wanted = [chance.sample(range(4), chance.randint(1, 3)) for _ in range(chance.randint(1, 4))]
        made = [chance.randrange(4) for _ in range(len(wanted) + chance.choice([0, 0, 1, -1]))]
        ways = (itertools.combinations if in_order else itertools.permutations)(made, len(wanted))
        right = any(all(x in some for x, some in zip(way, wanted)) for way in ways)
        right = right and (more or len(made) == len(wanted))
        expected = tuple(ExpectedCall("f", {"x": {"any_of": some}}) for some in wanted)
        case = Case("1", "?", expect_calls=expected, calls_in_order=in_order, more_calls=more)
        reply = Reply("", tool_calls=tuple(ToolCall("f", json.dumps({"x": x})) for x in made))
        assert tools.grade(case, reply, Rules()).correct == right, (wanted, made)
        verdicts.add(right)
    assert verdicts == {True, False}


@needs_data
def test_mtrag_is_read_whole(goldgate, tmp_path):
    path = DATA / "conversations" / "mtrag_un.jsonl"
    tasks = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
    fixed = [(case.qid, len(case.history), case.answerable) for case in read_gold(path).cases]
    assert fixed == [(one["task_id"], len(one["input"]) - 1, one["answerability"] != ["UNANSWERABLE"]) for one in tasks]
    assert goldgate("gold", "import", path, "--live", "--out", "live.jsonl").code == 0
    live = read_gold(tmp_path / "live.jsonl").by_qid
    assert [live[one["task_id"]].turn for one in tasks] == [int(one["turn"]) for one in tasks]
    assert len(live) == sum(int(one["turn"]) for one in tasks)
