import unittest

from feed.articles import connect
from feed.sitemap import urls


class Sitemap(unittest.TestCase):
    def test_the_newest_comes_first(self):
        db = connect()
        db.execute("INSERT INTO articles VALUES (1, 'ann', '2025-01-01'), (2, 'bob', '2025-02-01')")
        self.assertEqual(list(urls(db)), ["/articles/2", "/articles/1"])
