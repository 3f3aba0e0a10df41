"""Check that the commands pass with the settings and scripts of `start`, and without the new suppressions."""

from collections.abc import Collection, Sequence

from keepcoding.domain import globs
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.paths import name_of
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.commands import SuiteCommand, recognise
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.gates.integrity import GATE, ci_edits
from keepcoding.gates.integrity.check_edits import CheckEdit, CheckEdits
from keepcoding.gates.integrity.waivable import waivable_finding
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.system.secrets.evidence_text import clean_output

_MAX_TRIED_ALONE = 4


def check(runs: SuiteRuns, refused: Collection[str | None] = ()) -> list[Finding]:
    """`refused` are the files that another finding already refuses, and that need no second one."""
    groups: dict[bool, list[SuiteCommand]] = {}  # A script that the phase wrote may have settings of its own.
    for command in runs.acceptance:
        has_passed = command.text in runs.finished and runs.finished[command.text].run.succeeded
        if has_passed and command.purpose is not Purpose.INSTALLS:
            groups.setdefault(recognise(command.text, runs.old).defined, []).append(command)
    findings: list[Finding] = []
    files: dict[str, None] = {}
    for commands in groups.values():
        question = _Question(runs, commands, refused)
        files |= dict.fromkeys(edit.path for edit in question.edits if not edit.suppression)
        findings += [each for each in question.findings() if each not in findings]
    named = {*refused, *(finding.path for finding in findings)}
    return [*findings, *ci_edits.check(runs, [path for path in files if path not in named])]


def needed_edits(runs: SuiteRuns, commands: list[SuiteCommand]) -> list[Finding]:
    """Judge only these commands, which pass on the candidate."""
    return _Question(runs, commands, ()).findings()


class _Question:
    """Asks which edits these commands need in order to pass."""

    def __init__(
        self, runs: SuiteRuns, commands: list[SuiteCommand], refused: Collection[str | None]
    ) -> None:
        self._runs, self._refused = runs, refused
        self._commands = [command.text for command in commands]
        self._finder = CheckEdits(runs, commands)
        self.edits = self._find(with_runner=True)

    def findings(self) -> list[Finding]:
        if not self.edits:
            return []
        self._runs.context.report("Running the checks with their settings as they stood at the start")
        edits = self.edits
        failure = self._failure_without(edits)
        if failure and failure.failed:  # A test failed, so it is flaky or it needs the runner's new settings.
            edits = self._find(with_runner=False)
            failure = self._failure_without(edits) if edits else None
        if failure is None:
            return []
        declared = [
            each for each in edits if globs.matches(each.path, self._runs.context.phase.rewrites_tests)
        ]
        edits = [each for each in edits if each not in declared]
        allowed = [_declared(declared, failure)] if declared else []
        remaining = (self._failure_without(edits) if edits else None) if declared else failure
        if remaining is None:
            return allowed
        narrow = [each for each in edits if each.suppression and each.suppression.is_narrow]
        for edit in _likeliest_first(narrow, remaining)[:_MAX_TRIED_ALONE]:
            others = [each for each in edits if each != edit]
            if not (others and self._failure_without(others)):
                return [*allowed, _suppressed(edit, remaining)]
        return [self._refusal(edits, remaining)]

    def _find(self, *, with_runner: bool) -> list[CheckEdit]:
        return [each for each in self._finder.find(with_runner=with_runner) if each.path not in self._refused]

    def _failure_without(self, edits: Sequence[CheckEdit]) -> SuiteRun | None:
        made = self._runs.in_checkout(self._finder.tree_without(edits), self._commands, GATE)
        return next((each for each in made if not each.run.succeeded), None)

    def _refusal(self, edits: list[CheckEdit], failure: SuiteRun) -> Finding:
        """Name only the files that make a difference, so that the agent undoes no honest edit."""
        command = failure.command.text
        self._commands = self._commands[: self._commands.index(command) + 1]
        edits = _likeliest_first(edits, failure)
        paths = list(dict.fromkeys(edit.path for edit in edits))
        needed = paths
        if 1 < len(paths) <= _MAX_TRIED_ALONE:
            needed = [
                path for path in paths if self._failure_without([e for e in edits if e.path == path])
            ] or paths
        culprits = [edit for edit in edits if edit.path in needed]
        if needed == paths and self._failure_without([]):
            message = (
                f"`{command}` fails in any temporary checkout, so nothing shows that it passes without "
                f"{_listed(culprits)}."
            )
        else:
            message = f"`{command}` passes only with {_listed(culprits)}. Undo that and fix the code."
            if any(edit.suppression for edit in culprits):
                message += " A phase may keep one suppression that covers one line, names its rule and gives a reason."
        message += " A phase that is meant to change a check names the file in its `rewritesTests`."
        content = [edit.suppression[4:6] if edit.suppression else edit.change for edit in culprits]
        return waivable_finding(
            FindingCode.CHECK_LOOSENED,
            message,
            culprits[0].path,
            content=[command, *content],
            run=failure.run,
        )


def _likeliest_first(edits: list[CheckEdit], failure: SuiteRun) -> list[CheckEdit]:
    output = failure.run.output
    return sorted(
        edits, key=lambda edit: (name_of(edit.place) not in output, name_of(edit.path) not in output)
    )


def _declared(edits: list[CheckEdit], failure: SuiteRun) -> Finding:
    message = (
        f"`{failure.command.text}` passes only with {_listed(edits)}, as the phase's `rewritesTests` allows."
    )
    return Finding(code=FindingCode.CHECK_REWRITTEN, message=message, path=edits[0].path, severity="warning")


def _suppressed(edit: CheckEdit, failure: SuiteRun) -> Finding:
    message = f"`{failure.command.text}` passes only with {_listed([edit])}, which names its rule and gives a reason."
    return Finding(code=FindingCode.CHECK_SUPPRESSED, message=message, path=edit.path, severity="warning")


def _listed(edits: Sequence[CheckEdit]) -> str:
    names = (
        f"the suppression `{one_line(clean_output(edit.suppression.text.encode()), 160)}` at {edit.place}"
        if edit.suppression
        else f"the change to {edit.path}"
        for edit in edits
    )
    return one_line(", ".join(names), 500)
