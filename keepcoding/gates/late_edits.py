"""At completion: what was done outside any phase neither hides a failure nor causes one."""

from collections.abc import Iterator
from dataclasses import replace

from keepcoding.domain import globs
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.excerpts import excerpt
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.interface import Trial, Verdict, fingerprint, judge
from keepcoding.gates.secrets import added_secrets
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.system.snapshots import edit_tree


def check(trial: Trial) -> Verdict:
    return judge([*_committed(trial), *_uncommitted(trial)], costs_attempt=False)


def _committed(trial: Trial) -> Iterator[Finding]:
    changes, candidate = list(trial.standing.late_commits), trial.candidate
    if not changes:
        return
    yield from added_secrets(trial, changes)
    for change in changes:
        if globs.matches(change.path, trial.standing.approved_scopes):
            message = f"{change.path} needs the operator's approval, and was committed outside any phase."
            mark = fingerprint("unapproved", change.path, change.new)
            yield Finding(code="late-unapproved-change", message=message, path=change.path, fingerprint=mark)
    listed = one_line(", ".join(change.path for change in changes), 300)
    yield Finding(
        code="not-checkpointed", message=f"Committed outside any phase: {listed}.", severity="warning"
    )
    before = edit_tree(trial.repo, candidate.tree, {change.path: change.old for change in changes})
    edits = Edits(SuiteRuns(replace(trial, candidate=replace(candidate, base_tree=before, changes=changes))))
    if edits.weighty:
        paths = one_line(", ".join(edit.path for edit in edits.weighty))
        when = f"without the change to {paths} that was committed outside any phase"
        yield from _failures(trial, edits.undone(edits.weighty), "late-test-change", when)


def _uncommitted(trial: Trial) -> Iterator[Finding]:
    late = {
        each.path: each.new for each in trial.candidate.left_out if each.path in trial.standing.late_edits
    }
    if late:
        paths = one_line(", ".join(late))
        message = f"Edited after the last checkpoint, and in no commit: {paths}."
        yield Finding(code="not-checkpointed", message=message, severity="warning")
        tree = edit_tree(trial.repo, trial.candidate.tree, late)
        yield from _failures(trial, tree, "late-edit-fails", f"with the uncommitted edits to {paths}")


def _failures(trial: Trial, tree: str, code: str, when: str) -> Iterator[Finding]:
    """Run what passed on the final tree on this one."""
    with trial.checkout(tree) as place:
        for command in dict.fromkeys(run.command for run in trial.runs):
            run = trial.run_in(place, tree, command, "test-integrity")
            if not run.succeeded:
                yield Finding(
                    code=code,
                    message=f"`{command}` fails {when}. Undo that, or ask the operator.",
                    excerpt=excerpt(run.output) or None,
                    fingerprint=fingerprint(code, command, tree),
                )
                return
