import pytest

from keepcoding.domain.amendments import amended, differences
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.plan import Amendment
from keepcoding.domain.plan_rules import parse_plan
from tests.domain.overviews import state
from tests.projects import phase, plan

CHAIN = parse_plan(
    plan(
        phase("base"),
        phase("cart", dependencies=["base"], budget={"maxTokens": 5}),
        phase("last", dependencies=["cart"]),
        constraints=["No floats", "No globals"],
    )
)


def after(before=CHAIN, statuses=(), **amendment):
    statuses = {each.id: "PENDING" for each in before.phases} | dict(statuses)
    states = {name: state(name, status) for name, status in statuses.items()}
    return amended(before, Amendment(reason="The plan met reality", **amendment), states)


def needs(result):
    return [(each.id, each.dependencies) for each in result.phases]


def test_only_the_first_added_phase_inherits_the_dependants():
    added = [phase("heir", dependencies=["cart"]), phase("more", dependencies=["cart", "base"])]
    assert needs(after(supersedePhaseIds=["cart"], addPhases=added)) == [
        ("base", []),
        ("heir", ["base"]),
        ("more", ["base", "heir"]),
        ("last", ["base", "heir"]),
    ]


def test_an_added_phase_goes_last_and_waits_for_no_phase_that_is_gone():
    result = after(statuses={"old": "SUPERSEDED"}, addPhases=[phase("more", dependencies=["old", "cart"])])
    assert needs(result) == [*needs(CHAIN), ("more", ["cart"])]


def test_many_phases_that_all_need_each_other_can_be_superseded_at_once():
    names = [f"p{number}" for number in range(60)]
    dense = [phase(name, dependencies=names[:number]) for number, name in enumerate(names)]
    before = parse_plan(plan(*dense, phase("last", dependencies=names[-1:])))
    assert needs(after(before, supersedePhaseIds=names[1:])) == [("p0", []), ("last", ["p0"])]


@pytest.mark.parametrize(
    ("status", "amendment", "problem"),
    [
        ("SUPERSEDED", {"addPhases": [phase("cart")]}, "addPhases[0].id: `cart` is already used"),
        (
            "READY",
            {"supersedePhaseIds": ["card"]},
            "supersedePhaseIds[0]: Unknown phase `card`. Did you mean",
        ),
        ("READY", {"phasePatches": {"card": {}}}, "phasePatches.card: Unknown phase `card`"),
        ("SUPERSEDED", {"supersedePhaseIds": ["cart"]}, "`cart` is SUPERSEDED."),
        ("IN_PROGRESS", {"supersedePhaseIds": ["cart"]}, "`cart` is in progress."),
        ("COMPLETED", {"phasePatches": {"cart": {"title": "a"}}}, "`cart` is COMPLETED."),
        ("READY", {"phasePatches": {"cart": {"id": "other"}}}, "phasePatches.cart.id: An id cannot change"),
        ("READY", {"phasePatches": {"cart": {"budget": {1: 1}}}}, "Keys should be strings"),
        ("READY", {"phasePatches": {"cart": {"id": "cart"}}}, "changes nothing"),
        ("READY", {"phasePatches": {"cart": {"budget": 5}}}, "phases[1].budget: Input should be an object"),
    ],
)
def test_a_refusal_names_the_problem(status, amendment, problem):
    with pytest.raises(RefusedError) as refused:
        after(statuses={"cart": status}, **amendment)
    assert problem in refused.value.message


def test_a_budget_is_merged_and_anything_else_replaced():
    first = after(
        contractPatch={"budget": {"max_tokens": 9}, "selectiveTests": {"fullSuiteCommands": ["make"]}}
    )
    patch = {"budget": {"max_cost_usd": 1}, "selective_tests": {"commandTemplate": "pytest {tests}"}}
    contract = after(first, contractPatch=patch).contract
    assert (contract.budget.max_tokens, contract.budget.max_cost_usd, contract.full_suite) == (9, 1, [])


def test_the_differences_name_each_change_and_nothing_else():
    result = after(
        contractPatch={"constraints": ["No globals", "No tabs"], "budget": {"maxTokens": 9}},
        phasePatches={"cart": {"title": "Café", "budget": None}},
        supersedePhaseIds=["last"],
        addPhases=[phase("more")],
    )
    assert differences(CHAIN, result) == [
        "- contract.constraints: No floats",
        "+ contract.constraints: No tabs",
        "~ contract.budget.maxTokens: null -> 9",
        "- phase last",
        '~ cart.title: "" -> "Café"',
        "~ cart.budget.maxTokens: 5 -> null",
        "+ phase more: Write shop/more.py [shop/**]",
    ]
    assert differences(None, parse_plan(plan())) == ["+ phase cart: Write shop/cart.py [shop/**]"]


def test_a_list_that_comes_or_goes_with_its_section_is_shown_by_its_items():
    result = after(contractPatch={"selectiveTests": {"fullSuiteCommands": ["make"]}})
    assert differences(CHAIN, result) == ["+ contract.selectiveTests.fullSuiteCommands: make"]
    assert differences(result, CHAIN) == ["- contract.selectiveTests.fullSuiteCommands: make"]
