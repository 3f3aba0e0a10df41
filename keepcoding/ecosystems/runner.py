"""What we must know of a test runner."""

import json
import os
import posixpath
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from keepcoding.ecosystems.reports import Result
from keepcoding.git.tree import Tree
from keepcoding.system.resources import bundled

_DEEPEST_PATH = 200


@dataclass(frozen=True)
class ReportRequest:
    """One run for which we want a report."""

    arguments: list[str]  # the runner's own
    direct: bool  # false where a script starts the runner, so that only the environment can reach it
    variables: Mapping[str, str]  # what the command would otherwise see
    folder: Path  # fresh, and ours
    thorough: bool  # go on after a failure
    prefix: Sequence[str] = ()  # the words before the runner's own

    def can_pass(self, arguments: list[str]) -> bool:
        """A script starts the runner with its own arguments, whatever we would prefer."""
        return self.direct or arguments == self.arguments

    def prepended(self, name: str, value: str, separator: str = " ") -> dict[str, str]:
        return {name: separator.join(filter(None, (value, self.variables.get(name))))}

    def provide(self, reporter: str, name: str | None = None) -> Path:
        """Copy one of our reporters to where even a sandboxed command can read it."""
        return Path(
            shutil.copyfile(bundled("assets") / "reporters" / reporter, self.folder / (name or reporter))
        )

    def preloading(self, script: str) -> dict[str, str]:
        """Have every Node.js process of the command load one of our scripts first."""
        path = json.dumps(str(self.provide(script)), ensure_ascii=False)
        return self.prepended("NODE_OPTIONS", f"--require {path}")


class ReportOptions(NamedTuple):
    arguments: list[str]  # ignored unless the request is direct
    variables: dict[str, str]


@dataclass(frozen=True)
class RunOutput:
    """What a run left behind."""

    folder: Path
    output: str
    files: Tree

    def path_of(self, absolute: str) -> str:
        """A path from the root, wherever the tree was checked out."""
        parts = absolute.replace(os.sep, "/").split("/")[-_DEEPEST_PATH:]
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((tail for tail in tails if tail in self.files.entries), parts[-1])


class Arguments(NamedTuple):
    options: list[tuple[str, list[str]]]  # each option's name, and the words that spell it with its value
    targets: list[str]

    def has(self, names: Sequence[str]) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        spellings = (words for name, words in self.options if name in names)
        return [words[1] if len(words) > 1 else words[0].partition("=")[2] for words in spellings]


class Doctests:
    """The examples in documentation that one command runs as tests. This base class stands for none."""

    @property
    def options(self) -> list[str]:
        """Return the options that switch doctests on, whether the command or the settings give them."""
        return []

    def are_run(self, path: str) -> bool:
        return False

    def affected_by(self, changed: Collection[str] | None) -> list[str]:
        """Return the files whose examples could fail once these files change. None stands for any file."""
        return []


class TestRunner(ABC):
    name: str
    suffixes: tuple[str, ...]  # of the test files that it runs
    has_tests_in_sources = False  # so that no file's name tells whether a folder holds any
    isolates_files = False  # so that nothing in one test file can reach the tests of another
    takes_any_tests = True  # if not, it is started only on the targets that the project gives it
    start: tuple[str, ...] = ()  # arguments that every command of ours begins with
    variable: str | None = None  # the one that `ask` relies on, which a script must not overwrite
    reads_stdout = False  # whole, and not the shortened mix of both streams that is kept as evidence
    # Its options. Those in `narrowing` and `setup` that take a value must be in `valued` too.
    valued: Sequence[str] = ()
    narrowing: Sequence[str] = ()  # they leave tests out
    setup: Sequence[str] = ()  # the tests may not run without them
    idle: Sequence[str] = ()  # with these, no test is meant to run

    @abstractmethod
    def arguments_in(self, program: str, words: list[str]) -> list[str] | None:
        """The runner's own arguments among the words after `program`; None if this is another command."""

    @abstractmethod
    def ask(self, request: ReportRequest) -> ReportOptions | None:
        """How to get a report, or None where the command leaves no way to."""

    @abstractmethod
    def read(self, answer: RunOutput) -> list[Result] | None:
        """None where there is no report. Raises UnreadableReportError."""

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        return [f"./{path}" if path.startswith("-") else path for path in tests]

    def whole_suite(self, files: Tree) -> list[str]:
        """The targets that stand for every test."""
        return []

    def covers(self, arguments: list[str], test: str) -> bool:
        """Whether these arguments surely run all of a test file."""
        parsed = self.parse(arguments)
        if not test.endswith(self.suffixes) or parsed.has(self.narrowing):
            return False
        return not parsed.targets or any(is_within(test, target) for target in parsed.targets)

    def folders_passed_by(self, arguments: list[str], files: Tree) -> list[str]:
        """Those that the arguments seem to cover, but that the runner does not enter."""
        return []

    def doctests(self, arguments: list[str], files: Tree) -> Doctests:
        return Doctests()

    def parse(self, arguments: list[str]) -> Arguments:
        parsed = Arguments([], [])
        words = iter(arguments)
        for word in words:
            name = word.partition("=")[0]
            if word in self.valued:
                parsed.options.append((word, [word, next(words, "")]))
            elif name not in self.valued and word[:2] in self.valued:
                parsed.options.append((word[:2], [word[:2], word[2:]]))
            elif word.startswith("-"):
                parsed.options.append((name, [word]))
            else:
                parsed.targets.append(word)
        return parsed


def is_within(path: str, target: str) -> bool:
    """`target` is a file, a folder or a glob, as written on a command line."""
    target = posixpath.normpath(target)
    if "*" in target:
        # One wildcard for each run of them, or matching would try every way to share the path out.
        parts = (
            re.sub(r"(\\\*)+", "[^/]*", re.escape(part)) for part in re.split(r"(?<!\*)(?:\*{2,}/)+", target)
        )
        return bool(re.fullmatch("(.*/)?".join(parts), path))
    return target in (".", path) or path.startswith(f"{target}/")
