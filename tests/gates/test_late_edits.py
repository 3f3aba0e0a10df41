from dataclasses import replace

import pytest

from keepcoding.gates import late_edits
from keepcoding.gates.context import PhaseHistory
from tests.gate_contexts import (
    BROKEN,
    CART,
    MENDED,
    PASSES,
    UNITTEST,
    context_of,
    places,
    set_history,
    unittests,
)
from tests.projects import BROKEN_CART, FILES, GOOD_CART, gate, passes, phase, refusals, started


@pytest.fixture
def done(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    return shop


def test_an_uncommitted_edit_that_breaks_the_work_stops_completion_until_it_is_waived(done):
    done.write({"shop/cart.py": BROKEN_CART})
    assert refusals(done.cli("complete", "--json"), "test-integrity") == [("late-edit-fails", None)]
    assert "complete" in done.ok("waive", "complete", "--reason", "My own experiment", "--yes")["nextStep"]
    assert done.ok("complete")["passed"]
    assert done.read("shop/cart.py") == BROKEN_CART


def test_a_harmless_uncommitted_edit_is_only_pointed_out(done):
    done.write({"shop/cart.py": GOOD_CART + "# later\n", "check.py": "the person's own("})
    assert "not-checkpointed" in [
        each["code"] for each in gate(done.ok("complete"), "test-integrity")["findings"]
    ]


def test_the_persons_edit_from_before_the_last_checkpoint_holds_nothing_up(shop):
    shop.write({"shop/__init__.py": "unfinished("})
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert shop.ok("complete")["passed"]


def test_a_check_gutted_in_a_commit_after_the_last_checkpoint_hides_nothing(done):
    done.commit({"shop/cart.py": BROKEN_CART, "check.py": "print('fine')\n"})
    assert refusals(done.cli("complete", "--json"), "test-integrity") == [("late-test-change", None)]
    done.commit({"shop/cart.py": GOOD_CART})
    assert done.ok("complete")["passed"]


def test_a_check_gutted_between_two_phases_hides_nothing_and_verify_names_it(shop):
    started(shop, phase(), phase("tax")).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.commit({"check.py": "print('fine')\n"})
    shop.ok("start")
    shop.write({"shop/cart.py": BROKEN_CART})
    passes(shop)
    shop.ok("checkpoint", "cart")
    assert refusals(shop.cli("complete", "--json"), "test-integrity") == [("late-test-change", None)]
    assert "check.py changed between checkpoints 1 and 2" in shop.cli("verify").out


def test_a_comment_alone_is_refused_in_a_code_phase(shop):
    started(shop, phase(verificationKind="code")).write(
        {"shop/cart.py": FILES["shop/cart.py"] + "# TODO: count\n"}
    )
    assert refusals(shop.cli("checkpoint", "-m", "Count", "--json"), "proof") == [("nothing-proved", None)]


def test_a_secret_or_unapproved_code_committed_after_the_last_checkpoint_stops_completion(shop):
    started(shop, phase(requiresApproval=True)).write({"shop/cart.py": GOOD_CART})
    shop.cli("checkpoint", "-m", "Count")
    shop.ok("approve", "cart", "--yes")
    passes(shop)
    shop.commit({"key.py": "K = 'AKIA" + "Q7ZL2MXV4RT6KP3W'\n", "shop/cart.py": GOOD_CART + "X = 1\n"})
    assert refusals(shop.cli("complete", "--json"), "test-integrity") == [("secret", "key.py")]
    shop.commit({"key.py": None})
    assert refusals(shop.cli("complete", "--json"), "approvals") == [
        ("late-unapproved-change", "shop/cart.py")
    ]
    shop.ok("waive", "complete", "--reason", "It is mine", "--yes")
    shop.ok("complete")


def test_a_test_that_the_first_phases_own_commit_broke_was_not_failing_before(shop):
    reads_a_hidden_name = "def test_it():\n    assert open('NOT' + 'ES.md').read() == 'fine'\n"
    shop.commit({"NOTES.md": "fine", "tests/test_notes.py": reads_a_hidden_name})
    started(
        shop, phase(allowedScope=["**"]), selectiveTests={"fullSuiteCommands": ["python -m pytest -q"]}
    ).commit({"NOTES.md": "broken"})
    passes(shop)
    assert refusals(shop.cli("complete", "--json"), "acceptance") == [("command-failed", None)]


def test_only_late_edits_are_tried_and_the_first_failure_is_enough(repo):
    context = context_of(repo, {"a": "good", "b": "good"}, {"a": "bad", "b": "bad"})
    context.candidate = replace(
        context.candidate, tree=context.candidate.base_tree, changes=[], left_out=context.candidate.changes
    )
    with context.workspace.checkout(context.candidate.tree) as place:
        context.runs = [context.run_in(place, "tree", f"grep -c good {name}", "acceptance") for name in "baa"]
    assert late_edits.check(context).findings == []

    set_history(context, PhaseHistory(late_edits=frozenset("a")))
    verdict = late_edits.check(context)
    assert [(each.code, each.excerpt) for each in verdict.findings] == [
        ("not-checkpointed", None),
        ("late-edit-fails", "0"),
    ]
    assert ("`grep -c good a` fails" in verdict.findings[1].message, verdict.costs_attempt) == (True, False)


def test_a_late_change_to_a_test_is_undone_to_see_what_it_hides(repo):
    context = context_of(repo, CART, {"test_cart.py": unittests(loads=PASSES)})
    set_history(context, PhaseHistory(late_commits=context.candidate.changes))
    assert context.run(UNITTEST, "acceptance").succeeded
    assert [each.code for each in late_edits.check(context).findings] == [
        "not-checkpointed",
        "late-test-change",
    ]


def test_a_late_commit_is_named(repo):
    context = context_of(repo, BROKEN, {**MENDED, "tax.py": ""})
    set_history(context, PhaseHistory(late_commits=context.candidate.changes))
    context.runs = [
        context.run_in(context.repo, "tree", "test -f absent", "acceptance")
    ]  # no test changed, so no rerun
    assert places(late_edits.check(context).findings) == [("not-checkpointed", None)]
