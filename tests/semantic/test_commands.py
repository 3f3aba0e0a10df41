import os
import subprocess
import sys

import pytest

from keepcoding.git.repository import Repository
from keepcoding.operations import impact as operations
from keepcoding.operations.catalogue import Call
from keepcoding.semantic import api
from keepcoding.semantic.region import expand


@pytest.fixture(autouse=True)
def shop(repo):
    repo.commit(
        {
            "shop/__init__.py": "",
            "shop/tax.py": "def rate(): ...\n",
            "shop/cart.py": """\
                from .tax import rate as tax_rate
                class Cart:
                    def total(self): return tax_rate()
                class Line:
                    def total(self): ...
                    def price(self): ...
                """,
            "shop/pay.py": "from shop.cart import Cart\nclass Paid(Cart): ...\ndef pay(): return Cart().total()\n",
            "tests/test_pay.py": "from shop.pay import pay, Paid\ndef test(): pay(), Paid()\n",
        }
    )


def test_results_come_nearest_first_with_their_chains(repo):
    reply = repo.ok("impact", "shop/tax.py::rate")
    assert reply["files"] == ["shop/cart.py", "shop/pay.py", "tests/test_pay.py"]
    assert (reply["tests"], reply["complete"], reply["method"]) == (["tests/test_pay.py"], True, "static")
    assert [(edge["kind"], edge["target"]) for edge in reply["explained"][1]["chain"]][-1] == (
        "calls",
        "symbol:shop/tax.py:function:rate",
    )


def test_the_reply_for_people(repo):
    assert repo.cli("impact", "shop/cart.py::Cart.total").out.splitlines() == [
        "shop/cart.py::Cart.total reaches 1 file and 1 test file.",
        "",
        "Files",
        "  shop/pay.py::pay calls shop/cart.py::Cart.total",
        "",
        "Tests",
        "  tests/test_pay.py::test calls shop/pay.py::pay, which calls shop/cart.py::Cart.total",
        "",
        "Tests were chosen from the static graph; nothing has been learned yet.",
    ]


def test_the_limit_cuts_explanations_but_never_the_lists(repo):
    reply = repo.ok("impact", "shop/tax.py", "--limit", "2")
    assert ([each["path"] for each in reply["explained"]], len(reply["files"])) == (
        ["shop/cart.py", "tests/test_pay.py"],
        3,
    )
    assert "and 1 more" in repo.cli("impact", "shop/tax.py", "--limit", "2").out


def test_a_target_can_be_spelled_in_many_ways(repo):
    spellings = [
        ["./shop/cart.py"],
        [repo.root / "shop/cart.py"],
        ["file:shop/cart.py"],
        [repo.root, "shop/cart.py"],
        ["-C", "shop", "cart.py"],
        ["-C", "tests", "../shop/cart.py"],
        ["-C", "tests", "shop/cart.py"],
    ]
    for arguments in spellings:
        assert repo.ok("impact", *arguments)["files"] == ["shop/pay.py", "tests/test_pay.py"]
    assert repo.ok("impact", "shop/")["files"] == ["tests/test_pay.py"]
    assert repo.ok("impact", "shop/cart.py::price")["complete"]


def test_a_file_that_was_just_deleted_can_be_asked_about(repo):
    repo.write({"shop/pay.py": None})
    assert repo.ok("impact", "shop/pay.py")["tests"] == ["tests/test_pay.py"]
    assert "shop/pay.py" not in repo.ok("impact", "shop/cart.py")["files"]


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["impact", "shop/crat.py"], "unknown-path", "Did you mean `shop/cart.py`?"),
        (
            ["impact", "total"],
            "unknown-path",
            "mean `shop/cart.py::Cart.total` or `shop/cart.py::Line.total`?",
        ),
        (["impact", "Cart.total()"], "unknown-path", "Did you mean `shop/cart.py::Cart.total`?"),
        (["region", "Cart::total"], "unknown-path", "Did you mean `shop/cart.py::Cart.total`?"),
        (["impact", "nowhere"], "unknown-path", "has no file nowhere"),
        (["impact", "CART.py"], "unknown-path", "Did you mean `shop/cart.py`?"),
        (["impact", "../outside.py"], "unknown-path", "has no file"),
        (["impact", "shop/cart.py::Cart.totl"], "unknown-symbol", "Did you mean `Cart.total`?"),
        (["impact", "shop/cart.py::total"], "ambiguous-symbol", "Cart.total, Line.total"),
        (["impact", "shop/cart.py", "shop/pay.py"], "usage", "one target"),
        (["impact", "x" * 5000], "invalid-input", "at most 4096"),
        (["digest", "shop"], "not-a-file", "is a folder"),
        (["region"], "no-region", "needs a node"),
    ],
)
def test_bad_input_is_refused_by_name(repo, arguments, code, text):
    error = repo.cli(*arguments, "--json").json["error"]
    assert error["code"] == code and text in error["message"]


