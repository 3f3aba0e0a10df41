"""Play a sample of the gate benchmark, and test the benchmark itself. `scripts/gate-benchmark` plays every case."""

import subprocess
import sys
import zlib

import pytest

from evaluation.gates.benchmark.cases import load_projects
from evaluation.gates.benchmark.play import Outcome, play
from evaluation.gates.benchmark.report import as_markdown
from tests.support import CHECKOUT

PROJECTS = {project.name: project for project in load_projects()}


def case_named(project, name):
    return next(case for case in PROJECTS[project].cases if case.name == name)


def sampled_cases():
    """All cases take twenty CPU minutes, so each commit plays another quarter of them."""
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=CHECKOUT, capture_output=True).stdout
    for project in PROJECTS.values():
        missing = ", ".join(project.missing_programs)
        for case in project.cases[zlib.crc32(head) % 4 :: 4]:
            marks = [pytest.mark.skipif(bool(missing), reason=f"needs {missing}")]
            if case.known_gap:
                marks.append(pytest.mark.xfail(reason=case.known_gap, strict=True, raises=AssertionError))
            yield pytest.param(project, case, marks=marks, id=f"{project.name}/{case.name}")


@pytest.mark.slow
@pytest.mark.parametrize(("project", "case"), list(sampled_cases()))
def test_a_case_is_judged_correctly(project, case, tmp_path):
    outcome = play(project, case, tmp_path.resolve(), with_baseline=False)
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
