"""Invalidate an assumption: open a correction, reopen what rested on it, and widen the radius with a reason."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from keepcoding.domain import globs, transitions
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.domain.records import Assumption, Attempt, Correction, Expansion, PhaseState, PhaseStatus
from keepcoding.domain.text import one_line
from keepcoding.git.repository import Change
from keepcoding.git.snapshots import snapshot
from keepcoding.semantic import api
from keepcoding.semantic.targets import split
from keepcoding.store.records import Records, new_id
from keepcoding.store.transaction import Transaction
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.workflow.assumptions.ledger import LEASE_WAIT_SECONDS, already_closed, find
from keepcoding.workflow.assumptions.links import is_code, names_code, resolve_links, work_tree_of
from keepcoding.workflow.assumptions.radius import radius_of
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import current_phase

_HAS_PASSED = (PhaseStatus.COMPLETED, PhaseStatus.REVERIFY_REQUIRED)


@dataclass(frozen=True)
class Invalidation:
    correction: Correction
    reopened: str | None
    marked: list[str]


def invalidate(project: OpenProject, assumption_id: str, cause: str, max_hops: int) -> Invalidation:
    cause = mask_secrets(cause)
    with project.lease(LEASE_WAIT_SECONDS):
        with project.read() as records:
            records.require_unfinished()
            wrong = find(records, assumption_id)
            if wrong.status == "invalidated":
                raise already_closed(wrong)
            ledger, phases, drafts = records.all(Assumption), records.phases, records.project.draft_files
        edits = cache(partial(_edits_so_far, project, phases, drafts))

        def changed_under(assumption: Assumption) -> list[str]:
            phase_ids = [assumption.phase_id] if assumption.phase_id else phases
            so_far = {change.path for phase_id in phase_ids for change in edits(phase_id)}
            return sorted(so_far | _committed_under(project, assumption))

        place = work_tree_of(project, phases.get(wrong.phase_id or ""))
        with ThreadPoolExecutor(1) as background:
            if wrong.phase_id and names_code(wrong.links):
                background.submit(edits, wrong.phase_id)  # Git takes the snapshot while we walk the graph
            with api.open_graph(place, progress=project.report) as graph:
                members = radius_of(graph, wrong, ledger, changed_under, max_hops)
        correction = Correction(
            id=new_id("cor"),
            assumption_id=wrong.id,
            phase_id=None,
            cause=cause,
            members=members,
            created_ms=0,
        )
        with project.read() as records:
            phase = _phase_to_correct(records, project, wrong, correction.files)
        correction.phase_id, inside = phase.id if phase else None, set(correction.files)
        correction.earlier_edits = {
            change.path: change.new.oid if change.new else None
            for phase_id in ([phase.id] if phase else phases)
            for change in edits(phase_id)
            if change.path not in inside
        }
        with project.change() as transaction:
            return _record(transaction, wrong, correction)


def _edits_so_far(
    project: OpenProject, phases: dict[str, PhaseState], drafts: list[str], phase_id: str
) -> list[Change]:
    phase = phases.get(phase_id)
    if phase is None or phase.baseline is None:
        return []
    repo, baseline, scope = work_tree_of(project, phase), phase.baseline, phase.spec.allowed_scope
    if repo.head() == baseline.head and not baseline.included:
        changes = repo.changes(baseline.snapshot, snapshot(repo))
    else:  # only a full candidate, which is much slower, separates the phase's work from pulled commits
        from keepcoding.workflow.changes.candidates import build_candidate

        candidate = build_candidate(repo, baseline, scope, drafts)
        changes = candidate.changes + [each for each in candidate.left_out if each.path in candidate.mixed]
    return [
        change
        for change in changes
        if globs.matches(change.path, scope)
        and change.path not in drafts
        and not change.path.startswith(OWN_FOLDER)
    ]


def _committed_under(project: OpenProject, assumption: Assumption) -> set[str]:
    """Return the files that the assumption's phase committed. With no phase, use every later checkpoint."""
    with project.read() as records:
        if assumption.phase_id:
            return records.files_by_phase().get(assumption.phase_id, set())
        passed = records.all(Attempt, passed=True, dry_run=False)
    return {
        path for each in passed if each.finished_ms >= assumption.created_ms for path in each.changed_files
    }


