"""Writers that lose nothing: locks, crashes and many processes."""

import errno
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from keepcoding.claims import locking
from keepcoding.claims.storage import Additions, Storage
from keepcoding.system.locks import FileLock
from tests.claims.graphs import FIRST, edit, entity, everything_in, inference, load

LOCKS = ["graph/claims.json.lock", "graph/runs.json.lock"]

# The real command, killed just before its Nth rename or deletion.
CRASHING = """
import os, sys
from keepcoding.__main__ import run
left = int(sys.argv[1])
def crash(event, _):
    global left
    if event in ("os.rename", "os.remove") and (left := left - 1) == 0:
        os.kill(os.getpid(), 9)
sys.addaudithook(crash)
sys.exit(run(sys.argv[2:]))
"""
APPENDING = """
import sys
from keepcoding.__main__ import run
for number in range(int(sys.argv[1])):
    assert run(sys.argv[2:]) == 0
"""


@pytest.mark.parametrize("lock", LOCKS)
def test_a_live_lock_is_never_stolen_however_old(graph, lock, monkeypatch):
    monkeypatch.setattr(locking, "SECONDS_FOR_ONE_OWNER", 0.1)
    graph.write({lock: str(os.getppid())})
    os.utime(graph.root / lock, (1, 1))
    before = everything_in(graph)
    result = graph.cli(*inference())
    assert (result.code, result.err[:5]) == (4, "GK400")
    assert everything_in(graph) == before


def test_a_writer_waits_for_a_lock_to_be_released(graph):
    graph.write({LOCKS[1]: str(os.getppid())})
    threading.Timer(0.2, (graph.root / LOCKS[1]).unlink).start()
    graph.ok(*inference())
    assert len(load(graph, "claims")) == 2


def test_locks_of_the_dead_and_old_empty_ones_are_cleared(graph):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        os.waitid(os.P_PID, dead.pid, os.WEXITED | os.WNOWAIT)
        graph.write({LOCKS[0]: f"{dead.pid}\n", LOCKS[1]: ""})
        os.utime(graph.root / LOCKS[1], (1, 1))
        graph.ok(*inference())
    graph.write({LOCKS[0]: str(dead.pid), LOCKS[1]: str(os.getpid())})
    graph.ok(*inference())
    assert not list(graph.root.glob("graph/*.lock"))


def test_our_locks_name_us_and_stay_fresh(graph, monkeypatch):
    monkeypatch.setattr(locking, "_SECONDS_BETWEEN_TOUCHES", 0.01)
    with Storage(str(graph.root)).lock():
        assert {graph.read(lock) for lock in LOCKS} == {str(os.getpid())}
        os.utime(graph.root / LOCKS[1], (1, 1))
        deadline = time.monotonic() + 30
        while (graph.root / LOCKS[1]).stat().st_mtime == 1:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_appending_works_without_a_writable_git_directory_or_hard_links(graph, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(FileLock, "acquire", refuse)
    monkeypatch.setattr(os, "link", refuse)
    graph.ok(*inference())
    assert graph.ok("claims", "check")["passed"]


def test_an_edit_made_while_a_writer_plans_is_kept(graph):
    plans = []

    def plan(_):
        if not plans:
            edit(graph, "entities", lambda entities: entities.append(entity("by_hand")))
        plans.append(Additions(entities=[entity("by_writer")]))
        return plans[-1]

    Storage(str(graph.root)).add(plan)
    assert [each["id"] for each in load(graph, "entities")] == ["api", "by_hand", "by_writer"]


def test_a_crash_at_any_step_is_repaired_by_the_next_command(graph):
    torn = 0
    for step in range(1, 50):
        known = len(load(graph, "claims"))
        crashed = subprocess.run([sys.executable, "-c", CRASHING, str(step), *inference()], cwd=graph.root)
        torn += len(load(graph, "claims")) != len(load(graph, "runs")[0]["claims_written"])
        assert graph.cli("claims", "check").code == 0
        assert len(load(graph, "claims")) in (known, known + 1)
        graph.ok(*inference())
        if crashed.returncode == 0:
            break
    assert torn and crashed.returncode == 0
    assert sorted(os.listdir(graph.root / "graph")) == ["claims.json", "entities.json", "runs.json"]


def test_a_write_that_git_has_undone_since_the_crash_stays_undone(graph):
    for step in range(1, 50):
        subprocess.run([sys.executable, "-c", CRASHING, str(step), *inference()], cwd=graph.root)
        if len(load(graph, "claims")) == 2:
            break
    graph.git("restore", "graph")
    assert [claim["id"] for claim in graph.ok("claims", "query", "api")["claims"]] == [FIRST]


@pytest.mark.parametrize("content", ["{", '{"version": 2, "entities": [], "claims": [], "runs": []}'])
def test_an_unfinished_write_that_cannot_be_read_is_reported(graph, content):
    graph.write({"graph/.pending.keep-coding-tmp": content})
    result = graph.cli("claims", "check")
    assert result.code == 4
    assert "unfinished write" in result.err


@pytest.mark.slow
def test_16_processes_store_800_claims_while_others_are_killed_and_a_reader_reads(graph):
    def start(count):
        command = [sys.executable, "-u", "-c", APPENDING, str(count), *inference()]
        return subprocess.Popen(command, cwd=graph.root, stdout=subprocess.PIPE, text=True)

    def survive(_):
        process = start(50)
        printed = process.communicate()[0]
        assert process.returncode == 0
        return printed

    def die(seed):
        process = start(10_000)
        printed = process.stdout.readline()
        time.sleep(random.Random(seed).random() / 20)
        process.kill()
        return printed + process.communicate()[0]

    with ThreadPoolExecutor(20) as pool:
        survivors, victims = pool.map(survive, range(16)), pool.map(die, range(12))
        for _ in range(10):
            assert graph.cli("claims", "check").code == 0
        finished, killed = ("".join(group).split() for group in (survivors, victims))
    stored = {claim["id"] for claim in graph.ok("claims", "query", "api")["claims"]} - {FIRST}
    assert len(set(finished) & stored) == 800
    assert {word for word in killed if word.startswith("claim_")} <= stored
