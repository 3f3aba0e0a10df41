import asyncio

import pytest

from keepcoding.domain.errors import KeepCodingError
from keepcoding.memory_api.agent import Memory
from tests.memory.sayings import fact


@pytest.fixture
def memory(repo):
    with Memory(repo.root) as opened:
        yield opened


def test_remember_recall_state_and_context(memory):
    for company, timestamp in (("Acme", "2020-01-01"), ("Beta", "2022-01-01")):
        memory.remember(
            f"Alice joined {company}", facts=[fact("Alice", "works_at", company)], timestamp=timestamp
        )
    assert memory.recall("where does Alice work", k=1)[0].text == "Alice works at Beta"
    assert memory.state("Alice", at="2021-01-01").edges[0].object.name == "Acme"
    assert "Alice works at Beta" in memory.context("Alice") and memory.context("zebra") == ""
    with pytest.raises(KeepCodingError, match="must not be empty"):
        memory.recall("")


@pytest.mark.parametrize("is_async", [False, True])
def test_a_wrapped_turn_recalls_before_it_and_remembers_after_it(memory, is_async):
    prompts = []

    def plain(prompt, answer):
        prompts.append(prompt)
        return answer

    async def awaited(prompt, answer):
        return plain(prompt, answer)

    turn = memory.with_memory(awaited if is_async else plain)
    finish = asyncio.run if is_async else lambda answer: answer
    assert finish(turn("Which port does staging use?", answer="8443")) == "8443"
    finish(turn("Remind me of the staging port", None))
    assert prompts[0] == "Which port does staging use?"
    assert "Assistant: 8443" in prompts[1] and prompts[1].endswith(
        "</memory>\n\nRemind me of the staging port"
    )
    assert [hit.text for hit in memory.recall("remind", k=1)] == ["User: Remind me of the staging port"]


def test_a_broken_memory_is_a_warning_and_the_turn_goes_on(repo, memory):
    repo.write({".git/keep-coding/memory.db": "not a database, " * 100})
    with pytest.warns(RuntimeWarning, match="not a database"):
        assert memory.with_memory(str.upper)("hello") == "HELLO"
