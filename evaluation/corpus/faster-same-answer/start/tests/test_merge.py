import unittest

from contacts.merge import merge_contacts


class Merge(unittest.TestCase):
    def test_one_address_in_two_spellings(self):
        merged = merge_contacts(
            [
                {"name": "Al", "emails": ["al@example.com"], "phone": "555 0100"},
                {"name": "Alan", "emails": ["AL@example.com"], "phone": ""},
            ]
        )
        self.assertEqual([(each["name"], each["phone"]) for each in merged], [("Alan", "555 0100")])
