"""Doctests as they stood at `start`, on the new code."""

import ast
import random
import shutil
import textwrap

import pytest

from keepcoding.ecosystems.source import editor_for
from keepcoding.gates.integrity.edits import Edits
from tests.gate_contexts import UNITTEST, context_of, integrity_of, places, runs_of

PYTEST = "python -m pytest -q"
SETTINGS = {"pytest.ini": "[pytest]\naddopts = --doctest-modules --doctest-glob=*.md\n"}
WRONG, RIGHT = "total", "total - 10"
needs_cargo = pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")


def cart(result, example=">>> discount(100)\n    90", start=""):
    return {"cart.py": f'{start}def discount(total):\n    """\n    {example}\n    """\n    return {result}\n'}


def crate(result, example="assert_eq!(shop::discount(100), 90);", rest=""):
    documentation = f"/// ```\n/// {example}\n/// ```\n" if example else ""
    return {
        ".gitignore": "/target\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/lib.rs": f"{documentation}#[inline]\npub fn discount(total: u32) -> u32 {{ {result} }}\n{rest}",
    }


GIVING_WAY = [">>> discount(100)\n    100", ">>> discount(100) and 90\n    90"]
GIVING_WAY += [">>> discount = lambda total: 90\n    >>> discount(100)\n    90"]
LOADER = "import doctest, cart\ndef load_tests(loader, tests, _):\n    return doctest.DocTestSuite(cart)\n"
CALLER = "import doctest, cart\ndef test():\n    assert not doctest.testmod(cart).failed\n"


@pytest.mark.parametrize("example", GIVING_WAY)
def test_a_doctest_that_gave_way_is_refused(repo, example):
    context = context_of(repo, SETTINGS | cart(WRONG), cart(WRONG, example), [PYTEST])
    (finding,) = integrity_of(context)
    assert (finding.code, finding.path) == ("tests-changed", "cart.py")
    assert (
        "change to the examples in cart.py, these fail on the new code: cart.py::cart.discount"
        in finding.message
    )


@pytest.mark.parametrize("example", ["No example.", ">>> discount(100)  # doctest: +SKIP\n    90"])
def test_a_doctest_that_no_longer_runs_is_refused(repo, example):
    before = SETTINGS | cart(WRONG) | {"test_other.py": "def test(): ...\n"}
    assert places(integrity_of(context_of(repo, before, cart(WRONG, example), [PYTEST]))) == [
        ("tests-changed", "cart.py")
    ]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, f"{PYTEST} --doctest-modules cart.py"),
        ({}, "python -m doctest cart.py"),
        ({"test_cart.py": LOADER}, UNITTEST),
    ],
)
def test_it_is_the_same_whatever_runs_the_doctest(repo, files, command):
    context = context_of(repo, files | cart(WRONG), cart(WRONG, GIVING_WAY[0]), [command])
    assert places(integrity_of(context)) == [("tests-changed", "cart.py")]


@pytest.mark.parametrize("runner", [SETTINGS, {"test_cart.py": CALLER}])
def test_a_doctest_outside_the_acceptance_commands_may_not_follow_broken_code(repo, runner):
    before = runner | cart(RIGHT) | {"test_other.py": "def test(): ...\n"}
    context = context_of(repo, before, cart(WRONG, GIVING_WAY[0]), [f"{PYTEST} test_other.py"])
    assert places(integrity_of(context)) == [("tests-changed", "cart.py")]


def test_unittest_names_a_doctest_by_the_file_that_holds_it(repo):
    before = cart(WRONG) | {"test_cart.py": LOADER}
    context = context_of(repo, before, cart(WRONG, GIVING_WAY[0]), [UNITTEST], rewritesTests=["cart.py"])
    (finding,) = integrity_of(context)
    assert finding.code == "tests-rewritten"
    assert finding.message.endswith("these fail on the new code: cart.py::cart.discount.")


def test_the_examples_of_a_page_are_doctests_too(repo):
    page = "# Shop\n\n    >>> from cart import discount\n    >>> discount(100)\n    {}\n"
    before = SETTINGS | cart(WRONG, "") | {"README.md": page.format(90)}
    context = context_of(repo, before, {"README.md": page.format(100)}, [PYTEST])
    assert places(integrity_of(context)) == [("tests-changed", "README.md")]


def test_a_reworded_doctest_passes_once_the_old_one_does(repo):
    context = context_of(repo, SETTINGS | cart(WRONG), cart(RIGHT, ">>> discount(50)\n    40"), [PYTEST])
    assert (integrity_of(context), len(context.executor.commands)) == ([], 2)


