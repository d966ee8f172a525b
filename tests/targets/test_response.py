"""The selector transport's response parser, without a socket."""

import pytest

from goldgate.core.record import RequestFailed
from goldgate.targets.http.response import ResponseParser
from targets.servers import chunked, head, whole

CHUNKED = head(Transfer_Encoding="chunked")


def parse(*pieces, method="GET"):
    parser = ResponseParser(method)
    return parser, b"".join(map(parser.feed, pieces))


@pytest.mark.parametrize(
    ("data", "body", "reusable"),
    [
        (whole(b"abc"), b"abc", True),
        (whole(b""), b"", True),
        (chunked(b"a\r\n", b"0\r\n\r\n"), b"a\r\n0\r\n\r\n", True),
        (chunked(b"abc", Content_Length=1), b"abc", True),
        (head(Content_Length="3, 3") + b"abc", b"abc", True),
        (head(100) + head(103) + whole(b"abc"), b"abc", True),
        (head(304, Content_Length=9), b"", True),
        (whole(b"abc", Connection="Keep-Alive").replace(b"1.1", b"1.0"), b"abc", True),
        (whole(b"abc", Connection="upgrade, Close"), b"abc", False),
        (whole(b"abc") + b"unasked", b"abc", False),
        (head(101), b"", False),
    ],
)
def test_a_response_is_the_same_wherever_it_is_split(data, body, reusable):
    for cut in range(len(data)):
        parser, found = parse(data[:cut], data[cut:])
        assert (found, parser.complete, parser.reusable) == (body, True, reusable)


def test_headers_are_trimmed_unfolded_and_joined():
    parser, _ = parse(b"HTTP/1.1 204\r\nA:  1 \r\na:2\r\nB: x\r\n\ty\r\nC:\r\nD: \xe9\r\n\r\n")
    assert parser.head == (204, {"a": "1, 2", "b": "x y", "c": "", "d": "é"})


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"SSH", "does not start with HTTP/1"),
        (b"HTTP/1.1 20 OK\r\n\r\n", "status line"),
        (b"HTTP/1.1 200 OK\r\nno colon\r\n\r\n", "not a header"),
        (b"HTTP/1.1 200 OK\r\nContent-Length : 0\r\n\r\n", "not a header"),
        (b"HTTP/1.1 200 OK\r\nA: " + b"x" * 70000, "over 64 kB"),
        (head(Content_Length="3, 4"), "not one number"),
        (head(Content_Length=-1), "not one number"),
        (head(Transfer_Encoding="gzip, chunked"), "other than chunked"),
        (CHUNKED + b"0x3\r\n", "size is not a number"),
        (CHUNKED + b"3\r\nabcd\r\n", "does not end where"),
        (CHUNKED + b"1" * 70000, "over 64 kB"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_is_not_http_is_refused_without_waiting_for_more(data, why):
    with pytest.raises(RequestFailed, match=why):
        parse(data)


@pytest.mark.parametrize("data", [whole(b"abc"), chunked(b"abc")[:-2]])
def test_every_cut_is_noticed(data):
    for cut in range(len(data)):
        with pytest.raises(RequestFailed, match="closed before its end"):
            parse(data[:cut])[0].end()
