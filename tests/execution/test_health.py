import pytest

from keepcoding.execution.health import checks
from keepcoding.execution.sandbox import find_bubblewrap
from keepcoding.git.repository import Repository
from tests.running import policy_path, put_on_path, set_policy


def report(repo):
    return [f"{each.outcome}: {each.message}" for each in checks(Repository.at(repo.root))]


def test_it_names_the_policy_in_force_or_what_is_wrong_with_it(repo):
    assert report(repo)[0] == "ok: The default policy is in force."
    set_policy(repo)
    assert report(repo)[0] == f"ok: {policy_path(repo)} is in force."
    set_policy(repo, sandbox="none")
    (only,) = report(repo)
    assert only.startswith("problem: ")


def test_a_broken_sandbox_is_a_problem_only_where_the_policy_needs_it(repo, tmp_path, monkeypatch):
    if "only on Linux" in find_bubblewrap().problem:
        pytest.skip("bubblewrap runs only on Linux")
    put_on_path(monkeypatch, tmp_path / "tools", "bwrap", "echo no namespaces >&2; exit 1")
    assert report(repo)[1].startswith("ok: Commands run as audited processes; bubblewrap does not work")
    set_policy(repo, network="deny")
    assert report(repo)[1].startswith(
        "problem: The policy denies every run: it requires network-denied, but bub"
    )


def test_a_working_sandbox_is_used_only_where_the_policy_asks(repo):
    if not find_bubblewrap().path:
        pytest.skip(find_bubblewrap().problem)
    assert report(repo)[1].endswith("the policy does not ask for bubblewrap.")
    set_policy(repo, network="deny")
    assert report(repo)[1] == "ok: Commands run in bubblewrap."
