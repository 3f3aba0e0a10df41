import sqlite3

VERSION_1 = """
CREATE TABLE tickets (id INTEGER PRIMARY KEY, title TEXT, labels TEXT, opened TEXT);
CREATE INDEX tickets_by_opened ON tickets (opened);
CREATE TABLE comments (ticket_id INTEGER NOT NULL REFERENCES tickets ON DELETE CASCADE, body TEXT);
PRAGMA user_version = 1;
"""


def connect(path):
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("PRAGMA foreign_keys = ON")
    if db.execute("PRAGMA user_version").fetchone()[0] == 0:
        db.executescript(VERSION_1)
    return db
