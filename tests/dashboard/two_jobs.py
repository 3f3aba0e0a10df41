"""A repository with a proved and completed job on `main`, and a long one with parallel phases on `later`."""

from dataclasses import dataclass
from pathlib import Path

from tests.dashboard.reading import client_of, twin
from tests.projects import FILES, checkpoint, passes, phase, planned
from tests.support import Repo

UNITTEST = "python -m unittest discover -s tests -t ."
DONE_WHEN = ["discount(100, 10) returns 90", "Totals are unchanged", "It reads well on a phone"]
DISCOUNT = "\n\ndef discount(total, percent):\n    return total * (100 - percent) // 100\n"
SHOW = "\n\ndef show(total):\n    print('<b class=injected>', total)\n"
TEST_TOTAL = """import unittest

from shop import cart


class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(cart.total([1, 2]), 3)
"""
TEST_DISCOUNT = "\n    def test_discount(self):\n        self.assertEqual(cart.discount(100, 10), 90)\n"
WITH_TESTS = {**FILES, "tests/__init__.py": "", "tests/test_cart.py": TEST_TOTAL}
LONG_TITLES = ["送料と消費税を注文の合計金額に追加して請求書に表示する", "W" * 60]


@dataclass
class TwoJobs:
    repo: Repo
    first: str
    second: str
    proof_before_completion: dict


def build(root):
    repo = Repo.create(root)
    repo.commit({**WITH_TESTS, "docs/old name.md": "# Prices\n\nThey are whole cents.\n"})
    repo.git("branch", "-M", "main")
    first, proof = _proved_job(repo)
    repo.git("switch", "-q", "-c", "later")
    sides = [
        phase(name, title=title, parallelSafe=True, allowedScope=[f"shop/{name}.py"])
        for name, title in zip(("tax", "ship"), LONG_TITLES, strict=True)
    ]
    rest = [phase(f"p{number}", dependencies=["ship"]) for number in range(43)]
    planned(repo, *sides, *rest, goal="Add tax and shipping")
    worktrees = {each["phase"]: Repo(Path(each["path"])) for each in repo.ok("parallel")["worktrees"]}
    worktrees["tax"].write({"shop/tax.py": "RATE = 20\n"})
    passes(worktrees["tax"], "tax")
    return TwoJobs(repo, first, repo.ok("status")["projectId"], proof)


def _proved_job(repo):
    code = phase(verificationKind="code", allowedScope=["**"], acceptanceCommands=[UNITTEST])
    planned(repo, code, goal="Add discounts", doneWhen=DONE_WHEN).ok("start")
    repo.git("mv", "docs/old name.md", "docs/prices.md")
    repo.write(
        {
            "data/prices.csv": "".join(f"{number},apple\n" for number in range(3200)),
            "data/huge.txt": "a line of words\n" * 20_000,
            "shop/cart.py": FILES["shop/cart.py"] + DISCOUNT + SHOW,
            "tests/test_cart.py": TEST_TOTAL + TEST_DISCOUNT,
        }
    )
    assert checkpoint(repo).code == 1  # `show` has no test, which costs no attempt
    passes(repo, "--untested", "shop/cart.py::show=It only prints")
    repo.ok("prove", 1, "--test", "test_discount")
    repo.ok("prove", 2, "--test", "test_total")
    repo.ok("confirm", 3, "--note", "Tried it at 375 pixels", "--yes")
    proof = twin(client_of(repo), "/requirements/1")["proof"]
    repo.ok("complete")
    return repo.ok("status")["projectId"], proof
