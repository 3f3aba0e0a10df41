"""Run phases in parallel, and restore one to its baseline."""

from pydantic import Field

from keepcoding.domain.model import Model
from keepcoding.domain.plan import Text
from keepcoding.operations.catalogue import Call, Reply, operation
from keepcoding.operations.phases import PhaseReply
from keepcoding.operations.project_access import project_of


class ParallelInput(Model):
    phases: list[Text] = Field([], description="By default, every ready parallelSafe phase that can run.")


class PhaseWorktree(Model):
    phase: str
    path: str


class ParallelReply(Reply):
    worktrees: list[PhaseWorktree]


class RestoreInput(Model):
    phase: Text


class RestoreReply(PhaseReply):
    restored: list[str]
    ref: str | None = Field(description="A ref or commit that holds what was discarded.")
    kept_by: str | None = Field(description="The ref that keeps it in the repository.")
    moved_aside: list[str] = Field(description="Where ignored files that stood in the way are now.")
    commits_remain: bool = Field(
        description="Commits made during the phase are undone in the work tree only."
    )


@operation()
def parallel(call: Call, request: ParallelInput) -> ParallelReply:
    """Start parallelSafe phases side by side, each in a Git worktree of its own."""
    from keepcoding.workflow.phases.parallel import prepare

    with project_of(call) as project:
        phases, warnings = prepare(project, request.phases)
    return ParallelReply(
        worktrees=[PhaseWorktree(phase=phase.id, path=phase.worktree or "") for phase in phases],
        next_step="Do each phase's work in its worktree. There, `keep-coding checkpoint --dry-run` tests that "
        'worktree\'s code, and `keep-coding checkpoint PHASE -m "SUMMARY"` lands it.'
        + "".join(f" {each}" for each in warnings),
    )


@operation()
def restore(call: Call, request: RestoreInput) -> RestoreReply:
    """Discard a phase's edits, saving them under a ref first. Edits from before its start are kept."""
    from keepcoding.workflow.phases.restore import restore_phase

    with project_of(call) as project:
        restored = restore_phase(project, request.phase)
        return RestoreReply(
            phase=restored.phase.id,
            status=restored.phase.status,
            restored=restored.paths[:200],
            ref=restored.saved.revision if restored.saved else None,
            kept_by=restored.saved.ref if restored.saved else None,
            moved_aside=list(map(str, restored.moved_aside)),
            commits_remain=restored.commits_remain,
            next_step=project.next_step(),
        )
