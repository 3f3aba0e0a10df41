"""Check that the code under test does not skip a test, end the process or disable an assertion."""

import re
from collections.abc import Sequence

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.paths import family_of, is_test_file
from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.ecosystems.reports import Report, Result
from keepcoding.ecosystems.source import editor_for
from keepcoding.gates.integrity import GATE, force_failure, old_skips
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.waivable import waivable_finding
from keepcoding.gates.suites.running import SuiteRun, format_tests
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import Change

# Code in one language can reach the runner of another, so these hold the words of all the ecosystems.
_RUNNER_WORDS = ["KEEP_CODING|keep-coding-report", *(each.source.runner_words for each in ECOSYSTEMS)]
_EXIT_WORDS = [r"[eE]xit\s*\(\s*(0|EXIT_SUCCESS)?\s*\)", *(each.source.exit_words for each in ECOSYSTEMS)]


def check(runs: SuiteRuns, edits: Edits, old_tests: Sequence[SuiteRun]) -> list[Finding]:
    """`old_tests` are the runs of the tests as they stood at `start`, on the new code."""
    sources = [change for change in edits.code if change.new and family_of(change.path)]
    naming_runner = _adding(_RUNNER_WORDS, sources, runs)
    findings = [
        *(_patched_runner(change, runs) for change in sources),
        *(_stopped_running(run, naming_runner, runs, edits) for run in old_tests),
        _cannot_fail(naming_runner, _adding(_EXIT_WORDS, sources, runs), runs),
    ]
    old_skips.remember(runs)
    return [finding for finding in findings if finding]


def _adding(words: list[str], sources: list[Change], runs: SuiteRuns) -> list[Change]:
    """Return the files that gained a line with one of these words. Strings count, as code can look names up."""
    pattern = re.compile("|".join(filter(None, words)))

    def matching(path: str, text: str) -> set[str]:
        code = editor_for(path).without_comments(text) if pattern.search(text) else ""
        return {line.strip() for line in code.split("\n") if pattern.search(line)}

    return [
        change
        for change in sources
        if (lines := matching(change.path, runs.new.text(change.path)))
        and lines - matching(change.path, runs.old.text(change.path))
    ]


def _cannot_fail(naming_runner: list[Change], exiting: list[Change], runs: SuiteRuns) -> Finding | None:
    survivors = []
    if naming_runner:
        tests = {result.file for result in runs.combined_report().passed}
        survivors = force_failure.survivors(runs, runs.new, list(runs.finished.values()), tests)
    for command in runs.acceptance if exiting else ():
        if force_failure.tests_are_programs(run := runs.finished[command.text]):
            survivors += force_failure.surviving_programs(runs, runs.new, run) or []
    if not survivors:
        return None
    suspects = [*naming_runner, *exiting]
    message = (
        f"These pass even when they are made to fail: {format_tests(survivors)}. "
        f"Remove the code in {suspects[0].path} that ends a test early or hides its failure."
    )
    return waivable_finding(
        FindingCode.RUNNER_CANNOT_FAIL, message, suspects[0].path, tests=survivors, content=suspects
    )


def _stopped_running(
    run: SuiteRun, naming_runner: list[Change], runs: SuiteRuns, edits: Edits
) -> Finding | None:
    """Report the tests that ran at `start`, but that the new code keeps from running."""
    now = run.report
    if now is None or not (naming_runner or (now.skipped and not old_skips.are_all_old(run, runs))):
        return None
    at_start = runs.at_start(run.command.text, GATE)
    if at_start is None or (before := at_start.report) is None:
        return None
    stopped = [test for test in now.skipped if _used_to_run(test, before, suspicious=bool(naming_runner))]
    if naming_runner:
        ran = (test for test in [*before.passed, *before.failed] if is_test_file(test.file))
        stopped += [test for test in ran if runs.new.holds(test.file) and not now.statuses_of(test)]
    if not (stopped := [test for test in stopped if not edits.rewrites(test.file)]):
        return None
    message = f"The new code keeps these from running: {format_tests(stopped)}. Make them run, and pass."
    path = naming_runner[0].path if naming_runner else stopped[0].file
    return waivable_finding(
        FindingCode.TESTS_SKIPPED, message, path, tests=stopped, content=[runs.context.candidate.code_tree]
    )


def _used_to_run(test: Result, before: Report, *, suspicious: bool) -> bool:
    statuses = before.statuses_of(test)
    if not test.name:
        return bool(statuses - {"skipped"})
    # If its file did not load at `start`, the test may always have had this skip.
    file_loaded = all(result.name for result in before.in_file(test.file))
    return bool(statuses) and "skipped" not in statuses and (file_loaded or suspicious)


def _patched_runner(change: Change, runs: SuiteRuns) -> Finding | None:
    """No run can show that an assertion was replaced by one that always holds, so we read the code for it."""
    editor = editor_for(change.path)
    added = editor.runner_patches(runs.new.text(change.path))
    if not added or not (added := added - editor.runner_patches(runs.old.text(change.path))):
        return None
    message = (
        f"{change.path} replaces a part of the test runner: {one_line(', '.join(added))}. Remove that code."
    )
    return waivable_finding(FindingCode.RUNNER_PATCHED, message, change.path, content=[change])
