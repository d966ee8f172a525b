"""The calls of tests/release/offered/results.ini that are too slow for every run. They need only pytest."""

import pytest

from release.conftest import call, project  # noqa: F401
from release.pinned import CALLS, check_call


@pytest.mark.parametrize("name", [name for name in CALLS if "slow" in CALLS[name]])
def test_a_call_gives_what_it_gave(call, name):  # noqa: F811
    check_call(call, CALLS[name])
