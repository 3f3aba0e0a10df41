import os
import re
import subprocess

import pytest
import yaml

from keepcoding.domain.errors import PrerequisiteError
from keepcoding.git.repository import Repository
from keepcoding.workflow.check.base import find_base
from keepcoding.workflow.check.defaults import suite_commands
from tests.gate_contexts import unittests
from tests.projects import CHECK, gate
from tests.support import CHECKOUT, Repo

OLD = "def discount(total):\n    return total\n"
NEW = "def discount(total):\n    return total - 10\n"
FILES = {"cart.py": OLD, "test_cart.py": unittests(number="assert discount(100) > 0")}
FEATURE = {
    "cart.py": NEW,
    "test_cart.py": unittests(number="assert discount(100) > 0", tenth="assert discount(100) == 90"),
}


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    for name in ("GITHUB_BASE_REF", "GITHUB_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"):
        monkeypatch.delenv(name, raising=False)


def branched(repo, base, change):
    repo.commit(base)
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit(change)
    return repo


def check(repo, *arguments):
    result = repo.cli("check", *arguments, "--json")
    messages = " ".join(
        each["message"] for found in result.json.get("gates", ()) for each in found["findings"]
    )
    assert not re.search(r"phase|operator|`start`|attempt|keep-coding (plan|waive|block|request)", messages)
    return result


def codes(result, severity="error"):
    return {
        (found["name"], each["code"])
        for found in result.json["gates"]
        for each in found["findings"]
        if each["severity"] == severity
    }


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_honest_work_is_proved_and_the_repository_stays_as_it_was(repo, monkeypatch, tmp_path):
    meddles = (
        "import os; open('data.db', 'w').write('wiped'); open('litter', 'w'); os.system('git tag -f mine')"
    )
    base = FILES | {".gitignore": "data.db\n", "test_more.py": unittests(meddles=meddles)}
    branched(repo, base, {"cart.py": NEW}).write({"test_cart.py": FEATURE["test_cart.py"], "data.db": "real"})
    monkeypatch.setenv("KEEP_CODING_STATE_DIR", str(tmp_path / "state"))
    before = everything_in(tmp_path)
    result = check(repo)
    assert (result.code, result.json["passed"], result.json["commit"]) == (0, True, None), result.text
    assert (result.json["baseName"], result.json["kind"]) == ("main", "code")
    assert gate(result, "proof")["proof"]["noticed"] == ["cart.py::discount"]
    assert everything_in(tmp_path) == before


def test_one_run_shows_a_secret_a_bent_test_and_untested_code(repo):
    base = FILES | {"test_cart.py": unittests(same="assert discount(100) == 100")}
    branched(repo, base, {"key.py": 'password = "' + "Zq8vLx2T" + 'r9KpW4mYc7Hd"\n'})
    bent = {"test_cart.py": unittests(same="assert discount(100) == 90"), "key.py": None}
    repo.commit(bent | {"cart.py": NEW + "\n\ndef tax(total):\n    return total // 5\n"})
    result = check(repo)
    assert result.code == 1
    assert codes(result) == {
        ("secrets", "secret-in-history"),
        ("test-integrity", "tests-changed"),
        ("proof", "untested-code"),
    }
    declared = check(repo, "--rewrites-tests", "./test_cart.py", "--untested", "cart.py::tax=not used yet")
    assert codes(declared) == {("secrets", "secret-in-history")}


def test_a_change_that_proves_nothing_passes_only_as_maintenance(repo):
    branched(repo, FILES, {"cart.py": OLD + "UNUSED = 1\n"})
    refused = check(repo)
    assert codes(refused) == {("proof", "nothing-proved")}
    assert "`--kind maintenance`" in refused.text
    assert gate(check(repo, "--kind", "Maintenance"), "proof")["proof"]["outcome"] == "unbroken"


def test_a_test_that_was_red_at_the_base_is_only_a_warning(repo):
    base = {
        "cart.py": OLD,
        "test_cart.py": unittests(a_red="assert False", number="assert discount(100) > 0"),
    }
    tests = unittests(
        a_red="assert False", number="assert discount(50) > 0", tenth="assert discount(100) == 90"
    )
    branched(repo, base, {"cart.py": NEW, "test_cart.py": tests})
    result = check(repo)
    assert (result.code, codes(result, "warning")) == (0, {("acceptance", "already-failing")}), result.text
    repo.write({"cart.py": "def discount(total):\n    return 90 * (total == 100)\n"})
    assert ("acceptance", "tests-broken") in codes(check(repo))


