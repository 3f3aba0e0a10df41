"""Recall on LoCoMo, and search and ingest with 100,000 facts."""

import itertools
import json
import os
import random
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import numpy

from benchmarks.timing import KEEP_CODING, Figure, commit_everything, peak_megabytes, times_startup
from keepcoding.memory.backend import Bound
from keepcoding.memory.embedders import embedder_for
from keepcoding.memory.inputs import NewEpisode, SearchQuery
from keepcoding.memory.rows import DocumentRow
from keepcoding.memory.settings import MemorySettings
from keepcoding.memory.store import MemoryStore

# The authors' data/locomo10.json, from github.com/snap-research/LoCoMo. Its licence keeps it out of this repository.
LOCOMO = Path(os.environ.get("LOCOMO", "locomo10.json"))
# The ranking's weights were chosen on these conversations alone.
TUNED_ON = {"conv-26", "conv-41", "conv-43", "conv-47", "conv-49"}
ADVERSARIAL = 5  # the category of questions that have no answer
FACTS = 100_000
FACTS_PER_EPISODE = 50
QUERIES = 100

KEYWORD, HYBRID = MemorySettings(embedder="none"), MemorySettings(embedder="local")
RELATIONS = ("depends on", "calls", "is owned by", "reads from", "is deployed to", "replaces", "is tested by")
AREAS = "billing search login payment invoice export image cache queue report email audit pricing stock"
PARTS = "service worker gateway database scheduler client library dashboard pipeline index bucket parser"
SYLLABLES = "ka lo mi ren tor va zu pel dan si bor ne".split()  # noqa: SIM905


def measure(scratch: Path) -> Iterator[Figure]:
    if LOCOMO.exists():
        samples = json.loads(LOCOMO.read_text())
        yield from _recall(
            scratch, "the tuned half", [each for each in samples if each["sample_id"] in TUNED_ON]
        )
        yield from _recall(
            scratch, "the other half", [each for each in samples if each["sample_id"] not in TUNED_ON]
        )
    else:
        print("  Recall is not measured: set LOCOMO to the path of locomo10.json.", file=sys.stderr)
    yield from _at_scale(scratch / "large")


def _recall(scratch: Path, half: str, samples: list[dict]) -> Iterator[Figure]:
    """One memory for each conversation and one episode for each turn. No facts are given or extracted."""
    shares: dict[MemorySettings, list[float]] = {HYBRID: [], KEYWORD: []}
    for sample in samples:
        with MemoryStore(scratch / sample["sample_id"], KEYWORD) as memory:
            episode_of = {
                name: memory.remember(turn).episode_id for name, turn in _turns(sample["conversation"])
            }
        for settings, found in shares.items():
            with MemoryStore(scratch / sample["sample_id"], settings) as memory:
                if problems := memory.retry().problems:
                    raise RuntimeError(problems[0])
                for asked in sample["qa"]:
                    evidence = {turn for turn in asked["evidence"] if turn in episode_of}
                    if evidence and asked["category"] != ADVERSARIAL:
                        hits = {
                            hit.id for hit in memory.search(SearchQuery(query=asked["question"], k=10)).hits
                        }
                        found.append(sum(episode_of[turn] in hits for turn in evidence) / len(evidence))
    yield Figure(f"LoCoMo recall@10, {half}", 100 * statistics.mean(shares[HYBRID]), "%", at_least=80)
    yield Figure("  keyword only", 100 * statistics.mean(shares[KEYWORD]), "%")


def _turns(conversation: dict) -> Iterator[tuple[str, NewEpisode]]:
    for session, turns in conversation.items():
        if isinstance(turns, list):
            at = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
            for turn in turns:
                content = f"{turn['speaker']}: {turn['text']}"
                yield turn["dia_id"], NewEpisode(content=content, source_type="CONVERSATION", timestamp=at)


