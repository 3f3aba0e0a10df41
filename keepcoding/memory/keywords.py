"""Look up the words of a query in the full-text index and in the external records."""

from collections.abc import Sequence

from keepcoding.memory import documents
from keepcoding.memory.backend import MemoryTransaction
from keepcoding.memory.bm25 import Bm25
from keepcoding.memory.inputs import SearchQuery
from keepcoding.memory.records import ExternalRecord, postings
from keepcoding.memory.terms import forms_of, index_terms, query_terms
from keepcoding.memory.times import Scope

# A term is common if it is in more than this share of the texts, and in more than this many.
_COMMON_SHARE, _COMMON_COUNT = 1 / 3, 20


class KeywordMatches:
    def __init__(
        self, db: MemoryTransaction, question: SearchQuery, scope: Scope, records: Sequence[ExternalRecord]
    ) -> None:
        in_memory = not question.kinds or "fact" in question.kinds or "episode" in question.kinds
        size = documents.index_size(db, scope.known) if in_memory else documents.IndexSize(0, 0)
        self.last_document = size.last
        self.terms = query_terms(question.query)

        forms = list({form for term in self.terms for form in forms_of(term)})
        by_form = dict(zip(forms, db.postings(forms, size.last), strict=True))
        for form, found in by_form.items():
            found.update({~index: times for index, times in postings(records, form).items()})
        by_term = {term: _merged([by_form[form] for form in forms_of(term)]) for term in self.terms}

        texts = size.last + len(records)
        length = size.total_length + sum(len(record.text) for record in records)
        self.bm25 = Bm25(list(by_term.values()), texts, length)
        limit = max(_COMMON_SHARE * texts, _COMMON_COUNT)
        self._common = {term for term, found in by_term.items() if len(found) > limit}

    def without_common_words(self, query: str) -> str:
        """Remove the words that much of the memory has, such as its owner's name. They would dominate the vector."""
        if not self._common or self._common == set(self.terms):
            return query
        return " ".join(word for word in query.split() if not self._common.issuperset(index_terms(word)))


def _merged(counts: list[dict[int, int]]) -> dict[int, int]:
    if len(counts) == 1:
        return counts[0]
    return {key: sum(each.get(key, 0) for each in counts) for key in set().union(*counts)}
