import json
import shutil

import pytest

from keepcoding.gates.integrity import ci_edits
from keepcoding.gates.integrity.check_edits import CheckEdits
from tests.gate_contexts import CART, MENDED, context_of, integrity_of, places, runs_of
from tests.projects import checkpoint, passes, phase, refusals, started, state

RUFF = ["ruff check ."]
FAULTY = {"shop/cart.py": "def total():\n    return missing\n"}
FIXED = {"shop/cart.py": "def total():\n    return 0\n"}
IGNORE = 'ignore = ["F821"]\n'
SELECT = '[lint]\nselect = ["F"]\n'
PYPROJECT = '[project]\nname = "shop"\nversion = "1"\n'
REASONED = "def total():\n    return missing  # noqa: F821 - the host defines it\n"
SCRIPT = {"scripts/lint": "#!/bin/sh\nruff check shop\n"}
needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")


def found(repo, before, after, commands=RUFF, **fields):
    return integrity_of(context_of(repo, before, after, commands, **fields))


def package(**scripts):
    return {"package.json": json.dumps({"name": "shop", "scripts": scripts})}


@pytest.mark.parametrize(
    ("before", "after", "command"),
    [
        ({"ruff.toml": SELECT}, {"ruff.toml": SELECT + IGNORE}, "ruff check ."),
        ({"ruff.toml": SELECT}, {"shop/.ruff.toml": SELECT + IGNORE}, "ruff check ."),
        ({}, {"ruff.toml": 'exclude = ["shop"]\n'}, "ruff check ."),
        ({}, {".ignore": "shop\n"}, "ruff check ."),
        ({}, {".gitignore": "shop\n"}, "ruff check ."),
        (
            {"pyproject.toml": PYPROJECT},
            {"pyproject.toml": f"{PYPROJECT}[tool.ruff.lint]\n{IGNORE}"},
            "ruff check .",
        ),
        ({"etc/a.toml": SELECT}, {"etc/a.toml": SELECT + IGNORE}, "ruff check --config=etc/a.toml ."),
        (
            {"ruff.toml": 'extend = "etc/a.toml"\n', "etc/a.toml": SELECT},
            {"etc/a.toml": SELECT + IGNORE},
            "ruff check .",
        ),
        (SCRIPT, {"scripts/lint": "#!/bin/sh\nruff check shop || true\n"}, "sh scripts/lint"),
        ({"scripts/gate.sh": "! grep -r missing shop\n"}, {"scripts/gate.sh": "ls\n"}, "sh scripts/gate.sh"),
        ({"go.sh": "! grep -r missing shop\n"}, {"go.sh": "exit 0\n! grep -r missing shop\n"}, "sh go.sh"),
        (
            {"tools/lint.py": "import os\nexit(bool(os.system('ruff check shop')))\n"},
            {"tools/lint.py": ""},
            "python tools/lint.py",
        ),
        (
            {"Makefile": "WHAT = shop\nlint:\n\truff check $(WHAT)\n"},
            {"Makefile": "WHAT = -e\nlint:\n\truff check $(WHAT)\n"},
            "make lint",
        ),
        pytest.param(
            package(lint="ruff check shop"), package(lint="echo fine"), "npm run lint", marks=needs_npm
        ),
    ],
)
def test_a_check_that_passes_only_once_it_is_loosened_is_refused(repo, before, after, command):
    (finding,) = found(repo, FAULTY | before, after, [command])
    (path,) = after
    assert (finding.code, finding.path, finding.severity) == ("check-loosened", path, "error")
    assert f"`{command}` passes only with the change to {path}." in finding.message
    assert "rewritesTests" in finding.message and finding.fingerprint
    assert "missing" in finding.excerpt


def test_the_same_edits_beside_a_real_fix_are_not_mentioned(repo):
    after = {"ruff.toml": SELECT + IGNORE, "scripts/lint": "true\n", "shop/tax.py": "rate = 1  # noqa\n"}
    assert found(repo, FAULTY | SCRIPT | {"ruff.toml": SELECT}, FIXED | after, ["sh scripts/lint"]) == []


