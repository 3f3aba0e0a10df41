import random

import pytest

from keepcoding.claims.home import home_among
from keepcoding.gates.own_files import code_tree, code_tree_ids, is_own
from keepcoding.git.repository import FILE_MODE, SUBMODULE_MODE, SYMLINK_MODE, Entry, Repository
from keepcoding.git.snapshots import edit_tree, wrap_in_commit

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
    kinds = [Entry(mode, blob) for mode in (FILE_MODE, "100755", SYMLINK_MODE)]
    kinds.append(Entry(SUBMODULE_MODE, "1" * len(blob)))
    commits, expected = [], []
    for count in [0, len(PATHS), *(chance.randint(1, 9) for _ in range(25))]:
        files = {path: chance.choice(kinds) for path in chance.sample(PATHS, count)}
        commits.append(wrap_in_commit(git, edit_tree(git, git.empty_tree, files), None, "Some files"))
        code = {
            path: entry for path, entry in files.items() if not is_own(path, home_among(files.__contains__))
        }
        expected.append(edit_tree(git, git.empty_tree, code))
    assert [code_tree(git, commit) for commit in commits] == expected
    assert code_tree_ids(git, commits) == dict(zip(commits, expected, strict=True))


def test_a_mode_that_early_git_wrote_counts_as_the_usual_one(repo):
    git = Repository.at(repo.root)
    content = b"100664 a.py\0" + bytes.fromhex(git.write_blob(b"x"))
    tree = git.text("hash-object", "-t", "tree", "-w", "--literally", "--stdin", stdin=content)
    commit = wrap_in_commit(git, tree, None, "An old tree")
    usual = edit_tree(git, git.empty_tree, {"a.py": Entry(FILE_MODE, git.write_blob(b"x"))})
    assert code_tree_ids(git, [commit]) == {commit: usual}
