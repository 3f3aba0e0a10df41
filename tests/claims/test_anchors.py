import pytest

from keepcoding.claims.checkpoint_records import stale_summary
from keepcoding.git.repository import Repository
from tests.claims.graphs import FIRST, flags, inference

CART = """\
class Cart:
    def total(self, prices):
        return sum(prices, start=0)

    def name(self):
        return 'cart'
"""


@pytest.fixture
def shop(graph):
    graph.commit({"shop/cart.py": CART})
    return graph


def reasons(repo):
    return [
        tuple(each.values())
        for claim in repo.ok("claims", "stale")["claims"]
        for each in claim["staleBecause"]
    ]


def test_a_file_anchor_names_the_first_commit_that_changed_it(shop):
    name = shop.ok(*inference(anchor="shop/cart.py"))["id"]
    shop.commit({"README.md": "unrelated"})
    assert reasons(shop) == []
    shop.write({"shop/cart.py": CART + "# one\n"})
    assert "  Stale: shop/cart.py changed in the work tree\n" in shop.cli("claims", "query", "api").out
    culprit = shop.commit()
    shop.commit({"shop/cart.py": CART + "# two\n"})
    assert [claim["stale"] for claim in shop.ok("claims", "query", "api")["claims"]] == [False, True]
    said = f"shop/cart.py changed in {culprit[:12]}"
    assert said in shop.cli("claims", "stale").out
    assert stale_summary(Repository.at(shop.root), 3) == [f"Stale {name} (billing): {said}"]
    assert "1 stale claim" in shop.cli("claims", "doctor").out
    shop.commit({"shop/cart.py": CART})
    assert reasons(shop) == []


def test_a_symbol_anchor_ignores_formatting_and_its_neighbours(shop):
    shop.ok(*inference(anchor="cart.py::total"), "-C", "shop")
    reformatted = CART.replace(
        "sum(prices, start=0)", "sum(  # all\n            prices, start = 0,\n        )"
    )
    shop.commit({"shop/cart.py": "import os\n\n\n" + reformatted.replace("'cart'", '"basket"')})
    assert reasons(shop) == []
    culprit = shop.commit({"shop/cart.py": CART.replace("start=0", "start=1")})
    shop.commit({"shop/cart.py": CART.replace("start=0", "start=1") + "# later\n"})
    assert reasons(shop) == [("shop/cart.py", "Cart.total", "changed", culprit)]
    shop.write({"shop/cart.py": "class Cart: ...\n"})
    assert reasons(shop)[0][2] == "removed"


def test_a_deleted_file_and_a_state_that_was_never_committed(shop):
    shop.write({"odd \n name.txt": "draft"})
    shop.ok("claims", "anchor", FIRST, "shop/cart.py", "odd \n name.txt")
    culprit = shop.commit({"shop/cart.py": None, "odd \n name.txt": "final"})
    assert reasons(shop) == [
        ("shop/cart.py", None, "removed", culprit),
        ("odd \n name.txt", None, "changed", culprit),
    ]


def test_the_commit_is_the_branchs_own_and_not_its_merge(shop):
    shop.ok(*inference(anchor="shop/cart.py"))
    shop.commit()
    shop.git("switch", "-qc", "other")
    culprit = shop.commit({"shop/cart.py": CART + "# other\n"})
    shop.git("switch", "-q", "main")
    shop.commit({"README.md": "meanwhile"})
    shop.git("merge", "-q", "--no-edit", "other")
    assert reasons(shop)[0][3] == culprit


def test_a_correction_is_anchored_afresh_and_the_old_claim_no_longer_counts(shop):
    name = shop.ok(*inference(anchor="shop/cart.py"))["id"]
    shop.commit({"shop/cart.py": CART + "# changed\n"})
    values = flags(
        subject="api", predicate="has_owner", object="billing", basis="looked again", supersedes=name
    )
    assert shop.ok("claims", "infer", *values)["claim"]["anchors"] == ["shop/cart.py"]
    assert reasons(shop) == []


@pytest.mark.parametrize(
    ("target", "advice"),
    [("shop/cart.py::Cart.totl", "Did you mean `Cart.total`?"), ("two.py::go", "A.go or B.go")],
)
def test_a_symbol_that_is_unknown_or_ambiguous_is_refused(shop, target, advice):
    shop.write({"two.py": "class A:\n    def go(self): ...\nclass B:\n    def go(self): ...\n"})
    assert advice in shop.cli(*inference(anchor=target)).err


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ('{"version": 2}', "upgrade Keep Coding"),
        ("[]", "no version"),
        ('{"version": 1, "anchors": [{"path": "../x", "blob": "0"}]}', "anchors"),
        ('{"version": 1, "keys": {"a": 1}}', "keys"),
        ('{"version": 1, "validTo": 1}', "valid time"),
    ],
)
def test_a_side_file_that_cannot_be_read_is_reported(graph, content, problem):
    graph.write({f"graph/side/{FIRST}.0.json": content})
    assert problem in graph.cli("claims", "query", "api").err
    assert problem in graph.cli("claims", "stale").err


def test_the_summary_keeps_to_its_limit_and_survives_a_damaged_graph(shop):
    for _ in range(4):
        shop.ok(*inference(anchor="shop/cart.py"))
    shop.write({"shop/cart.py": ""})
    repo = Repository.at(shop.root)
    assert stale_summary(repo, 2)[1:] == ["3 more stale claims: `keep-coding claims stale`"]
    shop.write({"graph/claims.json": "{"})
    assert "claims check" in stale_summary(repo, 2)[0]
