from keepcoding.git.repository import Repository
from keepcoding.git.tree_outline import differences, short_blob_ids


def test_without_the_earlier_tree_an_outlined_folder_is_named_whole(repo, tmp_path):
    repo.commit({f"{folder}/{number}": folder for folder in ("large", "touched") for number in range(3)})
    git = Repository.at(repo.root)
    files = short_blob_ids(git, "HEAD", ["touched/0", "touched/1", "touched/2", "absent"])
    outlined = {"large/": repo.git("rev-parse", "HEAD:large")[:12], **files}
    assert differences(git, outlined, "HEAD") == []
    (repo.root / "touched/0").chmod(0o755)
    repo.commit({"large/1": "new", "touched/2": None, "new": ""})
    repo.git("clone", "-q", "--depth", "1", repo.root.as_uri(), tmp_path / "shallow")
    named = ["new", "touched/0", "touched/2"]
    assert differences(git, outlined, "HEAD") == ["large/1", *named]
    assert differences(Repository.at(tmp_path / "shallow"), outlined, "HEAD") == ["large/", *named]
