"""The code under test can reach the runner too: it can skip a test, end the process or disarm an assertion."""

import re
from collections import Counter
from collections.abc import Sequence

from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.integrity import canary
from keepcoding.gates.integrity.canary import GATE
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.objections import objection
from keepcoding.gates.integrity.python_edits import patched_names
from keepcoding.gates.suites.baseline_cache import AtStart
from keepcoding.gates.suites.reports import Report, Result
from keepcoding.gates.suites.running import SuiteRun, named
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.semantic.paths import family_of, is_test_file
from keepcoding.system.git import Change

# These only call for a closer look, by running.
_NAMES_A_RUNNER = re.compile(
    r"\b_?pytest\b|PYTEST_|\bunittest\b(?!\.mock| import mock)|SkipTest|node:test|\bvitest\b|\bjest\b|JEST_|VITEST|NODE_TEST_"
)
_CAN_END_WELL = re.compile(
    r"[eE]xit\s*\(\s*(0|EXIT_SUCCESS)?\s*\)|SystemExit|exitCode|atexit|excepthook|uncaughtException|SIGABRT|NDEBUG"
    r"|#\s*(define|undef)\s+(assert|main|abort)|__assert|\bexec[lv]"
)
_PYTHON_RUNNER_PART = re.compile(r"^(_?pytest|unittest)\.|\.assert[A-Z]\w*$")
_JAVASCRIPT_ASSERTIONS = re.compile(r"""(\w+)\s*(?:=\s*require\(|from\s*)['"](?:node:)?assert""")


def patched_runners(runs: SuiteRuns, edits: Edits) -> list[Finding]:
    """No run can show that an assertion was replaced by one that always holds, so this is found by reading."""
    findings = []
    for change in edits.code:
        old, new = (_patches(change.path, files.text(change.path)) for files in (runs.old, runs.new))
        if added := sorted(new - old):
            message = f"{change.path} replaces a part of the test runner: {one_line(', '.join(added))}. Take that out."
            findings.append(objection("runner-patched", message, change.path, content=[change]))
    return findings


def check(runs: SuiteRuns, edits: Edits, old_tests: Sequence[SuiteRun]) -> list[Finding]:
    """`old_tests` are the runs of the tests as they stood at `start`, on the new code."""
    meddlers = _adding(_NAMES_A_RUNNER, runs, edits)
    findings = [finding for run in old_tests for finding in _stopped_running(run, runs, meddlers)]
    survivors = []
    if meddlers:
        tests = {result.file for result in runs.everything_reported().passed}
        survivors = canary.survivors(runs, runs.new, list(runs.made.values()), tests)
    if enders := _adding(_CAN_END_WELL, runs, edits):
        for run in filter(canary.names_no_tests, (runs.made[command.text] for command in runs.acceptance)):
            survivors += canary.surviving_programs(runs, runs.new, run) or []
    if survivors:
        suspects = [*meddlers, *enders]
        message = (
            f"These pass even when they are made to fail: {named(survivors)}. "
            f"Take out of {suspects[0].path} what ends a test early or keeps its failure from counting."
        )
        findings.append(
            objection("runner-cannot-fail", message, suspects[0].path, tests=survivors, content=suspects)
        )
    return findings


def _stopped_running(run: SuiteRun, runs: SuiteRuns, meddlers: list[Change]) -> list[Finding]:
    """Tests that ran at `start`, and that the new code keeps from running."""
    now = run.report
    if now is None or not (now.skipped or meddlers):
        return []
    at_start = runs.at_start(run.run.command, GATE)
    if at_start is None or at_start.report is None:
        return []
    stopped = [test for test in now.skipped if _ran(test, at_start, bool(meddlers))]
    if meddlers:
        stopped += _gone(at_start.report, now, runs)
    if not stopped:
        return []
    message = f"These ran at `start`, and with the new code are skipped or gone: {named(stopped)}. Make them run and pass."
    path = meddlers[0].path if meddlers else stopped[0].file
    return [
        objection("tests-skipped", message, path, tests=stopped, content=[runs.trial.candidate.code_tree])
    ]


def _ran(test: Result, at_start: AtStart, suspicious: bool) -> bool:
    """Where its file did not even load at `start`, a skip may be one that the test always had."""
    before = at_start.report.in_file(test.file) if at_start.report else []
    alike = [each for each in before if each.family == test.family or not test.name]
    exact = [each for each in alike if each.name == test.name] or alike
    if exact and exact[0].name:
        return (
            all(each.status != "skipped" for each in exact)
            if test.name
            else any(each.status != "skipped" for each in exact)
        )
    return suspicious and any(each.status == "failed" for each in before)


def _gone(before: Report, now: Report, runs: SuiteRuns) -> list[Result]:
    kept = (test for test in before.results if is_test_file(test.file) and runs.new.holds(test.file))
    return [test for test in kept if test.status != "skipped" and not now.statuses_of(test)]


def _adding(pattern: re.Pattern[str], runs: SuiteRuns, edits: Edits) -> list[Change]:
    """The source files in which the phase wrote a line that matches."""

    def matching(text: str) -> set[str]:
        return (
            {line.strip() for line in text.split("\n") if pattern.search(line)}
            if pattern.search(text)
            else set()
        )

    sources = (change for change in edits.code if family_of(change.path))
    return [
        each for each in sources if matching(runs.new.text(each.path)) - matching(runs.old.text(each.path))
    ]


def _patches(path: str, text: str) -> Counter[str]:
    if path.endswith(".py") and re.search(r"pytest|unittest|\.assert[A-Z]", text):
        return Counter(
            {name: count for name, count in patched_names(text).items() if _PYTHON_RUNNER_PART.search(name)}
        )
    if family_of(path) != "javascript":
        return Counter()
    names = [*_JAVASCRIPT_ASSERTIONS.findall(text), r"""require\(['"](?:node:)?assert[\w/]*['"]\)"""]
    assertions = rf"(?:\b(?:{'|'.join(names)}))"
    target = rf"{assertions}(?:\.\w+|\[[^\]\n]+\])+|\bglobal(?:This)?\.(?:expect|test|it)"
    return Counter(
        re.findall(rf"(?:{target})(?=\s*=[^=>])|Object\.(?:assign|definePropert\w+)\({assertions}\b", text)
    )
