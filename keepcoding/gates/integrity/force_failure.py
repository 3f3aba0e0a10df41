"""Can these tests still fail? Make them, away from the work tree, and see whether the runner notices."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from keepcoding.ecosystems.commands import recognise, unwrapped
from keepcoding.ecosystems.definitions import own_name
from keepcoding.ecosystems.paths import family_of, is_test_file
from keepcoding.ecosystems.reports import Result
from keepcoding.gates.integrity.sabotage import (
    each_macro_test_failing,
    each_test_failing,
    failing_at_the_end,
    failing_on_exit,
    uses_a_framework,
)
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import Entry
from keepcoding.git.snapshots import edit_tree
from keepcoding.git.tree import Tree

GATE = "test-integrity"
_PROGRESS = "Checking that the tests can still fail"
_VENDORED = re.compile(r"(^|/)(third[_-]?party|3rdparty|vendor|extern(al)?|deps|subprojects)/")
_MAX_PROGRAMS = 8  # each costs a build and a run


def survivors(runs: SuiteRuns, files: Tree, made: Sequence[SuiteRun], tests: Collection[str]) -> list[Result]:
    """Of the tests in these files that passed in `made`, those that pass even when they are made to fail."""
    failing = {path: each_test_failing(path, text) for path, text in files.texts(tests).items()}

    def passing(run: SuiteRun) -> list[Result]:
        results = run.report.passed if run.report else []
        return [
            each for each in results if each.file in failing and own_name(each) in failing[each.file].names
        ]

    commands = [run.command.text for run in made if passing(run)]
    if not commands:
        return []
    runs.context.report(_PROGRESS)
    tree = _with_texts(files, {path: each.text for path, each in failing.items() if each.names})
    return [result for run in runs.elsewhere(tree, commands, GATE) for result in passing(run)]


def tests_are_programs(run: SuiteRun) -> bool:
    """Then each is judged by its exit code alone."""
    return run.command.runs_tests and not (run.report and any(each.file for each in run.report.results))


def surviving_programs(runs: SuiteRuns, files: Tree, run: SuiteRun) -> list[Result] | None:
    """The same for a command whose tests are programs. None where we cannot make them fail."""
    scripts = {script.file for script in run.command.scripts}
    own = (path for path in files.entries if is_test_file(path) and not _VENDORED.search(path))
    tests = files.texts(dict.fromkeys([*own, *scripts.intersection(files.entries)]))
    failing, names = _programs_failing(tests)
    started = _stems_started(run, runs)
    groups = [[path] for path in failing if PurePosixPath(path).stem in started]
    # A build that finds its tests by a wildcard names none of them.
    groups = groups or [[path for path in failing if family_of(path) == "c"]]
    if not groups[0] or len(groups) > _MAX_PROGRAMS:
        return None
    runs.context.report(_PROGRESS)
    found = []
    for group in groups:
        tree = _with_texts(files, {path: failing[path] for path in group})
        (now,) = runs.elsewhere(tree, [run.command.text], GATE)
        if now.run.succeeded:
            found += [Result(path, "", "passed") for path in group]
        elif now.report:
            found += [test for test in now.report.passed if test.name in names and len(groups) == 1]
        elif run.report:  # they did not build, which shows nothing
            return None
    return found


def _programs_failing(tests: Mapping[str, str]) -> tuple[dict[str, str], set[str]]:
    """Their new texts, each by the surest way that suits it; and the tests that now fail by name."""
    sources = {path: text for path, text in tests.items() if family_of(path) == "c"}
    by_macro = {path: made for path, text in sources.items() if (made := each_macro_test_failing(text)).names}
    # A framework's `main` must go on working: a build may run it to list the tests.
    plain = {path: text for path, text in tests.items() if not (by_macro and uses_a_framework(text))}
    failing = {path: text for path, old in plain.items() if (text := failing_at_the_end(path, old))}
    failing |= {path: made.text for path, made in by_macro.items()}
    if failing.keys().isdisjoint(sources):
        failing |= {path: failing_on_exit(text) for path, text in sources.items()}
    return failing, {name for made in by_macro.values() for name in made.names}


def _stems_started(run: SuiteRun, runs: SuiteRuns) -> set[str]:
    """Of the programs that the command ran before the phase, or runs now."""
    if launch := run.command.launch:  # ctest
        lists = runs.old.texts(path for path in runs.old.entries if path.endswith("CMakeLists.txt"))
        lines = [line for text in lists.values() for line in text.split("\n") if "add_test" in line]
        return set() if launch.is_narrowed else {word.strip("()") for line in lines for word in line.split()}
    scripts = [*recognise(run.command.text, runs.old).scripts, *run.command.scripts]
    commands = [run.command.text.split(), *(each.words for script in scripts for each in script.commands())]
    interpreted = [script.file for script in scripts if family_of(script.file)]
    started = [word for words in commands for word in unwrapped(words)[:2]]
    return {PurePosixPath(path).stem for path in [*interpreted, *started]}


def _with_texts(files: Tree, texts: Mapping[str, str]) -> str:
    blobs = {path: files.repo.write_blob(text.encode()) for path, text in texts.items()}
    entries = {path: Entry(files.entries[path].mode, oid) for path, oid in blobs.items()}
    return edit_tree(files.repo, files.tree, entries)
