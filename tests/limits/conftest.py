import sys

import pytest

from tests.limits.capped import Stage


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces the cap on memory")
    return Stage(tmp_path_factory.mktemp("stage"))
