"""Hybrid search: score by keywords and by vectors, add the scores, then boost the facts near the best hits."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple, get_args

from keepcoding.memory import documents, query_hints
from keepcoding.memory.backend import MemoryTransaction, Vectors
from keepcoding.memory.candidates import Candidates, SearchCandidate
from keepcoding.memory.facts import outdated_episodes
from keepcoding.memory.inputs import Kind, SearchQuery
from keepcoding.memory.keywords import KeywordMatches
from keepcoding.memory.proximity import triples_near
from keepcoding.memory.records import ExternalRecord
from keepcoding.memory.results import Hit
from keepcoding.memory.rows import EpisodeHeader, EpisodeRow
from keepcoding.memory.times import Scope, to_end, to_instant

_DEPTH = 60
# Keyword matches and neighbouring turns need a cosine too, so more cosines are read than candidates.
_COSINES_READ = 200
_SPARE_HITS = 10
_VECTOR_WEIGHT = 0.8
_MIN_COSINE = 0.2
# An answer seldom repeats its question's words, so a turn gets a share of its neighbours' scores, by offset,
_NEIGHBOUR_WEIGHTS = {-2: 0.5, -1: 0.7, 1: 0.5, 2: 0.3}
# and a share of the best scores in its conversation.
_CONVERSATION_KEYWORDS, _CONVERSATION_VECTORS = 0.3, 0.8
_SPEAKER_BOOST = 1.7
_PERIOD_BOOST = 2.0
_TIME_ANSWER_BOOST = 1.5
# A turn that is very short, or that ends in a question, seldom states what was asked for.
_FULL_TURN_CHARACTERS, _LENGTH_EXPONENT = 240, 0.15
_QUESTION_PENALTY = 0.85
_SEEDS = 3
_PROXIMITY_BOOST = 0.3
_OUTDATED_PENALTY = 0.75
_MAX_TEXT_LENGTH = 4 * documents.PASSAGE_CHARACTERS

Scores = dict[int, float]


class QueryEmbedding(NamedTuple):
    """The vector of the query, and its cosine with each record, by index."""

    vector: Vectors
    record_cosines: Mapping[int, float]


def _scaled(scores: Scores) -> Scores:
    best = max(scores.values(), default=0) or 1
    return {key: score / best for key, score in scores.items()}


class MemorySearch:
    """One query on one view of memory. `records` are those that were known at the requested time."""

    def __init__(
        self,
        db: MemoryTransaction,
        question: SearchQuery,
        scope: Scope,
        records: Sequence[ExternalRecord],
        keywords: KeywordMatches,
    ) -> None:
        self._db = db
        self._question = question
        self._scope = scope
        self._records = records
        self._keywords = keywords
        self._depth = max(_DEPTH, 2 * question.k)
        self._candidates = Candidates(db, scope, records, question.kinds or get_args(Kind))
        self._found = self._candidates.by_key
        # For each turn, its neighbours and their weights.
        self._neighbours: dict[int, list[tuple[int, float]]] = {}

    def hits(self, embedding: QueryEmbedding | None) -> list[Hit]:
        matching = self._best_valid(lambda count: self._keywords.bm25.ranked_by_idf[:count])
        similar, cosines = self._similar(embedding) if embedding else ([], {})
        self._load_neighbours([*matching, *similar])
        by_keywords, by_vectors = _scaled(self._by_keywords()), _scaled(self._by_vectors(cosines))
        relevant = {*matching, *similar}
        relevant |= {
            key for key, others in self._neighbours.items() if any(other in relevant for other, _ in others)
        }
        boosts = self._boosts()
        scores: Scores = defaultdict(float)
        for key in relevant:
            scores[key] = (by_keywords[key] + _VECTOR_WEIGHT * by_vectors[key]) * boosts[key]
        self._boost_nearby_facts(scores)
        return self._describe(scores)

    def _best_valid(self, best: Callable[[int], list[int]]) -> list[int]:
        """Return the best keys, searching deeper while too many are of the wrong time or kind."""
        count = self._depth
        while True:
            keys = best(count)
            holding = self._candidates.among(keys)
            if len(keys) < count or len(holding) >= self._depth // 2:
                return holding[: self._depth]
            count *= 4

    def _similar(self, embedding: QueryEmbedding) -> tuple[list[int], Scores]:
        """Return the keys that are close in meaning, and the cosines of more keys than those."""
        last = min(self._keywords.last_document, self._db.embedded_through("documents"))
        is_past = self._question.known_at is not None
        cosines = {~index: cosine for index, cosine in embedding.record_cosines.items()}

        def nearest(count: int) -> list[int]:
            if last:
                limit = max(count, _COSINES_READ)
                cosines.update(
                    self._db.nearest("documents", embedding.vector, limit, last, repeatable=is_past)
                )
            close = [(cosine, key) for key, cosine in cosines.items() if cosine > _MIN_COSINE]
            return [key for _, key in sorted(close, reverse=True)[:count]]

        keys = self._best_valid(nearest)
        return keys, cosines if keys else {}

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

    def _by_keywords(self) -> Scores:
        """Score by keywords. Each term counts once, from the text itself or from a neighbouring turn."""
        bm25 = self._keywords.bm25
        own = {key: bm25.term_scores(key, len(each.text)) for key, each in self._found.items()}
        best: dict[int, list[float]] = {}
        for key, terms in own.items():
            conversation = self._conversation_of(key)
            best[conversation] = list(map(max, best.get(conversation, terms), terms))
        scores = {}
        for key, terms in own.items():
            for other, share in self._neighbours.get(key, ()):
                terms = [max(score, share * theirs) for score, theirs in zip(terms, own[other], strict=True)]
            scores[key] = sum(terms) + _CONVERSATION_KEYWORDS * sum(best[self._conversation_of(key)])
        return scores

    def _by_vectors(self, cosines: Scores) -> Scores:
        """Score by how far a cosine is above that of an unrelated text."""
        floor = min(cosines.values()) if len(cosines) >= _COSINES_READ else 0
        own = {key: max(cosines.get(key, floor) - floor, 0) for key in self._found}
        best: Scores = defaultdict(float)
        for key, score in own.items():
            best[self._conversation_of(key)] = max(best[self._conversation_of(key)], score)
        return {
            key: score
            + max((share * own[other] for other, share in self._neighbours.get(key, ())), default=0)
            + _CONVERSATION_VECTORS * best[self._conversation_of(key)]
            for key, score in own.items()
        }

    def _conversation_of(self, key: int) -> int:
        """Return the key of the conversation's first turn. A text that is no turn is a conversation of its own."""
        turn = self._found[key].turn
        return key if turn is None else turn // documents.TURNS_PER_CONVERSATION

    def _boosts(self) -> Scores:
        starts = [each.start for each in self._found.values()] or [0]
        years = range(to_instant(min(starts)).year, to_instant(max(starts)).year + 1)
        periods = query_hints.periods_in(self._question.query, years[-50:])
        boosts = {}
        for key, each in self._found.items():
            within = any(period.start <= each.start < period.end for period in periods)
            weight = 1 if each.turn is None else self._turn_weight(each.text)
            boosts[key] = weight * (_PERIOD_BOOST if within else 1)
        return boosts

    def _turn_weight(self, text: str) -> float:
        weight: float = min(max(len(text) / _FULL_TURN_CHARACTERS, 1 / 8), 1) ** _LENGTH_EXPONENT
        if not query_hints.is_about(text, self._speakers):
            weight /= _SPEAKER_BOOST
        if query_hints.asks_when(self._question.query) and query_hints.tells_when(text):
            weight *= _TIME_ANSWER_BOOST
        return weight * (_QUESTION_PENALTY if text.endswith("?") else 1)

    @cached_property
    def _speakers(self) -> set[str]:
        turns = (each.text for each in self._found.values() if each.turn is not None)
        return query_hints.named_speakers(turns, self._keywords.terms)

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
        leading = list(islice(self._in_order(scores), 2 * self._question.k + _SPARE_HITS))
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
