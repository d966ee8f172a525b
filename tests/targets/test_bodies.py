"""Replies as servers frame, pack, cut and delay them."""

import gzip
import threading
import zlib

import pytest

from targets.asking import CASE, ask, collect, said
from targets.servers import ANSWER, PATIENCE, as_bytes, chunked, chunks, head, then_close, whole

BODY = as_bytes(ANSWER)
PACKED = gzip.compress(BODY)
CHUNKED = head(Transfer_Encoding="chunked")

FRAMINGS = {
    "length": whole(),
    "chunked": chunked(BODY[:9], BODY[9:]),
    "extension and trailer": CHUNKED + b"%X;a=b\r\n%s\r\n0\r\nServer-Timing: 4\r\n\r\n" % (len(BODY), BODY),
    "until the close": head() + BODY,
    "HTTP/1.0": b"HTTP/1.0 200 OK\r\n\r\n" + BODY,
    "bare line feeds": whole().replace(b"\r\n", b"\n"),
    "after 100 Continue": head(100) + whole(),
    "after 103 Early Hints": head(103, Link="</a>") + whole(),
    "gzip": whole(PACKED, Content_Encoding="gzip"),
    "gzip in chunks": chunked(PACKED[:5], PACKED[5:], Content_Encoding="GZIP"),
    "gzip in two members": whole(gzip.compress(BODY[:9]) + gzip.compress(BODY[9:]), Content_Encoding="gzip"),
    "deflate": whole(zlib.compress(BODY), Content_Encoding="deflate"),
    "raw deflate": whole(zlib.compress(BODY)[2:-4], Content_Encoding="deflate"),
    "raw deflate, stored": whole(zlib.compress(BODY, 0)[2:-4], Content_Encoding="deflate"),
    "gzip called deflate": whole(PACKED, Content_Encoding="deflate"),
    "byte-order mark": whole(b"\xef\xbb\xbf" + BODY),
    "UTF-16": whole(BODY.decode().encode("utf-16")),
    "status 201": whole(status=201),
}


@pytest.mark.parametrize("framing", FRAMINGS)
def test_every_framing_is_read_whole_and_a_byte_at_a_time(serve, connect, framing):
    for send in (then_close(FRAMINGS[framing]), lambda request: request.close() or request.trickle(FRAMINGS[framing])):
        assert said(ask(connect(serve(send).url))) == "16.2 bar"


def test_a_declared_charset_is_used(serve, connect):
    reply = whole(BODY.replace(b"bar", b"\xb0C"), Content_Type="application/json; charset=ISO-8859-1")
    assert said(ask(connect(serve(reply).url))) == "16.2 °C"


FAILURES = {
    "status": (whole(b"busy", 503), "http 503: busy"),
    "status with a good body": (whole(status=500), "http 500"),
    "no content": (head(204), "bad reply: the reply is empty"),
    "error with 200": (whole({"error": "overloaded"}), "error reply: overloaded"),
    "null": (whole(None), "bad reply: the reply is null"),
    "login page": (whole(b"<html>Sign in</html>"), "bad reply: the reply is an HTML page"),
    "NaN": (whole(BODY[:-1] + b', "score": NaN}'), "bad reply: the reply holds NaN"),
    "nothing": (b"", "connection lost"),
    "not HTTP": (b"SSH-2.0-OpenSSH\r\n", "broken reply"),
    "half a head": (b"HTTP/1.1 200 OK\r\nContent-Le", "b"),
    "endless head": (head(Padding="x" * 70000), "broken reply"),
    "shorter than its length": (head(Content_Length=len(BODY) + 1) + BODY, "broken reply"),
    "no last chunk": (CHUNKED + chunks(BODY), "broken reply"),
    "bad chunk size": (CHUNKED + b"zz\r\n", "broken reply"),
    "negative chunk size": (CHUNKED + b"-5\r\n" + BODY, "broken reply"),
    "two lengths": (head(Content_Length=3, content_length=4) + BODY, "b"),
    "cut gzip": (whole(PACKED[:-4], Content_Encoding="gzip"), "broken reply: its compressed body is cut short"),
    "false gzip": (whole(Content_Encoding="gzip"), "broken reply: it is marked as compressed"),
    "cut raw deflate": (whole(zlib.compress(BODY)[2:-6], Content_Encoding="deflate"), "broken reply: its compressed"),
    "one byte of deflate": (whole(b"x", Content_Encoding="deflate"), "broken reply: its compressed"),
    "brotli": (whole(Content_Encoding="br"), "broken reply: it is compressed with br"),
}


@pytest.mark.parametrize("name", FAILURES)
def test_a_reply_outside_the_contract_is_a_failure_and_is_not_retried(serve, connect, name):
    reply, expected = FAILURES[name]
    server = serve(then_close(reply))
    record = ask(connect(server.url))
    assert record.reply is None
    assert said(record).startswith(expected)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("size", "pack", "expected"),
    [(1 << 20, False, "16.2 bar"), (1 << 20, True, "16.2 bar"), ((1 << 20) + 1, False, "too"), (1 << 22, True, "too")],
)
def test_the_size_cap_counts_unpacked_bytes(serve, connect, size, pack, expected):
    body = BODY.ljust(size)
    reply = whole(gzip.compress(body, 1), Content_Encoding="gzip") if pack else whole(body)
    assert said(ask(connect(serve(reply).url, max_reply_mb=1))).startswith(expected)


def test_an_endless_reply_is_cut_off(serve, connect):
    def flood(request):
        request.send(CHUNKED)
        while True:
            request.send(chunks(b" " * 4096))

    server = serve(flood)
    assert "--max-reply-mb" in said(ask(connect(server.url, max_reply_mb=0.1)))
    assert server.ended.acquire(timeout=PATIENCE)


@pytest.mark.parametrize("at_once", [0, len(whole()) - len(BODY)], ids=["in the head", "in the body"])
def test_the_timeout_covers_the_whole_request_and_hangs_up(serve, connect, at_once):
    def drip(request):
        request.send(whole()[:at_once])
        request.trickle(whole()[at_once:] + b" " * 5000, pause=0.02)

    server = serve(drip)
    record = ask(connect(server.url, timeout=0.1), timeout=0.1)
    assert (record.failure.cause, record.e2e_ms) == ("timeout", 100)
    assert server.ended.acquire(timeout=PATIENCE) or not server.requests


def test_a_caller_that_never_cancels_still_gets_a_timeout(serve, connect):
    service = connect(serve(lambda request: request.wait_for_client()).url, timeout=0.05)
    service.submit(1, CASE, {})
    assert collect(service, 1)[1].outcome.cause == "timeout"


def test_a_large_request_is_sent_whole(serve, connect):
    server = serve()
    question = "why? " * 2_000_000
    assert said(ask(connect(server.url), question)) == "16.2 bar"
    assert server.requests[0].json["q"] == question


def test_requests_do_not_wait_for_each_other_and_replies_keep_their_tickets(serve, connect):
    everyone = threading.Barrier(50, timeout=PATIENCE)

    def echo(request):
        everyone.wait()
        return whole({**ANSWER, "provider": str(request.json["knobs"]["n"])})

    service = connect(serve(echo).url)
    for ticket in range(50):
        service.submit(ticket, CASE, {"n": ticket})
    arrivals = collect(service, 50)
    assert {ticket: int(arrival.outcome.provider) for ticket, arrival in arrivals.items()} == {n: n for n in range(50)}
    assert all(arrival.sent < arrival.done for arrival in arrivals.values())
