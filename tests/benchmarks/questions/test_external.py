"""`run external` against a scripted store, which can be broken in each way, and against the demo server."""

import json
import signal
import threading
from pathlib import Path

import pytest

from calling import finish, reply, spawn, wait_for, write_rows
from goldgate.benchmarks.questions.external.overlap import overlap_scores
from goldgate.demo.server import make_server
from goldgate.gold.importers import public

DOCUMENTS = {
    "ingest": {"url": "/store", "request": {"add": "{{documents}}", "to": "{{scope}}"}},
    "count": {"url": "/store", "request": {"count": "{{scope}}"}},
    "delete": {"url": "/store", "method": "POST", "request": {"drop": "{{scope}}"}},
    "count_at": "hits.total",
    "batch": 2,
}


class Store:
    """Answers from the scope's document that holds the question's last word, with that document's last word."""

    def __init__(self):
        self.scopes, self.seen = {}, []

    def __call__(self, request):
        self.seen.append(request)
        return getattr(self, next(key for key in ("add", "count", "drop", "q") if key in request))(request)

    def add(self, request):
        self.scopes.setdefault(request["to"], []).extend(request["add"])
        return b""

    def count(self, request):
        return {"hits": {"total": len(self.scopes[request["count"]])}} if request["count"] in self.scopes else (404, {})

    def drop(self, request):
        return {} if self.scopes.pop(request["drop"], None) else (404, {})

    def q(self, request):
        found = [one for one in self.scopes[request["scope"]] if request["q"].split()[-1][:-1] in one["text"]]
        return reply(found[0]["text"].split()[-1], [found[0]["id"]]) if found else reply("not in context")


def squad(path="squad.json", answer=lambda i: str(1000 + i)):
    paragraphs = [
        {
            "context": f"The code of item{i} is {1000 + i}.",
            "qas": [
                {"id": f"a{i}", "question": f"What is the code of item{i}?", "answers": [{"text": answer(i)}]},
                {"id": f"u{i}", "question": f"What is the code of thing{i}?", "answers": [], "is_impossible": True},
            ],
        }
        for i in range(3)
    ]
    Path(path).write_text(json.dumps({"version": "v2.0", "data": [{"title": "Codes", "paragraphs": paragraphs}]}))
    return path


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def flags(goldgate, serve, store):
    Path("goldgate.json").write_text(json.dumps({"http": serve(store), "documents": DOCUMENTS}))
    return "run", "external", "--gold", squad()


@pytest.fixture
def published(monkeypatch):
    monkeypatch.setattr(public, "PUBLISHED", {(public.SQUAD, 6, 3): "Codes", (public.BEIR, 2, 4): "Items"})


def test_it_loads_asks_and_deletes(goldgate, flags, store):
    run = goldgate(*flags, "--gates", "failed=0,samples=6")
    result = run.result
    assert (run.code, result["level"], result["exact_match"], result["f1"], store.scopes) == (0, "external", 1, 1, {})
    loads = [request for request in store.seen if "add" in request]
    assert [len(request["add"]) for request in loads] == [2, 1]
    assert {request["to"] for request in loads} == {"goldgate-" + result["conditions"]["corpus_sha256"][:16]}
    assert {key for request in store.seen if "q" in request for key in request} == {"q", "knobs", "scope"}
    assert result["publishable_needs"] == ["the complete corpus", "no sampling", "the reference protocol unchanged"]
    assert goldgate("export", result["run_id"], "--out", "run.zip").code == 0


@pytest.mark.parametrize(
    ("more", "needs"),
    [
        (["--by-paragraph"], []),
        ([], ["the reference protocol unchanged"]),
        (["--by-paragraph", "--limit", 4], ["no sampling"]),
        (["--by-paragraph", "--gold", "wrong.json"], ["questions checked as solvable from the corpus"]),
    ],
)
def test_publishable_needs_every_requirement(goldgate, flags, published, more, needs):
    squad("wrong.json", lambda i: str(1000 + 2 * i))
    result = goldgate(*flags[: 2 if "--gold" in more else 4], *more).result
    assert (result["publishable"], result["publishable_needs"]) == (not needs, needs)


