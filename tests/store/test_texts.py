"""A retrieved text is stored once, and every command that grades again finds it."""

import json
import shutil
from pathlib import Path

import pytest

from calling import ROOT, item, read_rows, reply, right
from goldgate.core.errors import InputError
from goldgate.core.record import Record, Reply
from goldgate.store.rows import from_row, to_lines
from goldgate.store.texts import NumberedTexts, TextNumbers

SHARED = "Every item has a code of four digits."


def with_texts(request):
    """Half of the answers have their code in no text."""
    return {**right(request), "contexts": [SHARED, f"The code is {1000 + item(request)}."][: 1 + item(request) % 2]}


@pytest.mark.parametrize(("room", "times"), [(1000, 1), (3, 2)])
def test_rows_come_back_as_they_were(room, times):
    texts = [("aa", "b"), (), ("b", "c", "b"), ("aa",)]
    records = [Record("q1", reply=Reply("x", contexts=own)) for own in texts]
    lines, reader = to_lines(records, "run", texts=TextNumbers(True, room)), NumberedTexts()
    rows = [json.loads(line) for line in lines.splitlines()]
    assert [from_row(reader.restore(row, ""), "") for row in rows] == records
    assert lines.count(b'"aa"') == times and [row["goldgate"] for row in rows] == [2, 1, 2, 2]
    with pytest.raises(InputError, match="line 3 refers to a retrieved text"):
        NumberedTexts().restore(rows[2], "line 3")


def test_score_merge_export_and_regrade_have_the_texts(goldgate, gold, serve):
    sweep = ("sweep", "--rps", 400, "--duration", 0.1, "--gold", gold, "--http", serve(with_texts), "--warmup", 2)
    for shard in ("1/2", "2/2"):
        goldgate(*sweep, "--checks", "invented", "--shard", shard, "--runs-dir", "shards")
    run = goldgate(*sweep, "--checks", "invented").result["run_id"]
    assert goldgate("export", run).code == 0
    calls = [("score", "--checks", "invented"), ("regrade", f"{run}.zip"), ("merge", "shards")]
    assert [goldgate(*call).result["invented"] for call in (*calls, calls[0])] == [0.5] * 4
    assert [path.read_text().count(SHARED) for path in Path("runs").glob("*/records.jsonl")] == [1] * 5
    assert Path("runs/trace.jsonl").read_text().count(SHARED) == 2


def test_with_no_check_only_texts_that_an_answer_copies_are_kept_and_the_format_is_the_first(goldgate, gold, serve):
    texts = [SHARED, "The codes are in the register of items."]
    url = serve(lambda request: reply(" ".join(texts) if item(request) % 2 else "No idea.", contexts=texts))
    goldgate("sweep", "--rps", 400, "--gold", gold, "--http", url)
    rows = read_rows("runs/trace.jsonl")
    assert [sum(key in row for row in rows) for key in ("contexts", "context_ids", "new_contexts")] == [0, 10, 1]
    assert {row["goldgate"] for row in rows} == {1}


def test_the_stored_sample_of_numbered_texts(goldgate):
    shutil.copytree(ROOT / "tests" / "stored" / "numbered-texts", ".", dirs_exist_ok=True)
    (run,) = Path("runs").glob("2*")
    for call in (("regrade", run), ("score", "--checks", "invented,tokens")):
        result = goldgate(*call).result
        assert (result["invented"], result["tokens"], result["samples"]) == (0.5, 60, 4)
