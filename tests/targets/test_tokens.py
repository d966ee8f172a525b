"""A token that expires is renewed, outside the measured time, and is on no disk."""

import base64
import json
import time
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from calling import gold_rows, right, wait_for, write_rows
from goldgate.core.errors import InputError
from goldgate.core.record import Failure, RequestFailed
from goldgate.targets.base import Arrival
from goldgate.targets.config import Command
from goldgate.targets.http.address import origin
from goldgate.targets.http.call import Call
from goldgate.targets.http.renewal import RenewingTransport
from goldgate.targets.http.tokens import BearerToken, command_tokens
from goldgate.targets.secrets import Secrets
from targets.asking import ask, said
from targets.servers import whole

HOME = "http://127.0.0.1:1/ask"


class Issuer:
    """Each of its tokens is good for three requests. A rejection echoes the token."""

    def __init__(self, takes_login=True):
        self.issued, self.uses, self.takes_login = 0, 0, takes_login

    def __call__(self, request):
        given = request.headers.get("authorization", "")
        if request.path == "/token":
            form = parse_qs(request.body.decode())
            login = given == "Basic " + base64.b64encode(b"app:s3cret%2Bvalue").decode()
            if not (login if self.takes_login else form.get("client_secret") == ["s3cret+value"]):
                return whole({"error": "invalid_client"}, 401)
            assert (form["grant_type"], form["scope"]) == (["client_credentials"], ["ask read"])
            self.issued, self.uses = self.issued + 1, 0
            return whole({"access_token": f"minted-{self.issued}", "token_type": "Bearer", "expires_in": "3600"})
        self.uses += 1
        if given != f"Bearer minted-{self.issued}" or self.uses > 3:
            return whole({"error": f"{given} has expired"}, 401)
        return whole({**right(request.json), "provider": given})


@pytest.mark.parametrize("takes_login", [True, False])
def test_a_run_outlives_its_tokens(goldgate, serve, transport, monkeypatch, takes_login):
    monkeypatch.setenv("SECRET", "s3cret+value")
    server = serve(issuer := Issuer(takes_login))
    oauth = f"url={server.url.replace('ask', 'token')},client_id=app,client_secret=${{SECRET}},scope=ask read"
    gold = write_rows("gold.jsonl", gold_rows(8))
    run = goldgate("run", "qa", "--gold", gold, "--http", server.url, "--oauth", oauth, "--transport", transport)
    assert (run.result["pass"], run.result["failed"], issuer.issued) == (True, 0, 3)
    written = run.said.encode() + b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"minted-" not in written and b"s3cret" not in written


def test_init_writes_no_client_secret(goldgate, serve, monkeypatch, no_packing):
    server = serve(Issuer())
    oauth = f"url={server.url.replace('ask', 'token')},client_id=app,client_secret=s3cret+value,scope=ask read"
    goldgate("init", "--gold", write_rows("gold.jsonl", gold_rows(5)), "--http", server.url, "--oauth", oauth)
    assert "s3cret" not in Path("goldgate.yaml").read_text()
    monkeypatch.setenv("GOLDGATE_CLIENT_SECRET", "s3cret+value")
    assert goldgate("probe").code == 0


@pytest.mark.parametrize("printed", ["abc.def", "Bearer abc.def", '{"accessToken": "abc.def"}', '"abc.def"'])
def test_a_command_prints_the_token(serve, connect, printed):
    server = serve()
    ask(connect(server.url, token_command=["echo", printed]))
    ask(connect(server.url, token_command=["echo", printed], header="X-Key: k={{token}}"))
    sent = [(request.headers.get("authorization"), request.headers.get("x-key")) for request in server.requests]
    assert sent == [("Bearer abc.def", None), (None, "k=abc.def")]


@pytest.mark.parametrize(
    ("command", "reason"),
    [("echo log in first >&2; exit 1", "code 1: log in first"), ("echo Token: abc.def", "the token alone")],
)
def test_a_command_that_gives_none_says_why(serve, connect, command, reason):
    with pytest.raises(RequestFailed, match=reason) as caught:
        connect(serve().url, token_command=command)
    assert "abc.def" not in str(caught.value)


def test_a_token_that_is_never_accepted_is_renewed_once(serve, connect, tmp_path):
    service = connect(serve(whole(b"no", 401)).url, token_command=f"echo x >> {tmp_path}/calls; echo abcdef$$")
    assert {said(ask(service)) for _ in range(4)} == {"http 401: no"}
    assert (tmp_path / "calls").read_text() == "x\nx\n"


def test_a_jwt_tells_its_own_expiry():
    claims = base64.urlsafe_b64encode(json.dumps({"exp": time.time() + 3600}).encode()).decode().rstrip("=")
    assert 3000 < command_tokens(Command(("echo", f"e30.{claims}.c2ln")), Secrets())().seconds <= 3600


def test_the_client_secret_is_not_sent_unencrypted(connect):
    with pytest.raises(InputError, match="https"):
        connect(HOME, oauth={"url": "http://login.invalid/token", "client_id": "a", "client_secret": "b"})


class Rig:
    """A transport and a clock. A request takes one second, and getting a token five."""

    def __init__(self, life):
        self.time, self.life, self.issued, self.rejects = 0.0, life, 0, set()
        self.arrivals, self.seen = [], []
        self.renewing = RenewingTransport(self, origin(HOME), self.fetch, lambda: self.time)
        self.renewing.start()

    def fetch(self):
        self.time, self.issued = self.time + 5, self.issued + 1
        return BearerToken(f"t{self.issued}", self.life)

    def submit(self, ticket, call):
        self.seen.append(token := call.headers.get("Authorization"))
        outcome = Failure("http 401", "") if token in self.rejects else {}
        self.arrivals.append(Arrival(ticket, outcome, self.time, self.time + 1))

    def poll(self, wait):
        arrivals, self.arrivals = self.arrivals, []
        return arrivals

    def ask(self, url=HOME):
        """When the request was answered, as it is measured."""
        self.renewing.submit(1, Call("GET", url, {}, None, None))
        return wait_for(lambda: self.renewing.poll(0))[0].done


def test_the_wait_for_a_new_token_is_not_measured():
    rig = Rig(life=None)
    rig.rejects.add("Bearer t1")
    assert (rig.ask(), rig.time, rig.seen) == (5 + 1, 10, ["Bearer t1", "Bearer t2"])


def test_a_token_is_renewed_before_it_expires():
    rig = Rig(life=100)
    rig.time = 80
    wait_for(lambda: rig.renewing.poll(0) or rig.issued == 2)
    wait_for(lambda: rig.ask() and rig.seen[-1] == "Bearer t2")
    assert rig.issued == 2


def test_another_host_gets_no_token():
    rig = Rig(life=None)
    rig.ask("http://127.0.0.1:2/health")
    assert rig.seen == [None]