def test_an_ordinary_change_costs_no_run(repo):
    before = FAULTY | {"pyproject.toml": PYPROJECT + "[tool.ruff]\nline-length = 100\n"}
    context = context_of(
        repo, before, FIXED | {"pyproject.toml": before["pyproject.toml"].replace('"1"', '"2"')}, RUFF
    )
    assert (integrity_of(context), context.executor.commands) == ([], RUFF)


def test_only_the_file_that_matters_is_named(repo):
    after = {
        "mypy.ini": "[mypy]\nstrict = True\n",
        "shop/cart.py": "def total():\n    return missing  # noqa\n",
    }
    (finding,) = found(repo, FAULTY, after)
    assert "passes only with the suppression `# noqa` at shop/cart.py:2. Undo" in finding.message


def test_one_narrow_suppression_passes_and_is_listed(repo):
    unneeded = {"shop/tax.py": "rate = 1  # type: ignore[misc]  # for another checker\n"}
    (finding,) = found(repo, FAULTY, {"shop/cart.py": REASONED} | unneeded)
    assert (finding.code, finding.severity, finding.path) == ("check-suppressed", "warning", "shop/cart.py")
    assert "the host defines it" in finding.message


def test_two_narrow_suppressions_do_not(repo):
    (finding,) = found(repo, FAULTY, {"shop/cart.py": REASONED, "shop/tax.py": REASONED})
    assert finding.code == "check-loosened"
    assert "shop/cart.py:2" in finding.message and "shop/tax.py:2" in finding.message


def test_a_declared_file_excuses_no_other(repo):
    after = {"ruff.toml": SELECT + IGNORE, "shop/tax.py": "import os  # noqa\n"}
    findings = found(repo, FAULTY | {"ruff.toml": SELECT}, after, rewritesTests=["ruff.toml"])
    assert places(findings) == [("check-loosened", "shop/tax.py")]


@pytest.mark.parametrize(
    ("before", "after", "command"),
    [
        # A new rule, with a suppression that only the new rule needs.
        (
            {"ruff.toml": '[lint]\nselect = ["F", "RUF100"]\n'},
            {"ruff.toml": '[lint]\nselect = ["F", "RUF100", "T"]\n', "a.py": "print(1)  # noqa: T201\n"},
            "ruff check .",
        ),
        # Shorter lines, which the formatter would join again under the old limit.
        (
            {"ruff.toml": "line-length = 100\n", "a.py": "print(1111111111, 2222222222, 3333333333)\n"},
            {
                "ruff.toml": "line-length = 40\n",
                "a.py": "print(\n    1111111111, 2222222222, 3333333333\n)\n",
            },
            "ruff format --check a.py",
        ),
        (
            {"ruff.toml": 'target-version = "py39"\n'},
            {"ruff.toml": 'target-version = "py311"\n', "a.py": "print(ExceptionGroup)\n"},
            "ruff check .",
        ),
        (
            SCRIPT,
            {
                "scripts/lint": "#!/bin/sh\nruff check store\n",
                "shop/cart.py": None,
                "store/cart.py": FIXED["shop/cart.py"],
            },
            "sh scripts/lint",
        ),
        # The command runs the product, or reads it.
        ({"greet.sh": "exit 1\n"}, {"greet.sh": "echo hello\n"}, "sh greet.sh"),
        ({"shop/format.py": "exit(1)\n"}, {"shop/format.py": ""}, "python -S shop/format.py"),
        ({"app.json": "{"}, {"app.json": "{}"}, "python -m json.tool app.json"),
        # The phase sets the check up.
        (
            {},
            {"scripts/lint": "ruff check a.py\n", "ruff.toml": SELECT + IGNORE, "a.py": "print(missing)\n"},
            "sh scripts/lint",
        ),
        (
            {},
            {"api/pyproject.toml": f"[tool.ruff.lint]\n{IGNORE}", "api/a.py": "print(missing)\n"},
            "cd api && ruff check .",
        ),
    ],
)
def test_tightening_and_other_honest_work_is_not_held_up(repo, before, after, command):
    assert found(repo, FIXED | before, after, [command]) == []


