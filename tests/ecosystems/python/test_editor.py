import pytest

from keepcoding.ecosystems.source import editor_for

EDITOR = editor_for("test_a.py")
OLD = """\
import unittest
from shop.cart import discount

def test_discount():
    assert round(discount(100, 10)) == 90

class CartTest(unittest.TestCase):
    def test_old(self): ...

class HeirTest(Base):
    x = 1
"""


@pytest.mark.parametrize(
    "new",
    [
        OLD.replace("(100, 10)", "(\n100,10,  # a comment\n)"),
        OLD + "def test_more[T](): ...\n",
        OLD + "def test_more(): ...\nclass TestMore: ...\n",
        OLD.replace("import discount", "import total, discount\nimport pytest, os.path"),
        OLD.replace("    def test_old", "    def test_more(self): ...\n    def test_old"),
    ],
)
def test_an_edit_that_leaves_the_old_tests_alone_needs_no_run(new):
    assert EDITOR.only_adds_tests(OLD, new)


@pytest.mark.parametrize(
    "new",
    [
        OLD.replace("90", "100"),
        OLD.replace("from shop.cart", "from shop.fake"),
        OLD.replace("unittest.TestCase", "object"),
        OLD.replace("class HeirTest(Base):\n    x = 1\n", ""),
        OLD + "def test_discount(): ...\n",
        OLD + "def setup_module(): ...\n",
        OLD + "from math import floor as round\n",
        OLD + "import shop.side_effects\n",
        OLD + "__test__ = False\n",
        OLD + "@pytest.fixture(autouse=True)\ndef test_setting(): ...\n",
        OLD + "    def test_inherited(self): ...\n",
        OLD + "def (",
        OLD + "from math import *\n",
        OLD + "class Helper: ...\n",
        OLD + "@slow\n@pytest.fixture\ndef test_setting(): ...\n",
        OLD.replace("import unittest\n", ""),
        OLD.replace("import unittest", "import unittest, os, shop.side_effects"),
        OLD.replace("class CartTest", "class OtherTest"),
        OLD.replace("class CartTest", "@unittest.skip\nclass CartTest"),
        OLD.replace("TestCase)", "TestCase, metaclass=Rig)"),
        OLD.replace("test_old(self): ...", "test_old(self): return"),
        OLD.replace("class CartTest(unittest.TestCase)", "def test_cart()"),
        OLD.replace("def test_discount()", "class TestDiscount"),
    ],
)
def test_any_other_edit_does(new):
    assert not EDITOR.only_adds_tests(OLD, new)


@pytest.mark.parametrize(
    "code",
    [
        "from shop import cart\ndef test_a():\n    cart.discount = None",
        "import shop\ndef test_a():\n    setattr(shop, 'a', 1)",
        "import sys\nsys.modules['shop'] = None",
        "from unittest import mock\npatcher = mock.patch('shop.a').start()",
        "def test_a():\n    global discount",
        "tamper()",
        "import shop\ndef test_a():\n    del shop.rates[0]",
        "def test_a():\n    load().rate = 1",
        "from unittest import mock\ndef test_a():\n    mock.patch('shop.a').start()",
        "pytest_plugins = ['rig']",
        "def test_a(cart):\n    type(cart).total = 3",
        "import shop\ndef test_a():\n    a, (shop).rate = 1, 2",
        "def (",
    ],
)
def test_what_outlasts_a_test_is_noticed(code):
    assert EDITOR.side_effects(code)


def test_what_a_test_undoes_is_not():
    assert not EDITOR.side_effects(
        "import sys, shop\nsys.path.insert(0, '.')\n"
        "def test_a(monkeypatch, cart):\n    monkeypatch.setattr(shop, 'a', 1)\n    cart.items[0] = shop.Cart()\n"
    )


def test_where_old_names_are_unknown_only_layout_is_harmless():
    starred = "from helpers import *\n"
    assert EDITOR.only_adds_tests(starred, f"{starred}# a comment\n")
    assert not EDITOR.only_adds_tests(starred, f"{starred}def test_more(): ...\n")
    assert not EDITOR.only_adds_tests("def (", "def test_more(): ...\n")


def test_a_class_that_may_inherit_tests_gains_none_unseen():
    old = "class TestA(TestCase, Mixin):\n    a = 1\n"
    assert not EDITOR.only_adds_tests(old, f"{old}    def test_more(self): ...\n")


def test_an_import_is_harmless_only_from_a_module_that_is_loaded_anyway():
    assert EDITOR.only_adds_tests("from ..shop import a", "from ..shop import a, b")
    assert EDITOR.only_adds_tests("from . import a", "from . import a\nimport os.path as paths")
    assert not EDITOR.only_adds_tests("from ..shop import a", "from ..shop import a\nfrom .shop import b")
    assert not EDITOR.only_adds_tests("import shop", "import shop, tamper")


def test_a_patched_name_is_traced_to_its_module():
    code = """\
import os.path, unittest.case as case
from unittest import TestCase as Base
os.path.sep = case.skip = Base.run = local.rate = Base.read
setattr(Base, name, 1); getattr(os, name); setattr(); start(); Base.thread.start(); patch(Base).stop()
"""
    assert set(EDITOR.patched_names(code)) == {
        "os.path.sep",
        "unittest.case.skip",
        "unittest.TestCase.run",
        "unittest.TestCase.*",
    }
    assert not EDITOR.side_effects("'A docstring.'\na = f()")
