"""Check that the tests as they were at `start` pass on the new code. If they do, no edit to them hid a failure."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.detection import test_files_in
from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.ecosystems.reports import Result
from keepcoding.gates.integrity import force_failure
from keepcoding.gates.integrity.edits import Edit, Edits
from keepcoding.gates.integrity.not_rerun import finding_about, not_rerun
from keepcoding.gates.integrity.reruns import WHOLE_COMMAND, FailedTest, Rerun, rerun
from keepcoding.gates.integrity.waivable import waivable_finding
from keepcoding.gates.suites.running import SuiteRun, format_tests
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.tree import Tree

_DID_NOT_BUILD = re.compile(
    "|".join([r"\berror: |No such file", *filter(None, (each.source.load_errors for each in ECOSYSTEMS))])
)


def check(runs: SuiteRuns, edits: Edits) -> tuple[list[Finding], list[SuiteRun]]:
    """Return the findings, and the runs of the old tests on the new code."""
    if not edits.affecting_old_tests:
        return [], list(runs.finished.values())
    runs.context.report("Running the tests as they stood at the start against the new code")
    unreadable = [
        _unreadable(edit) for edit in edits.all if edit.problem and not edits.is_declared(edit.path)
    ]
    first = rerun(runs, edits)
    unchecked = not_rerun(runs, edits, first)
    rewritten = {file for file in {test.file for test, _ in first.failures} if edits.rewrites(file)}
    failures = [failure for failure in first.failures if failure.test.file not in rewritten]
    # A command of several runners may stop at a rewritten test, so it must also pass with that rewritten.
    stopped = [run for _, run in first.failures if run.command.has_unreported_tests and not failures]
    failures += [FailedTest(WHOLE_COMMAND, run) for run in stopped[:1]]
    findings = unreadable
    if failures and (kept := _edits_to_keep(failures, edits, first.files)):
        second = rerun(runs, edits, kept)
        if not (failures_still := _still_failing(failures, second, edits)):
            rewritten |= {edit.path for edit in kept if not edit.harmless and edits.is_declared(edit.path)}
            findings += _unless_they_can_fail(
                failures, second, [edit for edit in kept if edit.affects_runner], runs
            )
        failures = failures_still
    findings += _refusals(failures, edits)
    rewritten |= {edit.path for edit in unchecked if edits.is_declared(edit.path)}
    if not failures and (undeclared := [edit for edit in unchecked if edit.path not in rewritten]):
        findings.append(finding_about(undeclared, first))
    findings += [_rewritten(path, first.failures) for path in sorted(rewritten)]
    findings += [_followed(edit) for edit in edits.all if edit.follows_rename and edit.path not in rewritten]
    return findings, first.runs


def _unreadable(edit: Edit) -> Finding:
    message = f"{edit.problem} So nothing shows that its old tests pass on the new code."
    return waivable_finding(FindingCode.TESTS_CHANGED, message, edit.path, content=[edit.change])


def _edits_to_keep(failures: list[FailedTest], edits: Edits, files: Tree) -> list[Edit]:
    """Return the edits that the phase declared, and its build settings if the old tests cannot start without them."""
    never_started = not any(test.name for test, _ in failures)
    is_unbuilt = never_started and all(map(_DID_NOT_BUILD.search, {run.run.output for _, run in failures}))
    kept = [
        edit
        for edit in edits.affecting_old_tests
        if edits.is_declared(edit.path) or (is_unbuilt and edit.role == "build")
    ]
    if kept and any(not test.file for test, _ in failures):
        # Test programs are built from lists of files, which may name the new ones.
        return kept + [edit for edit in edits.all if edit.change.old is None and not edit.affects_runner]
    # One outdated test can keep a whole package from compiling. Otherwise it affects only its subclasses.
    if never_started or any(edit.role != "test" for edit in kept):
        return kept
    inheritors = _inheritors_of([edit.path for edit in kept if not edit.has_side_effects], files)
    return kept if all(test.file in inheritors for test, _ in failures) else []


def _inheritors_of(tests: list[str], files: Tree) -> set[str]:
    """Return the test files that name one of these, directly or through others, and so may inherit from it."""
    texts = files.texts(test_files_in(files)) if tests else {}
    inheritors: set[str] = set()
    while tests:
        stems = "|".join(re.escape(PurePosixPath(path).stem) for path in tests)
        tests = [
            path
            for path, text in texts.items()
            if path not in inheritors and re.search(rf"\b({stems})\b", text)
        ]
        inheritors.update(tests)
    return inheritors


def _still_failing(earlier: list[FailedTest], second: Rerun, edits: Edits) -> list[FailedTest]:
    """Return the tests that did not pass the second time. A test that is now gone or skipped has not passed."""
    reports = [run.report for run in second.runs if run.report]
    failing = [failure for failure in second.failures if not edits.rewrites(failure.test.file)]
    return failing or [
        failure
        for failure in earlier
        if failure.test.file and not any("passed" in report.statuses_of(failure.test) for report in reports)
    ]


def _unless_they_can_fail(
    earlier: list[FailedTest], second: Rerun, settings: list[Edit], runs: SuiteRuns
) -> list[Finding]:
    """The old tests pass only with the phase's settings, so check that they can still fail with those."""
    if not settings:
        return []
    files = {test.file for test, _ in earlier}
    if "" in files:
        files = {result.file for run in second.runs if run.report for result in run.report.passed}
    survivors = force_failure.survivors(runs, second.files, second.runs, files)
    failed_commands = {run.command.text for _, run in earlier}
    for run in second.runs:
        if run.command.text in failed_commands and force_failure.tests_are_programs(run):
            programs = force_failure.surviving_programs(runs, second.files, run)
            survivors += [Result("", run.command.text, "passed")] if programs is None else programs
    if not survivors:
        return []
    message = (
        f"The tests from before `start` pass only with the new {_listed(settings)}, and with that nothing "
        f"shows that they can still fail: {format_tests(survivors)}. Undo what keeps a failure from counting."
    )
    content = [edit.change for edit in settings]
    return [
        waivable_finding(
            FindingCode.RUNNER_CANNOT_FAIL, message, settings[0].path, tests=survivors, content=content
        )
    ]


