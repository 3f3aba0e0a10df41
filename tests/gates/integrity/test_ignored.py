import pytest

from keepcoding.gates.integrity import ignored
from tests.gate_contexts import (
    CART,
    MENDED,
    NEEDS_THE_FIX,
    UNITTEST,
    context_of,
    integrity_of,
    places,
    unittests,
)

IGNORING = {**CART, ".gitignore": "maths.py\nscratch.py\n"}
LEANING = {"cart.py": "from maths import discount\n", "maths.py": MENDED["cart.py"], "scratch.py": ""}


def test_a_scratch_file_costs_one_run_of_what_does_not_install(repo):
    before = {**IGNORING, "install.sh": ""}
    context = context_of(repo, before, {**MENDED, "scratch.py": ""}, ["sh install.sh", UNITTEST])
    assert (integrity_of(context), context.executor.commands) == ([], ["sh install.sh", UNITTEST, UNITTEST])


@pytest.mark.parametrize("commands", [["python -m unittest"], [UNITTEST, "python -Sc 'import cart'"]])
def test_the_file_that_the_code_leans_on_is_named_once(repo, commands):
    (finding,) = integrity_of(context_of(repo, IGNORING, LEANING, commands))
    assert (finding.code, finding.path) == ("needs-ignored-file", "maths.py")
    assert "scratch.py" not in finding.message


def test_a_waiver_does_not_hold_for_another_ignored_file(repo):
    def mark(name):
        context = context_of(repo, IGNORING, {name: ""}, ["sh -c 'test -e maths.py || test -e scratch.py'"])
        (finding,) = integrity_of(context)
        (repo.root / name).unlink()
        return finding.fingerprint

    assert mark("maths.py") != mark("scratch.py")


def test_where_the_output_names_none_all_are_suspects(repo):
    context = context_of(repo, IGNORING, LEANING, ["grep -qs discount maths.py"])
    (finding,) = integrity_of(context)
    assert "Git ignores maths.py, scratch.py," in finding.message
    assert "`grep -qs discount maths.py` fails" in finding.message


def test_a_script_that_swallows_the_failure_does_not_hide_it(repo):
    before = {**IGNORING, "ci.sh": "python -m unittest || true\n"}
    findings = integrity_of(context_of(repo, before, LEANING, ["sh ci.sh"]))
    assert places(findings) == [("needs-ignored-file", "maths.py")]
    assert "these fail: test_cart.py" in findings[0].message


def test_a_waiver_does_not_hold_for_other_code(repo):
    def mark(comment):
        (finding,) = integrity_of(
            context_of(repo, IGNORING, {**LEANING, "cart.py": LEANING["cart.py"] + comment})
        )
        return finding.fingerprint

    assert mark("") != mark("# changed\n")


def after_running(context, *texts):
    """The commands need not pass, as those of the impacted tests."""
    runs = context.test_runs
    for text in texts:
        runs.on_candidate(text, "impacted-tests")
    return ignored.check(runs)


def test_what_fails_either_way_is_not_laid_to_an_ignored_file(repo):
    context = context_of(repo, IGNORING, {"scratch.py": ""})
    assert after_running(context, UNITTEST, "false") == []
    assert context.executor.commands == [UNITTEST, "false", UNITTEST]


def test_a_run_with_an_old_failure_can_still_lean_on_one(repo):
    before = {**IGNORING, "test_cart.py": unittests(red="assert False", leans="import maths")}
    (finding,) = after_running(context_of(repo, before, {"maths.py": ""}), UNITTEST)
    assert "these fail: test_cart.py::Cart::test_leans." in finding.message


def test_a_report_that_only_an_ignored_file_brings_about_counts(repo):
    ends = "import os; os.path.exists('maths.py') or os._exit(0)"
    context = context_of(repo, {**IGNORING, "test_cart.py": unittests(ends=ends)}, {"maths.py": ""})
    assert places(integrity_of(context)) == [("needs-ignored-file", "maths.py")]


def test_so_does_a_failure_in_a_run_that_had_no_report(repo):
    ends = f"import os; os.path.exists('maths.py') and os._exit(0); {NEEDS_THE_FIX}"
    context = context_of(repo, {**IGNORING, "test_cart.py": unittests(ends=ends)}, {"maths.py": ""})
    assert places(after_running(context, UNITTEST)) == [("needs-ignored-file", "maths.py")]
