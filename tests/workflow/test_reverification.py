import pytest

from tests.projects import GOOD_CART, checkpoint, passes, phase, receipts, refusals, started, state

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


def test_an_unrelated_change_re_verifies_nothing(after_receipt):
    after_receipt.write({"shop/other.py": "X = 1\n"})
    assert passes(after_receipt)["reverified"] == []


def test_an_earlier_phase_that_a_change_breaks_must_be_fixed_in_that_checkpoint(after_receipt):
    shop = after_receipt
    shop.write({"shop/cart.py": "def total(prices):\n    return float(sum(prices))\n"})
    refused = checkpoint(shop)
    assert refusals(refused, "acceptance") == [("command-failed", None)]
    assert all(each in refused.out for each in ("phase `receipt`", "shop/receipt.py", "shop/cart.py"))
    shop.write({"shop/receipt.py": RECEIPT.replace("(prices)}", "(prices):g}")})
    assert passes(shop)["reverified"] == receipts(shop)[-1]["reverified"] == ["receipt"]
    assert [state(shop, name)[0] for name in ("receipt", "cart")] == ["COMPLETED", "COMPLETED"]


def test_the_brief_names_a_decision_that_a_checkpoint_made_stale_but_no_command_that_it_ran_again(
    after_receipt,
):
    shop = after_receipt
    shop.ok("decide", "Use an f-string", "--rationale", "It is short")
    shop.write({"shop/receipt.py": RECEIPT.replace("(prices)}", "(prices):d}")})
    passes(shop)
    shop.ok("start")
    shop.write({"shop/receipt.py": RECEIPT})
    commit = passes(shop)["commit"]
    (line,) = [each for each in shop.ok("context")["context"].splitlines() if each.startswith("- Stale")]
    assert commit[:7] in line and "Use an f-string" in line


@pytest.mark.parametrize("arguments", [("checkpoint", "--stale"), ("checkpoint", "cart"), ("complete",)])
def test_a_phase_that_is_only_in_doubt_is_re_verified_with_no_commit_of_its_own(shop, arguments):
    started(shop).write({"shop/cart.py": GOOD_CART})
    commit = passes(shop)["commit"]
    shop.ok("block", "--reason", "The suite needs a database")
    assert "keep-coding complete" in shop.ok("unblock", "cart", "--yes")["nextStep"]
    assert shop.ok(*arguments)["passed"]
    assert state(shop) == ("COMPLETED", 0)
    shop.ok("complete")
    assert shop.git("rev-parse", "HEAD^") == commit
