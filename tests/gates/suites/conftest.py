import pytest

from keepcoding.gates.suites.tree_files import TreeFiles
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import snapshot


@pytest.fixture
def tree(repo):
    """Writes files, and gives the tree that then results."""

    def write(files):
        repo.write(files)
        real = Repository.at(repo.root)
        return TreeFiles(real, snapshot(real))

    return write
