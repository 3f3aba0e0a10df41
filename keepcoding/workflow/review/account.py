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
class PhaseAccount:
    spec: Phase
    status: PhaseStatus = PhaseStatus.PENDING
    reason: str | None = None
    receipt: Receipt | None = None  # the latest one that passed the audit
    work: Receipt | None = None  # the latest that changed something, which a re-verification need not
    commit: str | None = None  # of the work

    @property
    def passed(self) -> bool:
        """A phase has passed only if a receipt says so too."""
        return self.status is PhaseStatus.COMPLETED and self.receipt is not None


@dataclass
class Account:
    project_id: str
    abandoned: bool = False
    plans: dict[int, PlanVersion] = field(default_factory=dict)
    phases: dict[str, PhaseAccount] = field(default_factory=dict)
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
        doubted = any(concern.kind in ("proof", "unverified") for concern in self.concerns)
        return self.was_completed and not doubted and all(phase.passed for phase in self.phases.values())


def account_of(repo: Repository, project_id: str | None = None) -> Account:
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

    account = Account(chosen)
    if head and found:
        _take_evidence(account, found)
        account.concerns += concerns.of_proof(repo, head, found, chosen)
    if chosen in known:
        with open_journal(repo.location, read_only=True) as journal, journal.read(chosen) as records:
            _take_journal(account, records)
    for number, version in sorted(account.plans.items()):
        account.concerns += concerns.of_plan(number, version.weakenings)
    account.concerns = concerns.gravest_first(account.concerns)
    return account


def _journal_projects(repo: Repository) -> tuple[str | None, list[str]]:
    """Return this branch's project and all projects. A fresh clone has no journal, and so none."""
    try:
        with open_journal(repo.location, read_only=True) as journal:
            standing = journal.bound_project()
            return standing.project_id if standing else None, [project.id for project in journal.projects()]
    except PrerequisiteError as error:
        if error.code != "no-project":
            raise
        return None, []


def _take_evidence(account: Account, found: Inspection) -> None:
    for path in found.proof.plan_paths:
        if path.startswith(f"{PROJECTS_FOLDER}{account.project_id}/"):
            with suppress(UnreadableError):  # the audit reports it
                version = found.proof.plan(path)
                account.plans[version.version] = version
    if account.plans:
        account.phases = {
            spec.id: PhaseAccount(spec) for spec in account.plans[max(account.plans)].plan.phases
        }
    for checkpoint in found.checkpoints:
        receipt = checkpoint.receipt
        if receipt and checkpoint.project_id == account.project_id:
            account.concerns += concerns.of_checkpoint(receipt.phase, receipt.gates, receipt.waivers)
            if checkpoint.passed:
                _take_receipt(account, receipt, found.commit_of.get(receipt.id))


def _take_receipt(account: Account, receipt: Receipt, commit: str | None) -> None:
    account.receipts.append(receipt)
    account.decisions |= {each.id: each for each in receipt.decisions}
    account.assumptions |= {each.id: each for each in receipt.assumptions}
    account.corrections |= {each.assumption_id: each for each in receipt.corrections}
    if phase := account.phases.get(receipt.phase or ""):
        if receipt.changed_files or phase.work is None:
            phase.work, phase.commit = receipt, commit
        phase.status, phase.reason, phase.receipt = PhaseStatus.COMPLETED, None, receipt
    for name, mark in receipt.marked.items():
        if marked := account.phases.get(name):
            marked.status, marked.reason = mark.status, mark.reason


def _take_journal(account: Account, records: Records) -> None:
    if account.was_completed:  # the receipts hold it all, and may have come from another clone
        return
    account.abandoned = records.project.status is ProjectStatus.ABANDONED
    account.plans |= {each.version: each for each in records.all(PlanVersion)}
    account.decisions |= {each.id: each for each in records.all(Decision)}
    account.assumptions |= {each.id: each for each in records.all(Assumption)}
    account.corrections |= {each.assumption_id: each for each in records.all(Correction)}
    proven, account.phases = account.phases, {}
    for state in records.phases.values():
        if state.status is not PhaseStatus.SUPERSEDED:
            phase = account.phases[state.id] = proven.get(state.id) or PhaseAccount(state.spec)
            phase.spec, phase.status, phase.reason = state.spec, state.status, state.reason
