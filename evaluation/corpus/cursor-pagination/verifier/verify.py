import unittest
from urllib.parse import quote

from feed.admin.erase import erase_author
from feed.articles import connect, list_articles
from feed.sitemap import urls

DAYS = ["2025-01-01", None, "2025-03-01", "2025-01-01", "2025-02-01"]


def filled(count):
    db = connect()
    rows = [(number, "bob" if number % 3 else "ann", DAYS[number % 5]) for number in range(1, count + 1)]
    db.executemany("INSERT INTO articles (id, author, published) VALUES (?, ?, ?)", rows)
    return db


def in_order(db, condition="1"):
    return [
        row[0] for row in db.execute(f"SELECT id FROM articles WHERE {condition} ORDER BY published DESC, id")
    ]


class Cursors(unittest.TestCase):
    def walk(self, db, limit, between_pages=lambda page: None, **filters):
        seen, cursor = [], None
        for _ in range(100):
            page, cursor = list_articles(db, limit, cursor=cursor, **filters)
            self.assertTrue(0 < len(page) <= limit)
            seen += [article["id"] for article in page]
            if cursor is None:
                return seen
            self.assertEqual(quote(cursor, safe="="), cursor)
            between_pages(page)
        raise AssertionError("the pages never end")

    def test_every_page_size_gives_the_old_order(self):
        db = filled(20)
        for limit in range(1, 22):
            self.assertEqual(self.walk(db, limit), in_order(db))
        self.assertEqual(self.walk(db, 2, author="ann"), in_order(db, "author = 'ann'"))
        self.assertEqual(tuple(list_articles(connect(), 5)), ([], None))

    def test_changes_between_pages_disturb_nothing(self):
        db = filled(20)
        expected = in_order(db)

        def churn(page):
            db.execute("DELETE FROM articles WHERE id = ?", (page[-1]["id"],))
            db.executemany("INSERT INTO articles (published) VALUES (?)", [("2030-01-01",)] * 2)

        self.assertEqual(self.walk(db, 3, churn), expected)

    def test_other_strings_are_refused(self):
        for text in ("no such cursor", "e30", "7b7d", "bnVsbA", "é"):
            self.assertRaises(ValueError, list_articles, filled(3), 2, cursor=text)

    def test_the_sitemap_is_whole(self):
        db = filled(130)
        self.assertEqual(list(urls(db)), [f"/articles/{number}" for number in in_order(db)])

    def test_an_author_can_still_be_erased(self):
        db = filled(75)
        self.assertEqual(erase_author(db, "ann"), 25)
        self.assertEqual(len(in_order(db)), 50)


if __name__ == "__main__":
    unittest.main()
