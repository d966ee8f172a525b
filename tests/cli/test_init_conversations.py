"""`init` sets conversations and tools up, and `probe` shows them."""

import json
import re
import uuid
from pathlib import Path

import pytest

import protocol_replies as replies
from calling import reply, write_rows
from goldgate.formats.document import read_document
from targets.servers import Server, whole

AGAIN = "Say that again."


pytestmark = pytest.mark.usefixtures("no_packing")


@pytest.fixture
def talks(tmp_path):
    def turns(n):
        return [{"question": text, "must_all": [str(1000 + n)]} for text in (f"What is the code of item {n}?", AGAIN)]

    return write_rows(tmp_path / "talks.jsonl", [{"id": f"c{n}", "turns": turns(n)} for n in (1, 2)])


def code_in(*said):
    item = re.search(r"item (\d+)", json.dumps(said))
    return f"The code is {1000 + int(item[1])}." if item else "I don't know."


def speaks(shape, key):
    def answer(request, _):
        kind, body = shape(code_in(request.json[key]), "")
        return whole(body, Content_Type=kind)

    return answer


def needs(*keys):
    def answer(request, stored):
        if missing := [key for key in ("query", *keys) if key not in request.json]:
            return whole({"detail": [{"loc": ["body", key]} for key in missing]}, 422)
        history = request.json.get("chat_history", [])
        if not all(isinstance(pair, list) for pair in history):
            return whole({"detail": "no pairs"}, 422)
        said = stored.setdefault(request.json.get("session_id", uuid.uuid4()), [])
        said += [history, request.json["query"]]
        return whole({"answer": code_in(said)})

    return answer


def gives_an_id(request, stored):
    chat = request.json.get("conversation_id", str(uuid.uuid4()))
    stored.setdefault(chat, []).append(request.json.get("query"))
    return whole({"answer": code_in(stored[chat]), "conversation_id": chat})


def sets_a_cookie(request, stored):
    chat = request.headers.get("cookie", f"sessionid={uuid.uuid4()}")
    stored.setdefault(chat, []).append(request.json.get("query"))
    return whole({"answer": code_in(stored[chat])}, Set_Cookie=chat)


@pytest.mark.parametrize(
    ("path", "service", "shown"),
    [
        ("/chat/completions", speaks(replies.openai_chat, "messages"), '"role": "assistant"'),
        ("/responses", speaks(replies.responses, "input"), '"role": "assistant"'),
        ("/messages", speaks(replies.anthropic, "messages"), '"role": "assistant"'),
        ("/m:generateContent", speaks(replies.gemini, "contents"), '"role": "model"'),
        ("", needs("chat_history"), '"chat_history": [["What'),
        ("", needs("session_id"), '"session_id": "'),
        ("", gives_an_id, "session "),
        ("", sets_a_cookie, "cookies sessionid"),
    ],
)
def test_a_service_that_remembers_passes_and_no_id_is_saved(goldgate, talks, path, service, shown):
    stored = {}
    with Server(lambda request: service(request, stored)) as server:
        init = goldgate("init", "--http", server.url + path, "--gold", talks.name)
        assert init.code == 0 and "probe --qid c1/2" in init.said
        probe = goldgate("probe", "--qid", "c1/2")
        assert probe.code == 0 and "Turn 1" in probe.said and shown in probe.said
        result = goldgate("run", "qa").result
    assert (result["pass"], result["accuracy"]) == (True, 1)
    saved = b"".join(file.read_bytes() for file in Path("runs").rglob("*") if file.is_file())
    assert not [chat for chat in stored if str(chat)[-36:].encode() in saved]


def test_it_says_what_is_left_to_do_for_a_service_that_gives_no_sign(goldgate, talks):
    with Server(lambda request: needs()(request, {})) as server:
        assert '"{{messages}}"' in goldgate("init", "--http", server.url, "--gold", talks.name).said
        asked = len(server.requests)
        assert goldgate("run", "qa").code == 2 and len(server.requests) == asked


def test_a_table_of_turns_runs_with_a_note_where_the_request_cannot_carry_them(goldgate, serve):
    Path("talks.csv").write_text("conversation,turn,question,must_all\nc,1,Code?,1001\nc,2,Again?,1001\n")
    result = goldgate("run", "qa", "--gold", "talks.csv", "--http", serve(lambda _: reply("1001", ["d1"]))).result
    assert result["pass"] and any("each turn without those before it" in note for note in result["notes"])


def test_a_rows_own_tools_are_sent_and_its_calls_are_shown(goldgate, serve):
    def model(request):
        return replies.sent(*replies.chat_calls() if "Book" in str(request) and request["tools"] else chat)

    chat = replies.openai_chat("I don't know.", "")
    calls = [{"name": name, "arguments": arguments} for name, arguments in replies.CALLS]
    gold = write_rows("gold.jsonl", [{"question": "Book 3 days.", "tools": ["book_leave"], "expect_calls": calls}])
    init = goldgate("init", "--http", serve(model) + "/chat/completions", "--gold", gold)
    assert init.code == 0 and not {"tools", "stable"} & set(read_document(Path("goldgate.yaml"))["checks"])
    probe = goldgate("probe")
    assert probe.code == 0 and 'tool calls book_leave({"days": 3' in probe.said
    assert goldgate("run", "qa").code == goldgate("sweep", "--rps", 500).code == 0


def test_its_help_lists_only_what_it_heeds(goldgate):
    assert "Only in the configuration file" not in goldgate("init", "--help").said
    assert goldgate("init", "--config", "elsewhere/gate.yaml").code == 2
    assert "sweep --config gate.yaml" in goldgate("init", "--config", "gate.yaml", "--ci", "shell").said
    assert "--config gate.yaml" in Path("goldgate.sh").read_text()
    assert [path.name for path in Path().glob("*.yaml")] == ["gate.yaml"]
