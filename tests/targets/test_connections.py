"""Keeping connections, losing them, and TLS."""

import math
import socket
import threading

import pytest

from goldgate.core.errors import InputError
from goldgate.core.record import Failure
from goldgate.targets.http.call import Call
from goldgate.targets.http.service import open_transport
from goldgate.targets.secrets import Secrets
from targets.asking import CASE, ask, collect, said, settings
from targets.servers import ANSWER, PATIENCE, as_bytes, chunked, head, then_close, whole


@pytest.fixture(params=["http", "https"])
def pair(request, serve, connect):
    """Makes a server and a service that is connected to it, with and without TLS."""

    def pair(reply):
        if request.param == "http":
            return (server := serve(reply)), connect(server.url)
        certificates = request.getfixturevalue("certificates")
        server = serve(reply, certificates.server_context())
        return server, connect(server.url, ca_file=certificates["ca.pem"])

    return pair


@pytest.mark.parametrize(
    ("reply", "connections"),
    [
        (whole(), 1),
        (chunked(as_bytes(ANSWER)), 1),
        (whole(as_bytes(ANSWER).ljust(300_000)), 1),
        (whole(Connection="close"), 3),
        (whole().replace(b"1.1", b"1.0"), 3),
    ],
    ids=["length", "chunked", "large", "close", "HTTP/1.0"],
)
def test_a_connection_is_kept_unless_the_server_says_otherwise(pair, reply, connections):
    server, service = pair(reply)
    assert [said(ask(service)) for _ in range(3)] == ["16.2 bar"] * 3
    assert len(server.connections) == connections


def test_a_large_request_goes_whole_over_a_kept_connection(pair):
    server, service = pair(whole())
    questions = ["why?", "why? " * 1_000_000]
    assert [said(ask(service, question)) for question in questions] == ["16.2 bar"] * 2
    assert [(request.turn, request.json["q"]) for request in server.requests] == list(enumerate(questions))


def test_a_body_can_end_with_the_connection(pair):
    _, service = pair(then_close(head() + as_bytes(ANSWER)))
    assert said(ask(service)) == "16.2 bar"


@pytest.mark.parametrize("farewell", [b"", b"reset", whole(b"", 408)], ids=["closed", "reset", "408"])
def test_a_connection_closed_while_idle_is_replaced(pair, farewell):
    answered = threading.Semaphore(0)

    def reply(request):
        request.send(whole())
        answered.acquire(timeout=PATIENCE)
        request.close(reset=farewell == b"reset")
        return farewell.removeprefix(b"reset")

    server, service = pair(reply)
    for _ in range(2):
        assert said(ask(service)) == "16.2 bar"
        answered.release()
        assert server.ended.acquire(timeout=PATIENCE)
    assert len(server.requests) == 2


def test_a_request_that_crossed_the_close_unread_is_sent_again(pair, monkeypatch):
    monkeypatch.setattr("goldgate.targets.http.reuse.RESET_SLACK_SECONDS", PATIENCE)

    def reply(request):
        request.send(whole())
        request.wait_for_client()
        socket.socket.shutdown(request.sock, socket.SHUT_WR)
        request.close()

    server, service = pair(reply)
    assert [said(ask(service)) for _ in range(3)] == ["16.2 bar"] * 3
    assert len(server.requests) == 3


@pytest.mark.parametrize("reset", [False, True])
def test_a_request_that_was_read_and_dropped_is_a_failure(pair, reset):
    server, service = pair(lambda request: request.close(reset) if request.turn else whole())
    assert [said(ask(service)).partition(":")[0] for _ in range(3)] == ["16.2 bar", "connection lost", "16.2 bar"]
    assert len(server.requests) == 3


def test_a_late_reply_is_not_taken_for_the_next(serve, connect):
    def reply(request):
        if request.json["q"] == "slow":
            request.wait_for_client()
        return whole({**ANSWER, "answer_json": {"claim": request.json["q"]}})

    service = connect(serve(reply).url)
    assert ask(service, "slow", timeout=0.05).failure.cause == "timeout"
    assert said(ask(service, "quick")) == "quick"


def test_a_closed_port_is_named(connect):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        where = f"127.0.0.1:{reserved.getsockname()[1]}"
        assert said(ask(connect(f"http://{where}"))) == f"connection refused: nothing listens at {where}"


def test_an_unknown_name_is_a_failure(connect, monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert ask(connect("http://rag.invalid")).failure.cause == "unknown host"


def test_each_address_of_a_name_is_tried(serve, connect, monkeypatch):
    server = serve()
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        addresses = [
            (socket.AF_INET6, socket.SOCK_STREAM, 6, "", ("::1", reserved.getsockname()[1], 0, 0)),
            (socket.AF_INET, socket.SOCK_STREAM, 6, "", reserved.getsockname()),
            (socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", server.port)),
        ]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: addresses)
        assert said(ask(connect(f"http://localhost:{server.port}/"))) == "16.2 bar"
    assert server.requests[0].headers["host"] == f"localhost:{server.port}"


def test_a_service_that_is_down_is_not_blamed_on_another_address_of_its_name(connect, monkeypatch):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        # No system has this family, so its socket cannot even be made.
        addresses = [(family, socket.SOCK_STREAM, 6, "", reserved.getsockname()) for family in (socket.AF_INET, 250)]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: addresses)
        assert ask(connect("http://localhost/")).failure.cause == "connection refused"


