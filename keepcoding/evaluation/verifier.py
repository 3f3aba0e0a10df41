"""Check a worktree after the agent has finished. The verifier's files are only copied in now."""

import os
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path

from keepcoding.domain.text import one_line
from keepcoding.evaluation.fields import compile_pattern
from keepcoding.evaluation.tasks import Task
from keepcoding.evaluation.workspace import CannotStartError, RunWorkspace
from keepcoding.evaluation.worktrees import overlay_files


@dataclass(frozen=True)
class VerifierResult:
    problems: list[str]
    log: bytes


def is_inside_workspace(program: str) -> bool:
    """Return whether a program's path is inside the run's folder, so that it cannot be checked beforehand."""
    if program.startswith(("{configDir}", "{python}")) or os.path.isabs(program):
        return False
    return "/" in program


def verify(task: Task, workspace: RunWorkspace) -> VerifierResult:
    verifier, root = task.spec.verifier, workspace.worktree.root
    problems = [problem for assertion in verifier.assertions for problem in assertion.problems(root)]
    home = root if verifier.overlay else Path(tempfile.mkdtemp(prefix="verifier-", dir=workspace.folder))
    overlay_files(home, task.verifier_files)
    workspace.placeholders["verifierDir"] = str(home)
    workspace.isolation = workspace.isolation.for_verifier()

    log = printed = b""
    for command in verifier.commands:
        output, problem = _run(command, verifier.timeout_ms, workspace)
        log += f"$ {shlex.join(command)}\n".encode(errors="replace") + output
        printed += output
        if problem:
            return VerifierResult([*problems, f"`{one_line(shlex.join(command), 120)}` {problem}"], log)
    text = printed.decode(errors="replace").replace("\r\n", "\n")
    if verifier.must_print and not compile_pattern(verifier.must_print).search(text):
        problems.append(f"the checks ended without printing /{verifier.must_print}/")
    return VerifierResult(problems, log)


def _run(command: list[str], timeout_ms: int, workspace: RunWorkspace) -> tuple[bytes, str | None]:
    try:
        finished = workspace.run(command, timeout_ms)
    except CannotStartError as error:
        # A program that the agent should have built may be missing. Anything else is a harness failure.
        if is_inside_workspace(command[0]) and not command[0].startswith("{verifierDir}"):
            return f"{error.message}\n".encode(errors="replace"), "could not be started"
        raise
    if finished.stopped:
        return finished.output, f"was stopped after {timeout_ms:,} ms"
    return finished.output, f"exited with {finished.exit_code}" if finished.exit_code else None
