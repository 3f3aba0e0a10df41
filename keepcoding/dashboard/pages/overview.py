"""Show what waits for the operator, the progress and cost of the work, and what a reviewer should check."""

from collections import Counter
from collections.abc import Iterator

from keepcoding.dashboard.layout import Box, picture
from keepcoding.dashboard.pages.timeline import event_json
from keepcoding.dashboard.visit import Json, Visit
from keepcoding.domain import spending
from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.overview import WORKING, Overview
from keepcoding.domain.records import Attempt, Event, PhaseState, PhaseStatus, Waiver, Weakening
from keepcoding.domain.status_report import phase_line
from keepcoding.domain.text import counted
from keepcoding.domain.verdicts import GateResult
from keepcoding.store import tables
from keepcoding.workflow.review import concerns

_PHASES_A_PAGE = 40
_MAX_LISTED = 20
_SECONDS_FOR_THE_AUDIT = 0.03
_HELD = (PhaseStatus.AWAITING_APPROVAL, PhaseStatus.BLOCKED, PhaseStatus.BLOCKED_BUDGET)
_ASKS = {
    "tree": "A change to approve",
    "scope": "A wider scope",
    "question": "A question",
    "plan": "A plan to approve",
}
_STATUS_WORDS: dict[str, str] = {
    PhaseStatus.COMPLETED: "passed",
    PhaseStatus.FAILED: "refused",
    PhaseStatus.BLOCKED_BUDGET: "over budget",
    PhaseStatus.REVERIFY_REQUIRED: "to re-verify",
}


def status_words(status: str) -> str:
    return _STATUS_WORDS.get(status) or status.lower().replace("_", " ")


def current(visit: Visit) -> Overview:
    """Return the overview. Phases are cached until the next event, but token use and the clock change without one."""
    records = visit.records
    records.phases = visit.remember("phases", lambda: records.phases)
    return records.overview()


def overview(visit: Visit) -> Json:
    now = current(visit)
    project = now.project
    working = [] if project.finished else now.having(*WORKING) or now.having(*_HELD)
    focus = next((phase for phase in [*working, *now.phases] if not phase.settled), None)
    place = list(visit.records.phases).index(focus.id) if focus else 0
    shown, paging = visit.page_of(now.phases, _PHASES_A_PAGE, default=place // _PHASES_A_PAGE + 1)
    counts = Counter(phase.status.value for phase in now.phases if phase.status is not PhaseStatus.SUPERSEDED)
    completions = visit.rows(tables.attempts, "id passed", phase_id=None)
    return {
        "goal": project.contract.goal if project.contract else project.prompt,
        "status": project.status,
        "paused": project.paused,
        "planVersion": project.plan_version,
        "nextStep": visit.standing and visit.standing.next_step,
        "waiting": waiting(visit, now),
        "progress": {"passed": counts[PhaseStatus.COMPLETED], "total": counts.total(), "byStatus": counts},
        "working": [phase_line(phase).as_json() for phase in working],
        "spent": spent_json(now.spent()),
        "meters": meters_json(now.meters(now.active)),
        "review": _review(visit),
        "openAssumptions": len(now.open_assumptions),
        "completion": completions[-1]._asdict() if completions else None,
        "phases": [phase_line(phase).as_json() for phase in shown],
        "paging": paging,
        "picture": picture([_box(phase) for phase in shown]),
        "events": [event_json(each) for each in visit.records.all(Event, newest_first=True, limit=6)],
    }


def waiting(visit: Visit, now: Overview, only: str | None = None) -> list[Json]:
    """List what waits for the operator, each with the commands that answer it. `only` limits it to one phase."""
    if now.project.finished:
        return []
    items = [
        _item(
            _ASKS[each.kind],
            each.phase_id,
            each.prompt,
            [f"approve {each.id}", f"reject {each.id}"],
        )
        for each in now.pending
        if only in (None, each.phase_id)
    ]
    for phase in [each for each in now.phases if each.blocked and only in (None, each.id)][:_MAX_LISTED]:
        waive = [f'waive {phase.id} --reason "WHY"'] if _can_waive(visit, phase.id) else []
        title = status_words(phase.status).capitalize()
        items.append(_item(title, phase.id, phase.reason or "", [*waive, f"unblock {phase.id}"]))
    if now.project.paused:
        items.append(
            _item("Paused", None, "The agent does nothing until you resume the project.", ["unpause"])
        )
    return items


def spent_json(spent: spending.Spent) -> Json:
    return {"tokens": spent.tokens, "costUsd": spent.cost_usd, "wallClockMs": spent.wall_clock_ms}


def meters_json(meters: list[spending.Meter]) -> list[Json]:
    return [{**meter._asdict(), "exceeded": meter.exceeded} for meter in meters]


def _item(title: str, phase: str | None, text: str, commands: list[str]) -> Json:
    return {
        "title": title,
        "phase": phase,
        "text": text,
        "commands": [f"keep-coding {each}" for each in commands],
    }


def _can_waive(visit: Visit, phase_id: str) -> bool:
    latest = visit.rows(tables.attempts, "gates", phase_id=phase_id)[-1:]
    findings = (finding for row in latest for gate in row.gates for finding in gate["findings"])
    return any(finding["severity"] == "error" and "fingerprint" in finding for finding in findings)


def _box(phase: PhaseState) -> Box:
    caption = status_words(phase.status)
    if phase.status is PhaseStatus.COMPLETED and phase.commit:
        caption += f" · {phase.commit[:7]}"
    elif phase.attempts:
        caption += f" · {phase.attempts} of {phase.spec.max_attempts}"
    label = phase.spec.title or phase.id
    return Box(phase.id, label, caption, phase.status, phase.spec.dependencies, f"/phases/{phase.id}")


def _review(visit: Visit) -> Json:
    found = list(visit.remember("concerns", lambda: list(_concerns_in_journal(visit))))
    _, audit = visit.source.audit(
        visit.records.project_id, None if visit.is_export else _SECONDS_FOR_THE_AUDIT
    )
    receipts = None  # until the audit ends
    if audit.done():
        try:
            receipts, in_proof = audit.result()
        except KeepCodingError as error:
            message = f"It could not be checked. {error.message} {error.hint}"
            receipts, in_proof = 0, [concerns.Concern(kind="proof", message=message)]
        found += in_proof
        if (lost := visit.records.count(Attempt, passed=True, dry_run=False) - receipts) > 0:
            message = f"The journal has {counted(lost, 'checkpoint')} whose receipt is not at HEAD."
            found.append(concerns.Concern(kind="unverified", message=message))
    found = concerns.gravest_first(found)
    listed = [{**each.as_json(), "label": concerns.LABELS[each.kind]} for each in found[:_MAX_LISTED]]
    return {"receipts": receipts, "total": len(found), "concerns": listed}


def _concerns_in_journal(visit: Visit) -> Iterator[concerns.Concern]:
    waivers = visit.records.all(Waiver)
    for row in visit.rows(tables.attempts, "phase_id gates", passed=True, dry_run=False):
        gates = [GateResult.model_validate(gate) for gate in row.gates if gate["findings"]]
        yield from concerns.of_checkpoint(row.phase_id, gates, waivers)
    for row in visit.rows(tables.plan_versions, "version weakenings"):
        yield from concerns.of_plan(row.version, map(Weakening.model_validate, row.weakenings))
