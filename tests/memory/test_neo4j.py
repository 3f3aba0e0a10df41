"""What only the Neo4j back end has. The laws and the other shared tests run on it too."""

import shlex
import socket
from datetime import UTC, datetime

import pytest

from keepcoding.domain.errors import OperationalError
from keepcoding.memory.exporting import NEO4J_IMPORT, neo4j_files
from keepcoding.memory.facts import state
from keepcoding.memory.inputs import Entity, NodeQuery
from keepcoding.memory.ledger import Ledger
from tests.memory.sayings import fact, held, history, note, tell, texts
from tests.memory.servers import Neo4jServer

neo4j = pytest.importorskip("neo4j")


def cypher(url, query, **values):
    address = "bolt://" + url.rpartition("@")[2]
    with neo4j.GraphDatabase.driver(
        address, auth=("neo4j", Neo4jServer.PASSWORD), telemetry_disabled=True
    ) as driver:
        return [record.values() for record in driver.execute_query(query, values).records]


def new_year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


@pytest.mark.slow
def test_facts_are_relationships_that_a_person_can_explore(embedded, neo4j_url, with_embedder):
    memory = embedded(url=neo4j_url.replace("bolt:", "neo4j:"), **with_embedder)
    tell(memory, "Alice", "works_at", "Acme", 2020)
    tell(memory, "Alice", "works_at", "Beta", 2022)
    query = """MATCH (:Entity {name: 'Alice', namespace: $namespace})-[fact:FACT {predicate: 'works_at'}]->(company)
    RETURN company.name, fact.validFrom, fact.validTo, fact.supersededAt > fact.recordedAt
    ORDER BY fact.recordedAt, fact.validFrom"""
    assert cypher(neo4j_url, query, namespace=memory.settings.namespace) == [
        ["Acme", new_year(2020), None, True],
        ["Acme", new_year(2020), new_year(2022), None],
        ["Beta", new_year(2022), None, None],
    ]


@pytest.mark.slow
def test_search_uses_the_full_text_and_vector_indexes(
    embedded, neo4j_url, with_embedder, endpoint, monkeypatch
):
    endpoint.dimensions = 96
    memory, queries, run = embedded(url=neo4j_url, **with_embedder), [], neo4j.Transaction.run
    note(memory, "red car")

    def recording(transaction, query, *values, **named):
        queries.append(query)
        return run(transaction, query, *values, **named)

    monkeypatch.setattr(neo4j.Transaction, "run", recording)
    assert texts(memory, "automobile") == ["red car"]
    assert any("db.index.fulltext.queryNodes" in query for query in queries)
    assert ["db.index.vector.queryNodes" in query for query in queries if "cosine" in query] == [True]


@pytest.mark.slow
def test_a_reader_keeps_its_view_while_others_write(embedded, neo4j_url):
    memory = embedded(url=neo4j_url)
    tell(memory, "Alice", "works_at", "Acme", 2020)
    with memory.backend.reading() as db:
        tell(memory, "Alice", "works_at", "Beta", 2022)
        assert [edge.object.name for edge in state(db, NodeQuery(node="Alice")).edges] == ["Acme"]
    assert held(memory) == ["Beta"]


@pytest.mark.slow
def test_graphstores_variables_choose_neo4j_and_a_wrong_password_is_named(repo, neo4j_url, monkeypatch):
    monkeypatch.setenv("KEEP_CODING_MEMORY_NAMESPACE", "graphstore")
    monkeypatch.setenv("GRAPHSTORE_NEO4J_URI", "bolt://" + neo4j_url.rpartition("@")[2])
    monkeypatch.setenv("GRAPHSTORE_NEO4J_PASSWORD", "hunter2-wrong")
    refused = repo.cli("memory", "remember", "Lost")
    assert refused.code == 4 and "password" in refused.err and "GRAPHSTORE_NEO4J_PASSWORD" in refused.err
    assert "hunter2" not in refused.out + refused.err

    monkeypatch.setenv("GRAPHSTORE_NEO4J_PASSWORD", Neo4jServer.PASSWORD)
    repo.ok("memory", "remember", "Kept")
    assert cypher(neo4j_url, "MATCH (each:Episode {namespace: 'graphstore'}) RETURN each.content") == [
        ["Kept"]
    ]
    assert not list(repo.root.glob(".git/keep-coding/memory*"))


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_server_that_is_down_or_is_not_neo4j_is_named_without_the_password(embedded, endpoint, scheme):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for port in (unused.getsockname()[1], endpoint.server_port):
            memory = embedded(url=f"{scheme}://neo4j:hun%40ter2@127.0.0.1:{port}")
            with pytest.raises(OperationalError, match=f"Neo4j at {scheme}://127.0.0.1:{port}") as raised:
                note(memory, "anything")
            assert "ter2" not in str(raised.value.as_json())


@pytest.mark.slow
def test_the_csv_export_loads_and_a_server_that_dies_in_a_write_loses_nothing_acknowledged(
    embedded, tmp_path
):
    """One test does both, because each needs a server of its own."""
    source, content = embedded(), 'Bob: "Alice",\r\nshe said \\"so\\" 购物车\\'
    odd = {**fact("Alice", "gefällt", 'a "b", c;d'), "subject": {"type": "Odd; type", "name": "Alice"}}
    note(source, content, timestamp="2024-01-01", facts=[fact("Alice", "works_at", "Beta", end=2021), odd])
    with source.backend.reading() as db:
        for name, text in neo4j_files(db).items():
            (tmp_path / name).write_bytes(text.encode())

    with Neo4jServer() as server:
        server.admin(*shlex.split(NEO4J_IMPORT)[1:], cwd=tmp_path)
        server.start()
        query = """MATCH (:Entity {name: 'Alice'})-[fact]->(object), (episode:Episode {id: fact.episodeId})
        RETURN type(fact), object.name, fact.validTo, episode.content ORDER BY type(fact)"""
        assert cypher(server.url, query) == [
            ["GEFÄLLT", 'a "b", c;d', None, content],
            ["WORKS_AT", "Beta", new_year(2021), content],
        ]

        memory = embedded(url=server.url)
        tell(memory, "Alice", "works_at", "Acme", 2020)
        with (
            pytest.raises(OperationalError, match="connection was lost") as raised,
            memory.backend.writing() as db,
        ):
            Ledger(db).mention(Entity(type="Person", name="Bob"), 0)
            server.kill()
        assert Neo4jServer.PASSWORD not in str(raised.value.as_json())
        server.start()
        assert (history(memory), texts(memory, "Acme", kinds=["episode"])) == (
            [("Acme", 2020, None)],
            ["Alice works_at Acme"],
        )
        assert cypher(server.url, "MATCH (each:Entity {name: 'Bob'}) RETURN each") == []