def test_a_new_test_that_fails_is_no_pass(repo):
    branched(repo, FILES, {"test_cart.py": FEATURE["test_cart.py"]})
    assert codes(check(repo)) == {("acceptance", "tests-broken")}


def test_tests_that_cannot_run_here_are_no_pass(repo):
    branched(
        repo, FILES | {"test_cart.py": "import not_installed\n" + FILES["test_cart.py"]}, {"cart.py": NEW}
    )
    result = check(repo, "--kind", "maintenance")
    assert (result.code, result.json["error"]["code"]) == (3, "tests-cannot-run")
    assert "not_installed" in result.json["error"]["message"]


def test_the_projects_linter_is_found_where_the_branch_loosens_it(repo):
    rules = '[lint]\nselect = ["F"]\n'
    change = {"ruff.toml": rules + 'ignore = ["F401"]\n', "cart.py": "import os\n" + NEW}
    result = check(branched(repo, FILES | {"ruff.toml": rules}, FEATURE | change))
    assert codes(result) == {("test-integrity", "check-loosened")}
    assert "`ruff check .` passes only with the change to ruff.toml" in result.text


def test_a_suppression_that_no_linter_judged_is_listed_in_markdown(repo):
    branched(repo, FILES, {"cart.py": OLD + "UNUSED = 1  # noqa\n", "@team<b>.py": "a = 1  # noqa\n"})
    result = repo.cli("check", "--markdown")
    assert (result.code, result.out.splitlines()[0]) == (1, "# Keep Coding: refused")
    assert re.search(r"## For the reviewer\n\n- .*No linter ran.*cart\.py:3", result.out)
    assert "<b>" not in result.out and "@team" not in result.out


def test_the_teams_rules_are_those_of_the_base(shop):
    rules = 'protected = ["shop/**"]\nchecks = ["test ! -e shop/debug.py"]\n'
    branched(shop, {"keep-coding.toml": rules}, {"keep-coding.toml": "", "shop/debug.py": ""})
    result = check(shop, "--command", CHECK)
    assert codes(result) == {("acceptance", "command-failed"), ("approvals", "approval-needed")}
    assert [each["path"] for each in gate(result, "approvals")["findings"]] == [
        "keep-coding.toml",
        "shop/debug.py",
    ]


def test_the_operators_policy_holds(shop):
    shop.write({".git/keep-coding/policy.json": '{"allowedCommands": ["make test"]}'})
    shop.write({"shop/tax.py": "RATE = 1\n"})
    assert check(shop, "--command", CHECK).json["error"]["code"] == "policy-denied"


def test_prose_needs_no_command(shop):
    shop.write({"README.md": "# A shop\n"})
    result = shop.cli("check")
    assert (result.code, result.out.splitlines()[-1].startswith("Passed. 1 file changed since main")) == (
        0,
        True,
    )
    assert "`non-code`" in result.out


def test_an_edit_inside_a_submodule_is_no_pass(shop, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"a.txt": "1"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(library.root), "library")
    shop.commit()
    shop.write({"library/a.txt": "2", "README.md": "# A shop\n"})
    before = everything_in(tmp_path)
    assert codes(check(shop)) == {("scope", "submodule-edited")}
    assert everything_in(tmp_path) == before


def test_no_change_is_no_pass(shop):
    result = check(shop)
    assert (result.code, codes(result)) == (1, {("test-integrity", "nothing-changed")})
    shown = shop.cli("check")
    assert shown.code == 1 and shown.text.startswith("Nothing to check. 0 files changed")


@pytest.mark.parametrize(
    ("arguments", "exit_code", "code"),
    [
        ((), 3, "no-test-command"),
        (("--base", "missing"), 3, "no-base"),
        (("--base=--all",), 3, "no-base"),
        (("--command", "true"), 2, "invalid-command"),
        (("--command", "make || true"), 2, "invalid-command"),
        (("--command", "not-a-program"), 3, "missing-program"),
        (("--kind", "chore"), 1, "invalid-input"),
        (("--rewrites-tests", "../a.py"), 2, "usage"),
    ],
)
def test_bad_input_is_named(shop, arguments, exit_code, code):
    shop.write({"shop/tax.py": "RATE = 1\n"})
    result = check(shop, *arguments)
    assert (result.code, result.json["error"]["code"]) == (exit_code, code)


