"""An ignored file is not committed, so the tests must pass without one that was written since `start`."""

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.execution.ignored_files import bare_name
from keepcoding.gates.integrity import GATE
from keepcoding.gates.integrity.waivable import waivable_finding
from keepcoding.gates.suites.running import SuiteRun, named
from keepcoding.gates.suites.suite_runs import SuiteRuns


def check(runs: SuiteRuns) -> list[Finding]:
    if not runs.fresh_ignored:
        return []
    runs.context.report("Running the commands without the ignored files that are new")
    made = [run for run in runs.made.values() if run.command.purpose is not Purpose.INSTALLS]
    made = [run for run in made if run.report or run.run.succeeded]
    without = runs.elsewhere(runs.new.tree, [run.command.text for run in made], GATE)
    findings = (_difference(before, now, runs) for before, now in zip(made, without, strict=True))
    return [finding for finding in findings if finding][:1]


def _difference(before: SuiteRun, now: SuiteRun, runs: SuiteRuns) -> Finding | None:
    # A test that was not seen to fail may also have been kept from running.
    lost = [test for test in now.failed if before.report and before.report.statuses_of(test) != {"failed"}]
    fails_now = before.run.succeeded and not now.run.succeeded
    if not (lost or fails_now or (before.report and not now.report)):
        return None
    culprits = [
        path for path in runs.fresh_ignored if bare_name(path) in now.run.output
    ] or runs.fresh_ignored
    what = f"these fail: {named(lost)}" if lost else f"`{now.command.text}` fails"
    message = (
        f"Git ignores {one_line(', '.join(culprits), 300)}, so no commit would hold that; and without it, "
        f"{what}. Put what the code needs in tracked files, within the phase's scope."
    )
    content = [runs.context.candidate.code_tree, *culprits]
    return waivable_finding(
        FindingCode.NEEDS_IGNORED_FILE, message, culprits[0], tests=lost, content=content, run=now.run
    )
