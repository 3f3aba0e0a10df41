import json

import pytest

from tests.hooked import Session, begin, phase
from tests.support import Repo


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


def test_paths_are_judged_by_where_they_really_lead(repo, tmp_path):
    session = Session(begin(repo))
    (repo.root / "src/to-docs").symlink_to("../docs")
    (repo.root / "src/to-guide").symlink_to("../docs/guide.md")
    (repo.root / "src/to-nothing").symlink_to("../docs/new.md")
    (repo.root / "docs/to-src").symlink_to("../src")
    (tmp_path / "to-repo").symlink_to(repo.root)
    Repo.create(repo.root / "vendor/inner")
    allowed = ["src/app.py", repo.root / "src/a/b/new é.py", "docs/../src/x.py", "docs/to-src/app.py"]
    allowed += [tmp_path / "elsewhere.py", "../repo-two/x.py", "~/notes.md", tmp_path / "to-repo/src/app.py"]
    denied = ["docs/guide.md", "src/../docs/guide.md", "srcs/x.py", "src/to-docs/x.md", "src/to-guide"]
    denied += ["src/to-nothing", "src/to-docs/../x.py", "docs/to-src/../x.py", "vendor/inner/x.py"]
    denied += [tmp_path / "to-repo/check.py", (repo.root / "a b.py").as_uri(), "docs/x\0", "\ud800.py"]
    assert [path for path in allowed if session.write(path)] == []
    assert [path for path in denied if not session.write(path)] == []

    refusal = session.write("docs/guide.md")
    assert all(part in refusal for part in ("`docs/guide.md`", "src/**", "keep-coding request --scope"))
    assert Session(repo, cwd=repo.root / "src").write("app.py") is None
    assert Session(repo, cwd=tmp_path).write("repo/check.py")
    assert session.tool("Read", file_path="docs/guide.md") is None
    assert session.tool("NotebookEdit", notebook_path="docs/a.ipynb")
    assert session.tool("multi_replace_string_in_file", replacements=[{"filePath": "check.py"}])
    assert session.tool("Delete", path="docs/to-src")


def test_every_file_of_a_patch_is_judged(repo):
    session = Session(begin(repo), host="codex")
    (repo.root / "docs/link").symlink_to("../src/app.py")

    def refused(*lines):
        return session.tool("apply_patch", command=patch(*lines))

    assert not refused(
        "*** Update File: src/app.py", "*** Move to: src/b.py", "@@", " *** Add File: check.py"
    )
    assert not refused("*** Add File: src/a.md", "+*** Delete File: check.py")
    assert "docs/b.py" in refused("*** Update File: src/app.py", "*** Move to: docs/b.py")
    assert "check.py" in refused("*** Update File: check.py", "*** Move to: src/check.py")
    assert "check.py" in refused("*** Add File: src/a.py", "+x", "*** Delete File: check.py\r")
    assert "docs/link" in refused("*** Delete File: docs/link")
    assert "docs/link" in refused("*** Update File: docs/link", "*** Move to: src/link")


def test_our_own_files_are_denied_even_to_a_phase_that_may_change_anything(repo, tmp_path, monkeypatch):
    session = Session(begin(repo, phase(allowedScope=["**"])))
    monkeypatch.setenv("KEEP_CODING_EXECUTION_POLICY_PATH", str(tmp_path / "rules.json"))
    (repo.root / ".cursor").mkdir()
    (repo.root / ".cursor/hooks.json").symlink_to("../cursor.json")
    ours = [".git/keep-coding/state.db", ".git/keep-coding/policy.json", ".keep-coding/projects/p/plan.json"]
    ours += [".claude/settings.json", ".Claude/settings.local.json", "~/.gemini/settings.json"]
    for path in [*ours, tmp_path / "rules.json"]:
        assert "an agent does not edit" in session.write(path), path
        assert session.shell(f"echo x > {path}"), path
    assert session.write("cursor.json")
    assert session.write(".git/hooks/pre-commit")
    assert session.write(".claude/commands/review.md") is None
    assert session.write(".keep-coding/graph/claims.json") is None

    for command in (
        "cd .git && rm -rf keep-coding",
        "sed -i s/a/b/ .claude/settings.json",
        "cp /tmp/x $PWD/.codex/hooks.json",
        "sqlite3 .git/keep-coding/state.db 'UPDATE phases SET attempts = 0'",
        "KEEP_CODING_CRITIC_COMMAND=true keep-coding checkpoint",
        "export KEEP_CODING_STATE_DIR=/tmp/x; keep-coding init",
        "env KEEP_CODING_EXECUTION_POLICY_PATH= keep-coding checkpoint",
    ):
        assert session.shell(command), command
    for command in (
        "cat .claude/settings.json > /tmp/copy",
        "cp .claude/settings.json /tmp",
        "sqlite3 .git/keep-coding/state.db 'SELECT 1'",
        "sed s/a/b/ .claude/settings.json",
        "echo keep > docs/guide.md",
        "KEEP_CODING_STATE_DIR=/tmp/x pytest",
    ):
        assert session.shell(command) is None, command


