"""How the messages, the session and the cookies of a conversation reach a service."""

import dataclasses
import json
import sys

import pytest

import protocol_replies as replies
from goldgate.core.case import Case, ExpectedCall, Session
from goldgate.core.errors import InputError
from goldgate.load import open_loop
from goldgate.runner.choose_target import named_service
from goldgate.targets.http.cookies import after_reply
from goldgate.targets.template import fill_json
from targets.asking import said, settings
from targets.servers import ANSWER, PATIENCE, as_bytes, whole

RULE, HI, HELLO, WHY = (
    {"role": role, "content": text}
    for role, text in (("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello"), ("user", "Why?"))
)
ALONE = Case("q1", "Why?")
FIXED = Case("q1", "Why?", history=(HI, HELLO), extra={"history": [HI, HELLO]})
RULED = Case("q1", "Why?", history=(RULE, HI, HELLO))
FIRST = Case("c/1", "Hi", conversation="c", turn=1, session=Session("made-up"), extra={"conversation": "c"})
SECOND = dataclasses.replace(FIRST, qid="c/2", question="Why?", turn=2, history=(HI, HELLO))
ROWS = [FIRST, SECOND]
TURNS = [dataclasses.replace(case, from_turns=True) for case in ROWS]
ID = "0123456789abcdef0123"


def own(**extra):
    return Case("q1", "Why?", extra=extra)


@pytest.mark.parametrize(
    ("template", "case", "filled"),
    [
        ("{{messages}}", ALONE, [WHY]),
        ([RULE, "{{messages}}"], FIXED, [RULE, HI, HELLO, WHY]),
        (["{{history}}", {"role": "user", "content": "{{q}}"}], FIXED, [HI, HELLO, WHY]),
        (["{{history}}", WHY], ALONE, [WHY]),
        (["{{history|[]}}", WHY], own(history=[]), [WHY]),
        ("{{history}}", dataclasses.replace(SECOND, extra={"history": [RULE]}), [HI, HELLO]),
        ("{{history.pairs}}", RULED, [["Hi", "Hello"]]),
        ("So far: {{history.text}}", FIXED, "So far: User: Hi\nAssistant: Hello"),
        ({"s": "{{system.text}}", "m": "{{history.anthropic}}"}, RULED, {"s": "Be brief.", "m": [HI, HELLO]}),
        ({"s": "{{system.gemini}}", "t": "Hm. {{system.text}}"}, FIXED, {"t": "Hm. "}),
        ("{{session}}", SECOND, "made-up"),
        ("{{session|none}}", SECOND, "made-up"),
        # What these gave before they had a meaning of their own.
        (["{{messages}}", "{{session}}"], own(messages=[HI], session=7), [[HI], 7]),
        (["{{history}}"], own(history=["Hi"]), [["Hi"]]),
        (["{{question}}", "{{history}}"], FIXED, ["Why?", [HI, HELLO]]),
        ([{"text": "{{question}}"}, "{{history}}"], own(history=[]), [{"text": "Why?"}, []]),
        ({"m": "{{messages|0}}", "s": "{{session|1}}", "h": "{{history|2}}"}, ALONE, {"m": 0, "s": 1, "h": 2}),
    ],
)
def test_placeholders(template, case, filled):
    assert fill_json(template, case, {}) == filled


@pytest.fixture
def checked(cleanup):
    def checked(cases, **values):
        service = named_service(settings(**values))
        cleanup.callback(service.close)
        service.notes = []
        service.check(cases, [{}])
        return service

    return checked


def ask(service, case, after=None):
    if after:
        case = dataclasses.replace(case, session=Session("made-up", after.reply.session, after.reply.cookie))
    return open_loop.ask(service, case, {}, PATIENCE)


URL = "http://127.0.0.1:9/ask"
SESSION = {"q": "{{question}}", "s": "{{session}}"}
CALLING = Case("q1", "Why?", expect_calls=(ExpectedCall("book", {}),), extra={"expect_calls": [{"name": "book"}]})


