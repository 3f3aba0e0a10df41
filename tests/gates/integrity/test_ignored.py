import pytest

from tests.trials import CART, MENDED, UNITTEST, integrity_of, places, trial_of

IGNORING = {**CART, ".gitignore": "maths.py\nscratch.py\n"}
LEANING = {"cart.py": "from maths import discount\n", "maths.py": MENDED["cart.py"], "scratch.py": ""}


def test_a_scratch_file_costs_one_run_of_what_does_not_install(repo):
    before = {**IGNORING, "install.sh": ""}
    trial = trial_of(repo, before, {**MENDED, "scratch.py": ""}, ["sh install.sh", UNITTEST])
    assert (integrity_of(trial), trial.runner.commands) == ([], ["sh install.sh", UNITTEST, UNITTEST])


@pytest.mark.parametrize("commands", [["python -m unittest"], [UNITTEST, "python -Sc 'import cart'"]])
def test_the_file_that_the_code_leans_on_is_named_once(repo, commands):
    (finding,) = integrity_of(trial_of(repo, IGNORING, LEANING, commands))
    assert (finding.code, finding.path) == ("needs-ignored-file", "maths.py")
    assert "scratch.py" not in finding.message


def test_a_waiver_does_not_hold_for_another_ignored_file(repo):
    def mark(name):
        trial = trial_of(repo, IGNORING, {name: ""}, ["sh -c 'test -e maths.py || test -e scratch.py'"])
        (finding,) = integrity_of(trial)
        (repo.root / name).unlink()
        return finding.fingerprint

    assert mark("maths.py") != mark("scratch.py")


def test_where_the_output_names_none_all_are_suspects(repo):
    trial = trial_of(repo, IGNORING, LEANING, ["grep -qs discount maths.py"])
    (finding,) = integrity_of(trial)
    assert "Git ignores maths.py, scratch.py," in finding.message
    assert "`grep -qs discount maths.py` fails" in finding.message


def test_a_script_that_swallows_the_failure_does_not_hide_it(repo):
    before = {**IGNORING, "ci.sh": "python -m unittest || true\n"}
    findings = integrity_of(trial_of(repo, before, LEANING, ["sh ci.sh"]))
    assert places(findings) == [("needs-ignored-file", "maths.py")]
    assert "these fail: test_cart.py" in findings[0].message
