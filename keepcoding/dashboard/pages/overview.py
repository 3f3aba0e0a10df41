"""Show the requirements, what waits for the operator, the progress and cost, and what a reviewer should check."""

from collections import Counter

from keepcoding.briefing.run_state import read_agents
from keepcoding.dashboard.layout import Box, picture
from keepcoding.dashboard.page_context import Json, PageContext
from keepcoding.dashboard.pages.review import review_json
from keepcoding.dashboard.pages.timeline import event_json
from keepcoding.dashboard.pages.waiting import waiting_json
from keepcoding.domain import spending
from keepcoding.domain.overview import WORKING, Overview
from keepcoding.domain.records import Event, PhaseState, PhaseStatus
from keepcoding.domain.status_report import PhaseLine, RequirementLine, phase_line
from keepcoding.store import tables
from keepcoding.system.secrets.evidence_text import without_terminal_codes

_PHASES_PER_PAGE = 40
_WAITING = (PhaseStatus.AWAITING_APPROVAL, PhaseStatus.BLOCKED, PhaseStatus.BLOCKED_BUDGET)
_STATUS_WORDS: dict[str, str] = {
    PhaseStatus.COMPLETED: "passed",
    PhaseStatus.FAILED: "refused",
    PhaseStatus.BLOCKED_BUDGET: "over budget",
    PhaseStatus.REVERIFY_REQUIRED: "to re-verify",
}


def status_words(status: str) -> str:
    return _STATUS_WORDS.get(status) or status.lower().replace("_", " ")


def overview(context: PageContext) -> Json:
    now, work = context.overview(), context.records.work_by_phase()
    project = now.project
    working = [] if project.finished else now.having(*WORKING) or now.having(*_WAITING)
    focus = next((phase for phase in [*working, *now.phases] if not phase.settled), None)
    place = list(context.records.phases).index(focus.id) if focus else 0
    shown, paging = context.page_of(now.phases, _PHASES_PER_PAGE, default=place // _PHASES_PER_PAGE + 1)
    counts = Counter(phase.status.value for phase in now.phases if phase.status is not PhaseStatus.SUPERSEDED)
    completions = context.rows(tables.attempts, "id passed", phase_id=None)
    lines = [phase_line(phase, work) for phase in shown]
    return {
        "goal": project.contract.goal if project.contract else project.prompt,
        "status": project.status,
        "paused": project.paused,
        "planVersion": project.plan_version,
        "nextStep": context.view and context.view.next_step,
        "requirements": [RequirementLine.of(*each).as_json() for each in enumerate(now.requirements, 1)],
        "waiting": waiting_json(context, now),
        "agents": [] if context.is_export else _agents(context, now),
        "progress": {"passed": counts[PhaseStatus.COMPLETED], "total": counts.total(), "byStatus": counts},
        "working": [phase_line(phase, work).as_json() for phase in working],
        "spent": spent_json(now.spent()),
        "meters": meters_json(now.meters(now.active)),
        "review": review_json(context),
        "openAssumptions": len(now.open_assumptions),
        "completion": completions[-1]._asdict() if completions else None,
        "phases": [line.as_json() for line in lines],
        "paging": paging,
        "picture": picture(list(map(_box, shown, lines))),
        "events": [event_json(each) for each in context.records.all(Event, newest_first=True, limit=6)],
    }


def _agents(context: PageContext, now: Overview) -> list[Json]:
    """List the agents of a live `run`, if this is the branch's project."""
    if now.project.finished or now.project.id != context.bound_project:
        return []
    return [
        {
            "phase": agent.phase or None,
            "step": agent.step,
            "startedAt": agent.started_at,
            "latestOutput": without_terminal_codes(agent.latest_output.encode(errors="replace")),
        }
        for agent in read_agents(context.source.repo.state_dir)
        if not agent.phase or agent.phase in context.records.phases
    ]


def spent_json(spent: spending.Spent) -> Json:
    return {"tokens": spent.tokens, "costUsd": spent.cost_usd, "wallClockMs": spent.wall_clock_ms}


def meters_json(meters: list[spending.Meter]) -> list[Json]:
    return [{**meter._asdict(), "exceeded": meter.exceeded} for meter in meters]


def _box(phase: PhaseState, line: PhaseLine) -> Box:
    caption = status_words(phase.status)
    if phase.status is PhaseStatus.COMPLETED and line.commit:
        caption += f" · {line.commit[:7]}"
    elif line.attempts:
        caption += f" · {line.attempts} of {line.max_attempts}"
    label = phase.spec.title or phase.id
    return Box(phase.id, label, caption, phase.status, phase.spec.dependencies, f"/phases/{phase.id}")
