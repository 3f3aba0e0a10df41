"""How memory's records are stored in Neo4j: a fact is a relationship between entities, and the rest are nodes."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast

import neo4j

from keepcoding.memory import rows
from keepcoding.memory.backend import Vectors, VectorTable, comparisons, sort_keys
from keepcoding.memory.rows import DocumentRow, NewRow, Row
from keepcoding.memory.times import FOREVER, to_end, to_instant

_LABEL_OF: dict[type, str] = {
    rows.RulesRow: "Rules",
    rows.EpisodeRow: "Episode",
    rows.EpisodeHeader: "Episode",
    rows.NodeRow: "Spelling",
    rows.AliasRow: "Alias",
    rows.StatementRow: "Statement",
    rows.FactRow: "FACT",
    rows.DocumentRow: "Document",
}
_LABEL_OF_TABLE = {"documents": "Document", "nodes": "Spelling"}
_INDEXED_FIELDS = {
    "Rules": ("known_from",),
    "Episode": ("id", "fingerprint"),
    "Entity": ("key",),
    "Spelling": ("id", "key", "name_key"),
    "Alias": ("key", "name_key"),
    "Statement": ("episode_id", "triple", "subject"),
    "FACT": ("id", "triple", "subject", "object"),
    "Document": ("id", "ref", "known_from", "thread", "turn"),
}
# We compare times as integers. These copies, as Cypher datetimes, are for people who explore the graph.
_READABLE_TIMES = {"start": "validFrom", "end": "validTo", "known_from": "recordedAt", "said_at": "timestamp"}
_TERMS_INDEX = "keep_coding_terms"
_MAX_INDEXED_DIMENSIONS = 4096
# The vector index is approximate and holds every namespace, so it is asked for more than is needed.
_SHORTLIST_FACTOR = 3


def _pattern(label: str) -> str:
    return "()-[row:FACT]->()" if label == "FACT" else f"(row:{label})"


SCHEMA = {
    **{
        (name := f"keep_coding_{label}"): f"CREATE CONSTRAINT {name} IF NOT EXISTS"
        f" FOR (row:{label}) REQUIRE row.namespace IS UNIQUE"
        for label in ("Memory", "MemoryView")
    },
    **{
        (name := f"keep_coding_{label}_{field}"): f"CREATE INDEX {name} IF NOT EXISTS"
        f" FOR {_pattern(label)} ON (row.namespace, row.{field})"
        for label, fields in _INDEXED_FIELDS.items()
        for field in fields
    },
    # The terms are already stemmed, the same way as for every back end.
    _TERMS_INDEX: f"CREATE FULLTEXT INDEX {_TERMS_INDEX} IF NOT EXISTS FOR (row:Document)"
    " ON EACH [row.namespace, row.terms] OPTIONS {indexConfig:"
    " {`fulltext.analyzer`: 'whitespace', `fulltext.eventually_consistent`: false}}",
}


class GraphTransaction:
    """A reader sees only what was known at `published`. For a writer, that is None."""

    def __init__(
        self,
        transaction: neo4j.Transaction,
        namespace: str,
        meta: dict[str, str],
        published: int | None,
        indexes: Collection[str],
    ) -> None:
        self._transaction = transaction
        self._namespace = namespace
        self._meta = meta
        self._published = FOREVER if published is None else published
        self._indexes = indexes
        # The vector indexes to create after the commit, with the statement for each.
        self.wanted_indexes: dict[str, str] = {}

    def now(self) -> int:
        query = "WITH datetime.realtime() AS now RETURN now.epochSeconds * 1000000 + now.microsecond"
        return int(self._run(query)[0][0])

    def meta(self, name: str) -> str | None:
        return self._meta.get(name)

    def set_meta(self, name: str, value: str) -> None:
        self._run(
            "MATCH (memory:Memory {namespace: $namespace}) SET memory += $changed", changed={name: value}
        )
        self._meta[name] = value

    def find(
        self, kind: type[Row], /, *, order: str = "", limit: int | None = None, **where: Any
    ) -> list[Row]:
        if [] in where.values():
            return []
        clauses = "RETURN " + ", ".join(map(_value_of, kind._fields))
        if keys := sort_keys(order):
            # An index can give the order only if the order begins with the index's first property.
            keys.insert(0, ("namespace", keys[0][1]))
            clauses += " ORDER BY " + ", ".join(f"row.{field} {way}" for field, way in keys)
        if limit is not None:
            clauses += f" LIMIT {limit:d}"
        return cast("list[Row]", list(map(kind._make, self._match(kind, where, clauses))))

    def count(self, kind: type[Row], /, **where: Any) -> int:
        return int(self._match(kind, where, "RETURN count(row)")[0][0])

    def add(self, row: NewRow) -> None:
        query = f"CREATE (row:{_LABEL_OF[type(row)]} $fields)"
        if isinstance(row, rows.FactRow):
            query = (
                "MATCH (subject:Entity {namespace: $namespace, key: $fields.subject}) WITH subject"
                " MATCH (object:Entity {namespace: $namespace, key: $fields.object})"
                " CREATE (subject)-[:FACT $fields]->(object)"
            )
        elif isinstance(row, rows.NodeRow):
            query += (
                " MERGE (entity:Entity {namespace: $namespace, key: $fields.key})"
                " SET entity.type = $fields.type, entity.name = $fields.name"
            )
        self._run(query, fields=self._properties(row))

    def add_document(self, row: DocumentRow, terms: Sequence[str]) -> None:
        self._run("CREATE (:Document $fields)", fields={**self._properties(row), "terms": " ".join(terms)})

    def set_pending(self, episode_id: str, pending: str | None) -> None:
        self._match(rows.EpisodeRow, {"id": episode_id}, "SET row.pending = $pending", pending=pending)

    def retire_fact(self, triple: str, start: int, stamp: int) -> None:
        current = {"triple": triple, "start": start, "known_to": FOREVER}
        changed = {"known_to": stamp, "supersededAt": to_instant(stamp)}
        self._match(rows.FactRow, current, "SET row += $changed", changed=changed)

    def postings(self, terms: Sequence[str], last: int) -> list[dict[int, int]]:
        found: dict[str, dict[int, int]] = {term: {} for term in terms}
        # In quotes, nothing in a term is Lucene's syntax.
        phrases = " ".join(json.dumps(term, ensure_ascii=False) for term in terms)
        query = (
            f"CALL db.index.fulltext.queryNodes('{_TERMS_INDEX}', $lucene) YIELD node WHERE node.id <= $last"
            " RETURN node.id, [term IN split(node.terms, ' ') WHERE term IN $terms]"
        )
        lucene = f'+namespace:"{self._namespace}" +terms:({phrases})'
        for document, matched in self._run(query, lucene=lucene, last=last, terms=terms) if terms else ():
            for term in matched:
                found[term][document] = found[term].get(document, 0) + 1
        return [found[term] for term in terms]

    def embedded_through(self, table: VectorTable) -> int:
        return int(self.meta(f"embedded_{table}") or 0)

    def add_vectors(self, table: VectorTable, first: int, vectors: Vectors) -> None:
        label, size = _LABEL_OF_TABLE[table], vectors.shape[1]
        # A vector of zeros has no cosine.
        given = [[row, vector] for row, vector in enumerate(vectors.tolist(), first) if any(vector)]
        self._run(
            f"UNWIND $given AS given MATCH (row:{label} {{namespace: $namespace, id: given[0]}})"
            " CALL db.create.setNodeVectorProperty(row, $property, given[1])",
            given=given,
            property=f"vector{size}",
        )
        self.set_meta(f"embedded_{table}", str(first + len(vectors) - 1))
        if self.meta("vector_size") != str(size):
            self.set_meta("vector_size", str(size))
        if size <= _MAX_INDEXED_DIMENSIONS:
            name = _vector_index(label, size)
            self.wanted_indexes[name] = (
                f"CREATE VECTOR INDEX {name} IF NOT EXISTS FOR (row:{label}) ON row.vector{size} OPTIONS"
                f" {{indexConfig: {{`vector.dimensions`: {size}, `vector.similarity_function`: 'cosine'}}}}"
            )

    def clear_vectors(self) -> None:
        size = int(self.meta("vector_size") or 0)
        for table, label in _LABEL_OF_TABLE.items():
            self._run(
                f"MATCH (row:{label} {{namespace: $namespace}}) WHERE row.id > 0 REMOVE row.vector{size}"
            )
            self.set_meta(f"embedded_{table}", "0")

    def nearest(
        self, table: VectorTable, vector: Vectors, limit: int, last: int, *, repeatable: bool = False
    ) -> dict[int, float]:
        """Ask the vector index. Scan exactly where that yields too few, or where the answer must be repeatable."""
        if not vector.any():
            return {}
        label, stored = _LABEL_OF_TABLE[table], f"row.vector{len(vector)}"
        index = _vector_index(label, len(vector))
        ranking = (
            f" WHERE row.namespace = $namespace AND row.id <= $last AND {stored} IS NOT NULL"
            f" RETURN row.id AS id, 2 * vector.similarity.cosine({stored}, $vector) - 1 AS cosine"
            " ORDER BY cosine DESC, id LIMIT $limit"
        )
        values = {"vector": vector.tolist(), "limit": limit, "last": last}
        if index in self._indexes and not repeatable:
            shortlist = f"CALL db.index.vector.queryNodes('{index}', $count, $vector) YIELD node AS row"
            found = self._run(shortlist + ranking, count=limit * _SHORTLIST_FACTOR, **values)
            if len(found) == min(limit, last):
                return dict(found)
        return dict(self._run(f"MATCH (row:{label}){ranking}", **values))

    def _properties(self, row: NewRow | DocumentRow) -> dict[str, Any]:
        fields = row._asdict()
        readable = {name: to_end(fields[field]) for field, name in _READABLE_TIMES.items() if field in fields}
        return {"namespace": self._namespace, **fields, **readable}

    def _match(self, kind: type, where: Mapping[str, Any], clauses: str, **values: Any) -> list[Any]:
        label, leading = _LABEL_OF[kind], next(iter(where), None)
        # The planner's statistics lag behind a growing graph, so it is told which index to use.
        hint = f"USING INDEX row:{label}(namespace, {leading})" if leading in _INDEXED_FIELDS[label] else ""
        tests = ["row.namespace = $namespace", "row.known_from <= $published"]
        for field, operator, value in comparisons(where):
            tests.append(f"{_value_of(field)} {operator} ${field}")
            values[field] = value
        query = f"MATCH {_pattern(label)} {hint} WHERE {' AND '.join(tests)} {clauses}"
        return self._run(query, published=self._published, **values)

    def _run(self, query: str, /, **values: Any) -> list[Any]:
        return self._transaction.run(query, values, namespace=self._namespace).values()


def _value_of(field: str) -> str:
    if field == "known_to":  # a fact that an unpublished write retired is still current
        return f"CASE WHEN row.known_to > $published THEN {FOREVER} ELSE row.known_to END"
    return f"row.{field}"


def _vector_index(label: str, size: int) -> str:
    return f"keep_coding_{label}_vector{size}"