def _phase_to_correct(
    records: Records, project: OpenProject, wrong: Assumption, files: Sequence[str]
) -> PhaseState | None:
    """Choose the assumption's own phase, or else one whose scope reaches the radius, so no other is blocked."""
    own = records.phases.get(wrong.phase_id or "")
    if own and own.status is not PhaseStatus.SUPERSEDED:
        return own
    live = [phase for phase in records.phases.values() if phase.status is not PhaseStatus.SUPERSEDED]
    owned = records.files_by_phase()
    by_preference = [
        *filter(None, [current_phase(records, project.repo)]),
        *(phase for phase in live if phase.baseline),
        *(phase for phase in live if owned.get(phase.id, set()).intersection(files)),
        *(phase for phase in live if not phase.settled),
        *live,
    ]
    return next(
        (
            phase
            for phase in by_preference
            if any(globs.matches(path, phase.spec.allowed_scope) for path in files)
        ),
        None,
    )


def _record(transaction: Transaction, wrong: Assumption, correction: Correction) -> Invalidation:
    wrong.status, wrong.resolution = "invalidated", correction.cause
    wrong.closed_ms = correction.created_ms = transaction.now_ms
    transaction.put(wrong, correction)
    transaction.event(
        EventType.ASSUMPTION_INVALIDATED,
        wrong.phase_id,
        id=wrong.id,
        cause=correction.cause,
        correction=correction.id,
        files=correction.files[:100],
    )
    because = f"{wrong.id} proved wrong: {one_line(correction.cause, 300)}"
    phase = transaction.phases.get(correction.phase_id or "")
    reopened = (
        phase.id if phase and _require_reverification(transaction, phase, f"Reopened, as {because}") else None
    )
    owned, files, marked = transaction.files_by_phase(), set(correction.files), []
    for later in _passed_later(transaction, wrong.phase_id):
        reached = min(files & owned.get(later.id, set()), default=None)
        reason = f"Its {reached} is in the radius of {wrong.id}, which proved wrong."
        if reached and later is not phase and _require_reverification(transaction, later, reason):
            marked.append(later.id)
    return Invalidation(correction, reopened, marked)


def _passed_later(records: Records, phase_id: str | None) -> list[PhaseState]:
    """Return the phases that first passed after this one, or all that have passed if `phase_id` is None."""
    order = list(dict.fromkeys(event.phase_id for event in records.events(type=EventType.CHECKPOINT_PASSED)))
    if phase_id is not None:
        order = order[order.index(phase_id) + 1 :] if phase_id in order else []
    return [records.phases[name] for name in order if name in records.phases]


def _require_reverification(transaction: Transaction, phase: PhaseState, reason: str) -> bool:
    if phase.status not in _HAS_PASSED:
        return False
    transitions.require_reverification(phase, reason)
    transaction.event(EventType.REVERIFICATION_REQUIRED, phase.id, reason=reason)
    return True


def expand(
    project: OpenProject, here: Path, name: str, links: Sequence[str], reason: str
) -> tuple[Correction, list[str]]:
    """Add links to a correction's radius, and return the files that were new to it."""
    reason = mask_secrets(reason)
    with project.lease(LEASE_WAIT_SECONDS):
        with project.read() as records:
            correction = _open_correction(records, name)
            phase = records.phases.get(correction.phase_id or "")
        known = {member.node_id for member in correction.members}.union(
            *(each.node_ids for each in correction.expansions)
        )
        inside = set(correction.files)
        added = {
            link: split(link)[0] if is_code(link) else None
            for link in resolve_links(project, phase, here, links, new_files=True)
        }
        added = {link: path for link, path in added.items() if link not in known and path not in inside}
        files = sorted({path for path in added.values() if path})
        with project.change() as transaction:
            if added:
                correction.expansions.append(Expansion(node_ids=list(added), files=files, reason=reason))
                transaction.put(correction)
                transaction.event(
                    EventType.CORRECTION_EXPANDED,
                    correction.phase_id,
                    id=correction.id,
                    files=files[:100],
                    reason=reason,
                )
    return correction, files


def _open_correction(records: Records, name: str) -> Correction:
    """Find an open correction by its own id or by its assumption's id."""
    correction = records.latest(Correction, id=name.lower())
    if correction is None and name.lower().startswith("cor-"):
        message = f"The project has no correction `{one_line(name)}`."
        raise RefusedError("unknown-correction", message, "`keep-coding assume list` lists them.")
    if correction is None:
        assumption = find(records, name)
        correction = records.latest(Correction, assumption_id=assumption.id)
        if correction is None:
            message = f"{assumption.id} is {assumption.status}, so it has no radius to expand."
            raise RefusedError(
                "no-correction", message, "Only `keep-coding assume invalidate` confines edits."
            )
    if correction.status != "open":
        message = f"The correction of {correction.assumption_id} has ended as {correction.status}."
        raise RefusedError("correction-closed", message, f"It confines nothing now. {records.next_step()}")
    return correction
