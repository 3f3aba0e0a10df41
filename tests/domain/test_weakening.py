import pytest

from keepcoding.domain.amendments import amended
from keepcoding.domain.plan import Amendment
from keepcoding.domain.plan_rules import parse_plan
from keepcoding.domain.records import PhaseState
from keepcoding.domain.weakening import WEAKENING_KINDS, weakenings, wildcard_rewrites
from tests.projects import CHECK, phase, plan

STRICT = {
    "verificationKind": "code",
    "requiresApproval": True,
    "criticBlocking": True,
    "budget": {"maxTokens": 100},
    "rewritesTests": ["t/a.py"],
}
SELECTIVE = {"commandTemplate": "pytest {tests}", "fullSuiteCommands": ["pytest"]}
BEFORE = parse_plan(
    plan(
        phase("base"),
        phase(dependencies=["base"], **STRICT),
        phase("last", dependencies=["cart"]),
        constraints=["No floats"],
        budget={"maxTokens": 500, "maxCostUsd": 2},
        critic={"blocking": True},
        selectiveTests=SELECTIVE,
    )
)


def after(before=BEFORE, **amendment):
    states = {each.id: PhaseState(id=each.id, position=0, spec=each) for each in before.phases}
    return amended(
        before, Amendment.parse({"reason": "The plan met reality", **amendment}, "amendment"), states
    )


def contract(**patch):
    return {"contractPatch": patch}


def patched(**patch):
    return {"phasePatches": {"cart": patch}}


def replaced(**fields):
    return {"supersedePhaseIds": ["cart"], "addPhases": [phase("heir", **STRICT | fields)]}


WEAKER = [
    (contract(goal="Do somewhat less than that"), "contract"),
    (contract(deliverables=["other"]), "contract"),
    (contract(done_when=["other"]), "contract"),
    (contract(constraints=[]), "contract"),
    (contract(budget={"maxTokens": 501}), "budget"),
    (contract(budget={"maxCostUsd": None}), "budget"),
    (contract(critic={"blocking": False}), "critic"),
    (contract(critic={"enabled": False}), "critic"),
    (contract(assumptionConfidenceThreshold=0.59), "assumptions"),
    (contract(selectiveTests=SELECTIVE | {"fullSuiteCommands": []}), "command"),
    (contract(selectiveTests=SELECTIVE | {"commandTemplate": "pytest -k none {tests}"}), "command"),
    (
        replaced()
        | {
            "addPhases": [
                phase("free", acceptanceCommands=["ruff check"], criticBlocking=True),
                phase("heir", **STRICT),
            ]
        },
        "approval",
    ),
    ({"addPhases": [phase("more", allowedScope=["*"])]}, "scope"),
    ({"addPhases": [phase("more", rewritesTests=["t/a.py"])]}, "rewrites-tests"),
    *(
        (change(**fields), kind)
        for change in (patched, replaced)
        for fields, kind in [
            ({"acceptanceCommands": ["python other.py"]}, "command"),
            ({"verificationKind": "non-code"}, "command"),
            ({"allowedScope": ["shop/**", "setup.py"]}, "scope"),
            ({"rewritesTests": ["t/*.py"]}, "rewrites-tests"),
            ({"maxAttempts": 4}, "attempts"),
            ({"budget": None}, "budget"),
            ({"requiresApproval": False}, "approval"),
            ({"criticBlocking": False}, "critic"),
        ]
    ),
]
STRONGER = [
    contract(budget={"maxTokens": 499, "maxWallClockMs": 5}),
    contract(constraints=["No floats", "No globals"], assumptionConfidenceThreshold=0.9),
    patched(
        acceptanceCommands=["ruff check", CHECK], allowedScope=["shop/*.py"], maxAttempts=1, rewritesTests=[]
    ),
    replaced(goal="Another way to the same checks"),
    {"addPhases": [phase("more", allowedScope=["shop/more/**"], maxAttempts=10)]},
]


