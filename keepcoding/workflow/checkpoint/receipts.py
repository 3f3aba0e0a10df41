"""Build the files that a checkpoint adds to its commit: the claims, the plan and the receipt."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from keepcoding.claims import checkpoint_records
from keepcoding.claims.home import NESTED
from keepcoding.claims.parts import checkpoint_part_path
from keepcoding.domain import receipt as tracked
from keepcoding.domain.codes import EventType
from keepcoding.domain.plan import Plan
from keepcoding.domain.receipt import CitedFile, ProvenCommand, Receipt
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
from keepcoding.domain.verdicts import GateResult
from keepcoding.git.repository import Repository
from keepcoding.git.tree_outline import short_blob_ids
from keepcoding.store.records import Records
from keepcoding.system.clock import timestamp
from keepcoding.system.secrets.evidence_text import with_committable_prose
from keepcoding.workflow.assumptions.outcomes import assumption_inferences, settle_assumptions
from keepcoding.workflow.changes.landing import Landing
from keepcoding.workflow.checkpoint import receipt_file
from keepcoding.workflow.checkpoint.evidence import committed_gates, without_test_parameters
from keepcoding.workflow.checkpoint.formatter_settings import formatter_settings

_RECEIPT_NAME = re.compile(r".*/(?P<number>\d+)-(?P<phase>.+)-(?P<id>[0-9a-f]{8})\.json")
# Forges fold such files in a pull request.
_MARK_GENERATED = {
    f"{tracked.PROJECTS_FOLDER}.gitattributes": b"*/receipts/* linguist-generated gitlab-generated\n"
}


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


def write_proof(records: Records, repo: Repository, landing: Landing) -> ProofFiles:
    """Return the receipt and the files to commit. Nothing is written to disk here."""
    attempt, tree = landing.attempt, landing.tree
    assumptions, corrections = settle_assumptions(records, attempt)
    recorded = checkpoint_records.record(repo, tree, _facts(records, landing, assumptions))
    plans = _plan_files(records, repo, tree)
    files = {**recorded.files, **plans, **_MARK_GENERATED, **formatter_settings(repo, tree)}
    part = files.get(NESTED.prefix + checkpoint_part_path(recorded.run_id))

    listed = receipts_in(repo, tree, records.project_id)
    previous = listed[-1] if listed else None
    earlier = records.latest(Attempt, id=previous.id) if previous else None
    since_ms = earlier.finished_ms if earlier else 0
    phase = records.phases.get(attempt.phase_id or "")
    base = _new_upstream(repo, landing, listed[0], earlier) if listed else landing.base_commit
    counted = phase.attempts if phase else 0
    refusals = records.work_by_phase()[phase.id].refusals_since_checkpoint if phase else 0
    receipt = Receipt(
        id=attempt.id,
        project_id=records.project_id,
        number=previous.number + 1 if previous else 1,
        previous=CitedFile.of(previous.path, repo.read(tree, previous.path) or b"") if previous else None,
        kind="checkpoint" if phase else "completion",
        phase=attempt.phase_id,
        summary=attempt.summary,
        created_at=timestamp(attempt.finished_ms),
        plan=CitedFile.of(*list(plans.items())[-1]),
        base_commit=base and base[: tracked.SHORT_ID_LENGTH],
        base_code_tree=landing.base_code_tree,
        code_tree=attempt.code_tree,
        changed_files=attempt.changed_files,
        blobs=short_blob_ids(repo, tree, attempt.changed_files),
        refused_attempts=counted,
        other_refusals=max(refusals - counted, 0),
        gates=committed_gates(_with_new_links(records, attempt, since_ms)),
        commands=[
            ProvenCommand(
                command=each.command,
                gate=each.gate,
                duration_ms=each.duration_ms,
                evidence=CitedFile.of(*evidence),
            )
            for each, evidence in zip(landing.commands, recorded.evidence.items(), strict=True)
        ],
        run_id=recorded.run_id,
        claim_ids=recorded.claim_ids,
        claims_hash=tracked.sha256(part)[: tracked.SHORT_ID_LENGTH] if part else None,
        reverified=landing.reverified,
        waivers=_waivers_used(records, attempt),
        approvals=_answers_since(records, since_ms),
        decisions=[each for each in records.all(Decision) if each.created_ms >= since_ms],
        assumptions=[each for each in assumptions if _changed_since(each, since_ms, attempt)],
        corrections=[each for each in corrections if _changed_since(each, since_ms, attempt)],
        usage=records.all(Usage),
        wall_clock_ms=records.project.stopwatch.read(attempt.finished_ms),
    )
    document = with_committable_prose(receipt_file.shorten(receipt), repo.root)
    document["digest"] = tracked.digest_of(document)
    as_read = Receipt.model_validate(receipt_file.expand(document))
    return ProofFiles(as_read.as_json(), {**files, receipt.path: tracked.as_file(document)})


def _new_upstream(
    repo: Repository, landing: Landing, first: ListedReceipt, earlier: Attempt | None
) -> str | None:
    """Return the commit that the job was rebased on or merged with since the earlier checkpoint, if any."""
    if not (earlier and earlier.commit and landing.parent) or earlier.code_tree == landing.base_code_tree:
        return None
    adding = repo.text("rev-list", "--first-parent", landing.parent, "--", first.path).split()
    if not adding:
        return None
    merge = repo.text("rev-list", "-1", "--first-parent", "--merges", f"{adding[-1]}..{landing.parent}")
    upstream = repo.resolve(f"{merge}^2" if merge else f"{adding[-1]}^")
    return None if upstream is None or repo.is_ancestor(upstream, earlier.commit) else upstream


def _plan_files(records: Records, repo: Repository, tree: str) -> dict[str, bytes]:
    """Return the current plan, after the earlier versions that a reviewer or another clone still needs."""
    *earlier, current = records.all(PlanVersion)
    suite = current.plan.contract.full_suite
    needed = [each for each in earlier if each.weakenings or each.plan.contract.full_suite != suite]
    folder = f"{tracked.PROJECTS_FOLDER}{records.project_id}/"
    oids = {path: each.oid for path, each in repo.entries(tree, folder).items() if "/plan-v" in path}
    blobs = repo.blobs(oids.values())
    committed = {path: blobs[oid] for path, oid in oids.items()}
    return dict(_file_of(version, committed) for version in (*needed, current))


def _file_of(version: PlanVersion, committed: Mapping[str, bytes]) -> tuple[str, bytes]:
    """Return the file that has this version already, in whichever format, or else a new one."""
    for path, content in committed.items():
        with suppress(ValueError, KeyError, TypeError):  # `verify` reports a damaged plan
            if (
                f"/plan-v{version.version}-" in path
                and Plan.model_validate(json.loads(content)["plan"]) == version.plan
            ):
                return path, content
    return tracked.plan_file(version)


def _with_new_links(records: Records, attempt: Attempt, since_ms: int) -> list[GateResult]:
    """Add the requirements' links to a phase's proof gate if any is new, so that a clone can adopt them."""
    events = records.events(type=(EventType.REQUIREMENT_LINKED, EventType.REQUIREMENT_CONFIRMED), limit=1)
    if attempt.phase_id is None or not events or events[0].at_ms < since_ms:
        return attempt.gates
    links = [each for each in records.project.requirements if each.is_linked or each.state == "confirmed"]
    return [
        gate.model_copy(update={"requirements": links}) if gate.name == "proof" else gate
        for gate in attempt.gates
    ]


def _answers_since(records: Records, since_ms: int) -> list[Approval]:
    """Return the operator's answers, without the held plans and trees that they were about."""
    answers = records.all(Approval, status=("approved", "rejected"))
    return [
        each.model_copy(
            update={
                "prompt": each.prompt.partition("\n")[0] if each.kind in ("tree", "plan") else each.prompt,
                "detail": {key: each.detail[key] for key in ("scope", "files") if each.detail.get(key)},
            }
        )
        for each in answers
        if (each.answered_ms or 0) >= since_ms
    ]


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


def _facts(
    records: Records, landing: Landing, assumptions: list[Assumption]
) -> checkpoint_records.CheckpointFacts:
    attempt, phase = landing.attempt, records.phases.get(landing.attempt.phase_id or "")
    decisions = [
        checkpoint_records.Inference(key=each.id, predicate="decided", text=each.title, basis=_basis(each))
        for each in records.all(Decision)
    ]
    owned = records.files_by_phase().get(attempt.phase_id or "", set())
    return checkpoint_records.CheckpointFacts(
        project_id=records.project_id,
        project_goal=records.contract.goal,
        phase_id=attempt.phase_id,
        phase_title=phase.spec.title if phase else "",
        summary=attempt.summary,
        code_tree=attempt.code_tree,
        checkpoint_id=attempt.id,
        started=timestamp(attempt.started_ms),
        ended=timestamp(max(attempt.started_ms, attempt.finished_ms)),
        commands=landing.commands,
        inferences=[*decisions, *assumption_inferences(assumptions)],
        anchor_paths=sorted(owned.union(attempt.changed_files)),
    )


def _basis(decision: Decision) -> str:
    rejected = f" Rejected: {'; '.join(decision.alternatives)}." if decision.alternatives else ""
    return decision.rationale + rejected
