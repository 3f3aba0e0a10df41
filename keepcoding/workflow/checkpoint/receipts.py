"""Build the files that a checkpoint adds to its commit: evidence, claims, the plan and the receipt."""

import re
from typing import NamedTuple

from keepcoding.claims import checkpoint_records
from keepcoding.domain import receipt as tracked
from keepcoding.domain.receipt import CitedFile, PhaseMark, ProvenCommand, Receipt
from keepcoding.domain.records import (
    Approval,
    Assumption,
    Attempt,
    Correction,
    Decision,
    PlanVersion,
    Usage,
    Waiver,
)
from keepcoding.domain.verdicts import CommandRun
from keepcoding.gates.context import GateContext
from keepcoding.gates.own_files import code_tree
from keepcoding.git.repository import Repository
from keepcoding.git.tree_outline import outline
from keepcoding.store.records import Records
from keepcoding.system.clock import timestamp
from keepcoding.system.secrets.evidence_text import with_committable_prose
from keepcoding.workflow.assumptions.outcomes import assumption_inferences, settle_assumptions
from keepcoding.workflow.checkpoint.evidence import (
    committed_attestation,
    committed_gates,
    summary_of,
    without_test_parameters,
)
from keepcoding.workflow.checkpoint.formatter_settings import formatter_settings

_RECEIPT_NAME = re.compile(r".*/(?P<number>\d+)-(?P<phase>.+)-(?P<id>[0-9a-f]{8})\.json")


class ProofFiles(NamedTuple):
    receipt: dict[str, object]
    files: dict[str, bytes]


class ListedReceipt(NamedTuple):
    number: int
    id: str
    path: str


def receipts_in(repo: Repository, tree: str, project_id: str) -> list[ListedReceipt]:
    """Return the project's receipts in the tree, oldest first."""
    paths = repo.entries(tree, f"{tracked.PROJECTS_FOLDER}{project_id}/receipts")
    names = map(_RECEIPT_NAME.fullmatch, paths)
    return sorted(ListedReceipt(int(name["number"]), name["id"], name[0]) for name in names if name)


def write_proof(
    records: Records, context: GateContext, attempt: Attempt, marked: dict[str, PhaseMark]
) -> ProofFiles:
    """Return the receipt and the files to commit. Nothing is written to disk here."""
    repo, candidate = context.repo, context.candidate
    assumptions, corrections = settle_assumptions(records, attempt)
    recorded = checkpoint_records.record(
        repo, candidate.tree, _knowledge(records, context, attempt, assumptions)
    )
    plans = dict(map(tracked.plan_file, records.all(PlanVersion)))
    files = {**recorded.files, **plans, **formatter_settings(repo, candidate.tree)}

    previous = next(reversed(receipts_in(repo, candidate.tree, records.project_id)), None)
    earlier = records.latest(Attempt, id=previous.id) if previous else None
    since_ms = earlier.started_ms if earlier else 0
    phase = records.phases.get(attempt.phase_id or "")

    def cited(path: str) -> CitedFile:
        content = files.get(path) or repo.read(candidate.tree, path) or b""
        return CitedFile(path=path, sha256=tracked.sha256(content))

    receipt = Receipt(
        id=attempt.id,
        project_id=records.project_id,
        number=previous.number + 1 if previous else 1,
        previous=cited(previous.path) if previous else None,
        kind="completion" if phase is None else "reverification" if phase.commit else "checkpoint",
        phase=attempt.phase_id,
        summary=attempt.summary,
        created_at=timestamp(attempt.finished_ms),
        plan=cited(list(plans)[-1]),
        base_code_tree=code_tree(repo, candidate.base_tree),
        code_tree=candidate.code_tree,
        changed_files=attempt.changed_files,
        outline=outline(repo, candidate.code_tree, attempt.changed_files),
        refused_attempts=phase.attempts if phase else 0,
        gates=committed_gates(attempt.gates),
        commands=[
            ProvenCommand(
                command=run.command,
                gate=run.purpose,
                exit_code=run.exit_code,
                duration_ms=run.duration_ms,
                evidence=cited(path),
                attestation=committed_attestation(run, repo.root),
            )
            for run, path in zip(context.evidence, recorded.evidence_paths, strict=True)
        ],
        run_id=recorded.run_id,
        claim_ids=list(recorded.claim_ids),
        marked=marked,
        waivers=_waivers_used(records, attempt),
        approvals=[
            each
            for each in records.all(Approval, status=("approved", "rejected"))
            if (each.answered_ms or 0) >= since_ms
        ],
        decisions=[each for each in records.all(Decision) if each.created_ms >= since_ms],
        assumptions=[each for each in assumptions if _changed_since(each, since_ms, attempt)],
        corrections=[each for each in corrections if _changed_since(each, since_ms, attempt)],
        usage=records.all(Usage),
        wall_clock_ms=records.project.stopwatch.read(attempt.finished_ms),
    )
    document = with_committable_prose(receipt.as_json(), repo.root)
    document["digest"] = tracked.digest_of(document)
    return ProofFiles(document, {**files, receipt.path: tracked.as_file(document)})


def _changed_since(record: Assumption | Correction, since_ms: int, attempt: Attempt) -> bool:
    """Return whether the receipt needs the record.

    An open one always counts, since it may have gained links or files.
    """
    return record.closed_ms is None or record.closed_ms >= since_ms or record.phase_id == attempt.phase_id


def _waivers_used(records: Records, attempt: Attempt) -> list[Waiver]:
    used = {
        finding.fingerprint
        for gate in attempt.gates
        for finding in gate.findings
        if finding.severity == "waived"
    }
    return [
        waiver.model_copy(update={"message": without_test_parameters(waiver.message)})
        for waiver in records.all(Waiver)
        if waiver.fingerprint in used
    ]


def _knowledge(
    records: Records, context: GateContext, attempt: Attempt, assumptions: list[Assumption]
) -> checkpoint_records.CheckpointFacts:
    decisions = [
        checkpoint_records.Inference(key=each.id, predicate="decided", text=each.title, basis=_basis(each))
        for each in records.all(Decision)
    ]
    owned = records.files_by_phase().get(attempt.phase_id or "", set())
    return checkpoint_records.CheckpointFacts(
        project_id=records.project_id,
        project_goal=context.contract.goal,
        phase_id=attempt.phase_id,
        phase_title=context.phase.title,
        summary=attempt.summary,
        code_tree=attempt.code_tree,
        checkpoint_id=attempt.id,
        started=timestamp(attempt.started_ms),
        ended=timestamp(max(attempt.started_ms, attempt.finished_ms)),
        commands=[
            checkpoint_records.PassedCommand(
                run.command, run.exit_code, _summary(run, context), run.started_at, run.purpose
            )
            for run in context.evidence
        ],
        inferences=[*decisions, *assumption_inferences(assumptions)],
        anchor_paths=sorted(owned.union(attempt.changed_files)),
    )


def _summary(run: CommandRun, context: GateContext) -> str:
    test_run = context.test_runs.finished.get(run.command)
    return summary_of(run, test_run.report if test_run else None, context.test_runs.new)


def _basis(decision: Decision) -> str:
    rejected = f" Rejected: {'; '.join(decision.alternatives)}." if decision.alternatives else ""
    return decision.rationale + rejected
