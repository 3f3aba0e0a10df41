"""Run a command that belongs to no phase, under the same policy as those that do."""

from collections.abc import Callable, Mapping
from pathlib import Path

from keepcoding.domain.plan import DEFAULT_TIMEOUT_MS
from keepcoding.domain.verdicts import CommandRun
from keepcoding.execution.executor import CommandExecutor, Job
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import snapshot


def run_outside_phase(
    repo: Repository,
    command: str,
    purpose: str,
    *,
    env: Mapping[str, str] | None = None,
    writable: tuple[Path, ...] = (),
    allowed_commands: tuple[str, ...] | None = None,
    report: Callable[[str], None] = lambda message: None,
    timeout_ms: int = DEFAULT_TIMEOUT_MS,
) -> CommandRun:
    """Run the command in the work tree as it is. This needs no project and no journal."""
    executor = CommandExecutor(repo, allowed_commands=allowed_commands, report=report)
    job = Job(command, purpose, repo.root, snapshot(repo), timeout_ms, env=env or {}, writable=writable)
    return executor.run(job)
