import contextlib
import os
import sqlite3
import tempfile
import unittest
from unittest import mock

from tracker.database import connect
from tracker.tickets import add_ticket, delete_ticket, labels_of, with_label

OLD_FILE = """
CREATE TABLE tickets (id INTEGER PRIMARY KEY, title TEXT, labels TEXT, opened TEXT);
CREATE INDEX tickets_by_opened ON tickets (opened);
CREATE TABLE comments (ticket_id INTEGER NOT NULL REFERENCES tickets ON DELETE CASCADE, body TEXT);
INSERT INTO tickets VALUES (3, 'Crash', ' UI,bug,,ui ', 'May'), (7, NULL, 'build', NULL);
INSERT INTO tickets VALUES (9, 'Plain', NULL, 'June');
INSERT INTO comments VALUES (3, 'me too'), (7, 'fixed?');
PRAGMA user_version = 1;
"""


def rows(db, query):
    return [tuple(row) for row in db.execute(query)]


class Migration(unittest.TestCase):
    def setUp(self):
        self.path = os.path.join(tempfile.mkdtemp(), "old.db")
        with contextlib.closing(sqlite3.connect(self.path)) as db:
            db.executescript(OLD_FILE)

    def dump(self):
        with contextlib.closing(sqlite3.connect(self.path)) as db:
            return list(db.iterdump()), rows(db, "PRAGMA user_version")

    def test_labels_are_moved_and_tidied_once(self):
        connect(self.path).close()
        db = connect(self.path)
        self.assertEqual(rows(db, "PRAGMA user_version"), [(2,)])
        found = rows(db, "SELECT ticket_id, label FROM ticket_labels ORDER BY 1, 2")
        self.assertEqual(found, [(3, "bug"), (3, "ui"), (7, "build")])
        self.assertEqual((with_label(db, "ui"), labels_of(db, 9)), ([3], []))
        self.assertRaises(sqlite3.OperationalError, db.execute, "SELECT labels FROM tickets")

    def test_nothing_else_is_lost(self):
        db = connect(self.path)
        tickets = rows(db, "SELECT id, title, opened FROM tickets ORDER BY id")
        self.assertEqual(tickets, [(3, "Crash", "May"), (7, "(untitled)", None), (9, "Plain", "June")])
        self.assertEqual(rows(db, "SELECT * FROM comments"), [(3, "me too"), (7, "fixed?")])
        self.assertIn(("tickets_by_opened",), rows(db, "SELECT name FROM sqlite_master"))

    def test_deleting_takes_labels_and_comments_along(self):
        db = connect(self.path)
        delete_ticket(db, 3)
        self.assertEqual(rows(db, "SELECT ticket_id FROM ticket_labels"), [(7,)])
        self.assertEqual(rows(db, "SELECT ticket_id FROM comments"), [(7,)])

    def test_a_new_database_has_the_new_schema(self):
        db = connect(":memory:")
        self.assertEqual(labels_of(db, add_ticket(db, "New", [" B", "a", "b", ""], "July")), ["a", "b"])
        self.assertRaises(sqlite3.IntegrityError, db.execute, "INSERT INTO tickets (title) VALUES (NULL)")

    def test_a_failed_upgrade_leaves_version_1(self):
        before, real_connect, opened = self.dump(), sqlite3.connect, []

        def refuse_labels(action, table, *_):
            refused = action == sqlite3.SQLITE_INSERT and "label" in table
            return sqlite3.SQLITE_DENY if refused else sqlite3.SQLITE_OK

        def failing_connect(*arguments, **options):
            opened.append(real_connect(*arguments, **options))
            opened[-1].set_authorizer(refuse_labels)
            return opened[-1]

        with mock.patch("sqlite3.connect", failing_connect), self.assertRaises(Exception):  # noqa: B017
            connect(self.path)
        for db in opened:
            db.close()
        self.assertEqual(self.dump(), before)


if __name__ == "__main__":
    unittest.main()
