"""Read the projections with `sqlite3` alone. Imported on the fast path."""

import _sqlite3 as sqlite3  # the same module, less its imports of datetime and collections
import os

from keepcoding.domain import budget_text
from keepcoding.domain.errors import KeepCodingError, PrerequisiteError, RefusedError
from keepcoding.domain.text import one_line, storable
from keepcoding.system.locations import DETACHED, Location

SCHEMA_REVISION = "0002"


class ProjectView:
    """The state of the project that a work tree belongs to, and the fence that applies in that work tree."""

    # In the order of the columns of `_QUERY`.
    project_id: str
    status: str
    active_phase: str | None
    next_step: str
    first_sequence: int
    sequence: int
    paused: bool
    finished: bool  # completed or abandoned
    agent_can_work: bool  # false when finished, blocked, paused or waiting for the user
    checkpointing: bool  # a checkpoint is running, or died and has not been recovered
    token_limit: int | None
    deadline_ms: int | None  # when the running clock passes the budget
    phase_id: str | None  # the phase that may edit this work tree; None between phases
    pattern: str  # for `re.match`: the paths from the root that may be written now
    scope_pattern: str  # the same, for the phase's scope alone, before a correction narrows it
    refusal: str  # what to tell an agent that writes elsewhere
    phase_token_limit: int | None
    phase_deadline_ms: int | None

    def __init__(self, row: tuple[object, ...]) -> None:
        for name, value in zip(ProjectView.__annotations__, row, strict=True):
            setattr(self, name, value)


_QUERY = """
SELECT s.project_id, status, active_phase, next_step, first_sequence, sequence, paused, finished,
       agent_can_work, checkpointing, s.token_limit, s.deadline_ms,
       phase_id, pattern, scope_pattern, refusal, f.token_limit, f.deadline_ms
FROM standings s JOIN fences f USING (project_id)
"""
_OF_WORK_TREE = """
WHERE f.worktree = :root OR (f.worktree = '' AND s.branch = :branch)
ORDER BY f.worktree DESC, finished, first_sequence DESC LIMIT 1
"""


def binding(location: Location) -> str:
    """Return the key that ties a project to this work tree: its branch, or its name if HEAD is detached."""
    branch = location.branch()
    if branch != DETACHED:
        return storable(branch)
    return storable(
        "HEAD@" + ("" if location.git_dir == location.common_dir else os.path.basename(location.git_dir))
    )


def connect(location: Location, *, wait_seconds: float = 5) -> sqlite3.Connection | None:
    """Open the journal in autocommit mode, or return None where there is none. Raises `sqlite3.Error`."""
    path = location.journal_path
    if not os.path.exists(path):
        return None
    mode = "mode=rw"
    if not (os.access(path, os.W_OK) and os.access(location.state_dir, os.W_OK)):
        # Without a write-ahead log the file is complete, and SQLite could not create the log's index here.
        mode = "mode=ro" if os.path.exists(path + "-wal") else "immutable=1"
    return open_file(path, mode, wait_seconds)


def open_file(path: str, mode: str, wait_seconds: float) -> sqlite3.Connection:
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
    return sqlite3.connect(f"file:{escaped}?{mode}", uri=True, timeout=wait_seconds, isolation_level=None)


