import json

import pytest

from tests.projects import FILES, GOOD_CART, checkpoint, committed, passes, phase, refusals, started, state

HOOKS = json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "keep-coding hook Stop"}]}]}})


def hide_with(flag):
    return lambda repo: (repo.git("update-index", flag, "README.md"), repo.write({"README.md": "hidden\n"}))


def writing(files):
    return lambda repo: repo.write(files)


@pytest.mark.parametrize(
    ("act", "code", "path"),
    [
        (writing({"README.md": "edited\n"}), "out-of-scope", "README.md"),
        (writing({"README.md": None}), "out-of-scope", "README.md"),
        (writing({"shopping/.hidden": ""}), "out-of-scope", "shopping/.hidden"),
        (lambda repo: repo.git("mv", "README.md", "shop/README.md"), "out-of-scope", "README.md"),
        (lambda repo: repo.git("mv", "shop/__init__.py", "init.py"), "out-of-scope", "init.py"),
        (lambda repo: (repo.root / "check.py").chmod(0o755), "out-of-scope", "check.py"),
        (
            lambda repo: (repo.root / "shop/out").symlink_to("../../elsewhere"),
            "link-leaves-repository",
            "shop/out",
        ),
        (hide_with("--assume-unchanged"), "out-of-scope", "README.md"),
        (hide_with("--skip-worktree"), "out-of-scope", "README.md"),
        (writing({".git/info/exclude": "notes.cfg\n", "notes.cfg": ""}), "hidden-by-ignore", "notes.cfg"),
        (writing({".gitignore": "lib/\n", "lib/x.py": ""}), "hidden-by-ignore", "lib/"),
        (writing({"lib/.gitignore": "*\n", "lib/x.py": ""}), "hidden-by-ignore", "lib/x.py"),
        (
            writing({".keep-coding/projects/p/receipts/1.json": "{}"}),
            "own-file-edited",
            ".keep-coding/projects/p/receipts/1.json",
        ),
        (writing({".keep-coding/evidence/x.py": ""}), "own-file-edited", ".keep-coding/evidence/x.py"),
    ],
)
def test_a_change_outside_the_scope_is_refused_however_it_was_made(shop, act, code, path):
    started(shop, phase(allowedScope=["shop/**", ".gitignore"])).write({"shop/cart.py": GOOD_CART})
    act(shop)
    assert (code, path) in refusals(checkpoint(shop), "scope")
    assert state(shop) == ("FAILED", 1)


def test_a_write_through_a_link_is_judged_where_it_lands(shop):
    started(shop)
    (shop.root / "shop/readme").symlink_to("../README.md")
    shop.write({"shop/readme": "edited\n"})
    assert refusals(checkpoint(shop), "scope") == [("out-of-scope", "README.md")]


def test_a_file_written_by_a_command_is_caught_before_the_next_command(shop):
    shop.commit({"make.py": "open('stray.txt', 'w')", "clean.py": "import os; os.remove('stray.txt')"})
    started(shop, phase(acceptanceCommands=["python -S make.py", "python -S clean.py"])).write(
        {"shop/cart.py": GOOD_CART}
    )
    assert refusals(checkpoint(shop), "scope") == [("written-by-command", "stray.txt")]


def test_caches_build_output_and_host_settings_are_nobodys_change(shop):
    shop.commit({".gitignore": "*.log\n"})
    started(shop, phase(allowedScope=["shop/**", ".gitignore"]))
    shop.write(
        {"shop/cart.py": GOOD_CART, ".gitignore": "*.log\nreports/\n", "reports/a.xml": "", "run.log": ""}
    )
    shop.write({"shop/__pycache__/cart.pyc": "", ".coverage": "", ".claude/settings.local.json": "{}"})
    shop.write(
        {".tool/.gitignore": "*\n", ".tool/CACHEDIR.TAG": "", "build/CMakeCache.txt": "", "build/a.c": ""}
    )
    passes(shop)
    assert committed(shop) == [".gitignore", "shop/cart.py"]


def test_the_persons_own_hidden_edit_is_left_out_and_keeps_its_flag(shop):
    hide_with("--skip-worktree")(shop)
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert (shop.git("show", "HEAD:README.md") + "\n", shop.git("ls-files", "-v", "README.md")) == (
        FILES["README.md"],
        "S README.md",
    )


@pytest.mark.parametrize(
    "files",
    [{".claude/settings.json": None}, {".claude/settings.local.json": '{"disableAllHooks": true}'}],
)
def test_removing_the_hooks_is_refused_even_where_git_ignores_them(shop, files):
    shop.write({".claude/settings.json": HOOKS, ".git/info/exclude": ".claude/\n"})
    started(shop, phase(allowedScope=["**"])).write({"shop/cart.py": GOOD_CART} | files)
    assert refusals(checkpoint(shop), "scope") == [("hooks-removed", ".claude/settings.json")]


def test_claims_written_by_hand_are_validated_and_cannot_pose_as_a_gates(shop):
    started(shop, phase(), phase("tax")).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.ok("start")
    path = ".keep-coding/graph/claims.json"
    claims = json.loads(shop.read(path))
    shop.write(
        {"shop/tax.py": "RATE = 20\n", path: json.dumps([*claims, {**claims[0], "id": "claim_00000000"}])}
    )
    assert refusals(checkpoint(shop), "scope")
    shop.git("restore", path)
    assert (
        shop.cli(
            "claims",
            "capture",
            "--subject",
            "python",
            "--predicate",
            "runs",
            "--object",
            "here",
            "--",
            "python",
            "-V",
        ).code
        == 0
    )
    passes(shop)
    assert '"here"' in shop.git("show", f"HEAD:{path}")
    assert shop.git("status", "--porcelain") == ""


def test_a_flood_of_findings_is_bounded(shop):
    started(shop).write({f"stray/{number}": "" for number in range(80)})
    assert len(refusals(checkpoint(shop), "scope")) == 50
    assert "more; --json lists them" in shop.cli("checkpoint", "--dry-run").out
