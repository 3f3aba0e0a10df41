import json
import time

import pytest

from keepcoding.hooks.activation import SUGGESTION, is_large, marked_request
from keepcoding.hooks.handler import MAX_INJECTED
from tests.hooked import FILES, Session, begin, journal
from tests.support import shared

LARGE = "Implement billing and migrate the old invoices:\n" + "".join(
    f"{number}. Add the part that handles case number {number}, with its tests\n" for number in range(1, 7)
)


def test_the_brief_is_whole_at_a_start_and_after_each_compaction_and_else_only_what_changed(repo):
    session = Session(begin(repo))
    assert session.start() == repo.ok("context")["context"]
    assert session.prompt() is None
    repo.ok("decide", "Use a constant", "--rationale", "It never changes")
    change = session.prompt()
    assert ("Use a constant" in change, "## Contract" in change) == (True, False)
    assert session.prompt() is None

    whole = repo.ok("context")["context"]
    assert [session.start("compact"), session.start("compact")] == [whole, whole]
    for event in ("PreCompact", "PostCompact"):
        assert session.send(event) is None
        assert session.prompt() == whole
    assert Session(repo, "two").prompt() == whole
    assert session.send("SessionEnd") is None


def test_a_brief_is_never_longer_than_hosts_accept(repo):
    with journal(begin(repo)) as connection:
        connection.execute("UPDATE sections SET text = ? WHERE name = 'contract'", ("- A rule\n" * 2000,))
    brief = Session(repo).start()
    assert len(brief) <= MAX_INJECTED
    assert "keep-coding checkpoint build" in brief.splitlines()[-1]


def test_the_marker_begins_a_project(repo):
    repo.commit(FILES)
    session = Session(repo)
    assert (session.start(), session.prompt("Fix the typo")) == (None, None)
    assert not (repo.root / ".git/keep-coding").exists()
    assert "no request" in session.prompt("@keep coding")

    wrapped = "<hook_context>Earlier words</hook_context>\n\n@Keep Coding: make the app ready"
    brief = session.prompt(wrapped)
    assert ("make the app ready" in brief, "plan save" in brief, "Earlier" in brief) == (True, True, False)
    status = repo.ok("status")
    assert status["status"] == "PLANNING"
    assert session.prompt("@keep coding something else") is None
    assert repo.ok("status") == status


def test_the_marker_outside_a_repository_says_why_nothing_began(repo, tmp_path):
    session = Session(repo, cwd=tmp_path)
    assert "not inside a Git repository" in session.prompt("@keep coding make the app ready")
    assert session.prompt(LARGE) is None


@pytest.mark.parametrize("opt_in", ["option", "variable"])
def test_a_large_request_gets_a_suggestion_unless_the_user_opted_in(repo, monkeypatch, opt_in):
    repo.commit(FILES)
    session = Session(repo)
    assert session.prompt(LARGE) == SUGGESTION
    assert repo.cli("status").code == 3
    options = ["--auto-init"] if opt_in == "option" else []
    if opt_in == "variable":
        monkeypatch.setenv("KEEP_CODING_AUTO_INIT", "1")
    assert session.prompt("Fix the typo", *options) is None
    assert "Implement billing" in session.prompt(LARGE, *options)


@pytest.mark.parametrize(
    ("prompt", "request_"),
    [
        ("İ want tests @keep-coding", "İ want tests"),
        ("keep-coding:activate\nDo it", "Do it"),
        ("Mail me@keep coding.example", None),
        ("What does `@keep coding` do?", None),
        ("What does `@keep coding` do? Anyway, @keep coding", "What does `@keep coding` do? Anyway,"),
        ("Read @keep-coding/README.md", None),
        ("Just keep coding", None),
    ],
)
def test_the_marker_stands_by_itself(prompt, request_):
    assert marked_request(prompt) == request_


def test_length_alone_is_not_a_large_request():
    assert not is_large("Why does this fail?\n" + "Traceback line\n" * 500)
    assert not is_large(f"What does this say?\n```\n{LARGE}\n```")
    assert not is_large("How would I implement a refactor?")


