import pytest

from keepcoding.git.repository import Repository
from keepcoding.semantic import api


@pytest.fixture
def links(repo):
    """Write files, and get the files that each one depends on directly."""

    def of(files):
        repo.write(files)
        with api.open_graph(Repository.at(repo.root)) as graph:
            assert not {path: file.degraded for path, file in graph.files.items() if file.degraded}
            return {path: {link.target for link in graph.links(path)} for path in graph.files}

    return of


@pytest.fixture
def change(repo):
    """Commit an edit, and get what a gate is told about it."""

    def make(files):
        repo.commit(files)
        old, new = repo.git("rev-parse", "HEAD~^{tree}", "HEAD^{tree}").split()
        return api.impact_of_change(Repository.at(repo.root), old, new)

    return make
