"""`init` knows the usual protocols, and the shapes that chat assistants give their answers and sources."""

import json
import re
import threading
import uuid
from pathlib import Path

import pytest

import protocol_replies as replies
from calling import gold_rows, wait_for, write_rows
from goldgate.cli.discovery import Discovery, Exchange, RequestForm
from goldgate.cli.init_files import configuration
from goldgate.cli.init_gates import plan_gates
from goldgate.core.record import Record, Reply
from goldgate.formats.document import read_document
from protocol_replies import sent

ASKED = [{"role": "user", "content": "{{question}}"}]
ITEMS = [{"type": "message", **ASKED[0]}]
CHAT = {"model": "m1", "messages": ASKED}
CONTENTS = {"contents": [{"role": "user", "parts": [{"text": "{{question}}"}]}]}
SERVICES = [
    (
        "/v1/chat/completions",
        CHAT,
        [replies.openai_chat, replies.openai_chat_stream, replies.azure, replies.azure_stream],
    ),
    ("/v1/responses", {"model": "m1", "input": ITEMS}, [replies.responses, replies.responses_stream]),
    ("/v1/messages", {**CHAT, "max_tokens": 4096}, [replies.anthropic, replies.anthropic_stream]),
    ("/v1beta/models/m1:generateContent", CONTENTS, [replies.gemini, replies.gemini_stream, replies.gemini_list]),
    ("/api/chat", CHAT, [replies.ollama, replies.ollama_stream]),
    ("/api/generate", {"model": "m1", "prompt": "{{question}}"}, [replies.ollama_generate]),
    ("/rag/invoke", {"input": {"question": "{{question}}"}}, [replies.langserve, replies.langserve_stream]),
    ("/rag/stream", {"input": "{{question}}"}, [replies.langserve_tokens]),
    ("/gateway", {**CHAT, "max_tokens": 4096}, [replies.anthropic]),
]


pytestmark = pytest.mark.usefixtures("no_packing")


@pytest.fixture
def gold(tmp_path):
    return write_rows(tmp_path / "gold.jsonl", gold_rows(5))


def assistant(form, shape, wrong=()):
    """It takes only requests of this form. With anything in `wrong`, it cites the next item's document."""

    def answer(request):
        question = re.search(r"What is the code of item (\d+)\?", json.dumps(request))
        if not question or request != json.loads(json.dumps(form).replace("{{question}}", question[0])):
            lacks_model = "model" in form and "model" not in request
            return 400, {"error": {"message": "you must provide a model parameter" if lacks_model else "bad request"}}
        n = int(question[1])
        return sent(
            *shape(f"The code is {1000 + n}.", f"d{n + len(wrong)}.pdf") if n % 5 else shape("I don't know.", "")
        )

    return answer


def figures(result):
    return result["pass"], result["precision"], result["chr"], result["under"], result["failed"]


@pytest.mark.parametrize(
    ("path", "form", "shape"),
    [pytest.param(path, form, shape, id=shape.__name__) for path, form, shapes in SERVICES for shape in shapes],
)
def test_a_usual_protocol_is_green_until_it_cites_the_wrong_document(goldgate, serve, gold, path, form, shape):
    wrong = []
    url = serve(assistant(form, shape, wrong)).removesuffix("/ask") + path
    init = goldgate("init", "--http", url, "--gold", gold.name, *["--model", "m1"] * ("model" in form))
    assert init.code == 0 and "The service speaks" in init.said and "7777" not in init.said
    settings = read_document(Path("goldgate.yaml"))
    assert ("anthropic-version: 2026-10-21" in settings.get("header", ())) == ("max_tokens" in form)
    assert figures(goldgate("sweep", "--rps", 500).result) == (True, 1, 1, 0, 0)
    wrong.append(1)
    assert figures(goldgate("run", "qa").result) == (False, 0, 0, 0, 0)


def json_reply(**fields):
    return replies.whole(fields)


def numbered(text, source):
    hits = [
        {"id": str(uuid.uuid4()), "file": name, "text": replies.PASSAGE} for name in (replies.OTHER, source) if name
    ]
    return json_reply(answer=text + "【2】" * bool(source), sources=hits)


def numbers_count_in_what_was_retrieved(text, source):
    return json_reply(
        answer=text + " [2]" * bool(source), citations=[source] * bool(source), retrieved=["x", source or "y"]
    )


def linked(text, source):
    url = f"https://wiki.example/{source}"
    hits = [{"title": "A page", "url": address} for address in ("https://wiki.example/other.pdf", url)]
    return json_reply(message=text + f" See [this page]({url})." * bool(source), documents=hits)