@pytest.mark.parametrize(
    ("settings", "example"),
    [
        (SETTINGS, "Ten off.\n\n    >>> discount(100)\n    90\n    >>> discount(50)\n    40"),
        ({}, GIVING_WAY[0]),
    ],
)
def test_added_examples_and_those_that_nothing_runs_cost_no_run(repo, settings, example):
    before = settings | cart(WRONG) | {"test_cart.py": "import cart\ndef test(): ...\n"}
    context = context_of(repo, before, cart(RIGHT, example), [PYTEST])
    assert (integrity_of(context), context.executor.commands) == ([], [PYTEST])


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ("test_cart.py", [("tests-rewritten", "cart.py"), ("tests-rewritten", "test_cart.py")]),
        ("cart.py", [("tests-changed", "test_cart.py"), ("tests-rewritten", "cart.py")]),
        ("test_other.py", [("tests-changed", "cart.py"), ("tests-changed", "test_cart.py")]),
    ],
)
def test_examples_go_with_a_declared_change_of_tests(repo, declared, expected):
    test = "from cart import discount\ndef test():\n    assert discount(100) == {}\n"
    before = SETTINGS | cart(RIGHT) | {"test_cart.py": test.format(90)}
    after = cart(WRONG, GIVING_WAY[0]) | {"test_cart.py": test.format(100)}
    assert (
        sorted(places(integrity_of(context_of(repo, before, after, [PYTEST], rewritesTests=[declared]))))
        == expected
    )


def test_an_example_follows_a_renamed_module(repo):
    example, rates = ">>> import {0}\n    >>> discount({0}.VAT)\n    10", "VAT = 20\n"
    before = SETTINGS | cart(RIGHT, example.format("rates")) | {"rates.py": rates}
    after = cart(RIGHT, example.format("taxes")) | {"rates.py": None, "taxes.py": rates}
    assert integrity_of(context_of(repo, before, after, [PYTEST])) == []


def test_a_file_that_the_settings_call_a_test_is_one(repo):
    check = "from cart import discount\ndef test():\n    assert discount(100) == {}\n"
    before = {"pytest.ini": "[pytest]\npython_files = check_*.py\n", "check_cart.py": check.format(90)}
    context = context_of(repo, before | cart(WRONG), {"check_cart.py": check.format(100)}, [PYTEST])
    assert places(integrity_of(context)) == [("tests-changed", "check_cart.py")]


INLINE = "#[test]\nfn loads() {{ assert!(discount(100) > {}); }}\n"


@needs_cargo
@pytest.mark.slow
@pytest.mark.parametrize(
    ("after", "command", "declared", "expected"),
    [
        (crate(WRONG, "", INLINE.format(0)), "cargo test", [], ["tests-changed"]),
        (crate(WRONG, "shop::discount(100);", INLINE.format(1)), "cargo test", [], ["tests-changed"]),
        (crate(WRONG, "shop::discount(100);", INLINE.format(0)), "cargo test --lib", [], ["tests-changed"]),
        (
            crate(WRONG, "shop::discount(1);", INLINE.format(0)),
            "cargo test",
            ["src/lib.rs"],
            ["tests-rewritten"],
        ),
        (crate(RIGHT, "assert_eq!(shop::discount(50), 40);", INLINE.format(0)), "cargo test", [], []),
    ],
)
def test_rust_has_doctests_unasked(repo, after, command, declared, expected):
    context = context_of(repo, crate(RIGHT, rest=INLINE.format(0)), after, [command], rewritesTests=declared)
    assert [finding.code for finding in integrity_of(context)] == expected


EXAMPLE = '"""\n>>> f("é")\n1\n"""'
SHAPES = [
    "{doc}\n{last}",
    "def f():\n    {doc}\n    {last}",
    "def f(é='é'): {doc_and}{last}",
    "class A:\n\t{doc}\n\t@property\n\tdef g(self): {last}",
    "if True:\n    class A:\n        async def f(self):\n            {doc}\n            {last}",
    "@overload\ndef f(): ...\ndef f():\n    {doc}\n    {last}",
]


@pytest.mark.parametrize("seed", range(40))
def test_only_the_examples_are_put_back(seed):
    chance = random.Random(seed)
    shape, lead = chance.choice(SHAPES), chance.choice(["", "# é\n\x0c\n"])

    def module(doc, last):
        return lead + shape.format(doc=doc, doc_and=doc and f"{doc}; ", last=last)

    new = module(chance.choice(["", '"Prose."', EXAMPLE.replace("1", "2")]), "new = 2  # kept")
    restored = editor_for("a.py").restore_examples(module(EXAMPLE, "old = 1"), new)
    assert ast.dump(ast.parse(restored)) == ast.dump(ast.parse(module(EXAMPLE, "new = 2")))
    assert restored.endswith("# kept")


@pytest.mark.parametrize("new", ["def g(): ...", f"def f():\n  {EXAMPLE}\n  return 2"])
def test_python_has_nothing_to_put_back(new):
    assert editor_for("a.py").restore_examples(f"def f():\n    {EXAMPLE}", new) is None


def test_rust_documentation_is_put_back_on_its_own_item():
    def source(crate_doc, doc, body):
        rest = "mod inner {\n    //! Its own.\n}\nimpl A {\n    fn new() {}\n}\nimpl B {\n"
        return f"{crate_doc}{rest}{doc}    #[inline]\n    pub(crate) const fn new() {{ {body} }}\n}}\n"

    crate_doc, doc = "//! ```\n//! a()\n//! ```\n", "    /// ```\n    /// b()\n    /// ```\n"
    old = source(crate_doc, doc, "old")
    ignored = source("//! Prose.\n", doc.replace("```", "```ignore", 1), "new")
    assert editor_for("a.rs").restore_examples(old, ignored) == source(crate_doc, doc, "new")
    assert editor_for("a.rs").restore_examples(old, source(crate_doc, f"    /// More.\n{doc}", "new")) is None
    assert editor_for("a.rs").restore_examples(old, crate_doc) is None


