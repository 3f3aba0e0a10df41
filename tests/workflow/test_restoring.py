from tests.projects import BROKEN_CART, FILES, GOOD_CART, checkpoint, passes, phase, started, state


def test_restore_keeps_earlier_edits_and_saves_what_it_discards(shop):
    shop.write({"README.md": "mine\n", "shop/private.py": "MINE = 1\n"})
    before = shop.git("status", "--porcelain")
    started(shop).write({"shop/cart.py": BROKEN_CART, "new/deep/file.py": "X = 1\n", "shop/private.py": None})
    shop.write({"README.md": "mine, and the agent's\n", "shop/__init__.py": None})
    shop.git("add", "shop/cart.py", "new")
    checkpoint(shop)

    reply = shop.ok("restore", "cart")
    assert shop.git("status", "--porcelain") == before
    assert (shop.read("README.md"), shop.read("shop/private.py")) == ("mine\n", "MINE = 1\n")
    assert not (shop.root / "new").exists()
    assert shop.git("show", f"{reply['ref']}:shop/cart.py") + "\n" == BROKEN_CART
    assert state(shop) == ("IN_PROGRESS", 0)
    assert shop.ok("restore", "cart")["ref"] is None
    assert "refs/keep-coding/saved/" in shop.cli("doctor").out

    shop.write({"shop/cart.py": GOOD_CART})
    assert passes(shop)["changedFiles"] == ["shop/cart.py"]


def test_a_commit_made_during_the_phase_is_undone_in_the_work_tree_only(shop):
    head = started(shop).commit({"shop/cart.py": BROKEN_CART})
    shown = shop.cli("restore", "cart").out
    assert "refs/keep-coding/saved/" in shown
    assert "stay on the branch" in shown
    assert (shop.read("shop/cart.py"), shop.git("rev-parse", "HEAD")) == (FILES["shop/cart.py"], head)


def test_a_file_that_became_ignored_is_saved_before_it_is_overwritten(shop):
    shop.write({"draft.txt": "first"})
    started(shop).write({".gitignore": "draft.txt\n", "draft.txt": "second"})
    ref = shop.ok("restore", "cart")["ref"]
    assert (shop.read("draft.txt"), shop.git("show", f"{ref}:draft.txt")) == ("first", "second")


def test_restore_does_not_discard_another_phases_work(shop):
    started(shop, phase(), phase("tax")).ok("block", "--reason", "Later")
    shop.ok("start", "tax")
    shop.write({"shop/tax.py": "RATE = 20\n"})
    assert shop.cli("restore", "cart").code == 1
    assert shop.read("shop/tax.py") == "RATE = 20\n"
