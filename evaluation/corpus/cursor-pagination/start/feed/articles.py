import sqlite3


def connect():
    db = sqlite3.connect(":memory:")
    db.row_factory = sqlite3.Row
    # `published` is a day such as 2025-03-01, or NULL for the articles of the old site.
    db.execute("CREATE TABLE articles (id INTEGER PRIMARY KEY, author TEXT, published TEXT)")
    return db


def list_articles(db, limit, offset=0, author=None):
    query = """SELECT * FROM articles WHERE (:author IS NULL OR author = :author)
               ORDER BY published DESC, id LIMIT :limit OFFSET :offset"""
    return [dict(row) for row in db.execute(query, {"author": author, "limit": limit, "offset": offset})]
