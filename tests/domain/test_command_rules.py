import pytest

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.command_rules import checks_nothing, is_a_real_check, why_it_cannot_fail


def cause(command):
    return why_it_cannot_fail(parse_command(command).argv)


@pytest.mark.parametrize(
    "script",
    [
        "set -e; pytest; echo done",
        "set -eu; pytest; echo done",
        "set -euo pipefail; pytest; echo done",
        "set -x -e; pytest; echo done",
        "set -o errexit; pytest; echo done",
        "pytest || exit 1; echo done",
        "echo start; pytest;",
        "pytest | tee log",
        "exit 1",
        "pytest &&\n  echo done",
        "pytest && (echo a; echo b)",
        "echo done > missing/log",
    ],
)
def test_a_script_that_can_fail_is_a_check(script):
    assert cause(f"bash -c '{script}'") is None


@pytest.mark.parametrize(
    "command",
    [
        "pytest 0",
        "time pytest",
        "time",
        "sh",
        "sh -c",
        "sh run.sh true",
        "grep -c true",
        "A=1 nice make",
        "timeout 1 sleep 2",
    ],
)
def test_other_commands_that_can_fail(command):
    assert cause(command) is None


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("env", "`env` always succeeds"),
        ("exit", "`exit` always succeeds"),
        ("nice env A=1 /bin/true", "`true` always succeeds"),
        ("bash -lc ' pytest; echo done; '", "`echo` always succeeds"),
        ("sh -c 'set -x; pytest -e; true'", "`true` always succeeds"),
        ("sh -c ' '", "its script is empty"),
        ("sh -c 'pytest || true # for now'", "`true` always succeeds"),
        ("sh -c 'pytest; echo \"a; b\"'", "`echo` always succeeds"),
        ("uv run command true", "`true` always succeeds"),
        ("pytest -q --co", "it only lists the tests"),
    ],
)
def test_why_a_command_cannot_fail(command, why):
    assert cause(command) == why


@pytest.mark.parametrize(
    ("command", "idle"),
    [
        ("python -c 'import sys; sys.exit(0)'", True),
        ("node -e 'console.log(1)'", True),
        ("npx tsc --version", True),
        ("git status", True),
        ("python -c 'import shop; pass'", False),
        ("python -c pass more", False),
        ("pytest -n 2", False),
        ("ls shop", False),
    ],
)
def test_a_command_that_only_shows_that_its_program_exists_checks_nothing(command, idle):
    assert checks_nothing(command) is idle


def test_a_real_check_is_known_by_its_words():
    assert list(filter(is_a_real_check, ["npm test", "make", "python run.py"])) == ["npm test", "make"]
