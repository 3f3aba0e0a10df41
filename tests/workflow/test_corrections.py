import json
from pathlib import Path

import pytest

from tests.projects import (
    GOOD_CART,
    amend,
    checkpoint,
    gate,
    passes,
    phase,
    planned,
    receipts,
    refusals,
    started,
    state,
)
from tests.support import Repo

CHAIN = {
    "shop/rates.py": "def rate():\n    return 1\n",
    "shop/price.py": "from shop.rates import rate\n\ndef price():\n    return rate()\n\ndef label():\n    return ''\n",
    "shop/invoice.py": "from shop.price import price\n\ndef invoice():\n    return price()\n",
    "shop/report.py": "from shop.invoice import invoice\n\ndef report():\n    return invoice()\n",
    "shop/shelf.py": "from shop.price import label\n\ndef shelf():\n    return label()\n",
    "shop/other.py": "NAME = 'shop'\n",
    "tests/test_invoice.py": "from shop.invoice import invoice\n\ndef test_it():\n    assert invoice() == 1\n",
}
QUICK = {"selectiveTests": {"commandTemplate": "python -S check.py {tests}"}}


@pytest.fixture
def chain(shop):
    shop.commit(CHAIN)
    return shop


def assume(repo, *links, options=()):
    linked = [word for link in links for word in ("--link", link)]
    return repo.ok("assume", "add", "Prices are in cents", "--confidence", "0.9", *linked, *options)["id"]


def invalidate(repo, name, *options):
    return repo.ok("assume", "invalidate", name, "--cause", "The feed sends euros", *options)


def expand(repo, name, path):
    return repo.ok("assume", "expand", name, "--link", path, "--reason", "It needs a converter")


def touch(repo, *paths):
    for path in paths:
        with (repo.root / path).open("a") as file:
            file.write("TOUCHED = True\n")


def hook_allows(repo, path):
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": "one",
        "cwd": str(repo.root),
        "tool_name": "Write",
        "tool_input": {"file_path": str(repo.root / path), "content": ""},
    }
    result = repo.spawn("hook", "PreToolUse", stdin=json.dumps(payload))
    return result.code == 0 and '"deny"' not in result.out


def outcomes(repo):
    return [each["status"] for each in repo.ok("assume", "list")["corrections"]]


def test_the_radius_follows_dependants_and_their_tests_up_to_the_hop_limit(chain):
    started(chain)

    near = invalidate(chain, assume(chain, "shop/price.py::price"), "--max-hops", "1")
    far = invalidate(chain, assume(chain, "shop/price.py"))

    assert near["radius"]["files"] == ["shop/invoice.py", "shop/price.py", "tests/test_invoice.py"]
    assert near["outsideScope"] == ["tests/test_invoice.py"]
    assert set(far["radius"]["files"]) - set(near["radius"]["files"]) == {"shop/report.py", "shop/shelf.py"}
    members = {each["nodeId"]: each for each in far["radius"]["members"]}
    assert list(members) == far["radius"]["nodeIds"]
    assert all(each["why"].startswith(each["path"]) and each["via"] for each in members.values())
    assert members["file:shop/report.py"] == {
        "nodeId": "file:shop/report.py",
        "path": "shop/report.py",
        "hops": 2,
        "via": "file:shop/invoice.py",
        "why": "shop/report.py imports shop/invoice.py, which imports shop/price.py",
    }


def test_a_newer_linked_assumption_rests_on_the_older_and_not_the_other_way(chain):
    started(chain)
    decision = chain.ok("decide", "Round down", "--rationale", "Invoices do")["id"]
    oldest = assume(chain, "shop/other.py")
    middle = assume(chain, "shop/report.py", oldest)
    newest = assume(chain, "shop/shelf.py", decision)
    chain.ok("assume", "link", middle, "--link", newest)

    radius = invalidate(chain, middle)["radius"]

    assert radius["files"] == ["shop/report.py", "shop/shelf.py"]
    assert (radius["assumptionIds"], radius["decisionIds"]) == ([newest], [decision])


