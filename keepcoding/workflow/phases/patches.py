"""Apply an agent's unified diff inside the fence: all of it, or none."""

import re
from contextlib import closing

from keepcoding.briefing import reader
from keepcoding.domain.errors import KeepCodingError, RefusedError
from keepcoding.domain.hook_settings import HOOK_SETTINGS
from keepcoding.domain.text import one_line
from keepcoding.git.repository import SUBMODULE_MODE, SYMLINK_MODE, Change, Repository
from keepcoding.git.snapshots import private_index, snapshot
from keepcoding.workflow.phases.file_tools import is_hidden

MAX_PATCH_BYTES = 256 * 1024


def apply_in_phase(repo: Repository, phase_id: str, patch: str) -> list[str]:
    """Return the paths that changed."""
    data = (patch.lstrip("\ufeff").removesuffix("\n") + "\n").encode(errors="replace")
    if len(data) > MAX_PATCH_BYTES + 1:
        message = f"The patch is larger than the limit of {MAX_PATCH_BYTES:,} bytes."
        raise RefusedError("too-large", message, "Send it in parts.")
    view = _running(repo, phase_id)
    options, changes = _rehearse(repo, data)
    for change in changes:
        _check(change, view)
    applied = repo.attempt("apply", *options, stdin=data)
    if applied.returncode != 0:
        raise _does_not_apply(applied.stderr)
    return [change.path for change in changes]


def _running(repo: Repository, phase_id: str) -> reader.ProjectView:
    journal = reader.connect(repo.location)
    if journal is None:
        raise reader.no_project(repo.location, [])
    with closing(journal):
        view = reader.current_project(journal, repo.location)
    if view is None:
        raise reader.no_project(repo.location, [])
    if view.phase_id != phase_id or view.paused:
        message = f"Phase `{one_line(phase_id)}` is not running in this work tree."
        raise RefusedError("phase-not-running", message, view.next_step)
    return view


def _rehearse(repo: Repository, patch: bytes) -> tuple[list[str], list[Change]]:
    """Let Git apply it to a copy: only Git knows for certain which paths a patch names."""
    before = snapshot(repo)
    with private_index(repo) as index:
        index.git("read-tree", before)
        # Models often miscount a hunk's lines, which --recount forgives.
        for options in (["--whitespace=nowarn"], ["--whitespace=nowarn", "--recount"]):
            environment = {"GIT_INDEX_FILE": str(index.path)}
            tried = repo.attempt("apply", "--cached", *options, stdin=patch, env=environment)
            if tried.returncode == 0:
                return options, repo.changes(before, index.git("write-tree"))
    raise _does_not_apply(tried.stderr)


def _check(change: Change, view: reader.ProjectView) -> None:
    path = one_line(change.path)
    if is_hidden(change.path) or change.path.lower() in HOOK_SETTINGS:
        message = f"`{path}` is not an agent's to edit. Nothing was changed."
        raise RefusedError("path-not-allowed", message, "Leave it out of the patch.")
    if any(entry and entry.mode in (SYMLINK_MODE, SUBMODULE_MODE) for entry in (change.old, change.new)):
        message = f"`{path}` is a link or a submodule. Nothing was changed."
        raise RefusedError("path-not-allowed", message, "Patch ordinary files only.")
    if not re.match(view.pattern, change.path):
        message = f"`{path}` is outside the fence. Nothing was changed."
        raise RefusedError("out-of-scope", message, view.refusal)


def _does_not_apply(stderr: bytes) -> KeepCodingError:
    return RefusedError(
        "patch-failed",
        f"The patch does not apply: {one_line(stderr.decode(errors='replace'), 600)}",
        "Send a unified diff against the files as they are now, with paths like a/src/x.py and b/src/x.py.",
    )
