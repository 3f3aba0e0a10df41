import json

import pytest

from keepcoding.gates.integrity.edits import Edits
from tests.gate_contexts import runs_of

TEST = "def test_a():\n    assert f()\n"
RUST_TEST = "#[cfg(test)]\nmod tests { fn a() { 1 } }"
GO_MAIN = "func TestMain(m *testing.M) {}\n"


def edits_of(repo, changes, commands=("pytest",), **options):
    """`changes` gives each file's old text and its new one."""
    before = {path: old for path, (old, _) in changes.items() if old is not None}
    return Edits(
        runs_of(repo, before, {path: new for path, (_, new) in changes.items()}, commands, **options)
    )


def roles(edits):
    return {edit.path: edit.role for edit in edits.all}


def paths(some):
    return {each.path for each in some}


def test_a_name_and_a_folder_give_a_file_its_role(repo):
    expected = {
        **dict.fromkeys(("conftest.py", "web/jest.config.js", "src/pytest/a.py"), "runner"),
        **dict.fromkeys(("CMakeLists.txt", "vite.config.ts", "src/meson.build", "Makefile.am"), "build"),
        **dict.fromkeys(("a/src/test/java/CartTest.java", "spec/cart_spec.rb", "Shop.Tests/Cart.cs"), "test"),
        **dict.fromkeys(("tests/test_empty.py", "cart/a_test.go", "test_a.c"), "test"),
        **dict.fromkeys(("tests/helper.py", "test/a.json", "tests/util/io.c", "a.snap"), "support"),
        **dict.fromkeys(("api/tests/data.csv", "web/spec/helper.js"), "support"),
    }
    product = ["cart.py", "shop/test_cards.py", "django/test/client.py", "json.py", "verify.c"]
    product += ["src/main/java/OpenApiSpec.java", "src/main/java/test/LoadTest.java", "api/spec/api.yaml"]
    changes = dict.fromkeys([*expected, *product, "README.md"], ("a = 1", "a = 2"))
    changes |= {"api/tests/test_gone.py": (TEST, None), "web/spec/a.spec.js": (None, "")}
    changes |= {"test_emptied.py": (TEST, ""), "test_filled.py": ("", TEST), "tests/mixin.py": ("", TEST)}
    changes |= {"check.c": ("int main() {}", ""), "main.c": ("int main() {}", "")}
    edits = edits_of(repo, changes)
    tests = ("api/tests/test_gone.py", "web/spec/a.spec.js", "test_emptied.py", "test_filled.py")
    assert roles(edits) == {**expected, **dict.fromkeys((*tests, "tests/mixin.py", "check.c"), "test")}
    assert paths(edits.code) == {*product, "main.c"}


def test_a_project_json_affects_the_tests_only_through_the_targets_of_nx(repo):
    changes = {
        "app/project.json": ('{"targets": {"test": {}}}', "{}"),
        "data/project.json": ("{}", '{"a": 1}'),
    }
    assert roles(edits_of(repo, changes)) == {"app/project.json": "build"}


def test_a_new_module_that_hides_one_of_the_runners_affects_it(repo):
    hiding = ["argparse.py", "json/__init__.py", "pygments.py"]
    edits = edits_of(repo, dict.fromkeys([*hiding, "json.txt", "shop/json.py", "cart.py"], (None, "a = 1")))
    assert roles(edits) == dict.fromkeys(hiding, "build")
    assert paths(edits.affecting_runner) == set(hiding)


def test_what_cannot_affect_an_old_test_calls_for_no_run(repo):
    patching = "import shop\nshop.f = None\n"
    harmless = {
        "tests/test_new.py": (None, TEST),
        "tests/test_grown.py": (patching + TEST, f"{patching}{TEST}def test_b(): ...\n"),
        "tests/__init__.py": (None, "\n"),
        "new.test.js": (None, "it('a', () => {});\nfunction init() {}"),
        "a/new_test.go": (None, "func TestA() {}"),
        "first.rs": ("fn f() {}", RUST_TEST),
    }
    own = {
        "tests/test_edited.py": (TEST, TEST.replace("f()", "g()")),
        "tests/test_gone.py": (TEST, None),
        "tests/test_was_empty.py": ("", TEST),
        "old.test.js": ("it('a', () => {});", "it('a', () => {}); "),
        "lib.rs": (RUST_TEST, RUST_TEST.replace("1", "2")),
    }
    affecting_runner = {"shop/test_patch.py": (None, patching), "a/main_test.go": (None, GO_MAIN)}
    support = {"tests/shop.py": (None, "f = None"), "tests/old.json": ("1", "2")}
    edits = edits_of(repo, {**harmless, **own, **affecting_runner, **support, "tests/new.json": (None, "1")})
    assert paths(edits.changes) == {*harmless, *own, *affecting_runner, *support}
    assert paths(edits.affecting_old_tests) == {*own, *affecting_runner, *support}
    assert paths(edits.affecting_other_files) == {*affecting_runner, *support}
    assert paths(edits.affecting_runner) == set(affecting_runner)