def test_runs_of_two_protocols_are_not_compared(goldgate, flags):
    whole, again, apart = (goldgate(*flags, *more).result["run_id"] for more in ([], [], ["--by-paragraph"]))
    assert [goldgate("compare", whole, other).code for other in (again, apart)] == [0, 2]


def test_one_failed_request_is_not_publishable(goldgate, flags, published, store):
    store.q = lambda request: (500, {}) if "item1" in request["q"] else Store.q(store, request)
    result = goldgate(*flags, "--by-paragraph", "--max-error-rate", 0.5).result
    assert (result["publishable_needs"], result["failed"], store.scopes) == (["no failed request"], 1, {})


def test_answers_from_outside_the_scope_are_suspect(goldgate, flags, published, store):
    store.q = lambda request: {**Store.q(store, request), "retrieved_ids": ["Codes#0"]}
    result = goldgate(*flags, "--by-paragraph").result
    assert (result["validity"], result["publishable"]) == ("SUSPECT", False)


@pytest.mark.parametrize("claim", ["not in context", "The code is 7."])
def test_a_system_that_does_not_work_fails(goldgate, flags, store, claim):
    store.q = lambda _: reply(claim)
    assert goldgate(*flags).code == 1


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda store, request: Store.add(store, {**request, "add": request["add"][:1]}), "counts 2 documents, not 3"),
        (lambda store, request: Store.add(store, {**request, "add": request["add"] * 2}), "not chunks"),
        (lambda store, request: (507, {}) if store.scopes else Store.add(store, request), "ingest endpoint failed"),
    ],
)
def test_nothing_is_asked_of_a_corpus_that_did_not_arrive(goldgate, flags, store, fault, said):
    store.add = lambda request: fault(store, request)
    run = goldgate(*flags, "--timeout", 1)
    assert (run.code, said in run.result["reasons"][0], store.scopes) == (3, True, {})
    assert not [request for request in store.seen if "q" in request]


def test_fail_fast_still_deletes_the_scope(goldgate, flags, store):
    store.q = lambda _: reply("Nonsense.")
    result = goldgate(*flags, "--fail-fast", "--gates", "accuracy=1").result
    assert (result["verdict"], result["samples"], store.scopes) == ("fail", 1, {})


def test_nothing_is_deleted_where_scopes_are_ignored(goldgate, flags, store):
    store.count = lambda _: {"hits": {"total": 40}}
    run = goldgate(*flags)
    assert (run.code, "does not keep scopes apart" in run.said, len(store.seen)) == (3, True, 1)


def test_a_scope_that_shrinks_during_the_run_is_invalid(goldgate, flags, store):
    def ask(request):
        del store.scopes[request["scope"]][2:]
        return Store.q(store, request)

    store.q = ask
    run = goldgate(*flags)
    assert (run.code, "changed during the run" in run.said) == (3, True)


