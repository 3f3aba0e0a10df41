import unittest

from tracker.database import connect
from tracker.tickets import add_ticket, labels_of, with_label


class Tickets(unittest.TestCase):
    def test_a_ticket_is_found_by_its_label(self):
        db = connect(":memory:")
        ticket = add_ticket(db, "Crash", ["ui", "bug"], "2025-01-01")
        self.assertEqual(labels_of(db, ticket), ["bug", "ui"])
        self.assertEqual(with_label(db, "bug"), [ticket])