def test_each_host_is_answered_in_its_own_dialect(repo):
    begin(repo)
    brief, root = repo.ok("context")["context"], str(repo.root)
    refusal, owner = Session(repo).write("check.py"), Session(repo)
    owner.write("src/app.py")
    push = owner.stop()

    gemini = Session(repo, host="geminicli")
    edit = {"tool_name": "replace", "tool_input": {"file_path": "check.py"}}
    assert gemini.send("BeforeTool", **edit) == {"decision": "deny", "reason": refusal}
    assert repo.cli("hook", "BeforeTool", stdin=json.dumps(edit)).json["decision"] == "deny"
    gemini.send("BeforeTool", tool_name="mcp_keep_coding_apply_patch")
    gemini.send("BeforeTool", tool_name="write_file", tool_input={"file_path": "src/app.py"})
    assert gemini.send("AfterAgent") == {"decision": "block", "reason": push}

    assert Session(repo, host="codex").send("PreToolUse", **edit) == {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": refusal,
        }
    }

    cursor = Session(repo, host="cursor", cwd="", conversation_id="c", workspace_roots=[root])
    assert cursor.send("beforeSubmitPrompt", prompt="Go on") is None
    assert cursor.send("postToolUse") == cursor.send("sessionStart") == {"additional_context": brief}
    assert (
        cursor.send("preToolUse", tool_name="Write", tool_input={"path": "check.py"})["agent_message"]
        == refusal
    )
    assert cursor.send("beforeShellExecution", command="keep-coding pause")["permission"] == "deny"
    assert cursor.send("beforeShellExecution", command="ls") == {"permission": "allow"}
    assert cursor.send("afterFileEdit", file_path="src/app.py") is None
    assert cursor.send("stop", status="completed") == {"followup_message": push}

    vscode = Session(repo, host="vscode", session_id=None, sessionId="v")
    assert vscode.tool("create_file", filePath="check.py") == refusal
    assert vscode.tool("replace_string_in_file", filePath="src/app.py") is None
    block = {"decision": "block", "reason": push}
    assert vscode.send("Stop") == {**block, "hookSpecificOutput": {"hookEventName": "Stop", **block}}

    opencode = Session(repo, host="opencode")
    assert [opencode.hears("chat.message"), opencode.hears("chat.message")] == [brief, brief]

    def windsurf(event, **details):
        result = repo.cli("hook", event, "--host=windsurf", stdin=json.dumps({"tool_info": details}))
        return result.code, result.out, result.err

    assert windsurf("pre_write_code", file_path=f"{root}/check.py") == (2, "", refusal + "\n")
    assert windsurf("pre_run_command", command_line="keep-coding pause", cwd=root)[0] == 2
    assert windsurf("pre_write_code", file_path=f"{root}/src/app.py") == (0, "", "")
    assert windsurf("pre_user_prompt", user_prompt="Go on") == (0, "", "")


