import json

import pytest

from tests.projects import checkpoint, passes, phase, receipts, refusals, started, state

RECEIPT = "from shop.cart import total\n\n\ndef line(prices):\n    return f'Total: {total(prices)}'\n"
CHECK_RECEIPT = "from shop.receipt import line\n\nassert line([1, 2]) == 'Total: 3'\n"


@pytest.fixture
def after_receipt(shop):
    shop.commit({"check_receipt.py": CHECK_RECEIPT})
    started(shop, phase("receipt", acceptanceCommands=["python -S check_receipt.py"]), phase(), phase("last"))
    shop.write({"shop/receipt.py": RECEIPT})
    passes(shop)
    shop.ok("start")
    return shop


def test_an_unrelated_change_marks_nothing(after_receipt):
    after_receipt.write({"shop/other.py": "X = 1\n"})
    assert passes(after_receipt)["reverificationRequired"] == {}


def test_a_change_to_a_dependency_is_reverified_with_one_command_and_no_edit(after_receipt):
    shop = after_receipt
    shop.write({"shop/cart.py": "def total(prices):\n    return sum(prices, 0)\n"})
    reason = passes(shop)["reverificationRequired"]["receipt"]
    assert "shop/receipt.py" in reason
    assert "shop/cart.py" in reason
    assert state(shop, "receipt") == ("REVERIFY_REQUIRED", 0)

    shop.ok("start")
    shop.write({"shop/last.py": "unfinished("})
    assert shop.ok("checkpoint", "receipt")["reverificationRequired"] == {}
    assert [state(shop, name)[0] for name in ("receipt", "cart", "last")] == [
        "COMPLETED",
        "COMPLETED",
        "IN_PROGRESS",
    ]
    assert receipts(shop)[-1]["kind"] == "reverification"
    first, *_, last = json.loads(shop.read(".keep-coding/graph/claims.json"))
    assert last["supersedes"] == first["id"]
    shop.write({"shop/last.py": "X = 1\n"})
    assert passes(shop)["changedFiles"] == ["shop/last.py"]


def test_the_brief_says_which_claim_a_checkpoint_made_stale_until_it_is_superseded(after_receipt):
    shop = after_receipt
    shop.write({"shop/receipt.py": RECEIPT.replace("(prices)}", "(prices):d}")})
    commit = passes(shop)["commit"]
    (line,) = [each for each in shop.ok("context")["context"].splitlines() if each.startswith("- Stale")]
    assert commit[:7] in line
    shop.ok("checkpoint", "receipt")
    assert line not in shop.ok("context")["context"]


def test_one_command_reverifies_every_stale_phase(after_receipt):
    shop = after_receipt
    assert shop.cli("checkpoint", "--stale", "--json").json["error"]["code"] == "nothing-stale"
    for start in ("0", "0 + 0"):
        assert [fact for fact in shop.ok("start")["knownFacts"] if not fact.startswith("Stale")] == []
        shop.write({"shop/cart.py": f"def total(prices):\n    return sum(prices, {start})\n"})
        next_step = passes(shop)["nextStep"]
    assert "checkpoint --stale" in next_step
    reply = shop.ok("checkpoint", "--stale")
    assert (reply["reverified"], reply["phase"], shop.ok("status")["status"]) == (
        ["receipt"],
        "cart",
        "READY_TO_COMPLETE",
    )


def test_an_earlier_phase_broken_by_a_later_one_must_be_mended(after_receipt):
    shop = after_receipt
    shop.write({"shop/cart.py": "def total(prices):\n    return float(sum(prices))\n"})
    passes(shop)
    assert refusals(checkpoint(shop), "acceptance") == [("command-failed", None)]
    assert (state(shop, "receipt"), shop.ok("status")["activePhase"]) == (("FAILED", 1), "receipt")
    shop.write({"shop/receipt.py": RECEIPT.replace("(prices)}", "(prices):g}")})
    assert passes(shop)["reverificationRequired"] == {}
