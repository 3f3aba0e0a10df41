import json
import shutil
import subprocess
import sys

import pytest

from keepcoding.domain.receipt import sha256
from keepcoding.workflow.verify import proof
from tests.clones import (
    amend_commit,
    clone_of,
    do_phase,
    evidence_of,
    forge,
    new_project,
    proof_file,
    receipt_of,
    replace_in,
)
from tests.projects import CHECK, FILES, GOOD_CART, passes, started


def phases(reply):
    return [each["phase"] for each in reply["checkpoints"]]


def squash(repo, onto="before"):
    tip = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "-B", "squashed", onto)
    repo.git("merge", "-q", "--squash", tip)
    repo.commit(message="The whole project")


def main_moves_on(repo):
    repo.git("checkout", "-q", "-b", "upstream", "before")
    repo.commit({"shop/other.py": "x = 1\n", "README.md": None})
    repo.git("checkout", "-q", "main")


class TestHonestWork:
    def test_a_fresh_clone_verifies_and_is_left_as_it_was(self, clone):
        before = sorted((clone.root / ".git").rglob("*"))
        reply = clone.ok("verify")
        assert (reply["passed"], phases(reply), reply["unverified"]) == (True, ["cart", "tax"], [])
        assert [each["commit"] for each in reply["checkpoints"]] == clone.git(
            "rev-parse", "HEAD~", "HEAD"
        ).split()
        assert all(each["passed"] and not each["findings"] for each in reply["checkpoints"])
        assert sorted((clone.root / ".git").rglob("*")) == before

    def test_people_are_told_what_hashes_cannot_show(self, clone):
        shown = clone.cli("verify", "-C", "shop").out
        assert "✓ tax" in shown
        assert "The receipts are consistent, and were not replayed: 2 checkpoints." in shown
        assert "verify --replay" in shown and "verified" not in shown.lower()

    def test_it_loads_neither_the_store_nor_the_runner(self, clone):
        program = (
            "import sys; from keepcoding.__main__ import run; code = run(['verify']);"
            "sys.exit(code or {'sqlalchemy', 'keepcoding.execution.executor'} & set(sys.modules) or 0)"
        )
        subprocess.run([sys.executable, "-c", program], cwd=clone.root, check=True)

    @pytest.mark.parametrize("options", [("-c", "core.autocrlf=true"), ("--depth", "1"), ("--sparse",)])
    def test_any_kind_of_clone_verifies(self, clone, tmp_path, options):
        assert phases(clone_of(clone, tmp_path / "other", *options).ok("verify")) == ["cart", "tax"]

    def test_a_squash_that_keeps_the_code_verifies(self, clone):
        squash(clone)
        assert [bool(each["commit"]) for each in clone.ok("verify")["checkpoints"]] == [False, True]

    def test_claims_may_be_appended(self, clone):
        clone.ok("claims", "append", "run", "--started", "2026-01-01T00:00:00Z", "--tool", "editor")
        assert clone.ok("verify")["passed"]
        clone.commit()
        assert clone.ok("verify")["passed"]

    def test_uncommitted_code_is_named_and_not_judged(self, clone):
        clone.write({"shop/tax.py": "RATE = 0\n"})
        (note,) = clone.ok("verify")["findings"]
        assert (note["code"], "shop/tax.py" in note["message"]) == ("uncommitted-code", True)

    def test_a_checkpoint_that_was_reverted_whole_is_only_noted(self, clone):
        clone.git("revert", "--no-edit", "HEAD")
        reply = clone.ok("verify")
        assert (phases(reply), [each["code"] for each in reply["findings"]]) == (
            ["cart"],
            ["receipt-removed"],
        )

    def test_evidence_is_followed_when_the_graph_moves_to_the_root(self, clone):
        clone.ok("claims", "init", "--at-root")
        clone.commit()
        assert list(clone.root.glob("evidence/keep-coding/*/*.txt"))
        assert clone.ok("verify", "--replay")["passed"]  # the skill that it adds has no receipt
        assert clone.ok("adopt", "--yes")["adopted"] == 2

    def test_a_graph_at_the_root_beside_source_code(self, repo, refused):
        repo.commit({**FILES, "graph/walk.py": ""})
        repo.ok("claims", "init", "--at-root")
        repo.commit()
        started(repo).write({"shop/cart.py": GOOD_CART})
        passes(repo)
        repo.ok("complete")
        assert phases(repo.ok("verify")) == ["cart", None]
        replace_in(next(repo.root.glob("evidence/keep-coding/*-cart-*/*.txt")), "sha256", "sha512")
        repo.write({"graph/walk.py": "x = 1\n"})
        repo.git("commit", "-qam", "Past the graph's own pre-commit hook", "--no-verify")
        assert refused(repo) == {"cart": {"evidence-edited"}, None: {"unverified-change"}}
        assert repo.cli("verify", "--json").json["unverified"] == ["graph/walk.py"]