def test_a_link_to_what_has_since_gone_stands_for_its_file(chain):
    name = assume(started(chain), "shop/invoice.py::invoice", "shop/other.py")
    chain.write({"shop/invoice.py": "def bill():\n    return 1\n", "shop/other.py": None})

    files = invalidate(chain, name)["radius"]["files"]

    assert files == ["shop/invoice.py", "shop/other.py", "shop/report.py", "tests/test_invoice.py"]


@pytest.mark.parametrize("committed", [False, True])
def test_an_unlinked_assumption_reaches_what_its_phase_has_changed_so_far(chain, committed):
    touch(chain, "shop/other.py")  # the person's own edit
    name = assume(started(chain))
    touch(chain, "shop/report.py", "shop/new.py")
    if committed:
        chain.git("commit", "-m", "Half of the work", "shop/report.py")

    reply = invalidate(chain, name)

    assert reply["radius"]["files"] == ["shop/new.py", "shop/report.py"]
    assert reply["radius"]["members"][0]["why"] == f"shop/new.py was changed under {name}"


def test_with_nothing_resting_on_it_nothing_is_confined(chain):
    name = assume(started(chain, **QUICK))

    assert "nothing is confined" in chain.cli("assume", "invalidate", name, "--cause", "Seen").out
    expand(chain, name, "shop/new.py")
    touch(chain, "shop/other.py")
    passes(chain)


def test_the_hook_and_the_gate_confine_edits_until_an_expansion_justifies_them(chain):
    name = assume(started(chain, **QUICK), "shop/invoice.py")
    correction = invalidate(chain, name)["correctionId"]
    paths = ("shop/report.py", "shop/money.py", "tests/test_invoice.py")
    assert [hook_allows(chain, path) for path in paths] == [True, False, False]
    touch(chain, "shop/report.py", "shop/money.py", "shop/other.py")

    assert refusals(checkpoint(chain), "correction") == [
        ("outside-radius", "shop/money.py"),
        ("outside-radius", "shop/other.py"),
    ]
    assert state(chain) == ("FAILED", 1)

    assert expand(chain, name, "shop/money.py")["added"] == ["shop/money.py"]
    assert expand(chain, correction, "shop/other.py")["added"] == ["shop/other.py"]
    assert hook_allows(chain, "shop/money.py")
    assert [each["code"] for each in gate(passes(chain), "correction")["findings"]] == ["expanded"]
    assert outcomes(chain) == [each["status"] for each in receipts(chain)[0]["corrections"]] == ["expanded"]
    assert "Expanded (It needs a converter): shop/money.py" in chain.cli("assume", "list").out
    late = chain.cli("assume", "expand", name, "--link", "a.py", "--reason", "Late", "--json")
    assert late.json["error"]["code"] == "correction-closed"


def test_an_expansion_never_widens_the_scope(chain):
    name = assume(started(chain), "shop/other.py")
    invalidate(chain, name)

    said = chain.cli("assume", "expand", name, "--link", "README.md", "--reason", "Docs").out
    touch(chain, "README.md")

    assert "request --scope`: README.md" in said
    assert not hook_allows(chain, "README.md")
    assert refusals(checkpoint(chain), "scope") == [("out-of-scope", "README.md")]


def test_edits_from_before_the_invalidation_may_stay_or_be_undone_but_not_go_on(chain):
    name = assume(started(chain, **QUICK), "shop/report.py")
    touch(chain, "shop/other.py", "shop/rates.py", "shop/new.py")
    chain.write({"shop/shelf.py": None})
    as_it_was = chain.read("shop/other.py")
    assert invalidate(chain, name)["earlierEdits"] == [
        f"shop/{each}.py" for each in ("new", "other", "rates", "shelf")
    ]
    touch(chain, "shop/other.py", "shop/report.py")

    refused = checkpoint(chain)

    assert refusals(refused, "correction") == [("outside-radius", "shop/other.py")]
    blob = gate(refused, "correction")["findings"][0]["message"].split("`git show ")[1][:12]
    assert chain.git("show", blob) == as_it_was.rstrip("\n")
    chain.write({"shop/other.py": as_it_was})
    chain.git("restore", "shop/rates.py")
    assert expand(chain, name, "shop/report.py::report")["added"] == []
    passes(chain)
    assert outcomes(chain) == ["contained"]


