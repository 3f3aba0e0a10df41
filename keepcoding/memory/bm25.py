"""BM25 over the postings of the full-text index.

FTS5's own `bm25()` weighs terms by today's counts, so it would rank a question about the past differently
after every write. It also cannot count records kept elsewhere, and PostgreSQL has nothing like it.
"""

import heapq
import math
from collections.abc import Sequence

_SATURATION = 1.2
# Passages are short and of similar lengths, so length says less than it does of whole documents.
_LENGTH_EFFECT = 0.2


class Bm25:
    def __init__(self, postings: Sequence[dict[int, int]], documents: int, total_length: int) -> None:
        """`postings` holds, for each term of the query, how often it occurs in each document."""
        self._postings = [found for found in postings if found]
        self._rarities = [
            math.log(1 + (documents - len(found) + 0.5) / (len(found) + 0.5)) for found in self._postings
        ]
        self._mean_length = total_length / max(documents, 1)
        self._rough: dict[int, float] = {}
        for found, rarity in zip(self._postings, self._rarities, strict=True):
            shared = {key: self._rough[key] + rarity for key in found.keys() & self._rough.keys()}
            self._rough.update(dict.fromkeys(found, rarity))
            self._rough.update(shared)

    def likeliest(self, count: int) -> list[int]:
        """The documents with the rarest terms, and among equals the latest; lengths are not known yet."""
        return [key for _, key in heapq.nlargest(count, zip(self._rough.values(), self._rough, strict=True))]

    def term_scores(self, key: int, length: int) -> list[float]:
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length / self._mean_length)
        return [
            rarity * times * (_SATURATION + 1) / (times + damping) if (times := found.get(key)) else 0.0
            for found, rarity in zip(self._postings, self._rarities, strict=True)
        ]
