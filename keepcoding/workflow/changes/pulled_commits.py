"""Tell what a pull or a merge brought from what was committed here since `start`.

History alone cannot: a fast-forward looks just like local commits. HEAD's reflog can. Where it is missing,
nothing counts as arrived, so the gates judge too much and never too little.
"""

import os
import re
from typing import NamedTuple

from keepcoding.domain.records import Baseline
from keepcoding.git.repository import Repository

REFLOG_PREFIX = "keep-coding:"

_REFLOG = ("log", "--walk-reflogs", "-z", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
_REPLAYS = re.compile(r"(rebase|pull)[^:]* \((pick|continue)\):")
_MAKES_NO_COMMIT = re.compile(
    rf"{REFLOG_PREFIX}|checkout:|reset:|Branch:|(pull|merge)[^:]*: (Fast-forward|Merge made)|initial pull"
    r"|(rebase|pull)[^:]* \((start|finish|abort)\):|rebase[^:]*: fast-forward"
)


class SinceStart(NamedTuple):
    arrived_paths: set[str]  # changed by others' commits, and by none made here
    own_commits: list[str]


class Commit(NamedTuple):
    id: str
    email: str
    identity: str  # the author's time and the subject, which a rebase keeps
    paths: list[str]


def reflog_mark(repo: Repository) -> str:
    return next(iter(_reflog(repo, "-1")), "")


def reflog_mark_of(repo: Repository, commit: str) -> str | None:
    """Return the reflog entry with which a checkpoint's commit landed."""
    return next(
        (entry for entry in _reflog(repo) if entry.startswith(commit) and REFLOG_PREFIX in entry), None
    )


def since_start(repo: Repository, baseline: Baseline, head: str | None) -> SinceStart:
    if head is None or head == baseline.head:
        return SinceStart(set(), [])
    entries, commits = _reflog(repo), commits_between(repo, head, baseline.head)
    made_here = {commit.id for commit in commits}
    if entries and (not baseline.reflog_mark or baseline.reflog_mark in entries):
        since = entries[: entries.index(baseline.reflog_mark)] if baseline.reflog_mark else entries
        made_here = _made_here(repo, since[::-1], commits, commits_between(repo, baseline.head, head))
    own = {
        commit.id: set(commit.paths).difference(baseline.user_commits.get(commit.identity, ()))
        for commit in commits
        if commit.id in made_here
    }
    arrived = {path for commit in commits for path in commit.paths}.difference(*own.values())
    return SinceStart(arrived, sorted(commit for commit, paths in own.items() if paths))


def _made_here(
    repo: Repository, entries: list[str], commits: list[Commit], dropped: list[Commit]
) -> set[str]:
    by_id = {commit.id: commit for commit in commits}
    from_before_start = {commit.identity for commit in dropped}
    branch = repo.location.branch().removeprefix("refs/heads/")
    on_our_branch = True
    made = set()
    for entry in entries:
        commit_id, _, action = (entry + " ").split(" ", 2)
        if action.startswith("checkout:"):
            on_our_branch = action.split()[-1] == branch
        commit = by_id.get(commit_id)
        if commit is None or _MAKES_NO_COMMIT.match(action):
            continue
        replayed = _REPLAYS.match(action) and commit.identity in from_before_start
        someone_elses = not on_our_branch and commit.email != repo.config("user.email")
        if not (replayed or someone_elses):
            made.add(commit_id)
    return made


def _reflog(repo: Repository, *options: str) -> list[str]:
    return os.fsdecode(repo.attempt(*_REFLOG, *options, "HEAD", "--").stdout).split("\0")[:-1]


def commits_between(repo: Repository, tip: str | None, without: str | None) -> list[Commit]:
    """Return the commits of `without..tip`. A merge lists only the paths that differ from all its parents."""
    if tip is None or tip == without:
        return []
    listing = ("-z", "-c", "--root", "--name-only", "--no-renames", "--no-show-signature", "--no-color")
    output = repo.text(
        "log", *listing, "--format=%x01%H %ae %at %s", tip, *([f"^{without}"] if without else []), "--"
    )
    commits = []
    for record in ("\0" + output).split("\0\x01")[1:]:
        header, *paths = record.split("\0")
        commit_id, email, identity = header.split(" ", 2)
        commits.append(
            Commit(commit_id, email, identity, [path.removeprefix("\n") for path in paths if path.strip()])
        )
    return commits
