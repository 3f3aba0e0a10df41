from feed.articles import list_articles


def urls(db):
    cursor = None
    while True:
        articles, cursor = list_articles(db, 50, cursor)
        yield from (f"/articles/{article['id']}" for article in articles)
        if cursor is None:
            return
