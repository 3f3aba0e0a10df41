"""The playbook's SQLite file. Each user has one, outside every repository, that only they can read."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_data_path

from keepcoding.domain.errors import OperationalError, PrerequisiteError
from keepcoding.domain.playbook import Lesson
from keepcoding.memory.terms import JOINERS, index_terms, query_terms

PATH_VARIABLE = "KEEP_CODING_PLAYBOOK_PATH"
MAX_LESSONS = 5000
_VERSION = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS lessons (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, project_id TEXT NOT NULL, lesson TEXT NOT NULL);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(title, detail, tokenize="ascii tokenchars '{JOINERS}'");
CREATE TRIGGER IF NOT EXISTS forget AFTER DELETE ON lessons BEGIN DELETE FROM terms WHERE rowid = old.number; END;
PRAGMA user_version = {_VERSION};
"""
_SEARCH = """
SELECT lesson FROM terms JOIN lessons ON number = terms.rowid
WHERE terms MATCH ? AND project_id != ? ORDER BY bm25(terms, 3, 1), number DESC LIMIT ?
"""


def location() -> Path:
    named = os.environ.get(PATH_VARIABLE, "").strip()
    return (
        Path(named).expanduser() if named else user_data_path("keep-coding", appauthor=False) / "playbook.db"
    )


def add_lessons(lessons: Sequence[Lesson], project_id: str) -> None:
    """Add the lessons that are new. When the file is full, the oldest are deleted."""
    with _opened() as database:
        for lesson in lessons:
            row = (lesson.id, project_id, lesson.model_dump_json())
            added = database.execute(
                "INSERT OR IGNORE INTO lessons (id, project_id, lesson) VALUES (?, ?, ?)", row
            )
            if added.rowcount:
                title, detail = (" ".join(index_terms(text)) for text in lesson.searchable)
                database.execute(
                    "INSERT INTO terms (rowid, title, detail) VALUES (?, ?, ?)",
                    (added.lastrowid, title, detail),
                )
        oldest = "SELECT number FROM lessons ORDER BY number DESC LIMIT -1 OFFSET ?"
        database.execute(f"DELETE FROM lessons WHERE number IN ({oldest})", (MAX_LESSONS,))


def search(query: str, limit: int, except_project: str = "") -> list[Lesson]:
    """Return the best matches first. Every word is quoted, so that a query is never read as FTS5 syntax."""
    match = " OR ".join('"{}"'.format(term.replace('"', '""')) for term in query_terms(query))
    if not match or not location().exists():
        return []
    with _opened() as database:
        rows = database.execute(_SEARCH, (match, except_project, limit))
        return [Lesson.model_validate_json(lesson) for (lesson,) in rows]


def forget(lesson_id: str) -> bool:
    if not location().exists():
        return False
    with _opened() as database:
        database.execute("PRAGMA secure_delete = ON")
        found = database.execute("DELETE FROM lessons WHERE id = ?", (lesson_id,)).rowcount
        database.execute("INSERT INTO terms (terms) VALUES ('optimize')")  # or the index would keep its words
        return bool(found)


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    path = location()
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=5, isolation_level="IMMEDIATE")) as database, database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                message = f"The playbook {path} has version {version}, and this Keep Coding reads version {_VERSION}."
                raise PrerequisiteError("newer-playbook", message, "Upgrade Keep Coding.")
            if version == 0:
                database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            yield database
    except (sqlite3.Error, OSError, ValueError) as error:
        raise OperationalError(
            "playbook-unusable",
            f"The playbook {path} cannot be used: {error}.",
            f"If it is damaged, move it away and a new one is created. {PATH_VARIABLE} names another place.",
        ) from None
