"""What a command is for, and which runner it comes down to."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from keepcoding.domain.command_line import parse_command, program_name
from keepcoding.gates.suites.runners.interface import KnownRunner
from keepcoding.gates.suites.runners.known import KNOWN_RUNNERS
from keepcoding.gates.suites.runners.unittest import Unittest
from keepcoding.gates.suites.scripts import PACKAGE_MANAGERS, Script, script_of
from keepcoding.gates.suites.tree_files import TreeFiles

_MOST_SCRIPTS = 20
_SETTING = re.compile(r"[A-Za-z_]\w*=")
_LAUNCHER = re.compile(
    r"(uv|poetry|pdm|pipenv|hatch|rye|pixi|pipx|coverage) (-\S+ )*run|(npm|pnpm|yarn) (exec|dlx)"
    r"|npx|pnpx|bunx|uvx|env|exec|time|nice|timeout \S+|cross-env|c8|nyc|xvfb-run"
)
_LAUNCHER_OPTIONS_WITH_VALUE = (
    *("--with", "--with-requirements", "--group", "--extra", "--package", "--python", "--project"),
    *("--source", "--rcfile", "--include", "--omit", "--reporter", "-W", "-X"),
)
_INTERPRETERS = ("python", "node", "tsx", "ts-node", "deno", "ruby", "perl", "php", "lua")
_ABOUT_TESTS = re.compile(r"test|spec(?!i)|check|verif|accept|smoke|e2e|\bci\b", re.IGNORECASE)
_ABOUT_STYLE = re.compile(r"lint|format|fmt|style|type|install|clean|deploy|publish", re.IGNORECASE)
_OTHER_RUNNERS = (
    "mocha",
    "ava",
    "tap",
    "jasmine",
    "bats",
    "rspec",
    "phpunit",
    "prove",
    "tox",
    "nox",
    "nose2",
)
_NOT_RUNNERS = (
    "git",
    "grep",
    "rg",
    "ls",
    "cat",
    "find",
    "diff",
    "ruff",
    "black",
    "mypy",
    "eslint",
    "prettier",
)
_BUILD_TOOL = re.compile(r"(cc|c\+\+|gcc|g\+\+|clang(\+\+)?)(-\d+)?|cmake|ninja|meson|tsc|rustc|javac|mkdir")


class Launch(NamedTuple):
    """The words that start a known runner, wherever they are written."""

    runner: KnownRunner
    settings: dict[str, str]
    prefix: list[str]  # up to the runner's own arguments, such as `uv run pytest`
    arguments: list[str]
    folder: str = ""


@dataclass
class SuiteCommand:
    text: str
    launch: Launch | None = None
    scripts: list[Script] = field(default_factory=list)  # those that it runs, outermost first
    runs_tests: bool = False
    prepares: bool = False  # it builds or generates what a later command needs

    @property
    def runner(self) -> KnownRunner | None:
        return self.launch.runner if self.launch else None

    @property
    def direct(self) -> bool:
        return not self.scripts

    @property
    def defined(self) -> bool:
        return self.direct or self.scripts[0].text is not None

    @property
    def installs(self) -> bool:
        """Run in a temporary checkout, it would point the person's environment there."""
        return bool(re.search(r"\b(install|sync|ci|develop)\b", self.text)) and not self.runs_tests

    def covers(self, test: str) -> bool:
        if self.launch is None:
            return False
        folder = f"{self.launch.folder}/".lstrip("/")
        return test.startswith(folder) and self.launch.runner.covers(
            self.launch.arguments, test[len(folder) :]
        )


def recognise(text: str, files: TreeFiles) -> SuiteCommand:
    command = SuiteCommand(text)
    try:
        line = parse_command(text)
    except ValueError:
        return command  # the runner will refuse it, with the reason
    launches = list(_launches(line.argv, "", files, command.scripts))
    command.launch = launches[0] if launches else None
    if command.launch and command.direct:
        command.launch = command.launch._replace(settings={**line.settings, **command.launch.settings})
    words = _unwrapped(line.argv)
    program = program_name(words[0])
    if not command.scripts and not command.launch and (path := _interpreted_file(program, words)):
        command.scripts.append(
            Script(path, posixpath.basename(path), files.text(path) if files.holds(path) else None)
        )
        if re.search(r"^\s*unittest\.main\(", files.text(path), re.MULTILINE):
            command.launch = Launch(
                Unittest(), {}, [*line.argv[: line.argv.index(words[0]) + 1], "-m", "unittest"], [path]
            )
    names = " ".join(script.name for script in command.scripts)
    command.runs_tests = bool(command.launch) or _seems_to_test(program, words, names)
    builds = bool(command.scripts and not _ABOUT_STYLE.search(names)) or bool(_BUILD_TOOL.fullmatch(program))
    command.prepares = builds and not command.runs_tests
    return command


