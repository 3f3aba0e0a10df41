"""Check that tests can still fail: rewrite them to fail in a temporary checkout, and see if the runner notices."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from keepcoding.domain.command_line import parse_command
from keepcoding.ecosystems.commands import recognise, unwrapped
from keepcoding.ecosystems.paths import family_of, is_test_file
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.ecosystems.reports import Result
from keepcoding.ecosystems.source import editor_for
from keepcoding.gates.integrity import GATE
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import Entry
from keepcoding.git.snapshots import edit_tree
from keepcoding.git.tree import Tree

_PROGRESS = "Checking that the tests can still fail"
_VENDORED = re.compile(r"(^|/)(third[_-]?party|3rdparty|vendor|extern(al)?|deps|subprojects)/")
_MAX_PROGRAMS = 8  # Each costs a build and a run.


def survivors(runs: SuiteRuns, files: Tree, made: Sequence[SuiteRun], tests: Collection[str]) -> list[Result]:
    """Return the tests of these files that passed in `made`, and still pass when they are made to fail."""
    passed = {result.file for run in made if run.report for result in run.report.passed}
    texts = files.texts(passed.intersection(tests))
    failing = {path: editor_for(path).fail_each_test(text) for path, text in texts.items()}

    def passing(run: SuiteRun) -> list[Result]:
        results = run.report.passed if run.report else []
        return [
            each for each in results if each.file in failing and each.own_name in failing[each.file].names
        ]

    commands = [run.command.text for run in made if passing(run)]
    if not commands:
        return []
    runs.context.report(_PROGRESS)
    tree = with_texts(files, {path: each.text for path, each in failing.items() if each.names})
    return [result for run in runs.in_checkout(tree, commands, GATE) for result in passing(run)]


def tests_are_programs(run: SuiteRun) -> bool:
    """Return whether the command runs test programs, each of which is judged only by its exit code."""
    return run.command.runs_tests and not (run.report and any(each.file for each in run.report.results))


def surviving_programs(runs: SuiteRuns, files: Tree, run: SuiteRun) -> list[Result] | None:
    """Return the test programs that still pass when they are made to fail, or None if we cannot make them fail."""
    scripts = {script.file for script in run.command.scripts}
    own = (path for path in files.entries if is_test_file(path) and not _VENDORED.search(path))
    tests = files.texts(dict.fromkeys([*own, *scripts.intersection(files.entries)]))
    failing, names = _programs_failing(tests)
    started = _stems_started(run, runs)
    groups = [[path] for path in failing if PurePosixPath(path).stem in started]
    # A build that finds its tests by a wildcard names none of them.
    groups = groups or [[path for path in failing if _is_compiled(path)]]
    if not groups[0] or len(groups) > _MAX_PROGRAMS:
        return None
    runs.context.report(_PROGRESS)
    found = []
    for group in groups:
        tree = with_texts(files, {path: failing[path] for path in group})
        (now,) = runs.in_checkout(tree, [run.command.text], GATE)
        if now.run.succeeded:
            found += [Result(path, "", "passed") for path in group]
        elif now.report:
            found += [test for test in now.report.passed if test.name in names and len(groups) == 1]
        elif run.report:  # They did not build, which shows nothing.
            return None
    return found


def _programs_failing(tests: Mapping[str, str]) -> tuple[dict[str, str], set[str]]:
    """Return the files rewritten to fail, each in the surest way, and the names of the tests that now fail."""
    compiled = {path: text for path, text in tests.items() if _is_compiled(path)}
    named = {
        path: made for path, text in compiled.items() if (made := editor_for(path).fail_each_test(text)).names
    }
    # A framework's entry point must keep working, because a build may run it to list the tests.
    plain = {
        path: text
        for path, text in tests.items()
        if not (named and editor_for(path).uses_test_framework(text))
    }
    failing = {path: text for path, old in plain.items() if (text := editor_for(path).fail_program(old))}
    failing |= {path: made.text for path, made in named.items()}
    if failing.keys().isdisjoint(compiled):
        failing |= {
            path: text for path, old in compiled.items() if (text := editor_for(path).fail_on_exit(old))
        }
    return failing, {name for made in named.values() for name in made.names}


def _is_compiled(path: str) -> bool:
    return ecosystem_of(path).source.builds_test_programs


def _stems_started(run: SuiteRun, runs: SuiteRuns) -> set[str]:
    """Return the names, without suffixes, of the programs that the command ran before the phase or runs now."""
    if launch := run.command.launch:
        return set() if launch.is_narrowed else launch.runner.programs_started(runs.old)
    scripts = [*recognise(run.command.text, runs.old).scripts, *run.command.scripts]
    commands = [
        parse_command(run.command.text).argv,
        *(each.words for script in scripts for each in script.commands()),
    ]
    interpreted = [script.file for script in scripts if family_of(script.file)]
    started = [word for words in commands for word in unwrapped(words)[:2]]
    return {PurePosixPath(path).stem for path in [*interpreted, *started]}


def with_texts(files: Tree, texts: Mapping[str, str]) -> str:
    blobs = {path: files.repo.write_blob(text.encode()) for path, text in texts.items()}
    entries = {path: Entry(files.entries[path].mode, oid) for path, oid in blobs.items()}
    return edit_tree(files.repo, files.tree, entries)
