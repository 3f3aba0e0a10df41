from tests.projects import GOOD_CART, checkpoint, gate, passes, refusals, started


def install(repo, path, script):
    repo.write({path: script})
    (repo.root / path).chmod(0o755)


def test_pre_commit_sees_only_the_phases_change_staged_and_can_refuse(shop):
    install(
        shop,
        ".git/hooks/pre-commit",
        "git branch --show-current; git diff --cached --name-only; git stash -q; exit 1",
    )
    shop.write({"README.md": "mine\n"})
    started(shop).write({"shop/cart.py": GOOD_CART})
    result = checkpoint(shop)
    assert refusals(result, "git") == [("command-failed", None)]
    assert gate(result, "git")["findings"][0]["excerpt"] == "main\nshop/cart.py"
    assert (shop.read("README.md"), shop.read("shop/cart.py")) == ("mine\n", GOOD_CART)


def test_what_a_hook_formats_is_tested_again_and_committed(shop):
    install(
        shop,
        "hooks/pre-commit",
        "#!/bin/sh\n! grep -q TODO shop/cart.py || { sed -i /TODO/d shop/cart.py; exit 1; }\n",
    )
    shop.commit()
    shop.git("config", "core.hooksPath", "hooks")
    started(shop).write({"shop/cart.py": GOOD_CART + "# TODO\n"})
    passes(shop)
    assert shop.git("show", "HEAD:shop/cart.py") + "\n" == shop.read("shop/cart.py") == GOOD_CART


def test_commit_msg_may_demand_its_own_convention_and_add_to_the_message(shop):
    install(
        shop,
        ".git/hooks/commit-msg",
        '#!/bin/sh\nhead -1 "$1" | grep -q "^feat: " && echo "Change-Id: I1" >> "$1"\n',
    )
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert refusals(checkpoint(shop), "git") == [("command-failed", None)]
    shop.ok("checkpoint", "-m", "feat: count the prices")
    lines = shop.git("log", "-1", "--format=%B").splitlines()
    assert (lines[0], lines[-1]) == ("feat: count the prices", "Change-Id: I1")
