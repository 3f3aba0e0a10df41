"""Decide which failures outside the acceptance commands the phase caused."""

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.paths import is_in_test_folder, is_inert, is_inside
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.ecosystems.reports import Result
from keepcoding.gates.suites.running import SuiteRun, format_tests
from keepcoding.gates.suites.suite_runs import SuiteRuns

GATE = "impacted-tests"

_WARNINGS = {
    FindingCode.ALREADY_FAILING: "These failed at `start` too",
    FindingCode.NEW_TESTS_FAIL: "The phase changed only tests, and these new ones fail",
    FindingCode.TESTS_NOT_RUN: "These new tests could not be loaded without the plan's own command",
    FindingCode.FLAKY_TESTS: "These failed, and passed when run again",
}


def findings_about_failures(run: SuiteRun, runs: SuiteRuns, excerpt: str | None) -> list[Finding]:
    groups = _group_by_cause(run, runs)
    if (broken := groups.get(FindingCode.TESTS_BROKEN)) and _pass_on_retry(broken, run, runs):
        groups[FindingCode.FLAKY_TESTS] = groups.pop(FindingCode.TESTS_BROKEN)
    findings = []
    for code, tests in groups.items():
        path = tests[0].file or None
        if code in _WARNINGS:
            message = f"{_WARNINGS[code]}: {format_tests(tests)}."
            findings.append(Finding(code=code, message=message, path=path, severity="warning"))
            continue
        message = f"These fail, and did not at `start`: {format_tests(tests)}. "
        if why := runs.impact.why(tests[0].file):
            message += f"How the change reaches that file: {why}. "
        message += "Fix the code. If that needs other files, ask for them with `keep-coding request --scope`."
        findings.append(Finding(code=code, message=message, path=path, excerpt=excerpt))
    return findings


def _group_by_cause(run: SuiteRun, runs: SuiteRuns) -> dict[FindingCode, list[Result]]:
    at_start = runs.at_start(run.command.text, GATE)
    known = at_start.report if at_start else None
    # A phase that changes only tests may be writing the tests that a later one must pass.
    only_tests = all(
        is_test_file(path) or is_in_test_folder(path) or is_inert(path)
        for path in runs.context.candidate.changed_files
    )
    moved = _failed_in_removed_files(run, runs)
    groups: dict[FindingCode, list[Result]] = {}
    for test in run.failed:
        is_new = not (known.statuses_of(test) if known else runs.old.holds(test.file))
        if (at_start and at_start.had_failed(test, runs.new)) or (is_new and test.name in moved):
            code = FindingCode.ALREADY_FAILING
        elif is_new and not (only_tests or test.name) and _may_lack_environment(test, run, runs):
            code = FindingCode.TESTS_NOT_RUN
        else:
            code = FindingCode.NEW_TESTS_FAIL if only_tests and is_new else FindingCode.TESTS_BROKEN
        groups.setdefault(code, []).append(test)
    return groups


def _may_lack_environment(test: Result, run: SuiteRun, runs: SuiteRuns) -> bool:
    """Return whether we guessed this runner, while the plan may run the test in an environment of its own."""
    if runs.is_planned(run.command.text) or any(
        each.runner is run.command.runner for each in runs.acceptance
    ):
        return False
    unknown = (each for each in runs.acceptance if each.may_run_tests and not each.runner)
    return any(is_inside(test.file, each.folder) for each in unknown)


def _failed_in_removed_files(run: SuiteRun, runs: SuiteRuns) -> set[str]:
    """Return the names of the tests that failed at `start` in files that the phase may have renamed or merged."""
    launch = run.command.launch
    if launch is None:
        return set()
    gone = (change.path for change in runs.context.candidate.changes if change.new is None)
    removed = [path for path in gone if is_test_file(path) and launch.can_run(path)]
    command = launch.command_for_tests(removed)
    at_start = runs.at_start(command, GATE) if command else None
    failed = at_start.report.failed if at_start and at_start.report else []
    return {test.name for test in failed if test.file in removed}


def _pass_on_retry(broken: list[Result], run: SuiteRun, runs: SuiteRuns) -> bool:
    """Retry their files alone, which is quick, and then the whole command, since one test may break another."""
    commands = [run.command.text]
    launch, files = run.command.launch, sorted({test.file for test in broken})
    may_narrow = (
        runs.context.executor.policy.allowed_commands is None and set(files) <= runs.new.entries.keys()
    )
    if launch and may_narrow and (narrow := launch.command_for_tests(files)):
        commands.insert(0, narrow)
    for command in dict.fromkeys(commands):
        report = runs.retry(command, GATE).report
        if report is None or any(report.statuses_of(test) != {"passed"} for test in broken):
            return False
    return True