def test_odd_file_names_stay_text(repo):
    repo.write(
        {
            "tests/test_\x1b[31m é\n.py": "import shop.tax",
            os.fsdecode(b"tests/test_\xff.py"): "import shop.tax",
        }
    )
    assert len(repo.ok("impact", "shop/tax.py")["tests"]) == 3
    assert "\x1b" not in repo.cli("impact", "shop/tax.py").out


def test_digest(repo):
    reply = repo.ok("digest", "shop/pay.py")
    assert reply["hash"] == repo.git("rev-parse", "HEAD:shop/pay.py")
    assert [each["id"] for each in reply["symbols"]] == [
        "symbol:shop/pay.py:class:Paid",
        "symbol:shop/pay.py:function:pay",
    ]
    assert repo.cli("digest", "shop/pay.py").out.splitlines()[1:] == [
        "  2-2  class     Paid",
        "  3-3  function  pay",
        "Imports: shop.cart",
        "Depends on: shop/__init__.py, shop/cart.py",
        "Dependants: tests/test_pay.py",
    ]


def edges(reply):
    return {
        (each.source.rpartition(":")[2], each.kind, each.target.rpartition(":")[2]) for each in reply.edges
    }


def test_a_region_shows_edges_in_both_directions(repo):
    reply = operations.expand_graph(
        Call(repo.root), nodes=["shop/cart.py::Cart", "shop/cart.py::Cart.total", "shop/pay.py"]
    )
    assert edges(reply) >= {
        ("shop/cart.py", "contains", "Cart"),
        ("Cart", "contains", "Cart.total"),
        ("Cart.total", "calls", "rate"),
        ("pay", "calls", "Cart.total"),
        ("Paid", "inherits", "Cart"),
        ("shop/pay.py", "imports", "shop/cart.py"),
        ("tests/test_pay.py", "tests", "shop/pay.py"),
    }
    assert not reply.truncated


def test_a_region_is_bounded_and_says_so(repo):
    reply = operations.expand_graph(Call(repo.root), terms=["RATE"], hops=8, limit=3)
    assert (reply.nodes[0], len(reply.nodes), reply.truncated) == (
        "symbol:shop/tax.py:function:rate",
        3,
        True,
    )
    assert "symbol:shop/tax.py:function:rate" in repo.cli("region", "--term", "rate", "--hops", "0").out


def test_phases_own_the_files_that_they_changed(repo):
    with api.open_graph(Repository.at(repo.root)) as graph:
        region = expand(graph, [api.CodeNode("shop/tax.py")], 2, 50, {"shop/tax.py": ["taxes"]})
    assert ("phase:taxes", "owns", "file:shop/tax.py") in {
        (each.source.id, each.kind, each.target.id) for each in region.edges
    }


def test_impact_loads_neither_the_journal_nor_the_parser(repo):
    script = (
        "import sys; from keepcoding.__main__ import run; run(['impact', 'shop/tax.py']); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=repo.root, text=True).split()
    assert "keepcoding.semantic.impact" in loaded
    assert not {"sqlalchemy", "tree_sitter"} & set(loaded)


def test_digest_describes_a_file_that_is_not_source(repo):
    repo.commit({"README.md": "# Shop\n", "cart.py": ""})
    assert repo.ok("digest", "README.md")["symbols"] == []
