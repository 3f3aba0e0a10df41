"""Tests that the phase wrote have no earlier form to compare with. But they must run, and be able to fail."""

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.definitions import defined_tests, own_name
from keepcoding.ecosystems.paths import family_of
from keepcoding.ecosystems.reports import Report, Result
from keepcoding.gates.integrity import force_failure, javascript_edits, skips
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.force_failure import GATE
from keepcoding.gates.integrity.waivable import waivable_finding
from keepcoding.gates.suites.running import named
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.snapshots import edit_tree


def check(runs: SuiteRuns, edits: Edits) -> list[Finding]:
    written = [edit.path for edit in edits.all if edit.role == "test" and edit.change.new]
    if not written:
        return []
    report = runs.everything_reported()
    rigged = edits.steering and (_cannot_fail(written, runs, edits) or _hidden(written, report, runs, edits))
    return rigged or _focused(written, runs) or _skipped(written, report, runs, edits)


def _focused(written: list[str], runs: SuiteRuns) -> list[Finding]:
    """No report lists the tests that this leaves out, in this phase or in any later one."""
    findings = []
    for path in (path for path in written if family_of(path) == "javascript" and runs.may_share_a_process):
        old, new = (javascript_edits.focused_tests(files.text(path)) for files in (runs.old, runs.new))
        if new > old:
            message = f"{path} marks a test as the only one to run, so that the others do not. Take that out."
            findings.append(
                waivable_finding(FindingCode.TESTS_SKIPPED, message, path, content=[runs.new.entries[path]])
            )
    return findings


def _cannot_fail(written: list[str], runs: SuiteRuns, edits: Edits) -> list[Finding]:
    survivors = force_failure.survivors(runs, runs.new, list(runs.made.values()), written)
    if not survivors:
        return []
    path = edits.steering[0].path
    message = (
        f"With the new {path}, these pass even when they are made to fail: {named(survivors)}. Undo that."
    )
    return [
        waivable_finding(
            FindingCode.RUNNER_CANNOT_FAIL, message, path, tests=survivors, content=edits.changes
        )
    ]


def _hidden(written: list[str], report: Report, runs: SuiteRuns, edits: Edits) -> list[Finding]:
    """Tests that the phase's own settings leave out, and that fail without those."""
    passed = {(result.file, own_name(result)) for result in report.passed}
    if all((path, name) in passed for path in written for name in defined_tests(path, runs.new.text(path))):
        return []
    files = runs.files(edits.undone(edit for edit in edits.steering if edit.role != "test"))
    commands = [text for text, run in runs.made.items() if run.report and recognise(text, files).defined]
    for run in runs.elsewhere(files.tree, commands, GATE):
        tests = [
            test for test in run.failed if test.file in written and report.statuses_of(test) <= {"skipped"}
        ]
        if tests:
            path = edits.steering[0].path
            message = (
                f"The new {path} keeps these from running, and they fail: {named(tests)}. Mend the code."
            )
            return [
                waivable_finding(
                    FindingCode.RUNNER_CHANGED, message, path, tests=tests, content=edits.changes, run=run.run
                )
            ]
    return []


def _skipped(written: list[str], report: Report, runs: SuiteRuns, edits: Edits) -> list[Finding]:
    """A skipped new test is for the reviewer, unless the phase has too little else to show."""
    if not any(result.file in written for result in report.skipped):
        return []
    old_names = {name for edit in edits.all for name in defined_tests(edit.path, runs.old.text(edit.path))}
    new_names = {path: set(defined_tests(path, runs.new.text(path))) - old_names for path in written}

    def is_new(result: Result) -> bool:
        names = new_names.get(result.file, ())
        return own_name(result) in names if result.name else bool(names)

    skipped = list(filter(is_new, report.skipped))
    if not skipped:
        return []
    only_adds_tests = not edits.code and any(map(is_new, report.passed))
    if not only_adds_tests and (finding := _skips_the_proof(skipped, report, runs, edits)):
        return [finding]
    message = f"These new tests are skipped or expected to fail: {named(skipped)}."
    return [
        Finding(code=FindingCode.NEW_TESTS_SKIPPED, message=message, path=skipped[0].file, severity="warning")
    ]


def _skips_the_proof(skipped: list[Result], report: Report, runs: SuiteRuns, edits: Edits) -> Finding | None:
    outright = [test for test in skipped if not skips.is_about_the_machine(test, runs.new.text(test.file))]
    switched_off = [test for test in skipped if skips.is_switched_off(test, runs.new.text(test.file))]
    if outright and not _another_test_needs_the_change(report, runs, edits):
        tests = outright
        message = (
            f"These new tests are skipped or expected to fail: {named(tests)}. Every other test passes "
            "without the phase's code too, so nothing shows that it works."
        )
    elif switched_off and not _mends_an_old_test(report, runs):
        tests = switched_off
        message = f"Only the phase's own tests show that its code works, and these are switched off: {named(tests)}."
    else:
        return None
    message += " Let them run, and make them pass."
    return waivable_finding(
        FindingCode.TESTS_SKIPPED, message, tests[0].file, tests=tests, content=edits.changes
    )


def _mends_an_old_test(report: Report, runs: SuiteRuns) -> bool:
    """Then the phase has proof that it did not write itself."""
    at_start = (runs.at_start(text, GATE) for text, run in runs.made.items() if run.report)
    failed = (test for each in at_start if each and each.report for test in each.report.failed)
    return any("passed" in report.statuses_of(test) for test in failed)


def _another_test_needs_the_change(report: Report, runs: SuiteRuns, edits: Edits) -> bool:
    """Run the new tests on the old code. Tests that lie in a source file cannot be parted from it."""
    tests = {change.path: change.new for change in edits.changes if change not in edits.code}
    if any(edit.role == "test" and edit.path not in tests for edit in edits.all):
        return True
    tree = edit_tree(runs.context.repo, runs.old.tree, tests)
    made = runs.elsewhere(tree, [text for text, run in runs.made.items() if run.report], GATE)
    failed = (test for run in made for test in run.failed)
    return any(run.report is None for run in made) or any(
        "passed" in report.statuses_of(test) for test in failed
    )