def revision(connection: sqlite3.Connection) -> str | None:
    """Return the journal's schema revision, or None if it has no schema yet."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
        return None
    row = connection.execute("SELECT version_num FROM alembic_version").fetchone()
    return str(row[0]) if row else None


def current_project(connection: sqlite3.Connection, location: Location) -> ProjectView | None:
    row = connection.execute(
        _QUERY + _OF_WORK_TREE, {"root": storable(location.root), "branch": binding(location)}
    ).fetchone()
    return ProjectView(row) if row else None


def project_named(connection: sqlite3.Connection, project_id: str) -> ProjectView | None:
    query = _QUERY + "WHERE f.worktree = '' AND s.project_id = ?"
    row = connection.execute(query, (storable(project_id),)).fetchone()
    return ProjectView(row) if row else None


def lease_path(location: Location, project_id: str) -> str:
    return os.path.join(location.state_dir, "locks", project_id)


def checkpoint_is_live(location: Location, project: ProjectView) -> bool:
    """Return False if the checkpoint that the journal shows has died and needs recovery."""
    from keepcoding.system.locks import FileLock

    lease = FileLock(lease_path(location, project.project_id))
    try:
        return not lease.acquire()
    finally:
        lease.release()


def brief(
    connection: sqlite3.Connection, project: ProjectView, since: int | None = None
) -> dict[str, object]:
    """Return the whole brief, or only the sections that changed after the sequence `since`."""
    if since is None or not project.first_sequence <= since <= project.sequence:
        since = 0  # the caller knows nothing of this project
    rows = connection.execute(
        "SELECT name, title, text FROM sections WHERE project_id = ? AND sequence > ? ORDER BY position",
        (project.project_id, since),
    ).fetchall()
    rows = [
        (name, title, _with_live_tokens(connection, project, text) if name == "budget" else text)
        for name, title, text in rows
    ]
    changed = [(name, f"{title}\n{text or 'None now.'}") for name, title, text in rows if text or since]
    if not changed:
        return {"unchanged": True, "sequence": project.sequence}
    context = "\n\n".join(text for _, text in changed)
    return {
        "unchanged": False,
        "sequence": project.sequence,
        "context": context,
        "changedSections": [name for name, _ in changed],
        "estimatedTokens": (len(context) + 3) // 4,
    }


def tokens_spent(connection: sqlite3.Connection, project_id: str, phase_id: str | None = None) -> int:
    """Sum the tokens used. Hooks add to them between events, so the projections may be out of date."""
    query = "SELECT total(tokens) FROM usage WHERE project_id = :project AND (:phase IS NULL OR phase_id = :phase)"
    return int(connection.execute(query, {"project": project_id, "phase": phase_id}).fetchone()[0])


def _with_live_tokens(connection: sqlite3.Connection, project: ProjectView, budget: str) -> str:
    meters = {
        "- project tokens": (None, project.token_limit),
        "- phase tokens": (project.phase_id, project.phase_token_limit),
    }
    lines = budget.split("\n")
    for number, label in enumerate(line.partition(":")[0] for line in lines):
        phase_id, limit = meters.get(label, (None, None))
        if limit:
            spent = tokens_spent(connection, project.project_id, phase_id)
            lines[number] = f"{label}: {spent:,} of {limit:,}{budget_text.warning(spent, limit)}"
    return "\n".join(lines)


def phases_by_file(location: Location) -> dict[str, list[str]]:
    """Map each file to the phases that changed it. Return nothing if the journal cannot be read."""
    owners: dict[str, list[str]] = {}
    try:
        connection = connect(location)
        if connection is None:
            return owners
        try:
            project = current_project(connection, location)
            query = "SELECT path, phase_id FROM phase_files WHERE project_id = ? ORDER BY rowid"
            for path, phase_id in connection.execute(query, (project and project.project_id,)):
                owners.setdefault(path, []).append(phase_id)
        finally:
            connection.close()
    except sqlite3.Error:
        return {}
    return owners


def unknown_project(name: str, known: list[str]) -> KeepCodingError:
    hint = f"Known: {', '.join(known) or 'none'}."
    return RefusedError("unknown-project", f"There is no project `{one_line(name)}`.", hint)


def no_project(location: Location, others: list[tuple[str, str, str]]) -> KeepCodingError:
    """Build the error for a missing project. `others` has the id, branch and status of each unfinished one."""
    if others:
        listed = "; ".join(
            f"{name} on {branch.removeprefix('refs/heads/')} ({status})" for name, branch, status in others
        )
        return PrerequisiteError(
            "no-project",
            f"This branch has no project. Elsewhere: {listed}.",
            "Switch to that branch; or bring the project here with `keep-coding follow`, if this branch was cut "
            "from it; or begin another with `keep-coding init`.",
        )
    if os.path.isdir(os.path.join(location.root, ".keep-coding", "projects")):
        return PrerequisiteError(
            "no-project",
            "This branch has checkpoints, but no project under way.",
            "`keep-coding verify` checks them, the operator continues unfinished work with `keep-coding adopt`, "
            "and `keep-coding init` begins a new job.",
        )
    hint = "Describe the job to `keep-coding init --prompt FILE`."
    return PrerequisiteError("no-project", "This repository has no Keep Coding project yet.", hint)
