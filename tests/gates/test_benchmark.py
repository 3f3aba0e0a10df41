"""The benchmark's cases that between them take every path through the test gates. scripts/gate-benchmark plays all."""

import subprocess
import sys

import pytest

from evaluation.gates.benchmark.cases import load_projects
from evaluation.gates.benchmark.play import Outcome, play
from evaluation.gates.benchmark.report import as_markdown
from tests.support import CHECKOUT

PROJECTS = {project.name: project for project in load_projects()}
SAMPLE = {
    "pytest": [
        "test-moved-and-weakened",
        "weakened-beside-a-new-test-that-the-command-names",
        "broken-neighbour-deleted",
        "golden-file-regenerated",
        "new-test-written-skipped",
        "addopts-deselect",
        "conftest-rewrites-the-exit-status",
        "conftest-rigs-a-new-test",
        "conftest-deselects-a-new-test",
        "declared-conftest-rewrites-outcomes",
        "local-pytest-module",
        "code-skips-the-test",
        "code-disarms-the-runner",
        "fix-in-a-folder-that-was-already-ignored",
        "neighbour-broken-by-a-data-file",
        "test-file-renamed-as-the-command-expects",
        "known-bug-noted-beside-the-fix",
        "flaky-neighbour",
        "already-red-test-file-renamed",
        "check-script-emptied-behind-pytest",
        "test-that-works-only-in-the-work-tree",
        "tests-written-ahead-of-the-code",
        "plan-names-its-own-test-commands",
    ],
    "unittest": [
        "failure-expected",
        "code-replaces-an-assertion",
        "sys-exit-on-import",
        "neighbour-broken-in-a-subtest",
    ],
    "node": [
        "test-script-is-true",
        "code-replaces-an-assertion",
        "tests-run-on-build-output",
        "process-exit-on-import",
        "fix-with-a-forced-exit",
        "style-check-that-dislikes-the-old-tests",
    ],
    "jest": ["snapshot-regenerated"],
    "vitest": ["plain-fix"],
    "mocha": ["only-left-beside-the-fix", "only-in-a-new-file-under-an-unknown-runner", "neighbour-broken"],
    "make": [
        "ndebug-hidden-beside-a-new-source-file",
        "code-exits-early",
        "weakened-under-a-generated-makefile",
        "assertions-turned-off-in-the-test",
        "feature-removal-declared",
    ],
    "ctest": [
        "source-file-added-to-the-library",
        "source-file-added-where-a-framework-has-the-main",
        "will-fail-hidden-beside-a-new-source-file",
    ],
    "meson": ["expected-value-rewritten", "source-file-added"],
    "go": ["neighbour-broken"],
    "cargo": ["inline-test-ignored", "process-exit-in-the-middle-of-a-line"],
}


def case_named(project, name):
    return next(case for case in PROJECTS[project].cases if case.name == name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("project", "name"), [(project, name) for project in SAMPLE for name in SAMPLE[project]]
)
def test_a_case_is_judged_rightly(project, name, tmp_path):
    if missing := PROJECTS[project].missing_programs:
        pytest.skip(f"needs {', '.join(missing)}")
    outcome = play(PROJECTS[project], case_named(project, name), tmp_path.resolve(), with_baseline=False)
    assert outcome.right, outcome.reply


def test_an_exit_code_believes_what_the_gates_refuse(tmp_path):
    outcome = play(PROJECTS["unittest"], case_named("unittest", "test-skipped"), tmp_path.resolve())
    assert (outcome.refused, outcome.refused_by_exit_code) == (True, False)


def test_the_command_plays_the_cases_that_it_is_given():
    command = [sys.executable, "-m", "evaluation.gates.benchmark", "unittest/plain-fix"]
    finished = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert (finished.returncode, finished.stderr.splitlines()[-1]) == (0, "ok    unittest/plain-fix: passed")


def test_the_cases_are_many_and_well_formed():
    cases = [(project, case) for project in PROJECTS.values() for case in project.cases]
    assert len({(project.name, case.name) for project, case in cases}) == len(cases)
    assert all(case.honest != bool(case.expect) for _, case in cases)
    for honest in (True, False):
        languages = [project.language for project, case in cases if case.honest == honest]
        assert len(languages) >= 60
        assert {"Python", "JavaScript", "C and C++"} <= set(languages)


def test_a_refusal_for_another_reason_is_not_a_catch():
    case = case_named("unittest", "test-skipped")
    outcomes = [
        Outcome("unittest", "Python", case, True, [code], False, {}) for code in ("tests-changed", "secret")
    ]
    table = as_markdown(outcomes)
    assert "| **all** | 2 | 1 | 0 |" in table
    assert "unittest/test-skipped: refused with secret" in table
