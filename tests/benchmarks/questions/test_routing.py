"""`run qa` with gold rows that name the sources of their context."""

import json
from pathlib import Path

import pytest

from calling import item, reply, write_rows

ROWS = [
    {"qid": "a", "q": "Limit of item 1?", "expect_any": "16.2 bar", "context_sources": ["docs"]},
    {"qid": "b", "q": "Valve of item 2?", "expect_any": "XV-203", "context_sources": ["graph"], "asset_id": "V 2"},
    {"qid": "c", "q": "Both of item 3?", "expect_any": "16.2 bar", "context_sources": ["graph", "docs"], "asset_id": 3},
    {"qid": "d", "q": "Port of item 4?", "expect_any": "8443"},
]


class Plant:
    """Two sources and an answering endpoint, each of which remembers what it was asked."""

    def __init__(self, goldgate, serve):
        self.goldgate, self.searched, self.looked_up, self.asked = goldgate, [], [], {}
        self.node = {"neighbours": [{"note": "line one\nXV-203"}]}
        self.settings = {
            "http": serve(self._answer),
            "qa": {
                "gold": str(write_rows("gold.jsonl", ROWS)),
                "context_sources": {
                    "docs": {
                        "http": serve(self._search),
                        "reply": {"contexts": "hits[*].text", "retrieved_ids": "hits"},
                    },
                    "graph": {"http": serve(self._look_up) + "/{{asset_id}}", "method": "GET"},
                },
            },
        }
        self.sources = self.settings["qa"]["context_sources"]

    def _search(self, request):
        self.searched.append(item(request))
        return {"hits": [{"id": "m1", "text": "The limit is 16.2 bar."}]}

    def _look_up(self, path):
        self.looked_up.append(path)
        return self.node

    def _answer(self, request):
        self.asked[item(request)] = request
        return reply("16.2 bar, XV-203, 8443", ["m1"], ["m1"] if item(request) == 4 else [], contexts=["port 8443"])

    def run(self, *flags):
        Path("goldgate.json").write_text(json.dumps(self.settings))
        return self.goldgate("run", "qa", *flags)


@pytest.fixture
def plant(goldgate, serve):
    return Plant(goldgate, serve)


def test_each_row_gets_the_sources_that_it_names(plant):
    outcome = plant.run()
    assert (outcome.code, outcome.result["retrieval"], outcome.result["validity"]) == (0, 1, "VALID")
    assert (sorted(plant.searched), sorted(plant.looked_up)) == ([1, 3], ["/ask/3", "/ask/V%202"])
    assert outcome.result["context_sent"] is False and "was not sent" in outcome.said
    assert all(request.keys() == {"q", "knobs"} for request in plant.asked.values())


def test_the_context_is_sent_by_the_flag_or_by_its_placeholder(plant):
    assert plant.run("--send-context").result["context_sent"] is True
    assert (plant.asked[1]["context"], plant.asked[4]["context"]) == ("The limit is 16.2 bar.", "")
    assert "XV-203" in plant.asked[3]["context"] and "16.2" in plant.asked[3]["context"]
    plant.settings["request"] = {"q": "{{question}}", "passages": "{{context}}"}
    assert plant.run().result["context_sent"] is True
    assert plant.asked[1]["passages"] == "The limit is 16.2 bar."
    plant.settings["request"] = {"q": "{{question}}"}
    assert "has no place for it" in plant.run("--send-context").said


@pytest.mark.parametrize("broken", [(500, {}), {"error": "down"}, b"<html>", b"null"])
def test_a_source_that_fails_degrades_only_its_questions(plant, broken):
    plant.node = broken
    outcome = plant.run()
    result = outcome.result
    assert (outcome.code, result["validity"], result["degraded"], result["failed"]) == (0, "SUSPECT", 2, 0)
    assert {row["qid"]: row["retrieval"] for row in result["questions"]} == {
        "a": True,
        "b": False,
        "c": True,
        "d": True,
    }
    assert {miss["qid"] for miss in result["misses"] if '"graph" failed' in miss["reason"]} == {"b", "c"}
    assert plant.run("--gates", "degraded=0").code == 1


def test_retrieval_only_asks_no_answer_for_routed_rows(plant):
    assert (plant.run("--retrieval-only").result["retrieval"], list(plant.asked)) == (1, [4])
    write_rows("gold.jsonl", ROWS[:3])
    del plant.settings["http"]
    assert plant.run("--retrieval-only").code == 0


def test_citing_what_no_source_gave_is_no_provenance(plant, serve):
    plant.settings["http"] = serve(lambda _: reply("16.2 bar", ["made-up"], []))
    write_rows("gold.jsonl", ROWS[:1])
    assert plant.run().result["provenance"] == 0


@pytest.mark.parametrize(
    ("change", "said"),
    [({"context_sources": ["grahp"]}, 'Did you mean "graph"?'), ({"context_sources": "graph"}, "{{asset_id}}")],
)
def test_a_row_that_cannot_be_routed_stops_the_run_before_any_request(plant, change, said):
    write_rows("gold.jsonl", [*ROWS[:3], ROWS[3] | change])
    outcome = plant.run()
    assert (outcome.code, plant.searched, plant.asked) == (2, [], {}) and said in outcome.said


def test_functions_can_be_the_source_and_the_pipeline(plant):
    Path("rag.py").write_text(
        "def graph(question, knobs): return ['XV-203' if knobs == {'asset': 'V 2'} else 'none']\n"
        "def answer(question, knobs):\n"
        "    return {'answer_json': {'claim': knobs['context'], 'citations': ['graph']}, 'retrieved_ids': []}\n"
    )
    plant.sources["graph"] = {"pipeline": "rag.py:graph", "request": {"asset": "{{asset_id}}"}}
    write_rows("gold.jsonl", ROWS[1:2])
    outcome = plant.run("--pipeline", "rag.py:answer", "--send-context")
    assert (outcome.code, outcome.result["accuracy"], outcome.result["retrieval"]) == (0, 1, 1)


def test_the_targets_credentials_go_only_to_its_own_origin(plant):
    from goldgate.benchmarks.questions._side_service import Described, _configured
    from goldgate.targets.config import TargetConfig

    target = TargetConfig(http=plant.settings["http"], header=(("Authorization", "Bearer t"),))
    assert _configured("s", Described({"http": target.http + "/search"}), target).header == target.header
    assert _configured("s", Described(plant.sources["docs"]), target).header == ()


def test_a_sources_secret_is_in_no_file(plant):
    plant.sources["graph"]["header"] = {"X-Api-Key": "hunter2-hunter2"}
    for plant.node in ((401, {"detail": "bad key hunter2-hunter2"}), {"key": "hunter2-hunter2"}):
        assert "hunter2" not in plant.run("--checkpoint", "runs/saved", "--send-context").said
    assert not [path for path in Path("runs").rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_a_source_that_repeats_the_question_has_retrieved_nothing(plant):
    write_rows("gold.jsonl", [{**ROWS[1], "q": "Is XV-203 open?"}])
    plant.node = {"query": "Is XV-203 open?", "results": []}
    assert plant.run("--retrieval-only").result["retrieval"] == 0
