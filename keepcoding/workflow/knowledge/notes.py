"""Record the agent's decisions, failed approaches and usage."""

import re

from keepcoding.domain.codes import EventType
from keepcoding.domain.receipt import sha256
from keepcoding.domain.records import Decision, Failure, Usage
from keepcoding.domain.spending import Meter, Spent
from keepcoding.store.records import new_id
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import phase_or_current

_VARIABLE_PARTS = re.compile(r"(?:/[\w.-]+){2,}|\b0x[0-9a-f]+\b|\d+(?:[.:]\d+)*")


def decide(
    project: OpenProject, phase_id: str | None, title: str, rationale: str, alternatives: list[str]
) -> Decision:
    title, rationale, *alternatives = map(mask_secrets, [title, rationale, *alternatives])
    with project.change() as transaction:
        phase = phase_or_current(transaction, project.repo, phase_id)
        decision = Decision(
            id=new_id("dec"),
            phase_id=phase.id if phase else None,
            title=title,
            rationale=rationale,
            alternatives=alternatives,
            created_ms=transaction.now_ms,
        )
        transaction.put(decision)
        transaction.event(
            EventType.DECISION_RECORDED,
            decision.phase_id,
            id=decision.id,
            title=title,
            rationale=rationale,
            alternatives=alternatives,
        )
    return decision


def record_failure(
    project: OpenProject, phase_id: str | None, summary: str, fingerprint: str | None
) -> Failure:
    """Record a failure. One that differs only in times, paths or numbers increments the earlier one's count."""
    summary = mask_secrets(summary)
    normalised = fingerprint or " ".join(_VARIABLE_PARTS.sub("#", summary.lower()).split())
    with project.change() as transaction:
        phase = phase_or_current(transaction, project.repo, phase_id)
        phase_id, now = phase.id if phase else None, transaction.now_ms
        key = sha256(f"{phase_id}\0{normalised}".encode(errors="replace"))[:16]
        failure = transaction.latest(Failure, fingerprint=key) or Failure(
            fingerprint=key, phase_id=phase_id, summary=summary, count=0, created_ms=now, last_ms=now
        )
        failure.count, failure.last_ms = failure.count + 1, now
        transaction.put(failure)
        transaction.event(EventType.FAILURE_RECORDED, phase_id, summary=summary, count=failure.count)
    return failure


def add_usage(
    project: OpenProject, phase_id: str | None, whole_project: bool, more: Spent
) -> tuple[Spent, list[Meter]]:
    """Add usage, and return the project's totals and the budgets that apply."""
    with project.change() as transaction:
        phase = None if whole_project else phase_or_current(transaction, project.repo, phase_id)
        key = {"phase_id": phase.id if phase else "", "source": "reported"}
        usage = transaction.latest(Usage, **key) or Usage.model_validate(key)
        usage.tokens += more.tokens
        usage.cost_usd += more.cost_usd
        usage.wall_clock_ms += more.wall_clock_ms
        transaction.put(usage)
        transaction.event(
            EventType.USAGE_RECORDED,
            usage.phase_id or None,
            tokens=more.tokens,
            costUsd=more.cost_usd,
            wallClockMs=more.wall_clock_ms,
        )
        overview = transaction.overview()
        return overview.spent(), overview.meters(phase)
