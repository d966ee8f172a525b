"""A run that uses everything at once, in which every question, answer, fact and reason holds one telltale word."""

import json
import re
from pathlib import Path

import pytest

from calling import write_rows
from goldgate.report.render import FORMATS, render
from model_server import model_serving, prompt_of, says

REFERENCE = "A zebra is shipped from the north depot by rail, and is packed in a sealed crate with a customs label."
CALL = {"name": "book", "arguments": {"animal": "zebra"}}
GOLD = [
    {"qid": "turn", "question": "And a zebra?", "must_all": ["zebra 1"], "must_pass": True}
    | {"history": [{"role": "user", "content": "A zebra?"}, {"role": "assistant", "content": "Zebra 0."}]},
    {"qid": "call", "question": "Book a zebra.", "expect_calls": [CALL]},
    {"qid": "reworded", "question": "Which zebra?", "must_all": ["zebra 2"]},
    {"qid": "judged", "question": "How is a zebra shipped?", "reference_answers": [REFERENCE]},
    *({"qid": f"q{n}", "question": f"Which zebra is in pen {n}?", "must_all": ["zebra 3"]} for n in range(8)),
]
REMOVED = {"qid": "removed", "question": "Whose zebra?", "must_all": ["zebra 4"]}
BEFORE = {"turn": "Zebra 1.", "reworded": "Zebra 2.", "judged": REFERENCE, "removed": "Zebra 5."}
NOW = {"turn": "Zebra 7.", "reworded": "It is zebra 2.", "judged": "A zebra leaves the north depot in a sealed crate."}


def judge(body):
    code = re.search(r'"Verdict (\d+):"', prompt_of(body))[1]
    return says(body, f"The zebra is wrong.\nVerdict {code}: no")


@pytest.fixture
def result(goldgate):
    def run(rows, answers, call, *flags):
        replies = [
            {"qid": row["qid"], "answer": answers.get(row["qid"], "Zebra 3."), "contexts": ["Zebra 1, 2 and 3."]}
            | ({"tool_calls": [call]} if row["qid"] == "call" else {})
            for row in rows
        ]
        files = "--gold", write_rows(Path("g.jsonl"), rows), "--predictions", write_rows(Path("said.jsonl"), replies)
        return goldgate("run", "qa", *files, "--checks", "invented,grounded", *flags).result

    before = run([*GOLD, REMOVED], BEFORE, CALL)
    with model_serving(judge) as server:
        settings = {"engine": "openai", "url": server.url, "model": "tiny", "grounded": True}
        Path("goldgate.json").write_text(json.dumps({"judge": settings}))
        return run(GOLD, NOW, {"name": "book", "arguments": {"animal": "a zebra foal"}}, "--baseline", before["run_id"])


def test_no_report_keeps_the_word(result):
    assert all(result[key] for key in ("flipped", "changed_answers", "judged_sentences", "removed_failing"))
    quoting = ['A request failed: "Which zebra?"']
    result["conditions"]["cautions"] = result["conditions"]["before_comparison"]["reasons"] = quoting
    page = render("html", result, None, False)
    assert all(text in page for text in ("Zebra 0.", "a zebra foal", "The zebra is wrong", "Whose zebra?"))
    for form in FORMATS:
        text = render(form, result, None, True)
        assert "judged" in text and re.findall(r"(?i).{0,60}zebra", text) == []
