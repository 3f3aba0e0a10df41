import csv
import io
import json

import pytest

from keepcoding.domain.errors import KeepCodingError
from keepcoding.memory import times
from keepcoding.memory.exporting import json_lines, neo4j_files
from keepcoding.memory.importing import import_export
from tests.memory.sayings import SECRET, history, note, search, tell, texts


def imported(memory, text):
    return import_export(memory.backend, text.split("\n"))


def exported(memory):
    with memory.backend.reading() as db:
        return "\n".join(json_lines(db))


@pytest.fixture
def source(embedded, with_embedder):
    memory = embedded(**with_embedder, resolution="vector")
    tell(memory, "alice", "works_at", "Postgres Inc", 2022)
    memory.midway = times.to_instant(times.now())
    tell(memory, "Alice", "works_at", "Acme", 2020)
    tell(memory, "Alice", "likes", "PostgreSQL Inc", 2021)
    tell(memory, "Alice", "likes", "PostgreSQL Inc", 2024, end=2023)
    tell(memory, "Alice", "lives_in", "Oslo", 2024, end=2019)
    note(memory, 'Bob: "Alice",\r\n\u2028she said', source_type="CONVERSATION", thread="t")
    note(embedded.again(memory, exclusive="likes"), "New rules")
    return memory


def test_an_export_imports_whole_with_its_transaction_times(source, memories, embedded):
    target = memories()
    done = imported(target, exported(source))
    assert (done.episodes, done.kept_transaction_times) == (7, True)
    assert exported(target) == exported(source)
    assert history(target, known_at=source.midway) == [("Postgres Inc", 2022, None)]
    assert search(target, "alice").hits == search(embedded.again(source), "alice").hits

    assert imported(target, exported(source)).already_there == 7
    assert exported(target) == exported(source)


def test_an_import_into_a_memory_with_a_past_leaves_that_past_alone(source, embedded):
    target = embedded()
    tell(target, "Alice", "works_at", "Gamma", 2021)
    before = times.to_instant(times.now())
    assert not imported(target, exported(source)).kept_transaction_times
    assert history(target, known_at=before) == [("Gamma", 2021, None)]
    assert ("Gamma", 2021, 2022) in history(target)


def test_a_secret_put_into_an_export_is_masked(source, embedded):
    target = embedded()
    imported(target, exported(source).replace("New rules", SECRET).replace("Acme", SECRET))
    assert SECRET not in exported(target)


def without(text, kind):
    lines = [line for line in text.split("\n")[:-1] if f'"kind": "{kind}"' not in line]
    return "\n".join([*lines, json.dumps({"kind": "end", "lines": len(lines) - 1})])


def test_a_damaged_export_is_refused_and_changes_nothing(source, embedded):
    text, target = exported(source), embedded()
    for damaged, cause in [
        ("", "not an export"),
        ("[1]", "Line 1"),
        (text.replace('"version": 1', '"version": 2'), "version 2"),
        (text.rpartition("\n")[0], "not whole"),
        (text.replace('"kind": "rules"', '"kind": "rule"'), "no known kind"),
        (text.replace('"kind": "rules"', '"kind": '), "not a JSON object"),
        (text.replace('"sourceType"', '"source"'), "Unknown key"),
        (text.replace('"validTo": "2023', '"validTo": "1999'), "ends before"),
        (without(text, "episode"), "lacks its episode"),
        (
            text.replace(
                '"node": {"type": "Thing", "name": "Postgres Inc"}}', '"node": {"type": "T", "name": "x"}}'
            ),
            "alias",
        ),
    ]:
        with pytest.raises(KeepCodingError, match=cause):
            imported(target, damaged)
    assert texts(target, "Alice") == []


def test_the_neo4j_files_have_its_headers_and_every_edge_has_its_nodes(source):
    with source.backend.reading() as db:
        tables = {
            name: list(csv.DictReader(io.StringIO(text, newline="")))
            for name, text in neo4j_files(db).items()
        }
    nodes = {row["id:ID"]: row[":LABEL"] for row in tables["nodes.csv"]}
    episodes = {row["id:ID"]: row["content"] for row in tables["episodes.csv"]}
    assert nodes["node-Person|Alice"] == "Entity;Person"
    assert 'Bob: "Alice",\r\n\u2028she said' in episodes.values()
    assert [(row[":TYPE"], row["validTo:datetime"]) for row in tables["facts.csv"]] == [
        ("LIVES_IN", "2019-01-01T00:00:00+00:00"),
        ("WORKS_AT", ""),
        ("LIKES", "2023-01-01T00:00:00+00:00"),
        ("WORKS_AT", ""),
    ]
    assert all({row[":START_ID"], row[":END_ID"]} <= nodes.keys() for row in tables["facts.csv"])
    assert all(row["episodeId"] in episodes for row in tables["facts.csv"])
