import random

import pytest

from keepcoding.gates.own_files import code_tree
from keepcoding.system.git import FILE_MODE, Entry, Repository
from keepcoding.system.snapshots import edit_tree, wrap_in_commit
from keepcoding.workflow.verify.code_trees import code_tree_ids

PATHS = [
    *("a.py", "graph.py", "graph-x/a", "é/\udcff name", ".keep-coding/graph/claims.json", ".keep-coding.txt"),
    *("graph/claims.json", "graph/runs.json", "graph/SCHEMA.md", "graph/side/a.json", "graph/.gitattributes"),
    *("graph/walk.py", "graph/deep/claims.json", "evidence/a.log"),
]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_the_batch_agrees_with_the_code_tree_that_a_checkpoint_cites(repo, object_format):
    repo.git("init", "-q", f"--object-format={object_format}", "inner")
    git = Repository.at(repo.root / "inner")
    blob, chance = git.write_blob(b"x"), random.Random(1)
    commits = []
    for count in [0, len(PATHS), *(chance.randint(1, 9) for _ in range(25))]:
        files = {
            path: Entry(chance.choice([FILE_MODE, "100755"]), blob) for path in chance.sample(PATHS, count)
        }
        commits.append(wrap_in_commit(git, edit_tree(git, git.empty_tree, files), None, "Some files"))
    assert code_tree_ids(git, commits) == {commit: code_tree(git, commit) for commit in commits}
