"""Hybrid search: rank by keywords and by meaning, fuse the ranks, then lift facts near the best hits."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, get_args

from keepcoding.memory import cues, documents
from keepcoding.memory.answers import Hit
from keepcoding.memory.backend import Transaction, Vectors
from keepcoding.memory.bm25 import Bm25
from keepcoding.memory.candidates import Candidate, Candidates
from keepcoding.memory.facts import outdated_episodes
from keepcoding.memory.inputs import Kind, Question
from keepcoding.memory.proximity import triples_near
from keepcoding.memory.records import Record, postings
from keepcoding.memory.terms import query_terms
from keepcoding.memory.times import Scope, to_end, to_instant
from keepcoding.memory.vector_index import embedded_through

_DEPTH = 60
_RANK_OFFSET = 10
_MEANING_WEIGHT = 0.7
_MIN_COSINE = 0.2
# An answer seldom repeats the words of its question. By distance, how much a turn borrows from another.
_BORROWED = {-2: 0.5, -1: 0.7, 1: 0.5, 2: 0.3}
_ABOUT_THE_SPEAKER = 1.6
_IN_THE_PERIOD = 2.0
_SEEDS = 3
_NEAR_A_SEED = 0.3
_OUTDATED = 0.75
_LONGEST_TEXT = 4 * documents.PASSAGE_CHARACTERS

Scores = dict[int, float]


class Meaning(NamedTuple):
    """The vector of the query, and its cosine with each record, by index."""

    vector: Vectors
    record_cosines: Mapping[int, float]


class Search:
    """One question, on one view of memory. `records` are those that were known at the time asked for."""

    def __init__(self, db: Transaction, question: Question, scope: Scope, records: Sequence[Record]) -> None:
        self._db = db
        self._question = question
        self._scope = scope
        self._records = records
        self._terms = query_terms(question.query)
        kinds = question.kinds or get_args(Kind)
        in_memory = "fact" in kinds or "episode" in kinds
        self._extent = documents.extent(db, scope.known) if in_memory else documents.Extent(0, 0)
        self._depth = max(_DEPTH, 2 * question.k)
        self._candidates = Candidates(db, scope, records, kinds)
        self._found = self._candidates.by_key
        # For each turn, the turns around it and how much it borrows from each.
        self._neighbours: dict[int, list[tuple[int, float]]] = {}

    def hits(self, meaning: Meaning | None) -> list[Hit]:
        bm25 = self._bm25()
        matching = self._best_that_hold(lambda count: bm25.likeliest[:count])
        similar = self._similar(meaning) if meaning else {}
        self._load_neighbours([*matching, *similar])
        boosts = self._boosts()
        scores: Scores = defaultdict(float)
        for weight, ranking in ((1, self._by_keywords(bm25)), (_MEANING_WEIGHT, self._by_meaning(similar))):
            boosted = {key: score * boosts[key] for key, score in ranking.items() if score > 0}
            for rank, candidate in enumerate(self._in_order(boosted), 1):
                scores[candidate.key] += weight / (_RANK_OFFSET + rank)
        self._lift_facts_near_the_best(scores)
        return self._describe(scores)

    def _bm25(self) -> Bm25:
        found = [self._db.postings(term, self._extent.last) for term in self._terms]
        for term, in_documents in zip(self._terms, found, strict=True):
            in_documents.update({~index: times for index, times in postings(self._records, term).items()})
        length = self._extent.total_length + sum(len(record.text) for record in self._records)
        return Bm25(found, self._extent.last + len(self._records), length)

    def _best_that_hold(self, best: Callable[[int], list[int]]) -> list[int]:
        """Look deeper for as long as too much of the top is of another time or kind."""
        count = self._depth
        while True:
            keys = best(count)
            holding = self._candidates.among(keys)
            if len(keys) < count or len(holding) >= self._depth // 2:
                return holding[: self._depth]
            count *= 4

    def _similar(self, meaning: Meaning) -> Scores:
        last = min(self._extent.last, embedded_through(self._db, "documents"))
        cosines = {~index: cosine for index, cosine in meaning.record_cosines.items()}

        def nearest(count: int) -> list[int]:
            cosines.update(self._db.nearest("documents", meaning.vector, count, last) if last else {})
            close = [(cosine, key) for key, cosine in cosines.items() if cosine > _MIN_COSINE]
            return [key for _, key in sorted(close, reverse=True)[:count]]

        keys = self._best_that_hold(nearest)
        floor = cosines[keys[-1]] if len(keys) == self._depth else _MIN_COSINE
        return {key: cosines[key] - floor + 1e-6 for key in keys}

    def _load_neighbours(self, keys: Sequence[int]) -> None:
        turns = {turn for key in keys if (turn := self._found[key].turn) is not None}
        self._candidates.turns({turn + step for turn in turns for step in _BORROWED} - turns)
        key_of = {each.turn: key for key, each in self._found.items() if each.turn is not None}
        self._neighbours = {
            key: [(key_of[turn + step], share) for step, share in _BORROWED.items() if turn + step in key_of]
            for turn, key in key_of.items()
        }

    def _by_keywords(self, bm25: Bm25) -> Scores:
        """Each term counts once: from the text itself, or borrowed from a turn nearby."""
        own = {
            key: bm25.term_scores(key, len(each.text))
            for key, each in self._found.items()
            if key in bm25.matching
        }
        scores = {key: sum(terms) for key, terms in own.items()}
        for key, neighbours in self._neighbours.items():
            shares = [(other, share) for other, share in ((key, 1.0), *neighbours) if other in own]
            offers = [[share * score for score in own[other]] for other, share in shares]
            scores[key] = sum(map(max, zip(*offers, strict=True)))
        return scores

    def _by_meaning(self, similar: Scores) -> Scores:
        scores = dict(similar)
        for key, neighbours in self._neighbours.items():
            borrowed = max((share * similar.get(other, 0) for other, share in neighbours), default=0)
            scores[key] = similar.get(key, 0) + borrowed
        return scores

    def _boosts(self) -> Scores:
        starts = [each.start for each in self._found.values()] or [0]
        years = range(to_instant(min(starts)).year, to_instant(max(starts)).year + 1)
        periods = cues.periods_in(self._question.query, years[-50:])
        boosts = {}
        for key, each in self._found.items():
            # Only turns compete on their speaker. What was distilled from them is not to fall behind for it.
            about = each.turn is None or cues.is_spoken_by(each.text, self._terms)
            within = any(period.start <= each.start < period.end for period in periods)
            boosts[key] = (_ABOUT_THE_SPEAKER if about else 1) * (_IN_THE_PERIOD if within else 1)
        return boosts

    def _in_order(self, scores: Scores) -> Iterator[Candidate]:
        """Best first, and among equals the latest. Of an episode, only its best passage."""
        seen = set()
        for key in sorted(scores, key=lambda key: (scores[key], self._found[key].start, key), reverse=True):
            candidate = self._found[key]
            identity = candidate.id if candidate.kind == "episode" else key
            if identity not in seen:
                seen.add(identity)
                yield candidate

    def _lift_facts_near_the_best(self, scores: Scores) -> None:
        """A fact gains from the best hit that it is next to, but does not overtake it for that."""
        lifted: set[str] = set()
        for seed in list(islice(self._in_order(scores), _SEEDS)):
            near, best = triples_near(self._db, seed, self._scope) - lifted, scores[seed.key]
            lifted |= near
            for key in self._candidates.facts(near) if near else ():
                scores[key] = max(scores[key], min(scores[key] + _NEAR_A_SEED * best, 0.99 * best))

    def _describe(self, scores: Scores) -> list[Hit]:
        leading = list(islice(self._in_order(scores), 2 * self._question.k + _RANK_OFFSET))
        episodes = [each.id for each in leading if each.kind == "episode"]
        outdated = outdated_episodes(self._db, episodes, self._scope) if episodes else set()
        final = {each.key: scores[each.key] * (_OUTDATED if each.id in outdated else 1) for each in leading}
        best = list(islice(self._in_order(final), self._question.k))
        rows = self._db.rows(
            "SELECT id, source_type, CASE WHEN length(content) <= :most THEN content END"
            " FROM episodes WHERE id IN :ids",
            ids=[each.episode_id for each in best if each.episode_id],
            most=_LONGEST_TEXT,
        )
        sources = {episode_id: source_type.lower().replace("_", " ") for episode_id, source_type, _ in rows}
        whole = {episode_id: content for episode_id, _, content in rows}
        return [
            Hit(
                kind=each.kind,
                id=each.id,
                text=whole.get(each.id) or each.text[:_LONGEST_TEXT],
                score=round(final[each.key], 6),
                episode_id=each.episode_id,
                source=sources[each.episode_id] if each.episode_id else self._records[~each.key].source,
                valid_from=to_instant(each.start),
                valid_to=to_end(each.end),
                stale=each.id in outdated,
            )
            for each in best
        ]
