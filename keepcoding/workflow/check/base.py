"""Find the commit at which a branch left the branch that it is meant for."""

import os
import re
from typing import NamedTuple

from keepcoding.domain.errors import PrerequisiteError
from keepcoding.domain.text import one_line
from keepcoding.git.repository import Repository

_USUAL_NAMES = ("main", "master", "trunk", "develop")
_TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")


class Base(NamedTuple):
    name: str  # of the branch, or as the user gave it
    tip: str
    commit: str  # the newest that both it and HEAD hold


def find_base(repo: Repository, wanted: str | None) -> Base:
    if repo.head() is None:
        raise PrerequisiteError(
            "no-base",
            "The repository has no commit to compare with.",
            "Commit something, and check later work.",
        )
    remotes = repo.text("remote").split()
    branch = repo.location.branch().removeprefix("refs/heads/")
    if wanted is not None:
        names = [wanted] if repo.resolve(wanted) else [f"{remote}/{wanted}" for remote in remotes]
    elif wanted := next(filter(None, map(os.environ.get, _TARGET_VARIABLES)), None):
        names = [*_merged_into(repo), *_versions_of(wanted, remotes, branch, repo)]
    else:
        wanted = default_branch(repo, remotes, branch)
        names = _versions_of(wanted, remotes, branch, repo) if wanted else []
    tips = {name: tip for name in names if (tip := repo.resolve(f"{name}^{{commit}}"))}
    newest: Base | None = None
    for name, tip in tips.items():  # The local branch may be ahead of a remote's, or behind it.
        commit = repo.attempt("merge-base", "HEAD", tip).stdout.decode().strip()
        if commit and not (newest and repo.is_ancestor(commit, newest.commit)):
            newest = Base(re.sub(r"^refs/(heads|remotes)/", "", name), tip, commit)
    if newest is None:
        raise _no_base(repo, wanted, exists=bool(tips))
    return newest


def _merged_into(repo: Repository) -> list[str]:
    """GitHub checks out a pull request as a merge, whose first parent is the base."""
    is_pull_request = re.fullmatch(r"refs/pull/\d+/merge", os.environ.get("GITHUB_REF", ""))
    is_that_merge = os.environ.get("GITHUB_SHA") == repo.head() and repo.resolve("HEAD^2")
    return ["HEAD^1"] if is_pull_request and is_that_merge else []


def _versions_of(name: str, remotes: list[str], branch: str, repo: Repository) -> list[str]:
    """On the branch itself, the work to check is what has not been pushed, or else not committed."""
    pushed = list(filter(repo.resolve, (f"refs/remotes/{remote}/{name}" for remote in remotes)))
    return pushed if pushed and name == branch else [*pushed, f"refs/heads/{name}"]


def default_branch(repo: Repository, remotes: list[str], branch: str) -> str | None:
    listed = repo.text("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    refs = dict(line.split(" ") for line in listed.split("\n") if line)
    prefixes = [f"refs/remotes/{remote}/" for remote in sorted(remotes, key=lambda each: each != "origin")]
    declared = [target.removeprefix(each) for each in prefixes if (target := refs.get(f"{each}HEAD"))]
    usual = [*_USUAL_NAMES, repo.config("init.defaultbranch") or ""]
    # A clone's HEAD may only say which branch was checked out where it was cloned from.
    trusted = [name for name in declared if name != branch or name in usual]
    local = [ref.removeprefix("refs/heads/") for ref in refs if ref.startswith("refs/heads/")]
    is_whole = not _is_shallow(repo) and all(
        "*" in (repo.config(f"remote.{each}.fetch") or "*") for each in remotes
    )
    last_resort = (declared or (local if len(refs) == 1 else [])) if is_whole else []
    names = (*trusted, *usual, *last_resort)
    return next(
        (name for name in names if any(each + name in refs for each in (*prefixes, "refs/heads/"))), None
    )


def _is_shallow(repo: Repository) -> bool:
    return repo.text("rev-parse", "--is-shallow-repository") == "true"


def _no_base(repo: Repository, name: str | None, *, exists: bool) -> PrerequisiteError:
    shown = f"`{one_line(name)}`" if name is not None else "the default branch"
    if _is_shallow(repo):
        return PrerequisiteError(
            "shallow-clone",
            f"This is a shallow clone, and it lacks the commit at which HEAD left {shown}.",
            "Run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`. "
            "In GitHub Actions, give actions/checkout `fetch-depth: 0`.",
        )
    message = f"HEAD has no commit in common with {shown}." if exists else f"No commit was found for {shown}."
    return PrerequisiteError(
        "no-base", message, "Fetch the base branch if it is missing, and name it with `--base REV`."
    )
