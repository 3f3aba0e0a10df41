"""Each hook as a whole process, with 500 phases, 100,000 events and a 100 MB transcript that keeps growing."""

import itertools
import json
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.timing import KEEP_CODING, Figure, commit_everything, seconds, times_startup

PHASES = 500
EVENTS = 100_000
TRANSCRIPT_BYTES = 100_000_000
RUNS = 31


def measure(scratch: Path) -> Iterator[Figure]:
    root, transcript = scratch / "repo", scratch / "transcript.jsonl"
    root.mkdir()
    (root / "check.py").write_text("import src.app\n")
    commit_everything(root)
    numbers = itertools.count()

    def payload(**fields: object) -> bytes:
        common = {"session_id": "one", "cwd": str(root), "transcript_path": str(transcript)}
        return json.dumps({**common, **fields}).encode()

    def write(path: str) -> bytes:
        return payload(
            tool_name="Write", tool_input={"file_path": str(root / path), "content": "x = 1\n" * 500}
        )

    def shell(command: str) -> bytes:
        return payload(tool_name="Bash", tool_input={"command": command})

    def take_a_turn() -> None:
        """So that every timed hook has tokens to read and to record."""
        with transcript.open("a") as file:
            file.write(_turn(next(numbers)))

    def edit_and_take_a_turn() -> None:
        seconds([KEEP_CODING, "hook", "UserPromptSubmit"], root, payload(prompt="Go on"))
        seconds([KEEP_CODING, "hook", "PreToolUse"], root, write("src/app.py"))
        take_a_turn()

    def figure(name: str, event: str, stdin: bytes, says: str) -> Figure:
        argv = [KEEP_CODING, "hook", event]
        before = edit_and_take_a_turn if event == "Stop" else take_a_turn
        before()
        reply = subprocess.run(argv, cwd=root, input=stdin, capture_output=True).stdout.decode()
        if says not in reply or bool(says) != bool(reply):
            raise RuntimeError(f"{name} said {reply!r}")
        return Figure(f"hook: {name}", times_startup(argv, root, stdin, RUNS, before), at_most=3)

    yield figure("no project", "PreToolUse", write("src/app.py"), "")
    _begin_project(root)
    with transcript.open("a") as file:
        while file.tell() < TRANSCRIPT_BYTES:
            file.write(_turn(next(numbers)))
    first = seconds([KEEP_CODING, "hook", "PreToolUse"], root, write("src/app.py"))
    yield Figure("hook: once, to count 100 MB of unread transcript", first, "s")

    yield figure("start, the whole brief", "SessionStart", payload(source="compact"), "Active phase")
    yield figure("prompt, nothing new", "UserPromptSubmit", payload(prompt="Go on"), "")
    yield figure("edit, allowed", "PreToolUse", write("src/app.py"), "")
    yield figure("edit, denied", "PreToolUse", write("docs/guide.md"), "deny")
    yield figure("shell command, allowed", "PreToolUse", shell("python -m pytest -q | tail"), "")
    yield figure("operator command, denied", "PreToolUse", shell("cd . && keep-coding pause --yes"), "deny")
    yield figure("shell command that deletes, allowed", "PreToolUse", shell("rm check.py"), "")
    yield figure("after a tool", "PostToolUse", write("src/app.py"), "")
    yield figure("stop, sent back", "Stop", payload(), "block")
    yield figure("stop, allowed", "Stop", payload(status="aborted"), "")
    line = times_startup([KEEP_CODING, "status", "--line"], root, runs=RUNS)
    yield Figure("status --line", line, at_most=3)
    if (log := root / ".git/keep-coding/hook-errors.log").exists():
        raise RuntimeError(log.read_text())


def _turn(number: int) -> str:
    usage = {"input_tokens": 12, "cache_read_input_tokens": 30_000, "output_tokens": 400}
    message = {"id": f"msg_{number}", "content": [{"type": "text", "text": "word " * 300}], "usage": usage}
    records = [{"type": "assistant", "message": message}, {"type": "user", "content": "line\n" * 1000}]
    return "".join(json.dumps(record) + "\n" for record in records)


def _begin_project(root: Path) -> None:
    phases = [
        {
            "id": f"phase-{number}",
            "goal": f"Add function {number} to src/app.py",
            "allowedScope": ["src/**", "tests/**/test_*.py"],
            "acceptanceCommands": ["python check.py"],
        }
        for number in range(PHASES)
    ]
    contract = {"goal": "Add many functions", "deliverables": ["src/app.py"], "doneWhen": ["It imports"]}
    seconds([KEEP_CODING, "init"], root, b"Add many functions")
    seconds(
        [KEEP_CODING, "plan", "save", "-"],
        root,
        json.dumps({"contract": contract, "phases": phases}).encode(),
    )
    with closing(sqlite3.connect(root / ".git/keep-coding/state.db")) as journal, journal:
        insert = "INSERT INTO events (project_id, type, at_ms, data) SELECT id, 'decision_recorded', 0, ? FROM projects"
        journal.executemany(
            insert, ((json.dumps({"title": f"Choice {number}"}),) for number in range(EVENTS))
        )
    seconds([KEEP_CODING, "start"], root)
