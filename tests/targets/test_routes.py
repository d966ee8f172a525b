"""Proxies and redirects. The made-up host is never looked up: only the proxy on loopback is reached."""

import base64

import pytest

from goldgate.core.errors import InputError
from goldgate.targets.http.network import proxy_for
from goldgate.targets.secrets import Secrets
from targets.asking import ask, said
from targets.servers import tunnel_to, whole

only_urllib = pytest.mark.parametrize("transport", ["urllib"])
only_selector = pytest.mark.parametrize("transport", ["selector"])
LOGIN = "Basic " + base64.b64encode(b"ann:pass@word").decode()


@only_urllib
def test_http_goes_through_the_proxy(serve, connect, monkeypatch):
    proxy = serve()
    monkeypatch.setenv("http_proxy", f"ann:pass%40word@127.0.0.1:{proxy.port}")
    assert said(ask(connect("http://rag.invalid:81/ask"))) == "16.2 bar"
    [request] = proxy.requests
    assert (request.path, request.headers["host"]) == ("http://rag.invalid:81/ask", "rag.invalid:81")
    assert request.headers["proxy-authorization"] == LOGIN


@only_urllib
def test_https_is_tunnelled_and_each_side_sees_only_its_own_login(serve, connect, certificates, monkeypatch):
    server = serve(tls=certificates.server_context())
    proxy = serve(tunnel_to(server))
    monkeypatch.setenv("HTTPS_PROXY", f"http://ann:pass%40word@127.0.0.1:{proxy.port}")
    service = connect("https://rag.invalid/ask", ca_file=certificates["ca.pem"], header="Authorization: Bearer abcdef")
    assert [said(ask(service)) for _ in range(2)] == ["16.2 bar"] * 2
    [tunnel] = proxy.requests
    assert (tunnel.method, tunnel.path, tunnel.headers["proxy-authorization"]) == ("CONNECT", "rag.invalid:443", LOGIN)
    assert "authorization" not in tunnel.headers
    assert not any("proxy-authorization" in request.headers for request in server.requests)
    assert "the certificate of rag.invalid" in said(ask(connect("https://rag.invalid/ask")))


@only_urllib
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_refuses_is_a_failure_without_its_password(serve, connect, monkeypatch, scheme):
    proxy = serve(lambda request: whole(b"bad login " + request.headers["proxy-authorization"].encode(), 407))
    monkeypatch.setenv("all_proxy", f"http://ann:pass%40word@127.0.0.1:{proxy.port}")
    message = said(ask(connect(f"{scheme}://rag.invalid/ask")))
    assert "407" in message
    assert "word" not in message
    assert LOGIN.split()[1] not in message


def test_loopback_is_never_proxied(serve, connect, monkeypatch):
    proxy, server = serve(), serve()
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
    for url in (server.url, server.url.replace("127.0.0.1", "localhost")):
        assert said(ask(connect(url))) == "16.2 bar"
    assert not proxy.connections


@pytest.mark.parametrize(
    ("url", "proxied"),
    [
        ("http://rag.invalid/", True),
        ("http://a.inside.invalid:81/", False),
        ("http://[::1]/", False),
        ("http://192.0.2.127:81/", False),
        ("http://192.0.2.128/", True),
        ("http://198.51.100.200/", False),
        ("http://[2001:db8:0:7::1]:81/", False),
        ("http://[2001:db8:1::1]/", True),
        ("http://[2001:db8:2:0::5]/", False),
    ],
)
def test_no_proxy_is_honoured(monkeypatch, url, proxied):
    monkeypatch.setenv("http_proxy", "http://proxy.invalid")
    ranges = "192.0.2.0/25, 198.51.100.7/24,0.0.0.0/99,2001:db8::/48,2001:db8:2::5"
    monkeypatch.setenv("no_proxy", f"other.invalid,.inside.invalid,{ranges}")
    assert bool(proxy_for(url, Secrets())) == proxied


def test_a_socks_proxy_is_an_input_error(connect, monkeypatch):
    monkeypatch.setenv("all_proxy", "socks5://proxy.invalid:1080")
    with pytest.raises(InputError, match="no_proxy"):
        connect("http://rag.invalid/")


@only_urllib
@pytest.mark.parametrize(("status", "method"), [(301, "POST"), (303, "GET"), (307, "POST"), (308, "POST")])
def test_a_redirect_within_the_service_is_followed(serve, connect, status, method):
    server = serve(lambda request: whole(b"moved", status, Location="/new é") if request.path == "/ask" else whole())
    assert said(ask(connect(server.url, header="Authorization: Bearer abcdef"))) == "16.2 bar"
    first, second = server.requests
    assert (second.method, second.path, second.headers["authorization"]) == (method, "/new%20%E9", "Bearer abcdef")
    assert second.body == (first.body if method == "POST" else b"")


@only_selector
def test_the_selector_refuses_a_redirect_and_a_proxy(serve, connect, monkeypatch):
    server = serve(whole(b"", 307, Location="/ask/?ticket=abcdef"))
    assert said(ask(connect(server.url))) == (
        "redirect: the service redirects to /ask/, and --transport selector follows no redirect; "
        "name that path with --http, or use --transport urllib"
    )
    assert len(server.requests) == 1
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{server.port}")
    with pytest.raises(InputError, match=r"Use --transport urllib, or add rag\.invalid to no_proxy"):
        connect("http://rag.invalid/")


def test_nothing_follows_a_redirect_to_another_host(serve, connect):
    other = serve()
    server = serve(whole(b"", 307, Location=other.url + "?ticket=abcdef"))
    failure = ask(connect(server.url, header="Authorization: Bearer 123456")).failure
    assert failure.cause == "redirect"
    assert f"127.0.0.1:{other.port}" in failure.detail
    assert "abcdef" not in failure.detail
    assert not other.connections


@pytest.mark.parametrize("location", ["/ask", "http://[", "file:///absent"])
def test_a_redirect_that_leads_nowhere_is_a_failure(serve, connect, location):
    assert ask(connect(serve(whole(b"", 302, Location=location)).url)).failure.cause == "redirect"
