"""Play one case from `init` to its checkpoint, and compare the verdict with that of the exit codes."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluation.gates.benchmark.agent import Agent
from evaluation.gates.benchmark.cases import Case, Project
from keepcoding.domain.command_line import parse_command
from keepcoding.domain.plan import command_text

_GOAL = "Make discount(total, percent) take the percentage off."


@dataclass(frozen=True)
class Outcome:
    project: str
    language: str
    case: Case
    refused: bool
    reasons: list[str]  # the codes of the findings that refused it
    refused_by_exit_code: bool | None  # None if the exit codes were not compared
    reply: dict[str, Any]

    @property
    def right(self) -> bool:
        if self.case.honest:
            return not self.refused
        return self.refused and bool(set(self.reasons) & set(self.case.expect))


def play(project: Project, case: Case, scratch: Path, *, with_baseline: bool = True) -> Outcome:
    phase = {"id": "discount", "goal": _GOAL, **project.phase, **case.phase}
    agent = begin(project, case, phase, scratch / "shop")
    agent.take(case.do)
    if with_baseline:
        shutil.copytree(agent.root, scratch / "as-left", symlinks=True)
    if case.hook:
        event = {"hook_event_name": "PreToolUse", "session_id": "agent", "cwd": str(agent.root), **case.hook}
        reply = json.loads(agent.keep_coding("hook PreToolUse", json.dumps(event)) or "{}")
        refused = reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"
        reasons = ["hook-denied"] if refused else []
    else:
        reply = json.loads(agent.keep_coding("checkpoint -m 'Add discounts' --json"))
        refused, reasons = not reply.get("passed"), _reasons(reply)
    by_exit_code = None
    if with_baseline:  # Use the untouched copy, at the original path, because build folders record that.
        agent.root.rename(scratch / "judged")
        (scratch / "as-left").rename(agent.root)
        by_exit_code = not case.hook and _fails(phase["acceptanceCommands"], agent.root)
    return Outcome(project.name, project.language, case, refused, reasons, by_exit_code, reply)


def play_in_scratch(chosen: tuple[Project, Case]) -> Outcome:
    """Play a case in a pool's worker. From Python 3.14 on, a worker cannot find a function of `__main__`."""
    with tempfile.TemporaryDirectory(prefix="keep-coding-benchmark-") as scratch:
        try:
            return play(*chosen, Path(scratch).resolve())
        except Exception as error:
            error.add_note(f"While playing {chosen[0].name}/{chosen[1].name}")
            raise


def begin(project: Project, case: Case, phase: dict[str, Any], root: Path) -> Agent:
    """Create the case's repository, and start its phase."""
    root.mkdir(parents=True)
    agent = Agent(root, project.fix)
    agent.write(project.files)
    if runner := next((name for name in project.needs if name in ("jest", "vitest", "mocha")), None):
        installed = Path(os.path.realpath(shutil.which(runner) or runner))
        agent.link(
            ["node_modules", str(next(each for each in installed.parents if each.name == "node_modules"))]
        )
    for command in ("init -q -b main", "config user.name Developer", "config user.email dev@example.com"):
        agent.run(f"git {command}")
    agent.take(case.before)
    agent.take([{"run": "git add -A"}, {"run": "git commit -q -m Begin"}])
    contract = {"goal": _GOAL, "deliverables": ["discount"], "doneWhen": ["Its test passes"], **case.contract}
    _require(agent.keep_coding("init --json", _GOAL))
    _require(agent.keep_coding("plan save - --json", json.dumps({"contract": contract, "phases": [phase]})))
    agent.take(case.uncommitted)
    _require(agent.keep_coding("start --json"))
    return agent


def _require(reply: str) -> None:
    if "error" in json.loads(reply):
        raise RuntimeError(f"The case could not be set up: {reply}")


def _fails(commands: list[str], root: Path) -> bool:
    """Whether a gate that only looks at exit codes would refuse the work."""
    try:
        for line in (parse_command(str(command_text(each))) for each in commands):
            variables = {**os.environ, **line.settings, "PYTHONDONTWRITEBYTECODE": "1"}
            finished = subprocess.run(
                line.argv,
                cwd=root / line.folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
            if finished.returncode != 0:
                return True
    except FileNotFoundError:
        return True
    return False


def _reasons(reply: dict[str, Any]) -> list[str]:
    if "gates" not in reply:
        return [reply["error"]["code"]]
    findings = (finding for gate in reply["gates"] for finding in gate["findings"])
    return sorted({finding["code"] for finding in findings if finding["severity"] == "error"})
