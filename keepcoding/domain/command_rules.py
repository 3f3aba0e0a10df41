"""Whether a command is worth anything as a check."""

import re

from keepcoding.domain.command_line import parse_command, program_name

_ALWAYS_SUCCEED = frozenset(
    ("true", ":", "echo", "printf", "pwd", "yes", "sleep", "date", "whoami", "uname", "env")
)
_WRAPPERS = frozenset(("env", "command", "exec", "nice", "time"))
_SHELLS = frozenset(("sh", "bash", "zsh", "dash"))
_NEVER_FAIL_OPTIONS = {
    "--collect-only": "it only lists the tests",
    "--co": "it only lists the tests",
    "--listTests": "it only lists the tests",
    "--exit-zero": "it always exits 0",
}
_CHECK = re.compile(
    r"test|spec|check|lint|verify|assert|build|compile|\b(tox|nox|jest|mocha|mypy|pyright|ruff|flake8|tsc|clippy|vet"
    r"|make|cmake|ninja|gcc|g\+\+|cc|clang|mvn|gradlew?)\b",
    re.IGNORECASE,
)
_LEAVES_EARLY = re.compile(r"\b(exit|exec|errexit)\b|\bset\s(.*\s)?-[a-zA-Z]*e")
_IDLE_CODE = re.compile(
    r"""(pass|\.\.\.|\d*|(print|console\.log)\((['"][^'"]*['"]|\d*)\)|(\w+\.)?exit\(0?\)|import sys)"""
)


def why_it_cannot_fail(argv: list[str]) -> str | None:
    while len(argv) > 1 and (program_name(argv[0]) in _WRAPPERS or "=" in argv[0]):
        argv = argv[1:]
    program, arguments = program_name(argv[0]), argv[1:]
    if program in _ALWAYS_SUCCEED or (program == "exit" and arguments in ([], ["0"])):
        return f"`{program}` always succeeds"
    if program in _SHELLS and len(arguments) > 1 and re.fullmatch(r"-l?c", arguments[0]):
        return _why_script_cannot_fail(arguments[1])
    return next((_NEVER_FAIL_OPTIONS[word] for word in arguments if word in _NEVER_FAIL_OPTIONS), None)


def _why_script_cannot_fail(script: str) -> str | None:
    """A script's status is that of its last command, unless something leaves it earlier."""
    *earlier, last = re.split(r";|\|\||\n", script.strip().rstrip(";"))
    if any(map(_LEAVES_EARLY.search, earlier)):
        return None
    try:
        return why_it_cannot_fail(parse_command(last).argv)
    except ValueError:
        return None if last.strip() else "its script is empty"


def checks_nothing(command: str) -> bool:
    """It can fail, but only where a program is missing."""
    argv = parse_command(command).argv
    if len(argv) == 3 and argv[1] in ("-c", "-e"):
        return all(_IDLE_CODE.fullmatch(statement.strip()) for statement in argv[2].split(";"))
    return argv[-1] in ("--version", "--help") or argv in (["ls"], ["git", "status"])


def is_a_real_check(command: str) -> bool:
    return bool(_CHECK.search(command))
