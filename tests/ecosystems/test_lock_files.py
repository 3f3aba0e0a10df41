import pytest

from keepcoding.domain.plan import Phase
from keepcoding.ecosystems.javascript.packages import lists_node_packages, missing_node_install
from keepcoding.ecosystems.lock_files import locks_dependencies, missing_locks
from tests.projects import phase


def test_which_files_list_node_packages():
    paths = ["web/package.json", "yarn.lock", "uv.lock", "a.js"]
    assert list(filter(lists_node_packages, paths)) == paths[:2]


@pytest.mark.parametrize(
    ("scope", "missing"),
    [
        (["./web/package.json", "a.py"], "web/yarn.lock"),
        (["api/package.json"], "package-lock.json"),
        (["web/package.json", "web/*.lock"], None),
        (["Cargo.toml"], None),
        (["web/**"], None),
    ],
)
def test_a_scope_that_names_a_manifest_needs_the_nearest_lock_file_too(scope, missing):
    found = missing_locks([Phase(**phase(allowedScope=scope))], {"package-lock.json", "web/yarn.lock"})
    assert [f"but not {missing}," in each for each in found] == [True] * bool(missing)


def test_only_a_known_package_managers_lock_counts():
    assert list(filter(locks_dependencies, ["api/uv.lock", "editor.lock", "package.json"])) == ["api/uv.lock"]


@pytest.mark.parametrize(
    ("names", "command"),
    [
        ("package.json yarn.lock", "yarn install"),
        ("package.json", None),
        ("yarn.lock", None),
        ("package.json yarn.lock node_modules/a/index.js", None),
        ("package.json yarn.lock .pnp.cjs", None),
    ],
)
def test_an_install_is_missing_where_packages_are_locked_and_not_there(tree, names, command):
    files = tree(dict.fromkeys(names.split(), '{"dependencies": {"a": "1"}}'))
    assert missing_node_install(files, [""]) == missing_node_install(files, ["packages/web"]) == command


def test_a_package_without_dependencies_needs_no_install(tree):
    assert missing_node_install(tree({"package.json": "{}", "yarn.lock": ""}), [""]) is None
