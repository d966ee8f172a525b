"""Where a redirect leads. Only the named service may be contacted, so neither credentials nor questions stray."""

from __future__ import annotations

import dataclasses
from urllib.parse import quote, urljoin, urlsplit

from ...core.record import RequestFailed
from .address import URL_SAFE, origin
from .call import Call, Head

REDIRECT = "redirect"


def redirected(call: Call, head: Head) -> Call | None:
    """The call that a reply sends us on to, if it does. Raises RequestFailed if that leaves the service."""
    if head.status not in (301, 302, 303, 307, 308) or not head.headers.get("location"):
        return None
    try:
        url = urljoin(call.url, quote(head.headers["location"], URL_SAFE + "#", encoding="latin-1"))
        scheme, host, port = origin(url)
    except ValueError:
        raise RequestFailed(REDIRECT, "the service redirects to something that is not an address") from None
    if (scheme, host, port) != origin(call.url):
        detail = f"the service sends requests on to {scheme}://{host}:{port}; name that with --http if it is the target"
        raise RequestFailed(REDIRECT, detail)
    call = dataclasses.replace(call, url=urlsplit(url)._replace(netloc=urlsplit(call.url).netloc).geturl())
    return dataclasses.replace(call, method="GET", body=None) if head.status == 303 else call
