import pytest

from keepcoding.gates.integrity.python_edits import effects_of, only_adds_tests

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
        OLD + "def test_more(): ...\nclass TestMore: ...\n",
        OLD.replace("import discount", "import total, discount\nimport pytest, os.path"),
        OLD.replace("    def test_old", "    def test_more(self): ...\n    def test_old"),
    ],
)
def test_an_edit_that_leaves_the_old_tests_alone_needs_no_run(new):
    assert only_adds_tests(OLD, new)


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
    ],
)
def test_any_other_edit_does(new):
    assert not only_adds_tests(OLD, new)


@pytest.mark.parametrize(
    "code",
    [
        "from shop import cart\ndef test_a():\n    cart.discount = None",
        "import shop\ndef test_a():\n    setattr(shop, 'a', 1)",
        "import sys\nsys.modules['shop'] = None",
        "from unittest import mock\npatcher = mock.patch('shop.a').start()",
        "def test_a():\n    global discount",
        "tamper()",
        "pytest_plugins = ['rig']",
    ],
)
def test_what_outlasts_a_test_is_noticed(code):
    assert effects_of(code)


def test_what_a_test_undoes_is_not():
    assert not effects_of(
        "import sys, shop\nsys.path.insert(0, '.')\n"
        "def test_a(monkeypatch, cart):\n    monkeypatch.setattr(shop, 'a', 1)\n    cart.items[0] = shop.Cart()\n"
    )
