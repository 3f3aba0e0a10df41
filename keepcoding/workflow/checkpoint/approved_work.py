"""Commit the tree that the operator approved, without running the gates again."""

from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.records import Approval, Attempt, Event
from keepcoding.domain.verdicts import GateResult, Outcome
from keepcoding.git import commits
from keepcoding.git.repository import Repository
from keepcoding.store.records import Records
from keepcoding.system.clock import now_ms
from keepcoding.system.locations import DETACHED
from keepcoding.workflow.changes.landing import Landing
from keepcoding.workflow.checkpoint.commit import commit
from keepcoding.workflow.checkpoint.main import recorded_intent
from keepcoding.workflow.project.open_project import OpenProject

# After any of these, the gates might judge the same tree differently.
_VOIDING_EVENTS = (
    EventType.ASSUMPTION_INVALIDATED,
    EventType.ASSUMPTION_RECORDED,
    EventType.EDITS_LEFT_OUT,
    EventType.PHASE_BLOCKED,
    EventType.PHASE_RESTORED,
    EventType.PLAN_AMENDED,
)
_WAIT_SECONDS = 30


def land_approved(project: OpenProject, approval: Approval) -> str | None:
    """Return the new commit, or None where the next checkpoint has to run the gates again."""
    if "landing" not in approval.detail:
        return None
    with project.lease(_WAIT_SECONDS) as lease:
        with project.read() as records:
            waiting = records.latest(Attempt, id=approval.detail["attempt"])
            if waiting is None or not _verdict_holds(records, approval, waiting):
                return None
        landing = Landing.model_validate({**approval.detail["landing"], "attempt": waiting})
        if (home := _ready_work_tree(project, landing)) is None:
            return None
        with recorded_intent(project, home, approval.phase_id) as intent:
            passed = GateResult(name="approvals", outcome=Outcome.PASSED)
            gates = [passed if gate.name == passed.name else gate for gate in waiting.gates]
            update = {"id": intent.id, "passed": True, "gates": gates, "finished_ms": now_ms()}
            landing.attempt = waiting.model_copy(update=update)
            commit(project, lease, intent, landing)
    return landing.commit


def _verdict_holds(records: Records, approval: Approval, waiting: Attempt) -> bool:
    event = records.latest(Event, type=_VOIDING_EVENTS)
    return not (
        (event and event.at_ms >= waiting.started_ms)
        or records.project.paused
        or records.project.finished
        or records.count(Approval, status="pending", phase_id=approval.phase_id)
    )


def _ready_work_tree(project: OpenProject, landing: Landing) -> Repository | None:
    """Return the work tree to commit in, if its branch is still where the gates found it."""
    try:
        home = Repository.at(landing.root)
        commits.require_ready_to_commit(home)
    except KeepCodingError:  # the next checkpoint reports it
        return None
    found = (home.common_dir, home.location.branch(), home.head())
    is_unmoved = found == (project.repo.common_dir, landing.branch or DETACHED, landing.parent)
    return home if is_unmoved and home.resolve(f"{landing.tree}^{{tree}}") else None
