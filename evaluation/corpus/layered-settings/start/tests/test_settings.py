import unittest

from backup.settings import load


class Settings(unittest.TestCase):
    def test_defaults(self):
        self.assertEqual(load()["keep_days"], 30)