@pytest.mark.parametrize(
    ("host", "folder"),
    [("claude", "claude-code"), ("codex", "codex"), ("geminicli", "gemini-cli"), ("opencode", "opencode")],
)
def test_captured_payloads(repo, host, folder):
    samples = sorted(shared(f"data/hook-payloads/{folder}").glob("*.json"))
    session = Session(begin(repo), host=host)
    for sample in samples:
        event, _, tool = sample.stem.partition("-")
        reply = session.send(
            event, **json.loads(sample.read_text().replace("/home/dev/project", str(repo.root)))
        )
        edits = ("before" in event.lower() or event == "PreToolUse") and tool not in (
            "Bash",
            "run_shell_command",
            "",
        )
        assert ('"deny"' in json.dumps(reply)) == edits, sample.name
        if event == "SessionStart":
            assert "Make the app ready" in reply["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("host", ["claude", "codex", "copilot"])
def test_a_subagent_gets_the_whole_brief_and_is_never_sent_back(repo, host):
    parent, child = Session(begin(repo), host=host), Session(repo, host=host, agent_id="a1")
    parent.start()
    assert child.hears("SubagentStart").endswith(repo.ok("context")["context"])
    assert child.write("src/app.py") is child.stop() is parent.prompt() is None
    assert "the work is not finished" in parent.stop()


def test_a_worktree_that_claude_code_makes_keeps_the_fence_and_stays_out_of_the_checkpoint(repo):
    session, worktree = Session(begin(repo)), repo.root / ".claude/worktrees/w"
    session.write("src/app.py")
    repo.git("worktree", "add", "-q", "-b", "worktree-w", worktree)
    session.common["cwd"] = str(worktree)
    assert "`docs/stray.md` may not be edited" in session.write("docs/stray.md")
    assert "operator's command" in session.shell("keep-coding pause")
    assert session.write("src/app.py") is None
    assert f"A checkpoint sees only {repo.root}" in session.stop()
    assert Session(repo, "another job", cwd=worktree).write("docs/stray.md") is None

    repo.write({"src/app.py": "STATE = 'ready'\n"})
    repo.ok("checkpoint", "-m", "Ready")
    assert ".claude" not in repo.git("ls-files")


def test_copilot_is_answered_once_whichever_hosts_files_it_runs(repo, monkeypatch):
    patch = "*** Begin Patch\n*** Add File: docs/stray.md\n+x\n*** End Patch\n"
    monkeypatch.setenv("COPILOT_PROJECT_DIR", str(begin(repo).root))

    def decisions():
        replies = [
            Session(repo, host=host).send("PreToolUse", tool_name="Edit", tool_input=patch)
            for host in ("claude", "copilot")
        ]
        return [reply and reply["permissionDecision"] for reply in replies]

    assert decisions() == ["deny", "deny"]
    repo.ok("install", "copilot")
    assert decisions() == [None, "deny"]
    arguments = json.dumps({"path": "docs/stray.md"})
    reply = Session(repo, host="copilot").send("preToolUse", toolName="create", toolArgs=arguments)
    assert "may not be edited" in reply["permissionDecisionReason"]


def test_cursor_names_its_tools_and_folders_in_its_own_way(repo):
    cursor = Session(begin(repo, start=False), host="cursor")
    cursor.send("preToolUse", tool_name="MCP:start_phase", tool_input={})
    repo.ok("start")
    assert "the work is not finished" in cursor.send("stop")["followup_message"]
    shell = {"command": "rm state.db", "working_directory": ".git/keep-coding"}
    assert cursor.send("preToolUse", tool_name="Shell", tool_input=shell)["permission"] == "deny"


@pytest.mark.parametrize(
    ("host", "stop", "prompt"),
    [
        ("opencode", "session.idle", "chat.message"),
        ("windsurf", "post_cascade_response", "pre_user_prompt"),
        ("cursor", "stop", "beforeSubmitPrompt"),
    ],
)
def test_an_edit_between_turns_is_the_users_in_every_host(repo, monkeypatch, host, stop, prompt):
    session = Session(begin(repo), host=host)
    if host == "cursor":  # as on Windows
        monkeypatch.delattr("os.posix_spawnp")
    assert session.send(stop) is None
    time.sleep(0.02)  # file times are coarse
    repo.write({"docs/guide.md": "Mine\n"})
    time.sleep(0.02)
    session.send(prompt, prompt="Go on")
    assert "docs/guide.md" in Session(repo).shell("git checkout -- docs/guide.md")
    repo.write({"src/app.py": "STATE = 'ready'\n"})
    repo.ok("checkpoint", "-m", "Ready")
    assert repo.git("status", "--porcelain") == " M docs/guide.md"


def test_the_files_that_opencode_writes_at_its_first_start_are_not_the_phases(repo):
    repo.ok("install", "opencode")
    begin(repo).write({".opencode/.gitignore": "package.json\n.gitignore", ".opencode/package.json": "{}"})
    repo.write({"src/app.py": "STATE = 'ready'\n"})
    assert repo.ok("checkpoint", "-m", "Ready")["passed"]
