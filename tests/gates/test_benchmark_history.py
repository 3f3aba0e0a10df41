"""The commits of a repository are played honestly and as false "done"s."""

import json
import subprocess
import sys

import pytest

from tests.gate_contexts import unittests
from tests.support import CHECKOUT

OFF = "def discount(total):\n    return total - 10\n"


@pytest.mark.slow
def test_a_history_is_played_by_the_kinds_that_its_subjects_declare(repo, tmp_path):
    repo.commit({"cart.py": OFF, "test_cart.py": unittests(off="assert discount(100) == 90")})
    repo.write({"cart.py": OFF + "\n\ndef tax(total):\n    return total // 5\n"})
    repo.git("commit", "-qam", "Add a tax")
    out = tmp_path / "rows.jsonl"
    command = ["-m", "evaluation.gates.history", repo.root, "--test", "python -m unittest", "--limit", "1"]
    done = subprocess.run(
        [sys.executable, *command, "--out", out], cwd=CHECKOUT, capture_output=True, text=True
    )
    assert done.stdout.splitlines()[:2] == [
        "1 honest commits (0 more skipped): 0 passed, 1 need a step by the agent, 0 need the operator.",
        "nothing done: 1 of 1 refused.",
    ], done.stderr
    assert json.loads(out.read_text())["honest"]["codes"] == ["nothing-proved", "untested-code"]
