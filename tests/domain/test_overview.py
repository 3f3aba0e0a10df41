import pytest

from keepcoding.domain import transitions
from keepcoding.domain.records import PhaseStatus
from tests.domain.overviews import BASELINE, contract, correction, overview, question, state, used


def settled(*phases, **fields):
    project = overview(*phases, **fields)
    project.settle()
    return project


def ids(phases):
    return [phase.id for phase in phases]


@pytest.mark.parametrize("was", ["PENDING", "READY"])
def test_a_phase_is_ready_once_all_that_it_needs_has_passed(was):
    def after(status):
        needs = {"dependencies": ["done", "other"]}
        return settled(state("done", "COMPLETED"), state("other", status), state("last", was, needs)).phases[
            -1
        ]

    ready = {status for status in PhaseStatus if after(status).status == "READY"}
    assert ready == {"COMPLETED", "SUPERSEDED", "REVERIFY_REQUIRED"}
    assert after("IN_PROGRESS").status == "PENDING"


def test_a_question_holds_its_own_phase_unless_that_is_blocked_over_or_before_the_gates():
    def after(status):
        return settled(state("cart", status), pending=[question("cart")]).phases[0].status

    kept = {status for status in PhaseStatus if after(status) != "AWAITING_APPROVAL"}
    assert kept == {"BLOCKED", "BLOCKED_BUDGET", "COMPLETED", "SUPERSEDED", "VERIFYING"}
    assert all(after(status) == status for status in kept)
    assert settled(state("cart", "FAILED"), pending=[question("tax")]).phases[0].status == "FAILED"


@pytest.mark.parametrize(
    ("fields", "beside", "status"),
    [
        ({}, "PENDING", "IN_PROGRESS"),
        ({}, "IN_PROGRESS", "READY"),
        ({"worktree": "side"}, "IN_PROGRESS", "IN_PROGRESS"),
        ({"baseline": None}, "PENDING", "READY"),
        ({"baseline": None, "commit": "abc"}, "PENDING", "REVERIFY_REQUIRED"),
    ],
)
def test_an_answered_phase_goes_on_from_where_it_stood(fields, beside, status):
    assert (
        settled(state("tax", beside), state("cart", "AWAITING_APPROVAL", **fields)).phases[1].status == status
    )


def test_an_unblocked_phase_takes_the_work_tree_if_that_is_free():
    blocked = state("cart", "BLOCKED")
    transitions.unblock(blocked, overview(blocked).active)
    assert blocked.status == "IN_PROGRESS"


@pytest.mark.parametrize(
    ("phases", "status"),
    [
        ([], "PLANNING"),
        (["PENDING", "COMPLETED"], "ACTIVE"),
        (["REVERIFY_REQUIRED"], "READY_TO_COMPLETE"),
        (["COMPLETED", "SUPERSEDED"], "READY_TO_COMPLETE"),
        (["BLOCKED", "READY"], "BLOCKED"),
        (["BLOCKED", "BLOCKED_BUDGET"], "BLOCKED_BUDGET"),
        (["BLOCKED", "FAILED"], "ACTIVE"),
    ],
)
def test_the_projects_status_follows_from_its_phases(phases, status):
    assert settled(*(state(f"p{n}", each) for n, each in enumerate(phases))).project.status == status


def test_a_question_about_the_plan_holds_the_project_but_one_about_a_phase_holds_no_other():
    def status(*asked):
        phases = state("cart", "IN_PROGRESS"), state("tax", "IN_PROGRESS", worktree="side")
        return settled(*phases, pending=[question(each) for each in asked]).project.status

    assert status("cart") == "ACTIVE"
    assert status("cart", None) == status("cart", "tax") == "AWAITING_APPROVAL"


@pytest.mark.parametrize("status", ["COMPLETED", "ABANDONED"])
def test_a_finished_project_stays_finished(status):
    assert settled(state("cart"), status=status).project.status == status


@pytest.mark.parametrize(
    ("status", "project", "running"),
    [
        ("IN_PROGRESS", {}, (True, True)),
        ("READY", {}, (False, True)),
        ("READY", {"started_ms": None}, (False, False)),
        ("BLOCKED", {}, (False, False)),
        ("IN_PROGRESS", {"paused": True}, (False, False)),
        ("IN_PROGRESS", {"status": "ABANDONED"}, (False, False)),
    ],
)
def test_clocks_run_only_while_the_agent_can_work(status, project, running):
    phase = state("cart", status)
    now = overview(phase, **{"started_ms": 0} | project)
    now.settle()
    assert (phase.stopwatch.read(10) == 10, now.project.stopwatch.read(10) == 10) == running


def test_only_a_started_phase_with_no_work_tree_of_its_own_is_active():
    others = [
        state("side", "IN_PROGRESS", worktree="a"),
        state("landed", "COMPLETED", worktree="b"),
        state("asking", "AWAITING_APPROVAL", baseline=None),
        state("waiting", "READY", baseline=BASELINE),
    ]
    assert overview(*others).active is None
    both = overview(*others, state("cart", "FAILED"))
    assert (both.active.id, ids(both.parallel)) == ("cart", ["side"])


def test_only_a_reopened_phase_with_a_correction_is_to_be_corrected():
    phases = state("stale", "REVERIFY_REQUIRED"), state("wrong", "REVERIFY_REQUIRED"), state("cart", "READY")
    assert ids(overview(*phases, corrections=[correction("wrong"), correction("cart")]).to_correct) == [
        "wrong"
    ]


def test_a_phase_is_charged_its_own_spending_and_the_project_everything():
    cart = state(
        "cart", spec={"budget": {"maxTokens": 10, "maxWallClockMs": 50}}, stopwatch={"counted_ms": 5}
    )
    project = overview(
        cart,
        usage=[used("cart", tokens=3), used("tax", tokens=4)],
        contract=contract(budget={"maxTokens": 20, "maxWallClockMs": 60}),
        stopwatch={"counted_ms": 9},
    )
    whole = [("project", "tokens", 7, 20), ("project", "time", 9, 60)]
    assert project.meters(cart) == [("phase", "tokens", 3, 10), ("phase", "time", 5, 50), *whole]
    assert project.meters(None) == whole
    assert overview().meters(None) == []
