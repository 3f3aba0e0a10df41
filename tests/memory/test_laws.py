"""The seven laws, on every back end."""

import itertools

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from keepcoding.memory import times
from keepcoding.memory.exporting import json_lines
from keepcoding.memory.facts import MemoryNotFoundError
from keepcoding.memory.inputs import Entity, NodeQuery
from keepcoding.memory.timeline import Statement, derive
from tests.memory.sayings import history, note, search, tell

law = settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])

years = st.integers(2001, 2007)
words = st.lists(st.sampled_from(["cart", "tax", "Alice", "queue", "AND", '"', "shop/cart.py"]), min_size=1)
phrases = words.map(" ".join)
any_text = st.text(min_size=1, max_size=40).filter(str.strip)
sayings = st.builds(
    lambda predicate, object_, at, start, length: {
        "predicate": predicate,
        "object_": object_,
        "at": at,
        "start": start,
        "end": length and (start or at - 2) + length,
    },
    st.sampled_from(["works_at", "works_at", "likes"]),
    st.sampled_from(["Acme", "ACME", "Beta", "Gamma"]),
    years,
    st.none() | years,
    st.none() | st.none() | st.integers(1, 4),
)
stories = st.lists(sayings, min_size=2, max_size=9)


def told(memory, story):
    return [tell(memory, "Alice", **saying) for saying in story]


def state(memory, **when):
    try:
        return memory.state(NodeQuery(node="node-Person|Alice", **when)).as_json()
    except MemoryNotFoundError:
        return None


def exported(memory):
    with memory.backend.reading() as db:
        return list(json_lines(db))


def test_hits_are_at_most_k_and_scores_never_rise(memories, with_embedder):
    memory = memories(**with_embedder)

    @law
    @given(phrases, sayings, phrases, st.integers(1, 12))
    def check(content, saying, query, k):
        note(memory, content, source_type="CONVERSATION")
        tell(memory, "Alice", **saying)
        scores = [hit.score for hit in search(memory, query, k=k).hits]
        assert len(scores) <= k
        assert scores == sorted(scores, reverse=True)

    check()


@settings(law, max_examples=100)
@given(any_text, st.sampled_from(["CONVERSATION", "DOCUMENT"]))
def test_what_was_remembered_can_be_recalled(memory, content, source_type):
    episode_id = note(memory, content, source_type=source_type).episode_id
    assert episode_id in [hit.id for hit in search(memory, content).hits]


@settings(law, max_examples=60)
@given(any_text | phrases, st.none() | st.datetimes(), st.none() | st.datetimes())
def test_a_time_scope_never_makes_a_query_fail(memory, query, at, known_at):
    tell(memory, "Alice", "works_at", "Acme", at=2001)
    for hit in search(memory, query, at=at, known_at=known_at).hits:
        assert at is None or hit.valid_from <= times.parse_time(at)


@settings(law, max_examples=25)
@given(stories.flatmap(lambda story: st.tuples(st.just(story), st.permutations(story))))
def test_state_does_not_depend_on_the_order_of_arrival(memories, orders):
    outcomes = []
    for story in orders:
        memory = memories()
        told(memory, story)
        edges = state(memory, history=True)["edges"]
        outcomes.append([{**edge, "recordedAt": None} for edge in edges])
        jobs = [
            each for each in edges if each["predicate"] == "works_at" and each["validFrom"] != each["validTo"]
        ]
        assert all(earlier["validTo"] <= later["validFrom"] for earlier, later in itertools.pairwise(jobs))
    memories.close()
    assert outcomes[0] == outcomes[1]


def test_revising_a_timeline_bit_by_bit_equals_deriving_it_whole(embedded):
    memory, subjects = embedded(), (f"Person {number}" for number in itertools.count())
    lengths = st.sampled_from([None, None, 0, 1, 2, 4])

    @settings(max_examples=150)
    @given(st.lists(st.tuples(st.sampled_from("ABC"), years, lengths), min_size=1, max_size=9))
    def check(said):
        subject, statements = next(subjects), []
        for name, start, length in said:
            end = None if length is None else start + length
            tell(memory, subject, "works_at", name, at=2020, start=None if length == 0 else start, end=end)
            key = Entity(type="Thing", name=name).key
            statements.append(Statement(subject, "works_at", key, start, end or times.FOREVER, name, 0))
        stored = [(name, start, end or times.FOREVER) for name, start, end in history(memory, subject)]
        whole = [(each.episode_id, max(each.start, 1), each.end) for each in derive(statements)]
        assert sorted(stored) == sorted(whole)
        assert {name for name, _, length in said if length == 0} <= {name for name, *_ in stored}

    check()


@settings(law, max_examples=10)
@given(stories)
def test_remembering_again_changes_nothing(memories, story):
    memory = memories()
    first = told(memory, story)
    before = exported(memory)
    second = told(memory, story)
    assert exported(memory) == before
    assert [reply.episode_id for reply in second] == [reply.episode_id for reply in first]
    assert {(each.duplicate, each.relationships_created, each.edges_invalidated) for each in second} == {
        (True, 0, 0)
    }
    memories.close()


@settings(law, max_examples=10)
@given(stories, stories, st.none() | years)
def test_an_answer_about_past_knowledge_never_changes(memories, with_embedder, earlier, later, at):
    memory = memories(**with_embedder)
    told(memory, earlier)
    note(memory, "Bob: Alice likes the queue", source_type="CONVERSATION")
    when = {"known_at": times.to_instant(times.now()), "at": at and f"{at}-06-01"}

    def answers():
        return state(memory, **when), search(memory, "where Alice works, Acme or Beta queue", **when).hits

    before = answers()
    told(memory, later)
    note(memory, "Alice: the queue at Beta works", source_type="CONVERSATION")
    assert answers() == before
    memories.close()
