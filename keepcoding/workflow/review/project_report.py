"""Gather a report on one project: what passed, from the receipts at HEAD, and what is unfinished, from the journal."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from keepcoding.briefing import reader
from keepcoding.domain.errors import PrerequisiteError
from keepcoding.domain.phase_work import PhaseWork
from keepcoding.domain.plan import Contract, Phase
from keepcoding.domain.proof import Requirement, requirements_of
from keepcoding.domain.receipt import PROJECTS_FOLDER, Receipt
from keepcoding.domain.records import (
    Approval,
    Assumption,
    Correction,
    Decision,
    PhaseStatus,
    PlanVersion,
    ProjectStatus,
)
from keepcoding.domain.verdicts import with_results_of
from keepcoding.domain.waiting import Waiting
from keepcoding.git.repository import Repository
from keepcoding.store.journal import open_journal
from keepcoding.store.records import Records
from keepcoding.workflow.review import concerns
from keepcoding.workflow.review.concerns import Concern, Review
from keepcoding.workflow.review.tip import Tip, tip_of
from keepcoding.workflow.verify.proof import UnreadableError
from keepcoding.workflow.verify.verification import Inspection, inspect


@dataclass
class PhaseReport:
    spec: Phase
    status: PhaseStatus = PhaseStatus.PENDING
    reason: str | None = None
    receipt: Receipt | None = None  # the latest one that passed the audit
    work: PhaseWork = field(default_factory=PhaseWork)
    is_reverified: bool = False  # by another phase's checkpoint, or by `complete`

    @property
    def passed(self) -> bool:
        """A phase has passed only if a receipt says so too."""
        return self.status is PhaseStatus.COMPLETED and self.receipt is not None


@dataclass
class ProjectReport:
    project_id: str
    tip: Tip
    abandoned: bool = False
    plans: dict[int, PlanVersion] = field(default_factory=dict)
    phases: dict[str, PhaseReport] = field(default_factory=dict)
    receipts: list[Receipt] = field(default_factory=list)
    decisions: dict[str, Decision] = field(default_factory=dict)
    assumptions: dict[str, Assumption] = field(default_factory=dict)
    corrections: dict[str, Correction] = field(default_factory=dict)  # by assumption
    approvals: dict[str, Approval] = field(default_factory=dict)
    linked: list[Requirement] = field(default_factory=list)  # the requirements that something is known about
    waiting: list[Waiting] = field(default_factory=list)
    review: Review = field(default_factory=lambda: Review([], [], []))
    is_tip_tested: bool = False  # the tip holds the code of the project's last checkpoint
    last_commit: str | None = None

    @property
    def contract(self) -> Contract | None:
        return self.plans[max(self.plans)].plan.contract if self.plans else None

    @property
    def was_completed(self) -> bool:
        return bool(self.receipts) and self.receipts[-1].kind == "completion"

    @property
    def requirements(self) -> list[Requirement]:
        all_passed = all(phase.passed for phase in self.phases.values())
        return requirements_of(self.contract.done_when if self.contract else [], self.linked, all_passed)

    @property
    def has_intact_completion(self) -> bool:
        has_problems = any(concern.kind in ("proof", "unverified") for concern in self.review.first)
        return self.was_completed and not has_problems and all(phase.passed for phase in self.phases.values())

    @property
    def complete(self) -> bool:
        return self.has_intact_completion and self.is_tip_tested


def project_report(repo: Repository, project_id: str | None = None) -> ProjectReport:
    bound, known = _journal_projects(repo)
    chosen, tip = project_id or bound, Tip(repo.head())
    with ExitStack() as stack:
        records = None
        if chosen and chosen in known:
            journal = stack.enter_context(open_journal(repo.location, read_only=True))
            records = stack.enter_context(journal.read(chosen))
            tip = tip_of(repo, records)
        found = inspect(repo, tip.commit) if tip.commit else None
        tracked = [checkpoint.project_id for checkpoint in found.checkpoints] if found else []
        chosen = chosen or next(reversed(tracked), None)
        if chosen is None:
            raise reader.no_project(repo.location, [])
        if chosen not in (*known, *tracked):
            raise reader.unknown_project(chosen, list(dict.fromkeys([*known, *tracked])))
        report, listed = ProjectReport(chosen, tip), list[Concern]()
        if tip.commit and found:
            _add_proof(report, found)
            own = [each for each in found.receipts if each.project_id == chosen]
            gates = [concerns.PassedGates(each.phase, each.gates) for each in own]
            listed += concerns.of_checkpoints(gates, (waiver for each in own for waiver in each.waivers))
            listed += concerns.of_proof(repo, tip.commit, found, chosen)
        if records:
            _add_journal(report, records)
    for number, version in sorted(report.plans.items()):
        listed += concerns.of_plan(number, version.weakenings)
    report.review = concerns.review_of([*listed, *concerns.of_answers(report.approvals.values())])
    return report


def _journal_projects(repo: Repository) -> tuple[str | None, list[str]]:
    """Return this branch's project and all projects. A fresh clone has no journal, and so none."""
    try:
        with open_journal(repo.location, read_only=True) as journal:
            view = journal.bound_project()
            return view.project_id if view else None, [project.id for project in journal.projects()]
    except PrerequisiteError as error:
        if error.code != "no-project":
            raise
        return None, []