class TestNothingToVerify:
    def test_no_receipt_is_no_pass(self, repo, refused):
        assert refused(repo) == {None: {"no-receipts"}}
        repo.commit(FILES)
        assert refused(repo, "--replay") == {None: {"no-receipts"}}

    def test_nor_is_deleting_them_all(self, clone, refused):
        shutil.rmtree(clone.root / ".keep-coding")
        clone.commit()
        assert refused(clone) == {None: {"no-receipts"}}


def edit_evidence(repo):
    replace_in(evidence_of(repo, "cart"), "sha256", "sha512")


def link_evidence(repo):
    path = evidence_of(repo, "cart")
    path.rename(path.with_name("real"))
    path.symlink_to("real")


EDITED, GONE = {"evidence-edited", "claims-edited"}, {"evidence-missing", "claims-edited"}
TAMPERING = {
    "evidence edited": (edit_evidence, {"cart": EDITED}),
    "evidence deleted": (lambda repo: evidence_of(repo, "tax").unlink(), {"tax": GONE}),
    "evidence made a link": (link_evidence, {"cart": GONE}),
    "plan edited": (
        lambda repo: replace_in(proof_file(repo, "plan-v1-*"), "check_tax", "check"),
        {"cart": {"plan-edited"}, "tax": {"plan-edited"}},
    ),
    "last receipt edited": (
        lambda repo: replace_in(receipt_of(repo, "tax"), "Do the work", "Do it all"),
        {"tax": {"receipt-edited"}},
    ),
    "earlier receipt resealed": (
        lambda repo: forge(repo, "cart", lambda receipt: receipt.update(summary="More")),
        {"cart": {"receipt-edited"}, "tax": {"receipt-edited"}},
    ),
    "last receipt resealed": (
        lambda repo: forge(repo, "tax", lambda receipt: receipt.update(summary="More")),
        {"tax": {"receipt-edited"}},
    ),
    "earlier receipt deleted": (
        lambda repo: receipt_of(repo, "cart").unlink(),
        {"tax": {"receipt-missing"}, None: {"receipt-missing"}},
    ),
    "last receipt deleted": (
        lambda repo: receipt_of(repo, "tax").unlink(),
        {"cart": {"unverified-change"}, None: {"receipt-missing"}},
    ),
    "receipt copied for another phase": (
        lambda repo: shutil.copy(path := receipt_of(repo, "tax"), path.with_name("0003-ship-00000000.json")),
        {"ship": {"receipt-moved"}},
    ),
    "claim reworded": (
        lambda repo: replace_in(evidence_of(repo, "tax"), "Do the work", "Do it all"),
        {"tax": {"claims-edited"}},
    ),
    "claims cut short": (
        lambda repo: evidence_of(repo, "tax").write_text("{"),
        {"cart": {"claims-edited"}, "tax": GONE},
    ),
}


