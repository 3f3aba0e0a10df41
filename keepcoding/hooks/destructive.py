"""Find the user's unsaved work that a shell command would destroy."""

import os

from keepcoding.domain.text import counted, one_line
from keepcoding.hooks import patterns
from keepcoding.hooks.fence import inside
from keepcoding.hooks.json_parser import loads
from keepcoding.hooks.projects import BoundProject
from keepcoding.hooks.removals import EDITS, IGNORED, UNTRACKED, Removal
from keepcoding.system import idle_intervals
from keepcoding.system.quick_git import git_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STATUS = ("status", "--porcelain", "-z", "--no-renames", "-uall")
_KINDS = {"??": UNTRACKED, "!!": IGNORED}
_BASELINE = """
SELECT baseline FROM phases
WHERE project_id = :project AND baseline NOT NULL AND status NOT IN ('COMPLETED', 'SUPERSEDED')
  AND coalesce(worktree, '') = (SELECT max(worktree) FROM fences WHERE worktree IN ('', :root))
ORDER BY id IS :phase DESC LIMIT 1
"""


def refusal(removal: Removal, project: BoundProject) -> str | None:
    lost = _UserWork(project).lost_by(removal)
    if not lost:
        return None
    listed = one_line(", ".join(lost[:5]), 400) + (
        f" and {counted(len(lost) - 5, 'other')}" if lost[5:] else ""
    )
    return (
        f"Keep Coding: `{removal.command}` would destroy {listed}. That may be the user's work, and no commit "
        "holds it. To undo your own edits, name each file in the command. For anything else, ask the user."
    )


