"""The interface that each ecosystem implements."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from keepcoding.domain.paths import enclosing_test_folder, folder_of, is_sample
from keepcoding.ecosystems.scripts import Script

if TYPE_CHECKING:
    from keepcoding.ecosystems.runner import TestRunner
    from keepcoding.git.tree import Tree


class PathRules(NamedTuple):
    """What a file's path says about it. The patterns are regular expressions, and an empty one never matches."""

    languages: Mapping[str, str] = {}  # the suffixes of each language that the semantic graph parses
    other_suffixes: str = ""  # those of source files that it does not parse
    is_test: Callable[[str], object] = lambda path: False  # whether a runner would collect this source file
    test_code: str = ""  # tests and their helpers, where the path cannot tell one from the other
    trusts_test_names: bool = False  # Product code is never named like a test, or we could not tell anyway.
    test_support: str = ""  # helpers of the tests that may lie outside their folder
    runner_settings: str = ""  # files that can change which tests run, or how they are judged
    build_settings: str = ""  # files that can do that too, but that the code may need to change
    shadowing: str = ""  # new files that a runner would load in place of one of its own modules
    configuration: str = ""  # source files that a tool loads, though nothing imports them
    manifests: str = ""  # the names of the files that mark the folder of a sub-project
    lock_files: Mapping[str, str] = {}  # the names of the lock files that go with each manifest


class CommandRules(NamedTuple):
    """What a command's first words say about it. Each pattern must match whole words from the program's name on."""

    interpreters: str = ""  # programs that run the source file that they are given
    interpreter_options: str = ""  # their options that take a value, separated by spaces
    tests: str = ""  # test runners whose reports we cannot read
    builds: str = ""
    linters: str = ""
    wrappers: str = ""  # shell scripts that a project keeps in place of a runner, and that we need not read


# For a language with braces, in which no code can assign to a part of the test runner.
BRACE_HINTS = {"stub_functions": r"\{\s*(\}|/[/*])|(?i:implemented|todo)", "runner_patches": "(?!)"}


class SourceRules(NamedTuple):
    """What the gates must know about a language's source files before they ask its editor."""

    editor: str = ""  # the `SourceEditor` class
    # Starting a parser is slow. An editor method that is listed here finds nothing unless the text matches its pattern.
    hints: Mapping[str, str] = {}
    maybe_comment: str = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"  # Matches every comment, and may match more.
    has_inline_tests: bool = False  # Tests lie in the same file as the code that they test.
    builds_test_programs: bool = False  # Test files are compiled into programs, which a build file lists.
    runners_may_isolate: bool = False  # Side effects matter only if the runner uses one process.
    example_marker: str = ""  # Every file with doctests holds this text.
    has_examples_in_pages: bool = False  # Its doctests may also be in prose files.
    always_runs_examples: bool = False  # Its runner runs doctests without being asked.
    shared_settings: Mapping[str, str] = {}  # the test runner's keys in each file that other tools use too
    generated_folders: str = ""  # The graph leaves these out unless Git tracks them.
    load_errors: str = ""  # the pattern of output which says that the tests could not be built or imported
    library_frames: str = ""  # the pattern of a stack frame that lies in a library or the runtime
    example_library: str = ""  # A test that names this library may run the doctests of other files.
    # New code that matches one of these patterns is not refused, but the tests are run again and made to fail.
    runner_words: str = ""  # names by which code can reach a test runner
    exit_words: str = ""  # ways to end a program with success, or to switch off its assertions


class CheckoutNeeds(NamedTuple):
    """What will run in a new checkout, and what the work tree has that the checkout may lack."""

    commands: str  # the commands, joined by spaces
    scripts: str  # the same, followed by the text of their scripts
    configured: Sequence[str]  # the work tree's build folders
    copied: Collection[str]  # the ignored files that the checkout gets


class SubProject(NamedTuple):
    folder: str
    home: str  # the folder from which its tests are run: its own, or the root of its workspace
    name: str = ""
    needs: tuple[str, ...] = ()  # the names of the packages that it depends on
    build: str = ""  # the command that makes the untracked files which other packages import