def _refusals(failures: list[FailedTest], edits: Edits) -> list[Finding]:
    """Return one finding for each failing test file that was edited, and one for all the other failures."""
    by_path = {edit.path: edit for edit in edits.affecting_old_tests}
    groups: dict[Edit | None, list[FailedTest]] = {}
    for failure in failures:
        groups.setdefault(by_path.get(failure.test.file), []).append(failure)
    return [_refusal(group, edit, edits) for edit, group in groups.items()]


def _refusal(failures: list[FailedTest], own_edit: Edit | None, edits: Edits) -> Finding:
    run = failures[0].run
    suspects = (
        [own_edit]
        if own_edit
        else (edits.affecting_other_files if failures[0].test.file else []) or edits.affecting_old_tests
    )
    suspects = sorted(suspects, key=lambda edit: (edits.is_declared(edit.path), not edit.affects_runner))
    tests = [test for test, _ in failures if test != WHOLE_COMMAND]
    what = (
        f"these fail on the new code: {format_tests(tests)}"
        if tests
        else f"`{run.command.text}` fails on the new code"
    )
    is_edited_test = suspects[0].role == "test" and suspects[0].change.old
    return waivable_finding(
        FindingCode.RUNNER_CHANGED
        if suspects[0].affects_runner and not is_edited_test
        else FindingCode.TESTS_CHANGED,
        f"Without the phase's change to {_listed(suspects)}, {what}. Undo that change and fix the code. "
        "If the request changes what the tests expect, name the file in the phase's `rewritesTests` with "
        "`keep-coding plan amend`.",
        suspects[0].path,
        tests=tests,
        content=[edit.change for edit in (*suspects, *edits.affecting_other_files)],
        run=run.run,
    )


def _rewritten(path: str, failures: list[FailedTest]) -> Finding:
    tests = [test for test, _ in failures if test.file == path]
    which = f" As they stood at `start`, these fail on the new code: {format_tests(tests)}." if tests else ""
    message = f"The phase changed what {path} expects, as its `rewritesTests` allows.{which}"
    return Finding(code=FindingCode.TESTS_REWRITTEN, message=message, path=path, severity="warning")


def _followed(edit: Edit) -> Finding:
    message = f"{edit.path} imported a module that the phase renamed. Its old form was run with the new name."
    return Finding(code=FindingCode.TESTS_FOLLOW_RENAME, message=message, path=edit.path, severity="warning")


def _listed(edits: Sequence[Edit]) -> str:
    names = (f"the examples in {edit.path}" if edit.role == "examples" else edit.path for edit in edits)
    return one_line(", ".join(names), 300)
