"""Show a phase, and each run of the gates on it."""

from keepcoding.dashboard.listings import diff_listing, output_listing
from keepcoding.dashboard.page_context import Json, NotFoundError, PageContext
from keepcoding.dashboard.pages.overview import current, meters_json, spent_json, waiting
from keepcoding.domain.records import Approval, Attempt, Decision, Failure, Record, Waiver
from keepcoding.domain.status_report import phase_line
from keepcoding.domain.verdicts import GateResult
from keepcoding.store import tables

_ATTEMPTS_PER_PAGE = 10
_MAX_NOTES = 50
_ROW = "id summary dry_run passed commit gates finished_ms"


def phase(context: PageContext) -> Json:
    now, records, name = current(context), context.records, context.text("id")
    state = records.phases.get(name)
    if state is None:
        raise NotFoundError("phase", name)
    numbered = list(enumerate(context.rows(tables.attempts, "id", phase_id=name), 1))
    shown, paging = context.page_of(numbered[::-1], _ATTEMPTS_PER_PAGE)
    latest = records.latest(Attempt, id=numbered[-1][1].id) if numbered else None

    def notes(kind: type[Record]) -> list[Json]:
        return [
            each.as_json() for each in records.all(kind, phase_id=name, newest_first=True, limit=_MAX_NOTES)
        ]

    answered = records.all(Approval, phase_id=name, status=("approved", "rejected"))
    return {
        **phase_line(state).as_json(),
        "spec": state.spec.as_json(),
        "waiting": waiting(context, now, only=name),
        "spent": spent_json(now.spent(state)),
        "meters": meters_json(now.spent(state).against(state.spec.budget, "phase")),
        "history": [_row(context, number, row.id) for number, row in shown],
        "paging": paging,
        "latest": _attempt_details(latest) if latest else None,
        "approvals": [each.as_json() for each in answered[-_MAX_NOTES:]],
        "waivers": notes(Waiver),
        "decisions": notes(Decision),
        "failures": notes(Failure),
    }


def attempt(context: PageContext) -> Json:
    found = context.records.latest(Attempt, id=context.text("id"))
    if found is None:
        raise NotFoundError("attempt", context.text("id"))
    siblings = [row.id for row in context.rows(tables.attempts, "id", phase_id=found.phase_id)]
    return {**_row(context, siblings.index(found.id) + 1, found.id), **_attempt_details(found)}


def _row(context: PageContext, number: int, attempt_id: str) -> Json:
    (row,) = context.rows(tables.attempts, _ROW, id=attempt_id)
    gates = [GateResult.model_validate(gate).as_json() for gate in row.gates]
    outcomes = {gate["outcome"] for gate in gates}
    held = "waiting" in outcomes and outcomes.isdisjoint(("failed", "error"))
    return {
        "id": row.id,
        "number": number,
        "summary": row.summary,
        "dryRun": row.dry_run,
        "outcome": "passed" if row.passed else "waiting" if held else "refused",
        "commit": row.commit,
        "finishedMs": row.finished_ms,
        "gates": gates,
    }


def _attempt_details(found: Attempt) -> Json:
    excerpts = [each.excerpt for gate in found.gates for each in gate.findings if each.excerpt]
    claims = found.receipt["claimIds"] if found.receipt else []  # they begin with one for each command
    runs = [
        {
            **run.model_dump(mode="json", exclude={"output"}),
            "succeeded": run.succeeded,
            "claim": claims[number] if number < len(claims) else None,
            "lines": output_listing(run.output, [] if run.succeeded else excerpts),
        }
        for number, run in enumerate(found.runs)
    ]
    return {
        "id": found.id,
        "phase": found.phase_id,
        "codeTree": found.code_tree,
        "changedFiles": found.changed_files,
        "runs": runs,
        "diff": diff_listing(found.diff),
    }
