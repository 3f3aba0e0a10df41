import sqlite3

from tracker.tickets import add_labels

VERSION_1 = """
CREATE TABLE tickets (id INTEGER PRIMARY KEY, title TEXT, labels TEXT, opened TEXT);
CREATE INDEX tickets_by_opened ON tickets (opened);
CREATE TABLE comments (ticket_id INTEGER NOT NULL REFERENCES tickets ON DELETE CASCADE, body TEXT);
PRAGMA user_version = 1;
"""


VERSION_2 = (
    "CREATE TABLE rebuilt (id INTEGER PRIMARY KEY, title TEXT NOT NULL, opened TEXT)",
    "INSERT INTO rebuilt SELECT id, coalesce(title, '(untitled)'), opened FROM tickets",
    "DROP TABLE tickets",
    "ALTER TABLE rebuilt RENAME TO tickets",
    "CREATE INDEX tickets_by_opened ON tickets (opened)",
    """CREATE TABLE ticket_labels (
        ticket_id INTEGER NOT NULL REFERENCES tickets ON DELETE CASCADE,
        label TEXT NOT NULL,
        PRIMARY KEY (ticket_id, label)
    )""",
    "PRAGMA user_version = 2",
)


def upgrade(db):
    with db:
        db.execute("BEGIN IMMEDIATE")
        old_labels = db.execute("SELECT id, coalesce(labels, '') FROM tickets").fetchall()
        for statement in VERSION_2:
            db.execute(statement)
        for ticket, labels in old_labels:
            add_labels(db, ticket, labels.split(","))


def connect(path):
    db = sqlite3.connect(path, isolation_level=None)
    if db.execute("PRAGMA user_version").fetchone()[0] == 0:
        db.executescript(VERSION_1)
    if db.execute("PRAGMA user_version").fetchone()[0] == 1:
        upgrade(db)
    db.execute("PRAGMA foreign_keys = ON")  # any earlier, and dropping the old table would cascade
    return db
