"""The project in the documentation's pictures. The agent's edits and token counts are scripted; the gates are real."""

import json
import os
import sys
import tempfile
from pathlib import Path

from tests.dashboard.browsing import launched, served
from tests.support import Repo

START = {
    ".gitignore": "__pycache__/\n",
    "shop/__init__.py": "",
    "shop/money.py": "def cents(amount):\n    return int(amount)\n",
    "shop/cart.py": "from shop.money import cents\n\n\ndef total(prices):\n    return cents(sum(prices))\n",
    "tests/test_cart.py": "from shop.cart import total\n\n\ndef test_total():\n    assert total([40, 59.6]) == 99\n",
}
BANNER = '\n\ndef show_banner(code):\n    print(f"{code} saves you 10%")\n'
PHASES = {
    "rounding": ("Round to the cent", []),
    "discounts": ("Discount codes", ["rounding"]),
    "tax": ("Tax by country", ["rounding"]),
    "shipping": ("Shipping rates", ["rounding"]),
    "checkout": ("Checkout total", ["discounts", "tax", "shipping"]),
    "invoices": ("Invoices", ["checkout"]),
    "refunds": ("Refunds", ["checkout"]),
    "release": ("Release notes", ["invoices", "refunds"]),
}


def phase(name):
    title, after = PHASES[name]
    tests = "tests/test_cart.py" if name == "rounding" else f"tests/test_{name}.py"
    return {
        "id": name,
        "title": title,
        "goal": f"{title}, in shop/{name}.py, with tests",
        "dependencies": after,
        "allowedScope": ["shop/**", "tests/**"],
        "acceptanceCommands": [f"python -m pytest -q {tests}"],
        "rewritesTests": [tests] if name == "rounding" else [],
    }


def write_feature(repo, name, formula, expected):
    repo.write(
        {
            f"shop/{name}.py": f"from shop.money import cents\n\n\ndef apply(total):\n    return cents({formula})\n",
            f"tests/test_{name}.py": f"from shop.{name} import apply\n\n\n"
            f"def test_{name}():\n    assert apply(1000) == {expected}\n",
        }
    )


def work(repo):
    def checkpoint(summary, tokens, *options):
        repo.ok("usage", "--tokens", tokens, "--cost-usd", round(tokens / 90_000, 2))
        repo.cli("checkpoint", "-m", summary, *options)

    contract = {
        "goal": "Add discounts, tax and shipping to the checkout",
        "deliverables": ["checkout total", "invoices", "refunds"],
        "doneWhen": [
            "A 10% code takes 1.00 off a cart of 10.00",
            "Tax of 19% is added to the total",
            "An order can be refunded in part",
        ],
        "budget": {"maxTokens": 900_000, "maxCostUsd": 12},
    }
    repo.commit(START)
    repo.git("switch", "-q", "-c", "checkout-totals")
    repo.ok("init", stdin=contract["goal"])
    repo.ok("plan", "save", "-", stdin=json.dumps({"contract": contract, "phases": list(map(phase, PHASES))}))
    repo.ok("start", "rounding")
    repo.write({"shop/money.py": START["shop/money.py"].replace("int(", "round(")})
    repo.write({"tests/test_cart.py": START["tests/test_cart.py"].replace("== 99", "== 100")})
    repo.ok("decide", "Round half to even", "--rationale", "It keeps long invoices from drifting upwards")
    checkpoint("Round to the nearest cent", 61_400)
    repo.ok("start", "discounts")
    write_feature(repo, "discounts", "total * 0.1", 900)
    checkpoint("Add discount codes", 88_200)
    write_feature(repo, "discounts", "total * 0.9", 900)
    repo.write({"shop/discounts.py": repo.read("shop/discounts.py") + BANNER})
    checkpoint(
        "Take the discount off the total",
        24_900,
        "--untested",
        "shop/discounts.py::show_banner=It only prints",
    )
    repo.ok("prove", 1, "--test", "tests/test_discounts.py::test_discounts")
    repo.ok("start", "tax")
    write_feature(repo, "tax", "total * 1.19", 1190)
    wrong = repo.ok(
        "assume", "add", "Every country has one tax rate", "--confidence", 0.7, "--link", "shop/tax.py"
    )
    repo.ok("assume", "invalidate", wrong["id"], "--cause", "Books have a reduced rate")
    checkpoint("Add tax by country", 132_000)
    repo.ok("prove", 2, "--test", "tests/test_tax.py::test_tax")
    repo.ok("start", "shipping")
    repo.ok("assume", "add", "Shipping is charged after discounts", "--confidence", 0.8)
    write_feature(repo, "shipping", "total + 490", 1490)
    repo.ok("usage", "--tokens", 47_300, "--cost-usd", 0.53)
    repo.ok(
        "request", "--scope", "config/rates.toml", "--reason", "The carriers' rates belong in configuration."
    )


def main(images):
    with tempfile.TemporaryDirectory() as scratch:
        settings = Path(scratch) / "gitconfig"
        settings.write_text("[user]\nname = Demo\nemail = demo@example.com\n")
        os.environ |= {"GIT_CONFIG_GLOBAL": str(settings), "KEEP_CODING_MEMORY_EMBEDDER": "none"}
        repo = Repo.create(Path(scratch) / "shop")
        work(repo)
        with served(repo) as url, launched("chromium") as browser:
            for name, path, scheme in (
                ("dashboard", "/", "light"),
                ("dashboard-phase", "/phases/discounts", "dark"),
            ):
                page = browser.new_page(viewport={"width": 1280, "height": 1160}, color_scheme=scheme)
                page.goto(url + path)
                page.get_by_text("Checking the receipts").wait_for(state="hidden")
                page.get_by_text("Live", exact=True).wait_for()
                page.screenshot(path=images / f"{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
