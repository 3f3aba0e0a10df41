import pytest

from keepcoding.git.repository import Repository
from tests.faults import follow_advice


def test_a_missing_object_is_left_out_of_sizes_and_contents(repo):
    git = Repository.at(repo.root)
    present, missing = git.write_blob(b"four"), "1" * 40
    assert git.sizes([missing, present]) == {present: 4}
    assert git.blobs([missing, present]) == {present: b"four"}


@pytest.mark.parametrize(("command", "code_once_trusted"), [("init", 0), ("verify", 1)])
def test_a_repository_of_another_owner_is_named_as_such(
    repo, tmp_path, monkeypatch, command, code_once_trusted
):
    repo.commit({"a.py": "A = 1\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    error = repo.cli(command, "--json", stdin="Do the job").json["error"]
    assert error["code"] == "repository-distrusted"
    follow_advice(repo, error["hint"])
    assert repo.cli(command, stdin="Do the job").code == code_once_trusted
