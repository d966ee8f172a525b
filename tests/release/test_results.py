"""Each call in offered/results.ini still gives what it gave. The slow ones are in tests/crosscheck/test_release.py."""

import pytest

from release.pinned import CALLS, check_call


@pytest.mark.parametrize("name", [name for name in CALLS if "slow" not in CALLS[name]])
@pytest.mark.usefixtures("no_lag_warning")
def test_a_call_gives_what_it_gave(call, name):
    check_call(call, CALLS[name])