def _at_scale(root: Path) -> Iterator[Figure]:
    root.mkdir()
    commit_everything(root)
    state_dir, chance = root / ".git" / "keep-coding", random.Random(8)
    teams = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)]
    names = [
        f"{chance.choice(teams)} {chance.choice(AREAS.split())} {chance.choice(PARTS.split())}"
        for _ in range(20_000)
    ]
    triples = [(chance.choice(names), chance.choice(RELATIONS), chance.choice(names)) for _ in range(FACTS)]

    with MemoryStore(state_dir, KEYWORD) as memory:
        for start in range(0, FACTS, FACTS_PER_EPISODE):
            facts = [_fact(*triple) for triple in triples[start : start + FACTS_PER_EPISODE]]
            memory.remember(NewEpisode(content=f"Inventory, page {start}", facts=facts))
        with MemoryStore(root.parent / "new", KEYWORD) as new:
            pairs = [[_timed(each.remember, _report(tick)) for each in (new, memory)] for tick in range(300)]
    early, late = map(statistics.median, zip(*pairs, strict=True))
    yield Figure("ingest at 100,000 facts, over ingest in a new memory", late / early)
    yield Figure("  one episode with two facts, without embedding", late * 1000, "ms")

    _add_vectors(state_dir)
    bare = sqlite3.connect(":memory:")
    bare.execute("CREATE VIRTUAL TABLE facts USING fts5(text, tokenize='porter unicode61')")
    bare.executemany("INSERT INTO facts VALUES (?)", ((" ".join(triple),) for triple in triples))
    for label, wording in (("a question", "what {1} the {2}"), ("one rare word", "{3}")):
        asked = [wording.format(*triple, triple[0].split()[0]) for triple in chance.sample(triples, QUERIES)]
        yield from _search_figures(state_dir, bare, label, list(dict.fromkeys(asked)))

    command = [KEEP_CODING, "memory", "search", "what calls the billing gateway", "--json"]
    yield Figure("memory search at 100,000 facts, as a new process", times_startup(command, root, runs=3))
    yield Figure("memory search at 100,000 facts, peak", peak_megabytes(command, root), "MB", at_most=1024)


def _fact(subject: str, relation: str, object_: str) -> dict[str, object]:
    return {
        "subject": {"type": "Component", "name": subject},
        "predicate": relation,
        "object": {"type": "Component", "name": object_},
    }


def _report(tick: int) -> NewEpisode:
    """It adds two facts and ends one, on a timeline that keeps growing."""
    facts = [_fact("nightly build", "has_status", f"state {tick % 5}"), _fact(f"job {tick}", "calls", "api")]
    return NewEpisode(content=f"Job {tick} changed the nightly build.", facts=facts)


def _add_vectors(state_dir: Path) -> None:
    """Embedding 100,000 texts takes minutes, so each gets the mean of the real vectors of its words."""
    with MemoryStore(state_dir, HYBRID) as memory:
        memory.search(SearchQuery(query="billing"))  # embeds the first few, and so records the model
        with memory.backend.writing() as db:
            first = db.embedded_through("documents") + 1
            rows = db.find(DocumentRow, id=Bound(">=", first), order="id")
            texts = [[word for word in row.text.split() if word.isalpha()] for row in rows]
            words = list({word for text in texts for word in text})
            vector_of = dict(zip(words, embedder_for(HYBRID, True).embed(words), strict=True))
            sums = numpy.array([sum(vector_of[word] for word in text) for text in texts])
            db.add_vectors("documents", first, sums / numpy.linalg.norm(sums, axis=1, keepdims=True))


def _search_figures(
    state_dir: Path, bare: sqlite3.Connection, label: str, queries: list[str]
) -> Iterator[Figure]:
    embedder = embedder_for(HYBRID, True)
    searches, matches, embeddings = [], [], []
    ranked = "SELECT rowid FROM facts WHERE facts MATCH ? ORDER BY rank LIMIT 10"
    with MemoryStore(state_dir, HYBRID) as memory:
        memory.search(SearchQuery(query="warm up"))
        for query in queries:
            matches.append(
                _timed(lambda *words: bare.execute(ranked, words).fetchall(), " OR ".join(query.split()))
            )
            embeddings.append(_timed(embedder.embed, [query]))
            embedder.forget()
            searches.append(_timed(memory.search, SearchQuery(query=query)))
    search, match, embedding = map(statistics.median, (searches, matches, embeddings))
    yield Figure(
        f"warm search, {label}: over bare FTS5 plus one embedding", search / (match + embedding), at_most=5
    )
    for part, seconds in (("the search", search), ("bare FTS5", match), ("one embedding", embedding)):
        yield Figure(f"  {part}", seconds * 1000, "ms")


def _timed(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started
