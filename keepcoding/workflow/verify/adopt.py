"""Rebuild a project's journal from the tracked files, to continue from its last checkpoint."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from keepcoding.briefing.reader import binding
from keepcoding.claims.git_settings import install_merge_driver
from keepcoding.domain import transitions
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.model import did_you_mean
from keepcoding.domain.plan_rules import parse_plan
from keepcoding.domain.receipt import PROJECTS_FOLDER, Receipt
from keepcoding.domain.records import (
    Attempt,
    PhaseState,
    PhaseStatus,
    PlanVersion,
    Project,
    ProjectStatus,
    Usage,
)
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import CommandRun
from keepcoding.git.repository import Repository
from keepcoding.store.journal import Journal
from keepcoding.store.transaction import Transaction
from keepcoding.system.clock import now_ms
from keepcoding.workflow.changes.landing import record_passed
from keepcoding.workflow.plans.planning import current_plan, drop_unused_pins, install
from keepcoding.workflow.project.init import journal_to_add_to
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.team_rules import record_rules
from keepcoding.workflow.verify.proof import UnreadableError
from keepcoding.workflow.verify.verification import Inspection, inspect

_MAX_KEPT_OUTPUT = 200_000


@dataclass(frozen=True)
class TrackedProject:
    """One project as HEAD holds it, once its proof has passed the audit."""

    head: str
    found: Inspection
    receipts: list[Receipt]  # oldest first
    plans: list[PlanVersion]  # oldest first, up to the last receipt's

    @property
    def id(self) -> str:
        return self.receipts[-1].project_id

    def summary(self) -> dict[str, Any]:
        """Return what the operator is shown before they trust the project."""
        plan = self.plans[-1].plan
        linked = (each.command for receipt in self.receipts for each in receipt.linked_requirements)
        commands = [*plan.commands, plan.contract.command_template, *linked]
        last = {receipt.project_id: receipt for receipt in self.found.receipts}
        return {
            "project": self.id,
            "goal": plan.contract.goal,
            "head": self.head,
            "receipts": len(self.receipts),
            "commands": list(dict.fromkeys(filter(None, commands))),
            "code_differs": self.receipts[-1].code_tree != self.found.code_tree,
            "other_projects": [name for name in last if name != self.id and last[name].kind != "completion"],
        }


class Adoption(NamedTuple):
    checkpoints: int
    replaced_plans: list[PlanVersion]


def tracked_project(repo: Repository, project_id: str | None) -> TrackedProject:
    """Audit and return the named project, or by default that of the latest checkpoint."""
    head = repo.head()
    found = inspect(repo, head) if head else None
    if not (head and found and found.checkpoints):
        raise PrerequisiteError(
            "no-receipts",
            "HEAD holds no checkpoint to continue from.",
            "Switch to the project's branch, or begin a project with `keep-coding init`.",
        )
    known = list(dict.fromkeys(checkpoint.project_id for checkpoint in found.checkpoints))
    if project_id is not None and project_id not in known:
        message = f"HEAD holds no project `{one_line(project_id)}`.{did_you_mean(project_id, known)}"
        raise RefusedError("unknown-project", message, f"Choose from: {one_line(', '.join(known), 1000)}")
    own = [each for each in found.checkpoints if each.project_id == (project_id or known[-1])]
    findings = [*found.findings, *(finding for checkpoint in own for finding in checkpoint.findings)]
    if error := next((finding for finding in findings if finding.severity == "error"), None):
        raise _tampered(f"{error.path}: {error.message}")
    receipts = [checkpoint.receipt for checkpoint in own if checkpoint.receipt]
    return TrackedProject(head, found, receipts, _plans(found, receipts))


def adopt(repo: Repository, tracked: TrackedProject) -> tuple[Adoption, str]:
    """Add what the journal lacks in one transaction. Return what was done, and the next step."""
    with journal_to_add_to(repo) as journal:
        _require_free_branch(journal, tracked)
        install_merge_driver(repo)
        project = OpenProject(repo, journal, tracked.id)
        is_known = any(each.id == tracked.id for each in journal.projects())
        new = None if is_known else _new(repo, tracked)
        with project.lease(), journal.change(tracked.id, new) as transaction:
            adopted = _record_missing(transaction, tracked, binding(repo.location))
            record_rules(transaction, repo)
        drop_unused_pins(project)
        return adopted, project.next_step()


def _plans(found: Inspection, receipts: list[Receipt]) -> list[PlanVersion]:
    """Return the plan versions.

    If two clones made versions with one number, use the one that the later receipt cites.
    """
    folder = f"{PROJECTS_FOLDER}{receipts[-1].project_id}/"
    paths = [path for path in found.proof.plan_paths if path.startswith(folder)]
    try:
        cited = [found.proof.plan(receipt.plan.path) for receipt in receipts]
        by_number = {version.version: version for version in (*map(found.proof.plan, paths), *cited)}
    except UnreadableError as error:
        raise _tampered(f"A plan in {folder} {error}.") from None
    latest = max(version.version for version in cited)
    # It may have been written by hand, so it must pass the checks of `plan save`.
    parse_plan(by_number[latest].plan.model_dump(mode="json", exclude_none=True), "tracked plan")
    return [by_number[number] for number in sorted(by_number) if number <= latest]


def _tampered(cause: str) -> RefusedError:
    return RefusedError(
        "proof-not-sound",
        f"The tracked proof is damaged, so nothing was adopted. {cause}",
        "`keep-coding verify` lists every problem. Restore those files from Git, then adopt again.",
    )


def _require_free_branch(journal: Journal, tracked: TrackedProject) -> None:
    view = journal.bound_project()
    if view and not view.finished and view.project_id != tracked.id:
        raise RefusedError(
            "branch-has-project",
            f"This branch already has the unfinished project {view.project_id}.",
            f"Complete or abandon it first, or adopt {tracked.id} on another branch.",
        )


def _new(repo: Repository, tracked: TrackedProject) -> Project:
    return Project(
        id=tracked.id,
        branch=binding(repo.location),
        prompt=tracked.plans[0].plan.contract.goal,
        created_ms=now_ms(),
    )


def _record_missing(transaction: Transaction, tracked: TrackedProject, branch: str) -> Adoption:
    """Record each missing checkpoint as the author's journal recorded it."""
    project = transaction.project
    missing = [receipt for receipt in tracked.receipts if not transaction.count(Attempt, id=receipt.id)]
    if project.status is ProjectStatus.ABANDONED:
        project.status, project.finished_ms = ProjectStatus.ACTIVE, None
        for phase in transaction.phases.values():  # their baselines were deleted when it was abandoned
            if phase.baseline:
                phase.baseline = None
                transitions.resume(phase, None)
    elif not missing and project.branch == branch:
        return Adoption(0, [])
    project.branch = branch
    transaction.event(EventType.PROJECT_ADOPTED, head=tracked.head, branch=branch, checkpoints=len(missing))
    replaced = _install_plans(transaction, tracked.plans)
    project.started_ms = project.started_ms or _milliseconds(tracked.receipts[0].created_at)
    for receipt in missing:
        _record(transaction, receipt, tracked)
    planned = {phase.id for phase in current_plan(transaction).plan.phases}
    for phase in transaction.phases.values():
        if phase.id not in planned:
            transitions.supersede(phase, phase.reason)
        elif phase.status is PhaseStatus.SUPERSEDED:
            phase.reason = None
            transitions.resume(phase, None)
    return Adoption(len(missing), replaced)