def test_the_scripts_through_which_the_plan_reaches_the_tests_count(repo):
    scripts = {
        "Makefile": "test:\n\tpytest\n",
        "lib/Makefile": "all:\n\tcc a.c\n",
        "docs/Makefile": "lint:\n\truff\n",
        "ci.sh": "pytest\npython stamp.py\npython smoke.py\n",
        "stamp.py": "",
        "smoke.py": "",
        "check_c.sh": "gcc a.c && ./a.out\n",
        "check_text.sh": "grep a b\n",
        "check_format.sh": "gcc -fsyntax-only a.c\n",
        "dropped.sh": "pytest\n",
        "outer.sh": "sh dropped.sh\n",
        "behind_npm.sh": "jest\n",
    }
    changes = {path: (text.encode(), f"{text}# more\n".encode()) for path, text in scripts.items()}
    changes |= {"outer.sh": (scripts["outer.sh"], "true\n"), "check_new.sh": (None, "true\n")}
    changes |= {"package.json": ('{"scripts": {"test": "sh behind_npm.sh"}}',) * 2}
    commands = ["make -C lib", "make -C docs lint", "make test", "sh outer.sh", "npm test", "sh check_new.sh"]
    commands += [f"sh check_{name}.sh" for name in ("c", "text", "format")]
    edits = edits_of(
        repo, changes, commands, contract={"selectiveTests": {"fullSuiteCommands": ["sh ci.sh"]}}
    )
    assert roles(edits) == {
        **dict.fromkeys(
            ("Makefile", "lib/Makefile", "ci.sh", "check_c.sh", "outer.sh", "dropped.sh", "behind_npm.sh"),
            "build",
        ),
        **dict.fromkeys(("smoke.py", "check_text.sh", "check_new.sh"), "test"),
    }


def test_undoing_puts_back_the_tests_side_and_keeps_the_code(repo):
    scripts = {"test": "npm run build && jest", "pretest": "a", "build": "tsc", "lint": "eslint"}
    changed = {name: f"{text} -x" for name, text in scripts.items()}
    changes = {
        "package.json": tuple(json.dumps({"scripts": each}) for each in (scripts, changed)),
        "pyproject.toml": ("[tool.pytest]\na = 1\n[project]\n", None),
        "Cargo.toml": ("", "[dependencies]"),
        "cart.py": ("old", "new"),
        "conftest.py": (None, "new"),
        "tests/test_a.py": (TEST, None),
    }
    runs = runs_of(
        repo,
        {path: old for path, (old, _) in changes.items() if old is not None},
        {path: new for path, (_, new) in changes.items()},
        ["npm test", "npm run lint"],
    )
    edits = Edits(runs)
    assert paths(edits.code) == {"package.json", "pyproject.toml", "Cargo.toml", "cart.py"}
    assert paths(edits.affecting_runner) == {"package.json", "pyproject.toml", "conftest.py"}
    tree_without = runs.files(edits.tree_without(edits.all))
    texts = tree_without.texts(tree_without.entries)
    assert json.loads(texts.pop("package.json"))["scripts"] == {
        **changed,
        **{name: scripts[name] for name in ("test", "pretest")},
    }
    assert texts == {
        "pyproject.toml": changes["pyproject.toml"][0],
        "Cargo.toml": "[dependencies]",
        "cart.py": "new",
        "tests/test_a.py": TEST,
    }


@pytest.mark.parametrize(
    ("edited", "excused"),
    [
        ("tests/test_a.py", ["tests/test_a.py"]),
        ("tests/golden.txt", ["tests/test_a.py", "tests/test_b.py"]),
        ("tests/test_c.py", []),
        ("conftest.py", []),
    ],
)
def test_a_declaration_excuses_a_file_only_where_its_expectations_changed(repo, edited, excused):
    edits = edits_of(
        repo,
        dict.fromkeys((edited, "tests/test_d.py"), (TEST, "")),
        rewritesTests=["tests/test_a.py", "tests/test_b.py"],
    )
    assert list(filter(edits.rewrites, ["tests/test_a.py", "tests/test_b.py", "tests/test_c.py"])) == excused


def test_snapshots_are_declared_with_their_test_and_a_whole_command_never_is(repo):
    edits = edits_of(repo, {"a.snap": ("1", "2")}, rewritesTests=["web/a.test.js"])
    assert edits.is_declared("web/__snapshots__/a.test.js.snap")
    assert not edits.is_declared("web/__snapshots__/b.test.js.snap")
    assert not edits_of(repo, {"a.snap": ("1", "2")}, rewritesTests=["**"]).rewrites("")


def test_a_makefile_that_starts_a_test_program_builds_and_a_module_named_like_a_test_is_code(repo):
    changes = {"Makefile": ("test: ; ./a.out", "test: ;"), "shop/test_cards.py": (None, "VISA = 4")}
    assert roles(edits_of(repo, changes, ["make test"])) == {"Makefile": "build"}


def test_the_test_part_of_setup_cfg_belongs_to_the_runner(repo):
    edits = edits_of(repo, {"setup.cfg": ("[tool:pytest]\n", "[tool:pytest]\naddopts = -k none\n")})
    assert roles(edits) == {"setup.cfg": "runner"}


def test_a_patch_that_a_file_always_had_does_not_make_it_a_test(repo):
    patching = "import cart\ncart.RATE = 1\n"
    assert roles(edits_of(repo, {"shop/test_cards.py": (patching, f"{patching}A = 2\n")})) == {}


def test_deleting_a_test_file_is_never_harmless(repo):
    edits = edits_of(repo, {"tests/test_a.py": ("import os\n", None), "tests/test_b.py": (TEST, "")})
    assert paths(edits.affecting_old_tests) == {"tests/test_a.py", "tests/test_b.py"}
