"""A project with a running phase, and a conversation that calls its hooks as a host would."""

import json
import sqlite3
from contextlib import closing

CHECK = "python check.py"
FILES = {
    "check.py": "import sys\nsys.exit('ready' not in open('src/app.py').read())\n",
    "src/app.py": "STATE = 'new'\n",
    "docs/guide.md": "# Guide\n",
}


def phase(name="build", **fields):
    return {
        "id": name,
        "goal": "Set STATE to ready in src/app.py",
        "allowedScope": ["src/**"],
        "acceptanceCommands": [CHECK],
        **fields,
    }


def plan(*phases, **contract):
    goal = {"goal": "Make the app ready", "deliverables": ["src/app.py"], "doneWhen": ["check.py passes"]}
    return {"contract": {**goal, **contract}, "phases": list(phases) or [phase()]}


def begin(repo, *phases, start=True, **contract):
    repo.commit(FILES)
    repo.ok("init", stdin="Make the app ready")
    repo.ok("plan", "save", "-", stdin=json.dumps(plan(*phases, **contract)))
    if start:
        repo.ok("start")
    return repo


def journal(repo):
    return closing(sqlite3.connect(repo.root / ".git/keep-coding/state.db", isolation_level=None))


def charged(repo):
    with journal(repo) as connection:
        return dict(connection.execute("SELECT phase_id, tokens FROM usage WHERE source = 'transcript'"))


def logged_errors(repo):
    log = repo.root / ".git/keep-coding/hook-errors.log"
    return log.read_text() if log.exists() else ""


class Session:
    """Speaks as Claude Code unless told otherwise. Each method returns what the hook said, or None."""

    def __init__(self, repo, name="one", host="claude", **common):
        self.repo = repo
        self.host = host
        self.common = {"session_id": name, "cwd": str(repo.root), **common}

    def send(self, event, *options, **fields):
        payload = json.dumps({**self.common, **fields}, default=str)
        result = self.repo.cli("hook", event, "--host", self.host, *options, stdin=payload)
        assert (result.code, result.err, logged_errors(self.repo)) == (0, "", "")
        return result.json if result.out else None

    def hears(self, event, *options, **fields):
        reply = self.send(event, *options, **fields)
        return reply and reply["hookSpecificOutput"]["additionalContext"]

    def start(self, source="startup"):
        return self.hears("SessionStart", source=source)

    def prompt(self, text="Go on", *options):
        return self.hears("UserPromptSubmit", *options, prompt=text)

    def tool(self, name, **arguments):
        reply = self.send("PreToolUse", tool_name=name, tool_input=arguments)
        return reply and reply["hookSpecificOutput"]["permissionDecisionReason"]

    def write(self, path):
        return self.tool("Write", file_path=path, content="x")

    def shell(self, command):
        return self.tool("Bash", command=command)

    def stop(self, **fields):
        reply = self.send("Stop", **fields)
        return reply and reply["reason"]
