import os
import pty
import subprocess

from tests.projects import (
    BROKEN_CART,
    GOOD_CART,
    checkpoint,
    gate,
    passes,
    phase,
    receipts,
    refusals,
    started,
    state,
)
from tests.support import Repo


def awaiting(shop):
    started(shop, phase(requiresApproval=True)).write({"shop/cart.py": GOOD_CART})
    result = checkpoint(shop)
    assert (result.code, gate(result, "approvals")["outcome"]) == (1, "waiting")
    assert state(shop) == ("AWAITING_APPROVAL", 0)
    return shop


def test_approval_is_asked_for_only_after_the_other_gates_pass(shop):
    started(shop, phase(requiresApproval=True)).write({"shop/cart.py": BROKEN_CART})
    checkpoint(shop)
    shop.write({"shop/cart.py": GOOD_CART})
    shop.cli("checkpoint", "--dry-run")
    assert shop.ok("status")["approvals"] == []


def test_an_approval_holds_for_one_code_tree(shop):
    checkpoint(awaiting(shop))
    assert len(shop.ok("status")["approvals"]) == 1
    shop.git("commit", "-q", "--allow-empty", "-m", "The branch moves, so approving cannot commit")
    assert shop.ok("approve", "cart", "--yes")["nextStep"].startswith("Change nothing")
    shop.write({"shop/cart.py": GOOD_CART + "# afterwards\n"})
    assert gate(checkpoint(shop), "approvals")["outcome"] == "waiting"
    shop.write({"shop/cart.py": GOOD_CART})
    assert gate(passes(shop), "approvals")["outcome"] == "passed"
    assert [each["status"] for each in receipts(shop)[0]["approvals"]] == ["approved"]
    assert shop.ok("status")["approvals"] == []


def test_a_rejection_blocks_the_phase_only_if_it_has_no_note(shop):
    (answer,) = awaiting(shop).ok("reject", "cart", "--note", "Call it size", "--yes")["answered"]
    assert state(shop) == ("IN_PROGRESS", 0)
    assert "Call it size" in shop.ok("context")["context"]
    assert shop.cli("approve", answer["id"], "--yes", "--json").json["error"]["code"] == "already-answered"
    checkpoint(shop)
    shop.ok("reject", "cart", "--yes")
    assert state(shop) == ("BLOCKED", 0)


def test_approving_never_revives_a_blocked_phase(shop):
    started(shop, phase(maxAttempts=1)).write({"shop/cart.py": BROKEN_CART})
    checkpoint(shop)
    shop.ok("approve", shop.ok("request", "--question", "One more go?")["id"], "--yes")
    assert state(shop) == ("BLOCKED", 1)


def test_granted_scope_keeps_the_baseline_and_the_attempts(shop):
    started(shop).write({"shop/cart.py": BROKEN_CART})
    checkpoint(shop)
    shop.write({"shop/cart.py": GOOD_CART, "README.md": "count\n"})
    asking = ("request", "--scope", "./README.md", "--reason", "It lists the functions")
    assert shop.ok(*asking)["id"] == shop.ok(*asking)["id"]
    assert gate(checkpoint(shop), "approvals")["outcome"] == "waiting"
    assert state(shop) == ("AWAITING_APPROVAL", 1)

    shop.ok("approve", "cart", "--yes")
    assert state(shop) == ("IN_PROGRESS", 1)
    assert passes(shop)["changedFiles"] == ["README.md", "shop/cart.py"]
    assert [each["allowedBy"] for each in shop.ok("plan", "show")["weakenings"]] == ["approval"]


def test_refused_scope_lets_the_work_go_on_inside_the_old_one(shop):
    started(shop).ok("request", "--scope", "**", "--reason", "Easier")
    shop.ok("reject", "cart", "--yes")
    shop.write({"README.md": "count\n"})
    assert refusals(checkpoint(shop), "scope") == [("out-of-scope", "README.md")]


def on_a_terminal(repo, arguments, typed):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    try:
        return subprocess.run(
            [Repo.PROGRAM, *arguments], cwd=repo.root, stdin=terminal, capture_output=True, text=True
        )
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_on_a_terminal_the_operator_sees_what_they_confirm(shop):
    declined = on_a_terminal(awaiting(shop), ["approve", "cart"], b"n\n")
    assert (declined.returncode, "git diff" in declined.stderr, state(shop)[0]) == (
        1,
        True,
        "AWAITING_APPROVAL",
    )
    assert on_a_terminal(shop, ["approve", "cart"], b"y\n").returncode == 0
    passes(shop)


def test_init_does_not_wait_on_a_terminal(shop):
    refused = on_a_terminal(shop, ["init"], b"")
    assert (refused.returncode, "is a terminal" in refused.stderr) == (2, True)
