"""Ctrl-C at awkward moments."""

import itertools
import os
import signal
import subprocess

import pytest
from sqlalchemy import Engine, event

from tests.crashing import copy_of, outcome
from tests.faults import complaints
from tests.projects import GOOD_CART, passes, receipts, started, state
from tests.support import Repo

CHECKPOINT = ["checkpoint", "cart", "-m", "Do the work"]


def interrupt_at_query(repo, number):
    """The exit code of a checkpoint that gets SIGINT in the midst of its nth query of the journal."""
    if child := os.fork():
        return outcome(child)
    queries = itertools.count()

    def interrupt(*_):
        if next(queries) == number:
            os.killpg(os.getpid(), signal.SIGINT)

    try:
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        event.listen(Engine, "do_execute", interrupt)
        os._exit(repo.cli(*CHECKPOINT).code)
    finally:
        os._exit(5)


@pytest.mark.slow
def test_in_the_midst_of_any_query(shop, tmp_path):
    started(shop).write({"shop/cart.py": GOOD_CART})
    shop.ok("checkpoint", "--dry-run")
    outcomes = set()
    for number in itertools.count(0, 17):
        repo = copy_of(shop, tmp_path / f"copy-{number}")
        if not (code := interrupt_at_query(repo, number)):
            break
        assert code == 130
        assert not (repo.root / ".git/index.lock").exists()
        outcomes.add(now := state(repo))
        if now != ("COMPLETED", 0):
            passes(repo)
        assert (repo.git("status", "--porcelain"), len(receipts(repo))) == ("", 1)
    assert outcomes == {("IN_PROGRESS", 0), ("COMPLETED", 0)}


def test_while_git_holds_its_lock_on_the_branch(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    hook = shop.root / ".git/hooks/reference-transaction"
    shop.write(
        {hook: "#!/bin/sh\nrm $0\nkill -INT $PROGRAM\nwhile kill -0 $PPID; do sleep 0.05; done\nexit 1\n"}
    )
    hook.chmod(0o755)
    finished = subprocess.run(
        ["sh", "-c", 'PROGRAM=$$ exec "$@"', "sh", Repo.PROGRAM, *CHECKPOINT],
        cwd=shop.root,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job inherits it ignored
    )
    assert (finished.returncode, "Traceback" in finished.stderr) == (130, False)
    assert (complaints(shop), state(shop)) == ([], ("IN_PROGRESS", 0))
    passes(shop)