def written_out(settings: dict[str, str], words: list[str]) -> str:
    return " ".join(
        [*(f"{name}={shlex.quote(value)}" for name, value in settings.items()), shlex.join(words)]
    )


def _launches(words: list[str], folder: str, files: TreeFiles, scripts: list[Script]) -> Iterator[Launch]:
    own = _unwrapped(words)
    program = program_name(own[0])
    script = script_of(program, own, folder, files)
    if script is None and program in PACKAGE_MANAGERS and own[1:2] in (["jest"], ["vitest"]):
        own, program = own[1:], own[1]
    if script is None:
        yield from _launch(words, program, own[1:], folder)
    elif script not in scripts and len(scripts) < _MOST_SCRIPTS:
        scripts.append(script)
        folder = script.folder
        for inner in script.commands():
            if inner[0] == "cd" and len(inner) > 1 and "$" not in inner[1]:
                folder = posixpath.normpath(posixpath.join(folder, inner[1])).strip(".")
            yield from _launches(inner, folder, files, scripts)


def _launch(words: list[str], program: str, rest: list[str], folder: str) -> Iterator[Launch]:
    for runner in KNOWN_RUNNERS:
        arguments = runner.arguments_in(program, rest)
        if arguments is not None and not runner.parse(arguments).has(runner.idle):
            prefix = words[: len(words) - len(arguments)]
            settings = dict(word.split("=", 1) for word in prefix if _SETTING.match(word))
            while _SETTING.match(prefix[0]):
                prefix = prefix[1:]
            yield Launch(runner, settings, prefix, arguments, folder)


def _unwrapped(words: list[str]) -> list[str]:
    """`uv run --frozen python -m pytest -q` is `pytest -q`."""
    program = program_name(words[0])
    rest: list[str] = []
    if _SETTING.match(words[0]):
        rest = words[1:]
    elif program in ("python", "$(python)", "$python") and "-m" in words:
        options = words[1 : words.index("-m")]
        rest = [] if _without_options(options) else words[words.index("-m") + 1 :]
    elif program == "node" and (script := _without_options(words[1:])):
        name = posixpath.basename(script[0]).partition(".")[0]
        rest = [name, *script[1:]] if "node_modules" in script[0] and name in ("jest", "vitest") else []
    else:
        for count in range(min(len(words), 5), 0, -1):
            if _LAUNCHER.fullmatch(" ".join([program, *words[1:count]])):
                rest = _without_options(words[count:])
                break
    return _unwrapped(rest) if rest else words


def _without_options(words: list[str]) -> list[str]:
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in _LAUNCHER_OPTIONS_WITH_VALUE else words[1:]
    return words


def _interpreted_file(program: str, words: list[str]) -> str | None:
    if program not in _INTERPRETERS:
        return posixpath.normpath(words[0]) if re.search(r"/.*\.(py|[cm]?js|rb|pl)$", words[0]) else None
    script = _without_options(words[1:])
    return posixpath.normpath(script[0]) if script and re.fullmatch(r"[\w./-]+\.\w+", script[0]) else None


def _seems_to_test(program: str, words: list[str], script_names: str) -> bool:
    """For a runner that we do not know. A linter must not count: it may well dislike the tests as they stood."""
    if script_names:
        named = _ABOUT_TESTS.search(script_names) or re.search(r"(^|/)tests?/", " ".join(words[:2]))
        return bool(named) and not _ABOUT_STYLE.search(script_names)
    if "/" in words[0]:
        return bool(_ABOUT_TESTS.search(words[0]))
    if program == "cmake":
        return words[-2:] in (["--target", "test"], ["--target", "check"])
    return program in _OTHER_RUNNERS or (program not in _NOT_RUNNERS and words[1:2] in (["test"], ["verify"]))
