import hashlib

import pytest
from pydantic import ValidationError

from keepcoding.domain.policy import POLICY_VERSION, Policy, fits, is_among


def test_the_defaults():
    policy = Policy(version=POLICY_VERSION)
    assert {"pytest", "npm", "cargo"} <= policy.program_names
    assert (policy.allows_project_programs, policy.allow_git_hooks) == (True, True)
    assert (policy.max_output_bytes, policy.critic_timeout_ms) == (16 << 20, 120_000)


def test_a_list_of_programs_means_only_those():
    policy = Policy(allowed_executables=[" Python3 ", "bin/own"], extra_executables=["deploy"])
    assert policy.programs == ["Python3", "bin/own", "deploy"]
    assert (policy.program_names, policy.allows_project_programs) == ({"python", "deploy"}, False)
    assert Policy(allowed_executables=[], allow_project_executables=True).allows_project_programs
    assert not Policy(allow_project_executables=False).allows_project_programs


@pytest.mark.parametrize(
    ("fields", "network", "needed", "sandboxed"),
    [
        ({}, "inherit", [], False),
        ({"network": " Deny "}, "deny", ["network-denied"], True),
        ({"network": "deny", "sandbox": "process"}, "deny", ["network-denied"], False),
        ({"sandbox": "bubblewrap"}, "deny", ["filesystem-confined", "network-denied"], True),
        ({"sandbox": "bubblewrap", "network": "inherit"}, "inherit", ["filesystem-confined"], True),
        ({"requiredCapabilities": ["network-denied"]}, "deny", ["network-denied"], True),
        ({"requiredCapabilities": ["write-audited"]}, "inherit", ["write-audited"], False),
        ({"projectWrites": "deny", "network": None}, "inherit", [], True),
    ],
)
def test_what_the_settings_imply(fields, network, needed, sandboxed):
    policy = Policy(**fields)
    assert (policy.network_rule, policy.needed_capabilities, policy.prefers_sandbox) == (
        network,
        needed,
        sandboxed,
    )


def test_writes_are_limited_by_a_denial_or_by_any_list():
    policies = Policy(), Policy(project_writes="deny"), Policy(allowed_write_scopes=[])
    assert [each.limits_writes for each in policies] == [False, True, True]


def test_the_critic_gets_its_own_variables_and_network():
    policy = Policy(network="deny", extra_environment=["CI"], critic_environment=["KEY"])
    assert (policy.for_critic().extra_environment, policy.for_critic().network) == (["CI", "KEY"], "deny")
    assert Policy(network="deny", critic_network="inherit").for_critic().network == "inherit"
    assert policy.extra_environment == ["CI"]


def test_the_digest_depends_on_neither_order_nor_defaults():
    policy = Policy(version=1, sandbox="auto", fixed_environment={"B": "", "A": ""})
    assert policy.digest == hashlib.sha256(b'{"fixedEnvironment": {"A": "", "B": ""}}').hexdigest()


def test_a_command_may_be_a_list_of_words():
    assert Policy(allowed_commands=[["echo", "a b"], "ls"]).allowed_commands == ["echo 'a b'", "ls"]


@pytest.mark.parametrize(
    "fields",
    [
        {"version": 2},
        {"criticCommand": "a | b"},
        {"criticCommand": ["a", 1]},
        {"writablePaths": ["a" * 4097]},
    ],
)
def test_a_senseless_policy_is_refused(fields):
    with pytest.raises(ValidationError):
        Policy(**fields)


def test_commands_are_the_same_when_their_words_are():
    listed = ["echo 'a'  b", "echo 'open"]
    commands = ["echo a b", "echo 'open", "echo 'a b'", "echo 'other"]
    assert [is_among(each, listed) for each in commands] == [True, True, False, False]


def test_only_test_files_fill_a_template():
    commands = ["pytest -q a.py 'b c.py'", "pytest -q", "pytest -q a.py --co", "pytest -q -x", "ls -q a.py"]
    assert [each for each in commands if fits(each, "pytest -q {tests}")] == commands[:1]
