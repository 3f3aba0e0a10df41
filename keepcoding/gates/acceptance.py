"""The phase's own commands must pass."""

from keepcoding.domain.spending import duration
from keepcoding.domain.verdicts import CommandRun, Finding
from keepcoding.gates.excerpts import excerpt
from keepcoding.gates.interface import Trial, Verdict, judge
from keepcoding.gates.suites.suite_runs import SuiteRuns


def check(trial: Trial) -> Verdict:
    runs = SuiteRuns.of(trial)
    for command in trial.phase.acceptance_commands:
        run = runs.on_candidate(command, "acceptance").run
        if not run.succeeded:
            return judge([failure_of(run, trial)])
    return judge([])


def failure_of(run: CommandRun, trial: Trial) -> Finding:
    if run.stopped == "timeout":
        code, what = "command-timeout", f"timed out after {duration(run.duration_ms)} and was stopped"
    elif run.stopped == "output-limit":
        code, what = "command-output-limit", "printed more than the output limit and was stopped"
    else:
        code, what = "command-failed", f"exited {run.exit_code}"
    failed_before = (
        past for past in trial.standing.earlier_runs if past.command == run.command and not past.succeeded
    )
    earlier = next((past.output for past in failed_before), None)
    return Finding(
        code=code, message=f"`{run.command}` {what}.", excerpt=excerpt(run.output, earlier) or None
    )
