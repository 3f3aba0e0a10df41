"""Tell that a suite's skipped tests did not run at `start` either, without running the suite there."""

from contextlib import suppress

from keepcoding.domain.command_line import format_command
from keepcoding.domain.paths import relative_to
from keepcoding.ecosystems.reports import Report, Result
from keepcoding.ecosystems.source import UnreadableSourceError, editor_for
from keepcoding.gates.integrity import GATE
from keepcoding.gates.own_files import code_tree_ids
from keepcoding.gates.suites.baseline_cache import AtStart, BaselineCache
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.gates.suites.suite_runs import SuiteRuns

_MAX_TESTS_READ = 20
_MAX_FILES_NAMED = 100


def remember(runs: SuiteRuns) -> None:
    """Keep the candidate's skips for the next phase, which starts on this code."""
    skipped: dict[str, list[Result]] = {}
    for run in (each for each in runs.finished.values() if each.report and each.report.skipped):
        skipped.setdefault(_manner_of(run), []).extend(run.report.skipped if run.report else ())
    for manner, tests in skipped.items():
        _skips_of(runs, runs.context.candidate.code_tree, manner).store(AtStart(True, Report(tests)))


def are_all_old(run: SuiteRun, runs: SuiteRuns) -> bool:
    """Return whether none of the skipped tests ran at `start`. If nothing else tells, only their files are run."""
    assert run.report
    tree = code_tree_ids(runs.context.repo, [runs.old.tree])[runs.old.tree]
    new_files = {path for path, old, _ in runs.context.candidate.changes if old is None}
    tests = [test for test in run.report.skipped if test.file not in new_files]
    tests = _not_skipped_in(_skips_of(runs, tree, _manner_of(run)).load(), tests)
    if len(tests) <= _MAX_TESTS_READ:
        tests = [test for test in tests if not _was_switched_off(test, runs)]
    if not tests:
        return True
    files = sorted({test.file for test in tests})
    is_smaller = len(files) <= _MAX_FILES_NAMED and {each.file for each in run.report.results} - set(files)
    if not is_smaller or runs.context.executor.allows_only_listed_commands:
        return False
    text = _on_files(run, files)
    return text is not None and not _not_skipped_in(runs.at_start(text, GATE), tests)


def _on_files(run: SuiteRun, files: list[str]) -> str | None:
    """Return the command for other test files, with all of its options, since any may decide what is skipped."""
    launch = run.command.launch
    if not (launch and run.command.direct and launch.runner.selects_files and all(map(launch.covers, files))):
        return None
    targets = launch.runner.targets_for([relative_to(launch.folder, path) for path in files])
    words = [*launch.prefix, *(word for word in launch.arguments if word not in launch.targets), *targets]
    return format_command(dict(launch.inherited) | launch.settings, words, launch.prefix_folder)


def _manner_of(run: SuiteRun) -> str:
    return _on_files(run, []) or run.command.text


def _skips_of(runs: SuiteRuns, code_tree: str, manner: str) -> BaselineCache:
    context = runs.context
    return BaselineCache(context.repo.state_dir, "skips", code_tree, manner, context.executor.policy.digest)


def _not_skipped_in(at_start: AtStart | None, tests: list[Result]) -> list[Result]:
    skipped = {test.id for test in at_start.report.skipped} if at_start and at_start.report else set()
    return [test for test in tests if test.id not in skipped]


def _was_switched_off(test: Result, runs: SuiteRuns) -> bool:
    text = runs.old.text(test.file)
    with suppress(UnreadableSourceError):
        # Another test of the same name may be the one that is switched off.
        if test.name and text.count(test.own_name) == 1:
            return bool(editor_for(test.file).disabled_test(text, test.own_name))
    return False