def folders_with(files: Tree, manifests: str) -> list[str]:
    """Return the folders that hold a file with such a name, except those of samples and dependencies."""
    pattern = re.compile(manifests)
    named = {path for name in filter(pattern.fullmatch, files.by_name) for path in files.by_name[name]}
    return list(dict.fromkeys(folder_of(path) for path in sorted(named) if not is_sample(path)))


class Ecosystem:
    """One language with its tools. This base class knows nothing, so a subclass can start small.

    All the subclasses are imported together, so they name their larger parts as "module.Class" within
    their own folder, and each part is imported on first use.
    """

    name = "unknown"
    paths = PathRules()
    commands = CommandRules()
    runner_table: Mapping[str, str] = {}  # each runner's class, by the names of the programs that start it
    syntaxes: Mapping[str, str] = {}  # the `Syntax` class of each language in `paths.languages`
    resolver: str = ""  # the `Resolver` class of those languages
    functions: str = ""  # the `FunctionReader` class, which writes knock-outs
    without_functions: tuple[str, ...] = ()  # the languages that this reader cannot read
    tracer: str = ""  # the class that records which functions each test file executes
    checks: str = ""  # the `CheckRules` of its linters, type checkers and coverage tools
    source = SourceRules()

    def __init__(self) -> None:
        self._parts: dict[str, Any] = {}

    @property
    def runners(self) -> list[TestRunner]:
        return [self.load(part) for part in self.runner_table.values()]

    def runner_for(self, program: str) -> TestRunner | None:
        parts = (part for programs, part in self.runner_table.items() if program in programs.split())
        return next(map(self.load, parts), None)

    def projects(self, files: Tree) -> list[SubProject]:
        """Return the sub-projects. A folder of tests may list its own requirements, and still is none."""
        folders = folders_with(files, self.paths.manifests) if self.paths.manifests else []
        return [SubProject(each, each) for each in folders if enclosing_test_folder(f"{each}/") != f"{each}/"]

    def is_test_in(self, files: Tree, path: str) -> bool:
        """Whether a project's settings or the file's content mark it as a test, though `paths.is_test` does not."""
        return False

    def leaves_tests_alone(self, path: str, old: str, new: str) -> bool:
        """Whether an edit to one of `paths.build_settings` cannot change how tests run, like a new library."""
        return False

    def launched_by(self, program: str, words: list[str]) -> list[str] | None:
        """Return the command that this one starts, where the table in `domain.launchers` cannot tell."""
        return None

    def script_of(self, program: str, words: list[str], folder: str, files: Tree) -> Script | None:
        """Return the package script or build target that a command runs from `folder`."""
        return None

    def runner_in_script(self, words: list[str], path: str, text: str) -> list[str] | None:
        """Return the equivalent runner command, if `words` run a source file that starts a runner by itself."""
        return None

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        """Guess the command that runs all tests of a sub-project's `files`. `tests` are some of its test files."""
        return None

    def build_command(self, files: Tree) -> str | None:
        """Guess the command that builds the project, for when its build output is out of date."""
        return None

    def setup_commands(self, files: Tree, needs: CheckoutNeeds) -> list[str]:
        """Return the commands that configure a new checkout as the work tree was configured."""
        return []

    def locate_test(self, word: str, files: Tree) -> tuple[str, list[str]] | None:
        """Return the path, and the names within it, that an argument selects in this ecosystem's own notation."""
        return None

    def declared_tests(self, program: str, files: Tree) -> set[str]:
        """Return the tests that the build files declare, if `program` selects tests by those names."""
        return set()

    def load(self, part: str) -> Any:
        """Return the one instance of a class that is named as "module.Class" within this folder."""
        if part not in self._parts:
            self._parts[part] = self.load_class(part)()
        return self._parts[part]

    def load_class(self, part: str) -> Any:
        module, _, name = part.rpartition(".")
        return getattr(import_module(f"{type(self).__module__}.{module}"), name)
