"""The shortcuts for editing and listing trees give the same answers as Git."""

import random

import pytest

from keepcoding.git import tree_edits
from keepcoding.git.repository import FILE_MODE, SUBMODULE_MODE, SYMLINK_MODE, Entry, Repository
from keepcoding.git.snapshots import edit_tree, private_index

NAMES = ["a", "a.b", "a-", "b\nc", "*", "\udcff", "\U0001f600"]


@pytest.mark.parametrize("folders_named", [0, 50])
def test_an_edit_equals_one_through_the_index(repo, monkeypatch, folders_named):
    monkeypatch.setattr(tree_edits, "_MAX_FOLDERS_NAMED", folders_named)
    git, chance = Repository.at(repo.root), random.Random(1)
    blob, tree = git.write_blob(b"text"), git.empty_tree
    kinds = [None, None, *(Entry(mode, blob) for mode in (FILE_MODE, "100755", SYMLINK_MODE, SUBMODULE_MODE))]
    for _ in range(40):
        paths = ["/".join(chance.choices(NAMES, k=chance.choice([1, 2, 2, 3]))) for _ in range(4)]
        paths += chance.sample([*git.entries(tree), ".git/hook", "../out", "a/.GIT/hook"], 2)
        edits = {path: chance.choice(kinds) for path in paths}
        added = [path for path in edits if edits[path]]
        edits = {
            path: each
            for path, each in edits.items()
            if not each or not any(other.startswith(f"{path}/") for other in added)
        }
        with private_index(git) as index:
            index.git("read-tree", tree)
            index.put(edits)
            expected = index.git("write-tree")
        tree = edit_tree(git, tree, edits)
        assert tree == expected
        assert list(git.entries(tree).items()) == list(Repository.at(repo.root).entries(tree).items())


def test_an_answer_about_a_name_or_a_missing_object_is_not_remembered(repo):
    git = Repository.at(repo.root)
    trees = []
    for text in "12":
        repo.commit({"a": text})
        trees.append((git.tree_of("HEAD"), git.entries("HEAD")["a"]))
    assert trees[0][0] != trees[1][0]
    assert trees[0][1] != trees[1][1]
    later = git.text("hash-object", "--stdin", stdin=b"later")
    assert git.blobs([later]) == {}
    git.write_blob(b"later")
    assert git.blobs([later]) == {later: b"later"}
