"""Turn a fact into a claim. This is the only way in which an episode gets into the work tree."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from keepcoding.claims.append import Draft, add_in_own_run, write
from keepcoding.claims.home import EVIDENCE, find_home
from keepcoding.claims.schema import slug
from keepcoding.domain.errors import RefusedError
from keepcoding.git.repository import Repository
from keepcoding.memory.episodes import find_episode
from keepcoding.memory.facts import ended_facts, find_fact
from keepcoding.memory.ledger import exclusive_relations
from keepcoding.memory.results import Episode, Fact
from keepcoding.memory.store import MemoryStore
from keepcoding.memory.times import now, period, to_instant, to_micros
from keepcoding.system.clock import timestamp
from keepcoding.system.secrets.evidence_text import clean_output
from keepcoding.system.secrets.private_data import anonymize
from keepcoding.workflow.knowledge.sources import Claim

_TOOL = "keep-coding memory"
_BASIS = re.compile(r"Promoted from memory: (fact-[0-9a-f]+),")


class Promotion(NamedTuple):
    fact: Fact
    claim: Claim
    evidence: str  # from the root
    is_new: bool


def promote(repo: Repository, memory: MemoryStore, fact_id: str) -> Promotion:
    with memory.backend.reading() as db:
        fact = find_fact(db, fact_id)
        episode = find_episode(db, fact.episode_id)
        is_exclusive = fact.predicate in exclusive_relations(db)
    if not fact.holds_at(to_instant(now())):
        raise RefusedError(
            "fact-not-current",
            f"{fact.id} holds {period(fact.valid_from, fact.valid_to)}, and a claim says what is true now.",
            "`keep-coding memory state NODE` shows the current facts.",
        )
    evidence = f"{EVIDENCE}memory/{episode.id}.log"
    added: list[Claim] = []

    def compose(draft: Draft) -> Claim:
        added.clear()
        if known := next((each for each in draft.graph.claims if _source_fact_id(each) == fact.id), None):
            return known
        if not any(evidence in run["evidence"] for run in draft.graph.runs):
            draft.additions.files[evidence] = _as_evidence(repo, episode)
        added.append(_add_claim(draft, fact, evidence, is_exclusive))
        return added[0]

    claim = write(str(repo.root), compose, create=True)
    return Promotion(fact, claim, find_home(str(repo.root)).prefix + evidence, bool(added))


def outdated_claims(memory: MemoryStore, claims: Sequence[Claim]) -> set[str]:
    """Return the ids of the promoted claims whose fact has since ended in memory."""
    facts = {claim["id"]: fact_id for claim in claims if (fact_id := _source_fact_id(claim))}
    if not facts:
        return set()
    with memory.backend.reading() as db:
        ended = ended_facts(db, facts.values(), now())
    return {claim_id for claim_id, fact_id in facts.items() if fact_id in ended}


def _source_fact_id(claim: Claim) -> str | None:
    promoted = _BASIS.match(claim["source"].get("basis", ""))
    return promoted[1] if promoted else None


def _as_evidence(repo: Repository, episode: Episode) -> bytes:
    heading = f"{episode.id} ({episode.source_type}, {_as_text(episode.timestamp)})"
    text = clean_output(f"{heading}\n\n{episode.content.rstrip()}\n".encode(), repo.root)
    return anonymize(text, repo.root).encode()


def _add_claim(draft: Draft, fact: Fact, evidence: str, is_exclusive: bool) -> Claim:
    """Add the fact as an inference, because an episode is something that was said and not a command's output."""
    subject = draft.entity_for(fact.subject.name, slug(fact.subject.type) or None)
    predicate = slug(fact.predicate) or "states"
    conflicting = [
        each["id"]
        for each in draft.graph.active_claims()
        if is_exclusive
        and (each["subject"], each["predicate"]) == (subject, predicate)
        and _source_fact_id(each)
    ]
    claim = {
        "subject": subject,
        "predicate": predicate,
        "object": fact.object.name,
        "source": {"kind": "inference", "basis": f"Promoted from memory: {fact.id}, stated in {evidence}"},
        "supersedes": conflicting[-1] if conflicting else None,
    }
    valid_time = {
        "validFrom": _as_text(fact.valid_from),
        "validTo": fact.valid_to and _as_text(fact.valid_to),
    }
    return add_in_own_run(draft, {"tool": _TOOL, "evidence": [evidence]}, claim, valid_time)


def _as_text(instant: datetime) -> str:
    return timestamp(to_micros(instant) // 1000)