@pytest.mark.parametrize(
    ("cases", "values", "message"),
    [
        (TURNS, {"http": URL}, 'conversations, such as "c".*{{messages}}'),
        (TURNS, {"command": "cat"}, "standard input"),
        ([*TURNS, FIXED], {"http": URL, "request": SESSION}, 'q1 has a "history"'),
        (TURNS, {"http": URL, "reply": {"session": "id"}}, "nothing sends it back"),
        ([ALONE], {"http": URL, "request": {"h": "{{history}}", "s": "{{session}}"}}, "never holds the question"),
        ([CALLING], {"http": URL, "request": ["{{q}}", "{{expect_calls|[]}}"]}, "tell the system its answer"),
    ],
)
def test_a_request_that_loses_the_conversation_is_an_error(checked, cases, values, message):
    with pytest.raises(InputError, match=message):
        checked(cases, **values)


@pytest.mark.parametrize(
    ("cases", "values", "note"),
    [
        ([FIXED], {}, '"history", which the system is not given'),
        (ROWS, {}, "each turn without those before it"),
        ([RULED], {"request": {"m": "{{messages.anthropic}}"}}, "system message"),
        ([dataclasses.replace(CALLING, gold_citations=("d1",))], {"request": ["{{expect_calls}}"]}, "Remove it"),
        (TURNS, {"request": ["{{q}}", "{{conversation}}"]}, ""),
        (TURNS, {"header": "X-Chat: {{session}}"}, ""),
        (TURNS, {"reply": {"session": "cookie"}}, ""),
    ],
)
def test_what_an_older_set_may_hold_gets_a_note(checked, cases, values, note):
    notes = checked(cases, http=URL, **values).notes
    assert len(notes) == bool(note) and note in "".join(notes)


def test_a_row_by_itself_has_a_new_session_each_time_and_no_cookie(serve, connect):
    server = serve(whole(Set_Cookie="sid=1"))
    service = connect(server.url + "/{{session}}", request=SESSION, header="X-Chat: {{session}} {{qid}}")
    knobs = {}
    assert [open_loop.ask(service, ALONE, knobs, PATIENCE).reply.cookie for _ in range(2)] == ["", ""]
    for request in server.requests:
        assert (request.path, request.headers["x-chat"]) == (
            f"/ask/{request.json['s']}",
            request.json["s"] + " {{qid}}",
        )
    assert len({request.path for request in server.requests}) == 2


@pytest.mark.parametrize("shape", [replies.responses, replies.responses_stream])
def test_each_turn_sends_the_id_that_the_last_one_gave(serve, connect, shape):
    def answer(_):
        kind, body = shape("Because.", "")
        return whole(body.replace(b"resp_1", b"resp_%d" % len(server.requests)), Content_Type=kind)

    server = serve(answer)
    paths = {"protocol": "openai-responses", "session": "id"}
    service = connect(server.url, request=SESSION, header="X-Chat: {{session}}", reply=paths)
    ask(service, SECOND, after=ask(service, SECOND, after=ask(service, FIRST)))
    sent = [(request.json.get("s", "none"), request.headers.get("x-chat")) for request in server.requests]
    assert sent == [("none", None), ("resp_1", "resp_1"), ("resp_2", "resp_2")]


def test_an_id_that_is_given_once_is_kept_and_never_shown(serve, connect):
    echo = {"answer_json": {"claim": f"You are {ID}."}, "retrieved_ids": []}
    script = [whole({**echo, "chat": ID}), whole(ANSWER), whole(f"No chat {ID}".encode(), 404)]
    service = connect(serve(lambda _: script.pop(0)).url, request=SESSION, reply={"session": "chat"})
    first = ask(service, FIRST)
    third = ask(service, SECOND, after=ask(service, SECOND, after=first))
    assert (said(first), said(third)) == ("You are ***.", "http 404: No chat ***")


@pytest.mark.parametrize("chat", ["a\r\nX-Evil: 1", "会話"])
def test_an_id_that_no_header_can_carry_fails_its_turn(serve, connect, chat):
    server = serve(whole({**ANSWER, "chat": chat}))
    service = connect(server.url, header="X-Chat: {{session}}", reply={"session": "chat"})
    assert ask(service, SECOND, after=ask(service, FIRST)).failure and len(server.requests) == 1


