"""A project at one moment, built from records alone."""

from keepcoding.domain.overview import Overview
from keepcoding.domain.plan import Contract, Phase
from keepcoding.domain.records import (
    Approval,
    Assumption,
    Baseline,
    Correction,
    PhaseState,
    Project,
    RadiusMember,
    Usage,
)
from tests.projects import phase, plan

BASELINE = Baseline(head=None, snapshot="tree", taken_ms=0, reflog_mark="")
BEGUN = ("IN_PROGRESS", "VERIFYING", "FAILED", "AWAITING_APPROVAL", "BLOCKED", "BLOCKED_BUDGET")


def state(id, status="PENDING", spec=None, **fields):
    fields.setdefault("baseline", BASELINE if status in BEGUN else None)
    return PhaseState(id=id, position=0, spec=Phase(**phase(id, **spec or {})), status=status, **fields)


def contract(**fields):
    return Contract(**plan(**fields)["contract"])


def overview(*phases, pending=(), usage=(), assumptions=(), corrections=(), now_ms=0, **project):
    usual = {"id": "p1", "branch": "refs/heads/main", "prompt": "Extend the cart", "created_ms": 0}
    if phases:
        usual |= {"status": "ACTIVE", "contract": contract(), "plan_version": 1}
    return Overview(Project(**usual | project), phases, pending, usage, assumptions, corrections, now_ms)


def question(phase_id, id="q1", **fields):
    return Approval(
        **{"kind": "question", "prompt": "May I?"} | fields, id=id, phase_id=phase_id, created_ms=0
    )


def used(phase_id, **amounts):
    return Usage(phase_id=phase_id, source="reported", **amounts)


def assumption(id, confidence=0.5, phase_id=None, **fields):
    return Assumption(
        id=id, phase_id=phase_id, statement="Prices are cents", confidence=confidence, created_ms=0, **fields
    )


def correction(phase_id, *paths, id="c1", assumption_id="a1", cause="They are euros", **fields):
    members = [RadiusMember(node_id=f"file:{path}", path=path, hops=0, via=None, why="") for path in paths]
    return Correction(
        id=id,
        assumption_id=assumption_id,
        phase_id=phase_id,
        cause=cause,
        members=members,
        created_ms=0,
        **fields,
    )
