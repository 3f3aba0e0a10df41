"""Start a phase, checkpoint it, or stop it honestly."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

from pydantic import Field, StringConstraints, model_validator

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import KeepCodingError, UsageError
from keepcoding.domain.model import Model, in_words
from keepcoding.domain.paths import is_host_settings, is_lock_file
from keepcoding.domain.plan import Explanation, Text
from keepcoding.domain.records import PhaseState, PhaseStatus
from keepcoding.domain.status_report import RequirementLine
from keepcoding.domain.verdicts import GateResult
from keepcoding.ecosystems.javascript.packages import lists_node_packages
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, Reply, operation
from keepcoding.operations.project_access import OptionalPhase, project_of
from keepcoding.system.secrets import rules
from keepcoding.system.secrets.evidence_text import committable

if TYPE_CHECKING:
    from keepcoding.workflow.checkpoint.attempts import CheckpointResult
    from keepcoding.workflow.project.open_project import OpenProject


Assignment = Annotated[
    str,
    StringConstraints(pattern=r"^[^=]+=\s*\S", max_length=2000),
    in_words("It should be PATH[::SYMBOL]=REASON."),
]
Numbered = Annotated[
    str, StringConstraints(pattern=r"^[0-9]{1,6}=\s*\S", max_length=20_000), in_words("It should be N=VALUE.")
]


class StartInput(Model):
    phase: str | None = Field(None, description="A phase id; by default the next ready one.")
    include: list[Text] = Field([], description="Files with uncommitted edits to make part of the phase.")
    reopen: bool = Field(False, description="Work on a completed phase again, even after `complete`.")


class PhaseReply(Reply):
    phase: str
    status: PhaseStatus


class StartReply(PhaseReply):
    goal: str
    allowed_scope: list[str]
    acceptance_commands: list[str]
    left_out: list[str] = Field(
        description="Edits from before the start: not blamed on the phase, not committed."
    )
    included: list[str]
    known_facts: list[str]


class CheckpointInput(Model):
    phase: OptionalPhase = None
    summary: str | None = Field(
        None, max_length=20_000, description="What the phase did; the commit's message."
    )
    dry_run: bool = Field(False, description="Run the gates, commit nothing, and cost no attempt.")
    untested: list[Assignment] = Field(
        [], description="PATH[::SYMBOL]=REASON, for new code that no test can reach."
    )
    prove: list[Numbered] = Field([], description="N=TEST_ID: link doneWhen item N to its test.")
    prove_command: list[Numbered] = Field([], description="N=COMMAND: link it to a command.")
    stale: bool = Field(False, description="Re-verify every stale phase, up to the first that is refused.")


class ErrorInfo(Model):
    code: str
    message: str
    hint: str
    exit_code: int

    @classmethod
    def of(cls, error: KeepCodingError) -> "ErrorInfo":
        return cls(code=error.code, message=error.message, hint=error.hint, exit_code=error.exit_code)


class GatesReply(Reply):
    passed: bool
    commit: str | None
    code_tree: str | None
    gates: list[GateResult]
    error: ErrorInfo | None = Field(
        None, exclude_if=lambda error: error is None, description="Why a gate could not check."
    )

    @property
    def exit_code(self) -> int:
        return 0 if self.passed else self.error.exit_code if self.error else 1


class CheckpointReply(GatesReply):
    phase: str
    status: PhaseStatus
    dry_run: bool
    attempts: int
    max_attempts: int
    changed_files: list[str]
    reverified: list[str] = Field([], description="The other phases whose commands passed again.")
    linked: list[RequirementLine] = Field([], description="The requirements that this call linked to a test.")
    reverification_required: dict[str, str | None] = Field(
        {}, description="Always empty, since a checkpoint re-verifies the phases that it reaches."
    )


class RequestInput(Model):
    phase: OptionalPhase = None
    scope: list[Text] = Field([], max_length=100, description="Globs to add to the phase's scope.")
    question: Text | None = None
    reason: str = Field("", max_length=20_000)

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if bool(self.scope) == bool(self.question):
            raise ValueError("Give either a scope or a question.")
        if self.scope and not self.reason.strip():
            raise ValueError("A request for scope needs a reason.")
        return self


class RequestReply(Reply):
    id: str
    phase: str | None
    prompt: str


class BlockInput(Model):
    phase: OptionalPhase = None
    reason: Explanation


_Reply = TypeVar("_Reply", bound=GatesReply)
_MAX_PATHS = 200


def gates_reply(kind: type[_Reply], result: "CheckpointResult", next_step: str, **more: Any) -> _Reply:
    error, attempt = result.gates.error, result.attempt
    return kind(
        passed=result.gates.passed,
        commit=attempt.commit if attempt else None,
        code_tree=attempt.code_tree if attempt else None,
        gates=result.gates.gates,
        error=ErrorInfo.of(error) if error else None,
        next_step=error.hint if error else next_step,
        **more,
    )


def _step_after(result: "CheckpointResult", phase: PhaseState, dry_run: bool) -> str | None:
    """Where the attempt cost nothing, the phase's status does not show that it was refused."""
    again = f'`keep-coding checkpoint {phase.id} -m "SUMMARY"`'
    if result.gates.passed:
        return f"The gates pass. Run {again} to commit." if dry_run else None
    if (
        phase.blocked
        or phase.status is PhaseStatus.AWAITING_APPROVAL
        or (result.attempt and result.attempt.counted)
    ):
        return None
    if result.gates.found(FindingCode.APPROVAL_NEEDED):
        return f"Run {again}, which asks the operator."
    return f"Settle what the gates found, then run {again}. This cost no attempt."


