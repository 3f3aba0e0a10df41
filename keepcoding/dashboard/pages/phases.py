"""Show a phase, and each run of the gates on it."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row

from keepcoding.dashboard.diff_listing import diff_listing
from keepcoding.dashboard.listings import output_listing
from keepcoding.dashboard.page_context import Json, NotFoundError, PageContext
from keepcoding.dashboard.pages.overview import meters_json, spent_json
from keepcoding.dashboard.pages.review import finished_audit
from keepcoding.dashboard.pages.waiting import waiting_json
from keepcoding.domain.phase_work import PhaseWork, is_refusal
from keepcoding.domain.records import (
    COMPLETION,
    Approval,
    Attempt,
    Decision,
    Failure,
    PhaseState,
    Record,
    Waiver,
)
from keepcoding.domain.status_report import phase_line
from keepcoding.domain.verdicts import AFTER, BEFORE, GateResult, without_orders
from keepcoding.store import tables

_ATTEMPTS_PER_PAGE = 10
_MAX_NOTES = 50
_ROW = "id phase_id summary dry_run passed commit code_tree gates started_ms finished_ms"


def phase(context: PageContext) -> Json:
    now, records, name = context.overview(), context.records, context.text("id")
    state = records.phases.get(name)
    if state is None:
        raise NotFoundError("phase", name)
    attempts, work = context.rows(tables.attempts, "id dry_run", phase_id=name), _work(context, name)
    shown, paging = context.page_of(list(enumerate(attempts, 1))[::-1], _ATTEMPTS_PER_PAGE)
    waiting, approvals = waiting_json(context, now, name), records.all(Approval, phase_id=name)
    chosen, role = _attempt_to_show(state, waiting, work, attempts)
    latest = records.latest(Attempt, id=chosen) if chosen else None
    commits = {each.id: each.commit for each in work.checkpoints}

    def notes(kind: type[Record]) -> list[Json]:
        return [
            each.as_json() for each in records.all(kind, phase_id=name, newest_first=True, limit=_MAX_NOTES)
        ]

    answered = [each for each in approvals if each.status in ("approved", "rejected")][-_MAX_NOTES:]
    rows = (_row(context, number, row.id, approvals) for number, row in shown)
    return {
        **phase_line(state, {name: work}).as_json(),
        "spec": state.spec.as_json(),
        "waiting": waiting,
        "commits": [
            {"attempt": each.id, "commit": each.commit, "summary": each.summary} for each in work.holding
        ],
        "spent": spent_json(now.spent(state)),
        "meters": meters_json(now.spent(state).against(state.spec.budget, "phase")),
        "history": [{**row, "commit": commits.get(row["id"], row["commit"])} for row in rows],
        "paging": paging,
        "latest": {**_attempt_details(latest), "role": role} if latest else None,
        "approvals": [each.as_json() for each in answered],
        "waivers": [{**each, "message": without_orders(each["message"])} for each in notes(Waiver)],
        "decisions": notes(Decision),
        "failures": notes(Failure),
    }


def attempt(context: PageContext) -> Json:
    found, file = context.records.latest(Attempt, id=context.text("id")), context.parameters.get("file", "")
    if found is None:
        raise NotFoundError("attempt", context.text("id"))
    siblings = [row.id for row in context.rows(tables.attempts, "id", phase_id=found.phase_id)]
    details = _attempt_details(found, file)
    if file and not details["diff"]["files"]:
        raise NotFoundError("changed file", file)
    approvals = context.records.all(Approval, phase_id=found.phase_id)
    return {
        **_row(context, siblings.index(found.id) + 1, found.id, approvals),
        **details,
        "file": file,
        "waiting": [
            each for each in waiting_json(context, context.overview()) if each["attempt"] == found.id
        ],
    }


def _work(context: PageContext, name: str) -> PhaseWork:
    """The journal has each commit as it was made. After a rebase, the audit knows where it is now."""
    work, audit = context.records.work_by_phase()[name], finished_audit(context)
    if audit and (present := [each for each in work.checkpoints if each.id in audit.commits]):
        work.checkpoints = [each._replace(commit=audit.commits[each.id]) for each in present]
    return work


def _attempt_to_show(
    state: PhaseState, waiting: Sequence[Json], work: PhaseWork, attempts: Sequence[Row[Any]]
) -> tuple[str | None, str]:
    """Choose the attempt whose diff is shown, and say what it is. A command beside it must be about that one."""
    for item in waiting:
        if item["attempt"]:
            role = "the change to approve" if item["kind"] == "tree" else "the refused attempt"
            return item["attempt"], role
    if state.has_passed and work.holding:
        return work.holding[-1].id, "the latest commit" if work.holding[1:] else "the commit"
    if not attempts:
        return None, ""
    return attempts[-1].id, "the latest dry run" if attempts[-1].dry_run else "the latest attempt"


def _row(context: PageContext, number: int, attempt_id: str, approvals: Sequence[Approval]) -> Json:
    (row,) = context.rows(tables.attempts, _ROW, id=attempt_id)
    gates = [GateResult.model_validate(gate).as_json() for gate in row.gates]
    waived = {
        each.fingerprint
        for each in context.rows(tables.waivers, "fingerprint", phase_id=row.phase_id or COMPLETION)
    }
    for finding in (each for gate in gates for each in gate["findings"]):
        finding["isWaived"] = finding["severity"] == "waived" or finding.get("fingerprint") in waived
        finding["message"] = without_orders(finding["message"]) if finding["isWaived"] else finding["message"]
    answer, was_refused = _answer(row, approvals), is_refusal(each["outcome"] for each in gates)
    return {
        "id": row.id,
        "number": number,
        "summary": row.summary,
        "dryRun": row.dry_run,
        "outcome": "passed" if row.passed else "refused" if was_refused else answer,
        "answer": answer,
        "commit": row.commit,
        "finishedMs": row.finished_ms,
        "gates": gates,
    }


def _answer(attempt: Row[Any], approvals: Sequence[Approval]) -> str:
    """Say what became of the requests that an attempt waited for."""
    then_open = [each for each in approvals if (each.answered_ms or attempt.started_ms) >= attempt.started_ms]
    asked = [
        each
        for each in then_open
        if each.kind in ("scope", "question") and each.created_ms <= attempt.started_ms
    ]
    if asked:
        return "waiting" if any(each.status == "pending" for each in asked) else "answered"
    own = next((each for each in then_open if each.detail.get("codeTree") == attempt.code_tree), None)
    if own is None or attempt.dry_run:
        return "unasked"
    return "waiting" if own.status == "pending" else own.status


def _attempt_details(found: Attempt, only_file: str = "") -> Json:
    excerpts = [each.excerpt for gate in found.gates for each in gate.findings if each.excerpt]
    claims = iter(found.receipt["claimIds"] if found.receipt else [])  # one for each command that passed
    runs = [
        {
            **run.model_dump(mode="json", exclude={"output"}),
            "succeeded": run.succeeded,
            "claim": next(claims, None) if run.succeeded and run.purpose not in (BEFORE, AFTER) else None,
            "lines": output_listing(run.output, [] if run.succeeded else excerpts),
        }
        for run in ([] if only_file else found.runs)
    ]
    proof = next((gate.proof for gate in found.gates if gate.proof), None)
    return {
        "id": found.id,
        "phase": found.phase_id,
        "codeTree": found.code_tree,
        "changedFiles": found.changed_files,
        "runs": runs,
        "diff": diff_listing(found.diff, found.changed_files, proof, only_file),
    }
