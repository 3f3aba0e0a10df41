import pytest

from keepcoding.git.repository import Repository
from keepcoding.semantic import api

CART = "RATE = 1\ndef total():\n    return 1\ndef other():\n    return 2\n"
BOTH = ["tests/test_other.py", "tests/test_pay.py"]


@pytest.fixture(autouse=True)
def shop(repo):
    repo.commit(
        {
            "README.md": "Shop",
            "shop/cart.py": CART,
            "shop/pay.py": "from shop.cart import total\ndef pay():\n    return total()\n",
            "tests/test_pay.py": "from shop.pay import pay\ndef test(): pay()\n",
            "tests/test_other.py": "from shop.cart import other\ndef test(): other()\n",
        }
    )


def test_an_edit_inside_a_function_reaches_its_users_only(change):
    impact = change({"shop/cart.py": CART.replace("return 1", "return 3")})
    assert (impact.changed_symbols, impact.tests) == (["shop/cart.py::total"], ["tests/test_pay.py"])
    assert (impact.files, impact.complete, impact.method) == (
        ["shop/pay.py", "tests/test_pay.py"],
        True,
        "static",
    )
    assert impact.why("shop/pay.py") == "shop/pay.py::pay calls shop/cart.py::total"
    assert (impact.origin("tests/test_pay.py"), impact.origin("README.md")) == ("shop/cart.py", None)


@pytest.mark.parametrize(
    "edit",
    [
        ("RATE = 1", "RATE = 2"),
        ("def total()", "def sum_up()"),
        ("def total()", "def total(a=MISSING)"),
        ("def total()", "@slow\ndef total()"),
        ("def other():\n    return 2", "if RATE:\n  def other():\n    return 2"),
        ("return 1", "break"),  # the grammar allows it, but Python will not load the file
    ],
)
def test_an_edit_that_can_break_the_import_reaches_every_importer(change, edit):
    assert sorted(change({"shop/cart.py": CART.replace(*edit)}).tests) == BOTH


def test_the_snapshot_is_judged_and_not_the_work_tree(change, repo):
    expected = change({"shop/cart.py": CART + "X = 1\n"})
    repo.write({"tests/test_pay.py": None, "shop/pay.py": ""})
    assert api.impact_of_change(Repository.at(repo.root), "HEAD~^{tree}", "HEAD^{tree}") == expected


def test_comments_formatting_and_prose_reach_nothing(change):
    for edit in ({"shop/cart.py": "# why\n" + CART.replace("    ", "\t")}, {"README.md": "A shop"}):
        impact = change(edit)
        assert (impact.changed_files, impact.files, impact.tests, impact.complete) == (
            list(edit),
            [],
            [],
            True,
        )


def test_a_comment_that_a_tool_obeys_is_a_change(change, repo):
    repo.commit({"a.go": "package a\n", "a_test.go": "package a\n"})
    assert change({"a.go": "// Package a.\npackage a\n"}).tests == []
    assert change({"a.go": "//go:build never\npackage a\n"}).tests == ["a_test.go"]


def test_importers_of_a_deleted_or_renamed_file_are_reached(change):
    impact = change({"shop/cart.py": None, "shop/basket.py": CART, "tests/test_other.py": None})
    assert (impact.files, impact.tests) == (["shop/pay.py", "tests/test_pay.py"], ["tests/test_pay.py"])
    assert impact.complete


def test_a_new_file_is_found_by_the_imports_that_waited_for_it(change):
    change({"tests/test_tax.py": "import shop.tax\n"})
    assert change({"shop/tax.py": "RATE = 1\n"}).tests == ["tests/test_tax.py"]


def test_a_changed_test_selects_itself(change):
    impact = change({"tests/test_pay.py": "from shop.pay import pay\ndef test(): pay(); pay()\n"})
    assert (impact.tests, impact.files) == (["tests/test_pay.py"], [])


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("shop/rates.json", "is not source code"),
        ("pyproject.toml", "is not source code"),
        ("tests/expected.md", "is not source code"),
        ("vitest.config.ts", "configures"),
        ("tests/samples/input.py", "may load it as data"),
    ],
)
def test_where_the_graph_cannot_tell_it_says_why(change, path, reason):
    impact = change({path: "x = 1\n"})
    assert not impact.complete
    assert path in impact.reasons[0] and reason in impact.reasons[0]


def test_a_file_that_only_a_computed_import_could_load_makes_the_impact_incomplete(change):
    assert change({"shop/plugin.py": "X = 1\n"}).complete
    change({"shop/loader.py": "def load(name): return import_module(name)\n"})
    assert "shop/loader.py imports names that it computes" in change({"shop/plugin.py": "X = 2\n"}).reasons[0]


def test_a_program_that_a_test_starts_is_reached_or_the_impact_is_incomplete(change, repo):
    repo.commit(
        {
            "tests/test_cli.py": "import subprocess\ndef test(): subprocess.run(['python', ROOT / 'cli.py'])",
            "cli.test.js": "import { execSync } from 'node:child_process'; execSync('node bin/cli.js --help')",
        }
    )
    assert change({"cli.py": "X = 1", "bin/cli.js": ""}).tests == ["cli.test.js", "tests/test_cli.py"]
    assert "starts programs" in change({"shop/console_script.py": "X = 1"}).reasons[0]


@pytest.mark.parametrize(
    "settings",
    [
        {"pyproject.toml": '[tool.pytest.ini_options]\npython_files = [\n  "check_*.py",\n]'},
        {"pytest.ini": "[pytest]\npython_files =\n  spec_*.py\n  tests/check_*.py\n"},
    ],
)
def test_the_projects_own_names_for_test_files_count(change, settings):
    assert change({"tests/check_tax.py": "import shop.tax", "shop/tax.py": ""}).tests == []
    change(settings)
    assert change({"shop/tax.py": "X = 1"}).tests == ["tests/check_tax.py"]


def test_a_module_called_tests_is_a_test_only_if_it_uses_a_test_framework(change):
    impact = change(
        {"shop/tests.py": "def test_odd(value): ...", "app/tests.py": "from django.test import TestCase"}
    )
    assert impact.tests == ["app/tests.py"]


def test_many_reasons_are_cut_short(change):
    reasons = change({f"data/{number}.csv": "" for number in range(30)}).reasons
    assert (len(reasons), reasons[-1]) == (11, "There are 20 more such reasons.")
