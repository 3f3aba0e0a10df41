"""What the tools of a JavaScript project do to a job: they look into every folder, and install into `node_modules`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.projects import GOOD_CART, amend, checkpoint, gate, passes, phase, plan, planned, refusals, started
from tests.support import Repo

# As a linter or vitest does, it reads every file in reach, hidden folders included.
LINT = """\
import pathlib, sys
found = [path for path in pathlib.Path().rglob(f"*.{sys.argv[1]}") if sys.argv[2] in path.read_text()]
sys.exit(f"Bad files: {' '.join(map(str, found))}" if found else 0)
"""
PRETTIER, BIOME = ".keep-coding/.prettierrc", ".keep-coding/biome.json"


def side_by_side(name, *more_scope, **fields):
    return phase(name, allowedScope=[f"{name}/**", *more_scope], parallelSafe=True, **fields)


def worktrees(repo):
    return {each["phase"]: Repo(Path(each["path"])) for each in repo.ok("parallel")["worktrees"]}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, []),
        ({"package.json": "{}"}, [PRETTIER]),
        ({".pre-commit-config.yaml": "hooks: [{id: prettier}]", "biome.jsonc": "{}"}, [PRETTIER, BIOME]),
    ],
)
def test_the_proof_comes_with_settings_for_the_formatters_in_use(shop, files, expected):
    shop.commit({"notes.txt": "", **files})
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert shop.git("ls-files", PRETTIER, BIOME).split() == expected
    assert shop.git("status", "--porcelain") == ""
    assert shop.ok("complete")["passed"] and shop.ok("verify")["passed"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "settings"),
    [(["prettier", "--write", "."], "package.json"), (["biome", "format", "--write", "."], "biome.json")],
    ids=["prettier", "biome"],
)
def test_a_real_formatter_leaves_the_proof_alone(shop, command, settings):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed; see scripts/tools/js-runners")
    shop.commit({settings: "{}\n", "data.json": '{"a":   1}'})
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    subprocess.run(command, cwd=shop.root, check=True, capture_output=True)
    assert shop.git("diff", "--name-only") == "data.json"


def test_a_tool_that_trips_on_the_proof_is_told_to_ignore_it(shop):
    shop.commit({"lint.py": LINT})
    lint = phase("pay", acceptanceCommands=["python -S lint.py json codeTree"])
    started(shop, phase(), lint).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.ok("start")
    shop.write({"shop/pay.py": "PAID = 1\n"})
    (finding,) = gate(checkpoint(shop), "acceptance")["findings"]
    assert "add that folder to what the tool ignores" in finding["message"]


def test_the_file_of_the_plan_fails_no_command_but_the_phases_own_files_do(shop):
    shop.commit({"lint.py": LINT})
    shop.ok("init", stdin="Extend the cart")
    linted = plan(phase(acceptanceCommands=["python -S lint.py json allowedScope"]))
    shop.write({"plan.json": json.dumps(linted)})
    shop.ok("plan", "save", "plan.json")
    shop.ok("start")
    shop.write({"shop/cart.py": GOOD_CART, "shop/data.json": '"allowedScope"'})
    result = checkpoint(shop)
    assert refusals(result, "acceptance") == [("command-failed", None)]
    assert gate(result, "acceptance")["findings"][0]["excerpt"] == "Bad files: shop/data.json"
    shop.write({"shop/data.json": None})
    passes(shop)
    assert shop.git("status", "--porcelain", "--ignored", "plan.json") == "!! plan.json"
    assert shop.git("status", "--porcelain") == ""


def test_unfinished_work_in_a_worktree_does_not_fail_a_phase_of_the_main_tree(shop):
    shop.commit({"lint.py": LINT})
    linted = phase(acceptanceCommands=["python -S lint.py py HALF_DONE"])
    planned(shop, side_by_side("aa"), side_by_side("bb"), linted)
    assert "`keep-coding parallel`" in shop.ok("status")["nextStep"]
    pair = worktrees(shop)
    pair["aa"].write({"aa/new.py": "HALF_DONE\n"})
    shop.ok("start", "cart")
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop, "cart")
    (unchanged,) = gate(checkpoint(shop, "bb"), "test-integrity")["findings"]
    assert f"in its worktree, {pair['bb'].root}," in unchanged["message"]


@pytest.fixture
def installed(shop):
    shop.commit({".gitignore": "node_modules/\n", "package.json": "{}\n", "package-lock.json": "{}\n"})
    shop.write({"node_modules/old/cli.js": "old", "node_modules/.package-lock.json": "old"})
    (shop.root / "node_modules/.bin").mkdir()
    (shop.root / "node_modules/.bin/old").symlink_to("../old/cli.js")
    return shop


def test_an_install_in_a_worktree_stays_there_and_the_other_phase_lands_once_it_is_repeated(installed):
    installed.commit({"needs.py": "open('node_modules/@scope/new/cli.js')\n"})
    adding = side_by_side("aa", "package*.json", acceptanceCommands=["python -S needs.py"])
    pair = worktrees(planned(installed, adding, side_by_side("bb")))
    new = {
        "node_modules/@scope/new/package.json": "{}",
        "node_modules/@scope/new/cli.js": "new",
        "node_modules/.package-lock.json": "new",
    }
    pair["aa"].write({**new, "package-lock.json": '{"new": 1}\n'})
    (pair["aa"].root / "node_modules/.bin/new").symlink_to("../@scope/new/cli.js")
    assert [pair["aa"].read(f"node_modules/.bin/{name}") for name in ("old", "new")] == ["old", "new"]
    assert os.listdir(installed.root / "node_modules/.bin") == ["old"]
    assert installed.read("node_modules/.package-lock.json") == "old"

    assert f"install them in {installed.root}" in passes(pair["aa"])["nextStep"]
    installed.write(new)
    pair["bb"].write({"bb/new.py": "B = 1\n"})
    assert "install them" not in passes(pair["bb"])["nextStep"]


def test_a_scope_with_a_manifest_but_not_its_lock_file_gets_a_warning(installed):
    planned(installed)
    scopes = {
        "aa": ["./package.json"],
        "bb": ["web/package.json"],
        "cc": ["package.json", "*-lock.json"],
        "dd": ["*"],
    }
    added = [phase(name, allowedScope=scope) for name, scope in scopes.items()]
    warnings = amend(installed, addPhases=added).json["warnings"]
    assert [each for each in warnings if "lock" in each] == [
        f"{name}: the scope has {manifest} but not package-lock.json, which a new dependency changes too."
        for name, manifest in (("aa", "package.json"), ("bb", "web/package.json"))
    ]


def test_a_replay_in_a_fresh_clone_names_the_install_that_it_lacks(installed, tmp_path):
    package = '{"devDependencies": {"old": "1"}}'
    installed.commit({"needs.py": "open('node_modules/old/cli.js')\n", "package.json": package})
    started(installed, phase(acceptanceCommands=["python -S needs.py"])).write({"shop/cart.py": GOOD_CART})
    passes(installed)
    installed.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    result = clone.cli("verify", "--replay", "--json")
    assert (result.code, "Run `npm ci`" in result.out) == (3, True)
    clone.write({"node_modules/old/cli.js": "old"})
    assert clone.ok("verify", "--replay")["passed"]

    shutil.rmtree(clone.root / "node_modules")
    clone.commit({"package.json": "{}"})
    assert clone.cli("verify", "--replay").code == 1, "with nothing to install, the code is at fault"


@pytest.mark.slow
def test_a_replay_in_a_pnpm_workspace_without_its_packages_could_not_check(shop, tmp_path):
    if not shutil.which("pnpm"):
        pytest.skip("pnpm is not installed; see scripts/tools/js-runners")
    app = {"name": "app", "scripts": {"test": "node check.js"}, "dependencies": {"lib": "workspace:*"}}
    shop.write(
        {
            ".gitignore": "node_modules/\n",
            "package.json": '{"private": true}',
            "pnpm-workspace.yaml": "packages: [app, lib]\n",
            "app/package.json": json.dumps(app),
            "app/check.js": "require('assert').equal(require('lib').rate, 20);\n",
            "lib/package.json": '{"name": "lib", "version": "1.0.0"}',
        }
    )
    install = ["pnpm", "install", "--offline", "--ignore-scripts"]
    subprocess.run(install, cwd=shop.root, check=True, capture_output=True)
    shop.commit({"lib/index.js": "exports.rate = 0;\n"})
    started(shop, phase(allowedScope=["lib/**"], acceptanceCommands=["pnpm -r test"]))
    shop.write({"lib/index.js": "exports.rate = 20;\n"})
    passes(shop)
    shop.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    result = Repo(tmp_path / "clone").cli("verify", "--replay")
    assert (result.code, "Run `pnpm install`" in result.out) == (3, True), result.text
    assert "as the receipt says" not in result.out


def test_what_pnpm_adds_in_a_worktree_stays_there(installed):
    store = "node_modules/.pnpm"
    installed.write({f"{store}/lock.yaml": "old", f"{store}/node_modules/old/index.js": "old"})
    worktree = worktrees(planned(installed, side_by_side("aa"), side_by_side("bb")))["aa"]
    added = [f"{store}/new@1.0.0/index.js", f"{store}/node_modules/new/index.js"]
    worktree.write(dict.fromkeys([f"{store}/lock.yaml", *added], "new"))
    assert worktree.read(f"{store}/node_modules/old/index.js") == "old"
    assert installed.read(f"{store}/lock.yaml") == "old"
    assert [path for path in added if (installed.root / path).exists()] == []
