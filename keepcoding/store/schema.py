"""Bring the journal's schema up to date with Alembic."""

import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine
from sqlalchemy.pool import StaticPool

from keepcoding.briefing import reader
from keepcoding.domain.errors import OperationalError, PrerequisiteError
from keepcoding.system import disks
from keepcoding.system.locks import FileLock
from keepcoding.system.resources import bundled


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    return config


def upgrade(path: Path) -> None:
    """Create or migrate the journal in one transaction, so that a crash leaves the old schema whole."""
    lock = FileLock(path.parent / "locks" / "schema")
    if not lock.acquire(wait_seconds=120):
        raise OperationalError(
            "journal-locked", f"Another process is migrating {path}.", "Try again in a moment."
        )
    try:
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as connection:
            config = alembic_config()
            stored = reader.revision(connection)
            if stored == reader.SCHEMA_REVISION:
                return
            if stored is not None:
                _require_known(stored, config, path)
                with closing(sqlite3.connect(f"{path}.before-{reader.SCHEMA_REVISION}")) as backup:
                    connection.backup(backup)
            connection.execute(f"PRAGMA journal_mode = {disks.sqlite_journal_mode(path)}")
            engine = create_engine("sqlite://", creator=lambda: connection, poolclass=StaticPool)
            with engine.begin() as migrating:
                migrating.exec_driver_sql("BEGIN IMMEDIATE")
                config.attributes["connection"] = migrating
                command.upgrade(config, reader.SCHEMA_REVISION)
    finally:
        lock.release()


def _require_known(revision: str, config: Config, path: Path) -> None:
    if revision not in {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}:
        raise PrerequisiteError(
            "journal-too-new",
            f"The journal {path} was written by a newer Keep Coding (schema {revision}), and was left as it is.",
            "Upgrade Keep Coding; `keep-coding doctor` says how.",
        )
