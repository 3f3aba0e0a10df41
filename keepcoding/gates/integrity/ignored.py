"""An ignored file is not committed, so the tests must pass without one that was written since `start`."""

from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.integrity.canary import GATE
from keepcoding.gates.integrity.objections import objection
from keepcoding.gates.suites.reports import Result
from keepcoding.gates.suites.running import SuiteRun, named
from keepcoding.gates.suites.suite_runs import SuiteRuns


def check(runs: SuiteRuns) -> list[Finding]:
    fresh = runs.fresh_ignored
    if not fresh:
        return []
    runs.trial.report("Running the tests without the ignored files that are new")
    rerun = [
        text
        for text, run in runs.made.items()
        if run.report or (run.run.succeeded and not run.command.installs)
    ]
    for before, now in zip(
        map(runs.made.get, rerun), runs.elsewhere(runs.new.tree, rerun, GATE), strict=True
    ):
        assert before is not None
        lost = _lost(before, now)
        if lost or (before.run.succeeded and not now.run.succeeded) or (before.report and not now.report):
            culprits = [path for path in fresh if _stem(path) in now.run.output] or fresh
            what = f"these do not pass: {named(lost)}" if lost else f"`{now.run.command}` fails"
            message = (
                f"Git ignores {one_line(', '.join(culprits), 300)}, so a checkpoint would leave that out; "
                f"and without it, {what}. Put what the code needs in tracked files, within the phase's scope."
            )
            content = [runs.trial.candidate.code_tree, *fresh]
            return [
                objection(
                    "needs-ignored-file", message, culprits[0], tests=lost, content=content, run=now.run
                )
            ]
    return []


def _lost(before: SuiteRun, now: SuiteRun) -> list[Result]:
    """Tests that fail without the files, having passed with them or been kept from running by them."""
    if before.report is None:
        return []
    return [test for test in now.failed if before.report.statuses_of(test) != {"failed"}]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].lstrip(".").partition(".")[0]
