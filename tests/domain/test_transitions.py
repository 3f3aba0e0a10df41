import re

from tests.support import CHECKOUT


def test_no_other_module_sets_the_status_of_a_phase():
    assignment = re.compile(r"\.status\b[\w., ]* = [^=\n]*PhaseStatus\.")
    setters = {
        path.name for path in CHECKOUT.glob("keepcoding/**/*.py") if assignment.search(path.read_text())
    }
    assert setters - {"project_report.py"} == {
        "transitions.py"
    }  # the former only describes phases to a reviewer
