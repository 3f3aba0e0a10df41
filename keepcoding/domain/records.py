"""What the journal holds about a project. Each record is one row of the table of the same name."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import Field

from keepcoding.domain.model import Model
from keepcoding.domain.plan import Contract, Phase, Plan
from keepcoding.domain.proof import Requirement
from keepcoding.domain.verdicts import CommandRun, GateResult


class ProjectStatus(StrEnum):
    PLANNING = "PLANNING"
    ACTIVE = "ACTIVE"
    AWAITING_APPROVAL = "AWAITING_APPROVAL"
    BLOCKED = "BLOCKED"
    BLOCKED_BUDGET = "BLOCKED_BUDGET"
    READY_TO_COMPLETE = "READY_TO_COMPLETE"
    COMPLETED = "COMPLETED"
    ABANDONED = "ABANDONED"


class PhaseStatus(StrEnum):
    PENDING = "PENDING"
    READY = "READY"
    IN_PROGRESS = "IN_PROGRESS"
    VERIFYING = "VERIFYING"
    FAILED = "FAILED"
    AWAITING_APPROVAL = "AWAITING_APPROVAL"
    BLOCKED = "BLOCKED"
    BLOCKED_BUDGET = "BLOCKED_BUDGET"
    COMPLETED = "COMPLETED"
    REVERIFY_REQUIRED = "REVERIFY_REQUIRED"
    SUPERSEDED = "SUPERSEDED"


COMPLETION = "complete"  # stands for a phase's id in the last run of the gates
# A phase's `reason` begins with one of these from the operator's answer until its next checkpoint.
APPROVED = "The operator approved this code tree."
SENT_BACK = "The operator rejected the change."
ANSWERED = "The operator answered"


class Stopwatch(Model):
    """Measures working time. It stops while the work is paused, blocked or waiting for the user."""

    counted_ms: int = 0
    running_since_ms: int | None = None

    def read(self, now_ms: int) -> int:
        return self.counted_ms + (
            0 if self.running_since_ms is None else max(0, now_ms - self.running_since_ms)
        )

    def set_running(self, running: bool, now_ms: int) -> None:
        if running != (self.running_since_ms is not None):
            self.counted_ms, self.running_since_ms = self.read(now_ms), now_ms if running else None


class Project(Model):
    id: str
    branch: str  # a full ref name, or `HEAD@<work tree>` when detached
    prompt: str
    created_ms: int
    status: ProjectStatus = ProjectStatus.PLANNING
    paused: bool = False
    contract: Contract | None = None
    plan_version: int = 0
    stopwatch: Stopwatch = Field(default_factory=Stopwatch)
    started_ms: int | None = None
    finished_ms: int | None = None
    commit: str | None = None  # of the completion
    # Untracked prompts, plans and amendments that we were given: never blamed on a phase, never committed.
    draft_files: list[str] = []
    # Lines for the brief that come from outside the journal, by section: knowledge, stale, graph, playbook.
    hints: dict[str, list[str]] = {}
    requirements: list[Requirement] = []  # those of the `doneWhen` items that are linked or confirmed

    def set_requirement(self, requirement: Requirement) -> None:
        self.requirements = [
            *(each for each in self.requirements if each.text != requirement.text),
            requirement,
        ]

    @property
    def finished(self) -> bool:
        return self.status in (ProjectStatus.COMPLETED, ProjectStatus.ABANDONED)


class GitHooks(Model):
    """The hooks that Git runs for a commit. With no hooks, every field is empty."""

    folder: str | None = None  # core.hooksPath
    scripts: dict[str, str] = {}  # blob ids, by event
    settings: list[tuple[str, str]] = []  # the `hook.*` entries of Git's configuration
    variables: dict[str, str] = {}  # those that tell a hook manager to skip hooks


class Baseline(Model):
    """The work tree as `start` found it, with the edits that the user is known to have made since."""

    class Pause(Model):
        head: str | None
        snapshot: str
        ignored: list[str]

    head: str | None
    snapshot: str
    taken_ms: int
    reflog_mark: str  # the newest entry of HEAD's reflog
    left_out: list[str] = []  # the user's uncommitted edits
    edited_by_user: list[str] = []  # those of `left_out` that were made after `start`
    # The user's paths in each commit since `start`, by the commit's author time and subject.
    user_commits: dict[str, list[str]] = {}
    included: list[str] = []  # the user's edits that `--include` made part of the phase
    staged_only: dict[str, str] = {}  # blob ids of the user's versions that only the index has
    unfiltered: dict[str, str] = {}  # blob ids of the files of which a clean filter hides some part
    ignored: list[str] = []  # ignored files, and folders with a trailing slash
    ignored_sources: dict[str, list[str]] = {}  # the source files in each small ignored folder
    ignore_rules: list[str] = []
    dirty_submodules: list[str] = []
    hook_counts: dict[str, int] = {}  # how many of our hooks each host's settings file held
    git_hooks: GitHooks = GitHooks()
    paused: Pause | None = None  # the work tree when the project was paused

    def was_ignored(self, path: str) -> bool:
        """Return whether a path, or a folder above it, was ignored at `start`."""
        return any(path == each or (each.endswith("/") and path.startswith(each)) for each in self.ignored)


class Record(Model):
    project_id: str = ""  # filled in when it is stored


class PhaseState(Record):
    id: str
    position: int
    spec: Phase
    status: PhaseStatus = PhaseStatus.PENDING
    attempts: int = 0  # refused checkpoints that count towards maxAttempts
    reason: str | None = None  # why it is blocked, failed or to be re-verified
    baseline: Baseline | None = None  # from `start` until the phase ends
    worktree: str | None = None  # for a parallel phase
    stopwatch: Stopwatch = Field(default_factory=Stopwatch)
    summary: str | None = None  # this and the next two are of its latest checkpoint
    commit: str | None = None
    code_tree: str | None = None

    @property
    def settled(self) -> bool:
        return self.status in (PhaseStatus.COMPLETED, PhaseStatus.SUPERSEDED)

    @property
    def has_passed(self) -> bool:
        """Return whether it needs no more work. `complete` re-verifies a phase that is only in doubt."""
        return self.settled or (self.status is PhaseStatus.REVERIFY_REQUIRED and self.baseline is None)

    @property
    def open_for_edits(self) -> bool:
        editable = (
            PhaseStatus.IN_PROGRESS,
            PhaseStatus.VERIFYING,
            PhaseStatus.FAILED,
            PhaseStatus.AWAITING_APPROVAL,
        )
        return self.baseline is not None and self.status in editable

    @property
    def blocked(self) -> bool:
        return self.status in (PhaseStatus.BLOCKED, PhaseStatus.BLOCKED_BUDGET)


class PhaseFile(Record):
    """A file that a phase's checkpoints changed."""

    phase_id: str
    path: str


