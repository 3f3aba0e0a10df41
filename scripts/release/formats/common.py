"""What most projects store: `shop/`, a repository with a project under way, the playbook and an export of memory."""

from scripts.release.formats.shop import CHECK, HOST_SETTINGS, Shop, phase

_TEST_OF_DISCOUNT = "python3 -S -c 'from shop.discount import discount; assert discount(100) == 90'"
_CONTRACT = {
    "goal": "Add discounts, a bill and tax to the shop",
    "deliverables": ["discount()", "bill()", "tax()"],
    "doneWhen": ["A bill shows the discounted total"],
    "selectiveTests": {"fullSuiteCommands": [CHECK]},
    "budget": {"maxTokens": 1_000_000},
    "playbookOptIn": True,
}
_QUESTIONS = (
    "status",
    "log",
    "plan show",
    "plan show --version 1",
    "assume list",
    "verify",
    "policy log",
    "claims query cart --history --lines",
    "claims query discount",
    "claims stale",
    "memory state Alice --history",
    "memory state Alice --at 2024-06-01",
)


def make(shop: Shop) -> None:
    _set_up(shop)
    _work(shop)
    _remember(shop)
    shop.record_replies(_QUESTIONS)


def _set_up(shop: Shop) -> None:
    shop.open({".claude/settings.json": HOST_SETTINGS})
    shop.run("install", "claude")
    shop.run("policy", "allow", "terraform")
    shop.run("init", stdin="Add discounts, a bill and tax to the shop")
    phases = [
        phase("discount", requiresApproval=True, acceptanceCommands=[CHECK, _TEST_OF_DISCOUNT]),
        phase("bill", dependencies=["discount"], verificationKind="maintenance"),
    ]
    shop.run("plan", "save", "-", stdin={"contract": _CONTRACT, "phases": phases})


def _work(shop: Shop) -> None:
    """Two phases pass, with one of each record on the way. A third is left under way."""
    shop.run("start", "discount")
    shop.run(
        "claims", "capture", "--subject", "cart", "--anchor", "shop/cart.py::total", "--", *CHECK.split()
    )
    shop.run("decide", "Round down", "--rationale", "Prices are whole cents", "--alternative", "Round up")
    shop.run("failure", "Floats lose cents")
    shop.run("usage", "--tokens", "1200", "--cost-usd", "0.02")
    cents = shop.run("assume", "add", "Prices are in cents", "--confidence", "0.5", "--link", "shop/cart.py")
    shop.run("assume", "confirm", cents["id"], "--evidence", "The feed has no decimals")
    shop.write({"shop/discount.py": "def discount(total):\n    return total * 9 // 10\n", "stray.py": ""})
    shop.run("checkpoint", "-m", "Add discounts", exits=1)
    (shop.root / "stray.py").unlink()
    shop.run("checkpoint", "-m", "Add discounts", exits=1)
    shop.run("approve", "discount")
    shop.run("checkpoint", "-m", "Add discounts")

    shop.run("plan", "amend", "-", stdin={"reason": "The bill needs tax", "addPhases": [phase("tax")]})
    shop.run("start", "bill")
    shop.write({"shop/bill.py": "def bill(total):\n    return f'${total}'\n"})
    dollars = shop.run(
        "assume", "add", "Bills are in dollars", "--confidence", "0.7", "--link", "shop/bill.py"
    )
    shop.run("assume", "invalidate", dollars["id"], "--cause", "The shop sells in euros")
    shop.write({"shop/bill.py": "def bill(total):\n    return f'{total} EUR'\n"})
    shop.run("checkpoint", "-m", "Print a bill", "--untested", "shop/bill.py::bill=It only formats")
    shop.run("prove", "1", "--command", _TEST_OF_DISCOUNT)
    shop.run("start", "tax")


def _remember(shop: Shop) -> None:
    for company, since in (("Acme", "2024-01-01"), ("Beta", "2025-01-01")):
        fact = f"Person:Alice works_at Company:{company}"
        shop.run("memory", "remember", f"Alice joined {company}", "--fact", fact, "--at", since)
    shop.run("memory", "export", "../memory.jsonl")
