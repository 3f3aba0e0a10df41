import pytest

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


def test_a_comment_alone_passes_with_a_warning(shop):
    started(shop).write({"shop/cart.py": FILES["shop/cart.py"] + "# TODO: count\n"})
    assert "no-code-changed" in [each["code"] for each in gate(passes(shop), "test-integrity")["findings"]]
