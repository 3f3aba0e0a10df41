"""One search over memory, the claim graph and the journal; promotion; and the brief."""

import pytest

from keepcoding.git.repository import Repository
from keepcoding.memory.inputs import SearchQuery
from keepcoding.workflow.knowledge.relevant_facts import relevant_facts
from keepcoding.workflow.knowledge.search import KnowledgeBase
from tests.memory.sayings import SECRET
from tests.memory.sayings import search as ask
from tests.projects import GOOD_CART, passes, planned, started
from tests.support import Repo


def teach(repo, fact, at="2020-01-01", words="As agreed at the review."):
    return repo.ok("memory", "remember", words, "--fact", fact, "--at", at)["created"][0]["id"]


def hits(repo, query, **when):
    with KnowledgeBase(Repository.at(repo.root), read_only=True) as knowledge:
        hits = knowledge.search(SearchQuery(query=query, **when)).hits
    return [(hit.kind, hit.text, hit.stale) for hit in hits]


def test_one_search_finds_every_kind(shop):
    started(shop)
    shop.ok("decide", "Round half up", "--rationale", "The rounding must match the invoices")
    shop.ok("failure", "Float rounding lost a cent")
    shop.ok("assume", "add", "Rounding is done per line", "--confidence", "0.9")
    shop.ok("memory", "promote", teach(shop, "Module:cart uses Rule:bankers rounding", words="On rounding"))
    found = shop.ok("memory", "search", "rounding")["hits"]
    assert sorted(hit["kind"] for hit in found) == [
        "assumption",
        "claim",
        "decision",
        "episode",
        "fact",
        "failure",
    ]
    assert all(hit["source"] for hit in found)
    assert {kind for kind, *_ in hits(shop, "rounding", at="2021-01-01")} == {"claim", "episode", "fact"}
    assert hits(shop, "rounding", known_at="2021-01-01") == []


def test_a_closed_assumption_is_found_with_its_outcome(shop):
    added = started(shop).ok("assume", "add", "Prices are whole cents", "--confidence", "0.9")
    shop.ok("assume", "confirm", added["id"], "--evidence", "the schema says so")
    assert hits(shop, "cents") == [
        ("assumption", "Prices are whole cents (confirmed: the schema says so)", False)
    ]


def test_promotion_makes_a_valid_claim_with_its_episode_as_evidence_once(repo):
    fact = teach(
        repo, "Service:Billing API has_status Status:frozen", words=f"Frozen \x1b[1m{SECRET} in {repo.root}/x"
    )
    assert repo.git("status", "--porcelain") == ""
    promoted = repo.ok("memory", "promote", fact)
    assert repo.read(promoted["evidence"]).endswith("\nFrozen [masked] in ./x\n")
    assert repo.cli("claims", "doctor").code == 0
    [claim] = repo.ok("claims", "query", "Billing API")["claims"]
    assert (claim["id"], claim["predicate"], claim["object"]) == (promoted["claimId"], "has_status", "frozen")
    repo.commit()
    assert f"Already promoted to {claim['id']}" in repo.cli("memory", "promote", fact).out
    assert repo.git("status", "--porcelain") == ""


def test_two_facts_of_one_episode_share_its_evidence(repo):
    created = repo.ok("memory", "remember", "Both", "--fact", "T:a likes T:b", "--fact", "T:a likes T:c")[
        "created"
    ]
    replies = [repo.ok("memory", "promote", fact["id"]) for fact in created]
    assert replies[0]["evidence"] == replies[1]["evidence"] and replies[1]["supersedes"] is None
    assert repo.cli("claims", "doctor").code == 0


