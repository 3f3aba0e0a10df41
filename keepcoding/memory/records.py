"""Claims, decisions, assumptions and failures, which are stored outside memory but searched with it.

They are read each time and never copied into memory, so they follow `git pull` and a change of branch.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from keepcoding.memory.inputs import Kind
from keepcoding.memory.terms import fold, index_terms, visible_part
from keepcoding.memory.times import FOREVER, Scope


@dataclass(frozen=True)
class ExternalRecord:
    """Times are microseconds. `end_known` is when we learned of `valid_to`."""

    kind: Kind
    id: str
    text: str
    source: str
    valid_from: int
    known_from: int
    valid_to: int = FOREVER
    end_known: int = 0

    def end(self, scope: Scope) -> int:
        return self.valid_to if self.end_known <= scope.known else FOREVER

    def holds(self, scope: Scope) -> bool:
        return (
            self.known_from <= scope.known and self.valid_from <= scope.latest and scope.at < self.end(scope)
        )

    @cached_property
    def folded(self) -> str:
        return fold(self.text).replace("\\", "/")

    @cached_property
    def terms(self) -> Counter[str]:
        return Counter(index_terms(self.text))


def postings(records: Sequence[ExternalRecord], term: str) -> dict[int, int]:
    """Count the term in each record, by index. A substring test avoids tokenising most records."""
    part = visible_part(term)
    return {
        index: record.terms[term]
        for index, record in enumerate(records)
        if part in record.folded and term in record.terms
    }
