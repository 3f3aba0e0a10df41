import json
import os
import shlex
import sys

import pytest

from keepcoding.system.notifications import show_on_desktop
from tests.hooked import begin, phase

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in programs are sh scripts")


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """Stand-ins for each platform's notification program, which write their arguments to the returned file."""
    for name in ("notify-send", "osascript", "powershell"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$* [$KEEP_CODING_MESSAGE]" >> {tmp_path}/shown\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("KEEP_CODING_DESKTOP_NOTIFICATIONS")
    return tmp_path / "shown"


def test_the_operator_is_told_once_when_the_job_waits_is_blocked_or_completes(repo, desktop, tmp_path):
    lines = [repo.cli("status", "--line").out]
    begin(repo, phase(requiresApproval=True, maxAttempts=1))
    repo.ok("policy", "notify", shlex.join(["tee", "-a", str(tmp_path / "told")]), "--yes")
    repo.write({"src/app.py": "STATE = 'not yet'\n"})
    repo.cli("checkpoint", "-m", "Too early")
    lines.append(repo.cli("status", "--line").out)
    repo.ok("unblock", "--yes")
    repo.write({"src/app.py": "STATE = 'ready'\n"})
    repo.cli("checkpoint", "-m", "Ready")
    lines.append(repo.cli("-C", "src", "status", "--line").out)
    repo.ok("approve", "--yes")
    repo.cli("checkpoint", "-m", "Ready")
    repo.ok("complete")
    lines.append(repo.cli("status", "--line").out)

    told = [json.loads(line) for line in (tmp_path / "told").read_text().splitlines()]
    assert [each["event"] for each in told] == ["blocked", "waiting", "complete"]
    assert told[2] == {"event": "complete", "message": "Make the app ready", "root": str(repo.root)}
    assert ["repo is blocked build" in line for line in desktop.read_text().splitlines()] == [
        True,
        False,
        False,
    ]
    assert lines[0] == "\n"
    assert lines[1].startswith("Keep Coding: blocked · 0/1 phases")
    assert lines[2].endswith("1 request for you\n")
    assert lines[3] == "Keep Coding: completed · 1/1 phases\n"


def test_a_broken_notification_command_does_not_fail_the_work(repo):
    begin(repo).ok("policy", "notify", "no-such-program", "--yes")
    assert repo.ok("block", "--reason", "The service is down")["status"] == "BLOCKED"


@pytest.mark.parametrize(
    ("platform", "ending"),
    [
        ("linux", '-- Title &lt;b&gt;" $(id)'),
        ("darwin", 'end run Title <b>" $(id)'),
        ("win32", "::new($toast))"),
    ],
)
def test_the_message_stays_text_on_each_desktop(desktop, monkeypatch, platform, ending):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        show_on_desktop("Title", '<b>" $(id)')
    assert desktop.read_text().endswith(f'{ending} [<b>" $(id)]\n')
