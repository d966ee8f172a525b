"""The wait that an error reply asks for reaches the request's record."""

import pytest

from goldgate.targets.http.status import retry_after
from targets.asking import ask
from targets.servers import whole

NOON = 1_700_049_600  # Wed, 15 Nov 2023 12:00:00 GMT


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "0.25"}, 0.25),
        ({"retry-after": "7, 7"}, 7),
        ({"retry-after": "1", "retry-after-ms": "120"}, 0.12),
        ({"retry-after": "1", "retry-after-ms": "soon"}, 1),
        ({"retry-after": "Wed, 15 Nov 2023 12:00:30 GMT"}, 30),
        ({"retry-after": "Wednesday, 15-Nov-23 12:00:30 GMT"}, 30),
        ({"retry-after": "Wed Nov 15 12:00:30 2023"}, 30),
        ({"retry-after": "Wed, 15 Nov 2023 13:00:30 GMT", "date": "Wed, 15 Nov 2023 13:00:25 GMT"}, 5),
        ({"retry-after": "Wed, 15 Nov 2023 11:00:00 GMT"}, 0),
        *(({"retry-after": text}, None) for text in ("", " ", "-1", "nan", "inf", "soon", "9" * 400)),
        ({"retry-after": "15 Nov 99999999999999 12:00:00 GMT"}, None),
        ({}, None),
    ],
)
def test_the_wait_is_read(headers, seconds):
    assert retry_after(headers, NOON) == seconds


def test_the_wait_reaches_the_record(serve, connect):
    failure = ask(connect(serve(whole(b"slow down", 429, Retry_After=3)).url)).failure
    assert (str(failure), failure.seconds) == ("http 429: slow down", 3)