def test_a_claim_goes_stale_when_its_fact_ends_and_is_superseded_by_the_next(repo):
    old = teach(repo, "Person:Alice works_at Company:Acme")
    first = repo.ok("memory", "promote", old)["claimId"]
    new = teach(repo, "Person:Alice works_at Company:Beta", "2022-01-01")
    assert ("claim", "Alice works at Acme", True) in hits(repo, "Alice")
    assert repo.cli("memory", "promote", old, "--json").json["error"]["code"] == "fact-not-current"
    assert f"It supersedes {first}" in repo.cli("memory", "promote", new).out
    assert [hit for hit in hits(repo, "Alice") if hit[0] == "claim"] == [
        ("claim", "Alice works at Beta", False)
    ]


def test_a_claim_that_arrives_by_git_pull_is_found_by_a_search_that_was_already_open(repo, tmp_path):
    repo.commit()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    with KnowledgeBase(Repository.at(clone.root)) as knowledge:
        for company in ("Acme", "Beta"):
            assert ask(knowledge, company).hits == []
            repo.ok("memory", "promote", teach(repo, f"Person:Alice likes Company:{company}"))
            repo.commit()
            clone.git("pull", "-q")
            assert [hit.text for hit in ask(knowledge, company).hits] == [f"Alice likes {company}"]


@pytest.mark.parametrize("path", [".keep-coding/graph/claims.json", ".git/keep-coding/state.db"])
def test_a_source_that_cannot_be_read_is_left_out_with_a_note(repo, path):
    repo.ok("memory", "promote", teach(repo, "Person:Alice likes Drink:tea"))
    repo.write({path: "damaged " * 200})
    found = repo.ok("memory", "search", "tea")
    assert found["hits"][0]["kind"] == "fact" and "were left out" in found["notes"][-1]


def test_start_puts_current_facts_into_the_brief_and_a_promotion_passes_the_gates(shop):
    teach(shop, "File:shop/cart.py has_status Status:draft")
    current = teach(shop, "File:shop/cart.py has_status Status:reviewed", "2021-01-01")
    teach(shop, "Person:Alice likes Drink:tea")
    brief = started(shop).ok("context")["context"]
    assert "shop/cart.py has status reviewed" in brief and "draft" not in brief and "Alice" not in brief
    evidence = shop.ok("memory", "promote", current)["evidence"]
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert evidence in shop.git("ls-files")


def test_a_claim_whose_code_changed_is_marked_stale_for_the_brief(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    repository = Repository.at(shop.root)
    assert relevant_facts(repository, "check.py", 1) == []  # a checkpoint's own claim teaches nothing
    inference = (
        "claims infer --subject cart --predicate passes --object check.py --basis seen --anchor shop/cart.py"
    )
    shop.ok(*inference.split())
    assert [line.startswith("STALE") for line in relevant_facts(repository, "check.py", 1)] == [False]
    shop.write({"shop/cart.py": "def total(prices):\n    return 0\n"})
    assert [line.startswith("STALE") for line in relevant_facts(repository, "check.py", 1)] == [True]


def test_the_brief_never_loads_a_model_creates_a_memory_or_fails(shop, monkeypatch, tmp_path):
    repository = Repository.at(planned(shop).root)
    assert relevant_facts(repository, "cart") == relevant_facts(repository, " ") == []
    assert not list(repository.state_dir.glob("memory*"))
    teach(shop, "Module:cart uses Library:decimal")
    monkeypatch.setenv("KEEP_CODING_MEMORY_EMBEDDER", "local")
    monkeypatch.setattr("keepcoding.memory.embedders.embedder_for", pytest.fail)
    assert len(relevant_facts(repository, "cart")) == 1
    monkeypatch.setenv("KEEP_CODING_MEMORY_TIMEOUT", "soon")
    assert relevant_facts(repository, "cart") == []


def test_a_promoted_claim_shows_its_valid_time(shop):
    said = ("The team moved", "--fact", "Team:Core works_in City:Lisbon", "--at", "2024-03-01")
    [fact] = shop.ok("memory", "remember", *said)["created"]
    shop.ok("memory", "promote", fact["id"])
    [claim] = shop.ok("claims", "search", "Lisbon")["claims"]
    assert (claim["predicate"], claim["validFrom"][:10]) == ("works_in", "2024-03-01")
