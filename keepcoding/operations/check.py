"""Judge a branch or a pull request, with no project."""

import os
from typing import Annotated, Literal

from pydantic import Field

from keepcoding.domain import globs
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import UsageError
from keepcoding.domain.model import Model
from keepcoding.domain.plan import AnyCase, Text
from keepcoding.domain.plan_rules import scope_problem
from keepcoding.domain.text import counted, one_line
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, operation
from keepcoding.operations.phases import Assignment, ErrorInfo, GatesReply, reasons_by_target

_NEXT_STEPS = {
    FindingCode.NOTHING_CHANGED: "To check earlier commits, name a base: `keep-coding check --base HEAD~1`.",
    FindingCode.COMMAND_TIMEOUT: "If the command only needs longer, pass `--timeout SECONDS`.",
}


class CheckInput(Model):
    base: str | None = Field(
        None, pattern=r"^[^\x00]+$", description="What to compare with; by default, the default branch."
    )
    commands: list[Text] = Field([], description="A command that tests or lints; by default, those found.")
    kind: Annotated[Literal["code", "maintenance", "tests", "non-code"] | None, AnyCase] = Field(
        None, description="code, maintenance, tests or non-code; by default, inferred from the changed files."
    )
    rewrites_tests: list[Text] = Field([], description="A test, or a check's file, that is meant to change.")
    untested: list[Assignment] = Field([], description="New code that no test can reach, and why.")
    timeout: int | None = Field(None, gt=0, le=86_400, description="The seconds that each command may take.")


class CheckReply(GatesReply):
    phase: None = None
    base: str = Field(description="The commit that the branch was compared with.")
    base_name: str
    kind: str
    commands: list[str]
    changed_files: list[str]

    @property
    def verdict(self) -> str:
        if not self.changed_files:
            return "Nothing to check"
        return "Passed" if self.passed else "Could not check" if self.error else "Refused"

    @property
    def summary(self) -> str:
        files = f"{counted(len(self.changed_files), 'file')} changed since {self.base_name} ({self.base[:7]})"
        commands = ", ".join(f"`{each}`" for each in self.commands) or "no command"
        return (
            f"{files}, judged as `{self.kind}` work with {commands}." if self.changed_files else f"{files}."
        )


@operation()
def check(call: Call, request: CheckInput) -> CheckReply:
    """Judge this branch and its uncommitted work by the gates. It needs no init, and changes nothing."""
    from keepcoding.workflow.check.main import CheckOptions, check_branch
    from keepcoding.workflow.check.wording import reworded, reworded_gate

    repo = Repository.at(call.directory)
    options = CheckOptions(
        base=request.base,
        commands=request.commands,
        kind=request.kind,
        rewrites_tests=[_from_root(name, call, repo) for name in request.rewrites_tests],
        untested=reasons_by_target(request.untested, repo),
        timeout_ms=request.timeout and request.timeout * 1000,
    )
    base, candidate, phase, gates = check_branch(repo, options, call.allowed_commands, call.report)
    error = gates.error and ErrorInfo(
        code=gates.error.code,
        message=reworded(gates.error.message),
        hint=reworded(gates.error.hint),
        exit_code=gates.error.exit_code,
    )
    steps = (step for code, step in _NEXT_STEPS.items() if gates.found(code))
    return CheckReply(
        passed=gates.passed,
        commit=None,
        code_tree=candidate.code_tree,
        gates=list(map(reworded_gate, gates.gates)),
        error=error,
        next_step=error.hint if error else next(steps, ""),
        base=base.commit,
        base_name=base.name,
        kind=phase.verification_kind,
        commands=phase.acceptance_commands,
        changed_files=candidate.changed_files,
    )


def _from_root(name: str, call: Call, repo: Repository) -> str:
    """A file may be named from the current folder, as a shell completes it, or from the root."""
    file = call.directory.resolve() / name
    path = os.path.relpath(file, repo.root) if os.path.lexists(file) else name
    if problem := scope_problem(path):
        raise UsageError("usage", f"`{one_line(name)}` cannot be declared.", problem)
    return globs.normalise(path)