def test_a_scope_that_cannot_be_deleted_is_named(goldgate, flags, store):
    store.drop = lambda _: (500, {}) if store.scopes else {}
    result = goldgate(*flags).result
    assert result["validity"] == "SUSPECT"
    assert next(iter(store.scopes)) in result["reasons"][0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signals_leave_nothing_for_the_next_run(goldgate, flags, store, number):
    asked, release = threading.Event(), threading.Event()
    store.q = lambda _: asked.set() or release.wait(60)
    process = spawn(*flags)
    wait_for(asked.is_set)
    process.send_signal(number)
    code = finish(process).code
    release.set()
    assert (code, bool(store.scopes)) == ((-9, True) if number == signal.SIGKILL else (130, False))
    del store.q
    assert (goldgate(*flags).code, store.scopes) == (0, {})


def test_beir_is_scored_without_the_query_itself(goldgate, flags, store, published):
    write_rows("beir/corpus.jsonl", [{"_id": name, "text": name * (name != "e")} for name in ("d1", "d2", "q1", "e")])
    write_rows("beir/queries.jsonl", [{"_id": "q1", "text": "One?"}, {"_id": "q2", "text": "Two?"}])
    Path("beir/qrels").mkdir()
    Path("beir/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nq1\td1\t1\nq2\td2\t2\n")
    store.q = lambda _: {"retrieved_ids": ["q1", "d1", "d2"]}
    result = goldgate("run", "external", "--gold", "beir").result
    assert (result["ndcg_at_10"], result["publishable"], result["f1"]) == ((1 + 0.5) / 2, True, None)
    assert [(gate["metric"], gate["status"]) for gate in result["gates"]] == [("ndcg_at_10", "pass")]


def plain(city):
    turns = [{"speaker": "Ana", "text": "Hello"}, {"speaker": "Bo", "text": f"I moved to {city}", "date": "2 May"}]
    asked = [{"question": "Where has Bo moved?", "answer_any": [city], "gold_citations": [2]}]
    return {"turns": turns, "questions": [*asked, {"question": "Who is the dentist?", "answerable": False}]}


def locomo(city):
    talk = {
        "session_10": [{"speaker": "Bo", "dia_id": "D10:1", "text": f"I moved to {city}"}],
        "session_10_date_time": "2 May",
        "session_2": [{"speaker": "Ana", "dia_id": "D2:1", "text": "Hello", "blip_caption": "a cat"}],
    }
    qa = [
        {"question": "Where has Bo moved?", "answer": city, "evidence": ["D10:1; D2:1"], "category": 4},
        {"question": "Who is the dentist?", "adversarial_answer": "Bo", "evidence": ["D2:1"], "category": 5},
    ]
    return {"qa": qa, "conversation": talk, "sample_id": city}


@pytest.mark.parametrize("form", [plain, locomo])
def test_each_conversation_is_loaded_alone(goldgate, flags, store, published, form):
    Path("talks.json").write_text(json.dumps([form("Oslo"), form("Lima")]))
    result = goldgate("run", "external", "--gold", "talks.json").result
    assert (result["accuracy"], result["samples"], result["validity"], store.scopes) == (1, 4, "VALID", {})
    assert [request["add"][1]["title"] for request in store.seen if "add" in request] == ["2 May"] * 2
    assert "the reference protocol unchanged" in result["publishable_needs"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"request": {"q": "{{question}}"}}, "never names the scope"),
        ({"documents": {"delete": "/everything"}}, "Put {{scope}} in its url or request"),
        ({"external": {"split": "dev"}}, "--split is for a BEIR folder"),
    ],
)
def test_a_wrong_call_sends_nothing(goldgate, serve, store, settings, said):
    Path("goldgate.json").write_text(json.dumps({"http": serve(store), **settings}))
    run = goldgate("run", "external", "--gold", squad())
    assert (run.code, said in run.said, store.seen) == (2, True, [])


def test_the_demo_server_needs_no_configuration(goldgate):
    assert goldgate("run", "external", "--gold", squad()).code == 2
    assert goldgate("run", "external", "--limit", 5).result["level"] == "contract"
    with make_server(0, None, None) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        result = goldgate(
            "run", "external", "--gold", squad(), "--http", f"http://127.0.0.1:{server.server_port}"
        ).result
        server.shutdown()
    assert (result["validity"], result["mrr"], result["over"]) == ("VALID", 1, 0)


@pytest.mark.parametrize(
    ("answer", "references", "exact", "f1"),
    [
        ("The Rankine cycle.", ["Rankine", "rankine cycle"], 1, 1),
        ("solar solar power", ["solar wind"], 0, 0.4),
        ("well-known", ["well known"], 0, 0),
        ("", [], 1, 1),
        ("", ["the", "steam"], 0, 0),
        ("steam", [], 0, 0),
    ],
)
def test_squad_scores(answer, references, exact, f1):
    assert overlap_scores(answer, references) == {"exact_match": exact, "f1": f1}
