"""Tests that the phase wrote have no earlier form to compare with. But they must run, and be able to fail."""

import ast
import re

from keepcoding.domain.verdicts import Finding
from keepcoding.gates.integrity import canary
from keepcoding.gates.integrity.canary import GATE
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.objections import objection
from keepcoding.gates.suites.commands import recognise
from keepcoding.gates.suites.definitions import defined_tests, is_named, parse_python, python_tests
from keepcoding.gates.suites.reports import Report, Result
from keepcoding.gates.suites.running import named
from keepcoding.gates.suites.suite_runs import SuiteRuns

# A skip that asks about the machine, and so may well run on another.
_ABOUT_THE_MACHINE = re.compile(
    r"platform|os\.name|version|environ|getenv|process\.env|importorskip|find_spec|which\(|euid|ImportError"
    r"|GOOS|GOARCH|Getenv|testing\.Short|cfg_attr|\b(HAS|HAVE|IS|ON)_[A-Z]|\bWINDOWS\b|is None"
)


def check(runs: SuiteRuns, edits: Edits) -> list[Finding]:
    written = [edit.path for edit in edits.all if edit.role == "test" and edit.change.new]
    if not written:
        return []
    report = runs.everything_reported()
    return _kept_from_failing(written, report, runs, edits) or _skipped(written, report, runs, edits)


def _kept_from_failing(written: list[str], report: Report, runs: SuiteRuns, edits: Edits) -> list[Finding]:
    steering = edits.steering
    if not steering:
        return []
    content = [edit.change for edit in edits.all]
    if survivors := canary.survivors(runs, runs.new, list(runs.made.values()), written):
        message = f"These pass even when they are made to fail: {named(survivors)}. Undo what keeps a failure from counting."
        return [objection("runner-cannot-fail", message, steering[0].path, tests=survivors, content=content)]
    if all(_all_passed(path, report, runs) for path in written):
        return []
    tree = edits.undone(edit for edit in steering if edit.role != "test")
    commands = [
        text for text, run in runs.made.items() if run.report and recognise(text, runs.files(tree)).defined
    ]
    for run in runs.elsewhere(tree, commands, GATE):
        hidden = [
            test for test in run.failed if test.file in written and report.statuses_of(test) <= {"skipped"}
        ]
        if hidden:
            message = f"The new {steering[0].path} keeps these from running, and they fail: {named(hidden)}. Mend the code."
            return [
                objection(
                    "runner-changed", message, steering[0].path, tests=hidden, content=content, run=run.run
                )
            ]
    return []


def _all_passed(path: str, report: Report, runs: SuiteRuns) -> bool:
    passed = [result.name for result in report.in_file(path) if result.status == "passed"]
    return all(
        any(is_named(name, test) for name in passed) for test in defined_tests(path, runs.new.text(path))
    )


def _skipped(written: list[str], report: Report, runs: SuiteRuns, edits: Edits) -> list[Finding]:
    """A skipped new test is for the reviewer, unless the phase has nothing else to show."""
    old_names = {name for edit in edits.all for name in defined_tests(edit.path, runs.old.text(edit.path))}
    new_names = {path: set(defined_tests(path, runs.new.text(path))) - old_names for path in written}

    def is_new(result: Result) -> bool:
        names = new_names.get(result.file, ())
        return any(is_named(result.name, name) for name in names) if result.name else bool(names)

    skipped = list(filter(is_new, report.skipped))
    if not skipped:
        return []
    outright = [test for test in skipped if not _ABOUT_THE_MACHINE.search(_surroundings(test, runs))]
    if outright and not any(map(is_new, report.passed)) and not _turned_a_test_green(runs):
        message = (
            f"The only tests that the phase added are skipped or expected to fail: {named(outright)}. "
            "No other test passes that did not at `start`. Let them run, and make them pass."
        )
        content = [edit.change for edit in edits.all]
        return [objection("tests-skipped", message, outright[0].file, tests=outright, content=content)]
    message = f"These new tests are skipped or expected to fail: {named(skipped)}."
    return [Finding(code="new-tests-skipped", message=message, path=skipped[0].file, severity="warning")]


def _surroundings(test: Result, runs: SuiteRuns) -> str:
    """The code that decides whether a test is skipped: its file, less other tests and the wording of reasons."""
    text = runs.new.text(test.file)
    if test.file.endswith(".py") and (module := parse_python(text)):
        for function in python_tests(module):
            if not is_named(test.name, function.name):
                function.body, function.decorator_list = [ast.Pass()], []
        text = ast.unparse(module)
    return re.sub(r"""(["'`]).*?\1""", "", text)


def _turned_a_test_green(runs: SuiteRuns) -> bool:
    for command in runs.acceptance:
        now = runs.made[command.text].report
        at_start = runs.at_start(command.text, GATE) if now else None
        if now and at_start and any(at_start.had_failed(test, runs.old) for test in now.passed):
            return True
    return False
