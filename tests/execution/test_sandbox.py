import os
import socket

import pytest

from keepcoding.domain.errors import RefusedError
from keepcoding.execution.sandbox import find_bubblewrap
from tests.running import run, set_policy

pytestmark = pytest.mark.skipif(not find_bubblewrap().path, reason=find_bubblewrap().problem)


@pytest.fixture
def repo(repo):
    repo.commit(
        {"src/a.txt": "", "src/deep/b.txt": "", "one.txt": "", "other/c.txt": "", ".gitignore": "build/\n"}
    )
    repo.write({"build/old": ""})
    set_policy(repo, sandbox="bubblewrap")
    return repo


def written(repo, paths, scopes, **options):
    """Which of these paths a sandboxed command manages to write."""
    attempts = "; ".join(f"(echo x >> {path}) 2>/dev/null && echo {path}" for path in paths)
    return run(repo, f"sh -c '{attempts}'", write_scopes=scopes, **options).output.split()


def test_only_the_scope_and_build_output_are_writable(repo, tmp_path):
    allowed = ["src/a.txt", "src/new.txt", "one.txt", "fresh/new.txt", "build/new"]
    others = ["other/c.txt", "top.txt", ".git/config", f"{tmp_path}/outside"]
    assert written(repo, allowed + others, ("src/**", "one.txt", "fresh/**", "unused/**")) == allowed
    assert not (repo.root / "unused").exists()
    assert not (tmp_path / "outside").exists()


def test_git_and_the_policy_are_read_only_even_where_the_scope_is_everything(repo):
    assert written(repo, ["top.txt", ".git/config", ".git/keep-coding/policy.json"], ("**",)) == ["top.txt"]


def test_a_link_in_the_scope_does_not_open_what_it_leads_to(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.root / "link").symlink_to(tmp_path / "outside")
    (repo.root / "inward").symlink_to(".git/refs")
    assert written(repo, ["link/new", "inward/new"], ("link/**", "inward/**")) == []


def test_the_policys_scopes_narrow_the_phases(repo):
    set_policy(repo, sandbox="bubblewrap", allowedWriteScopes=["src/deep/**", "other/**"])
    assert written(repo, ["src/a.txt", "src/deep/b.txt", "other/c.txt"], ("src/**",)) == ["src/deep/b.txt"]


def test_denied_writes_choose_the_sandbox_by_themselves(repo):
    set_policy(repo, projectWrites="deny")
    assert written(repo, ["src/a.txt", "build/new"], ("**",)) == []


def test_scratch_folders_and_named_paths_are_writable(repo, tmp_path, isolated_home):
    set_policy(repo, sandbox="bubblewrap", writablePaths=["~/.tool"])
    (tmp_path / "reports").mkdir()
    paths = [f"{tmp_path}/reports/r.xml", "$TMPDIR/t", "$HOME/.tool/t", "$HOME/t"]
    assert len(written(repo, paths, (), writable=(tmp_path / "reports",))) == 3
    assert (isolated_home / ".tool/t").exists()


@pytest.mark.parametrize(
    ("fields", "reached"),
    [
        ({"sandbox": "bubblewrap"}, False),
        ({"network": "deny"}, False),
        ({"requiredCapabilities": ["network-denied"]}, False),
        ({"sandbox": "bubblewrap", "network": "inherit"}, True),
    ],
)
def test_the_network_is_as_the_policy_says(repo, fields, reached):
    set_policy(repo, **fields)
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import _socket; _socket.socket().connect({server.getsockname()})"
        finished = run(repo, f'python -S -c "{connect}"')
    assert finished.succeeded == reached
    assert finished.attestation["backend"] == "bubblewrap"
    assert ("network-denied" in finished.attestation["capabilities"]) != reached


def test_contradictory_settings_deny_the_run(repo):
    set_policy(repo, network="inherit", requiredCapabilities=["network-denied"])
    with pytest.raises(RefusedError, match="the policy allows the network"):
        run(repo, "true")


def test_other_processes_are_out_of_sight(repo):
    assert not run(repo, f"grep -q python /proc/{os.getpid()}/cmdline").succeeded


def test_exit_codes_and_time_limits_hold(repo):
    assert run(repo, "sh -c 'exit 7'").exit_code == 7
    assert run(repo, "sleep 600", timeout_ms=100).stopped == "timeout"
