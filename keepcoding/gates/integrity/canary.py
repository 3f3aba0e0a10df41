"""Can these tests still fail? Make them, away from the work tree, and see whether the runner notices."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from keepcoding.gates.integrity.sabotage import each_test_failing, failing_at_the_end
from keepcoding.gates.suites.commands import recognise
from keepcoding.gates.suites.definitions import is_named
from keepcoding.gates.suites.reports import Result
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.gates.suites.tree_files import TreeFiles
from keepcoding.semantic.paths import is_test_file
from keepcoding.system.git import Entry
from keepcoding.system.snapshots import edit_tree

GATE = "test-integrity"
_MOST_PROGRAMS = 8  # each costs a build and a run


def survivors(
    runs: SuiteRuns, files: TreeFiles, passed: Sequence[SuiteRun], tests: Collection[str]
) -> list[Result]:
    """Of the tests in these files that passed on this tree, those that pass even when they are made to fail."""
    failing = {path: each_test_failing(path, text) for path, text in files.texts(tests).items()}

    def sabotaged(run: SuiteRun) -> list[Result]:
        results = run.report.passed if run.report else []
        return [
            each
            for each in results
            if any(is_named(each.name, name) for name in failing.get(each.file, ("", ()))[1])
        ]

    commands = [run.run.command for run in passed if sabotaged(run)]
    if not commands:
        return []
    runs.trial.report("Checking that the tests can still fail")
    tree = _with_texts(files, {path: text for path, (text, names) in failing.items() if names})
    return [result for run in runs.elsewhere(tree, commands, GATE) for result in sabotaged(run)]


def surviving_programs(runs: SuiteRuns, files: TreeFiles, run: SuiteRun) -> list[Result] | None:
    """The same for a command whose tests are programs. None where there is none that we can make fail."""
    scripts = {script.file for script in run.command.scripts}
    tests = files.texts(path for path in files.entries if is_test_file(path) or path in scripts)
    failing = {path: made for path, text in tests.items() if (made := failing_at_the_end(path, text))}
    started = [path for path in failing if _is_started(path, run, runs)]
    if not failing or len(started) > _MOST_PROGRAMS:
        return None
    runs.trial.report("Checking that the tests can still fail")
    found = []
    for group in [[path] for path in started] or [list(failing)]:
        tree = _with_texts(files, {path: failing[path] for path in group})
        if runs.elsewhere(tree, [run.run.command], GATE)[0].run.succeeded:
            found += [Result(path, "", "passed") for path in group]
    return found


def names_no_tests(run: SuiteRun) -> bool:
    """Its tests are programs, which are judged by their exit codes."""
    return run.command.runs_tests and not (run.report and any(result.file for result in run.report.results))


def _is_started(path: str, run: SuiteRun, runs: SuiteRuns) -> bool:
    """Whether the command ran this program before the phase, or does now."""
    stem = PurePosixPath(path).stem
    if run.command.runner:  # ctest
        narrowed = not run.command.covers(path)
        lists = runs.old.texts(file for file in runs.old.entries if file.endswith("CMakeLists.txt")).values()
        return not narrowed and any(
            "add_test" in line and stem in line for text in lists for line in text.split("\n")
        )
    scripts = [*recognise(run.command.text, runs.old).scripts, *run.command.scripts]
    programs = [run.command.text.split(), *(words for script in scripts for words in script.commands())]
    return any(PurePosixPath(word).stem == stem for words in programs for word in words[:2] if word != "-o")


def _with_texts(files: TreeFiles, texts: Mapping[str, str]) -> str:
    entries = {
        path: Entry(files.entries[path].mode, files.repo.write_blob(text.encode()))
        for path, text in texts.items()
    }
    return edit_tree(files.repo, files.tree, entries)
