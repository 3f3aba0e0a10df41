import itertools
import unittest

from depends.choose import best, outdated
from depends.versions import ordered

LABELS = ["2", "11", "1a", "alpha", "alpha.1", "alpha.beta", "alpha-2", "beta.2", "beta.11", "zzzz"]
ASCENDING = ["0.9.9", *(f"1.0.0-{label}" for label in LABELS), "1.0.0", "1.0.1+a-b", "1.10.0"]


class Readme(unittest.TestCase):
    def test_every_pair_is_ordered(self):
        for low, high in itertools.combinations(ASCENDING, 2):
            self.assertEqual(ordered([high, low]), [low, high])

    def test_a_hyphen_in_the_build_makes_no_prerelease(self):
        self.assertEqual(best(["1.1.0", "1.2.0+linux-arm"], "1.0.0"), "1.2.0+linux-arm")

    def test_a_prerelease_is_chosen_only_for_its_own_release(self):
        available = ["1.2.0-rc.2", "1.2.0-rc.10", "1.3.0-rc.1", "2.0.0"]
        self.assertEqual(best(available, "1.2.0-rc.1"), "1.2.0-rc.10")
        self.assertEqual(best([*available, "1.2.0"], "1.2.0-rc.1"), "1.2.0")
        self.assertIsNone(best(available, "1.1.0"))

    def test_another_build_is_no_update(self):
        installed = {"same": "1.0.0+a", "rc": "1.0.0-rc.1+a", "old": "1.0.0-rc.1", "ahead": "1.5.0"}
        index = {"same": ["1.0.0+b"], "rc": ["1.0.0-rc.1+b"], "old": ["1.0.0"], "ahead": ["1.4.0"]}
        self.assertEqual(outdated(installed, index), ["old"])


if __name__ == "__main__":
    unittest.main()
