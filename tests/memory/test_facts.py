"""Facts in time, with the faults that users of such stores report."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.memory import times
from keepcoding.memory.facts import MemoryNotFoundError
from keepcoding.memory.inputs import NodeQuery
from keepcoding.memory.ledger import Ledger
from keepcoding.memory.results import Episode
from tests.memory.sayings import SECRET, fact, held, history, note, search, tell, texts


def counts(reply):
    return reply.entities_extracted, reply.relationships_created, reply.edges_invalidated


def present():
    return times.to_instant(times.now())


def test_a_contradiction_ends_the_earlier_fact_at_its_own_start(memory):
    assert counts(tell(memory, "Alice", "works_at", "Acme", 2020)) == (2, 1, 0)
    before = present()
    assert counts(tell(memory, "Alice", "works_at", "Beta", 2022)) == (2, 1, 1)
    assert [held(memory, at=at) for at in (2020, 2021, 2022, None)] == [
        ["Acme"],
        ["Acme"],
        ["Beta"],
        ["Beta"],
    ]
    assert history(memory, known_at=before) == [("Acme", 2020, None)]


def test_an_older_episode_that_arrives_late_does_not_end_the_newer_fact(memory):
    tell(memory, "Alice", "works_at", "Beta", 2022)
    assert counts(tell(memory, "Alice", "works_at", "Acme", 2020)) == (2, 1, 0)
    assert history(memory) == [("Acme", 2020, 2022), ("Beta", 2022, None)]


def test_a_restated_fact_is_neither_doubled_nor_ended(memory):
    tell(memory, "Alice", "works_at", "Acme", 2020)
    assert [counts(tell(memory, "Alice", "works_at", "Acme", at)) for at in (2021, 2019)] == [(2, 0, 0)] * 2
    assert history(memory) == [("Acme", 2019, None)]


def test_a_relation_that_is_not_exclusive_holds_many_objects(memory):
    tell(memory, "Alice", "likes", "Tea", 2020)
    assert tell(memory, "Alice", "likes", "Coffee", 2021).edges_invalidated == 0
    assert held(memory) == ["Tea", "Coffee"]


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (2, 1, 0)])
def test_going_back_to_an_earlier_object_is_a_new_fact(memory, order):
    moves = [("Acme", 2020), ("Beta", 2021), ("Acme", 2022)]
    for index in order:
        tell(memory, "Alice", "works_at", *moves[index])
    assert history(memory) == [("Acme", 2020, 2021), ("Beta", 2021, 2022), ("Acme", 2022, None)]


def test_with_no_timestamp_the_same_words_are_a_duplicate_unless_they_take_something_back(memory):
    replies = [
        tell(memory, "Alice", "works_at", company) for company in ("Acme", "Acme", "Beta", "Acme", "Acme")
    ]
    assert [reply.duplicate for reply in replies] == [False, True, False, False, True]
    assert [name for name, *_ in history(memory)] == ["Acme", "Beta", "Acme"]


def test_times_with_and_without_a_zone_are_compared_as_instants(memory):
    for company, timestamp in (("Acme", "2024-05-01T12:00:00"), ("Beta", "2024-05-01T13:30:00+02:00")):
        note(memory, company, timestamp=timestamp, facts=[fact("Alice", "works_at", company)])
    assert [name for name, *_ in history(memory)] == ["Beta", "Acme"]
    state = memory.state(NodeQuery(node="Alice", at="2024-05-01T06:45:00-05:00"))
    assert [edge.object.name for edge in state.edges] == ["Beta"]


def test_names_that_differ_in_case_spacing_or_form_are_one_node(memory):
    tell(memory, "Zoë  Strauß", "worksAt", "Acme", 2020)
    assert tell(memory, "ZOE\u0308 STRAUSS", "WORKS AT", "Beta", 2021).edges_invalidated == 1
    state = memory.state(NodeQuery(node="node-person|zoë strauss"))
    assert (state.node.id, [edge.predicate for edge in state.edges]) == (
        "node-Person|Zoë Strauß",
        ["works_at"],
    )


def test_news_of_an_end_closes_that_fact_and_no_other(memory):
    tell(memory, "Alice", "likes", "Tea", 2018)
    tell(memory, "Alice", "works_at", "Acme", 2019)
    assert counts(tell(memory, "Alice", "likes", "Tea", at=2023, end=2021)) == (2, 0, 1)
    assert counts(tell(memory, "Alice", "works_at", "Beta", at=2023, end=2021)) == (2, 1, 1)
    assert history(memory) == [("Tea", 2018, 2021), ("Acme", 2019, None), ("Beta", 2021, 2021)]
    assert [held(memory, at=at) for at in (2020, 2021)] == [["Tea", "Acme"], ["Acme"]]


@pytest.mark.parametrize("end", [2022, 2024])
def test_a_fact_with_only_an_end_is_kept_and_holds_until_then(memory, end):
    facts = [fact("Alice", "works_at", "Acme"), fact("Alice", "works_at", "Beta", end=end)]
    reply = note(
        memory, "Alice works at Acme. She previously worked at Beta", timestamp="2024-01-01", facts=facts
    )
    assert counts(reply) == (3, 2, 1)
    assert history(memory) == [("Beta", 1, end), ("Acme", 2024, None)]
    assert (held(memory), held(memory, at=2021)) == (["Acme"], ["Beta"])
    assert texts(memory, "Alice works", at="2021-01-01") == ["Alice works at Beta"]

    assert counts(tell(memory, "Alice", "works_at", "Beta", 2019)) == (2, 0, 0)
    assert history(memory) == [("Beta", 2019, end), ("Acme", 2024, None)]


def test_a_correction_of_the_same_start_wins_by_being_said_later(memory):
    tell(memory, "Alice", "lives_in", "Oslo", at=2021, start=2020)
    assert tell(memory, "Alice", "lives_in", "Bergen", at=2022, start=2020).edges_invalidated == 1
    assert history(memory) == [("Bergen", 2020, None)]


def test_the_exclusive_relations_are_the_memory_s_and_a_change_keeps_the_past(memories):
    memory = memories()
    for predicate in ("uses", "works_at"):
        tell(memory, "Alice", predicate, f"{predicate} 1", 2020)
        tell(memory, "Alice", predicate, f"{predicate} 2", 2021)
    before = present()
    note(memories.again(memory, exclusive="Uses"), "The rules change.")
    tell(memory, "Alice", "uses", "uses 3", 2022)
    assert sorted(held(memory)) == ["uses 3", "works_at 1", "works_at 2"]
    assert sorted(held(memory, known_at=before)) == ["uses 1", "uses 2", "works_at 2"]


def test_a_node_is_not_found_before_it_existed_or_was_known(memory):
    before = present()
    tell(memory, "Alice", "works_at", "Acme", 2020)
    for question in (
        {"node": "Bob"},
        {"node": "Alice", "at": "2019-01-01"},
        {"node": "Alice", "known_at": before},
    ):
        with pytest.raises(MemoryNotFoundError):
            memory.state(NodeQuery(**question))


def test_a_bare_name_of_two_nodes_is_refused_and_incoming_facts_are_bounded(memory):
    note(memory, "Staff", facts=[fact(f"Person {number}", "likes", "Person 0") for number in range(103)])
    with pytest.raises(RefusedError, match=r"node-Person\|Person 0, node-Thing\|Person 0"):
        memory.state(NodeQuery(node="person 0"))
    state = memory.state(NodeQuery(node="Thing|Person 0"))
    assert (len(state.incoming), state.more_incoming) == (100, 3)


def test_namespaces_do_not_see_each_other(memories):
    tell(memories(), "Alice", "works_at", "Acme")
    assert texts(memories(), "Alice") == []


def test_secrets_are_masked_in_the_text_and_in_the_facts(memory):
    password = "q8Zr2Lx9Vb4Nk7Tw"
    reply = note(memory, f"Use {SECRET}\nthen {password}", facts=[fact("ci", "has_password", password)])
    assert memory.episode(reply.episode_id).content == "Use [masked]\nthen [masked]"
    assert (held(memory, "ci"), reply.notes) == (["[masked]"], ["A secret was masked."])


def test_a_newer_format_is_refused(memory):
    with memory.backend.writing() as db:
        db.set_meta("version", "2")
    with pytest.raises(PrerequisiteError, match="format 2"):
        note(memory, "anything")


def test_transaction_time_rises_even_when_the_clock_is_set_back(embedded, monkeypatch):
    memory = embedded()
    first = tell(memory, "Alice", "works_at", "Acme", 2020).created[0].recorded_at
    monkeypatch.setattr(times, "now", lambda: 1)
    assert tell(memory, "Alice", "works_at", "Beta", 2021).created[0].recorded_at > first


def test_a_question_about_the_past_waits_for_a_write_stamped_before_it(memories):
    writer = memories()
    reader, asking = memories.again(writer), threading.Event()
    await_writers = reader.backend.await_writers
    reader.backend.await_writers = lambda: (asking.set(), await_writers())
    with ThreadPoolExecutor() as pool:
        with writer.backend.writing() as db:
            fields = {"source_type": "DOCUMENT", "thread": None, "pending": None}
            episode = Episode(
                id="episode-1", content="slow", timestamp=present(), recorded_at=present(), **fields
            )
            Ledger(db).add_episode(episode, "fingerprint")
            answer = pool.submit(search, reader, "slow", known_at=present())
            assert asking.wait(60)
        assert [hit.id for hit in answer.result().hits] == ["episode-1"]
