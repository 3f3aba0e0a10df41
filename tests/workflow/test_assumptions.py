import pytest

from keepcoding.claims.graph import Graph
from keepcoding.claims.trees import GraphInTree
from keepcoding.git.repository import Repository
from tests.projects import (
    GOOD_CART,
    amend,
    checkpoint,
    passes,
    phase,
    planned,
    receipts,
    refusals,
    started,
    state,
)

SECRET = "ghp_" + "k3Zq8Lm2Xv9Rt5Wn7Yb1Hc4Jd6Fg0Ps2Ae8U"
VAGUE = "Improve it somehow and handle various things appropriately"


def assume(repo, *options, confidence=0.9, statement="Prices are in cents"):
    return repo.ok("assume", "add", statement, "--confidence", confidence, *options)["id"]


def ledger(repo):
    return {each["id"]: each for each in repo.ok("assume", "list")["assumptions"]}


def claims(repo, *predicates):
    stored = Graph(GraphInTree.committed(Repository.at(repo.root)).files()).claims
    return [claim for claim in stored if claim["predicate"] in predicates]


def test_an_assumption_keeps_its_alternatives_and_every_kind_of_link(shop):
    started(shop)
    decision = shop.ok("decide", "Round down", "--rationale", "Invoices do")["id"]
    older = assume(shop, "--project")
    name = assume(
        shop,
        *("--link", "shop/cart.py::total", "--link", decision, "--link", f"assumption:{older}"),
        *("--alternative", "Euros :: The feed has no decimals", "--alternative", "Pence"),
    )
    shop.ok("assume", "link", name.upper(), "--link", "cart.py", "--link", "check.py", "-C", "shop")

    entries = ledger(shop)
    assert (entries[older]["phase"], entries[name]["phase"]) == (None, "cart")
    assert sorted(entries[name]["links"]) == [
        f"assumption:{older}",
        f"decision:{decision}",
        "file:check.py",
        "file:shop/cart.py",
        "symbol:shop/cart.py:function:total",
    ]
    assert "Rejected: Euros (The feed has no decimals)\n  Rejected: Pence\n" in shop.cli("assume", "list").out
    assert f"{name} (0.9): Prices are in cents" in shop.ok("context")["context"]


def test_a_folder_stands_for_its_files_and_linking_again_changes_nothing(shop):
    name = assume(started(shop), "--link", "shop")
    sequence = shop.ok("status")["sequence"]

    assert shop.ok("assume", "link", name, "--link", "shop/cart.py")["links"] == [
        "file:shop/__init__.py",
        "file:shop/cart.py",
    ]
    assert shop.ok("status")["sequence"] == sequence


def test_an_assumption_can_be_recorded_while_planning(shop):
    shop.ok("init", stdin="Extend the cart")
    assert "No assumption" in shop.cli("assume", "list").out

    result = shop.cli("assume", "add", "One currency", "--confidence", "0.2")

    assert "for the whole project" in result.out and "assume confirm" in result.out


@pytest.mark.parametrize("owner", [(), ("--project",)])
def test_a_doubtful_assumption_stops_the_checkpoint_for_free_until_it_is_settled(shop, owner):
    name = assume(started(shop, phase(maxAttempts=1)), *owner, confidence=0.59)
    assume(shop, confidence=0.6)
    shop.write({"shop/cart.py": GOOD_CART})

    assert refusals(checkpoint(shop), "correction") == [("low-confidence-assumption", None)]
    assert state(shop) == ("IN_PROGRESS", 0)

    shop.ok("assume", "confirm", name, "--evidence", "The schema says so")
    passes(shop)


def test_another_phases_doubt_stops_only_that_phase_and_completion(shop):
    assume(started(shop, phase(), phase("tax"), assumptionConfidenceThreshold=0.95), "--phase", "tax")
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)
    amend(shop, supersedePhaseIds=["tax"], addPhases=[phase("vat")])
    shop.ok("start")
    shop.write({"shop/vat.py": "RATE = 20\n"})
    passes(shop)

    assert refusals(shop.cli("complete", "--json"), "correction") == [("low-confidence-assumption", None)]


def test_an_ambiguous_phase_needs_an_assumption_and_is_told_which_words(shop):
    started(shop, phase(goal=VAGUE))
    shop.write({"shop/cart.py": GOOD_CART})

    refused = checkpoint(shop)

    assert refusals(refused, "correction") == [("ambiguous-without-assumption", None)]
    assert all(word in refused.out for word in ("somehow", "various", "things", "appropriately"))
    assert state(shop) == ("IN_PROGRESS", 0)
    assume(shop)
    passes(shop)
    shop.ok("complete")


def test_an_unlinked_assumption_is_tied_to_what_its_phase_committed(shop):
    unlinked, linked = assume(started(shop)), assume(shop, "--link", "check.py")
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)

    assert ledger(shop)[unlinked]["links"] == ["file:shop/cart.py"]
    assert ledger(shop)[linked]["links"] == ["file:check.py"]


