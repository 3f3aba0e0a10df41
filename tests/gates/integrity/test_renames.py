import pytest

from keepcoding.ecosystems.paths import family_of
from keepcoding.ecosystems.source import editor_for
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.renames import find_renames
from tests.gate_contexts import CART, MENDED, context_of, integrity_of, places, runs_of

MOVES = {
    "src/shop/cart.py": "src/shop/basket.py",
    "src/shop/rules/__init__.py": "src/shop/laws/__init__.py",
    "src/shop/rules/vat.py": "src/shop/tax.py",
    "till.py": "desk/counter.py",
    "tools/json.py": "tools/fake.py",
    "lib/old/__init__.py": "lib/new/__init__.py",
    "web/cart.ts": "web/shop/basket.ts",
    "web/till/index.js": "web/desk.js",
    "include/shop/cart.h": "include/shop/basket.h",
    "core/till.h": "desk/counter.h",
    "script.py": "script.js",
}
PACKAGES = dict.fromkeys(("src/shop/__init__.py", "src/shop/tests/__init__.py", "desk/__init__.py"), "")
FOLLOWED = {
    "tests/test_a.py": {
        "from shop.cart import total  # kept": "from shop.basket import total  # kept",
        "import shop.cart\nshop.cart.total()": "import shop.basket\nshop.basket.total()",
        "patch('src.shop.cart.total')": "patch('src.shop.basket.total')",
        "from shop import cart": "import shop.basket as cart",
        "from shop import cart as c, rates": "from shop import rates; import shop.basket as c",
        "import os, till": "import os, desk.counter as till",
        "import shop.rules.vat, shop.rules": "import shop.tax, shop.laws",
        "import till; a = b.till": "import desk.counter as till; a = b.till",
        "import till as t": "import desk.counter as t",
        "def test():\n    from till import ring": "def test():\n    from desk.counter import ring",
        "from old import a": "from new import a",
    },
    "src/shop/tests/test_a.py": {
        "from ..cart import total": "from shop.basket import total",
        "from .. import cart": "import shop.basket as cart",
    },
    "lib/old/test_a.py": {"from . import a": "from new import a"},
    "web/test/a.test.ts": {
        "import a from '../cart.js'": "import a from '../shop/basket.js'",
        'jest.mock("../till")': 'jest.mock("../desk")',
    },
    "web/a.test.js": {"require('./cart')": "require('./shop/basket')"},
    "tests/test_a.c": {
        "#include <shop/cart.h>": "#include <shop/basket.h>",
        '#include "../include/shop/cart.h"': '#include "../include/shop/basket.h"',
        '#include "till.h"': '#include "../desk/counter.h"',
    },
}
LEFT_ALONE = {
    "tests/test_a.py": [
        "assert name() == 'till'  # a word, and no module",
        "import json, script, shop.cartel, other.shop.cart",
    ],
    "src/shop/tests/test_a.py": ["from .cart import sample"],
    "web/test/a.test.ts": ["import './cart'", "import 'cart'", "import '../../script'"],
    "tests/test_a.c": ['#include "art.h"', 'puts("till.h");'],
    "tests/a.txt": ['#include "till.h"'],
}


def test_only_what_names_a_renamed_module_follows_it(repo):
    before = {old: f"contents of {old}\n" for old in MOVES}
    after = {**dict.fromkeys(MOVES), **{new: before[old] for old, new in MOVES.items()}}
    runs = runs_of(repo, {**PACKAGES, **before}, after)
    renames = find_renames(runs.old, runs.new, Edits(runs).code)

    def followed(path, text):
        return editor_for(path).follow_renames(text, renames.get(family_of(path)))

    for path, texts in FOLLOWED.items():
        assert {text: followed(path, text) for text in texts} == texts
    for path, texts in LEFT_ALONE.items():
        assert [followed(path, text) for text in texts] == texts


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [("cart.py", "tests/fake.py", "a = 1"), ("tests/fake.py", "cart.py", "a = 1"), ("a.py", "b.py", "\n")],
    ids=["into the tests", "out of the tests", "empty"],
)
def test_some_moves_are_no_rename_of_a_module(repo, old, new, text):
    runs = runs_of(
        repo, {old: text, "gone.py": "b = 2"}, {old: None, new: text, "gone.py": None, "c.py": "c"}
    )
    assert find_renames(runs.old, runs.new, Edits(runs).code) == {}


def renamed(code, expected):
    test = CART["test_cart.py"].replace("from cart", "from basket").replace("90", expected)
    return {"cart.py": None, "basket.py": code["cart.py"], "test_cart.py": test}


def test_a_rename_with_its_imports_needs_no_declaration(repo):
    findings = integrity_of(context_of(repo, {**CART, **MENDED}, renamed(MENDED, "90")))
    assert places(findings) == [("tests-follow-rename", "test_cart.py")]
    assert findings[0].severity == "warning"


def test_a_rename_excuses_no_change_of_what_a_test_expects(repo):
    assert ("tests-changed", "test_cart.py") in places(
        integrity_of(context_of(repo, CART, renamed(CART, "100")))
    )


def test_only_an_old_file_that_names_the_module_follows_it(repo):
    before = {**CART, "test_other.py": "def test_a(): ...", "tests/test_empty.py": ""}
    after = {**renamed(CART, "90"), "test_other.py": "", "tests/test_new.py": "import cart"}
    runs = runs_of(repo, before, after)
    edits = Edits(runs)
    assert [edit.path for edit in edits.all if edit.follows_rename] == ["test_cart.py"]
    assert "from basket import" in runs.files(edits.tree_without(edits.all)).text("test_cart.py")
