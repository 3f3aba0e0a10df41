"""Warn the reviewer of new functions that do nothing. Interfaces have those too, so they are not refused."""

from contextlib import suppress

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.paths import family_of
from keepcoding.ecosystems.source import UnreadableSourceError, editor_for
from keepcoding.gates.suites.suite_runs import SuiteRuns


def check(runs: SuiteRuns) -> list[Finding]:
    findings = []
    for path in filter(family_of, runs.context.candidate.changed_files):
        if names := _new_stubs(path, runs):
            message = (
                f"These do nothing, or only say that they are not implemented: {one_line(', '.join(names))}."
            )
            findings.append(
                Finding(code=FindingCode.HOLLOW_FUNCTION, message=message, path=path, severity="warning")
            )
    return findings


def _new_stubs(path: str, runs: SuiteRuns) -> list[str]:
    editor = editor_for(path)
    with suppress(UnreadableSourceError):
        if stubs := editor.stub_functions(runs.new.text(path)):
            return sorted(stubs - editor.stub_functions(runs.old.text(path)))
    return []
