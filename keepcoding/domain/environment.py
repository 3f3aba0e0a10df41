"""Which of our own environment variables a command may see."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from keepcoding.domain.policy import Policy

_CREDENTIAL_NAME = re.compile(
    r"(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|ASKPASS)S?(_|$)"
    r"|(^|_)(KEY|PASS|PAT|AUTH|JWT|COOKIE|DSN|WEBHOOK)S?(_|$)|._PWD$|^(KUBECONFIG|OTEL_\w+_HEADERS)$",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
# A package mirror or a proxy cannot be reached without its address, even where that holds a password.
_MIRROR_NAME = re.compile(r"PROXY$|INDEX(_URL)?$|REGISTRY$", re.IGNORECASE)

# Whoever calls us could use these to change what a test runner does, with no trace in any diff.
_STEERING = re.compile(
    r"GIT_(?!SSL_CA|CONFIG_(NOSYSTEM|GLOBAL)$|EXEC_PATH$)\w+|KEEP_CODING_\w+|PYTEST_\w+|COVERAGE_PROCESS_\w+"
    r"|PYTHON(OPTIMIZE|STARTUP|INSPECT)|NODE_TEST_CONTEXT|TOX_(OVERRIDE|SKIP_ENV)|UPDATE_SNAPSHOTS?|SPEC_OPTS"
    r"|M(AKE)?FLAGS|GNUMAKEFLAGS|MAKE(FILES|LEVEL)|BASH_ENV|ENV|SHELLOPTS|BASH_FUNC_.*|LD_PRELOAD"
    r"|NPM_CONFIG_(SCRIPT_SHELL|IGNORE_SCRIPTS|IF_PRESENT|NODE_OPTIONS)|CARGO_TARGET_\w+_RUNNER|INSTA_\w+"
)
# These mix ordinary settings with steering ones, so they are sifted word by word.
_HARMLESS_WORDS = {
    "NODE_OPTIONS": re.compile(r"--(max[-_]|use-|no-|openssl-|dns-|enable-|experimental-vm-modules)\S*"),
    "GOFLAGS": re.compile(r"--?(mod|modcacherw|tags|buildvcs|trimpath|race|p)(=\S*)?"),
}
_ESSENTIAL = ("PATH", "PATHEXT", "SYSTEMROOT", "WINDIR", "COMSPEC")


def visible_variables(inherited: Mapping[str, str], policy: Policy) -> dict[str, str]:
    """What the operator names is passed as it is. With no closed list, so is whatever is ordinary."""
    named = [*_ESSENTIAL, *(policy.allowed_environment or ()), *policy.extra_environment]
    visible = {} if policy.allowed_environment is not None else _ordinary(inherited)
    visible.update({name: value for name, value in inherited.items() if _is_named(name, named)})
    return visible


def credentials_in(variables: Mapping[str, str]) -> list[str]:
    """Values to mask in a command's output, since a scanner knows only secrets of a familiar shape."""
    whole = [value for name, value in variables.items() if _CREDENTIAL_NAME.search(name)]
    passwords = [found for value in variables.values() for found in _PASSWORD_IN_URL.findall(value)]
    return [value for value in (*whole, *passwords) if len(value) >= 8]


def _ordinary(inherited: Mapping[str, str]) -> dict[str, str]:
    ordinary = {}
    for name, value in inherited.items():
        if harmless := _HARMLESS_WORDS.get(name):
            ordinary[name] = " ".join(filter(harmless.fullmatch, value.split()))
        elif not _STEERING.fullmatch(name.upper()) and not _is_credential(name, value):
            ordinary[name] = value
    return ordinary


def _is_credential(name: str, value: str) -> bool:
    if _CREDENTIAL_NAME.search(name):
        return True
    return bool(_PASSWORD_IN_URL.search(value)) and not _MIRROR_NAME.search(name)


def _is_named(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) if "*" in pattern else name == pattern for pattern in patterns)
