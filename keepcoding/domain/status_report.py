"""The output of `status`, as a model and as text."""

from collections import Counter
from collections.abc import Mapping, Sequence

from keepcoding.domain.model import Model
from keepcoding.domain.overview import Overview
from keepcoding.domain.phase_work import PhaseWork
from keepcoding.domain.proof import Requirement, RequirementState
from keepcoding.domain.records import PhaseState, PhaseStatus
from keepcoding.domain.text import one_line
from keepcoding.domain.waiting import Waiting

_MAX_ROWS = 30
_MARKS = {
    PhaseStatus.COMPLETED: "✓",
    PhaseStatus.SUPERSEDED: "-",
    PhaseStatus.PENDING: "·",
    PhaseStatus.READY: "·",
}


class PhaseLine(Model):
    id: str
    title: str
    status: PhaseStatus
    attempts: int  # the refusals that count towards `max_attempts` now
    max_attempts: int
    refusals: int = 0  # all that there have been
    commit: str | None
    reason: str | None
    worktree: str | None


class RequirementLine(Model):
    number: int
    text: str
    state: RequirementState
    tests: list[str]
    note: str | None

    @classmethod
    def of(cls, number: int, requirement: Requirement) -> "RequirementLine":
        return cls(
            number=number,
            **requirement.model_dump(include={"text", "state"}),
            tests=requirement.tests,
            note=requirement.note,
        )

    @property
    def line(self) -> str:
        how = self.note or ", ".join(self.tests[:2]) + (
            f" and {len(self.tests) - 2} more" if self.tests[2:] else ""
        )
        return f"{self.number}. {self.state}: {one_line(self.text)}" + (
            f" ({one_line(how, 300)})" if how else ""
        )


class PendingApproval(Model):
    id: str
    phase: str | None
    kind: str
    prompt: str


class OtherProject(Model):
    id: str
    branch: str
    status: str


class StatusReport(Model):
    status: str
    sequence: int
    active_phase: str | None = None
    phases: list[PhaseLine] = []
    requirements: list[RequirementLine] = []
    project_id: str | None = None
    branch: str | None = None
    goal: str = ""
    paused: bool = False
    plan_version: int = 0
    approvals: list[PendingApproval] = []
    waiting: list[Waiting] = []
    tokens: int = 0
    cost_usd: float = 0
    next_step: str = ""
    other_projects: list[OtherProject] = []


def status_report(
    overview: Overview,
    sequence: int,
    next_step: str,
    waiting: Sequence[Waiting],
    work: Mapping[str, PhaseWork],
) -> StatusReport:
    project, spent = overview.project, overview.spent()
    active = overview.active or next(iter(overview.parallel), None)
    return StatusReport(
        status=project.status,
        sequence=sequence,
        active_phase=active.id if active and not project.finished else None,
        phases=[phase_line(phase, work) for phase in overview.phases],
        requirements=[RequirementLine.of(*each) for each in enumerate(overview.requirements, 1)],
        project_id=project.id,
        branch=project.branch.removeprefix("refs/heads/"),
        goal=one_line(project.contract.goal if project.contract else project.prompt),
        paused=project.paused,
        plan_version=project.plan_version,
        approvals=[
            PendingApproval(id=each.id, phase=each.phase_id, kind=each.kind, prompt=each.prompt)
            for each in overview.pending
        ],
        waiting=list(waiting),
        tokens=spent.tokens,
        cost_usd=spent.cost_usd,
        next_step=next_step,
    )


def phase_line(phase: PhaseState, work: Mapping[str, PhaseWork]) -> PhaseLine:
    own = work.get(phase.id) or PhaseWork()
    return PhaseLine(
        id=phase.id,
        title=phase.spec.title,
        status=phase.status,
        attempts=phase.attempts,
        max_attempts=phase.spec.max_attempts,
        refusals=own.refusals,
        commit=own.commit or phase.commit,
        reason=phase.reason,
        worktree=phase.worktree,
    )


def status_text(report: StatusReport) -> str:
    """Format the report as text, without the next step."""
    counts = Counter(phase.status for phase in report.phases)
    total = len(report.phases) - counts[PhaseStatus.SUPERSEDED]
    facts = [report.status + (" (paused)" if report.paused else "")]
    if total:
        facts.append(f"{counts[PhaseStatus.COMPLETED]} of {total} phases passed")
    facts += [f"branch {one_line(report.branch or '')}", f"sequence {report.sequence}"]
    lines = [report.goal, " · ".join(facts), *_phase_rows(report.phases)]
    if report.requirements:
        lines += ["", "Requirements:", *(f"  {each.line}" for each in report.requirements[:_MAX_ROWS])]
    # The rows and the next step show the other kinds already.
    for each in [each for each in report.waiting if each.id or each.kind in ("waiver", "completion")][:10]:
        heading = f"Waiting for the operator ({each.id})" if each.id else each.title
        details = each.text.splitlines() if each.id else [*each.findings, f"{each.text} `{each.commands[0]}`"]
        lines += ["", f"{heading}:", *(f"  {one_line(line, 400)}" for line in details[:20])]
    return "\n".join(lines)


def _phase_rows(phases: list[PhaseLine]) -> list[str]:
    quiet = (PhaseStatus.PENDING, PhaseStatus.COMPLETED, PhaseStatus.SUPERSEDED)
    urgent_first = sorted(
        phases, key=lambda phase: (phase.status in quiet, phase.status in _MARKS, bool(phase.commit))
    )
    chosen = {phase.id for phase in urgent_first[:_MAX_ROWS]}
    shown = [phase for phase in phases if phase.id in chosen]
    id_width = max((len(phase.id) for phase in shown), default=0)
    status_width = max((len(phase.status) for phase in shown), default=0)
    rows = [""] if shown else []
    for phase in shown:
        mark = _MARKS.get(
            phase.status, "→" if phase.status in (PhaseStatus.IN_PROGRESS, PhaseStatus.VERIFYING) else "!"
        )
        details = [phase.commit[:7] if phase.commit else "", one_line(phase.title, 60)]
        if phase.attempts and phase.status not in quiet:
            details.append(f"({phase.attempts} of {phase.max_attempts} attempts used)")
        row = f"  {mark} {phase.id:<{id_width}}  {phase.status:<{status_width}}  {' '.join(filter(None, details))}"
        rows.append(row.rstrip())
        rows += [f"      {one_line(detail, 300)}" for detail in (phase.reason, phase.worktree) if detail]
    if len(phases) > len(shown):
        rows.append(f"  and {len(phases) - len(shown)} more; `keep-coding plan show` lists them all")
    return rows
