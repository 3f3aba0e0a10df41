"""Operations on memory. They need a Git repository, but no project."""

from typing import TYPE_CHECKING

from pydantic import Field

from keepcoding.domain.model import Model
from keepcoding.memory.inputs import Label, NewEpisode, NodeQuery, SearchQuery
from keepcoding.memory.results import BacklogResult, Episode, Fact, NodeState, Remembered, SearchResults
from keepcoding.operations.catalogue import Call, NoInput, Reply, operation

if TYPE_CHECKING:
    from keepcoding.workflow.knowledge.search import KnowledgeBase


class RememberReply(Reply, Remembered):
    pass


class MemorySearchReply(Reply, SearchResults):
    context: str = Field(description="The hits as a block for a prompt, where that was asked for.")


class MemorySearchInput(SearchQuery):
    context: bool = Field(False, description="Also give the hits as a block for a prompt.")


class StateReply(Reply, NodeState):
    pass


class EpisodeInput(Model):
    episode_id: Label = Field(description="The episode's id, from a hit or a fact.")


class EpisodeReply(Reply, Episode):
    pass


class PromoteInput(Model):
    fact_id: Label = Field(description="The fact's id, from search or state.")


class PromoteReply(Reply):
    claim_id: str
    fact: Fact
    evidence: str
    supersedes: str | None
    created: bool = Field(description="False where the fact had been promoted before.")


class RetryReply(Reply, BacklogResult):
    @property
    def exit_code(self) -> int:
        return 4 if self.problems else 0


def open_knowledge(call: Call) -> "KnowledgeBase":
    from keepcoding.git.repository import Repository
    from keepcoding.workflow.knowledge.search import KnowledgeBase

    return KnowledgeBase(Repository.at(call.directory), report=call.report)


@operation()
def memory_remember(call: Call, request: NewEpisode) -> RememberReply:
    """Store a text, with the facts that it states. A fact that contradicts an earlier one ends it."""
    with open_knowledge(call) as knowledge:
        return RememberReply(**dict(knowledge.memory.remember(request)))


@operation(read_only=True)
def memory_search(call: Call, request: MemorySearchInput) -> MemorySearchReply:
    """Search facts, episodes, claims, decisions, assumptions and failures, now or at an earlier time."""
    from keepcoding.memory.context import block

    with open_knowledge(call) as knowledge:
        found = knowledge.search(request)
    return MemorySearchReply(**dict(found), context=block(found.hits) if request.context else "")


@operation(read_only=True)
def memory_state(call: Call, request: NodeQuery) -> StateReply:
    """Show what is true of one node, now or at an earlier time."""
    with open_knowledge(call) as knowledge:
        return StateReply(**dict(knowledge.memory.state(request)))


@operation(read_only=True)
def memory_show(call: Call, request: EpisodeInput) -> EpisodeReply:
    """Show the whole of one episode."""
    with open_knowledge(call) as knowledge:
        return EpisodeReply(**dict(knowledge.memory.episode(request.episode_id)))


@operation()
def memory_promote(call: Call, request: PromoteInput) -> PromoteReply:
    """Turn a current fact into a claim in the work tree, with its episode as evidence."""
    from keepcoding.workflow.knowledge.promotion import promote

    with open_knowledge(call) as knowledge:
        promoted = promote(knowledge.repo, knowledge.memory, request.fact_id)
    return PromoteReply(
        claim_id=promoted.claim["id"],
        fact=promoted.fact,
        evidence=promoted.evidence,
        supersedes=promoted.claim.get("supersedes"),
        created=promoted.is_new,
        next_step="Read the evidence, then commit it with the graph." if promoted.is_new else "",
    )


@operation()
def memory_retry(call: Call, request: NoInput) -> RetryReply:
    """Run the extraction and embedding that failed, or that was skipped because no model was available."""
    with open_knowledge(call) as knowledge:
        records, _ = knowledge.records()
        done = knowledge.memory.retry(records)
    return RetryReply(**dict(done), next_step="Fix that, then retry." if done.problems else "")


@operation()
def memory_reindex(call: Call, request: NoInput) -> RetryReply:
    """Embed everything again, after a change of embedding model."""
    with open_knowledge(call) as knowledge:
        records, _ = knowledge.records()
        done = knowledge.memory.reindex(records)
    return RetryReply(
        **dict(done), next_step="Fix that, then run `keep-coding memory retry`." if done.problems else ""
    )
