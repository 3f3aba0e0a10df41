import shutil

import pytest

from tests.dashboard import two_jobs as jobs
from tests.dashboard.eventful import build, own_settings
from tests.support import Repo


@pytest.fixture(scope="session")
def eventful(tmp_path_factory):
    """Shared, so only for reading."""
    folder = tmp_path_factory.mktemp("eventful")
    with own_settings(folder):
        return build(folder / "shop")


@pytest.fixture
def own_copy(eventful, tmp_path):
    return Repo(shutil.copytree(eventful.repo.root, tmp_path / "shop").resolve())


@pytest.fixture(scope="session")
def two_jobs(tmp_path_factory):
    """Shared, so only for reading."""
    folder = tmp_path_factory.mktemp("two-jobs")
    with own_settings(folder):
        return jobs.build(folder / "shop")


@pytest.fixture
def own_jobs(two_jobs, tmp_path):
    return Repo(shutil.copytree(two_jobs.repo.root, tmp_path / "jobs").resolve())
