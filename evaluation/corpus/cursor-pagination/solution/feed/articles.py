import json
import sqlite3

_PAGE = """
SELECT * FROM articles
WHERE (:author IS NULL OR author = :author)
  AND (:id IS NULL
       OR published < :published
       OR (published IS NULL AND :published IS NOT NULL)
       OR (published IS :published AND id > :id))
ORDER BY published DESC, id LIMIT :limit + 1
"""


def connect():
    db = sqlite3.connect(":memory:")
    db.row_factory = sqlite3.Row
    # `published` is a day such as 2025-03-01, or NULL for the articles of the old site.
    db.execute("CREATE TABLE articles (id INTEGER PRIMARY KEY, author TEXT, published TEXT)")
    return db


def list_articles(db, limit, cursor=None, author=None):
    published, last_id = (None, None) if cursor is None else _position(cursor)
    rows = db.execute(
        _PAGE, {"author": author, "limit": limit, "published": published, "id": last_id}
    ).fetchall()
    page = [dict(row) for row in rows[:limit]]
    if len(rows) <= limit:
        return page, None
    return page, json.dumps([page[-1]["published"], page[-1]["id"]]).encode().hex()


def _position(cursor):
    match json.loads(bytes.fromhex(cursor)):
        case [str() | None as published, int() as last_id]:
            return published, last_id
    raise ValueError("not a cursor")
