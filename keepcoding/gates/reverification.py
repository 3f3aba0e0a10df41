"""The commands of each earlier phase that a change reaches must still pass."""

from collections.abc import Iterator

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.paths import is_prose
from keepcoding.domain.plan import Phase
from keepcoding.domain.text import one_line
from keepcoding.gates.acceptance import failure_of
from keepcoding.gates.context import GateContext, Verdict, judge


def check(context: GateContext) -> Verdict:
    reached = list(_reached_phases(context))
    for phase, reason in reached:
        for command in phase.acceptance_commands:
            run = context.test_runs.on_candidate(command, "acceptance").run
            if not run.succeeded:
                finding = failure_of(run, context)
                finding.message += (
                    f" The earlier phase `{phase.id}` must still pass it, since {one_line(reason, 500)}."
                    " If that phase is out of date, supersede it with `keep-coding plan amend`."
                )
                return judge([finding])
    context.reverified = [phase for phase, _ in reached]
    return judge([])


def _reached_phases(context: GateContext) -> Iterator[tuple[Phase, str]]:
    history, changed_files = context.history, context.candidate.changed_files
    if not (history.passed_phases and changed_files):
        return
    impact = context.test_runs.impact
    for phase in history.passed_phases:
        watched = {path for command in phase.acceptance_commands for path in parse_command(command).paths}
        watched.update(history.files_by_phase.get(phase.id, ()))
        if phase.verification_kind != "non-code":
            watched = {path for path in watched if not is_prose(path)}
        if changed := next((path for path in changed_files if path in watched), None):
            yield phase, f"{changed} changed"
        elif dependant := next((path for path in (*impact.files, *impact.tests) if path in watched), None):
            yield phase, f"what it depends on changed: {impact.why(dependant) or dependant}"
