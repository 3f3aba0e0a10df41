"""What the sandbox is told. tests/system/test_sandbox.py shows that it obeys."""

import os

import pytest

from keepcoding.domain.policy import Policy
from keepcoding.execution.sandbox import find_bubblewrap
from keepcoding.execution.sandbox_policy import SandboxPolicy
from keepcoding.git.repository import Repository

needs_sandbox = pytest.mark.skipif(not find_bubblewrap().path, reason="needs a working bubblewrap")
SANDBOXED = {"filesystem-confined", "process-isolated"}


@pytest.mark.parametrize(
    ("fields", "more"),
    [
        ({}, set()),
        ({"allowedWriteScopes": []}, {"write-audited"}),
        ({"requiredCapabilities": ["write-audited"]}, {"write-audited"}),
        pytest.param({"sandbox": "bubblewrap", "network": "inherit"}, SANDBOXED, marks=needs_sandbox),
        pytest.param({"sandbox": "bubblewrap"}, SANDBOXED | {"network-denied"}, marks=needs_sandbox),
    ],
)
def test_it_claims_only_the_capabilities_that_it_has(fields, more):
    sandbox_policy = SandboxPolicy(Policy(**fields))
    always = {"shell-free", "environment-sanitized", "timeout-enforced", "output-bounded"}
    assert (set(sandbox_policy.capabilities), sandbox_policy.unmet_requirement) == (always | more, None)


@needs_sandbox
def test_a_policy_that_contradicts_itself_is_told_so():
    sandbox_policy = SandboxPolicy(Policy(network="inherit", required_capabilities=["network-denied"]))
    assert sandbox_policy.unmet_requirement == "it requires network-denied, but the policy allows the network"


@pytest.mark.parametrize(
    ("fields", "forbidden"),
    [({}, []), ({"allowedWriteScopes": ["out"]}, ["a.py"]), ({"projectWrites": "deny"}, ["a.py", "out/a"])],
)
def test_which_writes_the_audit_refuses(fields, forbidden):
    assert SandboxPolicy(Policy(sandbox="process", **fields)).forbidden_among(["a.py", "out/a"]) == forbidden


def opened(repo, scopes, scratch=(), **fields):
    sandbox_policy = SandboxPolicy(Policy(sandbox="bubblewrap", **fields))
    with sandbox_policy.prefix(Repository.at(repo.root), repo.root, scopes, scratch, repo.root) as words:
        return [
            os.path.relpath(words[at + 1], repo.root) for at, word in enumerate(words) if word == "--bind"
        ]


@needs_sandbox
@pytest.mark.parametrize(
    ("scopes", "fields", "folders"),
    [
        (["src/**/*.py", "a.py", "new.py"], {}, ["a.py", "src"]),
        (["*.py"], {}, ["."]),
        (["src/**"], {"projectWrites": "deny", "writablePaths": ["../cache"]}, ["../cache"]),
        (
            ["src/**", "docs/api/**"],
            {"allowedWriteScopes": ["src/gen/**", "docs/**", "x/**"]},
            ["docs/api", "src/gen"],
        ),
        (["away/**", ".git/hooks/**"], {}, []),
    ],
)
def test_what_is_writable_and_that_no_folder_made_for_it_stays(repo, tmp_path, scopes, fields, folders):
    repo.write({"a.py": ""})
    (repo.root / "away").symlink_to(tmp_path)
    assert opened(repo, scopes, **fields) == folders
    assert sorted(os.listdir(repo.root)) == [".git", "a.py", "away"]
    assert not (tmp_path / "cache").exists()


@needs_sandbox
def test_build_output_is_writable_but_installed_dependencies_are_not(repo):
    ignored = ["build/a", "node_modules/a", "env/pyvenv.cfg", "secret.cfg"]
    repo.write({".gitignore": "build\nnode_modules\nenv\nsecret.cfg\n", **dict.fromkeys(ignored, "")})
    assert opened(repo, []) == ["build"]
    repo.write({"Cargo.toml": "", "scratch/a": ""})
    assert opened(repo, [], [repo.root / "scratch"]) == ["build", "scratch", "target"]


@needs_sandbox
@pytest.mark.parametrize(("network", "is_cut"), [("deny", True), ("inherit", False)])
def test_the_network_is_cut_where_the_policy_says(repo, network, is_cut):
    sandbox_policy = SandboxPolicy(Policy(sandbox="bubblewrap", network=network))
    with sandbox_policy.prefix(Repository.at(repo.root), repo.root, [], [], repo.root) as words:
        assert ("--unshare-net" in words) is is_cut
