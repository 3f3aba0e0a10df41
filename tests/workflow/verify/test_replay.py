import shutil
import subprocess

import pytest

from keepcoding.domain.receipt import sha256
from keepcoding.execution.sandbox import find_bubblewrap
from keepcoding.gates.own_files import code_tree
from keepcoding.git.repository import Repository
from tests.clones import (
    TAX,
    TAX_CHECK,
    amend_commit,
    clone_of,
    evidence_of,
    forge,
    new_project,
    replace_in,
)
from tests.projects import CHECK, FILES, GOOD_CART, checkpoint, passes, phase, started
from tests.running import attested, put_on_path, set_policy


def replayed(repo, *options):
    return [each["command"] for each in repo.ok("verify", "--replay", *options)["replayed"]]


def warnings(repo):
    checkpoints = repo.ok("verify", "--replay")["checkpoints"]
    return {each["code"] for report in checkpoints for each in report["findings"]}


def test_every_phases_commands_run_again_and_leave_nothing_behind(clone):
    assert replayed(clone) == [CHECK, TAX_CHECK]
    assert [each["purpose"] for each in attested(clone)] == ["replay"] * 3  # the third repeats red to green
    assert clone.git("status", "--porcelain", "--ignored") == ""
    assert len(clone.git("worktree", "list").splitlines()) == 1
    assert not (clone.root / ".git/keep-coding/state.db").exists()


def test_only_a_replay_shows_a_forger_who_recomputes_every_hash(clone, refused):
    clone.commit({"shop/tax.py": "RATE = 0\n"})
    false_tree = code_tree(Repository.at(clone.root), "HEAD")
    clone.git("reset", "-q", "--soft", "HEAD~")

    def cite_the_false_tree(receipt):
        replace_in(part := evidence_of(clone, "tax"), receipt["codeTree"], false_tree)
        receipt["claimsHash"] = sha256(part.read_bytes())
        receipt["codeTree"] = false_tree

    forge(clone, "tax", cite_the_false_tree)
    amend_commit(clone)
    assert clone.ok("verify")["passed"]
    assert refused(clone, "--replay") == {"tax": {"replay-failed"}}
    assert "AssertionError: wrong rate" in clone.cli("verify", "--replay").out


def test_head_is_replayed_and_not_the_work_tree(clone, refused):
    clone.commit({"shop/tax.py": "RATE = 0\n"})
    clone.write({"shop/tax.py": TAX})
    assert refused(clone, "--replay") == {"tax": {"replay-failed"}}
    assert clone.read("shop/tax.py") == TAX


def test_a_tampered_proof_runs_nothing(clone, refused):
    replace_in(evidence_of(clone, "cart"), "sha256", "sha512")
    clone.commit()
    assert refused(clone, "--replay") == {"cart": {"evidence-edited", "claims-edited"}}
    assert not (clone.root / ".git/keep-coding").exists()


def test_the_verifiers_policy_decides_and_not_the_authors(repo, tmp_path, monkeypatch, refused):
    program = put_on_path(monkeypatch, tmp_path / "tools", "check-it", "test -f shop/new.py")
    repo.commit(FILES)
    repo.ok("policy", "allow", "check-it", "--yes")
    new_project(repo, "new", {"shop/new.py": ""}, acceptanceCommands=["check-it"])
    verifier = clone_of(repo, tmp_path / "verifier")
    assert refused(verifier, "--replay") == {"new": {"policy-denied"}}
    assert "keep-coding policy allow check-it" in verifier.cli("verify", "--replay").out
    verifier.ok("policy", "allow", "check-it", "--yes")
    assert replayed(verifier) == ["check-it"]
    program.unlink()
    assert refused(verifier, "--replay", code=3) == {"new": {"missing-program"}}


@pytest.mark.skipif(not find_bubblewrap().path, reason=find_bubblewrap().problem)
def test_a_replay_runs_in_the_verifiers_sandbox(clone, tmp_path, refused):
    set_policy(clone, sandbox="bubblewrap")
    clone.commit({"check.py": "open('inside', 'w')\n"})
    assert replayed(clone) == [CHECK, TAX_CHECK]
    clone.commit({"check.py": f"open('{tmp_path}/outside', 'w')\n"})
    assert refused(clone, "--replay") == {"cart": {"replay-failed"}}
    assert not (tmp_path / "outside").exists()


