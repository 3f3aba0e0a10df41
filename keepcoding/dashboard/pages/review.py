"""Gather what a reviewer should check, from the journal and from the audit of the receipts."""

from collections.abc import Iterator, Sequence

from keepcoding.dashboard.data_cache import Audit
from keepcoding.dashboard.page_context import Json, PageContext
from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.records import Approval, Attempt, Waiver, Weakening
from keepcoding.domain.text import counted
from keepcoding.domain.verdicts import GateResult
from keepcoding.store import tables
from keepcoding.workflow.review import concerns
from keepcoding.workflow.review.concerns import Concern

_MAX_LISTED = 20
_SECONDS_FOR_THE_AUDIT = 0.02


def finished_audit(context: PageContext) -> Audit | None:
    """Return None while the audit is running."""
    wait_seconds = None if context.is_export else _SECONDS_FOR_THE_AUDIT
    audit = context.source.audit(context.records.project_id, context.tip.commit, wait_seconds)
    try:
        return audit.result() if audit.done() else None
    except KeepCodingError as error:
        return Audit(
            concerns=[Concern(kind="proof", message=f"It could not be checked. {error.message} {error.hint}")]
        )


def review_json(context: PageContext) -> Json:
    records, audit = context.records, finished_audit(context)
    checkpoints = records.count(Attempt, passed=True, dry_run=False)
    found = [
        *context.source.cached(
            f"concerns of {records.project_id}", checkpoints, lambda: list(_of_checkpoints(context))
        ),
        *_of_operator(context),
        *(audit.concerns if audit else ()),
    ]
    if audit and checkpoints > audit.receipts:
        lost = counted(checkpoints - audit.receipts, "checkpoint")
        found.append(
            Concern(
                kind="unverified",
                message=f"The journal has {lost} whose receipt is not at {context.tip.name}.",
            )
        )
    review = concerns.review_of(found)
    return {
        "receipts": audit.receipts if audit else None,
        "readAt": context.tip.name,
        "isTested": bool(audit and audit.is_tested),
        "total": len(review.first),
        "concerns": _listed(review.first),
        "approvedTotal": len(review.approved),
        "approved": _listed(review.approved),
        "warningsTotal": len(review.warnings),
        "warnings": _listed(review.warnings),
    }


def _listed(found: Sequence[Concern]) -> list[Json]:
    return [{**each.as_json(), "label": concerns.LABELS[each.kind]} for each in found[:_MAX_LISTED]]


def _of_checkpoints(context: PageContext) -> Iterator[Concern]:
    passed = [
        concerns.PassedGates(
            row.phase_id,
            [GateResult.model_validate(gate) for gate in row.gates if gate["findings"] or gate.get("proof")],
        )
        for row in context.rows(tables.attempts, "phase_id gates", passed=True, dry_run=False)
    ]
    return concerns.of_checkpoints(passed, context.records.all(Waiver))


def _of_operator(context: PageContext) -> Iterator[Concern]:
    for row in context.rows(tables.plan_versions, "version weakenings"):
        yield from concerns.of_plan(row.version, map(Weakening.model_validate, row.weakenings))
    answers = context.rows(tables.approvals, "phase_id kind status prompt note", status="approved")
    yield from concerns.of_answers(Approval.model_construct(**row._asdict()) for row in answers)