def _add_proof(report: ProjectReport, found: Inspection) -> None:
    for path in found.proof.plan_paths:
        if path.startswith(f"{PROJECTS_FOLDER}{report.project_id}/"):
            with suppress(UnreadableError):  # the audit reports it
                version = found.proof.plan(path)
                report.plans[version.version] = version
    if report.plans:
        report.phases = {spec.id: PhaseReport(spec) for spec in report.plans[max(report.plans)].plan.phases}
    for checkpoint in found.checkpoints:
        if checkpoint.receipt and checkpoint.project_id == report.project_id and checkpoint.passed:
            _add_receipt(report, checkpoint.receipt)
            addition = found.added_by.get(checkpoint.path)
            report.last_commit = addition.commit if addition else None
    for name, work in found.work_by_phase(report.project_id).items():
        if name in report.phases:
            report.phases[name].work = work
    report.is_tip_tested = found.has_tested(report.project_id)


def _add_receipt(report: ProjectReport, receipt: Receipt) -> None:
    report.receipts.append(receipt)
    report.decisions |= {each.id: each for each in receipt.decisions}
    report.assumptions |= {each.id: each for each in receipt.assumptions}
    report.corrections |= {each.assumption_id: each for each in receipt.corrections}
    report.approvals |= {each.id: each for each in receipt.approvals}
    report.linked = with_results_of(
        receipt.gates, report.contract.done_when if report.contract else [], report.linked
    )
    if phase := report.phases.get(receipt.phase or ""):
        phase.is_reverified |= bool(phase.receipt and not receipt.changed_files)
        phase.status, phase.reason, phase.receipt = PhaseStatus.COMPLETED, None, receipt
    for again in filter(None, map(report.phases.get, receipt.reverified)):
        again.status, again.reason, again.is_reverified = PhaseStatus.COMPLETED, None, True
        again.receipt = again.receipt or receipt
    for name, mark in receipt.marked.items():
        if marked := report.phases.get(name):
            marked.status, marked.reason = mark.status, mark.reason


def _add_journal(report: ProjectReport, records: Records) -> None:
    if report.was_completed:  # the receipts hold it all, and may have come from another clone
        return
    report.abandoned = records.project.status is ProjectStatus.ABANDONED
    report.plans |= {each.version: each for each in records.all(PlanVersion)}
    report.decisions |= {each.id: each for each in records.all(Decision)}
    report.assumptions |= {each.id: each for each in records.all(Assumption)}
    report.corrections |= {each.assumption_id: each for each in records.all(Correction)}
    report.approvals |= {each.id: each for each in records.all(Approval)}
    report.linked, report.waiting = records.project.requirements, records.waiting(records.overview())
    proven, report.phases, work = report.phases, {}, records.work_by_phase()
    for state in records.phases.values():
        if state.status is not PhaseStatus.SUPERSEDED:
            phase = report.phases[state.id] = proven.get(state.id) or PhaseReport(state.spec)
            phase.spec, phase.status, phase.reason = state.spec, state.status, state.reason
            phase.work.refusals = work[state.id].refusals
