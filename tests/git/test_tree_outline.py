import random

from keepcoding.git.repository import FILE_MODE, Entry, Repository
from keepcoding.git.snapshots import edit_tree
from keepcoding.git.tree_outline import MAX_ENTRIES, differences, outline


def test_the_differences_are_those_that_git_finds(repo):
    git, chance = Repository.at(repo.root), random.Random(2)
    contents = [Entry(mode, git.write_blob(data)) for mode in (FILE_MODE, "100755") for data in (b"a", b"b")]

    def some_files(count):
        names = (chance.choices("abcdé", k=chance.randint(1, 4)) for _ in range(count))
        return {"/".join(name) + chance.choice(["", ".py"]): chance.choice(contents) for name in names}

    for size in (0, 3, 20, 60, 400, 400):
        before = edit_tree(git, git.empty_tree, some_files(size))
        removed = dict.fromkeys(list(git.entries(before))[::7])
        after = edit_tree(git, before, removed | some_files(6))
        outlined = outline(git, before)
        assert len(outlined) <= MAX_ENTRIES
        assert sorted(differences(git, outlined, after)) == sorted(
            each.path for each in git.changes(before, after)
        )


def test_without_the_earlier_tree_a_large_folder_is_named_whole(repo, tmp_path):
    large = {f"{folder}/{number}": folder for folder in ("large", "touched") for number in range(60)}
    repo.commit(large)
    outlined = outline(Repository.at(repo.root), "HEAD", ["touched/1"])
    repo.commit({"large/1": "new", "touched/2": "new"})
    repo.git("clone", "-q", "--depth", "1", repo.root.as_uri(), tmp_path / "shallow")
    assert differences(Repository.at(repo.root), outlined, "HEAD") == ["large/1", "touched/2"]
    assert differences(Repository.at(tmp_path / "shallow"), outlined, "HEAD") == ["large/", "touched/2"]