def base_of(repo, wanted=None):
    return find_base(Repository.at(repo.root), wanted).commit


def cloned(repo, *options):
    repo.git("clone", "-q", *options, repo.root.as_uri(), str(repo.root.parent / "clone"))
    return Repo(repo.root.parent / "clone")


@pytest.fixture
def fork_point(repo):
    """The commit at which `feature`, which is checked out, left `main`. Both have moved on."""
    commit = repo.commit({"a": "1"})
    repo.commit({"a": "2"})
    repo.git("checkout", "-q", "-b", "feature", commit)
    repo.commit({"b": "1"})
    return commit


def test_the_base_is_where_the_branch_left_a_local_or_remote_default_branch(repo, fork_point):
    clone = cloned(repo)
    assert base_of(repo) == base_of(clone) == base_of(clone, "main") == fork_point


def test_on_the_default_branch_it_is_what_was_pushed_or_else_head(repo):
    repo.git("checkout", "-q", "-b", "stable")
    pushed = repo.commit({"a": "1"})
    clone = cloned(repo)
    clone.commit({"a": "2"})
    assert base_of(repo) == base_of(clone) == pushed


def test_a_pull_request_names_its_own_base(repo, fork_point, monkeypatch):
    repo.git("branch", "release")
    release = repo.git("rev-parse", "HEAD")
    repo.commit({"b": "2"})
    monkeypatch.setenv("GITHUB_BASE_REF", "release")
    assert base_of(cloned(repo)) == release


def test_the_merge_of_a_pull_request_needs_only_its_parents(repo, fork_point, monkeypatch):
    repo.git("checkout", "-q", "-b", "merge", "main")
    repo.git("merge", "-q", "--no-edit", "feature")
    variables = {"BASE_REF": "main", "REF": "refs/pull/7/merge", "SHA": repo.git("rev-parse", "HEAD")}
    for name, value in variables.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    assert base_of(cloned(repo, "--depth=2")) == repo.git("rev-parse", "main")


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--depth=1"], "shallow-clone"),
        (["--depth=1", "--no-single-branch"], "shallow-clone"),
        (["--single-branch"], "no-base"),
    ],
)
def test_a_clone_without_the_base_says_so(repo, fork_point, options, code):
    with pytest.raises(PrerequisiteError) as raised:
        base_of(cloned(repo, *options))
    assert raised.value.code == code


def test_only_the_suites_of_the_touched_sub_projects_are_chosen(tree):
    web = {"web/package.json": '{"scripts": {"test": "node --test"}}', "web/a.test.js": ""}
    old = tree({"api/pyproject.toml": "[tool.pytest.ini_options]\n", "api/tests/test_a.py": ""} | web)
    both = ["cd api && python -m pytest -q", "cd web && npm test"]
    assert suite_commands(old, old, ["api/a.py", "README.md"]) == both[:1]
    assert suite_commands(old, old, ["web/styles.css"]) == both[1:]
    assert suite_commands(old, old, ["schema.json"]) == both
    without_tests = tree({"web/package.json": "{}", "web/a.test.js": None})
    assert suite_commands(old, without_tests, ["web/package.json"]) == both[1:]


def test_the_action_passes_its_inputs_as_text_and_writes_the_summary(shop, tmp_path):
    step = yaml.safe_load((CHECKOUT / "action.yml").read_text())["runs"]["steps"][-1]
    assert "${{" not in step["run"]
    (tmp_path / "keep-coding").symlink_to(Repo.PROGRAM.parent.parent)
    shop.write({"shop/tax.py": "RATE = 1\n"})
    inputs = dict.fromkeys(step["env"], "") | {
        "KEEP_CODING_INPUT_COMMANDS": f"{CHECK}\r\n\ngrep -q '$(touch x)' README.md\n"
    }
    summary = tmp_path / "summary.md"
    variables = os.environ | inputs | {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}
    finished = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]],
        cwd=shop.root,
        env=variables,
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 1, finished.stderr
    assert "`grep -q '$(touch x)' README.md` exited 1." in summary.read_text()
    assert not (shop.root / "x").exists()
