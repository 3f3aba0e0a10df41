import pytest

from tests.claims.graphs import small_graph


@pytest.fixture
def graph(repo):
    """A repository with the small graph committed at its root, as GraphKeeper would leave it."""
    repo.commit(small_graph())
    return repo
