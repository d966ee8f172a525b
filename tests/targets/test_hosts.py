"""A name whose first address is dead. Every address here is a socket of the test's own, on loopback."""

import select
import socket
import zlib

import pytest

from goldgate.targets.engines.builtin.openai import OpenAi
from goldgate.targets.engines.config import EngineConfig
from goldgate.targets.engines.server import Servers
from goldgate.targets.http import hosts
from model_server import delta
from targets.asking import CASE, ask, said
from targets.servers import PATIENCE, event, whole


@pytest.fixture(autouse=True)
def nothing_known(monkeypatch):
    monkeypatch.setattr(hosts, "_states", {})
    monkeypatch.setattr(hosts, "GRACE_SECONDS", 0.01)
    monkeypatch.setattr(hosts, "PATIENCE_SECONDS", 0.05)


@pytest.fixture
def refusing(cleanup):
    sock = cleanup.enter_context(socket.socket())
    sock.bind(("127.0.0.1", 0))
    return sock


@pytest.fixture
def dropping(cleanup):
    """A listener whose backlog is full, so that the system drops further connections without a word."""
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
    for _ in range(8):
        filler = cleanup.enter_context(socket.socket())
        filler.setblocking(False)
        filler.connect_ex(listener.getsockname())
        if not select.select([], [filler], [], 0.01)[1]:
            filler.close()
            return listener
    pytest.skip("this system does not drop connections past the backlog")


@pytest.fixture
def resolve(monkeypatch):
    """Gives every name these ports on loopback as its addresses. Returns the ports that are connected to."""
    dialled, connect = [], socket.socket.connect

    def resolve(*ports):
        found = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port)) for port in ports]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
        monkeypatch.setattr(socket.socket, "connect", lambda sock, to: dialled.append(to[1]) or connect(sock, to))
        return dialled

    return resolve


def port(sock):
    return sock.getsockname()[1]


@pytest.mark.parametrize("dead", ["refusing", "dropping"])
def test_no_request_meets_the_dead_address(request, serve, connect, resolve, dead):
    server = serve(whole(Connection="close"))
    dialled = resolve(port(request.getfixturevalue(dead)), server.port)
    service = connect("http://localhost/")
    assert not server.requests
    dialled.clear()
    assert [said(ask(service)) for _ in range(3)] == ["16.2 bar"] * 3
    assert dialled == [server.port] * 3


@pytest.mark.parametrize("transport", ["urllib"])
def test_behind_a_proxy_it_is_the_proxy_that_is_settled(serve, connect, resolve, dropping, monkeypatch):
    proxy = serve()
    dialled = resolve(port(dropping), proxy.port)
    monkeypatch.setenv("http_proxy", "http://proxy.invalid")
    names, look_up = [], socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: names.append(host) or look_up())
    service = connect("http://rag.invalid/")
    dialled.clear()
    assert said(ask(service)) == "16.2 bar"
    assert (dialled, set(names)) == ([proxy.port], {"proxy.invalid"})


def test_a_host_with_one_address_gets_no_extra_connection(serve, connect, resolve):
    server = serve()
    dialled = resolve(server.port, server.port)
    assert said(ask(connect("http://localhost/"))) == "16.2 bar"
    assert dialled == [server.port]


def test_a_service_that_is_down_is_refused_and_is_found_once_it_is_up(connect, resolve, dropping, refusing):
    resolve(port(dropping), port(refusing))
    service = connect("http://localhost/")
    assert ask(service).failure.cause == "connection refused"
    refusing.listen()
    assert reaches(service, refusing)


def test_an_address_that_was_silent_gets_another_chance(connect, resolve, dropping, refusing, monkeypatch):
    resolve(port(refusing), port(dropping))
    service = connect("http://localhost/")
    assert ask(service).failure.cause == "connection refused"
    dropping.listen(8)
    monkeypatch.setattr(hosts, "SILENCE_SECONDS", 0)
    assert reaches(service, dropping)


def reaches(service, listener):
    """Whether a request arrives at the listener, among connections that send nothing."""
    service.submit(1, CASE, {})
    accepted = []
    try:
        for _ in range(PATIENCE * 100):
            service.poll(0.01)
            for ready in select.select([listener, *accepted], [], [], 0)[0]:
                if ready is listener:
                    accepted.append(listener.accept()[0])
                elif ready.recv(4) == b"POST":
                    return True
        return False
    finally:
        for sock in accepted:
            sock.close()


def test_an_engine_settles_its_address_and_reads_raw_deflate(serve, transport, cleanup, resolve, dropping):
    def reply(request):
        if request.method == "GET":
            return whole({"data": [{"id": "tiny"}]}, Connection="close")
        packed = zlib.compress(event(delta("Red", finish="stop")) + event(b"[DONE]"))[2:-4]
        return whole(packed, Content_Type="text/event-stream", Content_Encoding="deflate")

    server = serve(reply)
    dialled = resolve(port(dropping), server.port)
    engine = OpenAi(EngineConfig(url="http://localhost", transport=transport), Servers())
    cleanup.callback(engine.close)
    assert not dialled
    engine.start(0)
    assert engine.greet()["text"] == "Red"
    assert dialled == [port(dropping), server.port, server.port, server.port]
