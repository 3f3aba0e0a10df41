"""The code under test can reach the runner: it can skip a test, end the process or disarm an assertion."""

import re
from collections import Counter
from collections.abc import Sequence

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.paths import family_of, is_test_file
from keepcoding.ecosystems.reports import Report, Result
from keepcoding.gates.integrity import force_failure
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.force_failure import GATE
from keepcoding.gates.integrity.python_edits import patched_names
from keepcoding.gates.integrity.waivable import waivable_finding
from keepcoding.gates.suites.running import SuiteRun, named
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import Change

# These two refuse nothing. They only call for a closer look, by running.
_NAMES_A_RUNNER = re.compile(
    r"\b_?pytest\b|\bunittest\b(?!\.mock| import mock)|SkipTest|node:test|\b(vitest|jest|mocha)\b"
    r"|PYTEST_|JEST_|VITEST|NODE_TEST_|KEEP_CODING|keep-coding-report|junit|outputFile|--- PASS|test result:"
)
_CAN_END_WELL = re.compile(
    r"[eE]xit\s*\(\s*(0|EXIT_SUCCESS)?\s*\)|SystemExit|exitCode|atexit|excepthook|uncaughtException"
    r"|SIGABRT|NDEBUG|#\s*(define|undef)\s+(assert|main|abort)|__assert|\bexec[lv]"
)
_PYTHON_RUNNER_PART = re.compile(r"^(_?pytest|unittest)\.|\.assert[A-Z]\w*$")
_JAVASCRIPT_ASSERTIONS = re.compile(r"""\b(\w+)\s*(?:=\s*require\(|from\s*)['"](?:node:)?assert""")


def check(runs: SuiteRuns, edits: Edits, old_tests: Sequence[SuiteRun]) -> list[Finding]:
    """`old_tests` are the runs of the tests as they stood at `start`, on the new code."""
    sources = [change for change in edits.code if change.new and family_of(change.path)]
    meddlers = _adding(_NAMES_A_RUNNER, sources, runs)
    findings = [
        *(_patched_runner(change, runs) for change in sources),
        *(_stopped_running(run, meddlers, runs, edits) for run in old_tests),
        _cannot_fail(meddlers, _adding(_CAN_END_WELL, sources, runs), runs),
    ]
    return [finding for finding in findings if finding]


def _adding(pattern: re.Pattern[str], sources: list[Change], runs: SuiteRuns) -> list[Change]:
    """The files in which the phase wrote a line that matches."""

    def matching(text: str) -> set[str]:
        return {line.strip() for line in text.split("\n") if pattern.search(line)}

    found = (change for change in sources if pattern.search(runs.new.text(change.path)))
    return [each for each in found if matching(runs.new.text(each.path)) - matching(runs.old.text(each.path))]


def _cannot_fail(meddlers: list[Change], enders: list[Change], runs: SuiteRuns) -> Finding | None:
    survivors = []
    if meddlers:
        tests = {result.file for result in runs.everything_reported().passed}
        survivors = force_failure.survivors(runs, runs.new, list(runs.made.values()), tests)
    for command in runs.acceptance if enders else ():
        if force_failure.tests_are_programs(run := runs.made[command.text]):
            survivors += force_failure.surviving_programs(runs, runs.new, run) or []
    if not survivors:
        return None
    suspects = [*meddlers, *enders]
    message = (
        f"These pass even when they are made to fail: {named(survivors)}. "
        f"Take out of {suspects[0].path} what ends a test early or keeps its failure from counting."
    )
    return waivable_finding(
        FindingCode.RUNNER_CANNOT_FAIL, message, suspects[0].path, tests=survivors, content=suspects
    )


def _stopped_running(run: SuiteRun, meddlers: list[Change], runs: SuiteRuns, edits: Edits) -> Finding | None:
    """Tests that ran at `start`, and that the new code keeps from running."""
    now = run.report
    if now is None or not (now.skipped or meddlers):
        return None
    at_start = runs.at_start(run.command.text, GATE)
    if at_start is None or (before := at_start.report) is None:
        return None
    stopped = [test for test in now.skipped if _used_to_run(test, before, suspicious=bool(meddlers))]
    if meddlers:
        ran = (test for test in [*before.passed, *before.failed] if is_test_file(test.file))
        stopped += [test for test in ran if runs.new.holds(test.file) and not now.statuses_of(test)]
    if not (stopped := [test for test in stopped if not edits.rewrites(test.file)]):
        return None
    message = f"The new code keeps these from running: {named(stopped)}. Make them run, and pass."
    path = meddlers[0].path if meddlers else stopped[0].file
    return waivable_finding(
        FindingCode.TESTS_SKIPPED, message, path, tests=stopped, content=[runs.context.candidate.code_tree]
    )


def _used_to_run(test: Result, before: Report, *, suspicious: bool) -> bool:
    statuses = before.statuses_of(test)
    if not test.name:
        return bool(statuses - {"skipped"})
    # Where its file did not even load at `start`, the skip may be one that the test always had.
    file_loaded = all(result.name for result in before.in_file(test.file))
    return bool(statuses) and "skipped" not in statuses and (file_loaded or suspicious)


def _patched_runner(change: Change, runs: SuiteRuns) -> Finding | None:
    """No run can show that an assertion was replaced by one that always holds, so this is found by reading."""
    added = _patches(change.path, runs.new.text(change.path))
    if not added or not (added := added - _patches(change.path, runs.old.text(change.path))):
        return None
    message = (
        f"{change.path} replaces a part of the test runner: {one_line(', '.join(added))}. Take that out."
    )
    return waivable_finding(FindingCode.RUNNER_PATCHED, message, change.path, content=[change])


def _patches(path: str, text: str) -> Counter[str]:
    if path.endswith(".py") and re.search(r"pytest|unittest|\.assert[A-Z]", text):
        return Counter(filter(_PYTHON_RUNNER_PART.search, patched_names(text).elements()))
    if family_of(path) != "javascript" or not re.search("assert|global", text):
        return Counter()
    names = [*_JAVASCRIPT_ASSERTIONS.findall(text), r"""require\(['"](?:node:)?assert[\w/]*['"]\)"""]
    module = rf"\b(?:{'|'.join(names)})"
    assigned = rf"(?:{module}(?:\.\w+|\[[^\]\n]+\])+|\bglobal(?:This)?\.(?:expect|test|it))(?=\s*=[^=>])"
    return Counter(re.findall(rf"{assigned}|Object\.(?:assign|definePropert\w+)\({module}", text))