def test_a_second_invalidation_does_not_excuse_what_strayed_from_the_first(chain):
    first, second = assume(started(chain), "shop/report.py"), assume(chain, "shop/shelf.py")
    invalidate(chain, first)
    touch(chain, "shop/other.py", "shop/shelf.py", "shop/report.py")
    invalidate(chain, second)

    assert refusals(checkpoint(chain), "correction") == [("outside-radius", "shop/other.py")]


def three_passed(repo):
    """`tax` passes first; `bill` uses it, and `name` does not."""
    names = ("tax", "bill", "name", "last")
    started(repo, *(phase(each, allowedScope=[f"shop/{each}.py"]) for each in names))
    guesses = assume(repo), assume(repo, options=["--project"])
    for name, code in zip(
        names, ("RATE = 20\n", "from shop.tax import RATE\n", "NAME = 'shop'\n"), strict=False
    ):
        repo.ok("start", name)
        repo.write({f"shop/{name}.py": code})
        passes(repo)
    return guesses


def statuses(repo):
    return [each["status"] for each in repo.ok("status")["phases"]]


def test_invalidating_reopens_a_completed_phase_and_marks_only_the_later_ones_that_it_reaches(shop):
    name, _ = three_passed(shop)

    said = shop.cli("assume", "invalidate", name, "--cause", "The rate is 19").out

    assert "Reopened: tax\nTo re-verify: bill\nNext: Run `keep-coding start tax`" in said
    assert statuses(shop) == ["REVERIFY_REQUIRED", "REVERIFY_REQUIRED", "COMPLETED", "READY"]
    assert "The rate is 19" in shop.ok("context")["context"]
    shop.ok("start", "tax")
    shop.write({"shop/tax.py": "RATE = 19\n"})
    passes(shop)
    passes(shop, "bill")
    assert (statuses(shop), outcomes(shop)) == (["COMPLETED"] * 3 + ["READY"], ["contained"])


def test_an_earlier_phase_is_not_marked(shop):
    three_passed(shop)

    reply = invalidate(shop, assume(shop, "shop/tax.py", options=["--phase", "bill"]))

    assert (reply["reopened"], reply["marked"]) == ("bill", [])


def test_a_wrong_assumption_of_the_project_does_not_hold_up_a_phase_that_it_does_not_reach(shop):
    _, unlinked = three_passed(shop)
    linked = assume(shop, "shop/tax.py", options=["--project"])
    shop.ok("start", "last")

    reply = invalidate(shop, linked)

    assert (reply["phase"], reply["reopened"], reply["marked"]) == ("tax", "tax", ["bill"])
    shop.write({"shop/last.py": "DONE = True\n"})
    passes(shop)
    assert outcomes(shop) == ["open"]
    assert invalidate(shop, unlinked)["radius"]["files"] == [
        f"shop/{each}.py" for each in ("bill", "last", "name", "tax")
    ]


def test_a_superseded_phases_assumption_confines_the_phase_that_took_over(shop):
    started(shop, phase(), phase("tax"))
    name = assume(shop, "shop/cart.py", options=["--phase", "tax"])
    amend(shop, supersedePhaseIds=["tax"], addPhases=[phase("vat")])
    shop.write({"shop/cart.py": GOOD_CART})

    assert invalidate(shop, name)["phase"] == "cart"


def test_a_parallel_phase_is_corrected_in_its_own_work_tree(shop):
    planned(
        shop, *(phase(each, allowedScope=[f"{each}/**"], parallelSafe=True) for each in ("north", "south"))
    )
    north, south = (Repo(Path(each["path"])) for each in shop.ok("parallel")["worktrees"])
    north.write({"north/a.py": "A = 1\n", "north/earlier.py": "B = 1\n"})
    south.write({"south/a.py": "A = 1\n"})
    invalidate(shop, assume(north, "north/a.py"))
    north.write({"north/a.py": "A = 2\n", "north/stray.py": "C = 1\n"})

    passes(south, "south")
    assert refusals(checkpoint(north, "north"), "correction") == [("outside-radius", "north/stray.py")]
    north.write({"north/stray.py": None})
    passes(north, "north")
    assert outcomes(shop) == ["contained"]