class Weakening(Model):
    kind: str
    message: str
    allowed_by: Literal["approval", "policy"] | None = None


class PlanVersion(Record):
    version: int
    plan: Plan
    reason: str
    weakenings: list[Weakening] = []
    created_ms: int


class Event(Record):
    sequence: int
    type: str
    phase_id: str | None
    at_ms: int
    data: dict[str, Any]


class Attempt(Record):
    """One run of the gates, whether it passed or not."""

    id: str
    phase_id: str | None  # None for `complete`
    summary: str
    dry_run: bool
    passed: bool
    counted: bool  # towards maxAttempts
    code_tree: str
    changed_files: list[str]
    diff: str  # masked and bounded; kept because Git prunes the trees of refused attempts
    gates: list[GateResult]
    runs: list[CommandRun]
    commit: str | None = None
    receipt: dict[str, Any] | None = None
    started_ms: int
    finished_ms: int


class Approval(Record):
    """A question for the operator."""

    id: str
    phase_id: str | None
    kind: Literal["tree", "scope", "question", "plan"]
    status: Literal["pending", "approved", "rejected", "withdrawn"] = "pending"
    prompt: str
    # tree: codeTree, and how to land it; scope: scope; plan: the held version
    detail: dict[str, Any] = {}
    note: str = ""
    created_ms: int
    answered_ms: int | None = None


class Waiver(Record):
    phase_id: str
    fingerprint: str
    code: str
    message: str
    path: str | None
    reason: str
    created_ms: int


class Decision(Record):
    id: str
    phase_id: str | None
    title: str
    rationale: str
    alternatives: list[str] = []
    created_ms: int


class Failure(Record):
    """An approach that did not work, counted each time that it recurs."""

    fingerprint: str
    phase_id: str | None
    summary: str
    count: int = 1
    created_ms: int
    last_ms: int


class Usage(Record):
    phase_id: str  # empty where no phase was running
    source: str  # `reported`, or `transcript` for what the hooks read
    tokens: int = 0
    cost_usd: float = 0
    wall_clock_ms: int = 0


class Alternative(Model):
    interpretation: str
    why_rejected: str = ""


class Assumption(Record):
    id: str
    phase_id: str | None  # None for one about the whole project
    statement: str
    confidence: float
    alternatives: list[Alternative] = []
    links: list[str] = []  # node ids
    status: Literal["open", "confirmed", "invalidated"] = "open"
    resolution: str | None = None  # the evidence, or the cause
    evidence: str | None = None  # kept when a confirmed one is invalidated
    created_ms: int
    closed_ms: int | None = None


class RadiusMember(Model):
    node_id: str
    path: str | None
    hops: int
    via: str | None  # the node that it was reached from
    why: str


class Expansion(Model):
    node_ids: list[str]
    files: list[str]
    reason: str


class Correction(Record):
    """Confines a phase to what a wrong assumption reaches, until its next checkpoint passes."""

    id: str
    assumption_id: str
    phase_id: str | None
    cause: str
    members: list[RadiusMember]
    expansions: list[Expansion] = []
    # What was already changed outside the radius, as blob ids; None for a deletion.
    earlier_edits: dict[str, str | None] = {}
    status: Literal["open", "contained", "expanded"] = "open"
    created_ms: int
    closed_ms: int | None = None

    @property
    def files(self) -> list[str]:
        reached = {member.path for member in self.members if member.path}
        return sorted(reached.union(*(expansion.files for expansion in self.expansions)))

    def confines(self, phase_id: str) -> bool:
        reaches_files = any(member.path for member in self.members)
        return self.status == "open" and self.phase_id in (None, phase_id) and reaches_files


class Intent(Record):
    """A checkpoint in progress. Once the gates pass, it holds all that recovery needs to finish the commit."""

    id: str  # of the attempt
    phase_id: str | None
    process_id: int
    started_ms: int
    status_before: PhaseStatus | None
    landing: dict[str, Any] | None = None
