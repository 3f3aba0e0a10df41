"""Write a memory out: whole as JSON Lines, or as the CSV files that Neo4j's importer reads."""

import csv
import heapq
import io
import json
from collections.abc import Iterable, Iterator
from datetime import datetime

from keepcoding.memory import export_format as lines
from keepcoding.memory.backend import MemoryTransaction
from keepcoding.memory.episodes import as_episode
from keepcoding.memory.facts import describe
from keepcoding.memory.inputs import Entity
from keepcoding.memory.nodes import Spelling, spellings
from keepcoding.memory.results import Fact
from keepcoding.memory.rows import AliasRow, EpisodeRow, FactRow, NodeRow, RulesRow, StatementRow
from keepcoding.memory.times import FOREVER, to_end, to_instant

NEO4J_IMPORT = (
    "neo4j-admin database import full neo4j --multiline-fields=true"
    " --nodes=nodes.csv --nodes=episodes.csv --relationships=facts.csv"
)


def json_lines(db: MemoryTransaction) -> Iterator[str]:
    """Yield a header, the log in recorded order, the facts, and a line count that proves the file is complete."""
    entities = {key: _entity(each) for key, each in _nodes(db).items()}
    log: Iterable[lines.LogLine] = heapq.merge(
        _rules(db),
        _episodes(db),
        _aliases(db, entities),
        _spellings(db),
        _statements(db, entities),
        key=lambda line: line.recorded_at,
    )
    yield json.dumps({"format": lines.FORMAT, "version": lines.VERSION})
    count = 0
    for part in (log, (lines.FactLine(**dict(fact)) for fact in _facts(db))):
        for line in part:
            count += 1
            yield json.dumps({"kind": line.kind, **line.as_json()})
    yield json.dumps({"kind": "end", "lines": count})


def neo4j_files(db: MemoryTransaction) -> dict[str, str]:
    """Return CSV files with every known fact, including ended ones. Each names its episode in `episodeId`."""
    nodes = sorted((each.node for each in _nodes(db).values()), key=lambda node: node.id)
    return {
        "nodes.csv": _csv(
            "id:ID,name,type,:LABEL",
            ([node.id, node.name, node.type, f"Entity;{node.type.replace(';', '_')}"] for node in nodes),
        ),
        "episodes.csv": _csv(
            "id:ID,content,sourceType,timestamp:datetime,:LABEL",
            (
                [episode.id, episode.content, episode.source_type, episode.timestamp, "Episode"]
                for episode in map(as_episode, db.find(EpisodeRow, order="known_from"))
            ),
        ),
        "facts.csv": _csv(
            ":START_ID,:END_ID,:TYPE,id,validFrom:datetime,validTo:datetime,recordedAt:datetime,episodeId",
            (
                [
                    *(fact.subject.id, fact.object.id, fact.predicate.upper(), fact.id),
                    *(fact.valid_from, fact.valid_to, fact.recorded_at, fact.episode_id),
                ]
                for fact in _facts(db)
            ),
        ),
    }


def _csv(header: str, rows: Iterable[list[object]]) -> str:
    text = io.StringIO()
    text.write(f"{header}\r\n")
    csv.writer(text).writerows(
        [cell.isoformat() if isinstance(cell, datetime) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _entity(row: Spelling | NodeRow | AliasRow) -> Entity:
    return Entity.model_construct(type=row.type, name=row.name)


def _nodes(db: MemoryTransaction) -> dict[str, Spelling]:
    return spellings(db, {row.key for row in db.find(NodeRow)})


def _facts(db: MemoryTransaction) -> list[Fact]:
    return describe(db, db.find(FactRow, known_to=FOREVER))


def _rules(db: MemoryTransaction) -> Iterator[lines.LogLine]:
    for exclusive, known in db.find(RulesRow, order="known_from"):
        yield lines.RulesLine(recorded_at=to_instant(known), exclusive=exclusive.split())


def _episodes(db: MemoryTransaction) -> Iterator[lines.LogLine]:
    for row in db.find(EpisodeRow, order="known_from"):
        yield lines.EpisodeLine.model_construct(**dict(as_episode(row)), fingerprint=row.fingerprint)


def _aliases(db: MemoryTransaction, entities: dict[str, Entity]) -> Iterator[lines.LogLine]:
    for row in sorted(db.find(AliasRow), key=lambda row: (row.known_from, row.key)):
        alias = _entity(row)
        yield lines.AliasLine(recorded_at=to_instant(row.known_from), alias=alias, node=entities[row.node])


def _spellings(db: MemoryTransaction) -> Iterator[lines.LogLine]:
    for row in db.find(NodeRow, order="id"):
        node = _entity(row)
        yield lines.NodeLine(recorded_at=to_instant(row.known_from), node=node, since=to_instant(row.since))


def _statements(db: MemoryTransaction, entities: dict[str, Entity]) -> Iterator[lines.LogLine]:
    for statement in sorted(db.find(StatementRow), key=lambda row: (row.known_from, row)):
        yield lines.StatementLine(
            recorded_at=to_instant(statement.known_from),
            episode_id=statement.episode_id,
            subject=entities[statement.subject],
            predicate=statement.predicate,
            object=entities[statement.object],
            valid_from=to_instant(statement.start),
            valid_to=to_end(statement.end),
        )
