"""The formats that scripts/release/formats/rare.py records. The repository has moved since, as it was unpacked."""

import json
import re
from pathlib import Path

import pytest

from scripts.release.formats import archives, rare
from tests.hooked import Session
from tests.memory.servers import Endpoint, postgres_server
from tests.projects import passes, receipts
from tests.release.recorded import (
    changed_answers,
    declare_maintenance,
    differences,
    recorded_replies,
    statuses,
)
from tests.support import Repo


@pytest.fixture
def endpoint(monkeypatch):
    server = Endpoint()
    for name, value in rare.memory_settings(server).items():
        monkeypatch.setenv(name, value)
    yield server
    server.stop()


@pytest.fixture(params=archives.of_every_release(rare=True), ids=lambda archive: archive.name)
def old(request, tmp_path):
    return Repo(archives.unpack(request.param, tmp_path))


def beside(old, name):
    return Repo(old.root.with_name(name))


def waiting(old, kind):
    return next(each["id"] for each in old.ok("status")["approvals"] if each["kind"] == kind)


def test_every_recorded_question_gets_the_same_answer(old, endpoint):
    verified = recorded_replies(old)["verify"]["checkpoints"]
    assert [each["kind"] for each in verified] == ["checkpoint", "completion", "checkpoint"]
    assert verified[-1]["findings"][0]["severity"] == "waived"
    # The journal keeps the worktree's old place until `parallel` has found it again.
    assert [
        each for each in changed_answers(old) if not re.search(r"became '/recorded_*/files/shop/", each)
    ] == []


def test_what_waited_is_answered_and_the_worktree_lands(old):
    old.ok("approve", waiting(old, "plan"), "--yes")
    old.ok("approve", waiting(old, "question"), "-m", "Euros", "--yes")
    old.write({"shop/bill.py": "CURRENCY = 'EUR'\n", "docs/bill.md": "In euros.\n"})
    declare_maintenance(old, "bill", "post")
    passes(old, "bill")
    [worktree] = old.ok("parallel")["worktrees"]
    passes(Repo(Path(worktree["path"])), "post")
    old.ok("complete")
    assert old.read("post/rate.py") == "RATE = 5\n"
    assert old.ok("verify", "--replay")["passed"]


def test_a_clone_shows_the_waiver_and_adopts_the_project(old):
    old.git("clone", "-q", ".", "../clone")
    clone = beside(old, "clone")
    assert "Nearly there" in clone.ok("pr-description")["markdown"]
    clone.ok("adopt", "--yes")
    assert statuses(clone) == {"tax": "COMPLETED", "post": "READY", "bill": "READY"}


def test_the_policy_and_what_restore_saved_are_kept(old):
    policy = old.cli("policy", "show").out
    for entry in ("SHOP_REGION", "fixtures/**", "attempts", "critic.py"):
        assert entry in policy
    [restored] = old.ok("log", "--type", "phase_restored")["events"]
    assert old.git("show", f"{restored['ref']}:shop/bill.py") == "FIRST_TRY = True"


def test_the_learned_record_narrows_the_tests(old):
    impact = old.ok("impact", "shop/cart.py::total")
    assert (impact["method"], impact["tests"]) == ("learned", [rare.LEARNED_TEST])


def test_the_conversation_still_owns_the_work(old):
    old.ok("approve", waiting(old, "question"), "-m", "Euros", "--yes")
    old.ok("reject", waiting(old, "plan"), "--yes")
    assert Session(old, "another").stop() is None
    assert "bill" in Session(old, "one").stop()


def assert_searched_by_meaning(old, endpoint):
    found = old.ok("memory", "search", "automobile", "--kind", "episode")
    assert (found["mode"], found["notes"]) == ("hybrid", [])
    assert "Alice bought a car" in [hit["text"] for hit in found["hits"]]
    assert (
        old.ok("memory", "search", "bicycle", "--kind", "fact")["hits"][0]["text"] == "Alice drives bicycle"
    )
    assert old.ok("memory", "state", "automobile")["node"]["name"] == "car"
    embedded_again = {text for batch in endpoint.embeddings for text in batch}
    assert not embedded_again & {"Alice bought a car", "Rounding goes down: Prices are whole cents"}
    added = old.ok("memory", "remember", "A van", "--fact", "Person:Alice drives Thing:van")
    assert [fact["object"]["name"] for fact in added["invalidated"]] == ["bicycle"]


def test_vectors_aliases_and_rules_hold_in_sqlite(old, endpoint):
    assert_searched_by_meaning(old, endpoint)


@pytest.mark.slow
def test_vectors_aliases_and_rules_hold_in_postgresql(old, endpoint, monkeypatch):
    then = recorded_replies(old)[rare.MEMORY_QUESTION]
    with postgres_server() as url:
        with pytest.importorskip("psycopg").connect(url) as connection:
            connection.execute((old.root.parent / "memory.sql").read_text())
        monkeypatch.setenv("KEEP_CODING_MEMORY_URL", url)
        assert list(differences(then, old.ok(*rare.MEMORY_QUESTION.split()), "state")) == []
        assert_searched_by_meaning(old, endpoint)


def test_an_export_with_aliases_and_rules_is_imported(old, endpoint, monkeypatch):
    monkeypatch.setenv("KEEP_CODING_MEMORY_NAMESPACE", "afresh")
    assert old.ok("memory", "import", "../memory.jsonl")["episodes"] == 5
    [fact] = old.ok("memory", "state", "automobile", "--history")["incoming"]
    assert (fact["object"]["name"], fact["validTo"]) == ("car", "2025-01-01T00:00:00Z")


def test_a_killed_checkpoint_is_rolled_forward(old):
    killed = beside(old, "killed")
    assert statuses(killed) == {"count": "COMPLETED"}
    assert (len(receipts(killed)), killed.git("status", "--porcelain")) == (1, "")
    killed.ok("complete")


def test_a_torn_write_of_claims_is_finished(old):
    torn = beside(old, "torn")
    (claims,) = torn.root.glob("**/graph/claims.json")
    assert json.loads(claims.read_bytes()) == []
    assert [each["object"] for each in torn.ok("claims", "query", "cart")["claims"]] == ["passed"]
    assert torn.ok("claims", "check")["passed"]


def test_an_evaluation_resumes(old, monkeypatch):
    lab = beside(old, "lab")
    before = lab.read("results/raw.jsonl")
    monkeypatch.setenv("READY", "1")
    lab.ok("eval-corpus", "eval.json")
    after = lab.read("results/raw.jsonl")
    assert after.startswith(before)
    runs = [json.loads(line) for line in after.splitlines()]
    assert (
        sorted((run["arm"], run["success"]) for run in runs)
        == [("baseline", False)] * 2 + [("keepCoding", True)] * 2
    )
