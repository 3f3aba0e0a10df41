"""The ledger: record an assumption, link it, and confirm it."""

from collections.abc import Sequence
from pathlib import Path

from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import did_you_mean
from keepcoding.domain.records import Alternative, Assumption, PhaseStatus
from keepcoding.domain.text import one_line
from keepcoding.store.records import Records, new_id
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.workflow.assumptions.links import ASSUMPTION, resolve_links, within_limit
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import phase_or_current, wrong_status

# Changes take the lease. Otherwise a running checkpoint would overwrite them with the ledger that it read.
LEASE_WAIT_SECONDS = 5


def find(records: Records, assumption_id: str) -> Assumption:
    name = assumption_id.lower().removeprefix(ASSUMPTION)
    if found := records.latest(Assumption, id=name):
        return found
    nearest = did_you_mean(name, [each.id for each in records.all(Assumption)])
    message = f"The project has no assumption `{one_line(assumption_id)}`.{nearest}"
    raise RefusedError("unknown-assumption", message, "`keep-coding assume list` lists them.")


def already_closed(assumption: Assumption) -> RefusedError:
    message = f"{assumption.id} is already {assumption.status}: {one_line(assumption.resolution or '')}"
    hint = (
        f'If it has proved wrong since: `keep-coding assume invalidate {assumption.id} --cause "WHY"`.'
        if assumption.status == "confirmed"
        else 'Record what holds now as a new one: `keep-coding assume add "STATEMENT" --confidence X`.'
    )
    return RefusedError("assumption-closed", message, hint)


def add(
    project: OpenProject,
    here: Path,
    *,
    phase_id: str | None,
    whole_project: bool,
    statement: str,
    confidence: float,
    alternatives: Sequence[Alternative],
    links: Sequence[str],
) -> Assumption:
    with project.read() as records:
        records.require_unfinished()
        phase = None if whole_project else phase_or_current(records, project.repo, phase_id)
        if phase and phase.status is PhaseStatus.SUPERSEDED:
            raise wrong_status(phase, records)
    assumption = Assumption(
        id=new_id("asm"),
        phase_id=phase.id if phase else None,
        statement=mask_secrets(statement),
        confidence=confidence,
        alternatives=[
            Alternative(
                interpretation=mask_secrets(each.interpretation), why_rejected=mask_secrets(each.why_rejected)
            )
            for each in alternatives
        ],
        links=resolve_links(project, phase, here, links),
        created_ms=0,
    )
    with project.change() as transaction:
        transaction.require_idle(assumption.phase_id)  # gates that are running would not see it
        assumption.created_ms = transaction.now_ms
        transaction.put(assumption)
        transaction.event(
            EventType.ASSUMPTION_RECORDED,
            assumption.phase_id,
            id=assumption.id,
            statement=assumption.statement,
            confidence=confidence,
            links=assumption.links[:100],
        )
    return assumption


def link(project: OpenProject, here: Path, assumption_id: str, links: Sequence[str]) -> Assumption:
    """Add links to an assumption, ignoring those that it already has."""
    with project.lease(LEASE_WAIT_SECONDS):
        with project.read() as records:
            assumption = find(records, assumption_id)
            phase = records.phases.get(assumption.phase_id or "")
        if assumption.status == "invalidated":
            raise already_closed(assumption)
        added = [each for each in resolve_links(project, phase, here, links) if each not in assumption.links]
        if ASSUMPTION + assumption.id in added:
            message = f"{assumption.id} cannot be linked to itself."
            raise RefusedError(
                "self-link", message, "Name a file, a symbol, a decision or another assumption."
            )
        assumption.links = within_limit([*assumption.links, *added])
        with project.change() as transaction:
            if added:
                transaction.put(assumption)
                transaction.event(
                    EventType.ASSUMPTION_LINKED, assumption.phase_id, id=assumption.id, links=added[:100]
                )
    return assumption


def confirm(project: OpenProject, assumption_id: str, evidence: str) -> Assumption:
    evidence = mask_secrets(evidence)
    with project.lease(LEASE_WAIT_SECONDS), project.change() as transaction:
        assumption = find(transaction, assumption_id)
        if assumption.status != "open":
            raise already_closed(assumption)
        assumption.status, assumption.closed_ms = "confirmed", transaction.now_ms
        assumption.resolution = assumption.evidence = evidence
        transaction.put(assumption)
        transaction.event(
            EventType.ASSUMPTION_CONFIRMED, assumption.phase_id, id=assumption.id, evidence=evidence
        )
    return assumption
