"""Show what waits for the operator, the progress and cost of the work, and what a reviewer should check."""

from collections import Counter
from collections.abc import Iterator

from keepcoding.dashboard.layout import Box, picture
from keepcoding.dashboard.page_context import Json, PageContext
from keepcoding.dashboard.pages.timeline import event_json
from keepcoding.domain import spending
from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.overview import WORKING, Overview
from keepcoding.domain.records import Attempt, Event, PhaseState, PhaseStatus, Waiver, Weakening
from keepcoding.domain.status_report import phase_line
from keepcoding.domain.text import counted
from keepcoding.domain.verdicts import GateResult
from keepcoding.store import tables
from keepcoding.workflow.review import concerns

_PHASES_PER_PAGE = 40
_MAX_LISTED = 20
_SECONDS_FOR_THE_AUDIT = 0.03
_WAITING = (PhaseStatus.AWAITING_APPROVAL, PhaseStatus.BLOCKED, PhaseStatus.BLOCKED_BUDGET)
_APPROVAL_TITLES = {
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


def current(context: PageContext) -> Overview:
    """Return the overview. Phases are cached until the next event, but token use and the clock change without one."""
    records = context.records
    records.phases = context.cached("phases", lambda: records.phases)
    return records.overview()


def overview(context: PageContext) -> Json:
    now = current(context)
    project = now.project
    working = [] if project.finished else now.having(*WORKING) or now.having(*_WAITING)
    focus = next((phase for phase in [*working, *now.phases] if not phase.settled), None)
    place = list(context.records.phases).index(focus.id) if focus else 0
    shown, paging = context.page_of(now.phases, _PHASES_PER_PAGE, default=place // _PHASES_PER_PAGE + 1)
    counts = Counter(phase.status.value for phase in now.phases if phase.status is not PhaseStatus.SUPERSEDED)
    completions = context.rows(tables.attempts, "id passed", phase_id=None)
    return {
        "goal": project.contract.goal if project.contract else project.prompt,
        "status": project.status,
        "paused": project.paused,
        "planVersion": project.plan_version,
        "nextStep": context.view and context.view.next_step,
        "waiting": waiting(context, now),
        "progress": {"passed": counts[PhaseStatus.COMPLETED], "total": counts.total(), "byStatus": counts},
        "working": [phase_line(phase).as_json() for phase in working],
        "spent": spent_json(now.spent()),
        "meters": meters_json(now.meters(now.active)),
        "review": _review(context),
        "openAssumptions": len(now.open_assumptions),
        "completion": completions[-1]._asdict() if completions else None,
        "phases": [phase_line(phase).as_json() for phase in shown],
        "paging": paging,
        "picture": picture([_box(phase) for phase in shown]),
        "events": [event_json(each) for each in context.records.all(Event, newest_first=True, limit=6)],
    }


def waiting(context: PageContext, now: Overview, only: str | None = None) -> list[Json]:
    """List what waits for the operator, each with the commands that answer it. `only` limits it to one phase."""
    if now.project.finished:
        return []
    items = [
        _item(
            _APPROVAL_TITLES[each.kind],
            each.phase_id,
            each.prompt,
            [f"approve {each.id}", f"reject {each.id}"],
        )
        for each in now.pending
        if only in (None, each.phase_id)
    ]
    for phase in [each for each in now.phases if each.blocked and only in (None, each.id)][:_MAX_LISTED]:
        waive = [f'waive {phase.id} --reason "WHY"'] if _can_waive(context, phase.id) else []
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


def _can_waive(context: PageContext, phase_id: str) -> bool:
    latest = context.rows(tables.attempts, "gates", phase_id=phase_id)[-1:]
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


def _review(context: PageContext) -> Json:
    found = list(context.cached("concerns", lambda: list(_concerns_in_journal(context))))
    _, audit = context.source.audit(
        context.records.project_id, None if context.is_export else _SECONDS_FOR_THE_AUDIT
    )
    receipts = None  # until the audit ends
    if audit.done():
        try:
            receipts, in_proof = audit.result()
        except KeepCodingError as error:
            message = f"It could not be checked. {error.message} {error.hint}"
            receipts, in_proof = 0, [concerns.Concern(kind="proof", message=message)]
        found += in_proof
        if (lost := context.records.count(Attempt, passed=True, dry_run=False) - receipts) > 0:
            message = f"The journal has {counted(lost, 'checkpoint')} whose receipt is not at HEAD."
            found.append(concerns.Concern(kind="unverified", message=message))
    found = concerns.most_serious_first(found)
    listed = [{**each.as_json(), "label": concerns.LABELS[each.kind]} for each in found[:_MAX_LISTED]]
    return {"receipts": receipts, "total": len(found), "concerns": listed}


def _concerns_in_journal(context: PageContext) -> Iterator[concerns.Concern]:
    waivers = context.records.all(Waiver)
    for row in context.rows(tables.attempts, "phase_id gates", passed=True, dry_run=False):
        gates = [GateResult.model_validate(gate) for gate in row.gates if gate["findings"]]
        yield from concerns.of_checkpoint(row.phase_id, gates, waivers)
    for row in context.rows(tables.plan_versions, "version weakenings"):
        yield from concerns.of_plan(row.version, map(Weakening.model_validate, row.weakenings))