def test_a_request_with_no_socket_to_spare_is_not_sent(serve, connect):
    resource = pytest.importorskip("resource")
    server = serve(whole(Connection="close"))
    service = connect(server.url)
    assert said(ask(service)) == "16.2 bar"
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
    try:
        record = ask(service)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert record.failure.cause == "not sent"
    assert "ulimit -n" in record.failure.detail


class Status:
    """A reader, as a benchmark with calls of its own would write one."""

    def __init__(self, head):
        self.seen = {"status": head.status, "body": b""}

    def feed(self, data):
        self.seen["body"] += data
        return False

    def finish(self):
        return self.seen


@pytest.mark.parametrize(("max_idle", "connections"), [(math.inf, 1), (0, 4)])
def test_a_transport_carries_any_call(serve, transport, cleanup, max_idle, connections):
    server = serve(lambda request: head(404, Content_Length=2) + b"no" * (request.method != "HEAD"))
    carrier = open_transport(server.url, settings(transport=transport), Secrets(), max_idle)
    cleanup.callback(carrier.close)
    for method, body in (("GET", b"no"), ("HEAD", b""), ("POST", b"no"), ("DELETE", b"no")):
        carrier.submit(1, Call(method, f"{server.url}/{method}?a=1", {"X-A": "b"}, None, Status))
        assert collect(carrier, 1)[1].outcome == {"status": 404, "body": body}
        request = server.requests[-1]
        assert (request.method, request.path, request.headers["x-a"]) == (method, f"/ask/{method}?a=1", "b")
        assert request.headers.get("content-length") == ("0" if method == "POST" else None)
    assert len(server.connections) == connections


@pytest.mark.parametrize(("path", "value"), [("/a b", "x"), ("/", "x\r\nX-B: y")])
def test_a_call_that_would_break_the_framing_is_not_sent(serve, transport, cleanup, path, value):
    server = serve()
    carrier = open_transport(server.url, settings(transport=transport), Secrets())
    cleanup.callback(carrier.close)
    carrier.submit(1, Call("GET", server.url + path, {"X-A": value}, None, Status))
    assert isinstance(collect(carrier, 1)[1].outcome, Failure)
    assert not server.requests


def test_without_its_authority_the_error_names_the_flag(serve, connect, certificates):
    server = serve(tls=certificates.server_context())
    failure = ask(connect(server.url)).failure
    assert failure.cause == "tls"
    assert "--ca-file" in failure.detail
    assert not server.requests


def test_an_intermediate_authority_vouches_for_what_it_signed_and_no_more(serve, connect, certificates):
    branch, other = (serve(tls=certificates.server_context(name=name)) for name in ("branch", "server"))
    for authority in ("middle.pem", "ca.pem"):
        assert said(ask(connect(branch.url, ca_file=certificates[authority]))) == "16.2 bar"
    assert "is not trusted" in said(ask(connect(other.url, ca_file=certificates["middle.pem"])))


def test_https_to_a_plain_server_suggests_http(connect):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        service = connect(f"https://127.0.0.1:{listener.getsockname()[1]}/")
        service.submit(1, CASE, {})
        with listener.accept()[0] as client:
            client.sendall(whole(b"", 400))
            assert "try http://" in collect(service, 1)[1].outcome.detail


def test_a_certificate_for_another_name_is_refused(serve, connect, certificates):
    server = serve(tls=certificates.server_context())
    service = connect(f"https://localhost:{server.port}/", ca_file=certificates["ca.pem"])
    assert "is for another name" in said(ask(service))
    assert not server.requests


def test_a_client_certificate_is_presented_or_asked_for(serve, connect, certificates):
    server = serve(tls=certificates.server_context(ask_client=True))
    trust = {"ca_file": certificates["ca.pem"]}
    assert "--client-cert" in said(ask(connect(server.url, **trust)))
    service = connect(
        server.url, client_cert=certificates["client.pem"], client_key=certificates["client.key"], **trust
    )
    assert said(ask(service)) == "16.2 bar"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ca_file": "absent.pem"}, "--ca-file .* cannot be read"),
        ({"ca_file": "names"}, "--ca-file .* holds no certificate"),
        ({"client_cert": "client.pem"}, "--client-key"),
        ({"client_cert": "client.pem", "client_key": "server.key"}, "not a certificate with its key"),
        ({"client_key": "client.key"}, "without --client-cert"),
    ],
)
def test_unusable_certificate_files_are_input_errors(connect, certificates, files, message):
    with pytest.raises(InputError, match=message):
        connect("https://127.0.0.1/", **{key: certificates[name] for key, name in files.items()})
