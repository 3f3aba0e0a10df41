"""Hybrid search: rank by keywords and by vectors, fuse the ranks, then boost the facts near the best hits."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, get_args

from keepcoding.memory import documents, query_hints
from keepcoding.memory.backend import MemoryTransaction, Vectors
from keepcoding.memory.bm25 import Bm25
from keepcoding.memory.candidates import Candidates, SearchCandidate
from keepcoding.memory.facts import outdated_episodes
from keepcoding.memory.inputs import Kind, SearchQuery
from keepcoding.memory.proximity import triples_near
from keepcoding.memory.records import ExternalRecord, postings
from keepcoding.memory.results import Hit
from keepcoding.memory.rows import EpisodeHeader, EpisodeRow
from keepcoding.memory.terms import query_terms
from keepcoding.memory.times import Scope, to_end, to_instant

_DEPTH = 60
_RANK_OFFSET = 10
_VECTOR_WEIGHT = 0.7
_MIN_COSINE = 0.2
# An answer seldom repeats its question's words, so a turn gets a share of its neighbours' scores, by offset.
_NEIGHBOUR_WEIGHTS = {-2: 0.5, -1: 0.7, 1: 0.5, 2: 0.3}
_SPEAKER_BOOST = 1.6
_PERIOD_BOOST = 2.0
_SEEDS = 3
_PROXIMITY_BOOST = 0.3
_OUTDATED_PENALTY = 0.75
_MAX_TEXT_LENGTH = 4 * documents.PASSAGE_CHARACTERS

Scores = dict[int, float]


class QueryEmbedding(NamedTuple):
    """The vector of the query, and its cosine with each record, by index."""

    vector: Vectors
    record_cosines: Mapping[int, float]


class Search:
    """One query on one view of memory. `records` are those that were known at the requested time."""

    def __init__(
        self, db: MemoryTransaction, question: SearchQuery, scope: Scope, records: Sequence[ExternalRecord]
    ) -> None:
        self._db = db
        self._question = question
        self._scope = scope
        self._records = records
        self._terms = query_terms(question.query)
        kinds = question.kinds or get_args(Kind)
        in_memory = "fact" in kinds or "episode" in kinds
        self._size = documents.index_size(db, scope.known) if in_memory else documents.IndexSize(0, 0)
        self._depth = max(_DEPTH, 2 * question.k)
        self._candidates = Candidates(db, scope, records, kinds)
        self._found = self._candidates.by_key
        # For each turn, its neighbours and their weights.
        self._neighbours: dict[int, list[tuple[int, float]]] = {}

    def hits(self, embedding: QueryEmbedding | None) -> list[Hit]:
        bm25 = self._bm25()
        matching = self._best_valid(lambda count: bm25.ranked_by_idf[:count])
        similar = self._similar(embedding) if embedding else {}
        self._load_neighbours([*matching, *similar])
        boosts = self._boosts()
        scores: Scores = defaultdict(float)
        for weight, ranking in ((1, self._by_keywords(bm25)), (_VECTOR_WEIGHT, self._by_vectors(similar))):
            boosted = {key: score * boosts[key] for key, score in ranking.items() if score > 0}
            for rank, candidate in enumerate(self._in_order(boosted), 1):
                scores[candidate.key] += weight / (_RANK_OFFSET + rank)
        self._boost_nearby_facts(scores)
        return self._describe(scores)

    def _bm25(self) -> Bm25:
        found = self._db.postings(self._terms, self._size.last)
        for term, in_documents in zip(self._terms, found, strict=True):
            in_documents.update({~index: times for index, times in postings(self._records, term).items()})
        length = self._size.total_length + sum(len(record.text) for record in self._records)
        return Bm25(found, self._size.last + len(self._records), length)

    def _best_valid(self, best: Callable[[int], list[int]]) -> list[int]:
        """Return the best keys, searching deeper while too many are of the wrong time or kind."""
        count = self._depth
        while True:
            keys = best(count)
            holding = self._candidates.among(keys)
            if len(keys) < count or len(holding) >= self._depth // 2:
                return holding[: self._depth]
            count *= 4

    def _similar(self, embedding: QueryEmbedding) -> Scores:
        last = min(self._size.last, self._db.embedded_through("documents"))
        is_past = self._question.known_at is not None
        cosines = {~index: cosine for index, cosine in embedding.record_cosines.items()}

        def nearest(count: int) -> list[int]:
            if last:
                cosines.update(
                    self._db.nearest("documents", embedding.vector, count, last, repeatable=is_past)
                )
            close = [(cosine, key) for key, cosine in cosines.items() if cosine > _MIN_COSINE]
            return [key for _, key in sorted(close, reverse=True)[:count]]

        keys = self._best_valid(nearest)
        floor = cosines[keys[-1]] if len(keys) == self._depth else _MIN_COSINE
        return {key: cosines[key] - floor + 1e-6 for key in keys}

    def _load_neighbours(self, keys: Sequence[int]) -> None:
        turns = {turn for key in keys if (turn := self._found[key].turn) is not None}
        self._candidates.turns({turn + step for turn in turns for step in _NEIGHBOUR_WEIGHTS} - turns)
        key_of = {each.turn: key for key, each in self._found.items() if each.turn is not None}
        self._neighbours = {
            key: [
                (key_of[turn + step], share)
                for step, share in _NEIGHBOUR_WEIGHTS.items()
                if turn + step in key_of
            ]
            for turn, key in key_of.items()
        }

    def _by_keywords(self, bm25: Bm25) -> Scores:
        """Score by keywords. Each term counts once, from the text itself or from a neighbouring turn."""
        own = {
            key: bm25.term_scores(key, len(each.text))
            for key, each in self._found.items()
            if key in bm25.matching
        }
        scores = {key: sum(terms) for key, terms in own.items()}
        for key, neighbours in self._neighbours.items():
            shares = [(other, share) for other, share in ((key, 1.0), *neighbours) if other in own]
            weighted = [[share * score for score in own[other]] for other, share in shares]
            scores[key] = sum(map(max, zip(*weighted, strict=True)))
        return scores

    def _by_vectors(self, similar: Scores) -> Scores:
        scores = dict(similar)
        for key, neighbours in self._neighbours.items():
            borrowed = max((share * similar.get(other, 0) for other, share in neighbours), default=0)
            scores[key] = similar.get(key, 0) + borrowed
        return scores

    def _boosts(self) -> Scores:
        starts = [each.start for each in self._found.values()] or [0]
        years = range(to_instant(min(starts)).year, to_instant(max(starts)).year + 1)
        periods = query_hints.periods_in(self._question.query, years[-50:])
        boosts = {}
        for key, each in self._found.items():
            # Only turns have a speaker, so everything else gets this boost and does not fall behind.
            about = each.turn is None or query_hints.is_spoken_by(each.text, self._terms)
            within = any(period.start <= each.start < period.end for period in periods)
            boosts[key] = (_SPEAKER_BOOST if about else 1) * (_PERIOD_BOOST if within else 1)
        return boosts

    def _in_order(self, scores: Scores) -> Iterator[SearchCandidate]:
        """Yield the best first, and the newest among equals. Of each episode, yield only its best passage."""
        seen = set()
        for key in sorted(scores, key=lambda key: (scores[key], self._found[key].start, key), reverse=True):
            candidate = self._found[key]
            identity = candidate.id if candidate.kind == "episode" else key
            if identity not in seen:
                seen.add(identity)
                yield candidate

    def _boost_nearby_facts(self, scores: Scores) -> None:
        """Boost each fact that is next to a top hit, but never above that hit."""
        lifted: set[str] = set()
        for seed in list(islice(self._in_order(scores), _SEEDS)):
            near, best = triples_near(self._db, seed, self._scope) - lifted, scores[seed.key]
            lifted |= near
            for key in self._candidates.facts(near) if near else ():
                scores[key] = max(scores[key], min(scores[key] + _PROXIMITY_BOOST * best, 0.99 * best))

    def _describe(self, scores: Scores) -> list[Hit]:
        leading = list(islice(self._in_order(scores), 2 * self._question.k + _RANK_OFFSET))
        episodes = [each.id for each in leading if each.kind == "episode"]
        outdated = outdated_episodes(self._db, episodes, self._scope) if episodes else set()
        final = {
            each.key: scores[each.key] * (_OUTDATED_PENALTY if each.id in outdated else 1) for each in leading
        }
        best = list(islice(self._in_order(final), self._question.k))
        headers = self._db.find(EpisodeHeader, id=[each.episode_id for each in best if each.episode_id])
        sources = {each.id: each.source_type.lower().replace("_", " ") for each in headers}
        shown = self._db.find(EpisodeRow, id=[each.id for each in best if each.kind == "episode"])
        whole = {each.id: each.content for each in shown if len(each.content) <= _MAX_TEXT_LENGTH}
        return [
            Hit(
                kind=each.kind,
                id=each.id,
                text=whole.get(each.id) or each.text[:_MAX_TEXT_LENGTH],
                score=round(final[each.key], 6),
                episode_id=each.episode_id,
                source=sources[each.episode_id] if each.episode_id else self._records[~each.key].source,
                valid_from=to_instant(each.start),
                valid_to=to_end(each.end),
                stale=each.id in outdated,
            )
            for each in best
        ]
