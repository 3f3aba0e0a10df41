import os
import subprocess
import sys

from keepcoding.domain.policy import Policy
from keepcoding.ecosystems.reports import (
    UNEXPECTED_PASS,
    Result,
)
from keepcoding.gates.suites.running import run_with_report
from tests.ecosystems.runs import finished, statuses


def test_pytest_is_asked_by_its_last_options_or_else_by_a_variable(ask):
    ours = "--junitxml=~/junit.xml --override-ini=junit_family=xunit1"
    assert ask("pytest", "--junitxml=a -- b") == (f"--junitxml=a {ours} -- b", {})
    assert ask("pytest", "-x", thorough=True)[0] == f"-x {ours} --continue-on-collection-errors --maxfail=0"
    assert ask("pytest", direct=False, PYTEST_ADDOPTS="-v")[1] == {"PYTEST_ADDOPTS": f"{ours} -v"}
    assert ask("pytest", "-p no:junitxml") is None


def test_unittest_goes_on_after_a_failure_only_when_thorough(ask, tmp_path):
    variables = {"PYTHONPATH": f"~{os.pathsep}src", "KEEP_CODING_REPORT": "~/unittest.json"}
    assert ask("unittest", "-f a", PYTHONPATH="src") == ("-f a", variables)
    assert ask("unittest", "-f a", thorough=True)[0] == "a"
    assert (tmp_path / "sitecustomize.py").exists()


def test_unittest_names_a_module_that_did_not_load_by_its_file(read):
    rows = [[place, "", "failed"] for place in ("/x/src/a/b.py", "a.b", "a.gone")]
    results = read("unittest", {"src/a/b.py": ""}, unittest_json=rows)
    assert [each.file for each in results] == ["src/a/b.py", "src/a/b.py", "a.gone"]


def test_pytest_cases_are_traced_to_the_file_that_collected_them(read):
    report = r"""<testsuite>
        <testcase classname="a.test_a.A.B" name="own" file="a\test_a.py"><error/></testcase>
        <testcase classname="a.test_a" name="inherited" file="a/test.py"><failure message="no"/></testcase>
        <testcase classname="a.test_a" name="marked" file="a/test_a.py"><failure message="[XPASS]"/></testcase>
        <testcase classname="made" name="untracked" file="made.py"><skipped/></testcase>
        <testcase classname="docs.a" name="doctest" file="docs/a.rst"/>
        <testcase classname="" name="a.test_a"><error/></testcase>
    </testsuite>"""
    assert read("pytest", {"api/a/test_a.py": ""}, junit_xml=report) == [
        Result("api/a/test_a.py", "A::B::own", "failed"),
        Result("api/a/test_a.py", "inherited", "failed"),
        Result("api/a/test_a.py", "marked", "failed", UNEXPECTED_PASS),
        Result("made.py", "untracked", "skipped"),
        Result("docs/a.rst", "docs::a::doctest", "passed"),
        Result("api/a/test_a.py", "", "failed"),
    ]


def test_a_missing_report_is_none_and_an_inherited_test_is_found_at_the_root(read):
    assert read("unittest", {}) is None
    report = '<testcase classname="test_a.A" name="a" file="base.py"/>'
    assert read("pytest", {"test_a.py": ""}, junit_xml=report) == [Result("test_a.py", "A::a", "passed")]


def test_pytest_results_are_named_by_their_file_from_the_root(repo, tree):
    files = tree(
        {
            "api/pytest.ini": "[pytest]\n",
            "api/base.py": "class Base:\n    def test_inherited(self): ...\n",
            "api/test_a.py": """\
                import pytest
                from base import Base
                class TestA(Base): ...
                @pytest.mark.xfail(strict=True)
                def test_mended(): ...
                @pytest.mark.parametrize("text", ["a.b"])
                def test_cases(text): pytest.skip()
                def test_ends(): pytest.exit("", 0)
                """,
            "api/test_b.py": "import nothing_of_the_kind\n",
        }
    )

    def execute(argv, **_):
        subprocess.run([sys.executable, "-m", *argv], cwd=repo.root, capture_output=True)
        return finished("pytest")

    assert statuses(
        run_with_report("pytest api -x", files, Policy(), execute, root=files.repo.root, thorough=True)
    ) == {
        "api/test_a.py::TestA::test_inherited": "passed",
        "api/test_a.py::test_mended": "failed",
        "api/test_a.py::test_cases[a.b]": "skipped",
        "api/test_b.py": "failed",
        "the session": "failed",
    }
