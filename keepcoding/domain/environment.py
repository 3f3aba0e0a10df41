"""Decide which of our own environment variables a command may see."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from keepcoding.domain.credentials import CREDENTIAL_NAME, PASSWORD_IN_URL
from keepcoding.domain.policy import Policy

# A package mirror or a proxy cannot be reached without its address, even where that holds a password.
_MIRROR_NAME = re.compile(r"PROXY$|INDEX(_URL)?$|REGISTRY$", re.IGNORECASE)

# The caller could use these to change what a test runner does, with no trace in any diff.
_RUNNER_SWITCH = re.compile(
    r"GIT_(?!SSL_CA|CONFIG_(NOSYSTEM|GLOBAL)$|EXEC_PATH$)\w+|KEEP_CODING_\w+|PYTEST_\w+|COVERAGE_PROCESS_\w+"
    r"|PYTHON(OPTIMIZE|STARTUP|INSPECT)|NODE_TEST_CONTEXT|TOX_(OVERRIDE|SKIP_ENV)|UPDATE_SNAPSHOTS?|SPEC_OPTS"
    r"|M(AKE)?FLAGS|GNUMAKEFLAGS|MAKE(FILES|LEVEL)|BASH_ENV|SHELLOPTS|BASH_FUNC_.*|LD_PRELOAD"
    r"|NPM_CONFIG_(SCRIPT_SHELL|IGNORE_SCRIPTS|IF_PRESENT|NODE_OPTIONS)|CARGO_TARGET_\w+_RUNNER|INSTA_\w+"
    r"|NOXSESSION|TOXENV|NEXTEST_(PROFILE|RETRIES|NO_TESTS)"
)
# The tools that start us set these for themselves, so a run by hand would not have them either.
_SET_BY_CALLER = re.compile(
    r"KEEP_CODING_\w+|PYTEST_(CURRENT_TEST|VERSION|XDIST_\w+)|COVERAGE_PROCESS_\w+|NODE_TEST_CONTEXT"
    r"|GIT_(DIR|INDEX_FILE|WORK_TREE|PREFIX|EDITOR|PAGER|ASKPASS|TERMINAL_PROMPT|(AUTHOR|COMMITTER|CONFIG)_\w+)"
    r"|M(AKE)?FLAGS|MAKELEVEL|SHELLOPTS|BASH_FUNC_.*"
)
# These mix ordinary settings with such switches, so they are filtered word by word.
_HARMLESS_WORDS = {
    "NODE_OPTIONS": re.compile(r"--(max[-_]|use-|no-|openssl-|dns-|enable-|experimental-vm-modules)\S*"),
    "GOFLAGS": re.compile(r"--?(mod|modcacherw|tags|buildvcs|trimpath|race|p)(=\S*)?"),
}
_ESSENTIAL = ("PATH", "PATHEXT", "SYSTEMROOT", "WINDIR", "COMSPEC")


def visible_variables(inherited: Mapping[str, str], policy: Policy) -> dict[str, str]:
    """Return the variables that the policy names and, unless it has a closed list, the ordinary ones."""
    named = [*_ESSENTIAL, *(policy.allowed_environment or ()), *policy.extra_environment]
    visible = {} if policy.allowed_environment is not None else _ordinary(inherited)
    visible.update({name: value for name, value in inherited.items() if _is_named(name, named)})
    denied = [name for name in visible if _is_named(name, policy.denied_environment)]
    return {name: value for name, value in visible.items() if name not in denied or name in named}


def removed_variables(inherited: Mapping[str, str], policy: Policy) -> list[str]:
    """Return the names of the user's own variables that have a value, and that a command will not see."""
    kept = visible_variables(inherited, policy) | policy.fixed_environment
    return sorted(
        name
        for name, value in inherited.items()
        if value and name not in kept and not _SET_BY_CALLER.fullmatch(name)
    )


def undecided_variables(inherited: Mapping[str, str], policy: Policy) -> list[str]:
    """Return the removed variables that the operator has not ruled out, by name or with a closed list."""
    if policy.allowed_environment is not None:
        return []
    ruled_out = [*policy.denied_environment, *policy.critic_environment]
    return [name for name in removed_variables(inherited, policy) if not _is_named(name, ruled_out)]


def credentials_in(variables: Mapping[str, str]) -> list[str]:
    """Return the values to mask in the output of a command that was given these variables."""
    whole = [value for name, value in variables.items() if CREDENTIAL_NAME.search(name)]
    passwords = [found for value in variables.values() for found in PASSWORD_IN_URL.findall(value)]
    return [value for value in (*whole, *passwords) if len(value) >= 8]


def _ordinary(inherited: Mapping[str, str]) -> dict[str, str]:
    ordinary = {}
    for name, value in inherited.items():
        if harmless := _HARMLESS_WORDS.get(name):
            ordinary[name] = " ".join(filter(harmless.fullmatch, value.split()))
        elif not _RUNNER_SWITCH.fullmatch(name.upper()) and not _is_credential(name, value):
            ordinary[name] = value
    return ordinary


def _is_credential(name: str, value: str) -> bool:
    if CREDENTIAL_NAME.search(name):
        return True
    return bool(PASSWORD_IN_URL.search(value)) and not _MIRROR_NAME.search(name)


def _is_named(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) if "*" in pattern else name == pattern for pattern in patterns)
