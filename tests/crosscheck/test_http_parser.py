"""The selector transport's response parser against `http.client`, on sound responses and on damaged ones."""

import http.client
import io
from types import SimpleNamespace

import pytest

from goldgate.core.record import RequestFailed
from goldgate.targets.http.response import ResponseParser

hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies
seeded = hypothesis.settings(max_examples=400, derandomize=True, deadline=None, database=None)

BYTES = st.lists(st.sampled_from([b"\r", b"\n", b"\r\n", b"0", b"a", b" ", b":", b";", b"\xff", b"\0"]), max_size=8)
PIECES = st.lists(BYTES.map(b"".join).filter(bool), max_size=4)
FIELDS = st.dictionaries(
    st.sampled_from(["x-a", "server", "content-type", "etag"]), st.text("ab:;, \té", max_size=8).map(str.strip)
)
METHODS = st.sampled_from(["GET", "GET", "GET", "HEAD"])
CUTS = st.lists(st.integers(0, 300), max_size=6)


@st.composite
def responses(draw):
    status = draw(st.sampled_from([200, 200, 201, 204, 304, 404, 503]))
    pieces = [] if status in (204, 304) else draw(PIECES)
    body = b"".join(pieces)
    fields = draw(FIELDS)
    framing = draw(st.sampled_from(["length", "close"] + ["chunked"] * 2 * (status not in (204, 304))))
    if framing == "length":
        fields["content-length"] = "0" * draw(st.integers(0, 1)) + str(len(body))
    elif framing == "chunked":
        fields["transfer-encoding"] = draw(st.sampled_from(["chunked", "Chunked"]))
        size = draw(st.sampled_from([b"%x", b"%X", b"00%x", b"%x;name=value", b"%x "]))
        body = b"".join(size % len(piece) + b"\r\n" + piece + b"\r\n" for piece in pieces)
        body += size % 0 + b"\r\n" + draw(st.sampled_from([b"", b"Server-Timing: 4\r\n"])) + b"\r\n"
    if connection := draw(st.sampled_from(["", "close", "keep-alive", "Keep-Alive"])):
        fields["connection"] = connection
    spell, gap = draw(st.sampled_from([str.lower, str.title, str.upper])), draw(st.sampled_from(["", " ", " \t"]))
    lines = [f"HTTP/1.{draw(st.integers(0, 1))} {status}{draw(st.sampled_from(['', ' ', ' OK', ' Not so']))}"]
    lines += [f"{spell(name)}:{gap}{value}" for name, value in draw(st.permutations(list(fields.items())))]
    head = draw(st.sampled_from(["\r\n", "\n"])).join([*lines, "", ""]).encode("latin-1")
    return draw(st.sampled_from([b"", b"", b"HTTP/1.1 100 Continue\r\n\r\n"])) + head, body


def ours(data, method, cuts=()):
    """Status, body, headers and whether the connection is kept; or None if the response is refused."""
    parser = ResponseParser(method)
    edges = [0, *sorted(cut % (len(data) + 1) for cut in cuts), len(data)]
    try:
        body = b"".join(parser.feed(data[start:end]) for start, end in zip(edges, edges[1:]))
        if not parser.complete:
            parser.end()
    except RequestFailed:
        return None
    return parser.head.status, body, parser.head.headers, parser.reusable


def theirs(data, method):
    file = io.BufferedReader(io.BytesIO(data))
    response = http.client.HTTPResponse(SimpleNamespace(makefile=lambda _: file), method=method)
    try:
        response.begin()
        body = response.read()
    except (http.client.HTTPException, ValueError):
        return None
    return (
        response.status,
        body,
        {name.lower(): value for name, value in response.getheaders()},
        not response.will_close,
    )


@seeded
@hypothesis.given(responses(), METHODS, CUTS)
def test_sound_responses_are_read_alike_however_they_are_split(response, method, cuts):
    data = response[0] + response[1] * (method != "HEAD")
    expected = theirs(data, method)
    assert expected
    assert ours(data, method, cuts) == expected


@seeded
@hypothesis.given(responses(), st.lists(st.tuples(st.integers(0, 300), st.integers(0, 3), BYTES), max_size=2), CUTS)
def test_a_damaged_response_is_refused_or_read_alike(response, edits, cuts):
    data = b"".join(response)
    for place, removed, added in edits:
        place %= len(data) + 1
        data = data[:place] + b"".join(added[:2]) + data[place + removed :]
    found = ours(data, "GET", cuts)
    assert found == ours(data, "GET")
    if found and not differs_by_design(found, data):
        assert found[:2] == (theirs(data, "GET") or ())[:2]


def differs_by_design(found, data):
    """`http.client` keeps the spaces around "chunked", and reads chunks after a status that has no body."""
    status, _, headers, _ = found
    exact = any(b"chunked" + end in data.lower() for end in (b"\r\n", b"\n"))
    padded = not exact or any(space + b"chunked" in data.lower() for space in (b"\n ", b"\n  ", b"\n \t", b"\n\t"))
    return "transfer-encoding" in headers and (padded or status in (204, 304))


@seeded
@hypothesis.given(responses(), st.integers(0, 300))
def test_a_cut_that_http_client_notices_is_noticed(response, cut):
    data = b"".join(response)
    data = data[: cut % len(data)]
    found = ours(data, "GET")
    assert found is None or found == (*theirs(data, "GET")[:3], False)