class TestTampering:
    @pytest.mark.parametrize("kind", TAMPERING)
    def test_it_is_seen_before_and_after_it_is_committed(self, clone, refused, kind):
        tamper, expected = TAMPERING[kind]
        tamper(clone)
        assert set().union(*refused(clone).values()) == {"uncommitted-edit"}
        clone.commit()
        assert refused(clone) == expected

    def test_the_index_cannot_hide_an_edit(self, clone, refused):
        clone.git("update-index", "--assume-unchanged", evidence_of(clone, "cart"))
        edit_evidence(clone)
        assert refused(clone) == {"cart": {"uncommitted-edit"}}

    def test_a_mended_work_tree_does_not_hide_a_committed_edit(self, clone, refused):
        edit_evidence(clone)
        clone.commit()
        clone.git("checkout", "HEAD~", "--", ".keep-coding")
        assert "evidence-edited" in refused(clone)["cart"]

    @pytest.mark.parametrize(
        "content",
        ["", "{", "[]", "{}", '{"formatVersion": 1}', pytest.param("[" * 100_000, id="deep"), "\udcff"],
    )
    def test_a_damaged_receipt_is_refused(self, clone, refused, content):
        receipt_of(clone, "tax").write_text(content, errors="surrogateescape")
        amend_commit(clone)
        assert refused(clone) == {"tax": {"receipt-unreadable"}}

    def test_a_file_past_the_limit_is_refused_unread(self, clone, refused, monkeypatch):
        monkeypatch.setattr(proof, "MAX_FILE_BYTES", 100)
        assert refused(clone) == {"cart": {"receipt-unreadable"}, "tax": {"receipt-unreadable"}}

    def test_a_newer_format_asks_for_an_upgrade(self, clone):
        forge(clone, "tax", lambda receipt: receipt.update(formatVersion=3))
        amend_commit(clone)
        result = clone.cli("verify")
        assert (result.code, "Upgrade" in result.err) == (3, True)

    def test_a_receipts_words_cannot_drive_the_terminal(self, clone):
        forge(clone, "tax", lambda receipt: receipt.update(runId="\x1b[2Jrun"))
        amend_commit(clone)
        result = clone.cli("verify")
        assert (result.code, "\x1b" in result.text, "\\x1b[2Jrun" in result.out) == (1, False, True)

    @pytest.mark.parametrize(
        ("change", "code"),
        [
            (lambda receipt: receipt.update(commands=[]), "plan-not-met"),
            (lambda receipt: receipt.update(gates=[]), "plan-not-met"),
            (
                lambda receipt: receipt["gates"].append({"name": "critic", "outcome": "failed"}),
                "plan-not-met",
            ),
            (lambda receipt: receipt.update(kind="completion"), "plan-not-met"),
            (lambda receipt: receipt["commands"][0].update(exitCode=1), "evidence-contradicts"),
            (lambda receipt: receipt["commands"][0].update(command="pytest"), "evidence-contradicts"),
            (lambda receipt: receipt.pop("previous"), "receipt-missing"),
            (lambda receipt: receipt.update(codeTree="0" * 40), "claims-edited"),
            (lambda receipt: receipt.update(plan=receipt["previous"]), "plan-unreadable"),
        ],
    )
    def test_a_forgery_with_good_hashes_must_still_agree_with_the_rest(self, clone, refused, change, code):
        forge(clone, "tax", change)
        amend_commit(clone)
        assert code in refused(clone)["tax"]

    def test_evidence_of_a_failure_is_no_pass_whatever_its_hash(self, clone, refused):
        clone.ok("claims", "init", "--at-root")
        (evidence,) = clone.root.glob("evidence/keep-coding/*-tax-*/*.txt")
        replace_in(evidence, "exit code 0", "exit code 1")
        digest = sha256(evidence.read_bytes())
        forge(clone, "tax", lambda receipt: receipt["commands"][0].update(evidence=digest))
        amend_commit(clone)
        assert refused(clone) == {"tax": {"evidence-contradicts", "unverified-change"}}  # `init` adds a skill


class TestUnverifiedCode:
    def unverified(self, repo):
        """Plain `verify` refuses; a replay passes; both name the same changes."""
        plain, replayed = repo.cli("verify", "--json"), repo.ok("verify", "--replay")
        assert (plain.code, plain.json["unverified"]) == (1, replayed["unverified"])
        assert all(path in repo.cli("verify").out for path in replayed["unverified"][:3])
        return replayed["unverified"]

    def test_a_persons_commit(self, clone):
        clone.commit({"shop/new é.py": "", "README.md": "# More\n"})
        assert self.unverified(clone) == ["README.md", "shop/new é.py"]

    def test_code_slipped_into_the_checkpoints_own_commit(self, clone):
        clone.write({"shop/tax.py": "RATE = 20\nSECRET_DISCOUNT = 5\n"})
        (clone.root / "check.py").chmod(0o755)
        amend_commit(clone)
        assert self.unverified(clone) == ["check.py", "shop/tax.py"]

    def test_a_rebase(self, clone):
        main_moves_on(clone)
        clone.git("rebase", "-q", "upstream")
        assert self.unverified(clone) == ["README.md", "shop/other.py"]

    def test_a_squash_of_which_a_shallow_clone_can_name_only_the_jobs_files(self, clone, tmp_path):
        main_moves_on(clone)
        squash(clone, onto="upstream")
        assert self.unverified(clone_of(clone, tmp_path / "full", "--single-branch")) == [
            "README.md",
            "shop/other.py",
        ]
        clone.commit({"shop/tax.py": "RATE = 20\nOTHER = 5\n"})
        assert self.unverified(clone_of(clone, tmp_path / "ci", "--depth", "1")) == ["shop/tax.py"]

    def test_going_back_to_an_earlier_checkpoints_code(self, clone, refused):
        clone.commit({"shop/tax.py": None})
        assert refused(clone) == {"tax": {"unverified-change"}}

    def test_a_long_list_is_cut_only_for_people(self, clone):
        clone.commit({f"data/{number}.txt": "" for number in range(60)})
        assert len(self.unverified(clone)) == 60
        assert "And 10 more unverified files" in clone.cli("verify").out


