"""Run a command in a forked process that SIGKILLs itself just before its nth effect on the world."""

import os
import shutil
import signal
import sys

from sqlalchemy import Engine, event

from tests.support import Repo

EFFECTS = {"subprocess.Popen", "os.rename", "os.link", "os.remove", "os.utime"}


def run_until(repo, arguments, effect, after=None):
    """True if it was killed. Effects are counted from the first Git command whose name is `after`."""
    child = os.fork()
    if child:
        return os.waitpid(child, 0)[1] == signal.SIGKILL

    remaining, counting = effect, after is None

    def count(*_):
        nonlocal remaining
        if counting and remaining == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        remaining -= counting

    def audit(name, details):
        nonlocal counting
        counting = counting or (name == "subprocess.Popen" and after in details[1])
        if name in EFFECTS and (name != "os.remove" or str(details[0]).startswith(str(repo.root))):
            count()

    try:
        event.listen(Engine, "commit", count)
        sys.addaudithook(audit)
        repo.cli(*arguments)
    finally:
        os._exit(0)


def copy_of(repo, folder):
    shutil.copytree(repo.root, folder, symlinks=True)
    return Repo(folder.resolve())
