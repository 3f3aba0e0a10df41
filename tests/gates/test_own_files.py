import pytest

from keepcoding.claims.home import AT_ROOT, NESTED
from keepcoding.gates.own_files import code_tree, is_own
from keepcoding.git.repository import Repository

GRAPH = {"graph/claims.json": "[]", "graph/runs.json": "[]", "graph/side/a.json": "", "evidence/a.txt": ""}


def test_the_code_tree_is_stored_so_that_it_can_be_listed(repo):
    git = Repository.at(repo.root)
    assert "graph/walk.py" in git.entries(code_tree(git, repo.commit({**GRAPH, "graph/walk.py": ""})))


def test_what_is_ours_depends_on_where_the_graph_lives():
    paths = (".keep-coding/policy.toml", "graph/claims.json", "graph/walk.py")
    assert [is_own(path, AT_ROOT) for path in paths] == [True, True, False]
    assert [is_own(path, NESTED) for path in paths] == [True, False, False]


@pytest.mark.parametrize(
    ("code", "ours"),
    [
        ({"a.py": "", "src/b.py": ""}, {".keep-coding/graph/claims.json": "[]"}),
        ({"a.py": ""}, {".keep-coding": "a file in the folder's place"}),
        ({"a.py": ""}, GRAPH),
        ({"graph/walk.py": "", "graph/deep/b.py": ""}, GRAPH),
        ({"graph/claims.json": "somebody else's", "evidence/a.txt": ""}, {".keep-coding/a": ""}),
    ],
)
def test_the_code_tree_is_the_tree_as_it_was_without_our_files(repo, code, ours):
    without, with_ours = (repo.git("rev-parse", f"{repo.commit(files)}^{{tree}}") for files in (code, ours))
    assert with_ours != without
    assert code_tree(Repository.at(repo.root), with_ours) == without