def _before_going_on(call: Call, result: "CheckpointResult") -> Iterator[str]:
    """Yield what a landing leaves to do in the main work tree."""
    if not (result.landed_in and result.attempt):
        return
    if not call.directory.exists():
        yield f"This worktree has been removed, so go back to {result.landed_in}."
    if any(lists_node_packages(path) or is_lock_file(path) for path in result.attempt.changed_files):
        yield f"Packages that were installed in the worktree do not land: install them in {result.landed_in}."


def _what_was_kept(result: "CheckpointResult") -> Iterator[str]:
    if result.kept_worktree:
        yield f"{result.kept_worktree} was kept, as it holds files that no commit has."
    if result.rescued:
        yield f"Tell the operator: edits of theirs are gone, and saved as {result.rescued}"


def reasons_by_target(untested: list[str], repo: Repository) -> dict[str, str]:
    pairs = (each.partition("=") for each in untested)
    return {
        target.strip().removeprefix("./"): committable(why.strip(), repo.root) for target, _, why in pairs
    }


def _link_requirements(project: "OpenProject", request: CheckpointInput) -> Iterator[RequirementLine]:
    from keepcoding.workflow.checkpoint.requirements import prove

    for number, _, test in (each.partition("=") for each in request.prove):
        yield RequirementLine.of(int(number), prove(project, int(number), test.strip(), None))
    for number, _, command in (each.partition("=") for each in request.prove_command):
        yield RequirementLine.of(int(number), prove(project, int(number), None, command.strip()))


@operation()
def start(call: Call, request: StartInput) -> StartReply:
    """Start a phase. From now on, changes must stay inside its scope."""
    from keepcoding.workflow.phases.start import path_from_root, start_phase

    with project_of(call) as project:
        here = call.directory.resolve()
        include = [path_from_root(project.repo, here, path) for path in request.include]
        phase = start_phase(project, request.phase, include, request.reopen)
        with project.read() as records:
            drafts, hints, next_step = records.project.draft_files, records.project.hints, records.next_step()
    left_out, included = (phase.baseline.left_out, phase.baseline.included) if phase.baseline else ([], [])
    return StartReply(
        phase=phase.id,
        status=phase.status,
        goal=phase.spec.goal,
        allowed_scope=phase.spec.allowed_scope,
        acceptance_commands=phase.spec.acceptance_commands,
        left_out=[path for path in left_out if path not in drafts and not is_host_settings(path)][
            :_MAX_PATHS
        ],
        included=included[:_MAX_PATHS],
        known_facts=[*hints.get("knowledge", []), *hints.get("stale", [])],
        next_step=next_step,
    )


@operation()
def checkpoint(call: Call, request: CheckpointInput) -> CheckpointReply:
    """Run the gates on the phase's change and, if all pass, commit it with its evidence."""
    rules.load_in_background()  # while the imports below run
    from keepcoding.workflow.checkpoint import main as checkpointing
    from keepcoding.workflow.knowledge.playbook import learn_from

    with project_of(call) as project:
        if request.stale and (request.phase or request.dry_run):
            raise UsageError("usage", "--stale takes no phase, and no --dry-run.", "Leave one of them out.")
        linked = list(_link_requirements(project, request))
        untested = reasons_by_target(request.untested, project.repo)
        *earlier, result = (
            checkpointing.reverify_stale(project)
            if request.stale
            else [
                checkpointing.checkpoint(project, request.phase, request.summary, request.dry_run, untested)
            ]
        )
        learn_from(project)
        with project.read() as records:
            phase, next_step = records.phase(result.phase_id or ""), records.next_step()
    next_step = " ".join([*_before_going_on(call, result), next_step, *_what_was_kept(result)])
    return gates_reply(
        CheckpointReply,
        result,
        _step_after(result, phase, request.dry_run) or next_step,
        phase=phase.id,
        status=phase.status,
        dry_run=request.dry_run,
        reverified=[*(each.phase_id for each in earlier), *result.reverified],
        linked=linked,
        attempts=phase.attempts,
        max_attempts=phase.spec.max_attempts,
        changed_files=result.attempt.changed_files[:_MAX_PATHS] if result.attempt else [],
    )


@operation()
def request(call: Call, request: RequestInput) -> RequestReply:
    """Ask the operator for more scope, or a question. The phase waits; its attempts stay."""
    from keepcoding.workflow.phases import requests

    with project_of(call) as project:
        approval = requests.request(
            project, request.phase, request.scope, request.question, request.reason.strip()
        )
        return RequestReply(
            id=approval.id, phase=approval.phase_id, prompt=approval.prompt, next_step=project.next_step()
        )


@operation()
def block(call: Call, request: BlockInput) -> PhaseReply:
    """Say honestly that the phase cannot be done as planned. The work so far stays."""
    from keepcoding.workflow.phases import requests

    with project_of(call) as project:
        phase = requests.block(project, request.phase, request.reason)
        return PhaseReply(phase=phase.id, status=phase.status, next_step=project.next_step())
