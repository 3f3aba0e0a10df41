"""Turn SQLite errors into messages that say what happened to the journal and what to do."""

import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Table
from sqlalchemy.exc import NoResultFound

from keepcoding.domain.errors import OperationalError
from keepcoding.domain.text import one_line
from keepcoding.system import disks

DAMAGED_SUFFIX = ".damaged"


def explain(error: sqlite3.Error, path: Path) -> OperationalError:
    kind = getattr(error, "sqlite_errorname", "")
    if kind.startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL")):
        message = f"Another process keeps {path} locked."
        return OperationalError("journal-locked", message, "Try again in a moment.")
    cannot_open = kind.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM"))
    no_room_to_open = cannot_open and disks.is_writable(path) and disks.is_full(path)
    if no_room_to_open or kind.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        cause = "the disk is full" if disks.is_full(path) else error
        return OperationalError("disk-error", f"Cannot write {path}: {cause}.", disks.FREE_SPACE)
    if cannot_open:
        return OperationalError(
            "journal-read-only",
            f"The journal {path} cannot be written from here.",
            "In an agent's sandbox, use the Keep Coding MCP tool for this step. Otherwise check the permissions.",
        )
    return OperationalError(
        "journal-damaged",
        f"The journal {path} is damaged: {one_line(str(error), 120)}. Your code and checkpoints are safe in Git.",
        f"Move it aside with `{shlex.join(['mv', str(path), f'{path}{DAMAGED_SUFFIX}'])}`. Then `keep-coding adopt` "
        "rebuilds it from the last checkpoint; before the first one, begin again with `keep-coding init`.",
    )


@contextmanager
def parsing(table: Table) -> Iterator[None]:
    """Report a row that does not parse as damage, since only valid records are ever written."""
    try:
        yield
    except (ValueError, NoResultFound) as error:
        raise sqlite3.DatabaseError(f"a row of {table.name} cannot be read") from error
