"""Find the repository, its branch and our state without starting Git. The fast path imports this."""

import os
import stat

from keepcoding.domain.errors import PrerequisiteError, UsageError
from keepcoding.system.files import close_to_others

DETACHED = "HEAD"


class Location:
    """One work tree. `git_dir` is its own; `common_dir` is shared by linked worktrees."""

    __slots__ = ("common_dir", "git_dir", "root")

    def __init__(self, root: str, git_dir: str, common_dir: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir

    @property
    def state_dir(self) -> str:
        override = os.environ.get("KEEP_CODING_STATE_DIR")
        return os.path.abspath(override) if override else os.path.join(self.common_dir, "keep-coding")

    @property
    def journal_path(self) -> str:
        return os.path.join(self.state_dir, "state.db")

    def branch(self) -> str:
        """Return the full name of the checked-out branch (`refs/heads/main`), or DETACHED."""
        head = _first_line(os.path.join(self.git_dir, "HEAD"))
        if head == "ref: refs/heads/.invalid":  # the reftable format keeps HEAD where only Git reads it
            from keepcoding.system.quick_git import git_output

            asked = git_output(self.root, "--git-dir", self.git_dir, "symbolic-ref", "-q", "HEAD")
            return (asked or "").strip() or DETACHED
        if head.startswith("ref: "):
            return head[5:]
        for rebase in ("rebase-merge", "rebase-apply"):
            rebased = _first_line(os.path.join(self.git_dir, rebase, "head-name"))
            if rebased.startswith("refs/"):
                return rebased
        return DETACHED


def find(directory: str) -> Location | None:
    """Return the work tree that holds `directory`, or None. Make its state folder private if it is not."""
    root = os.path.realpath(directory)
    if not os.path.isdir(root):
        return None
    while True:
        git_dir = os.path.join(root, ".git")
        if os.path.isfile(git_dir):
            git_dir = os.path.realpath(os.path.join(root, _first_line(git_dir).removeprefix("gitdir: ")))
        if os.path.isfile(os.path.join(git_dir, "HEAD")):
            common = _first_line(os.path.join(git_dir, "commondir"))
            location = Location(root, git_dir, os.path.realpath(os.path.join(git_dir, common)))
            # A policy in a folder that anyone could write to must be refused, so that permission stays visible.
            has_policy = os.path.exists(os.path.join(location.state_dir, "policy.json"))
            close_to_others(location.state_dir, keep=stat.S_IWOTH if has_policy else 0)
            return location
        parent = os.path.dirname(root)
        if parent == root:
            return None
        root = parent


def require(directory: str) -> Location:
    location = find(directory)
    if location is None:
        cause = "is not inside a Git repository" if os.path.isdir(directory) else "is not a folder"
        raise PrerequisiteError(
            "not-a-repository",
            f"{os.path.abspath(directory)} {cause}.",
            "Change to your repository, name it with -C DIR, or create one with `git init`.",
        )
    if os.path.isdir(location.state_dir) and os.stat(location.state_dir).st_mode & stat.S_ISVTX:
        raise UsageError(
            "invalid-setting",
            f"The state folder {location.state_dir} is shared with other users, so it cannot be made private.",
            "Set KEEP_CODING_STATE_DIR to a folder of its own.",
        )
    return location


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline()).rstrip("\r\n")
    except OSError:
        return ""
