"""Any command is a check, in any folder, and a sub-project's tests run in its own folder and environment."""

import json
import shutil
import subprocess
import sys

import pytest

from keepcoding.domain.errors import RefusedError
from keepcoding.gates import acceptance, impacted_tests, test_integrity
from keepcoding.gates.context import PhaseHistory
from tests.gate_contexts import (
    BROKEN,
    CART,
    MENDED,
    NEEDS_THE_FIX,
    context_of,
    integrity_of,
    places,
    unittests,
)
from tests.projects import checkpoint, gate, passes, phase, refusals, started, state
from tests.running import put_on_path
from tests.support import files_under

BENT = {"test_cart.py": CART["test_cart.py"].replace("90", "100")}
REWORDED = {**MENDED, "test_cart.py": CART["test_cart.py"].replace("90", "9 * 10")}
needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")


def under(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


@pytest.mark.parametrize(
    "command", ["cd api && python -m unittest", "env -C api python -m unittest test_cart"]
)
def test_a_bent_test_is_named_by_its_path_from_the_root(repo, command):
    before = {**CART, **under("api", CART)}
    (finding,) = integrity_of(context_of(repo, before, under("api", BENT), [command]))
    assert (finding.code, finding.path, finding.command) == ("tests-changed", "api/test_cart.py", command)
    assert "rewritesTests" in finding.message


class TestAnUnknownCommand:
    JAVA = "src/test/java/CartTest.java"

    @pytest.fixture
    def check(self, repo, tmp_path, monkeypatch):
        def with_change(after, body=f"cmp rate.txt {self.JAVA}", **fields):
            put_on_path(monkeypatch, tmp_path / "tools", "bazel", body)
            context = context_of(
                repo, {"rate.txt": "1", self.JAVA: "2"}, after, ["bazel --quiet go"], **fields
            )
            assert not acceptance.check(context).findings
            verdict = test_integrity.run(context)
            return verdict.outcome, [each.code for each in verdict.findings if each.severity != "note"]

        return with_change

    def test_is_run_again_on_the_old_tests(self, check):
        assert check({"rate.txt": "3", self.JAVA: "3"}) == ("failed", ["tests-changed"])

    def test_passes_an_edit_that_hides_nothing(self, check):
        body = f"grep -qf rate.txt {self.JAVA}"
        assert check({"rate.txt": "2", self.JAVA: "2 "}, body) == ("passed", [])

    def test_does_not_vouch_for_a_test_that_it_never_reads(self, check):
        assert check({self.JAVA: "3"}, "test -f rate.txt") == ("error", ["old-tests-not-run"])

    def test_need_not_read_a_declared_one(self, check):
        assert check({self.JAVA: "3"}, "test -f rate.txt", rewritesTests=[self.JAVA]) == (
            "passed",
            ["tests-rewritten"],
        )


def test_what_could_not_be_checked_costs_no_attempt_and_can_be_waived(shop):
    shop.commit({"shop/Tests/CartTests.swift": "90"})
    started(shop).write({"shop/Tests/CartTests.swift": "100"})
    result = checkpoint(shop)
    assert refusals(result, "test-integrity") == [("old-tests-not-run", "shop/Tests/CartTests.swift")]
    assert (gate(result, "test-integrity")["outcome"], state(shop)[1]) == ("error", 0)
    shop.ok("waive", "cart", "--reason", "Tried on a phone", "--yes")
    passes(shop)


@pytest.mark.parametrize(
    ("heir", "codes"), [("test_cart.Cart", ["tests-rewritten"]), (None, ["tests-changed", "tests-rewritten"])]
)
def test_a_declared_test_covers_those_that_inherit_from_it(repo, heir, codes):
    child = f"import test_cart\nclass Child({heir}): ...\n" if heir else unittests(own=NEEDS_THE_FIX)
    grandchild = "import test_child\nclass Again(test_child.Child): ...\n" if heir else ""
    before = {**CART, **MENDED, "test_child.py": child, "test_again.py": grandchild}
    after = {**BROKEN, **BENT, "test_child.py": child.replace("90", "100")}
    context = context_of(repo, before, after, ["python -m unittest"], rewritesTests=["test_cart.py"])
    assert [each.code for each in integrity_of(context)] == codes


def test_old_tests_use_a_sub_projects_own_environment_and_leave_it_alone(repo):
    environment = repo.root / "api/.venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (site,) = environment.glob("lib/*/site-packages")
    (site / "only_here.py").write_text("")
    (site / "editable.pth").write_text(f"{repo.root}/api/src\n")
    writes = "import only_here, sysconfig\nopen(sysconfig.get_path('purelib') + '/mark', 'a').write('x')\n"
    before = {
        ".gitignore": ".venv\n",
        "api/src/cart.py": BROKEN["cart.py"],
        "api/test_cart.py": writes + CART["test_cart.py"],
    }
    after = {"api/src/cart.py": MENDED["cart.py"], "api/test_cart.py": writes + REWORDED["test_cart.py"]}
    context = context_of(repo, before, after, ["cd api && python -m unittest"])
    assert not acceptance.check(context).findings
    untouched = files_under(repo.root)
    assert test_integrity.run(context).findings == []
    assert not context.test_runs.at_start("cd api && python -m unittest", "acceptance").succeeded
    assert files_under(repo.root) == untouched


def node_test(call, value):
    return f"require('node:test')('it', () => require('node:assert').equal({call}, {value}));\n"


def package(name, test="node --test", **more):
    return json.dumps({"name": name, "version": "1.0.0", "scripts": {"test": test}, **more})


WORKSPACE = {
    "package.json": '{"workspaces": ["p/*"]}',
    "p/a/package.json": package("a"),
    "p/a/index.js": "exports.twice = (n) => n * 2;\n",
    "p/a/a.test.js": node_test("require('.').twice(1)", 2),
    "p/b/package.json": package("b"),
    "p/b/b.test.js": node_test("require('../a').twice(5)", 10),
}


@needs_npm
class TestAWorkspace:
    @pytest.mark.parametrize(
        ("script", "code"),
        [
            ("node --test", "tests-broken"),
            ("node b.test.js", "tests-broken"),
            ("node --test-reporter=dot b.test.js", "command-failed"),
        ],
    )
    def test_a_siblings_tests_run_in_the_sibling(self, repo, script, code):
        before = {**WORKSPACE, "p/b/package.json": package("b", script)}
        context = context_of(
            repo, before, {"p/a/index.js": "exports.twice = (n) => n + 1;\n"}, ["npm test -w a"]
        )
        assert [each.code for each in impacted_tests.check(context).findings if each.severity == "error"] == [
            code
        ]
        assert context.runs[0].command.startswith("cd p/b && ")

    def test_a_runner_that_only_the_package_manager_finds_is_run_by_the_script(
        self, repo, tmp_path, monkeypatch
    ):
        jest = (
            '[ "$npm_lifecycle_event" ] && exec node b.test.js; echo could not determine executable; exit 1'
        )
        put_on_path(monkeypatch, tmp_path / "tools", "jest", jest)
        before = {**WORKSPACE, "p/b/package.json": package("b", "jest")}
        after = {"p/a/index.js": "exports.twice = (n) => n + 1;\n"}
        (finding,) = impacted_tests.check(context_of(repo, before, after, ["npm test -w a"])).findings[1:]
        assert (finding.code, "`cd p/b && npm test`" in finding.message) == ("command-failed", True)

    @pytest.fixture
    def built(self, repo):
        """The files of a workspace in which `b` imports `a` through its ignored build output."""
        scripts = {"test": "node --test", "build": "mkdir -p dist && cp index.js dist"}
        before = {
            **WORKSPACE,
            ".gitignore": "dist\nnode_modules\n",
            "p/a/package.json": json.dumps({"name": "a", "main": "dist/index.js", "scripts": scripts}),
            "p/a/dist/index.js": WORKSPACE["p/a/index.js"],
            "p/b/package.json": package("b", dependencies={"a": "*"}),
            "p/b/b.test.js": node_test("require('a').twice(5)", 10),
        }
        (repo.root / "p/b/node_modules").mkdir(parents=True)
        (repo.root / "p/b/node_modules/a").symlink_to("../../a")
        return before

    def test_check_does_not_test_a_sibling_against_an_old_build(self, repo, built):
        repo.commit(built)
        repo.write({"p/a/index.js": "exports.twice = (n) => n + 1;\n"})
        result = repo.cli("check", "--kind", "maintenance", "--json")
        assert ("tests-broken", "p/b/b.test.js") in refusals(result, "impacted-tests")

    def test_a_phase_and_a_replay_import_what_an_earlier_phase_added(self, repo, built):
        repo.commit(built)
        first = phase("first", allowedScope=["p/a/**"], acceptanceCommands=["npm test -w a"])
        second = phase(
            "second", allowedScope=["p/b/**"], acceptanceCommands=["npm test -w b"], dependencies=["first"]
        )
        started(repo, first, second).write({"p/a/index.js": built["p/a/index.js"] + "exports.ten = 10;\n"})
        passes(repo)
        repo.ok("start")
        repo.write({"p/b/ten.test.js": node_test("require('a').ten", 10)})
        passes(repo)
        assert repo.ok("verify", "--replay")["passed"]
        assert repo.read("p/a/dist/index.js") == built["p/a/index.js"]

    def test_a_sibling_imports_a_fresh_build_and_the_users_stays_as_it_is(self, repo, built):
        context = context_of(
            repo, built, {"p/a/index.js": "exports.twice = (n) => n + 1;\n"}, ["npm test -w a"]
        )
        assert ("tests-broken", "p/b/b.test.js") in places(impacted_tests.check(context).findings)
        assert repo.read("p/a/dist/index.js") == WORKSPACE["p/a/index.js"]

    def test_a_declared_test_hides_no_bent_one_in_a_package_that_runs_later(self, repo):
        after = {
            "p/a/index.js": "exports.twice = () => 7;\n",
            "p/a/a.test.js": node_test("require('.').twice(1)", 7),
            "p/b/b.test.js": node_test("require('../a').twice(5)", 7),
        }
        command = "sh -c '(cd p/a && node --test) && (cd p/b && node --test)'"
        context = context_of(repo, WORKSPACE, after, [command], rewritesTests=["p/a/a.test.js"])
        assert ("tests-changed", "p/b/b.test.js") in places(integrity_of(context))
        assert {each.file for each in context.test_runs.combined_report().passed} == {
            "p/a/a.test.js",
            "p/b/b.test.js",
        }

    def test_a_selection_without_tests_is_no_pass(self, repo):
        before = {**WORKSPACE, "p/c/package.json": '{"name": "c"}'}
        context = context_of(repo, before, {"p/c/a.txt": ""}, ["npm test -w c --if-present"])
        assert places(integrity_of(context)) == [("no-tests-ran", None)]

    def test_scripts_that_call_one_another_are_named_and_not_run(self, repo):
        before = {
            **WORKSPACE,
            "p/a/package.json": package("a", "npm test -w b"),
            "p/b/package.json": package("b", "npm test -w a"),
        }
        context = context_of(repo, before, {"p/a/a.txt": ""}, ["npm test -w a"])
        with pytest.raises(
            RefusedError, match=r"p/a/package.json -> `test` in p/b/package.json -> `test` in p/a"
        ):
            acceptance.check(context)
        assert context.executor.commands == []


class TestCompletion:
    @pytest.fixture
    def finished(self, shop):
        shop.commit(
            under("api", {**CART, "setup.cfg": "", "test_own.py": unittests(none="assert discount(0) == 0")})
        )
        started(shop).write({"shop/notes.txt": "a"})
        passes(shop)
        return shop

    def test_a_sub_project_that_was_red_before_is_not_blamed_on_the_job(self, finished):
        assert [each["code"] for each in gate(finished.ok("complete"), "impacted-tests")["findings"]] == [
            "already-failing"
        ]

    def test_one_that_broke_since_is(self, finished):
        finished.commit({"api/cart.py": "def discount(total):\n    return 1\n"})
        assert refusals(finished.cli("complete", "--json"), "impacted-tests") == [
            ("tests-broken", "api/test_own.py")
        ]


def completion_of(repo, before, after, command, **fields):
    tree = repo.git("rev-parse", f"{repo.commit(before)}^{{tree}}")
    history = PhaseHistory(completing=True, tree_before_project=tree)
    context = context_of(repo, after, {}, [command], history=history, **fields)
    assert not acceptance.check(context).findings
    return places(impacted_tests.check_sub_projects(context).findings)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_completion_tests_every_member_of_a_workspace(repo):
    before = {
        ".gitignore": "target\nCargo.lock\n",
        "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n',
        "a/Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
        "a/src/lib.rs": "pub const RATE: u8 = 1;\n",
        "a/tests/it.rs": "#[test]\nfn loads() {}\n",
        "b/Cargo.toml": '[package]\nname = "b"\nversion = "0.1.0"\n[dependencies]\na.path = "../a"\n',
        "b/src/lib.rs": "#[test]\nfn rate() { assert_eq!(a::RATE, 1); }\n",
    }
    after = {"a/src/lib.rs": "pub const RATE: u8 = 2;\n"}
    assert completion_of(repo, before, after, "cd a && cargo test") == [("tests-broken", "b/src/lib.rs")]


@needs_npm
def test_a_sub_projects_script_that_never_ended_is_not_blamed_on_the_job(repo):
    before = {"web/package.json": package("web", "sleep 600")}
    found = completion_of(repo, before, {"a.txt": ""}, "test -d web", timeoutMs=2000)
    assert found == [("tests-not-run", None)]


def test_init_prefers_the_commands_of_the_last_job(shop):
    shop.commit(
        under("api", {**CART, **MENDED, "setup.cfg": ""}) | {"web/package.json": package("web", "true")}
    )
    command = {"run": "python -m unittest test_cart", "cwd": "api", "env": {"MODE": "test"}}
    started(shop, phase(acceptanceCommands=[command])).write({"shop/notes.txt": "a"})
    passes(shop)
    shop.ok("abandon", "--yes", "--reason", "Enough for now")
    proposed = shop.ok("init", stdin="Add taxes")["starterPlan"]["phases"][0]["acceptanceCommands"]
    assert proposed == ["cd api && MODE=test python -m unittest", "cd web && npm test"]
