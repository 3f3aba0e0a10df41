import unittest

from depends.choose import best, outdated
from depends.versions import ordered


class Depends(unittest.TestCase):
    def test_numbers_are_not_text(self):
        self.assertEqual(ordered(["1.10.0", "1.9.0"]), ["1.9.0", "1.10.0"])

    def test_a_candidate_comes_before_its_release(self):
        self.assertEqual(ordered(["2.0.0", "2.0.0-rc.1"]), ["2.0.0-rc.1", "2.0.0"])

    def test_a_beta_is_not_chosen(self):
        self.assertEqual(best(["1.2.0", "1.3.0-beta"], "1.0.0"), "1.2.0")

    def test_a_build_is_understood(self):
        self.assertEqual(outdated({"zip": "1.0.0+7"}, {"zip": ["1.0.1"]}), ["zip"])
