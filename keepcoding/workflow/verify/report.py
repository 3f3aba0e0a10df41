"""These models hold what `verify` found."""

from pydantic import Field

from keepcoding.domain.model import Model
from keepcoding.domain.verdicts import Finding


class CheckpointReport(Model):
    phase: str | None = Field(description="None for the run that completed a project.")
    passed: bool
    findings: list[Finding]
    project: str
    receipt: str
    kind: str | None
    code_tree: str | None
    commit: str | None = Field(
        description="The commit that holds exactly its code tree, if the clone has it."
    )


class ReplayedCommand(Model):
    command: str
    passed: bool
    exit_code: int | None = Field(description="None where it did not run.")
    duration_ms: int


class Verification(Model):
    passed: bool
    head: str | None
    checkpoints: list[CheckpointReport] = Field([], description="Oldest first.")
    findings: list[Finding] = Field([], description="Those that belong to no one checkpoint.")
    unverified: list[str] = Field([], description="Changes at HEAD that have no receipt.")
    replayed: list[ReplayedCommand] | None = Field(None, description="None where there was no replay.")
    removed_variables: list[str] = Field(
        [], description="The variables that are set here and that the replay removed."
    )

    @property
    def error_codes(self) -> set[str]:
        findings = [*self.findings, *(each for report in self.checkpoints for each in report.findings)]
        return {finding.code for finding in findings if finding.severity == "error"}
