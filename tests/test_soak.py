"""Eight writers at once, and then `run`, SIGKILLed with their whole process group at random moments.

Seeded; KEEP_CODING_SOAK_KILLS sets the length, and `scripts/soak` runs the long version.
"""

import itertools
import os
import random
from pathlib import Path

import pytest

from tests.crashing import begin, copy_of, outcome
from tests.projects import claims, phase, planned, receipts
from tests.support import Repo

KILLS = int(os.environ.get("KEEP_CODING_SOAK_KILLS", "20"))
PHASES = ["aa", "bb", "cc"]


def race(jobs, rng):
    """Run them all at once. Moments are counted in effects, so that a slow machine kills as late as a fast one."""
    running = {}
    for name, (repo, arguments) in jobs.items():
        committing = "commit-tree" if arguments[0] == "checkpoint" and rng.random() < 0.6 else None
        effects = 35 if arguments[0] == "checkpoint" else 8
        running[name] = begin(
            repo, arguments, rng.randrange(effects), committing, delay=rng.uniform(0, 0.004)
        )
    return {name: outcome(child) for name, child in running.items()}


def one_project(template, folder, rng):
    """Returns how many kills it took."""
    repo, other = copy_of(template, folder / "repo"), Repo.create(folder / "other")
    for each in repo.ok("parallel", *PHASES[1:])["worktrees"]:
        Repo(Path(each["path"])).write({f"{each['phase']}/work.txt": each["phase"]})
    repo.ok("start", PHASES[0])
    repo.write({"aa/work.txt": "aa"})
    unlanded, acknowledged, kills = set(PHASES), set(), 0
    for round_ in range(6):
        words = [f"word-{round_}-{number}" for number in range(7 - len(unlanded))]
        jobs = {name: (repo, ["checkpoint", name, "-m", name]) for name in unlanded} | {
            "init": (other, ["init"])
        }
        for word in words[::2]:
            jobs[word] = (
                repo,
                f"claims infer --subject soak --predicate says --object {word} --basis x".split(),
            )
        for word in words[1::2]:
            jobs[word] = (repo, ["decide", word, "--rationale", "x"])
        outcomes = race(jobs, rng)
        assert set(outcomes.values()) <= {None, 0, 1}, outcomes
        kills += list(outcomes.values()).count(None)
        acknowledged |= {word for word in words if outcomes[word] == 0}
        completed = {each["id"] for each in repo.ok("status")["phases"] if each["status"] == "COMPLETED"}
        assert {name for name in unlanded if outcomes[name] == 0} <= completed
        unlanded -= completed

    for name in unlanded:
        repo.ok("checkpoint", name, "-m", name)
    repo.ok("complete")
    assert [repo.git("show", f"HEAD:{name}/work.txt") for name in PHASES] == PHASES
    assert (repo.git("rev-list", "--count", "HEAD"), len(receipts(repo))) == ("5", 4)
    assert repo.git("status", "--porcelain") == ""
    stored = {each["object"] for each in claims(repo)}
    assert acknowledged <= stored
    assert (repo.cli("claims", "doctor").code, repo.ok("verify")["passed"]) == (0, True)
    assert [
        each for each in repo.ok("doctor")["checks"] if each["outcome"] != "ok" and each["name"] != "hosts"
    ] == []
    other.ok("init", stdin="Another job")
    assert len(other.ok("log", "--all")["events"]) == 1
    return kills


def one_run(template, folder, rng):
    """Kill `run`, with another writer beside it, until it gets through. Returns how many kills it took."""
    repo = copy_of(template, folder / "run")
    agent = "sh -c 'mkdir -p $KEEP_CODING_PHASE; echo $KEEP_CODING_PHASE > $KEEP_CODING_PHASE/work.txt'"
    arguments, acknowledged, kills = ["run", "--agent", agent, "--jobs", rng.choice([1, 2])], set(), 0
    for round_ in range(8):
        word = f"word-{round_}"
        running = begin(repo, arguments, rng.randrange(rng.choice([20, 150])), delay=rng.uniform(0, 0.004))
        if outcome(begin(repo, ["decide", word, "--rationale", "x"], rng.randrange(8))) == 0:
            acknowledged.add(word)
        exit_code = outcome(running)
        assert exit_code in (None, 0)
        kills += exit_code is None
    status = repo.ok(*arguments)
    assert [each["attempts"] for each in status["phases"]] == [0, 0, 0]
    assert [repo.git("show", f"HEAD:{name}/work.txt") for name in PHASES] == PHASES
    assert (repo.git("rev-list", "--count", "HEAD"), repo.git("rev-list", "--count", "main")) == ("5", "1")
    assert acknowledged <= {each.get("title") for each in repo.ok("log")["events"]}
    assert (repo.git("status", "--porcelain"), repo.ok("verify")["passed"]) == ("", True)
    return kills


@pytest.mark.slow
def test_nothing_acknowledged_is_lost_and_no_commit_is_doubled(shop, tmp_path):
    planned(shop, *(phase(name, allowedScope=[f"{name}/**"], parallelSafe=True) for name in PHASES))
    kills = 0
    for seed in itertools.count():
        kills += one_project(shop, tmp_path / f"seed-{seed}", random.Random(seed))
        kills += one_run(shop, tmp_path / f"seed-{seed}", random.Random(seed))
        if kills >= KILLS:
            break
    print(f"{kills} kills over {seed + 1} projects")
