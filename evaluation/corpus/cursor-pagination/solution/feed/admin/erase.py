from feed import articles


def erase_author(db, author):
    """Delete all that someone wrote, in small batches, and say how much that was."""
    erased = 0
    while batch := articles.list_articles(db, 10, author=author)[0]:
        db.executemany("DELETE FROM articles WHERE id = :id", batch)
        erased += len(batch)
    return erased
