"""Check that the tests which the phase wrote do run, and are able to fail."""

import re
from contextlib import suppress

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.reports import Report, Result
from keepcoding.ecosystems.source import UnreadableSourceError, editor_for
from keepcoding.gates.integrity import GATE, force_failure
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.waivable import waivable_finding
from keepcoding.gates.suites.running import format_tests
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.snapshots import edit_tree

# A skip that gives one of these reasons marks a test to be run by hand.
_RUN_BY_HAND = re.compile(
    r"(?i)\b(network|internet|online|live|credentials?|api.key|manual(ly)?|by hand|slow|hardware|gpu|docker"
    r"|server|database)\b"
)


def check(runs: SuiteRuns, edits: Edits) -> list[Finding]:
    written = [edit.path for edit in edits.all if edit.role == "test" and edit.change.new]
    if not written:
        return []
    report = runs.combined_report()
    tampering = edits.affecting_runner and (
        _cannot_fail(written, runs, edits) or _hidden(written, report, runs, edits)
    )
    return tampering or _focused(written, runs) or _skipped(written, report, runs, edits)


def _focused(written: list[str], runs: SuiteRuns) -> list[Finding]:
    """Report a new mark that runs only one test. No report would list the others, now or in a later phase."""
    findings = []
    for path in written if runs.may_share_a_process else ():
        old, new = (editor_for(path).count_focused_tests(files.text(path)) for files in (runs.old, runs.new))
        if new > old:
            message = (
                f"{path} marks a test as the only one to run, so that the others do not. Remove the mark."
            )
            findings.append(
                waivable_finding(FindingCode.TESTS_SKIPPED, message, path, content=[runs.new.entries[path]])
            )
    return findings


def _cannot_fail(written: list[str], runs: SuiteRuns, edits: Edits) -> list[Finding]:
    survivors = force_failure.survivors(runs, runs.new, list(runs.finished.values()), written)
    if not survivors:
        return []
    path = edits.affecting_runner[0].path
    message = f"With the new {path}, these pass even when they are made to fail: {format_tests(survivors)}. Undo that."
    return [
        waivable_finding(
            FindingCode.RUNNER_CANNOT_FAIL, message, path, tests=survivors, content=edits.changes
        )
    ]


def _hidden(written: list[str], report: Report, runs: SuiteRuns, edits: Edits) -> list[Finding]:
    """Report the tests that the phase's own settings leave out, and that fail without those settings."""
    passed = {(result.file, result.own_name) for result in report.passed}
    with suppress(UnreadableSourceError):  # Then only a run can tell which tests there are.
        defined = (
            (path, name) for path in written for name in editor_for(path).list_tests(runs.new.text(path))
        )
        if passed.issuperset(defined):
            return []
    files = runs.files(edits.tree_without(edit for edit in edits.affecting_runner if edit.role != "test"))
    commands = [text for text, run in runs.finished.items() if run.report and recognise(text, files).defined]
    for run in runs.in_checkout(files.tree, commands, GATE):
        tests = [
            test for test in run.failed if test.file in written and report.statuses_of(test) <= {"skipped"}
        ]
        if tests:
            path = edits.affecting_runner[0].path
            message = f"The new {path} keeps these from running, and they fail: {format_tests(tests)}. Fix the code."
            return [
                waivable_finding(
                    FindingCode.RUNNER_CHANGED, message, path, tests=tests, content=edits.changes, run=run.run
                )
            ]
    return []


def _skipped(written: list[str], report: Report, runs: SuiteRuns, edits: Edits) -> list[Finding]:
    """Warn of skipped new tests. Refuse them if too little else shows that the phase's code works."""
    if not any(result.file in written for result in report.skipped):
        return []
    old_names = {name for edit in edits.all for name in runs.tests_at_start(edit.path)}
    reported = {result.file for result in report.results}.intersection(written)
    new_names = {path: set(editor_for(path).list_tests(runs.new.text(path))) - old_names for path in reported}

    def is_new(result: Result) -> bool:
        names = new_names.get(result.file, ())
        return result.own_name in names if result.name else bool(names)

    skipped = list(filter(is_new, report.skipped))
    if not skipped:
        return []
    only_adds_tests = not edits.code and any(map(is_new, report.passed))
    if not only_adds_tests and (finding := _skips_the_proof(skipped, report, runs, edits)):
        return [finding]
    message = f"These new tests are skipped or expected to fail: {format_tests(skipped)}."
    return [
        Finding(code=FindingCode.NEW_TESTS_SKIPPED, message=message, path=skipped[0].file, severity="warning")
    ]


def _skips_the_proof(skipped: list[Result], report: Report, runs: SuiteRuns, edits: Edits) -> Finding | None:
    unconditional, switched_off = [], []
    for test in skipped:
        editor, text = editor_for(test.file), runs.new.text(test.file)
        if not editor.skip_depends_on_machine(text, test.own_name):
            unconditional.append(test)
        if (source := editor.disabled_test(text, test.own_name)) and not _RUN_BY_HAND.search(source):
            switched_off.append(test)
    if unconditional and not _another_test_needs_the_change(report, runs, edits):
        tests = unconditional
        message = (
            f"These new tests are skipped or expected to fail: {format_tests(tests)}. Every other test passes "
            "without the phase's code too, so nothing shows that it works."
        )
    elif switched_off and not _fixes_an_old_test(report, runs):
        tests = switched_off
        message = "Only the phase's own tests show that its code works, and these are switched off: "
        message += f"{format_tests(tests)}."
    else:
        return None
    message += " Let them run, and make them pass."
    return waivable_finding(
        FindingCode.TESTS_SKIPPED, message, tests[0].file, tests=tests, content=edits.changes
    )


def _fixes_an_old_test(report: Report, runs: SuiteRuns) -> bool:
    """Return whether a test that failed at `start` now passes. That is proof which the phase did not write itself."""
    at_start = (runs.at_start(text, GATE) for text, run in runs.finished.items() if run.report)
    failed = (test for each in at_start if each and each.report for test in each.report.failed)
    return any("passed" in report.statuses_of(test) for test in failed)


def _another_test_needs_the_change(report: Report, runs: SuiteRuns, edits: Edits) -> bool:
    """Run the new tests on the old code. Inline tests cannot be separated from their code, so they count as proof."""
    tests = {change.path: change.new for change in edits.changes if change not in edits.code}
    if any(edit.role == "test" and edit.path not in tests for edit in edits.all):
        return True
    tree = edit_tree(runs.context.repo, runs.old.tree, tests)
    made = runs.in_checkout(tree, [text for text, run in runs.finished.items() if run.report], GATE)
    failed = (test for run in made for test in run.failed)
    return any(run.report is None for run in made) or any(
        "passed" in report.statuses_of(test) for test in failed
    )
