import shutil
import sys
from dataclasses import replace

import pytest

from keepcoding.gates import git_hooks
from tests.gate_contexts import BROKEN, MENDED, context_of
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


def checked(repo, message="cart: Count"):
    context = context_of(repo, BROKEN, MENDED)
    context.commit_message = message
    context.request = replace(context.request, fallback_message="Count")
    return git_hooks.check(context), context


def test_a_hook_that_git_would_not_run_is_not_run(repo):
    repo.write({".git/hooks/pre-commit": "exit 1", ".git/hooks/commit-msg/folder": ""})
    verdict, context = checked(repo)
    assert (verdict.outcome, context.executor.commands) == ("passed", [])


def test_a_hook_is_run_by_its_own_interpreter_wherever_it_is_kept(repo, isolated_home):
    install(repo, isolated_home / "hooks/pre-commit", f"#!{sys.executable} -S\nraise SystemExit('No.')\n")
    repo.git("config", "core.hooksPath", "~/hooks")
    assert [each.excerpt for each in checked(repo)[0].findings] == ["No."]


def test_pre_commit_gets_no_argument_and_runs_on_the_commit_of_a_detached_head(repo):
    head = repo.commit(BROKEN)
    install(repo, ".git/hooks/pre-commit", f"test $# = 0 -a $(git rev-parse HEAD) = {head}")
    context = context_of(repo, BROKEN, MENDED)
    context.candidate = replace(context.candidate, parent=head)
    assert git_hooks.check(context).outcome == "passed"


def test_a_compiled_hook_gets_no_shell(repo):
    (repo.root / ".git/hooks").mkdir()
    (repo.root / ".git/hooks/pre-commit").symlink_to(shutil.which("pwd"))
    assert checked(repo)[0].outcome == "passed"


def test_a_tracked_hook_finds_the_checkout_from_its_own_path(repo):
    install(repo, "hooks/pre-commit", 'test "$(dirname "$0")/.." -ef .')
    repo.git("config", "core.hooksPath", "hooks")
    assert checked(repo)[0].outcome == "passed"


@pytest.mark.parametrize(("pattern", "message"), [("Count", "cart: Count"), ("^Count", "Count")])
def test_the_fallback_message_is_used_only_where_the_hook_refuses_the_first(repo, pattern, message):
    install(repo, ".git/hooks/commit-msg", f'grep -q {pattern} "$1"')
    verdict, context = checked(repo)
    assert (verdict.outcome, context.commit_message) == ("passed", message)
