"""Gather a report on one project: what passed, from the receipts at HEAD, and what is unfinished, from the journal."""

from contextlib import suppress
from dataclasses import dataclass, field

from keepcoding.briefing import reader
from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.plan import Contract, Phase
from keepcoding.domain.receipt import PROJECTS_FOLDER, Receipt
from keepcoding.domain.records import (
    Assumption,
    Correction,
    Decision,
    PhaseStatus,
    PlanVersion,
    ProjectStatus,
)
from keepcoding.domain.text import one_line
from keepcoding.git.repository import Repository
from keepcoding.store.journal import open_journal
from keepcoding.store.records import Records
from keepcoding.workflow.review import concerns
from keepcoding.workflow.review.concerns import Concern
from keepcoding.workflow.verify.proof import UnreadableError
from keepcoding.workflow.verify.verification import Inspection, inspect


@dataclass
class PhaseReport:
    spec: Phase
    status: PhaseStatus = PhaseStatus.PENDING
    reason: str | None = None
    receipt: Receipt | None = None  # the latest one that passed the audit
    # Its first receipt, and each later one that changed something, as after a review.
    work: list[Receipt] = field(default_factory=list)
    commit: str | None = None  # of the latest work
    is_reverified: bool = False  # by another phase's checkpoint, or by `complete`

    @property
    def passed(self) -> bool:
        """A phase has passed only if a receipt says so too."""
        return self.status is PhaseStatus.COMPLETED and self.receipt is not None


@dataclass
class ProjectReport:
    project_id: str
    abandoned: bool = False
    plans: dict[int, PlanVersion] = field(default_factory=dict)
    phases: dict[str, PhaseReport] = field(default_factory=dict)
    receipts: list[Receipt] = field(default_factory=list)
    decisions: dict[str, Decision] = field(default_factory=dict)
    assumptions: dict[str, Assumption] = field(default_factory=dict)
    corrections: dict[str, Correction] = field(default_factory=dict)  # by assumption
    concerns: list[Concern] = field(default_factory=list)

    @property
    def contract(self) -> Contract | None:
        return self.plans[max(self.plans)].plan.contract if self.plans else None

    @property
    def was_completed(self) -> bool:
        return bool(self.receipts) and self.receipts[-1].kind == "completion"

    @property
    def complete(self) -> bool:
        has_problems = any(concern.kind in ("proof", "unverified") for concern in self.concerns)
        return self.was_completed and not has_problems and all(phase.passed for phase in self.phases.values())


def project_report(repo: Repository, project_id: str | None = None) -> ProjectReport:
    head = repo.head()
    found = inspect(repo, head) if head else None
    tracked = [checkpoint.project_id for checkpoint in found.checkpoints] if found else []
    bound, known = _journal_projects(repo)
    chosen = project_id or bound or next(reversed(tracked), None)
    if chosen is None:
        raise reader.no_project(repo.location, [])
    if chosen not in (*known, *tracked):
        names = ", ".join(dict.fromkeys([*known, *tracked])) or "none"
        raise RefusedError(
            "unknown-project", f"There is no project `{one_line(chosen)}`.", f"Known: {names}."
        )

    report = ProjectReport(chosen)
    if head and found:
        _add_proof(report, found)
        report.concerns += concerns.of_proof(repo, head, found, chosen)
    if chosen in known:
        with open_journal(repo.location, read_only=True) as journal, journal.read(chosen) as records:
            _add_journal(report, records)
    for number, version in sorted(report.plans.items()):
        report.concerns += concerns.of_plan(number, version.weakenings)
    report.concerns = concerns.most_serious_first(report.concerns)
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
        receipt = checkpoint.receipt
        if receipt and checkpoint.project_id == report.project_id:
            report.concerns += concerns.of_checkpoint(receipt.phase, receipt.gates, receipt.waivers)
            if checkpoint.passed:
                _add_receipt(
                    report,
                    receipt,
                    addition.commit if (addition := found.added_by.get(checkpoint.path)) else None,
                )


def _add_receipt(report: ProjectReport, receipt: Receipt, commit: str | None) -> None:
    report.receipts.append(receipt)
    report.decisions |= {each.id: each for each in receipt.decisions}
    report.assumptions |= {each.id: each for each in receipt.assumptions}
    report.corrections |= {each.assumption_id: each for each in receipt.corrections}
    if phase := report.phases.get(receipt.phase or ""):
        if receipt.changed_files or not phase.work:
            phase.work, phase.commit = [*phase.work, receipt], commit
        phase.status, phase.reason, phase.receipt = PhaseStatus.COMPLETED, None, receipt
    for again in filter(None, map(report.phases.get, receipt.reverified)):
        again.status, again.reason, again.is_reverified = PhaseStatus.COMPLETED, None, True
        again.receipt, again.work = again.receipt or receipt, again.work or [receipt]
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
    proven, report.phases = report.phases, {}
    for state in records.phases.values():
        if state.status is not PhaseStatus.SUPERSEDED:
            phase = report.phases[state.id] = proven.get(state.id) or PhaseReport(state.spec)
            phase.spec, phase.status, phase.reason = state.spec, state.status, state.reason