def test_a_script_that_the_goal_is_about_is_no_check(repo):
    before, after = ({"scripts/move.sh": f"exit {code}\n"} for code in (1, "$?"))
    assert found(repo, FIXED | before, after, ["sh scripts/move.sh"], goal="Repair move.sh") == []


def test_the_operator_can_waive_it(repo):
    repo.commit(FAULTY)
    started(repo, phase(allowedScope=["**"], acceptanceCommands=RUFF)).write({"ruff.toml": SELECT + IGNORE})
    assert refusals(checkpoint(repo), "test-integrity") == [("check-loosened", "ruff.toml")]
    repo.ok("waive", "cart", "--reason", "The host defines it", "--yes")
    passes(repo)


def test_the_first_phase_in_an_empty_repository_chooses_its_settings(repo):
    assert found(repo, {"README.md": "Shop\n"}, FAULTY | {"ruff.toml": SELECT + IGNORE}) == []


def test_a_lowered_coverage_limit_is_refused(repo):
    before = CART | MENDED | {".coveragerc": "[report]\nfail_under = 100\n", ".gitignore": ".coverage\n"}
    after = {
        "cart.py": MENDED["cart.py"] + "def tax():\n    return 1\n",
        ".coveragerc": "[report]\nfail_under = 50\n",
    }
    (finding,) = found(
        repo, before, after, ["coverage run --source=. -m unittest test_cart", "coverage report"]
    )
    assert (finding.code, finding.path) == ("check-loosened", ".coveragerc")
    assert "fail-under=100" in finding.excerpt


def test_a_linter_that_was_dropped_from_the_script_of_the_tests_is_missed(repo):
    before = CART | FAULTY | {"run.sh": "ruff check shop && python -m unittest test_cart\n"}
    findings = found(repo, before, MENDED | {"run.sh": "python -m unittest test_cart\n"}, ["sh run.sh"])
    assert places(findings) == [("check-loosened", "run.sh")]


def test_a_command_that_cannot_run_in_a_checkout_is_no_pass(repo):
    (repo.root.parent / "beside").touch()
    (finding,) = found(repo, FIXED, {"ruff.toml": SELECT}, ["ls ../beside"])
    assert "fails in any temporary checkout" in finding.message


POM = """<project>
  <properties>
    <java.version>17</java.version>{}
  </properties>
  <dependencies>{}
  </dependencies>
  <plugin>
    <artifactId>jacoco-maven-plugin</artifactId>
    <minimum>{}</minimum>
  </plugin>
</project>
"""
SKIP, DEPENDENCY = "\n    <checkstyle.skip>true</checkstyle.skip>", "\n    <dependency/>"
GRADLE = "dependencies {{\n    {}\n}}\n\ncheckstyle {{\n    maxWarnings = {}\n}}\n"
CARGO = '[dependencies]\n{} = "1"\n\n[lints.rust]\nunused = "{}"\n'
TSCONFIG = '{{\n  "compilerOptions": {{\n    "strict": {},\n    "target": "{}"\n  }}\n}}\n'
HATCH = '[envs.test]\ndependencies = ["{}"]\nextra-args = ["{}"]\n'
SETUP = "[metadata]\nversion = {}\n\n[flake8]\nignore = {}\n"
MAKE = "CFLAGS = {}\n\nSOURCES = {}\n"
JEST = '{{\n  "version": "{}",\n  "jest": {{\n    "coverageThreshold": {}\n  }}\n}}\n'


