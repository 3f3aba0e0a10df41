import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from keepcoding.gates import git_hooks
from keepcoding.git.repository import Repository
from tests.gate_contexts import BROKEN, MENDED, context_of
from tests.projects import CHECK, GOOD_CART, checkpoint, gate, passes, phase, refusals, started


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
    assert (verdict.outcome, context.executor.commands) == ("skipped", [])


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


NO_BREAKPOINTS = """#!/bin/sh
test "$HUSKY" = 0 && exit 0
! git diff --cached --no-ext-diff --no-color | grep "^+.*breakpoint"
"""
DEBUG_CART = GOOD_CART + "# breakpoint()\n"


def needs_git(repo, *version):
    if Repository.at(repo.root).git_version < version:
        pytest.skip(f"needs Git {version[0]}.{version[1]}")


def test_hooks_see_what_the_agent_committed_during_the_phase_on_the_same_branch(shop):
    install(
        shop, ".git/hooks/pre-commit", NO_BREAKPOINTS.replace("! git", "git branch --show-current; ! git")
    )
    started(shop).write({"shop/cart.py": DEBUG_CART})
    shop.git("commit", "-qam", "Work in progress", "--no-verify")
    head = shop.git("rev-parse", "HEAD")
    assert gate(checkpoint(shop), "git")["findings"][0]["excerpt"] == "main\n+# breakpoint()"
    assert shop.git("rev-parse", "main") == head


@pytest.mark.parametrize(
    ("folder", "switch_off"),
    [
        (".git/hooks", "git config core.hooksPath /dev/null"),
        (".git/hooks", "chmod -x .git/hooks/pre-commit"),
        (".git/hooks", "rm -r .git/hooks"),
        (".git/hooks", None),
        ("shop/hooks", "echo true > shop/hooks/pre-commit"),
    ],
)
def test_a_hook_that_was_switched_off_during_the_phase_still_runs(shop, monkeypatch, folder, switch_off):
    install(shop, f"{folder}/pre-commit", NO_BREAKPOINTS)
    shop.commit()
    if folder != ".git/hooks":
        shop.git("config", "core.hooksPath", folder)
    started(shop).write({"shop/cart.py": DEBUG_CART})
    if switch_off:
        subprocess.run(switch_off, shell=True, cwd=shop.root, check=True)
    else:
        monkeypatch.setenv("HUSKY", "0")
    (finding,) = gate(checkpoint(shop), "git")["findings"]
    assert ("as it was at `start`" in finding["message"], finding["excerpt"]) == (True, "+# breakpoint()")
    if switch_off:
        shop.write({"shop/cart.py": GOOD_CART})
    else:
        shop.ok("waive", "--reason", "The hook is wrong", "--yes")
    passes(shop)


def test_prepare_commit_msg_runs_before_commit_msg_and_post_commit_after_the_landing(shop, tmp_path):
    install(shop, ".git/hooks/prepare-commit-msg", 'echo "Refs: $2" >> "$1"')
    install(shop, ".git/hooks/commit-msg", 'grep -q "Refs: message" "$1"')
    install(shop, ".git/hooks/post-commit", f"git rev-parse HEAD >> {tmp_path}/landed; exit 1")
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert passes(shop)["commit"] + "\n" == (tmp_path / "landed").read_text()
    assert shop.git("log", "-1", "--format=%B").count("Refs: message") == 1


def test_git_before_hook_run_gets_the_scripts_run_directly(repo, monkeypatch):
    monkeypatch.setattr(Repository, "git_version", (2, 34))
    install(repo, ".git/hooks/pre-commit", "echo No; exit 1")
    verdict, context = checked(repo)
    assert (verdict.findings[0].excerpt, context.executor.jobs[0].argv[0]) == ("No", "sh")


def test_a_hook_in_gits_configuration_runs_even_once_it_is_disabled(shop):
    needs_git(shop, 2, 54)
    shop.git("config", "hook.lint.event", "pre-commit")
    shop.git("config", "hook.lint.command", "echo Not linted; false")
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert [each["excerpt"] for each in gate(checkpoint(shop), "git")["findings"]] == ["Not linted"]
    shop.git("config", "hook.lint.enabled", "false")
    assert [each["excerpt"] for each in gate(checkpoint(shop), "git")["findings"]] == ["Not linted"]


def test_a_reftable_repository_works(shop):
    needs_git(shop, 2, 46)
    shop.git("refs", "migrate", "--ref-format=reftable")
    install(
        shop,
        ".git/hooks/pre-commit",
        'test "$(git branch --show-current) $(git diff --cached --name-only)" = "main shop/cart.py"',
    )
    shop.write({"shop/mine.py": ""})  # so that the commands run in a checkout
    started(shop, phase(acceptanceCommands=[CHECK, "git rev-parse --verify HEAD"])).write(
        {"shop/cart.py": GOOD_CART}
    )
    shop.git("update-ref", "CHERRY_PICK_HEAD", "HEAD")
    assert "A cherry-pick is in progress" in checkpoint(shop).text
    shop.git("update-ref", "-d", "CHERRY_PICK_HEAD")
    passes(shop)