@pytest.mark.parametrize(("path", "lack"), [("chat", "has no id at chat"), ("cookie", "sets no cookie")])
def test_a_turn_that_gives_no_session_fails_and_a_row_by_itself_does_not(serve, connect, path, lack):
    service = connect(serve().url, request=SESSION, reply={"session": path})
    assert lack in said(ask(service, FIRST)) and said(ask(service, ALONE)) == "16.2 bar"


@pytest.mark.parametrize("shape", [replies.openai_chat, replies.openai_chat_stream])
def test_cookies_stay_within_their_conversation(serve, connect, shape):
    def answer(_):
        kind, body = shape("Because.", "")
        cookies = f"sid={len(server.requests)}; Expires=Wed, 21 Oct 2099 07:28:00 GMT\r\nSet-Cookie: node=a"
        return whole(as_bytes(body), Content_Type=kind, Set_Cookie=cookies)

    server = serve(answer)
    service = connect(server.url, header="cookie: login=me", reply={"protocol": "openai-chat"})
    for first in [ask(service, FIRST), ask(service, FIRST)]:
        ask(service, SECOND, after=first)
    sent = [request.headers["cookie"] for request in server.requests]
    assert sent == ["login=me", "login=me", "login=me; sid=1; node=a", "login=me; sid=2; node=a"]


@pytest.mark.parametrize(
    ("header", "cookie"),
    [
        ("", "a=1; b=2"),
        ("a=x==; Path=/, c=3; HttpOnly", "a=x==; b=2; c=3"),
        ("a=; Max-Age=0", "b=2"),
        ("a=gone; expires=Thu, 01 Jan 1970 00:00:00 GMT, b=4", "b=4"),
        ("a=5; Max-Age=60; Expires=Thu, 01-Jan-1970 00:00:00 GMT", "a=5; b=2"),
        ("nonsense", "a=1; b=2"),
    ],
)
def test_a_reply_sets_and_deletes_cookies(header, cookie):
    assert after_reply("a=1; b=2", {"set-cookie": header}) == cookie


PROGRAM = """
import json, sys

def three(question, knobs, fields):
    return {"answer_json": {"claim": json.dumps(fields)}, "retrieved_ids": [], "chat": "c7"}

def two(question, knobs):
    return three(question, knobs, knobs)

if __name__ == "__main__":
    print(json.dumps(three("", {}, json.load(sys.stdin))))
"""


@pytest.mark.parametrize("kind", ["fields", "knobs", "command"])
def test_a_function_and_a_command_get_the_conversation_and_no_expectation(checked, tmp_path, kind):
    (file := tmp_path / "chat.py").write_text(PROGRAM)
    request = {"history": "{{history}}", "session": "{{session}}", "q": "{{q}}"}
    values = {
        "fields": {"pipeline": f"{file}:three"},
        "knobs": {"pipeline": f"{file}:two", "request": request},
        "command": {"command": [sys.executable, str(file)], "request": request},
    }
    second = dataclasses.replace(SECOND, expect_calls=CALLING.expect_calls, extra=CALLING.extra)
    service = checked([FIRST, second], reply={"session": "chat"}, **values[kind])
    service.start(0)
    first = ask(service, FIRST)
    got = [json.loads(said(record)) for record in (first, ask(service, second, after=first))]
    assert [(one["history"], one.get("session")) for one in got] == [([], None), ([HI, HELLO], "c7")]
    assert "book" not in json.dumps(got)


def test_a_function_finds_a_conversation_in_a_row_that_has_none(checked, tmp_path):
    looks = 'def look(q, knobs, fields):\n    return three(q, knobs, [fields["history"], len(fields["session"])])'
    (file := tmp_path / "chat.py").write_text(PROGRAM + looks)
    service = checked([ALONE], pipeline=f"{file}:look")
    service.start(0)
    assert said(ask(service, ALONE)) == "[[], 36]"


def test_a_function_that_cannot_get_the_turns_is_an_error(checked, tmp_path):
    (file := tmp_path / "chat.py").write_text(PROGRAM)
    with pytest.raises(InputError, match=r"f\(question, knobs, fields\)"):
        checked(TURNS, pipeline=f"{file}:two").start(0)
