"""A small shop to run projects on. Its checks are plain scripts, which start much faster than a test runner."""

import json

from keepcoding.claims.reading import ClaimReader
from keepcoding.domain.receipt import Receipt
from keepcoding.workflow.checkpoint.receipt_file import expand

CHECK = "python -S check.py"
FILES = {
    "README.md": "# Shop\n",
    "shop/__init__.py": "",
    "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "check.py": "from shop.cart import total\n\nassert total([1, 2]) == 3, 'the total is wrong'\nprint('fine')\n",
}
GOOD_CART = FILES["shop/cart.py"] + "\n\ncount = len\n"
BROKEN_CART = "def total(prices):\n    return 0\n"


def phase(id="cart", **fields):
    return {
        "id": id,
        "goal": f"Write shop/{id}.py",
        "allowedScope": ["shop/**"],
        "acceptanceCommands": [CHECK],
        "verificationKind": "maintenance",
        **fields,
    }


def plan(*phases, **contract):
    basics = {
        "goal": "Extend the shop's cart",
        "deliverables": ["count()"],
        "doneWhen": ["count([1, 2]) returns 2"],
    }
    return {"contract": {**basics, **contract}, "phases": list(phases) or [phase()]}


def planned(repo, *phases, **contract):
    repo.ok("init", stdin="Extend the cart")
    repo.ok("plan", "save", "-", stdin=json.dumps(plan(*phases, **contract)))
    return repo


def started(repo, *phases, **contract):
    planned(repo, *phases, **contract).ok("start")
    return repo


def checkpoint(repo, *arguments):
    return repo.cli("checkpoint", *arguments, "-m", "Do the work", "--json")


def passes(repo, *arguments):
    result = checkpoint(repo, *arguments)
    assert (result.code, result.json.get("passed")) == (0, True), result.text
    return result.json


def amend(repo, **amendment):
    return repo.cli(
        "plan", "amend", "-", "--json", stdin=json.dumps({"reason": "The plan met reality", **amendment})
    )


def gate(result, name):
    reply = result if isinstance(result, dict) else result.json
    return next(each for each in reply["gates"] if each["name"] == name)


def refusals(result, name):
    """The code and path of each finding for which that gate refused."""
    assert (result.code, result.json["passed"], result.json["commit"]) == (1, False, None), result.text
    return [
        (each["code"], each.get("path"))
        for each in gate(result, name)["findings"]
        if each["severity"] == "error"
    ]


def state(repo, id="cart"):
    found = next(each for each in repo.ok("status")["phases"] if each["id"] == id)
    return found["status"], found["attempts"]


def committed(repo, commit="HEAD"):
    """The code that a commit changed, without our own files."""
    names = repo.git("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", commit).split("\0")
    return sorted(name for name in names if name and not name.startswith(".keep-coding/"))


def claims(repo):
    """Return the claims of the work tree's graph, oldest first."""
    return sorted(ClaimReader(str(repo.root)).graph.claims, key=lambda claim: claim["created"])


def receipts(repo):
    """Return the receipts in the work tree, with all that their files leave out."""
    return [
        Receipt.model_validate(expand(json.loads(path.read_text()))).as_json()
        for path in sorted(repo.root.glob(".keep-coding/projects/*/receipts/*.json"))
    ]
