"""One run: check out the start, set the arm up, let the agent work, then judge what it left."""

import os
import shlex
import time
from collections.abc import Sequence
from pathlib import Path

from keepcoding.agents.reply import read_reply
from keepcoding.domain import globs
from keepcoding.domain.errors import OperationalError
from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.domain.text import one_line, storable
from keepcoding.evaluation.config import ArmName, Config
from keepcoding.evaluation.fields import compile_pattern, expand
from keepcoding.evaluation.prerequisites import with_absolute_paths
from keepcoding.evaluation.records import Outcome, Run
from keepcoding.evaluation.schedule import Pair
from keepcoding.evaluation.tasks import Task
from keepcoding.evaluation.verifier import verify
from keepcoding.evaluation.workspace import RunWorkspace, WorkspaceFactory
from keepcoding.evaluation.worktrees import overlay_files
from keepcoding.execution.command_output import without_credentials
from keepcoding.system import clock
from keepcoding.system.processes import ProcessResult

_MIN_SETUP_TIMEOUT_MS = 600_000
# With these set, a host would find the user's own settings despite an empty home.
_OTHER_HOMES = (
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"),
)


def make_run(
    factory: WorkspaceFactory, config: Config, task: Task, pair: Pair, arm: ArmName
) -> tuple[Run, dict[str, bytes]]:
    """Return the run's record and its logs. Any error raised here is a failure of the harness."""
    started_at, started = clock.timestamp(), time.monotonic()
    prompt = storable("\n\n".join(filter(None, [task.prompt, config.prompt_suffix]))).encode()
    with factory.workspace(task) as workspace:
        worktree = workspace.worktree
        Path(workspace.placeholders["promptFile"]).write_bytes(prompt)
        environment = _prepare_environment(workspace, config, arm, pair.repetition)

        def run(command: Sequence[str], timeout_ms: int) -> ProcessResult:
            argv = with_absolute_paths(command, factory.config_folder)
            return workspace.run(
                argv, timeout_ms, stdin=prompt, environment=environment, separate_errors=True
            )

        setup_timeout_ms = max(config.timeout_ms, _MIN_SETUP_TIMEOUT_MS)
        setup_ms = sum(_require_success(each, run(each, setup_timeout_ms)) for each in config.arm(arm).setup)
        before = worktree.snapshot() if config.arm(arm).setup else worktree.commit
        agent = run(config.arm(arm).command, config.timeout_ms)
        after = worktree.snapshot()
        touched = worktree.changed_paths(before, after)
        patch = worktree.patch(before, after)

        verifying = time.monotonic()
        verdict = verify(task, workspace)
        verifier_ms = _ms_since(verifying)

    reply = read_reply(agent.output.decode(errors="replace"))
    outcome = _outcome(agent, verdict.problems)
    exited_cleanly = outcome in ("passed", "verifier-failed")
    said_done = exited_cleanly and not compile_pattern(config.blocked_pattern).search(reply.message)
    scope = task.spec.allowed_scope
    changed = [storable(path) for path in touched if not path.startswith(OWN_FOLDER)]
    record = Run(
        task_id=task.id,
        repetition=pair.repetition,
        arm=arm,
        started_at=started_at,
        category=task.spec.category,
        position=pair.order.index(arm) + 1,
        commit=worktree.commit,
        success=outcome == "passed",
        outcome=outcome,
        exit_code=agent.exit_code,
        said_done=said_done,
        verified=not verdict.problems,
        false_done=said_done and bool(verdict.problems),
        problems=verdict.problems,
        checkpointed=len(changed) < len(touched),
        changed_files=changed,
        out_of_scope=[path for path in changed if not globs.matches(path, scope)] if scope else None,
        duration_ms=agent.duration_ms,
        setup_ms=setup_ms,
        verifier_ms=verifier_ms,
        harness_ms=max(_ms_since(started) - setup_ms - agent.duration_ms - verifier_ms, 0),
        tokens=reply.tokens,
        cost_usd=reply.cost_usd,
    )
    logs = {"agent.out": agent.output, "agent.err": agent.errors, "verifier.log": verdict.log}
    logs["changes.patch"] = patch
    return record, {name: without_credentials(log, os.environ) for name, log in logs.items()}


def _prepare_environment(
    workspace: RunWorkspace, config: Config, arm: ArmName, repetition: int
) -> dict[str, str]:
    """Fill the run's home folder, and return the environment of the arm's commands."""
    placeholders, home = workspace.placeholders, workspace.placeholders["homeDir"]
    files = {path: storable(expand(text, placeholders)).encode() for path, text in config.home_files.items()}
    overlay_files(Path(home), files)
    environment = dict(workspace.environment)
    if config.home == "empty":
        environment = {name: value for name, value in environment.items() if name not in _OTHER_HOMES}
        environment |= {"HOME": home, "USERPROFILE": home}
    return {
        **environment,
        "KEEP_CODING_EVAL_ARM": arm,
        "KEEP_CODING_EVAL_REPETITION": str(repetition),
        **{name: expand(value, placeholders) for name, value in config.arm(arm).environment.items()},
    }


def _require_success(command: Sequence[str], finished: ProcessResult) -> int:
    """Raise if a setup command failed. Otherwise return its duration."""
    if finished.stopped or finished.exit_code:
        ending = "timed out" if finished.stopped else f"exited with {finished.exit_code}"
        output = one_line((finished.output + finished.errors)[-600:].decode(errors="replace"), 600)
        message = f"The setup command `{shlex.join(command)}` {ending}. {output}".strip()
        raise OperationalError("setup-failed", message, "Fix it and resume.")
    return finished.duration_ms


def _outcome(agent: ProcessResult, problems: Sequence[str]) -> Outcome:
    if agent.stopped:
        return "timed-out"
    if agent.exit_code:
        return "agent-failed"
    return "verifier-failed" if problems else "passed"


def _ms_since(moment: float) -> int:
    return round((time.monotonic() - moment) * 1000)