def test_a_confirmed_assumption_is_a_claim_until_invalidating_supersedes_it(shop):
    name, never_confirmed = assume(started(shop)), assume(shop, statement="Carts are small")
    shop.ok("assume", "confirm", name, "--evidence", "The schema says so")
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)
    (claim,) = claims(shop, "confirmed", "invalidated")
    assert (claim["object"], claim["source"]["basis"]) == ("Prices are in cents", "The schema says so")

    for each in (name, never_confirmed):
        shop.ok("assume", "invalidate", each, "--cause", "The feed sends euros")
    assert passes(shop)["commit"] is None
    shop.ok("complete")

    (successor,) = claims(shop, "invalidated")
    assert (successor["supersedes"], successor["source"]["basis"]) == (claim["id"], "The feed sends euros")
    assert shop.cli("claims", "check").code == 0


def test_no_secret_reaches_the_journal_or_a_commit(shop):
    started(shop)
    name = assume(shop, "--alternative", f"{SECRET} :: {SECRET}", statement=f"The token is {SECRET}")
    shop.write({"shop/cart.py": GOOD_CART})
    shop.ok("assume", "confirm", name, "--evidence", SECRET)
    shop.ok("assume", "invalidate", name, "--cause", SECRET)
    shop.ok("assume", "expand", name, "--link", "shop/new.py", "--reason", SECRET)
    passes(shop)

    stored = b"".join(path.read_bytes() for path in (shop.root / ".git/keep-coding").glob("state.db*"))
    assert SECRET.encode() not in stored
    assert "The token is" in str(receipts(shop)) and SECRET not in shop.git("show", "HEAD")


def test_bad_input_is_refused_by_name_and_changes_nothing(shop):
    planned(shop, phase(), phase("tax"))
    amend(shop, supersedePhaseIds=["tax"], addPhases=[phase("vat")])
    shop.ok("start", "cart")
    open_one, confirmed, wrong = (assume(shop, "--link", "shop/cart.py") for _ in range(3))
    shop.ok("assume", "confirm", confirmed, "--evidence", "Seen")
    shop.ok("assume", "invalidate", wrong, "--cause", "Seen")
    before = shop.ok("status")["sequence"], shop.ok("assume", "list")
    add, expand = ("add", "A guess", "--confidence"), ("expand", wrong, "--reason", "Needed", "--link")

    for arguments, code, named in [
        *(((*add, value), "invalid-input", "confidence") for value in ("1.01", "-0.1", "nan", "inf")),
        (("add", " ", "--confidence", "1"), "invalid-input", "statement"),
        ((*add, "1", "--phase", "cart", "--project"), "invalid-input", "not both"),
        ((*add, "1", "--phase", "crat"), "unknown-phase", "crat"),
        ((*add, "1", "--phase", "tax"), "wrong-phase-status", "SUPERSEDED"),
        ((*add, "1", "--link", "shop/crat.py"), "unknown-path", "shop/crat.py"),
        ((*add, "1", "--link", "shop/cart.py::totl"), "unknown-symbol", "totl"),
        ((*add, "1", "--link", "dec-00000000"), "unknown-decision", "dec-00000000"),
        ((*add, "1", "--link", "asm-00000000"), "unknown-assumption", "asm-00000000"),
        (("link", open_one, "--link", "check.py", "--link", open_one), "self-link", open_one),
        (("link", wrong, "--link", "check.py"), "assumption-closed", wrong),
        (("confirm", "nope", "--evidence", "Seen"), "unknown-assumption", "nope"),
        (("confirm", confirmed, "--evidence", "Again"), "assumption-closed", confirmed),
        (("confirm", wrong, "--evidence", "Again"), "assumption-closed", wrong),
        (("invalidate", wrong, "--cause", "Again"), "assumption-closed", wrong),
        (("invalidate", open_one, "--cause", "Seen", "--max-hops", "13"), "invalid-input", "12"),
        (("expand", open_one, "--reason", "Needed", "--link", "a.py"), "no-correction", open_one),
        (("expand", "cor-0", "--reason", "Needed", "--link", "a.py"), "unknown-correction", "cor-0"),
        *(
            ((*expand, path), "unknown-path", path)
            for path in (
                "../a.py",
                "/a.py",
                ".git/config",
                ".keep-coding/a",
                "shop/*.py",
                "new/",
                "new.py::f",
            )
        ),
        ((*expand, "shop"), "not-a-file", "shop"),
    ]:
        result = shop.cli("assume", *arguments, "--json")
        assert (result.code, result.json.get("error", {}).get("code")) == (1, code), arguments
        assert named.removesuffix("::f") in result.json["error"]["message"], arguments

    assert (shop.ok("status")["sequence"], shop.ok("assume", "list")) == before