class _UserWork:
    def __init__(self, project: BoundProject) -> None:
        self._project = project
        self._root = project.location.root
        names = {"project": project.state.project_id, "phase": project.state.phase_id, "root": self._root}
        row = project.journal.execute(_BASELINE, names).fetchone()
        baseline: Any = loads(row[0]) if row else {}
        self._baseline: dict[str, Any] = baseline
        self._earlier = {*self._baseline.get("left_out", ()), *self._baseline.get("included", ())}

    def lost_by(self, removal: Removal) -> list[str]:
        return [
            *self._files(removal),
            *self._stashes(removal.stashes),
            *self._commits(removal),
            *self._in_worktree(removal.worktree),
        ]

    def _files(self, removal: Removal) -> list[str]:
        targets = removal.targets()
        if targets and any(inside(self._project.location.common_dir, each) is not None for each in targets):
            return ["the repository"]
        inner = [path for each in targets or () if (path := inside(each, self._root)) is not None]
        if not removal.kinds or (targets is not None and not inner):
            return []
        named = {inside(each, self._root) for each in removal.named}
        options = ["--ignored=matching"] if IGNORED in removal.kinds else []
        directory, pathspecs = (removal.directory, removal.pathspecs) if targets is None else (self._root, [])
        listing = git_output(directory, *_STATUS, *options, "--", *pathspecs) or ""
        lost = []
        for record in listing.split("\0")[:-1]:
            kind, path = _KINDS.get(record[:2], EDITS), record[3:]
            # Git lists an ignored folder as one entry, and the command may remove only a part of it.
            parts = [path] if targets is None else [part for each in inner if (part := _overlap(path, each))]
            if kind in removal.kinds:
                lost += [each for each in parts if self._is_users(each, kind, each in named)]
        return list(dict.fromkeys(lost))

    def _is_users(self, path: str, kind: str, is_named: bool) -> bool:
        file = os.path.join(self._root, path)
        if not os.path.lexists(file):  # undoing a deletion loses nothing
            return False
        if kind == IGNORED:
            return self._is_users_ignored(path)
        if path in self._earlier or self._changed_between_turns(path):
            return True
        if patterns.matches(self._project.state.scope_pattern, path, self._project.location.state_dir):
            return False
        # A change outside the scope could be anyone's. An agent that names the file claims it as its own.
        return not (is_named and (self._baseline or os.path.basename(path).startswith(("plan.", "amend"))))

    def _is_users_ignored(self, path: str) -> bool:
        from keepcoding.domain import paths

        spelled = path.rstrip("/") + "/" if os.path.isdir(os.path.join(self._root, path)) else path
        is_rebuilt = paths.is_cache(spelled) or paths.is_dependency(spelled) or paths.is_build_output(spelled)
        if is_rebuilt or os.path.isfile(os.path.join(self._root, path, "pyvenv.cfg")):
            return False
        if not self._baseline or path in self._baseline["ignored"] or spelled in self._baseline["ignored"]:
            return True
        in_old_folder = any(
            each.endswith("/") and path.startswith(each) for each in self._baseline["ignored"]
        )
        changed_ms = _changed_ns(os.path.join(self._root, path)) // 1_000_000
        is_old = in_old_folder and (spelled.endswith("/") or changed_ms <= self._baseline["taken_ms"])
        return is_old or self._changed_between_turns(path)

    def _changed_between_turns(self, path: str) -> bool:
        changed = _changed_ns(os.path.join(self._root, path))
        intervals = idle_intervals.closed_intervals(self._project.location)
        return any(each.start_ns <= changed < each.end_ns for each in intervals)

    def _in_worktree(self, folder: str) -> list[str]:
        """Return the uncommitted files of another worktree, unless that was made during the phase."""
        link = os.path.join(folder, ".git")
        if not (folder and os.path.isfile(link)):
            return []
        if self._baseline and _changed_ns(link) // 1_000_000 > self._baseline["taken_ms"]:
            return []
        return [
            os.path.join(folder, each[3:]) for each in (git_output(folder, *_STATUS) or "").split("\0")[:-1]
        ]

    def _stashes(self, wanted: list[str]) -> list[str]:
        """Return the named stashes that are older than the phase, or that hold the user's edits."""
        if not wanted:
            return []
        found = []
        for line in (git_output(self._root, "stash", "list", "--format=%gd %ct") or "").splitlines():
            name, seconds = line.split()
            if "*" in wanted or name in wanted:
                files = git_output(self._root, "stash", "show", "-u", "--name-only", "-z", name) or ""
                is_old = not self._baseline or int(seconds) <= self._baseline["taken_ms"] // 1000
                state, state_dir = self._project.state, self._project.location.state_dir
                if is_old or any(
                    path in self._earlier or not patterns.matches(state.scope_pattern, path, state_dir)
                    for path in files.split("\0")[:-1]
                ):
                    found.append(name)
        return found

    def _commits(self, removal: Removal) -> list[str]:
        """Return a description of the commits from before the phase that no branch or tag would reach."""
        before_phase = self._baseline.get("head") or "HEAD"
        tips, kept = list(removal.branches), []
        if removal.reset_to:
            branch = self._project.location.branch().removeprefix("refs/heads/")
            tips, kept = [before_phase], [removal.reset_to, f"--exclude={branch}"]
        if not tips:
            return []
        kept += [f"--exclude={name}" for name in removal.branches]
        others = ["--not", *kept, "--branches", "--tags", "--remotes", "--"]
        times = (git_output(removal.directory, "log", "--format=%ct", *tips, *others) or "").split()
        started = self._baseline["taken_ms"] // 1000 if self._baseline and removal.branches else float("inf")
        count = sum(int(seconds) <= started for seconds in times if seconds.isdigit())
        return [f"{counted(count, 'commit')} that no other branch has"] if count else []


def _overlap(one: str, other: str) -> str | None:
    """Return the inner of two paths if one contains the other. The root is the empty path."""
    first, second = (f"{each.rstrip('/')}/".lstrip("/") for each in (one, other))
    return one if first.startswith(second) else other if second.startswith(first) else None


def _changed_ns(path: str) -> int:
    facts = os.lstat(path)
    return max(facts.st_mtime_ns, facts.st_ctime_ns)
