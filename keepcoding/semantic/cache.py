"""The index on disk. It is only a cache, so a problem with it costs time but never changes an answer."""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from keepcoding import __version__
from keepcoding.ecosystems.parsing import grammars
from keepcoding.system.files import make_private_folder

FILE_NAME = "index.db"
Table = Literal["headers", "outlines", "fingerprints", "links"]

_FORMAT = 8  # Raise it whenever the same bytes would give different facts.
_TABLES: tuple[Table, ...] = ("headers", "outlines", "fingerprints", "links")
_COLUMNS = "key TEXT PRIMARY KEY, value BLOB NOT NULL, checksum INTEGER NOT NULL"
_KEYS_PER_QUERY = 900
_BUSY_SECONDS = 5
_SPARE_ROWS = 5000


class Cache:
    """Key-value tables. Whatever cannot be written to disk is kept in memory for the rest of the command."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._unsaved: dict[Table, dict[str, bytes]] = {table: {} for table in _TABLES}
        self._connection: sqlite3.Connection | None = None
        for _ in range(2):  # The first attempt removes a damaged file.
            try:
                self._connect()
                break
            except (sqlite3.Error, OSError) as error:
                self._give_up(error)

    @property
    def is_writable(self) -> bool:
        return self._connection is not None and os.access(self.path, os.W_OK)

    def get(self, table: Table, keys: Collection[str]) -> dict[str, bytes]:
        found = {key: self._unsaved[table][key] for key in keys if key in self._unsaved[table]}
        listed = list(keys)
        for start in range(0, len(listed), _KEYS_PER_QUERY):
            some = listed[start : start + _KEYS_PER_QUERY]
            query = f"SELECT key, value, checksum FROM {table} WHERE key IN ({','.join('?' * len(some))})"
            # SQLite cannot see damage inside a value. Such a row counts as missing, and so is made again.
            found.update(
                (key, value)
                for key, value, checksum in self._query(query, some)
                if isinstance(value, bytes) and zlib.crc32(value) == checksum
            )
        return found

    def put(self, rows: Mapping[Table, Mapping[str, bytes]], *, cacheable: bool = True) -> None:
        if cacheable and self._connection:
            try:
                with self._connection:
                    for table, values in rows.items():
                        checked = ((key, value, zlib.crc32(value)) for key, value in values.items())
                        self._connection.executemany(f"REPLACE INTO {table} VALUES (?, ?, ?)", checked)
                return
            except sqlite3.Error as error:
                if _is_damage(error):
                    self._give_up(error)
        for table, values in rows.items():
            self._unsaved[table].update(values)

    def trim(self, in_use: int, keys_in_use: Callable[[], Collection[str]]) -> None:
        """Delete the oldest unused blobs once they far outnumber the blobs in use."""
        room = 2 * in_use + _SPARE_ROWS
        if self._connection is None or self._query("SELECT count(*) > ? FROM headers", [room]) != [(1,)]:
            return
        keep = keys_in_use()
        stored = self._query("SELECT key FROM headers ORDER BY rowid DESC")
        unused = [row for row in stored if row[0] not in keep][room // 4 :]
        with contextlib.suppress(sqlite3.Error), self._connection:
            for table in _TABLES:
                self._connection.executemany(f"DELETE FROM {table} WHERE key = ?", unused)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _query(self, query: str, parameters: Iterable[object] = ()) -> list[Any]:
        try:
            return self._connection.execute(query, list(parameters)).fetchall() if self._connection else []
        except sqlite3.Error as error:
            self._give_up(error)
            return []

    def _connect(self) -> None:
        # No write-ahead log: readers would need to write beside the file, which a sandbox may forbid.
        make_private_folder(self.path.parent)
        connection = self._connection = sqlite3.connect(self.path, timeout=_BUSY_SECONDS)
        connection.execute("PRAGMA synchronous = OFF")
        version = zlib.crc32(f"{_FORMAT} {__version__}".encode() + grammars.manifest_bytes()) >> 1
        if connection.execute("PRAGMA user_version").fetchone() == (version,):
            return
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if connection.execute("PRAGMA user_version").fetchone() != (version,):
                for table in _TABLES:
                    connection.execute(f"DROP TABLE IF EXISTS {table}")
                    connection.execute(f"CREATE TABLE {table} ({_COLUMNS})")
                connection.execute(f"PRAGMA user_version = {version}")

    def _give_up(self, error: Exception) -> None:
        self.close()
        if _is_damage(error):
            forget(self.path.parent)


def forget(folder: Path) -> None:
    with contextlib.suppress(OSError):
        (folder / FILE_NAME).unlink()


def _is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
