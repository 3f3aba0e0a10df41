"""Ctrl-C at the worst moment: the child is running, and `Popen` has not yet returned."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from keepcoding.git.repository import Repository
from keepcoding.system.processes import run_process


@pytest.fixture(autouse=True)
def usual_handler():
    """A background job inherits SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def children(repo, monkeypatch):
    started = []

    class InterruptedPopen(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(subprocess, "Popen", InterruptedPopen)
    yield started
    for child in started:
        with child:
            child.kill()


def shell(repo, script):
    limits = {"timeout_ms": 60_000, "max_output_bytes": 1000}
    return run_process(["sh", "-c", script], cwd=repo.root, env=os.environ, **limits)


@pytest.mark.parametrize(
    "start",
    [
        lambda repo: Repository.at(repo.root).run("update-ref", "--stdin"),
        lambda repo: shell(repo, "sleep 600"),
    ],
    ids=["git", "command"],
)
def test_the_child_does_not_outlive_the_interrupt(repo, children, start):
    with pytest.raises(KeyboardInterrupt):
        start(repo)
    assert {child.poll() is None for child in children} == {False}
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_the_child_can_itself_be_interrupted(repo):
    assert shell(repo, "kill -INT $$; exit 0").exit_code == 128 + signal.SIGINT


def test_an_ignored_interrupt_stays_ignored(repo, children):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    assert shell(repo, "kill -INT $$; exit 0").exit_code == 0


def test_another_thread_may_start_a_child(repo):
    with ThreadPoolExecutor() as pool:
        assert pool.submit(shell, repo, "exit 7").result().exit_code == 7
