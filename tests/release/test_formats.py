"""What each release stored must open whole, for ever. `scripts/snapshot --formats` records a release."""

import shutil

import pytest

from scripts.release.formats import archives
from scripts.release.formats.shop import HOST_SETTINGS
from tests.projects import passes, receipts
from tests.release.recorded import (
    changed_answers,
    declare_maintenance,
    differences,
    recorded_replies,
    statuses,
)
from tests.support import Repo


@pytest.fixture(params=archives.of_every_release(rare=False), ids=lambda archive: archive.name)
def old(request, tmp_path, monkeypatch):
    monkeypatch.setenv("KEEP_CODING_PLAYBOOK_PATH", str(tmp_path / "playbook.db"))
    return Repo(archives.unpack(request.param, tmp_path))


def test_this_version_has_been_recorded_and_will_not_be_again():
    assert archives.COMMON.exists() and archives.RARE.exists(), "Run scripts/snapshot --formats"
    assert archives.record_missing() == []


def test_every_recorded_question_gets_the_same_answer(old):
    assert len(recorded_replies(old)["log"]["events"]) > 20
    assert changed_answers(old) == []


def test_the_project_goes_on_to_completion(old):
    old.write({"shop/tax.py": "def tax(total):\n    return total // 5\n"})
    declare_maintenance(old, "tax")
    assert passes(old, "--untested", "shop/tax.py=The plan has no test of it")["phase"] == "tax"
    old.ok("complete")
    verified = old.ok("verify", "--replay")
    assert [each["phase"] for each in verified["checkpoints"]] == ["discount", "bill", "tax", None]
    assert [each["number"] for each in receipts(old)] == [1, 2, 3, 4]
    assert old.git("status", "--porcelain") == ""


def test_a_clone_adopts_it(old):
    old.git("clone", "-q", ".", "../clone")
    clone = Repo(old.root.with_name("clone"))
    clone.ok("adopt", "--yes")
    assert statuses(clone) == {"discount": "COMPLETED", "bill": "COMPLETED", "tax": "READY"}
    assert "Round down" in clone.ok("context")["context"]


def test_claims_keep_their_anchors_and_take_new_ones(old):
    old.write({"shop/cart.py": "def total(prices):\n    return sum(prices) + 1\n"})
    assert [claim["stale"] for claim in old.ok("claims", "query", "cart")["claims"]] == [True]
    old.ok(
        "claims", "infer", "--subject", "cart", "--predicate", "is", "--object", "wrong", "--basis", "A sum"
    )
    assert old.ok("claims", "check")["passed"]
    assert old.ok("claims", "doctor")["errors"] == []


def test_the_memory_is_searched_and_its_export_imported(old):
    assert "Beta" in old.ok("memory", "search", "where does Alice work?", "--kind", "fact")["hits"][0]["text"]
    shutil.rmtree(old.root / ".git" / "keep-coding")
    old.ok("memory", "import", "../memory.jsonl")
    question = "memory state Alice --history"
    then = recorded_replies(old)[question]["edges"]
    for edge in then:
        del edge["recordedAt"]  # an import moves it back where this machine's clock is behind the recording
    assert [edge["object"]["name"] for edge in then] == ["Acme", "Beta"]
    assert list(differences(then, old.ok(*question.split())["edges"], question)) == []


def test_the_policy_and_the_playbook_hold(old, repo):
    assert "terraform" in old.cli("policy", "show").out
    suggested = repo.cli("playbook", "suggest", "discount", "cents", "dollars").out
    for learned in ("Add discount() to the shop", "Floats lose cents", "Bills are in dollars"):
        assert learned in suggested


def test_the_install_ledger_gives_back_the_original_bytes(old):
    old.ok("uninstall", "claude", "--yes")
    assert old.read(".claude/settings.json") == HOST_SETTINGS
    assert not (old.root / ".mcp.json").exists()
