import pytest

from rigs import Rig


@pytest.fixture
def rig(serve, tmp_path):
    made = Rig(serve, tmp_path)
    yield made
    made.release.set()
