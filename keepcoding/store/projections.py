"""Rewrite what the fast path reads: the status, the sections of the brief, and the fences."""

import json

from sqlalchemy import Table, delete, insert, select

from keepcoding.domain import brief
from keepcoding.domain.fence import fences
from keepcoding.domain.next_step import next_step
from keepcoding.domain.overview import Overview
from keepcoding.domain.plan import Budget
from keepcoding.domain.records import Approval, Decision, Failure, Intent, PhaseState, Stopwatch
from keepcoding.domain.status_report import StatusReport, status_report, status_text
from keepcoding.store import tables
from keepcoding.store.records import Records


def rewrite(records: Records, overview: Overview, sequence: int) -> None:
    step, waiting = next_step(overview), records.waiting(overview)
    report = status_report(overview, sequence, step, waiting, records.work_by_phase())
    _rewrite_standing(records, overview, report)
    _rewrite_sections(records, overview, report)
    rows = [
        {
            "worktree": fence.worktree,
            "phase_id": fence.phase and fence.phase.id,
            "pattern": fence.pattern,
            "scope_pattern": fence.scope_pattern,
            "refusal": fence.refusal,
            **_phase_limits(fence.phase),
        }
        for fence in fences(overview, step)
    ]
    _replace(records, tables.fences, rows)


def _rewrite_standing(records: Records, overview: Overview, report: StatusReport) -> None:
    project, standings = overview.project, tables.standings
    first = records.connection.scalar(
        select(standings.c.first_sequence).where(standings.c.project_id == project.id)
    )
    row = {
        "branch": project.branch,
        "status": project.status,
        "goal": report.goal,
        "active_phase": report.active_phase,
        "next_step": report.next_step,
        "status_json": json.dumps(report.model_dump(exclude={"other_projects"}), separators=(",", ":")),
        "status_text": status_text(report),
        "first_sequence": first or report.sequence,
        "sequence": report.sequence,
        "paused": project.paused,
        "finished": project.finished,
        "agent_can_work": overview.agent_can_work,
        "checkpointing": records.count(Intent) > 0,
        **_limits(project.contract.budget if project.contract else None, project.stopwatch),
    }
    _replace(records, standings, [row])


def _rewrite_sections(records: Records, overview: Overview, report: StatusReport) -> None:
    recent = brief.RecentRecords(
        records.all(Decision, newest_first=True, limit=brief.RECENT),
        records.count(Decision),
        sorted(records.all(Failure, newest_first=True, limit=500), key=lambda failure: -failure.last_ms)[:5],
        records.all(Approval, status=("approved", "rejected"), newest_first=True, limit=3),
        report.waiting,
    )
    stored = records.connection.execute(
        select(tables.sections).where(tables.sections.c.project_id == records.project_id)
    )
    last_changed = {(row.name, row.text): row.sequence for row in stored}
    rows = [
        {
            **section._asdict(),
            "position": position,
            # A section that has always been empty does not count as changed.
            "sequence": last_changed.get(
                (section.name, section.text), report.sequence if last_changed or section.text else 0
            ),
        }
        for position, section in enumerate(brief.compose(overview, recent, report.next_step))
    ]
    _replace(records, tables.sections, rows)


def _phase_limits(phase: PhaseState | None) -> dict[str, object]:
    return _limits(phase.spec.budget, phase.stopwatch) if phase else _limits(None, Stopwatch())


def _limits(budget: Budget | None, stopwatch: Stopwatch) -> dict[str, object]:
    deadline = None
    if budget and budget.max_wall_clock_ms and stopwatch.running_since_ms is not None:
        deadline = stopwatch.running_since_ms + budget.max_wall_clock_ms - stopwatch.counted_ms
    return {"token_limit": budget and budget.max_tokens, "deadline_ms": deadline}


def _replace(records: Records, table: Table, rows: list[dict[str, object]]) -> None:
    records.connection.execute(delete(table).where(table.c.project_id == records.project_id))
    records.connection.execute(insert(table), [{"project_id": records.project_id, **row} for row in rows])
