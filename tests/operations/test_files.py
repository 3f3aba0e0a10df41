import pytest

from keepcoding.domain.errors import KeepCodingError
from keepcoding.operations import files
from keepcoding.operations.catalogue import Call
from tests.hooked import begin, phase

EDIT = "--- a/src/app.py\n+++ b/src/app.py\n@@ -1 +1 @@\n-STATE = 'new'\n+STATE = 'ready'\n"


def new_file(path, mode="100644", text="x"):
    return f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{text}\n"


def refusal(operation, repo, **arguments):
    with pytest.raises(KeepCodingError) as raised:
        operation(Call(repo.root), **arguments)
    return raised.value.code


@pytest.fixture
def tree(repo, tmp_path):
    repo.commit(
        {".gitignore": ".env\n", "a.txt": "One\r\nneedle\r\n", "gone.txt": "", ".keep-coding/x": "needle"}
    )
    repo.write(
        {
            "gone.txt": None,
            "wide.txt": "A NEEDLE é\n".encode("utf-16"),
            "binary": b"needle\0\1\2\3\4",
            "large.txt": b"needle\n" * 200_000,
            ".env": "needle",
        }
    )
    (tmp_path / "outside.txt").write_text("needle")
    for name, target in {
        "out": "../outside.txt",
        "config": ".git/config",
        "env": ".env",
        "same": "a.txt",
    }.items():
        (repo.root / name).symlink_to(target)
    return repo


def test_listing_and_searching_stay_in_the_work_tree(tree):
    call = Call(tree.root)
    listed = files.list_files(call)
    assert not {".env", "gone.txt", ".keep-coding/x"} & set(listed.files)
    assert (files.list_files(call, max_files=2).truncated, listed.truncated) == (True, False)
    matches = files.search_code(call, query="Needle").matches
    assert [(each.path, each.line, each.text) for each in matches] == [
        ("a.txt", 2, "needle"),
        ("wide.txt", 1, "A NEEDLE é"),
    ]
    assert files.search_code(call, query="needle", max_results=1).truncated


def test_reading_is_confined(tree, tmp_path):
    forbidden = [
        "../outside.txt",
        "x/../a.txt",
        str(tree.root / "a.txt"),
        "C:\\a.txt",
        ".git/config",
        ".GIT/config",
    ]
    for path in [*forbidden, "./.keep-coding/x", "out", "config", ".env", "env", "a\0"]:
        assert refusal(files.read_file, tree, file_path=path) == "path-not-allowed", path
    for path, code in {
        "large.txt": "too-large",
        "binary": "not-text",
        "gone.txt": "no-such-file",
        ".": "no-such-file",
    }.items():
        assert refusal(files.read_file, tree, file_path=path) == code
    assert refusal(files.read_file, tree, file_path="a.txt", start_line=2, end_line=1) == "invalid-range"
    assert files.read_file(Call(tree.root), file_path="same").content == "1: One\n2: needle"


def test_a_long_file_is_read_in_parts(repo):
    repo.write({"lines.txt": "line\n" * 1000, "wide.txt": ("x" * 30_000 + "\n") * 2 + "y" * 90_000})
    call = Call(repo.root)
    part = files.read_file(call, file_path="lines.txt", start_line=501)
    assert (part.end_line, part.total_lines, part.next_step) == (900, 1000, "Read on from line 901.")
    assert files.read_file(call, file_path="lines.txt", start_line=2000).content == ""
    assert files.read_file(call, file_path="wide.txt").end_line == 1
    assert len(files.read_file(call, file_path="wide.txt", start_line=3).content) < 41_000


def test_the_diff_has_new_files_and_leaves_the_index_alone(repo):
    repo.write({"new.txt": "fresh\n" * 500, ".keep-coding/x": "ours\n"})
    diff = files.get_diff(Call(repo.root), max_chars=1000)
    assert ("+fresh" in diff.diff, "ours" in diff.diff, len(diff.diff)) == (True, False, 1000)
    assert (diff.untracked, diff.truncated, repo.git("ls-files")) == (["new.txt"], True, "")


def test_a_patch_applies_whole_or_not_at_all(repo):
    assert refusal(files.apply_patch, repo, phase_id="build", patch=EDIT) == "no-project"
    begin(repo, phase(allowedScope=["src/**", ".claude/**"]), start=False)
    assert refusal(files.apply_patch, repo, phase_id="build", patch=EDIT) == "phase-not-running"
    repo.ok("start")
    rename = "diff --git a/{0} b/{1}\nsimilarity index 100%\nrename from {0}\nrename to {1}\n".format
    for patch, code in [
        (EDIT + new_file("docs/new.md"), "out-of-scope"),
        (rename("check.py", "src/check.py"), "out-of-scope"),
        (rename("src/app.py", "app.py"), "out-of-scope"),
        (new_file("src/link", "120000", "../docs"), "path-not-allowed"),
        (new_file(".claude/settings.json"), "path-not-allowed"),
        (new_file(".keep-coding/x"), "path-not-allowed"),
        (new_file("src/../../escape"), "patch-failed"),
        (new_file(".git/hooks/pre-commit"), "patch-failed"),
        (EDIT.replace("new", "old"), "patch-failed"),
        ("not a patch", "patch-failed"),
        (new_file("src/big", text="x" * 300_000), "too-large"),
    ]:
        assert refusal(files.apply_patch, repo, phase_id="build", patch=patch) == code, patch[:200]
    assert repo.git("status", "--porcelain") == ""

    miscounted = EDIT.replace("-1 +1", "-1,3 +1,7").rstrip()
    applied = files.apply_patch(
        Call(repo.root / "docs"),
        phase_id="build",
        patch=new_file("src/b.py") + "diff --git a/src/app.py b/src/app.py\n" + miscounted,
    )
    assert applied.files == ["src/app.py", "src/b.py"]
    assert repo.git("status", "--porcelain") == " M src/app.py\n?? src/b.py"
