"""Gets a token that expires: from a command that prints one, or by OAuth's client credentials grant (RFC 6749, 4.4)."""

from __future__ import annotations

import base64
import contextlib
import re
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import quote_plus, urlencode

from ...core import values
from ...core.errors import InputError
from ...core.jsontext import parse_json
from ...core.record import Failure, RequestFailed
from ...core.wording import duration
from ..command import failure_of
from ..config import Command, OAuth
from ..process import run_command
from ..secrets import Secrets
from .address import basic_login, is_loopback, origin, read_address
from .call import Call, Transport
from .readers import TextReader

NO_TOKEN = "no token"
FETCH_SECONDS = 60

# OAuth's name, and those that the tools of the large clouds print.
_TOKEN_KEYS = ("access_token", "accessToken", "token", "id_token")
_ONE_WORD = re.compile(r"[!-~]+")


class BearerToken(NamedTuple):
    """`seconds` is how long it has left, if that is known."""

    value: str
    seconds: float | None


def command_tokens(command: Command, secrets: Secrets) -> Callable[[], BearerToken]:
    own = Secrets.of_environment()
    own.add_command(str(command))
    own.require_variables(str(command), "--token-command")

    def fetch() -> BearerToken:
        try:
            finished = run_command(command.line, FETCH_SECONDS, folder=command.folder)
        except TimeoutError:
            raise RequestFailed(NO_TOKEN, f"--token-command did not end within {duration(FETCH_SECONDS)}") from None
        except OSError as error:
            raise RequestFailed(NO_TOKEN, f"--token-command cannot be started: {error.strerror}") from None
        if finished.code:
            for word in finished.stdout.split()[:100]:
                own.add("output", word.strip('",'))
            raise RequestFailed(NO_TOKEN, f"--token-command {failure_of(finished, own)}")
        return _read_token(finished.stdout, "--token-command", secrets)

    return fetch


def oauth_tokens(oauth: OAuth, secrets: Secrets, connect: Callable[[str], Transport]) -> Callable[[], BearerToken]:
    address = read_address(oauth.url, (), secrets, "oauth.url")
    scheme, host, _ = origin(address.url)
    if scheme != "https" and not is_loopback(host):
        raise InputError("oauth.url would carry the client's secret unencrypted. Use its https address.")
    name, secret = (secrets.expand(text, "oauth") for text in (oauth.client_id, oauth.client_secret))
    login = basic_login(quote_plus(name), quote_plus(secret))
    secrets.add("client_secret", secret)
    secrets.add("authorization", login)
    wanted = {key: secrets.expand(text, "oauth") for key in ("scope", "audience") if (text := getattr(oauth, key))}

    def post(form: dict[str, str], **headers: str) -> object:
        headers = {**address.headers, "Content-Type": "application/x-www-form-urlencoded", **headers}
        body = urlencode({"grant_type": "client_credentials", **wanted, **form}).encode()
        with contextlib.closing(connect(address.url)) as transport:
            transport.submit(1, Call("POST", address.url, headers, body, partial(TextReader, lambda text: {"": text})))
            arrivals = transport.poll(FETCH_SECONDS)
        return arrivals[0].outcome if arrivals else Failure("timeout", f"no reply within {duration(FETCH_SECONDS)}")

    def fetch() -> BearerToken:
        outcome = post({}, Authorization=login)
        # The standard has every server take the login, but some take a client's credentials only in the form.
        if isinstance(outcome, Failure) and outcome.cause in ("http 400", "http 401"):
            outcome = post({"client_id": name, "client_secret": secret})
        if not isinstance(outcome, dict):
            raise RequestFailed(NO_TOKEN, secrets.mask(f"{address.shown} gave {outcome}"))
        return _read_token(outcome[""], "oauth.url", secrets)

    return fetch


def _read_token(text: str, place: str, secrets: Secrets) -> BearerToken:
    """What cannot be read is not shown, since a token may be in it."""
    fields = {"token": text.strip().removeprefix("Bearer ")}
    with contextlib.suppress(ValueError):
        parsed = parse_json(text)
        fields = parsed if isinstance(parsed, dict) else {"token": parsed} if isinstance(parsed, str) else fields
    value = next((fields[key] for key in _TOKEN_KEYS if key in fields), None)
    if not isinstance(value, str) or not _ONE_WORD.fullmatch(value):
        raise RequestFailed(NO_TOKEN, f'{place} must give the token alone, or JSON with it under "access_token"')
    secrets.add("token", value)
    with contextlib.suppress(ValueError):
        return BearerToken(value, values.seconds(fields.get("expires_in")))
    return BearerToken(value, _jwt_seconds(value))


def _jwt_seconds(token: str) -> float | None:
    try:
        claims = parse_json(base64.urlsafe_b64decode(token.split(".")[1] + "==").decode())
        return values.seconds(claims["exp"] - time.time())
    except (ValueError, LookupError, TypeError):
        return None
