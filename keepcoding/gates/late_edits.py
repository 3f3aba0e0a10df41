"""At completion, check that changes made outside any phase neither hide a failure nor cause one."""

from collections.abc import Iterator
from dataclasses import replace

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.context import GateContext, Verdict, fingerprint, judge
from keepcoding.gates.excerpts import excerpt
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.secrets import added_secrets
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.snapshots import edit_tree


def check(context: GateContext) -> Verdict:
    return judge([*_committed(context), *_uncommitted(context)], costs_attempt=False)


def _committed(context: GateContext) -> Iterator[Finding]:
    changes, candidate = list(context.history.late_commits), context.candidate
    if not changes:
        return
    yield from added_secrets(context, changes)
    listed = one_line(", ".join(change.path for change in changes), 300)
    yield Finding(
        code=FindingCode.NOT_CHECKPOINTED,
        message=f"Committed outside any phase: {listed}.",
        severity="warning",
    )
    before = edit_tree(context.repo, candidate.tree, {change.path: change.old for change in changes})
    edits = Edits(
        SuiteRuns(replace(context, candidate=replace(candidate, base_tree=before, changes=changes)))
    )
    if edits.affecting_old_tests:
        paths = one_line(", ".join(edit.path for edit in edits.affecting_old_tests))
        when = f"without the change to {paths} that was committed outside any phase"
        yield from _failures(
            context, edits.tree_without(edits.affecting_old_tests), FindingCode.LATE_TEST_CHANGE, when
        )


def _uncommitted(context: GateContext) -> Iterator[Finding]:
    late = {
        each.path: each.new for each in context.candidate.left_out if each.path in context.history.late_edits
    }
    if late:
        paths = one_line(", ".join(late))
        message = f"Edited after the last checkpoint, and in no commit: {paths}."
        yield Finding(code=FindingCode.NOT_CHECKPOINTED, message=message, severity="warning")
        tree = edit_tree(context.repo, context.candidate.tree, late)
        yield from _failures(
            context, tree, FindingCode.LATE_EDIT_FAILS, f"with the uncommitted edits to {paths}"
        )


def _failures(context: GateContext, tree: str, code: FindingCode, when: str) -> Iterator[Finding]:
    """Run the commands that passed on the final tree on `tree`, and report the first that fails."""
    with context.workspace.checkout(tree) as place:
        for command in dict.fromkeys(run.command for run in context.evidence):
            run = context.run_in(place, tree, command, "test-integrity")
            if not run.succeeded:
                yield Finding(
                    code=code,
                    message=f"`{command}` fails {when}. Undo that, or ask the operator.",
                    excerpt=excerpt(run.output) or None,
                    fingerprint=fingerprint(code, command, tree),
                )
                return
