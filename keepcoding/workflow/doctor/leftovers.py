"""Find what a crash, a full disk or a move left behind, and give the command that removes each thing."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.health import Check
from keepcoding.domain.receipt import WORKTREES_FOLDER
from keepcoding.domain.records import PhaseState
from keepcoding.domain.text import counted
from keepcoding.git import commits
from keepcoding.git.repository import Repository
from keepcoding.git.saved import SAVED, Saved, full_revision
from keepcoding.store.failures import DAMAGED_SUFFIX
from keepcoding.system import scratch
from keepcoding.system.files import LEFTOVER_SUFFIX
from keepcoding.workflow.changes import baselines, worktrees

# The claim graph's next writer finishes the write that this holds.
_UNFINISHED_CLAIMS = f".pending{LEFTOVER_SUFFIX}"


def on_disk(repo: Repository) -> Iterator[Check]:
    for lock in _git_locks(repo):
        hint = f"If no Git process is running, run `{_command('rm', lock)}`."
        yield Check.warning("git", f"{lock} is a lock that Git holds, or left behind.", hint)
    for path in _unfinished_writes(repo):
        hint = f"If no other Keep Coding command is running, run `{_command('rm', '-r', path)}`."
        yield Check.warning("files", f"{path} is the draft of a write that never finished.", hint)
    if cleared := scratch.clear_abandoned():
        message = (
            f"Cleared {counted(len(cleared), 'temporary folder')} of killed commands, such as {cleared[0]}."
        )
        yield Check.ok("files", message)
    journal = Path(repo.location.journal_path).name
    for pattern, what in (
        (f"{journal}.before-*", "the journal from before a migration"),
        (f"{journal}{DAMAGED_SUFFIX}", "a damaged journal that was moved aside"),
    ):
        for path in sorted(repo.state_dir.glob(pattern)):
            hint = f"Nothing reads it. To free the space, run `{_command('rm', path)}`."
            yield Check.ok("files", f"{path} is {what}.", hint)


def of_phases(repo: Repository, open_phases: list[PhaseState]) -> Iterator[Check]:
    yield from _refs(repo, open_phases)
    yield from _worktrees(repo, [phase for phase in open_phases if phase.worktree])


def _git_locks(repo: Repository) -> list[Path]:
    """List Git's lock files, except ours and the index lock, which another check reports."""
    patterns = ("*.lock", "refs/**/*.lock", "logs/**/*.lock", "reftable/*.lock", "worktrees/*/*.lock")
    found = (lock for pattern in patterns for lock in repo.common_dir.glob(pattern))
    return sorted(
        lock
        for lock in found
        if lock != commits.index_lock(repo) and not lock.name.startswith("keep-coding-")
    )


def _unfinished_writes(repo: Repository) -> list[Path]:
    name = f"*{LEFTOVER_SUFFIX}"
    untracked = repo.fields("ls-files", "-z", "--others", "--", name, env={"GIT_LITERAL_PATHSPECS": "0"})
    found = {
        *(repo.root / path for path in untracked),
        *repo.root.glob(name),
        *repo.git_dir.glob(name),
        *repo.git_dir.glob("keep-coding-*.lock-draft"),
        *repo.common_dir.glob(f"hooks/{name}"),
        *repo.state_dir.glob(f"**/{name}"),
    }
    return sorted(path for path in found if path.name != _UNFINISHED_CLAIMS)


def _refs(repo: Repository, open_phases: list[PhaseState]) -> Iterator[Check]:
    needed = {baselines.pin_name(phase.project_id, phase.id) for phase in open_phases}
    refs = repo.text("for-each-ref", "--format=%(refname)", "refs/keep-coding/").splitlines()
    for ref in (each for each in refs if each.startswith(baselines.PINS) and each not in needed):
        message = (
            f"{ref} pins a baseline that no phase needs. It holds the files as they were at that `start`."
        )
        yield Check.warning("refs", message, f"Run `{_command('git', 'update-ref', '-d', ref)}`.")
    if saved := [ref for ref in refs if ref.startswith(SAVED)]:
        latest = Saved(saved[-1], full_revision(repo, saved[-1]))
        message = f"{counted(len(saved), 'ref')} under {SAVED} keep discarded work, such as {latest}."
        hint = "`git log -1 REF` names the commit with its untracked files, and `git update-ref -d REF` deletes it."
        yield Check.ok("refs", message, hint)


def _worktrees(repo: Repository, running: list[PhaseState]) -> Iterator[Check]:
    for phase in running:
        try:
            worktrees.require_worktree(phase)
        except KeepCodingError as error:
            yield Check.warning("worktrees", error.message, error.hint)

    in_use = {Path(phase.worktree or "").name for phase in running}
    for path in sorted((repo.root / WORKTREES_FOLDER).glob("*")):
        if path.is_dir() and path.name not in in_use:
            known_to_git = worktrees.is_work_tree_of(repo, path)
            removal = ("git", "worktree", "remove", "--force", "--force") if known_to_git else ("rm", "-rf")
            hint = f"Take what you need from it, then run `{_command(*removal, path)}`."
            yield Check.warning("worktrees", f"{path} was kept, as it may hold unsaved work.", hint)

    # `git worktree prune` would also drop the user's own, such as one on a disk that is not mounted.
    for pointer in sorted(repo.common_dir.glob("worktrees/*/gitdir")):
        path = (pointer.parent / os.fsdecode(pointer.read_bytes()).strip()).resolve().parent
        is_orphan = path.parent.match(WORKTREES_FOLDER) and path.name not in in_use
        if is_orphan and not worktrees.is_work_tree_of(repo, path):
            message = f"Git still lists {path}, which is no longer a worktree of this repository."
            yield Check.warning("worktrees", message, f"Run `{_command('rm', '-rf', pointer.parent)}`.")


def _command(*words: str | Path) -> str:
    return shlex.join(map(str, words))