def ids_with_texts(text, source):
    points = [f"{name}#page=4: {replies.PASSAGE}" for name in (replies.OTHER, source) if name]
    message = {"role": "assistant", "content": text + f" [{source}#page=4]" * bool(source)}
    return json_reply(message=message, context={"data_points": {"text": points}})


def plain_text(text, source):
    return "text/plain", (text + f"\n\nSource: {source}" * bool(source)).encode()


def bare_text_declared_as_events(text, source):
    return "text/event-stream", plain_text(text, source)[1]


def events_as_plain_text(text, source):
    return "text/plain", replies.openai_chat_stream(text, source)[1]


def json_lines(text, source):
    lines = [
        {"sources": [source] * bool(source)},
        *({"delta": half} for half in replies.halves(text)),
        {"type": "finish"},
    ]
    return "application/json-lines", "".join(json.dumps(line) + "\n" for line in lines).encode()


def tokens_with_no_end(text, source):
    pieces = replies.halves(text + f" [{source}]" * bool(source))
    return "text/event-stream", "".join(f"data: {piece}\n\n" for piece in pieces).encode()


@pytest.mark.parametrize(
    "shape",
    [
        *(numbered, numbers_count_in_what_was_retrieved, linked, ids_with_texts, plain_text),
        *(bare_text_declared_as_events, events_as_plain_text, json_lines, tokens_with_no_end),
    ],
)
def test_an_assistant_of_its_own_shape_is_too(goldgate, serve, gold, shape):
    wrong = []
    url = serve(assistant({"query": "{{question}}"}, shape, wrong))
    assert goldgate("init", "--http", url, "--gold", gold.name).code == 0
    assert figures(goldgate("run", "qa").result) == (True, 1, 1, 0, 0)
    wrong.append(1)
    assert figures(goldgate("sweep", "--rps", 500).result) == (False, 0, 0, 0, 0)


def test_without_a_model_the_error_names_the_flag(goldgate, serve, gold):
    url = serve(assistant(CHAT, replies.openai_chat))
    init = goldgate("init", "--http", url, "--gold", gold.name)
    assert init.code == 3 and "--model NAME" in init.said and not Path("goldgate.yaml").exists()
    probe = goldgate("probe", "--http", url.replace("/ask", "/v1/chat/completions"), "--gold", gold.name)
    assert "--model NAME" in probe.said and '"messages"' in probe.said


def test_probe_names_the_protocol(goldgate, serve, gold):
    probe = goldgate("probe", "--http", serve(lambda _: sent(*replies.anthropic("It is 1001.", "d1"))), "--gold", gold)
    assert "Anthropic Messages" in probe.said and 'protocol: "anthropic"' in probe.said


def test_it_prefers_ids_that_survive_reindexing(goldgate, serve):
    goldgate("init", "--http", serve(lambda _: sent(*numbered("It is 1001.", "d1.pdf"))))
    reply = read_document(Path("goldgate.yaml"))["reply"]
    assert (reply["citations"], reply["contexts"]) == ("sources[*].file", "sources[*].text")


@pytest.mark.parametrize(
    ("shape", "checks", "lacking"),
    [
        (replies.azure, {"grounded", "invented", "leaks", "length", "tokens"}, "Off: cost. It needs your prices"),
        (plain_text, {"leaks", "length"}, "Off: grounded, invented. It needs the retrieved texts"),
    ],
)
def test_it_turns_on_the_checks_that_the_reply_allows(goldgate, serve, gold, shape, checks, lacking):
    added = []
    url = serve(assistant({"query": "{{question}}"}, lambda text, source: shape(text + "".join(added), source)))
    assert lacking in goldgate("init", "--http", url, "--gold", gold.name).said
    assert set(read_document(Path("goldgate.yaml"))["checks"]) == checks
    assert goldgate("run", "qa").code == 0
    added.append(" Use the card 4111 1111 1111 1111.")
    assert goldgate("run", "qa").result["leaks"] == 5


def test_answers_that_come_out_of_order_keep_their_retrieved_texts(goldgate, serve, gold):
    answer, asked = assistant({"query": "{{question}}"}, numbered), []
    hold = threading.Event()

    def first_comes_last(request):
        asked.append(request)
        if hold.is_set() and len(asked) == 1:
            wait_for(lambda: len(asked) == 5)
        return answer(request)

    goldgate("init", "--http", serve(first_comes_last), "--gold", gold.name)
    asked.clear()
    hold.set()
    result = goldgate("run", "qa").result
    assert (result["pass"], result["invented"], result["grounded"]) == (True, 0, 1)