def test_a_command_that_hangs_fails(clone):
    set_policy(clone, maxTimeoutMs=1)
    clone.commit(dict.fromkeys(["check.py", "check_tax.py"], "import time; time.sleep(600)\n"))
    assert "timed out" in clone.cli("verify", "--replay").out


def test_one_command_cannot_mend_the_code_for_the_next(clone, refused):
    clone.commit({"shop/tax.py": "RATE = 0\n", "check.py": f"open('shop/tax.py', 'w').write({TAX!r})\n"})
    assert refused(clone, "--replay") == {"tax": {"replay-failed"}}


def test_the_verifiers_ignored_dependencies_are_there(clone):
    clone.commit({".gitignore": "vendored/\n", "check.py": "import vendored.library\n"})
    clone.write({"vendored/library.py": ""})
    assert replayed(clone) == [CHECK, TAX_CHECK]


def test_a_command_retires_only_when_a_checkpoint_removes_its_file(clone, refused):
    new_project(clone, "edit", {"check_tax.py": "print('edited')\n"})
    clone.commit({"check_tax.py": None})
    assert refused(clone, "--replay") == {"tax": {"replay-failed"}}
    clone.git("reset", "-q", "--hard", "HEAD~")
    clone.ok("abandon", "--yes")
    new_project(clone, "drop", {"check_tax.py": None})
    assert (replayed(clone), warnings(clone)) == ([CHECK], {"command-retired", "red-to-green"})


def test_since_replays_whole_projects_but_only_those_with_something_new(clone):
    assert replayed(clone, "--since", "HEAD~") == [CHECK, TAX_CHECK]
    assert replayed(clone, "--since", "HEAD") == [CHECK, TAX_CHECK]
    new_project(clone, "abc", {"shop/abc.py": ""})
    assert replayed(clone, "--since", "HEAD~") == [CHECK]


@pytest.mark.slow
def test_an_exit_code_of_0_is_not_believed_without_a_report(repo, refused):
    test = "import unittest\nfrom shop.cart import count\n\nclass Cart(unittest.TestCase):\n"
    test += "    def test_count(self):\n        self.assertEqual(count([1]), 1)\n"
    repo.commit({**FILES, "test_cart.py": test})
    new_project(
        repo, "cart", {"shop/cart.py": GOOD_CART}, acceptanceCommands=["python -m pytest -q test_cart.py"]
    )
    assert repo.ok("verify", "--replay")["passed"]
    repo.commit({"shop/cart.py": "import os\nos._exit(0)\n"})
    assert refused(repo, "--replay") == {"cart": {"no-test-report"}}


@pytest.mark.slow
def test_a_suite_that_was_red_before_the_project_does_not_fail_it(repo):
    repo.commit(
        {**FILES, "test_old.py": "def test_red():\n    assert False\n\n\ndef test_green():\n    pass\n"}
    )
    started(repo, selectiveTests={"fullSuiteCommands": ["python -m pytest -q"]})
    repo.write({"shop/cart.py": GOOD_CART})
    passes(repo)
    repo.ok("complete")
    assert (replayed(repo), warnings(repo)) == ([CHECK], {"already-failing"})


@pytest.mark.slow
def test_what_the_operator_waived_is_shown_and_holds_in_a_replay(repo):
    repo.commit(
        {**FILES, "test_other.py": "import pytest\n\n\n@pytest.mark.skip\ndef test_windows():\n    pass\n"}
    )
    started(repo, phase(acceptanceCommands=["python -m pytest -q"])).write({"shop/cart.py": GOOD_CART})
    assert checkpoint(repo).code == 1
    repo.ok("waive", "cart", "--reason", "Only on Windows", "--yes")
    passes(repo)
    result = repo.cli("verify", "--replay")
    assert (result.code, "waived: " in result.out, "Only on Windows" in result.out) == (0, True, True)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ctest"), reason="needs CMake")
def test_a_cmake_folder_that_was_configured_by_hand_is_made_anew(repo, tmp_path):
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(shop NONE)\nenable_testing()\n"
    lists += "add_test(NAME present COMMAND test -f ${CMAKE_SOURCE_DIR}/new.c)\n"
    repo.commit({"CMakeLists.txt": lists, ".gitignore": "build/\n"})
    subprocess.run(["cmake", "-B", "build"], cwd=repo.root, check=True)
    new_project(repo, "new", {"new.c": ""}, acceptanceCommands=["ctest --test-dir build"])
    commands = ["cmake -S . -B build", "cmake --build build", "ctest --test-dir build"]
    assert replayed(clone_of(repo, tmp_path / "fresh")) == commands
