import json

import pytest

from tests.projects import (
    BROKEN_CART,
    CHECK,
    GOOD_CART,
    amend,
    checkpoint,
    passes,
    phase,
    plan,
    planned,
    receipts,
    started,
    state,
)

TOML = """
[contract]
goal = "Extend the shop's cart"
deliverables = ["count()"]
doneWhen = ["count([1, 2]) returns 2"]

[[phases]]
id = "cart"
goal = "Write shop/cart.py"
allowedScope = ["shop/**"]
acceptanceCommands = ["python -S check.py"]
verificationKind = "maintenance"
"""
YAML = """
contract: {goal: Extend the shop's cart, deliverables: [count()], doneWhen: ["count([1, 2]) returns 2"]}
phases:
  - {id: cart, goal: Write shop/cart.py, allowedScope: [shop/], acceptanceCommands: [python -S check.py],
     verificationKind: maintenance}
"""


def save(repo, document):
    return repo.cli("plan", "save", "-", "--json", stdin=json.dumps(document))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_format_and_encoding_gives_the_same_plan(shop, encoding):
    expected = planned(shop).ok("plan", "show")
    for text in (TOML, YAML, json.dumps(plan())):
        shop.ok("plan", "save", "-", stdin=text.replace("\n", "\r\n").encode(encoding))
        assert shop.ok("plan", "show") == expected


def test_the_published_schema_accepts_a_plan(shop):
    jsonschema = pytest.importorskip("jsonschema")
    jsonschema.validate(plan(), shop.ok("plan", "schema"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"reson": "misspelt"}, shop.ok("plan", "schema", "--amendment"))


def test_the_plan_may_be_replaced_only_until_work_begins(shop):
    assert save(planned(shop), plan(phase("tax"))).code == 0
    assert [each["id"] for each in shop.ok("status")["phases"]] == ["tax"]
    shop.ok("start")
    assert save(shop, plan(phase("tax", allowedScope=["**"]))).json["error"]["code"] == "work-has-begun"
    assert save(shop, plan(phase("tax"))).code == 0


@pytest.mark.parametrize("pattern", ["tests/**", "tests"])
def test_rewriting_many_tests_waits_for_the_operator_even_in_a_first_plan(shop, pattern):
    shop.ok("init", stdin="Extend the cart")
    held = save(shop, plan(phase(rewritesTests=[pattern])))
    assert (held.code, shop.ok("status")["status"], shop.cli("start").code) == (1, "AWAITING_APPROVAL", 1)
    assert shop.ok("approve", "cart", "--yes")["answered"][0]["id"] == held.json["id"]
    shop.ok("start")


def test_a_plan_with_a_secret_is_refused_without_showing_it(shop):
    shop.ok("init", stdin="Extend the cart")
    token = "ghp_" + "Zq8Lm2Xv7Rt4Kp9Wn3Bc6Hd1Fg5Js0Ya8Ue2"
    result = save(shop, plan(phase(acceptanceCommands=[f"TOKEN={token} {CHECK}"])))
    assert (result.json["error"]["code"], token in result.text) == ("secret-in-plan", False)


def test_a_stronger_amendment_applies_at_once_and_the_journal_keeps_every_version(shop):
    started(shop)
    reply = amend(
        shop,
        baseVersion=1,
        addPhases=[phase("tax", dependencies=["cart"], allowedScope=["shop/tax.py"])],
        contractPatch={"constraints": ["No floats"], "budget": {"maxTokens": 1000}},
    )
    assert reply.json["changes"] == [
        "+ contract.constraints: No floats",
        "~ contract.budget.maxTokens: null -> 1000",
        "+ phase tax: Write shop/tax.py [shop/tax.py]",
    ]
    assert (reply.code, state(shop), state(shop, "tax")) == (0, ("IN_PROGRESS", 0), ("PENDING", 0))
    assert len(shop.ok("plan", "show", "--version", "1")["phases"]) == 1
    assert amend(shop, baseVersion=1, addPhases=[phase("late")]).json["error"]["code"] == "stale-amendment"
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert [path.name[:7] for path in shop.root.glob(".keep-coding/projects/*/plan-*")] == ["plan-v2"]


def test_a_weaker_amendment_waits_and_the_operator_sees_what_it_gives_up(shop):
    held = amend(started(shop), phasePatches={"cart": {"maxAttempts": 9}})
    assert (held.code, held.json["applied"], shop.ok("plan", "show")["version"]) == (1, False, 1)
    assert "Gives up: `cart` gets 9 attempts, where `cart` had 3." in shop.cli("status").out
    shop.ok("reject", held.json["id"], "--yes")
    assert (shop.ok("plan", "show")["version"], shop.ok("status")["status"]) == (1, "ACTIVE")

    shop.ok("approve", amend(shop, phasePatches={"cart": {"maxAttempts": 9}}).json["id"], "--yes")
    assert shop.ok("status")["phases"][0]["maxAttempts"] == 9
    assert "(allowed by approval)" in shop.cli("plan", "show").out


def test_a_held_amendment_lapses_when_the_plan_moves_on(shop):
    held = amend(started(shop), contractPatch={"doneWhen": ["anything"]})
    assert amend(shop, addPhases=[phase("tax")]).code == 0
    assert shop.cli("approve", held.json["id"], "--yes").code == 1