class TestSeveralProjects:
    def test_the_latest_project_has_the_last_receipt(self, clone, refused):
        new_project(clone, "abc", {"shop/abc.py": ""})
        assert phases(clone.ok("verify")) == ["cart", "tax", "abc"]
        clone.commit({"shop/abc.py": None})
        assert refused(clone) == {"abc": {"unverified-change"}}

    def test_a_squash_of_two_projects(self, clone):
        new_project(clone, "abc", {"shop/abc.py": ""})
        squash(clone)
        assert phases(clone.ok("verify")) == ["cart", "tax", "abc"]

    def test_a_merge_of_two_branches_needs_a_replay_but_has_no_unverified_file(self, clone, refused):
        for name in ("left", "right"):
            clone.git("checkout", "-q", "-b", name, "main")
            new_project(clone, name, {f"shop/{name}.py": ""})
        clone.git("merge", "-q", "--no-edit", "left")
        assert list(refused(clone).values()) == [{"unverified-change"}]
        reply = clone.ok("verify", "--replay")
        assert (sorted(phases(reply)), reply["unverified"]) == (["cart", "left", "right", "tax"], [])


class TestSince:
    def test_only_new_checkpoints_are_listed(self, clone):
        assert phases(clone.ok("verify", "--since", "HEAD~")) == ["tax"]
        assert phases(clone.ok("verify", "--since", "before")) == ["cart", "tax"]
        assert phases(clone.ok("verify", "--since", "HEAD")) == []

    def test_new_tampering_with_an_old_checkpoint_is_refused(self, clone, refused):
        edit_evidence(clone)
        clone.commit()
        assert refused(clone, "--since", "HEAD~") == {"cart": EDITED}

    def test_old_tampering_is_only_a_warning(self, clone):
        edit_evidence(clone)
        clone.commit()
        new_project(clone, "abc", {"shop/abc.py": ""})
        old, new = clone.ok("verify", "--since", "HEAD~", "--replay")["checkpoints"]
        assert ([each["severity"] for each in old["findings"]], new["phase"]) == (["warning"] * 2, "abc")

    def test_a_last_receipt_that_was_damaged_before_vouches_for_no_code(self, clone, refused):
        receipt_of(clone, "tax").write_text("{")
        clone.commit()
        clone.commit({"shop/tax.py": "RATE = 0\n"})
        assert refused(clone, "--since", "HEAD~") == {"tax": {"unverified-change"}}
        assert refused(clone, "--since", "HEAD~", "--replay") == {"tax": {"unverified-change"}}

    def test_code_with_no_receipt_is_still_refused(self, clone, refused):
        clone.commit({"shop/new.py": ""})
        assert refused(clone, "--since", "HEAD~") == {"tax": {"unverified-change"}}

    @pytest.mark.parametrize("revision", ["nowhere", "", "--all", "HEAD:shop"])
    def test_an_unknown_revision_is_misuse(self, clone, revision):
        result = clone.cli("verify", f"--since={revision}", "--json")
        assert (result.code, result.json["error"]["code"]) == (2, "unknown-revision")


def test_an_edit_of_a_plan_that_no_receipt_cites_is_seen(repo, refused):
    repo.commit(FILES)
    started(repo).write({"shop/cart.py": GOOD_CART})
    amendment = {
        "reason": "Run a suite at the end",
        "contractPatch": {"selectiveTests": {"fullSuiteCommands": [CHECK]}},
    }
    repo.ok("plan", "amend", "-", stdin=json.dumps(amendment))
    passes(repo)
    replace_in(proof_file(repo, "plan-v1-*"), "count()", "nothing")
    repo.commit()
    assert refused(repo) == {None: {"plan-edited"}}


def test_a_completed_project_verifies(clone):
    clone.ok("adopt", "--yes")
    do_phase(clone, {"shop/ship.py": ""})
    clone.ok("complete")
    assert phases(clone.ok("verify", "--replay")) == ["cart", "tax", "ship", None]
