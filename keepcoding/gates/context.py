"""A gate is a function from a trial to a verdict."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from keepcoding.domain.plan import Contract, Phase
from keepcoding.domain.receipt import sha256
from keepcoding.domain.records import Approval, Assumption, Baseline, Correction
from keepcoding.domain.spending import Meter
from keepcoding.domain.verdicts import CommandRun, Finding, Outcome
from keepcoding.execution.checkouts import temporary_checkout
from keepcoding.execution.executor import CommandExecutor, Job
from keepcoding.execution.ignored_files import survey
from keepcoding.git.repository import Change, Entry, Repository

if TYPE_CHECKING:
    from keepcoding.gates.suites.suite_runs import SuiteRuns


@dataclass(frozen=True)
class Candidate:
    """What a checkpoint would commit."""

    repo: Repository  # the work tree that it was taken from
    baseline: Baseline
    snapshot: str
    branch: str | None  # the full name of the ref that would move; None on a detached HEAD
    parent: str | None
    base_tree: str  # the code as it stood at `start`, with whatever a pull or merge brought since
    tree: str
    code_tree: str
    changes: list[Change]  # from `base_tree` to `tree`, less our own files
    own_changes: list[Change]  # hand edits of receipts, plans, claims and evidence
    left_out: list[Change]  # from `tree` to the work tree: edits that stay uncommitted
    earlier: dict[str, Entry | None]  # the person's version of each file that they had edited before `start`
    vanished: list[str]  # the person's earlier edits that are in neither the work tree nor a commit
    mixed: list[str]  # files with both the person's earlier edit and the phase's
    new_ignored: list[str]  # ignored paths that were not there at `start`; folders end in a slash
    dirty_submodules: list[str]
    draft_files: list[str]
    overwritten: list[Change]  # versions in the phase's own commits that only history still has
    isolated: bool  # the work tree differs from `tree` in ways that could affect a command

    @property
    def changed_files(self) -> list[str]:
        return [change.path for change in self.changes]


@dataclass(frozen=True)
class PhaseHistory:
    """What the journal knew when the checkpoint began."""

    reverifying: bool = False  # the phase has passed before, so it need not change anything
    completing: bool = False  # the last run, of `complete`: the phase is a stand-in for the whole project
    phase_commands: Sequence[str] = ()  # when completing: the acceptance commands of every phase
    late_commits: Sequence[Change] = ()  # when completing: what was committed here outside any phase
    approved_scopes: Sequence[str] = ()  # when completing: those of the phases that need approval
    late_edits: frozenset[str] = frozenset()  # when completing: the phases' files edited since, uncommitted
    meters: Sequence[Meter] = ()
    approvals: Sequence[Approval] = ()
    waived: frozenset[str] = frozenset()
    assumptions: Sequence[Assumption] = ()  # the phase's and the whole project's, open or closed
    corrections: Sequence[Correction] = ()  # those that confine the phase
    earlier_runs: Sequence[CommandRun] = ()  # of the previous attempt


class AfterCommand(Protocol):
    def __call__(self, command: str, place: Repository | None = None) -> None:
        """Look at what a command wrote, and stop the gates where that breaks the scope or holds a secret."""


@dataclass
class GateContext:
    """One candidate before the gates."""

    contract: Contract
    phase: Phase
    summary: str
    candidate: Candidate
    history: PhaseHistory
    executor: CommandExecutor
    # Where commands run: the work tree, or a temporary checkout for an isolated candidate. Made on first use.
    workplace: Callable[[], Repository]
    after_command: AfterCommand
    report: Callable[[str], None]
    runs: list[CommandRun] = field(default_factory=list)
    commit_message: str = ""  # the repository's commit-msg hook may rewrite it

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

    def run(self, command: str, purpose: str, **options: Any) -> CommandRun:
        """Run a command on the candidate; if the checkpoint passes, the run is committed as evidence.

        `options` are fields of `Job`. A missing program or a denial raises, and the gate ends in `error`.
        """
        run = self.run_in(self.workplace(), self.candidate.tree, command, purpose, **options)
        self.runs.append(run)
        self.after_command(command)
        return run

    def run_in(self, place: Repository, tree: str, command: str, purpose: str, **options: Any) -> CommandRun:
        """Run a command on some other tree, in its `checkout`. That is no evidence for the candidate."""
        defaults: Mapping[str, Any] = {
            "timeout_ms": self.phase.timeout_under(self.contract),
            "write_scopes": tuple(self.phase.allowed_scope),
        }
        return self.executor.run(Job(command, purpose, place.root, tree, **{**defaults, **options}))

    def checkout(self, tree: str, head: str | None = None) -> AbstractContextManager[Repository]:
        """A temporary work tree of `tree`, with the ignored files that were there at `start`."""
        baseline = self.candidate.baseline
        needed = survey(self.repo.root, baseline.ignored, baseline.taken_ms).needed
        return temporary_checkout(self.repo, tree, linked=needed, head=head)


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    findings: Sequence[Finding] = ()
    costs_attempt: bool = True  # matters only where the outcome is `failed`


Gate = Callable[[GateContext], Verdict]

SKIPPED = Verdict(Outcome.SKIPPED)


def judge(findings: Sequence[Finding], *, costs_attempt: bool = True) -> Verdict:
    """Failed if any finding is an error. The pipeline applies the operator's waivers afterwards."""
    failed = any(finding.severity == "error" for finding in findings)
    return Verdict(Outcome.FAILED if failed else Outcome.PASSED, findings, costs_attempt)


def fingerprint(*parts: object) -> str:
    """For a finding that may be waived: name the finding and the content that the waiver should hold for."""
    return sha256("\0".join(map(str, parts)).encode(errors="backslashreplace"))[:16]
