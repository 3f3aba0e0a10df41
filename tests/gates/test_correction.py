import pytest

from keepcoding.domain.records import Expansion
from keepcoding.gates.context import PhaseHistory
from keepcoding.gates.correction import check
from tests.domain.overviews import assumption, correction
from tests.gate_contexts import context_of, places, set_history


@pytest.fixture
def context(repo):
    return context_of(
        repo, {"a.py": "", "b.py": "", "gone.py": ""}, {"a.py": "1", "b.py": "2", "gone.py": None}
    )


def under(context, **history):
    set_history(context, PhaseHistory(**history))
    return check(context)


@pytest.mark.parametrize("completing", [False, True])
def test_an_open_assumption_under_the_threshold_refuses_at_no_cost(context, completing):
    made = [assumption("low", 0.59), assumption("enough", 0.6), assumption("sure", 0.1, status="confirmed")]
    verdict = under(context, assumptions=made, completing=completing)
    assert [each.message.split()[0] for each in verdict.findings] == ["low"]
    assert (verdict.outcome, verdict.costs_attempt) == ("failed", False)


def test_a_vague_goal_needs_an_assumption_of_the_phases_own(context):
    assert under(context).outcome == "skipped"
    context.phase.goal = "Make it better"
    general, own = assumption("a1", 0.9), assumption("a2", 0.9, "cart")
    assert places(under(context, assumptions=[general]).findings) == [("ambiguous-without-assumption", None)]
    for history in ({"assumptions": [general, own]}, {"reverifying": True}, {"completing": True}):
        assert under(context, **history).outcome == ("passed" if "assumptions" in history else "skipped")


def test_a_change_outside_the_radius_costs_an_attempt_and_the_advice_comes_once(context):
    corrections = [correction("cart", "a.py"), correction("cart", "x.py", assumption_id="newest")]
    verdict = under(context, corrections=corrections)
    assert places(verdict.findings) == [("outside-radius", "b.py"), ("outside-radius", "gone.py")]
    assert ["assume expand newest" in each.message for each in verdict.findings] == [True, False]
    assert verdict.costs_attempt


def test_only_the_oldest_correction_excuses_what_was_changed_before_it(context, repo):
    as_now = {"b.py": repo.git("hash-object", "b.py"), "gone.py": None}
    excusing, plain = correction("cart", "a.py", earlier_edits=as_now), correction("cart", "a.py")
    assert under(context, corrections=[excusing, plain]).outcome == "passed"
    assert under(context, corrections=[plain, excusing]).outcome == "failed"


def test_an_earlier_edit_that_was_changed_again_can_be_had_back(context):
    context.phase.allowed_scope = ["a.py", "b.py"]  # the rest is for the scope gate to report
    (stray,) = under(
        context, corrections=[correction("cart", "a.py", earlier_edits={"b.py": "f" * 40})]
    ).findings
    assert (stray.path, f"`git show {'f' * 12}`" in stray.message) == ("b.py", True)


def test_a_pass_says_how_each_correction_ended(context):
    wider = Expansion(node_ids=[], files=["gone.py"], reason="It is dead")
    verdict = under(
        context, corrections=[correction("cart", "a.py"), correction("cart", "b.py", expansions=[wider])]
    )
    assert [(each.code, each.message) for each in verdict.findings] == [
        ("contained", "The correction of a1 was contained in its radius."),
        ("expanded", "The correction of a1 was expanded 1 time."),
    ]