def test_a_slow_assistant_gets_a_limit_that_it_can_keep():
    record = Record("1", reply=Reply("It is 1001.", ("d1",)))
    slow, quick = (Discovery(RequestForm(None), {}, Exchange(record, ""), slowest_ms=ms) for ms in (3100, 400))
    assert (plan_gates((), slow).p95, plan_gates((), quick).p95) == (10_000, None)
    assert "\n    p95: 10000" in configuration({}, [], None, {}, "gold.csv", plan_gates((), slow))


def test_a_sheet_without_sources_is_green(goldgate, serve, gold):
    write_rows(gold, [{key: row[key] for key in row if key != "gold_citations"} for row in gold_rows(4)])
    init = goldgate("init", "--http", serve(assistant({"query": "{{question}}"}, numbered)), "--gold", gold.name)
    assert "names no sources" in init.said
    for result in (goldgate("sweep", "--rps", 500).result, goldgate("run", "qa").result):
        assert (result["pass"], result["precision"], result["validity"] == "INVALID") == (True, 1, False)


def test_an_assistant_that_never_cites_is_gated_on_its_facts(goldgate, serve, gold):
    wrong = []

    def uncited(text, _):
        return replies.openai_chat(text.replace("is 100", "is 200") if wrong else text, "")

    init = goldgate("init", "--http", serve(assistant(CHAT, uncited)), "--gold", gold.name, "--model", "m1")
    assert "sources are not gated" in init.said
    sweep, qa = goldgate("sweep", "--rps", 500), goldgate("run", "qa")
    assert (sweep.code, qa.code) == (0, 0) and all("declared to give no citations" in run.said for run in (sweep, qa))
    assert goldgate("score").code == goldgate("regrade", qa.result["run_id"]).code == 0
    wrong.append(1)
    assert goldgate("sweep", "--rps", 500).code == goldgate("run", "qa").code == 1
    wrong.clear()
    write_rows(gold, [{key: row[key] for key in row if key != "answer_any"} for row in gold_rows(4)])
    assert goldgate("run", "qa").result["accuracy"] == 0, "nothing but its source could have passed such a row"


def test_answers_that_reach_the_token_limit_are_counted_and_shown(goldgate, serve, gold):
    def shape(text, source):
        return replies.anthropic_stream(*(("The code is", source, "max_tokens") if "1004" in text else (text, source)))

    goldgate("init", "--http", serve(assistant({"query": "{{question}}"}, shape)), "--gold", gold.name)
    for run in (goldgate("sweep", "--rps", 500), goldgate("run", "qa")):
        assert (run.result["cut_off"], run.result["failed"], run.result["precision"]) == (1, 0, 0.75)
        assert "token limit cut off 1 answer" in run.said and "the answer was cut off" in run.said


def test_an_empty_list_of_sources_stays_red(goldgate, serve, gold):
    url = serve(assistant({"query": "{{question}}"}, lambda text, _: json_reply(answer=text, sources=[])))
    assert "the gates on sources will fail" in goldgate("init", "--http", url, "--gold", gold.name).said
    assert figures(goldgate("sweep", "--rps", 500).result) == (False, 0, 0, 0, 0)


def test_the_gold_set_is_pinned_once_for_every_command(goldgate, serve, gold):
    goldgate("init", "--http", serve(assistant({"query": "{{question}}"}, numbered)), "--gold", gold.name)
    assert Path("goldgate.yaml").read_text().count(gold.name) == 1
    assert goldgate("probe").code == goldgate("gold", "check").code == 0
    for call in (("run", "qa"), ("run", "retrieval"), ("sweep", "--rps", 500), ("score",)):
        result = goldgate(*call).result
        assert (result["conditions"]["gold"], result["failed"]) == (gold.name, 0)
    assert goldgate("run", "ner").result["conditions"]["gold"] != gold.name


def test_the_gold_of_the_sweep_goes_to_the_files_own_target(goldgate, serve, gold):
    Path("goldgate.yaml").write_text(f"http: {serve(lambda _: (500, b''))}\nsweep:\n  gold: {gold.name}\n")
    assert goldgate("run", "qa").result["conditions"]["gold"] == gold.name


def test_the_records_of_a_run_give_its_figures_as_predictions(goldgate, serve, gold):
    goldgate("init", "--http", serve(assistant({"query": "{{question}}"}, numbered)), "--gold", gold.name)
    run = goldgate("run", "qa").result
    again = goldgate("run", "qa", "--predictions", Path("runs", run["run_id"], "records.jsonl")).result
    assert again["metrics"] == run["metrics"] and again["provenance"] == 1