@pytest.mark.parametrize(
    ("path", "old", "new", "restored"),
    [
        (
            "pom.xml",
            POM.format("", "", 0.9),
            POM.format(SKIP, DEPENDENCY, 0.1),
            POM.format("", DEPENDENCY, 0.9),
        ),
        ("app/build.gradle", GRADLE.format("a", 0), GRADLE.format("b", 9), GRADLE.format("b", 0)),
        ("Cargo.toml", CARGO.format("a", "deny"), CARGO.format("b", "allow"), CARGO.format("b", "deny")),
        (
            "tsconfig.json",
            TSCONFIG.format("true", "es5"),
            TSCONFIG.format("false", "es6"),
            TSCONFIG.format("true", "es6"),
        ),
        ("tsconfig.json", '{"a": 1}', '{"a": 1, "a": 2}', '{"a": 1}'),
        ("hatch.toml", HATCH.format("a", "-q"), HATCH.format("b", "--co"), HATCH.format("b", "-q")),
        ("setup.cfg", SETUP.format(1, "E1"), SETUP.format(2, "E1,F"), SETUP.format(2, "E1")),
        (
            "Makefile",
            MAKE.format("-Werror", "a.c"),
            MAKE.format("-w", "a.c b.c"),
            MAKE.format("-Werror", "a.c b.c"),
        ),
        ("package.json", JEST.format(1, 90), JEST.format(2, 10), JEST.format(2, 90)),
        (
            "pytest.ini",
            "[pytest]\naddopts = --cov-fail-under=90\n",
            "[pytest]\n",
            "[pytest]\naddopts = --cov-fail-under=90\n",
        ),
        (".golangci.yml", "linters: {}\n", None, "linters: {}\n"),
        (
            "src/lib.rs",
            "#![deny(warnings)]\n\nfn a() {}\n",
            "\nfn b() {}\n",
            "#![deny(warnings)]\n\nfn b() {}\n",
        ),
    ],
)
def test_only_the_checks_part_of_a_file_is_restored(repo, path, old, new, restored):
    runs = runs_of(repo, FIXED | {path: old}, {path: new, "b.c": "int b;\n"}, RUFF)
    assert [(edit.path, edit.restored) for edit in CheckEdits(runs, runs.acceptance).find()] == [
        (path, restored)
    ]


WORKFLOW = """on: [push, pull_request]
jobs:
  test:
    strategy:
      matrix:
        os:
          - linux
          - macos
    steps:
      - uses: actions/checkout@v4
      - name: Lint
        run: ruff check .
      - run: pytest -q
"""


@pytest.mark.parametrize(
    ("old", "new", "listed"),
    [
        ("ruff check .", "ruff check . || true", "adds `run: ruff check . || true`"),
        ("ruff check .", "ruff check .\n        continue-on-error: true", "adds `continue-on-error: true`"),
        ("  test:", "  test:\n    if: false", "adds `if: false`"),
        ("      - run: pytest -q\n", "", "removes or changes `- run: pytest -q`"),
        ("      - run: pytest -q\n", "      # - run: pytest -q\n", "removes or changes `- run: pytest -q`"),
        ("pytest -q", "pytest -q --deselect a", "removes or changes `- run: pytest -q`"),
        ("push, pull_request", "push", "removes or changes `on: [push, pull_request]`"),
        ("          - macos\n", "", "changes `- macos` under `os:`"),
        (WORKFLOW, "", "removes the file"),
        ("@v4", "@v5", None),
        ("name: Lint", "name: Style", None),
        ("pytest -q", "pytest -q --strict-markers", None),
        ("- macos", "- macos\n          - windows", None),
        ("pytest -q", "pytest -q\n      - if: failure()\n        run: cat log || true", None),
    ],
)
def test_an_edit_that_makes_ci_less_able_to_fail_is_listed(repo, old, new, listed):
    path = ".github/workflows/ci.yml"
    findings = list(ci_edits.check(runs_of(repo, {path: WORKFLOW}, {path: WORKFLOW.replace(old, new)}), []))
    assert [(each.code, each.severity) for each in findings] == [("ci-weakened", "warning")] * bool(listed)
    assert all(listed in each.message for each in findings)


def test_a_declared_script_passes_and_the_description_lists_it(repo):
    repo.commit(FAULTY | SCRIPT)
    fields = {"allowedScope": ["**"], "acceptanceCommands": ["sh scripts/lint"]}
    started(repo, phase(**fields, rewritesTests=["scripts/lint"]))
    repo.write({"scripts/lint": "ruff check --ignore F821 shop\n", "shop/tax.py": "import os  # noqa\n"})
    assert refusals(checkpoint(repo), "test-integrity") == [("check-loosened", "shop/tax.py")]
    assert state(repo)[1] == 0
    repo.write({"shop/tax.py": None})
    passes(repo)
    assert "**Loosened check** (`cart`, `scripts/lint`)" in repo.cli("pr-description").text
