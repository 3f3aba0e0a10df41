"""Read and write the policy. It lives outside the work tree, in a file that only the operator can change."""

import json
import os
import shlex
import stat
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from keepcoding.domain.attestation import PolicySource
from keepcoding.domain.errors import OperationalError, PrerequisiteError, RefusedError
from keepcoding.domain.policy import POLICY_VERSION, Policy
from keepcoding.git.repository import Repository
from keepcoding.system.documents.reader import parse_document, read_text
from keepcoding.system.files import write_atomically
from keepcoding.system.locks import FileLock

PATH_VARIABLE = "KEEP_CODING_EXECUTION_POLICY_PATH"
MAX_BYTES = 1024 * 1024


class LoadedPolicy(NamedTuple):
    policy: Policy
    source: PolicySource
    path: Path  # where it is, or would be


def load_policy(repo: Repository) -> LoadedPolicy:
    """Load the policy. If one exists but cannot be trusted, raise instead of falling back to the default."""
    path, source = _locate(repo)
    if source == "repository" and not os.path.lexists(path):
        return LoadedPolicy(Policy(), "default", path)
    return LoadedPolicy(_validate(_read(repo, path), path), source, path)


def change_policy(repo: Repository, change: Callable[[Policy], Policy]) -> tuple[Path, bool]:
    """Apply `change` to the policy and store it. Return its path, and whether anything changed.

    Fields that were never set keep following the defaults.
    """
    lock = FileLock(repo.state_dir / "policy.lock")
    if not lock.acquire(wait_seconds=10):
        raise OperationalError("policy-busy", "Another process is changing the policy.", "Try again.")
    try:
        policy, _, path = load_policy(repo)
        document = {"version": POLICY_VERSION, **change(policy).model_dump(mode="json", exclude_unset=True)}
        changed = Policy.parse(document, "policy").digest != policy.digest
        if changed:
            _require_outside_work_tree(repo, path)
            content = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
            write_atomically(path.resolve(), content.encode(), mode=None if path.exists() else 0o600)
        return path, changed
    finally:
        lock.release()


def _locate(repo: Repository) -> tuple[Path, PolicySource]:
    named = os.environ.get(PATH_VARIABLE, "").strip()
    if not named:
        return repo.state_dir / "policy.json", "repository"
    path = Path(os.path.expanduser(named))
    if not path.is_absolute():
        raise RefusedError(
            "unsafe-policy",
            f"{PATH_VARIABLE} is `{named}`, which is not an absolute path.",
            "The operator sets it to the policy file's absolute path, outside the work tree.",
        )
    return path, "environment"


def _read(repo: Repository, path: Path) -> Any:
    if not path.is_file():
        raise PrerequisiteError(
            "missing-policy",
            f"The policy {path} {'is not a file' if path.exists() else 'does not exist'}.",
            f"The operator puts the policy there, or corrects {PATH_VARIABLE}.",
        )
    _require_outside_work_tree(repo, path)
    _require_private(path)
    try:
        return parse_document(read_text(path, "policy", MAX_BYTES), "policy", ".json")
    except RefusedError as error:
        raise RefusedError("invalid-policy", error.message, _how_to_fix(path)) from None


def _validate(document: Any, path: Path) -> Policy:
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > POLICY_VERSION:
        raise RefusedError(
            "invalid-policy",
            f"The policy {path} has version {version}, and this Keep Coding reads version {POLICY_VERSION}.",
            "Upgrade Keep Coding.",
        )
    return Policy.parse(document, "policy", _how_to_fix(path))


def _how_to_fix(path: Path) -> str:
    return f"Nothing runs until the operator corrects {path}."


def _require_outside_work_tree(repo: Repository, path: Path) -> None:
    for place in (path.resolve(), path.parent.resolve() / path.name):
        if place.is_relative_to(repo.root) and not place.is_relative_to(repo.common_dir):
            raise RefusedError(
                "unsafe-policy",
                f"The policy {path} is inside the work tree, where an agent could change it.",
                f"The operator moves it out of {repo.root}, and names it in {PATH_VARIABLE}.",
            )


def _require_private(path: Path) -> None:
    if sys.platform == "win32":
        return
    for place in (path.resolve(), path.resolve().parent):
        status = place.stat()
        # Many systems give each user a group of their own, and make new files writable by it.
        shared_group = status.st_mode & stat.S_IWGRP and status.st_gid != os.getegid()
        sticky_folder = place.is_dir() and status.st_mode & stat.S_ISVTX
        if (status.st_mode & stat.S_IWOTH or shared_group) and not sticky_folder:
            whose = "world-writable" if status.st_mode & stat.S_IWOTH else "writable by another group"
            what = "The policy's folder" if place.is_dir() else "The policy"
            raise RefusedError(
                "unsafe-policy",
                f"{what} {place} is {whose} (mode {stat.S_IMODE(status.st_mode):o}), so it cannot be trusted.",
                f"The operator checks what the policy says, then runs: chmod go-w {shlex.quote(str(place))}",
            )
    if path.stat().st_uid not in (0, os.geteuid()):
        raise RefusedError(
            "unsafe-policy",
            f"The policy {path} belongs to another user, so it cannot be trusted.",
            "The operator replaces it with a copy of their own.",
        )
