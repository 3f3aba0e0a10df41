"""A gate is a function from a `GateContext` to a `Verdict`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from keepcoding.domain import globs
from keepcoding.domain.plan import Contract, Phase
from keepcoding.domain.proof import PhaseProof, Requirement
from keepcoding.domain.receipt import sha256
from keepcoding.domain.records import Approval, Assumption, Baseline, Correction
from keepcoding.domain.spending import Meter
from keepcoding.domain.team_rules import TeamRules
from keepcoding.domain.verdicts import AFTER, BEFORE, CommandRun, Finding, Outcome
from keepcoding.execution.executor import CommandExecutor, Job
from keepcoding.gates.candidate import Candidate
from keepcoding.gates.workspace import Workspace
from keepcoding.git.repository import Change, Repository

if TYPE_CHECKING:
    from keepcoding.gates.suites.suite_runs import SuiteRuns


@dataclass(frozen=True)
class PhaseHistory:
    """What the journal knew when the checkpoint began."""

    reverifying: bool = False  # the phase has passed before, so it need not change anything
    completing: bool = False  # the last run, of `complete`: the phase is a stand-in for the whole project
    phase_commands: Sequence[str] = ()  # when completing: the acceptance commands of every phase
    late_commits: Sequence[Change] = ()  # when completing: what was committed here outside any phase
    # When completing: the short id that each file had in its last checkpoint, or None if that deleted it.
    checkpointed_blobs: Mapping[str, str | None] = field(default_factory=dict)
    late_edits: frozenset[str] = frozenset()  # when completing: the phases' files edited since, uncommitted
    tree_before_project: str | None = None  # when completing: the code before the first phase
    request: str = ""  # the user's own words
    requirements: Sequence[Requirement] = ()
    passed_phases: Sequence[Phase] = ()  # those that a change may reach; when completing, those in doubt
    files_by_phase: Mapping[str, set[str]] = field(default_factory=dict)
    approved_files: frozenset[str] = frozenset()  # those of the phases that needed approval
    rules: TeamRules = field(default_factory=TeamRules)
    meters: Sequence[Meter] = ()
    approvals: Sequence[Approval] = ()
    waived: frozenset[str] = frozenset()
    assumptions: Sequence[Assumption] = ()  # the phase's and the whole project's, open or closed
    corrections: Sequence[Correction] = ()  # those that confine the phase
    earlier_runs: Sequence[CommandRun] = ()  # of the previous attempt


@dataclass(frozen=True)
class CheckpointRequest:
    """What is being checkpointed: a phase or, at completion, a stand-in phase for the whole project."""

    contract: Contract
    phase: Phase
    summary: str
    history: PhaseHistory
    baseline: Baseline
    repo: Repository  # the work tree that holds the edits
    home: Repository  # the work tree that has the branch checked out
    commit_message: str = ""
    draft_files: Sequence[str] = ()
    dry_run: bool = False
    untested: Mapping[str, str] = field(default_factory=dict)  # the reason, by PATH or PATH::SYMBOL
    fallback_message: str | None = None  # for a commit-msg hook that refuses the first

    @property
    def phase_id(self) -> str | None:
        return None if self.history.completing else self.phase.id

    @property
    def is_parallel(self) -> bool:
        return self.repo.root != self.home.root


@dataclass
class GateContext:
    """All that a gate needs to judge one candidate."""

    request: CheckpointRequest
    candidate: Candidate
    workspace: Workspace
    executor: CommandExecutor
    report: Callable[[str], None]
    commit_message: str  # the repository's commit-msg hook may rewrite it
    runs: list[CommandRun] = field(default_factory=list)
    red_to_green_runs: list[CommandRun] = field(default_factory=list)  # for the reader; no receipt cites them
    reverified: Sequence[Phase] = ()  # the earlier phases whose commands have passed again

    @classmethod
    def create(
        cls,
        request: CheckpointRequest,
        candidate: Candidate,
        executor: CommandExecutor,
        report: Callable[[str], None],
    ) -> "GateContext":
        workspace = Workspace(candidate, request.phase.allowed_scope)
        return cls(request, candidate, workspace, executor, report, request.commit_message)

    @property
    def contract(self) -> Contract:
        return self.request.contract

    @property
    def phase(self) -> Phase:
        return self.request.phase

    @property
    def history(self) -> PhaseHistory:
        return self.request.history

    @property
    def repo(self) -> Repository:
        return self.candidate.repo

    @property
    def evidence(self) -> list[CommandRun]:
        """Return the runs that a receipt cites, which are those that passed."""
        return [run for run in self.runs if run.succeeded]

    @cached_property
    def test_runs(self) -> "SuiteRuns":
        from keepcoding.gates.suites.suite_runs import SuiteRuns

        return SuiteRuns(self)

    def may_be_the_users(self, path: str) -> bool:
        """Return whether a change could be the user's. The agent is told to stay inside the scope."""
        return not (globs.matches(path, self.phase.allowed_scope) or path in self.workspace.written)

    def run(self, command: str, purpose: str, place: Repository | None = None, **options: Any) -> CommandRun:
        """Run a command on the candidate, by default in `workspace.place`, and keep it as evidence.

        `options` are fields of `Job`. A missing program or a denial raises, and the gate ends in `error`.
        """
        run = self.run_in(place or self.workspace.place, self.candidate.tree, command, purpose, **options)
        self.runs.append(run)
        if place is None:
            self.workspace.record_writes(command)
        return run

    def keep_red_to_green(self, before: CommandRun, after: CommandRun) -> None:
        """Keep a command's failure on the old code and its pass on the new, so that the dashboard can show both."""
        for purpose, run in ((BEFORE, before), (AFTER, after)):
            self.red_to_green_runs.append(run.model_copy(update={"purpose": purpose}))

    def run_in(self, place: Repository, tree: str, command: str, purpose: str, **options: Any) -> CommandRun:
        """Run a command on any tree, without keeping it as evidence."""
        earlier = (each for each in self.history.passed_phases if command in each.acceptance_commands)
        defaults: Mapping[str, Any] = {
            "timeout_ms": max(each.timeout_under(self.contract) for each in (self.phase, *earlier)),
            "write_scopes": tuple(self.phase.allowed_scope),
            "edited": self.candidate.changed_files,
        }
        return self.executor.run(Job(command, purpose, place.root, tree, **{**defaults, **options}))


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    findings: Sequence[Finding] = ()
    costs_attempt: bool = True  # matters only where the outcome is `failed`
    proof: PhaseProof | None = None
    requirements: Sequence[Requirement] | None = None


Gate = Callable[[GateContext], Verdict]

SKIPPED = Verdict(Outcome.SKIPPED)


def judge(findings: Sequence[Finding], *, costs_attempt: bool = True) -> Verdict:
    """Return a verdict that fails if any finding is an error. The pipeline applies waivers afterwards."""
    failed = any(finding.severity == "error" for finding in findings)
    return Verdict(Outcome.FAILED if failed else Outcome.PASSED, findings, costs_attempt)


def fingerprint(*parts: object) -> str:
    """Return the id under which a finding can be waived. `parts` are the finding and the content that it is about."""
    return sha256("\0".join(map(str, parts)).encode(errors="backslashreplace"))[:16]
