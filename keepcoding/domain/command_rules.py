"""Find the commands that are useless as checks, because they cannot fail or check nothing."""

import re

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.launchers import MAX_LAUNCHERS, launched_by
from keepcoding.domain.shell import SHELLS, program_name, split

_ALWAYS_SUCCEED = frozenset(
    ("true", ":", "echo", "printf", "pwd", "yes", "sleep", "date", "whoami", "uname", "env")
)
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
_EXITS_EARLY = re.compile(r"\b(exit|exec|errexit)\b|\bset\s(.*\s)?-[a-zA-Z]*e")
_TRIVIAL_CODE = re.compile(
    r"""(pass|\.\.\.|\d*|(print|console\.log)\((['"][^'"]*['"]|\d*)\)|(\w+\.)?exit\(0?\)|import sys)"""
)


def why_it_cannot_fail(argv: list[str]) -> str | None:
    for _ in range(MAX_LAUNCHERS):
        # `timeout` fails by itself if its command takes too long.
        if program_name(argv[0]) == "timeout" or not (launched := launched_by(argv)):
            break
        argv = launched
    program, arguments = program_name(argv[0]), argv[1:]
    if program in _ALWAYS_SUCCEED or (program == "exit" and arguments in ([], ["0"])):
        return f"`{program}` always succeeds"
    if program in SHELLS and len(arguments) > 1 and re.fullmatch(r"-l?c", arguments[0]):
        return _why_script_cannot_fail(arguments[1])
    return next((_NEVER_FAIL_OPTIONS[word] for word in arguments if word in _NEVER_FAIL_OPTIONS), None)


def _why_script_cannot_fail(script: str) -> str | None:
    """A script's exit status is that of its last command, unless it exits earlier."""
    commands = [command for command in split(script) if not command.is_substituted]
    if not commands:
        return "its script is empty"
    *earlier, last = commands
    if any(_EXITS_EARLY.search(" ".join(command.words)) for command in earlier):
        return None
    may_not_decide = last.after == "&&" or last.piped_from or last.subshell
    # A redirection or an expansion can fail too.
    if may_not_decide or last.outputs or re.search("[$`]", "".join(last.words)):
        return None
    return why_it_cannot_fail(last.words)


def checks_nothing(command: str) -> bool:
    """Return whether the command can fail only because its program is missing."""
    argv = parse_command(command).argv
    if len(argv) == 3 and argv[1] in ("-c", "-e"):
        return all(_TRIVIAL_CODE.fullmatch(statement.strip()) for statement in argv[2].split(";"))
    return argv[-1] in ("--version", "--help") or argv in (["ls"], ["git", "status"])


def is_a_real_check(command: str) -> bool:
    return bool(_CHECK.search(command))