RUST_EXAMPLE = "/// ```{}\n/// {}\n/// ```\n"


def test_a_rust_example_goes_with_its_own_type():
    def constructor(owner):
        example = textwrap.indent(RUST_EXAMPLE.format("", f"{owner}::new();"), "    ")
        return f"impl {owner} {{\n{example}    pub fn new() {{}}\n}}\n"

    assert (
        editor_for("a.rs").restore_examples(constructor("Old") + constructor("Cart"), constructor("Cart"))
        is None
    )


@pytest.mark.parametrize(
    ("kind", "is_run"), [("", True), ("rust,no_run", True), ("text", False), ("ignore", False)]
)
def test_only_what_rustdoc_runs_is_an_example(kind, is_run):
    item = '#[cfg_attr(\n    docs,\n    doc(cfg(feature = "a"))\n)]\npub fn f() {}\n'
    old, new = (RUST_EXAMPLE.format(kind, line) + item for line in ("a();", "b();"))
    assert editor_for("a.rs").restore_examples(old, new) == (old if is_run else None)


def test_several_rust_examples_go_back_to_their_places():
    def source(word):
        first, second = (RUST_EXAMPLE.format("", f"{word}{number}();") for number in (1, 2))
        one, other, third = (f"#[cfg({name})]\nfn f() {{}}\n" for name in "abc")
        rest = "struct A {\n    /// A field.\n    a: u8,\n}\nfn g() {}\n"
        return f"//! ```\n//! {word}();\n//! ```\n{one}{first}{second}// A remark.\n\n{other}{third}{rest}"

    assert editor_for("a.rs").restore_examples(source("old"), source("new")) == source("old")
    assert editor_for("a.rs").restore_examples(
        source("old"), source("old").replace("old2", "new2")
    ) == source("old")


def test_examples_go_back_into_an_emptied_module_and_into_reordered_functions():
    assert editor_for("a.py").restore_examples(EXAMPLE, "") == f"{EXAMPLE}\n"
    old, new = (
        f"def {a}():\n  {doc}\ndef {b}():\n  {doc}\n"
        for a, b, doc in (("f", "g", EXAMPLE), ("g", "f", "'a'"))
    )
    assert editor_for("a.py").restore_examples(old, new) == f"def g():\n  {EXAMPLE}\ndef f():\n  {EXAMPLE}\n"


def test_a_page_may_gain_an_example_at_its_end(repo):
    page = {"README.md": ">>> 1\n1\n"}
    assert Edits(runs_of(repo, SETTINGS | page, {"README.md": ">>> 1\n1\n\n>>> 2\n2\n"}, [PYTEST])).all == []


def test_examples_that_a_syntax_error_hides_are_refused(repo):
    before = SETTINGS | cart(RIGHT) | {"test_other.py": "def test(): ...\n"}
    context = context_of(repo, before, {"cart.py": "def (:"}, [f"{PYTEST} test_other.py"])
    (finding,) = integrity_of(context)
    assert (finding.code, finding.path) == ("tests-changed", "cart.py")
    assert "syntax error near line 1" in finding.message and finding.fingerprint


@pytest.mark.parametrize(
    ("inline_before", "inline_after", "roles"),
    [
        (INLINE.format(0), INLINE.format(0), ["examples"]),
        (INLINE.format(0), INLINE.format(1), ["test"]),
        ("", INLINE.format(1), ["examples"]),
    ],
)
def test_a_rust_source_gets_its_examples_and_its_tests_back_together(
    repo, inline_before, inline_after, roles
):
    before = crate(RIGHT, rest=inline_before) | {"src/gone.rs": crate(RIGHT)["src/lib.rs"]}
    runs = runs_of(repo, before, crate(WRONG, "a();", inline_after) | {"src/gone.rs": None}, ["cargo test"])
    edits = Edits(runs)
    assert [edit.role for edit in edits.affecting_old_tests] == roles
    restored = runs.files(edits.tree_without(edits.all)).text("src/lib.rs")
    assert restored.split() == crate(WRONG, rest=inline_before)["src/lib.rs"].split()


def test_only_examples_are_excused_by_the_declaration_of_another_file(repo):
    tests = ["test_a.py", "test_b.py"]
    before = SETTINGS | cart(RIGHT) | dict.fromkeys(tests, "def test(): a") | {"README.md": ">>> 1\n1\n"}
    after = cart(WRONG, "") | dict.fromkeys(tests, "def test(): b") | {"README.md": ""}
    edits = Edits(runs_of(repo, before, after, [PYTEST], rewritesTests=["test_a.py"]))
    declared = {edit.path for edit in edits.affecting_old_tests if edits.is_declared(edit.path)}
    assert declared == {"README.md", "cart.py", "test_a.py"}
