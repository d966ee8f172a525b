"""The way to a service (certificates and proxies), and what its errors mean."""

from __future__ import annotations

import contextlib
import errno
import ipaddress
import socket
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from ...core.errors import InputError
from ...core.record import NOT_SENT, Failure
from ..config import TargetConfig
from ..secrets import Secrets
from .address import basic_login, is_loopback, origin
from .call import BROKEN
from .hosts import look_up, try_all

if TYPE_CHECKING:
    import ssl

# OpenSSL's codes for a certificate that lacks the host's name, and its IP address.
_WRONG_NAME = (62, 64)
# OpenSSL's X509_V_FLAG_PARTIAL_CHAIN, for which Python 3.9 has no name.
_PARTIAL_CHAIN = 0x80000


def tls_context(config: TargetConfig) -> ssl.SSLContext:
    try:
        import ssl
    except ImportError:
        raise InputError("This Python was built without ssl, which https needs. Use another, or http.") from None
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
    except OSError as error:
        problem = "holds no certificate" if isinstance(error, ssl.SSLError) else f"cannot be read ({error.strerror})"
        raise InputError(f"--ca-file {config.ca_file} {problem}. Name the authority's certificate, as PEM.") from None
    if config.ca_file:
        # Python 3.13 turns this on, and many private authorities lack the extensions that it asks for.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        # The file may hold an intermediate authority without its root. Only Python 3.13 and later allow that unasked.
        context.verify_flags |= _PARTIAL_CHAIN
    # Without this, OpenSSL 3 answers a bare close with an alert, whose reset would look like an unread request.
    context.options |= getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
    if config.client_key and not config.client_cert:
        raise InputError("--client-key is given without --client-cert. Give both.")
    if config.client_cert:
        try:
            context.load_cert_chain(config.client_cert, config.client_key, password=b"")
        except OSError as error:
            problem = "it is not a certificate with its key" if isinstance(error, ssl.SSLError) else str(error.strerror)
            raise InputError(
                f"--client-cert {config.client_cert} cannot be used: {problem}. Give a PEM certificate, "
                "and its unencrypted key in the same file or with --client-key."
            ) from None
    return context


def proxy_for(url: str, secrets: Secrets) -> str | None:
    """The proxy that the environment names for a URL. Loopback is never proxied."""
    scheme, host, port = origin(url)
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or is_loopback(host) or proxy_bypass(f"{host}:{port}") or _in_ranges(host, proxies.get("no", "")):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    try:
        parts = urlsplit(proxy)
        usable = parts.scheme == "http" and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"The proxy for {scheme} is not an http:// address. Correct it, or add {host} to no_proxy.")
    if parts.password:
        secrets.add("password", unquote(parts.password))
        secrets.add("authorization", basic_login(unquote(parts.username or ""), unquote(parts.password)))
    return proxy


def _in_ranges(host: str, no_proxy: str) -> bool:
    """urllib knows no ranges such as 10.0.0.0/8. As in curl, a name is not looked up to see if it lies in one."""
    for entry in no_proxy.split(","):
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


def settle(url: str, secrets: Secrets) -> None:
    """Finds a host's dead addresses before any request is timed. An unknown name is left for a request to report."""
    with contextlib.suppress(OSError, ValueError):
        try_all(look_up(*origin(proxy_for(url, secrets) or url)[1:]))


def is_socket_error_in_tls(error: Exception) -> bool:
    """With a recent OpenSSL, older Pythons report a reset or a broken pipe as an SSLError with no cause."""
    return getattr(error, "library", None) == "SYS"


def explain(error: Exception, where: str, proxy: str | None = None) -> Failure:
    """The failure that a socket, TLS or protocol error amounts to. `where` and `proxy` are each a host and port."""
    if getattr(error, "verify_code", None) in _WRONG_NAME:
        return Failure("tls", f"the certificate of {where} is for another name; use that name in the URL")
    if reason := getattr(error, "verify_message", None):
        advice = "renew it, or correct the clock" if "expired" in reason else "name its authority with --ca-file"
        return Failure("tls", f"the certificate of {where} is not trusted ({reason}); {advice}")
    if type(error).__module__ == "ssl" and not is_socket_error_in_tls(error):
        reason = str(getattr(error, "reason", None) or error).lower().replace("_", " ")
        speaks_plain = "version" in reason or "record layer" in reason
        advice = "try http://" if speaks_plain else "give a client certificate that it accepts with --client-cert"
        return Failure("tls", f"{where}: {reason}; {advice}")
    where = f"the proxy {proxy}" if proxy else where
    if isinstance(error, socket.gaierror):
        return Failure("unknown host", f"the name in {where} cannot be resolved")
    if isinstance(error, (socket.timeout, TimeoutError)):
        return Failure("timeout", f"no whole reply from {where} in time")
    if isinstance(error, ConnectionRefusedError):
        return Failure("connection refused", f"nothing listens at {where}")
    if isinstance(error, ConnectionError) or is_socket_error_in_tls(error):
        return Failure("connection lost", f"{where} closed the connection before the reply was whole")
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        return Failure(NOT_SENT, "the limit on open files is reached; raise ulimit -n, or lower the rate")
    if isinstance(error, OSError) and error.errno == errno.EADDRNOTAVAIL:
        return Failure(NOT_SENT, f"this machine has no free port or address from which to reach {where}")
    if isinstance(error, OSError):
        return Failure("network", f"{where}: {error}")
    return Failure(BROKEN, f"{where} did not send valid HTTP ({type(error).__name__}: {error})")