@pytest.mark.parametrize(("answer", "refusal"), [("approve", "phases-open"), ("reject", None)])
def test_a_project_is_not_done_while_a_further_phase_awaits_the_operator(shop, answer, refusal):
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    held = amend(shop, addPhases=[phase("docs", allowedScope=["docs/**"])]).json["id"]
    before = shop.ok("status")
    error = shop.cli("complete", "--json").json["error"]
    assert (error["code"], held in error["message"], shop.ok("status")) == ("amendment-held", True, before)
    shop.ok(answer, held, "--yes")
    assert shop.cli("complete", "--json").json.get("error", {}).get("code") == refusal


@pytest.mark.parametrize(
    "easing",
    [
        {"phasePatches": {"cart": {"maxAttempts": 9}}},
        {"supersedePhaseIds": ["cart"], "addPhases": [phase("basket", allowedScope=["**"])]},
    ],
)
def test_work_that_passed_without_a_held_amendment_need_not_wait_for_it(shop, easing):
    assert amend(planned(shop), **easing).json["applied"] is False
    shop.ok("start")
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.ok("complete")
    assert (shop.ok("status")["status"], shop.ok("status")["approvals"]) == ("COMPLETED", [])


def test_kinds_that_the_operator_allowed_beforehand_apply_and_are_recorded(shop):
    started(shop).ok("policy", "allow-weakening", "scope", "--yes")
    reply = amend(shop, addPhases=[phase("docs", allowedScope=["docs/**"])])
    assert (reply.code, [each["allowedBy"] for each in reply.json["weakenings"]]) == (0, ["policy"])
    assert amend(shop, contractPatch={"deliverables": ["less"]}).code == 1


def test_an_heir_takes_over_the_dependants_the_work_and_the_attempts(shop):
    started(shop, phase(), phase("tax", dependencies=["cart"])).write({"shop/cart.py": BROKEN_CART})
    checkpoint(shop)
    assert amend(shop, supersedePhaseIds=["cart"], addPhases=[phase("basket")]).code == 0
    assert [state(shop, name) for name in ("cart", "basket", "tax")] == [
        ("SUPERSEDED", 1),
        ("READY", 1),
        ("PENDING", 0),
    ]
    assert shop.git("for-each-ref", "--format=%(refname:lstrip=-1)", "refs/keep-coding") == "basket"
    assert shop.ok("start")["leftOut"] == []
    shop.write({"shop/cart.py": GOOD_CART})
    assert passes(shop)["changedFiles"] == ["shop/cart.py"]


def test_a_new_name_does_not_revive_a_phase_that_ran_out_of_attempts(shop):
    started(shop, phase(maxAttempts=1)).write({"shop/cart.py": BROKEN_CART})
    checkpoint(shop)
    held = amend(shop, supersedePhaseIds=["cart"], addPhases=[phase("basket", maxAttempts=1)])
    assert (held.code, [each["kind"] for each in held.json["weakenings"]]) == (1, ["attempts"])


def test_a_full_suite_added_later_does_not_replace_the_phases_commands(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert (
        amend(shop, contractPatch={"selectiveTests": {"fullSuiteCommands": ["python -S shop/cart.py"]}}).code
        == 0
    )
    shop.ok("complete")
    assert [each["command"] for each in receipts(shop)[-1]["commands"]] == ["python -S shop/cart.py", CHECK]


@pytest.mark.parametrize(
    ("amendment", "cause"),
    [
        ({"addPhases": [phase("tax")]}, "`tax` is already used"),
        ({"supersedePhaseIds": ["taks"]}, "Did you mean `tax`?"),
        ({"supersedePhaseIds": ["cart"]}, "`cart` is in progress"),
        (
            {"addPhases": [phase("aa", dependencies=["bb"]), phase("bb", dependencies=["aa"])]},
            "aa -> bb -> aa",
        ),
        ({"phasePatches": {"cart": {"dependencies": ["tax"]}}}, "A dependency cycle"),
        ({"phasePatches": {"tax": {"id": "vat"}}}, "An id cannot change"),
        ({"contractPatch": {"donewen": []}}, "Did you mean `doneWhen`?"),
        ({"addPhase": []}, "Did you mean `addPhases`?"),
        ({}, "changes nothing"),
    ],
)
def test_a_bad_amendment_is_refused_by_name_and_changes_nothing(shop, amendment, cause):
    before = started(shop, phase(), phase("tax", dependencies=["cart"])).ok("status")
    result = amend(shop, **amendment)
    assert (result.code, cause in result.json["error"]["message"]) == (1, True), result.text
    assert shop.ok("status") == before


def test_a_new_name_sheds_no_spending(shop):
    started(shop, phase(budget={"maxTokens": 100})).write({"shop/cart.py": GOOD_CART})
    shop.ok("usage", "--tokens", "5000")
    shop.ok("block", "--reason", "Renaming")
    amend(shop, supersedePhaseIds=["cart"], addPhases=[phase("basket", budget={"maxTokens": 100})])
    checkpoint(shop, "basket")
    assert (state(shop, "basket")[0], shop.ok("status")["tokens"]) == ("BLOCKED_BUDGET", 5000)


def test_a_held_amendment_cannot_change_a_phase_that_has_passed_since(shop):
    started(shop, phase(), phase("tax")).write({"shop/cart.py": GOOD_CART})
    amend(shop, phasePatches={"cart": {"acceptanceCommands": ["python other.py"]}})
    passes(shop)
    for target, code in (("tax", "nothing-to-answer"), ("cart", "stale-amendment")):
        assert shop.cli("approve", target, "--yes", "--json").json["error"]["code"] == code
