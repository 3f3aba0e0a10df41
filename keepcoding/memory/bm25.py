"""BM25 over the postings of the full-text index.

FTS5's own `bm25()` weighs terms by today's counts, so it would rank a question about the past differently
after every write. It also cannot count records kept elsewhere, and PostgreSQL has nothing like it.
"""

import math
from collections.abc import Sequence

_K1 = 1.2
# Passages are short and of similar length, so length matters less than it does for whole documents.
_B = 0.2


class Bm25:
    def __init__(self, postings: Sequence[dict[int, int]], documents: int, total_length: int) -> None:
        """`postings` holds, for each term of the query, how often it occurs in each document."""
        self._postings = [found for found in postings if found]
        self._idfs = [
            math.log(1 + (documents - len(found) + 0.5) / (len(found) + 0.5)) for found in self._postings
        ]
        self._mean_length = total_length / max(documents, 1)
        rough: dict[int, float] = {}
        for found, idf in zip(self._postings, self._idfs, strict=True):
            shared = {key: rough[key] + idf for key in found.keys() & rough.keys()}
            rough.update(dict.fromkeys(found, idf))
            rough.update(shared)
        # A first ranking, before lengths are known: the rarest terms first, and then the newest documents.
        self.ranked_by_idf = sorted(sorted(rough, reverse=True), key=rough.__getitem__, reverse=True)

    def term_scores(self, key: int, length: int) -> list[float]:
        damping = _K1 * (1 - _B + _B * length / self._mean_length)
        return [
            idf * times * (_K1 + 1) / (times + damping) if (times := found.get(key)) else 0.0
            for found, idf in zip(self._postings, self._idfs, strict=True)
        ]
