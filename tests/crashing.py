"""Run a command in a forked process that is SIGKILLed, with its process group, at its nth effect on the world."""

import os
import shutil
import signal
import sys
import threading

from sqlalchemy import Engine, event

from tests.support import Repo

EFFECTS = {"subprocess.Popen", "os.rename", "os.link", "os.remove", "os.utime"}


def begin(repo, arguments, effect, after=None, delay=0):
    """Returns the process id. Effects are counted from the first Git command that has the word `after`.

    With no delay the kill comes just before that effect; with one, in the midst of whatever follows.
    """
    child = os.fork()
    if child:
        return child

    remaining, counting = effect, after is None

    def count(*_):
        nonlocal remaining
        if counting and remaining == 0:
            kill = threading.Timer(delay, os.killpg, (os.getpid(), signal.SIGKILL))
            kill.start() if delay else kill.run()
        remaining -= counting

    def audit(name, details):
        nonlocal counting
        counting = counting or (name == "subprocess.Popen" and after in details[1])
        if name in EFFECTS and (name != "os.remove" or str(details[0]).startswith(str(repo.root))):
            count()

    try:
        os.setsid()
        event.listen(Engine, "commit", count)
        sys.addaudithook(audit)
        os._exit(repo.cli(*arguments, stdin="Another job").code)
    finally:
        os._exit(5)


def outcome(child):
    """The exit code, or None if it was killed."""
    status = os.waitpid(child, 0)[1]
    return None if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def run_until(repo, arguments, effect, after=None):
    """True if it was killed."""
    return outcome(begin(repo, arguments, effect, after)) is None


def copy_of(repo, folder):
    shutil.copytree(repo.root, folder, symlinks=True)
    return Repo(folder.resolve())