@pytest.mark.parametrize(("amendment", "kind"), WEAKER)
def test_each_way_of_lowering_the_bar_is_named(amendment, kind):
    assert [each.kind for each in weakenings(BEFORE, after(**amendment))] == [kind]


def test_the_cases_cover_every_kind():
    assert {kind for _, kind in WEAKER} == set(WEAKENING_KINDS)


@pytest.mark.parametrize("amendment", STRONGER)
def test_raising_the_bar_gives_up_nothing(amendment):
    assert weakenings(BEFORE, after(**amendment)) == []


def test_a_phase_superseded_by_nothing_gives_up_its_checks_and_passes_on_its_dependencies():
    result = after(supersedePhaseIds=["cart"])
    assert [each.kind for each in weakenings(BEFORE, result)] == ["command", "approval", "critic"]
    assert result.phases[-1].dependencies == ["base"]


def test_an_heir_takes_the_place_and_the_dependants():
    assert [
        (each.id, set(each.dependencies)) for each in after(**replaced(dependencies=["cart"])).phases
    ] == [
        ("base", set()),
        ("heir", {"base"}),
        ("last", {"base", "heir"}),
    ]


@pytest.mark.parametrize(
    ("template", "kinds"), [("python -m pytest -q {tests}", []), ("ls {tests}", ["command"])]
)
def test_a_first_template_may_name_only_a_plain_runner(template, kinds):
    before = parse_plan(plan())
    result = after(before, **contract(selectiveTests={"commandTemplate": template}))
    assert [each.kind for each in weakenings(before, result)] == kinds


def split(*parts):
    """What is given up when `cart` is superseded by several phases."""
    added = [phase(f"part{number}", **fields) for number, fields in enumerate(parts)]
    return [each.kind for each in weakenings(BEFORE, after(supersedePhaseIds=["cart"], addPhases=added))]


def test_only_successors_that_run_its_commands_or_reach_its_files_are_held_to_a_phases_checks():
    other = {"acceptanceCommands": ["ruff check"], "maxAttempts": 10}
    assert split(STRICT, other | {"allowedScope": ["docs/**"]}) == ["scope"]
    assert split(STRICT, other | {"allowedScope": ["docs/**", "shop/a.py"]}) == [
        "approval",
        "critic",
        "scope",
    ]
    elsewhere = {"allowedScope": ["docs/**"], "verificationKind": "code"}
    assert split(STRICT, elsewhere | {"budget": STRICT["budget"]}) == ["approval", "critic", "scope"]


def test_where_none_does_they_all_are():
    elsewhere = STRICT | {"acceptanceCommands": ["ruff check"], "allowedScope": ["docs/**"]}
    assert split(elsewhere | {"maxAttempts": 4}) == ["command", "attempts", "scope"]


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ({"critic": {}}, {}, ["critic"]),
        ({}, {"critic": {"enabled": False}}, []),
        ({"budget": {"maxTokens": 5}}, {"budget": {"maxTokens": 5}}, []),
        ({}, {"goal": "Extend the shop's cart, and the tax"}, []),
        ({"selectiveTests": {"commandTemplate": "tox {tests}"}}, {}, ["command"]),
        (
            {"selectiveTests": {"commandTemplate": "tox {tests}"}},
            {"selectiveTests": {"commandTemplate": "jest {tests}"}},
            ["command"],
        ),
    ],
)
def test_changes_of_the_contract(old, new, kinds):
    assert [each.kind for each in weakenings(parse_plan(plan(**old)), parse_plan(plan(**new)))] == kinds


def test_a_phase_that_needed_no_code_change_gives_up_nothing_by_staying_so():
    before = parse_plan(plan(phase(verificationKind="non-code")))
    assert weakenings(before, after(before, **patched(title="Words"))) == []


def test_a_wildcard_or_a_folder_in_rewrites_is_pointed_out():
    wide = ["tests/*.py", "tests", "v1.0/tests"]
    phases = parse_plan(plan(phase(rewritesTests=[*wide, "tests/test_a.py"]))).phases
    assert [each.message.split("`")[3] for each in wildcard_rewrites(phases)] == wide
