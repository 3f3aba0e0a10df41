"""Check the proof in a clone, and carry on from it."""

from pydantic import Field

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, Caller, Reply, operation
from keepcoding.workflow.verify.report import Verification

_NOT_RUN = {"missing-program", "missing-folder", "policy-denied", "variable-removed"}
_REPLAY_FAILED = {
    FindingCode.REPLAY_FAILED,
    FindingCode.NO_TEST_REPORT,
    FindingCode.FAILURES_HIDDEN,
    FindingCode.NO_TESTS_RAN,
}


class VerifyRequest(Model):
    replay: bool = Field(False, description="Run the recorded commands again on HEAD, under your policy.")
    since: str | None = Field(None, description="Only the checkpoints that this revision does not have.")


class VerifyReply(Verification, Reply):
    @property
    def exit_code(self) -> int:
        return 0 if self.passed else 3 if self.error_codes == {"missing-program"} else 1


class AdoptRequest(Model):
    project: str | None = Field(None, description="By default, the project of the latest checkpoint.")


class ConfirmedAdoption(AdoptRequest):
    head: str = Field(description="The commit whose commands the operator has seen.")


class AdoptionPreview(Reply):
    project: str
    goal: str
    head: str
    receipts: int
    commands: list[str] = Field(description="What checkpoints will run on this machine, under its policy.")
    code_differs: bool = Field(description="Whether the code at HEAD has changed since the last checkpoint.")
    other_projects: list[str] = Field(description="Other unfinished projects at HEAD.")


class AdoptionReply(AdoptionPreview):
    adopted: int = Field(description="The checkpoints that the journal did not have.")
    replaced_amendments: list[str] = Field(
        description="The reasons of local ones that tracked ones replaced."
    )


@operation()
def verify(call: Call, request: VerifyRequest) -> VerifyReply:
    """Check every receipt against its evidence, plan and code tree. It needs no journal."""
    from keepcoding.workflow.verify import verification

    repo = Repository.at(call.directory)
    found = verification.verify(
        repo,
        since=request.since,
        replay=request.replay,
        allowed_commands=call.allowed_commands,
        report=call.report,
    )
    return VerifyReply(**dict(found), next_step=_next_step(found))


@operation(read_only=True)
def adopt_preview(call: Call, request: AdoptRequest) -> AdoptionPreview:
    """Show the project that the operator could adopt in this clone, and the commands that it would trust."""
    from keepcoding.workflow.verify.adopt import tracked_project

    summary = tracked_project(Repository.at(call.directory), request.project).summary()
    return AdoptionPreview(**summary, next_step="The operator runs `keep-coding adopt`.")


@operation(caller=Caller.OPERATOR)
def adopt(call: Call, request: ConfirmedAdoption) -> AdoptionReply:
    """Rebuild the journal from the tracked files, and trust the commands of their plan."""
    from keepcoding.workflow.verify import adopt as adopting

    repo = Repository.at(call.directory)
    tracked = adopting.tracked_project(repo, request.project)
    if tracked.head != request.head:
        raise RefusedError("head-moved", "HEAD has moved since the commands were shown.", "Adopt again.")
    adoption, next_step = adopting.adopt(repo, tracked)
    return AdoptionReply(
        **tracked.summary(),
        adopted=adoption.checkpoints,
        replaced_amendments=[version.reason for version in adoption.replaced_plans],
        next_step=next_step,
    )


def _next_step(found: Verification) -> str:
    codes = found.error_codes
    if not codes:
        if found.replayed is None:
            return "To check that the code passes, run `keep-coding verify --replay`."
        if not found.replayed:
            return "No command was left to replay, so review the code yourself."
        return (
            "Review the changes that have no receipt." if found.unverified else "Nothing; HEAD is verified."
        )
    if codes == {FindingCode.NO_RECEIPTS}:
        return "Switch to a branch that has checkpoints, or begin a project with `keep-coding init`."
    problems = codes - {FindingCode.UNVERIFIED_CHANGE}
    if not problems:
        return "Run the recorded commands on this code with `keep-coding verify --replay`."
    if problems == {FindingCode.RULES_NOT_MET}:
        return "Run `keep-coding complete`, which applies the team's rules, or have the operator review these changes."
    if "variable-removed" in problems:
        return "Pass or deny the variables that are named above, then replay again."
    if problems <= _NOT_RUN:
        return "Install or allow what could not run, then replay again."
    if problems <= _NOT_RUN | _REPLAY_FAILED:
        return "The recorded commands do not pass on HEAD. Install what its tests need, or else fix the code."
    return "Do not trust these checkpoints. `git log -- FILE` and `git diff HEAD` show who changed the proof."
