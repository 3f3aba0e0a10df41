"""The plumbing around a model. The model itself is scripted."""

import json

import pytest

from keepcoding.domain.errors import OperationalError
from tests.memory.sayings import SECRET, fact, held, history, note, tell, texts, year

STATED = {
    "subject": "Alice",
    "subject_type": "Person",
    "predicate": "works at",
    "object": "Acme",
    "object_type": "Company",
}
GOOD = json.dumps({"facts": [STATED]})


def test_with_neither_facts_nor_a_model_the_episode_is_kept_and_the_reply_says_so(
    embedded, with_model, endpoint
):
    memory = embedded()
    reply = note(memory, "Alice works at Acme")
    assert (reply.extraction, reply.entities_extracted, reply.relationships_created) == ("none", 0, 0)
    assert reply.notes[0].startswith("Nothing was extracted")
    assert texts(memory, "acme") == ["Alice works at Acme"]
    endpoint.answers = [GOOD]
    assert embedded.again(memory, **with_model).retry().extracted == 1
    assert held(memory) == ["Acme"]


@pytest.mark.parametrize(
    "answer",
    [
        GOOD,
        f"Sure! Here they are:\n```json\n{GOOD}\n```\nAnything else?",
        f"<think>Is it {{this}}?</think>{GOOD}",
        GOOD.replace('"', "'").replace("}]", ",},]"),
        GOOD[:-2],
        json.dumps([STATED]),
        json.dumps(STATED),
    ],
)
def test_broken_json_is_mended_without_asking_again(embedded, with_model, endpoint, answer):
    endpoint.answers = [answer]
    memory = embedded(**with_model)
    assert note(memory, "Alice joined Acme").extraction == "model"
    assert (held(memory), len(endpoint.chats)) == (["Acme"], 1)


@pytest.mark.parametrize(
    ("name", "sent"), [("schema", "json_schema"), ("json", "json_object"), ("text", None)]
)
def test_the_format_asked_for_can_be_chosen(embedded, with_model, endpoint, name, sent):
    endpoint.answers = [GOOD]
    assert note(embedded(**with_model, model_format=name), "Alice joined Acme").relationships_created == 1
    assert endpoint.chats[0].get("response_format", {}).get("type") == sent


def test_a_busy_server_and_a_wrong_answer_are_tried_again(embedded, with_model, endpoint):
    endpoint.answers = [429, {"facts": [{"subject": "Alice"}]}, GOOD]
    assert note(embedded(**with_model, retries=1), "Alice joined Acme").relationships_created == 1
    assert len(endpoint.chats) == 3


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (500, "answered 500"),
        (401, "answered 401"),
        ("I cannot help [with that].", "could not be used"),
        ("", "could not be used"),
        ({"facts": [{**STATED, "object": ""}]}, "could not be used"),
        ("hang", "did not answer within"),
    ],
)
def test_a_failed_extraction_keeps_the_text_says_so_and_can_be_retried(
    memories, with_model, endpoint, answer, cause
):
    endpoint.answers = [endpoint.HANG if answer == "hang" else answer]
    memory = memories(**with_model, model_key="sk-private", timeout=0.2 if answer == "hang" else 60)
    with pytest.raises(OperationalError, match=cause) as raised:
        note(memory, "Alice joined Acme")
    assert "sk-private" not in json.dumps(raised.value.as_json())
    assert memory.episode(raised.value.details["episodeId"]).pending == "extraction"
    assert texts(memory, "acme") == ["Alice joined Acme"]

    endpoint.answers = [GOOD]
    mended = memories.again(memory, **with_model)
    reply = note(mended, "Alice joined Acme")
    assert (reply.duplicate, reply.relationships_created, mended.retry().extracted) == (True, 1, 0)


def test_a_retry_gives_up_on_an_endpoint_that_is_down(embedded, with_model, endpoint):
    memory = embedded()
    for number in range(5):
        note(memory, f"note {number}")
    endpoint.stop()
    done = embedded.again(memory, **with_model).retry()
    assert (done.extracted, len(done.problems)) == (0, 3)
    assert "could not be reached" in done.problems[0]


def test_the_model_sees_no_secret_and_no_key_meant_for_another_host(
    embedded, with_model, endpoint, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    reply = note(embedded(**with_model), f"The token is {SECRET}")
    assert endpoint.chats[0]["messages"][-1]["content"] == "The token is [masked]"
    assert endpoint.keys == {"Bearer none"}
    assert "the model found no facts" in reply.notes[-1]


def test_the_model_is_not_asked_when_facts_are_given_or_it_has_answered(embedded, with_model, endpoint):
    memory = embedded(**with_model)
    tell(memory, "Alice", "works_at", "Acme")
    for _ in range(2):
        note(memory, "Nothing much")
    assert len(endpoint.chats) == 1


def test_loose_dates_are_read_and_unusable_facts_are_counted(embedded, with_model, endpoint):
    endpoint.answers = [
        {"facts": [{**STATED, "valid_from": 2021, "valid_to": "unknown"}, {**STATED, "object": " "}]}
    ]
    memory = embedded(**with_model)
    assert note(memory, "Alice joined Acme in 2021").notes == [
        "Left out: 1 fact that the model stated badly."
    ]
    assert history(memory) == [("Acme", 2021, None)]


def test_of_an_answer_cut_short_the_whole_facts_are_kept_and_the_reply_says_so(
    embedded, with_model, endpoint
):
    event = {**STATED, "valid_from": "2021-01-01", "valid_to": "2021-01-01"}
    endpoint.answers = [
        json.dumps({"facts": [event, {**STATED, "predicate": "likes"}]})[:-6] + "…",
        GOOD[:-6] + "…",
    ]
    memory = embedded(**with_model)
    assert "ran out of tokens" in note(memory, "Alice joined Acme").notes[0]
    assert history(memory) == [("Acme", 2021, None)]
    assert "cut_short" not in json.dumps(endpoint.chats)
    with pytest.raises(OperationalError):
        note(memory, "Not even one whole fact")


def test_a_long_episode_is_sent_in_parts(embedded, with_model, endpoint):
    note(embedded(**with_model), "A sentence of some length. " * 500)
    assert len(endpoint.chats) == 3


@pytest.mark.parametrize("order", [1, -1])
def test_the_model_may_end_a_fact_that_no_exclusive_relation_covers(memories, with_model, endpoint, order):
    memory = memories(**with_model, adjudicate="true")
    endpoint.answers = [{"contradicted": [1, 7]}]
    for predicate, at in [("likes", 2020), ("dislikes", 2022)][::order]:
        reply = tell(memory, "Alice", predicate, "Tea", at)
    assert (reply.edges_invalidated, history(memory)) == (1, [("Tea", 2020, 2022), ("Tea", 2022, None)])


def test_a_failed_adjudication_keeps_the_facts_and_can_be_retried(embedded, with_model, endpoint):
    memory = embedded(**with_model, adjudicate="1")
    tell(memory, "Alice", "likes", "Tea", 2020)
    endpoint.answers = [500, {"contradicted": [1]}]
    with pytest.raises(OperationalError, match="not checked for contradictions"):
        note(memory, "No more", timestamp=year(2022), facts=[fact("Alice", "avoids", "Caffeine")])
    assert held(memory) == ["Tea", "Caffeine"]
    assert (memory.retry().extracted, held(memory)) == (1, ["Caffeine"])