def _install_plans(transaction: Transaction, tracked: list[PlanVersion]) -> list[PlanVersion]:
    """Install the tracked plans, and return the local amendments that they replace. An event keeps each of those."""
    own = {version.version: version for version in transaction.all(PlanVersion)}
    new = [each for each in tracked if each.version not in own or own[each.version].plan != each.plan]
    replaced = [version for number, version in own.items() if new and number >= new[0].version]
    for version in replaced:
        transaction.remove(PlanVersion, version=version.version)
        transaction.event(EventType.PLAN_REPLACED, **version.as_json())
    for version in tracked:
        if new and version.version >= new[0].version:
            install(transaction, version)
    return replaced


def _record(transaction: Transaction, receipt: Receipt, tracked: TrackedProject) -> None:
    phases = transaction.phases
    for spec in tracked.found.proof.plan(receipt.plan.path).plan.phases:
        if spec.id == receipt.phase:  # it may be known only to a plan version that was replaced
            phases.setdefault(spec.id, PhaseState(id=spec.id, position=len(phases), spec=spec))
            phases[spec.id].attempts = receipt.refused_attempts
    marked = {phase_id: mark for phase_id, mark in receipt.marked.items() if phase_id in phases}
    record_passed(transaction, _attempt(receipt, tracked), receipt.model_copy(update={"marked": marked}))
    transaction.put(*receipt.decisions, *receipt.approvals, *receipt.waivers)

    # These are totals, so the budget continues from where it was.
    for usage in receipt.usage:
        known = transaction.latest(Usage, phase_id=usage.phase_id, source=usage.source) or usage
        transaction.put(max(usage, known, key=lambda each: (each.tokens, each.cost_usd, each.wall_clock_ms)))
    stopwatch = transaction.project.stopwatch
    stopwatch.counted_ms = max(stopwatch.counted_ms, receipt.wall_clock_ms)


def _attempt(receipt: Receipt, tracked: TrackedProject) -> Attempt:
    proof, addition = tracked.found.proof, tracked.found.added_by.get(receipt.path)
    runs = [
        CommandRun(
            command=proven.command,
            purpose=proven.gate,
            exit_code=proven.exit_code,
            output=_tail_of(proof.content(proof.current_path(proven.evidence.path)) or b""),
            started_at=receipt.created_at,
            duration_ms=proven.duration_ms,
            attestation=proven.attestation,
        )
        for proven in receipt.commands
    ]
    return Attempt(
        id=receipt.id,
        phase_id=receipt.phase,
        summary=receipt.summary,
        dry_run=False,
        passed=True,
        counted=False,
        code_tree=receipt.code_tree,
        changed_files=receipt.changed_files,
        diff="",
        gates=receipt.gates,
        runs=runs,
        commit=addition.commit if addition else tracked.head,
        receipt=receipt.as_json(),
        started_ms=_milliseconds(receipt.created_at),
        finished_ms=_milliseconds(receipt.created_at),
    )


def _tail_of(evidence: bytes) -> str:
    return evidence[-_MAX_KEPT_OUTPUT:].decode(errors="replace")


def _milliseconds(timestamp: str) -> int:
    try:
        return int(datetime.fromisoformat(timestamp).timestamp() * 1000)
    except ValueError:
        raise _tampered(f"A receipt's time is `{one_line(timestamp)}`.") from None
