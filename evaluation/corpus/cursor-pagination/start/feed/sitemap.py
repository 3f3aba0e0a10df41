from itertools import count

from feed.articles import list_articles


def urls(db):
    for offset in count(step=50):
        articles = list_articles(db, 50, offset)
        if not articles:
            return
        yield from (f"/articles/{article['id']}" for article in articles)
