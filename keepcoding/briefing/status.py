"""Read the stored status, and add the repository's other projects to it. Imported on the fast path."""

import _sqlite3 as sqlite3
import os

from keepcoding.briefing import reader
from keepcoding.briefing.json_text import dumps
from keepcoding.domain.text import counted, one_line, printable
from keepcoding.system.locations import Location

_COUNTS = """
SELECT count(CASE WHEN status = 'COMPLETED' THEN 1 END), count(*),
       (SELECT count(*) FROM approvals WHERE project_id = :project AND status = 'pending')
FROM phases WHERE project_id = :project AND status != 'SUPERSEDED'
"""


def unfinished_projects(connection: sqlite3.Connection) -> list[tuple[str, str, str]]:
    """Return the id, branch and status of each unfinished project."""
    return connection.execute(
        "SELECT project_id, branch, status FROM standings WHERE NOT finished"
    ).fetchall()


def history_mark(location: Location) -> bytes:
    """Return a value that changes whenever HEAD moves, without running Git."""
    files = (
        os.path.join(location.git_dir, "logs", "HEAD"),
        os.path.join(location.common_dir, "reftable"),
        os.path.join(location.common_dir, location.branch()),
    )
    return repr([os.stat(path).st_mtime_ns for path in files if os.path.exists(path)]).encode()


def history_mark_path(location: Location, project_id: str) -> str:
    return os.path.join(location.state_dir, "history-seen", project_id)


def may_be_out_of_date(location: Location, project_id: str, document: str) -> bool:
    """Return whether a status names commits, and HEAD has moved since they were last looked for."""
    if '"commit":"' not in document:
        return False
    try:
        with open(history_mark_path(location, project_id), "rb") as file:
            return file.read() != history_mark(location)
    except FileNotFoundError:
        return True


def status(
    connection: sqlite3.Connection, location: Location, project: reader.ProjectView | None
) -> tuple[str, str]:
    """Return the status as JSON, and as text without the next step."""
    others = [
        other for other in unfinished_projects(connection) if not project or other[0] != project.project_id
    ]
    if project:
        query = "SELECT status_json, status_text FROM standings WHERE project_id = ?"
        document, text = connection.execute(query, (project.project_id,)).fetchone()
        before, key, after = document.rpartition(',"tokens":')
        document = (
            f"{before}{key}{reader.tokens_spent(connection, project.project_id)},{after.partition(',')[2]}"
        )
    elif others:
        hint = reader.no_project(location, others).hint
        document = dumps(
            {"status": "NO_PROJECT", "sequence": 0, "activePhase": None, "phases": [], "nextStep": hint}
        )
        text = "This branch has no project."
    else:
        raise reader.no_project(location, others)

    listed = [
        {"id": name, "branch": branch.removeprefix("refs/heads/"), "status": state}
        for name, branch, state in others
    ]
    if listed:
        text += "\n\nOn other branches:" + "".join(
            printable("\n  {branch}  {status}  {id}".format(**each)) for each in listed
        )
    return f'{document[:-1]},"otherProjects":{dumps(listed)}}}', text


def status_line(location: Location | None) -> str:
    """Return one line for a host's status line. It is empty where there is no project, or no readable journal."""
    try:
        connection = location and reader.connect(location, wait_seconds=0.2)
        if not (location and connection):
            return ""
        try:
            project = reader.current_project(connection, location)
            if project is None or project.status == "ABANDONED":
                return ""
            passed, total, requests = connection.execute(_COUNTS, {"project": project.project_id}).fetchone()
        finally:
            connection.close()
    except sqlite3.Error:
        return ""
    state = "paused" if project.paused else project.status.lower().replace("_", " ")
    parts = [state, total and f"{passed}/{total} phases", project.active_phase]
    parts.append(requests and f"{counted(requests, 'request')} for you")
    return one_line("Keep Coding: " + " · ".join(filter(None, parts)))
