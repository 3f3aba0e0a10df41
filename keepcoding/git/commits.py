"""Move a branch and bring the user's index along, as `git commit` would, but for chosen paths only."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from keepcoding.domain.errors import OperationalError, PrerequisiteError, RefusedError
from keepcoding.git.repository import Entry, Repository
from keepcoding.git.snapshots import private_index
from keepcoding.system.files import remove_if_present, write_atomically

_INDEX_WAIT_SECONDS = 2.0
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def require_no_merge(repo: Repository) -> None:
    for marker, verb in _UNFINISHED.items():
        is_in_reftable = marker.endswith("_HEAD") and repo.config("extensions.refstorage") == "reftable"
        if (repo.git_dir / marker).exists() or (is_in_reftable and repo.resolve(marker)):
            raise RefusedError(
                "git-busy",
                f"A {verb} is in progress.",
                f"Finish it, or run `git {verb} --abort`; then try again.",
            )


def require_ready_to_commit(repo: Repository) -> None:
    require_no_merge(repo)
    has_email = os.environ.get("GIT_AUTHOR_EMAIL") or os.environ.get("EMAIL")
    configured = has_email or repo.config("user.email") or repo.config("author.email")
    if not configured or repo.attempt("var", "GIT_COMMITTER_IDENT").returncode != 0:
        raise PrerequisiteError(
            "no-git-identity",
            "Git does not know who is committing: user.email or user.name is not set.",
            'Run `git config user.name "NAME"` and `git config user.email ADDRESS`, then try again.',
        )
    for _ in _while_waiting(repo):
        if not index_lock(repo).exists():
            return


def create_commit(repo: Repository, tree: str, parent: str | None, message: str) -> str:
    signing = ["-S"] if repo.enabled("commit.gpgsign") else []
    return repo.text(
        "commit-tree", *signing, *(["-p", parent] if parent else []), tree, stdin=message.encode()
    )


def index_lock(repo: Repository) -> Path:
    return repo.git_dir / "index.lock"


@contextmanager
def holding_index(repo: Repository, token: str) -> Iterator[None]:
    """Take Git's own lock on the index. It holds `token` from its first moment, which proves it ours after a crash."""
    drop_our_index_lock(repo, token)
    draft = repo.git_dir / f"{token}.lock-draft"
    draft.write_text(token)
    try:
        for _ in _while_waiting(repo):
            with suppress(FileExistsError):
                _create_exclusively(draft, index_lock(repo))
                break
        yield
    finally:
        drop_our_index_lock(repo, token)


def drop_our_index_lock(repo: Repository, token: str) -> None:
    with suppress(FileNotFoundError):
        if index_lock(repo).stat().st_size == len(token) and index_lock(repo).read_bytes() == token.encode():
            index_lock(repo).unlink()
    remove_if_present(repo.git_dir / f"{token}.lock-draft")


def update_index(repo: Repository, entries: Mapping[str, Entry | None]) -> None:
    """The caller must be inside `holding_index`. Whatever else is staged stays staged."""
    real = repo.git_dir / "index"
    with private_index(repo) as index:
        index.copy_real_index()
        index.put(entries)
        index.git("update-index", "-q", "--unmerged", "--ignore-missing", "--ignore-submodules", "--refresh")
        written = index.path.stat()
        write_atomically(real, index.path.read_bytes())
    os.utime(real, ns=(written.st_atime_ns, written.st_mtime_ns))  # Git compares it with each file's time


def _create_exclusively(draft: Path, lock: Path) -> None:
    try:
        os.link(draft, lock)
    except FileExistsError:
        raise
    except OSError:  # a file system with no hard links
        with lock.open("xb") as file:
            file.write(draft.read_bytes())


def _while_waiting(repo: Repository) -> Iterator[None]:
    """An editor's background `git status` holds the lock for a moment, so give it time."""
    deadline = time.monotonic() + _INDEX_WAIT_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.05)
    raise OperationalError(
        "index-locked",
        f"{index_lock(repo)} exists: another Git process is running, or one crashed.",
        "If no Git process is running, delete that file; then try again.",
    )
