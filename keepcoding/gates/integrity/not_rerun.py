"""Find the changed tests that no command ran as they stood at `start`. The gate cannot check those."""

from collections.abc import Iterator

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.paths import is_inside, is_sample
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.detection import home_of
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.gates.integrity import GATE
from keepcoding.gates.integrity.edits import Edit, Edits
from keepcoding.gates.integrity.force_failure import with_texts
from keepcoding.gates.integrity.reruns import Rerun
from keepcoding.gates.integrity.waivable import waivable_finding
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.gates.suites.suite_runs import SuiteRuns

_INVALID_IN_ANY_LANGUAGE = ")]} this file must fail to load {[(\n"


def not_rerun(runs: SuiteRuns, edits: Edits, rerun: Rerun) -> list[Edit]:
    made = [run for run in rerun.runs if run.report or run.run.succeeded]
    made += [run for _, run in rerun.failures if run not in made]
    changed = [edit for edit in edits.affecting_old_tests if edit.change.old and not edit.problem]
    if not made:
        return [edit for edit in changed if edit.role in ("test", "support")]
    tests = [edit for edit in changed if edit.role == "test" and not is_sample(edit.path)]
    unreported = [edit for edit in tests if not any(_shows(run, edit, runs) for run in made)]
    return list(_not_loaded(unreported, made, runs, edits, rerun))


def finding_about(edits: list[Edit], rerun: Rerun) -> Finding:
    failed = next((run.run for run in rerun.runs if not run.run.succeeded), None)
    message = (
        f"Could not check {one_line(', '.join(edit.path for edit in edits), 300)}: the phase changed that, "
        "and no command ran it as it stood at `start`. Undo the change, or use `keep-coding plan amend` "
        "to add a command that runs it, or to name it in `rewritesTests`."
    )
    content = [edit.change for edit in edits]
    return waivable_finding(
        FindingCode.OLD_TESTS_NOT_RUN, message, edits[0].path, content=content, run=failed
    )


def _shows(run: SuiteRun, edit: Edit, runs: SuiteRuns) -> bool:
    """Return whether this run is known to have run the old form of a test file."""
    path = edit.path
    if any(script.file == path for script in run.command.scripts):
        return True
    if run.report is None:
        return False
    if results := run.report.in_file(path):
        # A file that loads in neither form may only have been given the wrong environment.
        later = [*results, *runs.combined_report().in_file(path)]
        return not edit.change.new or any(each.name or each.status != "failed" for each in later)
    # A runner lists no file without tests, and may not say which file a test is in.
    home = home_of(path, runs.old)
    is_complete = run.run.succeeded or len(run.command.launches) == 1
    launches = (each for each in run.command.launches if is_complete and is_inside(each.folder, home))
    return any(each.covers(path) for each in launches)


def _not_loaded(
    tests: list[Edit], made: list[SuiteRun], runs: SuiteRuns, edits: Edits, rerun: Rerun
) -> Iterator[Edit]:
    """A command without a report has run a file if it fails once that file is broken."""
    failed = {run.command.text for _, run in rerun.failures}
    groups: dict[object, list[Edit]] = {}
    for edit in tests:
        groups.setdefault((ecosystem_of(edit.path), home_of(edit.path, runs.old)), []).append(edit)
    for group in groups.values():
        undeclared = [edit for edit in group if not edits.is_declared(edit.path)]
        commands = [
            run.command.text
            for run in made
            if not run.lists_every_file and any(is_inside(e.path, run.command.folder) for e in group)
        ]
        if failed.intersection(commands):  # The failure is judged already.
            continue
        if undeclared and commands:
            runs.context.report("Checking that the commands run the changed tests")
            broken = with_texts(rerun.files, {edit.path: _INVALID_IN_ANY_LANGUAGE for edit in undeclared})
            passed = [run.command.text for run in made if run.command.text in commands and run.run.succeeded]
            if not all(run.run.succeeded for run in runs.in_checkout(broken, passed, GATE)):
                continue
        yield from group