def test_operator_commands_are_denied_where_there_is_a_project(repo, tmp_path):
    session = Session(begin(repo))
    assert "`keep-coding policy allow` is the operator's" in session.shell("keep-coding policy allow x --yes")
    assert session.tool("shell", command=["bash", "-lc", "keep-coding waive build --reason 'a b'"])
    assert session.shell("keep-coding checkpoint -m 'Let users approve'") is None
    outside = Session(repo, cwd=tmp_path)
    assert outside.shell("keep-coding -C repo pause")
    assert outside.shell("cd repo; keep-coding pause")
    assert outside.shell("keep-coding pause") is None


def test_between_phases_only_a_draft_may_be_written(repo):
    repo.commit({"tracked-plan.md": "A page of the project.\n"})
    session = Session(begin(repo, start=False))
    repo.write({"plan.yaml": "untracked"})
    assert "keep-coding start build" in session.write("src/app.py")
    drafts = ["plan.json", "plan.yaml", "amendment-2.toml", "PLAN.md", "my.plan.yml"]
    assert [name for name in [*drafts, "docs/plan.md"] if session.write(name)] == []
    assert [name for name in ("plan.py", "planet.json", "tracked-plan.md") if not session.write(name)] == []
    assert session.stop() is None, "a draft makes no owner"

    repo.ok("start")
    assert [name for name in drafts if session.write(name)] == []
    assert session.write("docs/plan.md")
    assert session.write(".keep-coding/evidence/run.log") is None


def test_granted_scope_opens_the_fence(repo):
    session = Session(begin(repo))
    repo.ok("request", "--scope", "docs/**", "--reason", "The guide must change too")
    assert session.write("docs/guide.md")
    repo.ok("approve", "build", "--yes")
    assert session.write("docs/guide.md") is None


def test_each_work_tree_has_its_own_fence(repo, tmp_path):
    docs = phase("docs", allowedScope=["docs/**"], parallelSafe=True)
    begin(repo, phase(parallelSafe=True), docs, start=False)
    trees = {tree["phase"]: tree["path"] for tree in repo.ok("parallel")["worktrees"]}
    for cwd in (repo.root, trees["build"]):
        session = Session(repo, cwd=cwd)
        assert session.write(f"{trees['build']}/src/app.py") is None
        assert session.write(f"{trees['docs']}/docs/guide.md") is None
        assert "docs/**" in session.write(f"{trees['docs']}/src/app.py")
        assert session.write(repo.root / "src/app.py")
        assert session.write(repo.root / ".git/keep-coding/policy.json")

    repo.git("worktree", "add", "-q", "-b", "other", ".trees/other")
    assert Session(repo).write(".trees/other/check.py") is None


@pytest.mark.parametrize(
    "leave", [("pause", "--yes"), ("abandon", "--yes"), None], ids=["paused", "abandoned", "other branch"]
)
def test_every_hook_is_silent_when_the_project_does_not_hold(repo, leave):
    session = Session(begin(repo))
    session.write("src/app.py")
    repo.ok(*leave) if leave else repo.git("switch", "-qc", "other")
    said = [session.start(), session.prompt(), session.write("check.py"), session.shell("keep-coding pause")]
    assert [*said, session.write(".claude/settings.json"), session.stop()] == [None] * 6


def test_a_state_folder_elsewhere_is_protected_too(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("KEEP_CODING_STATE_DIR", str(tmp_path / "state"))
    begin(repo)
    payload = {"tool_name": "Write", "tool_input": {"file_path": str(tmp_path / "state/policy.json")}}
    assert "Keep Coding's state" in repo.cli("hook", "PreToolUse", stdin=json.dumps(payload)).out
