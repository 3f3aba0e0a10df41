"""Run the gates until what they tested is what would be committed."""

from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from keepcoding.domain import globs
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.paths import is_source
from keepcoding.execution.executor import CommandExecutor
from keepcoding.gates.candidate import Candidate
from keepcoding.gates.context import CheckpointRequest, GateContext, judge
from keepcoding.gates.pipeline import GateResults, run_gates
from keepcoding.gates.workspace import Workspace, Write
from keepcoding.git.snapshots import snapshot
from keepcoding.git.work_files import write_files
from keepcoding.workflow.changes import user_edits
from keepcoding.workflow.changes.candidates import build_candidate, without_files
from keepcoding.workflow.changes.merged_candidates import merged_candidate


class GateRun(NamedTuple):
    """One run of the gates on one candidate."""

    context: GateContext
    results: GateResults

    @property
    def written(self) -> dict[str, Write]:
        return self.context.workspace.written

    @property
    def rewrote(self) -> bool:
        """Return whether a command changed a file that was already there."""
        return any(write.change.old for write in self.written.values())


def run_gates_until_stable(
    request: CheckpointRequest, executor: CommandExecutor, report: Callable[[str], None]
) -> GateRun:
    """Formatters rewrite files, so the gates get one more run on the new snapshot, but no third."""
    first = _run(GateContext.create(request, _build(request), executor, report))
    if drafts := _drafts_named_by_failures(first):
        report(f"Running the gates again without {', '.join(drafts)}, which no commit will hold")
        first = _run_again(first, replace(_build(request), isolated=True))
    first = _without_saves_by_the_user(first)
    worth_repeating = first.rewrote or not first.results.costs_attempt
    if first.results.bad_write or first.results.error or not first.written or not worth_repeating:
        return first

    report("The commands changed files; running the gates again on the new snapshot")
    second = _run_again(first, replace(_build(request), isolated=first.context.candidate.isolated))
    second = _without_saves_by_the_user(second, second.written)
    if second.results.bad_write or second.results.costs_attempt or not second.written:
        return second
    if stable := _without_output_files(first, second):
        stable.results.add("scope", judge([_only_output(path) for path in second.written]))
        return stable
    second.results.add("acceptance", judge([_keeps_changing(write) for write in second.written.values()]))
    return second


def _build(request: CheckpointRequest) -> Candidate:
    candidate = build_candidate(
        request.repo, request.baseline, request.phase.allowed_scope, request.draft_files
    )
    return merged_candidate(candidate, request.home, request.phase.id) if request.is_parallel else candidate


def _run(context: GateContext) -> GateRun:
    with closing(context.workspace):
        run = GateRun(context, run_gates(context))
    if not run.results.bad_write:
        _copy_formatted_files(run)
    return run


def _run_again(run: GateRun, candidate: Candidate, watched: Collection[str] = ()) -> GateRun:
    workspace = Workspace(candidate, run.context.phase.allowed_scope, watched)
    return _run(replace(run.context, candidate=candidate, workspace=workspace, runs=[]))


def _drafts_named_by_failures(run: GateRun) -> list[str]:
    """Return the drafts that a failed command names, as a formatting check of the whole tree names plan.json."""
    candidate = run.context.candidate
    if candidate.isolated or run.results.bad_write or run.results.passed:
        return []
    drafts = [path for path in dict.fromkeys(candidate.draft_files) if (candidate.repo.root / path).exists()]
    outputs = [each.output for each in run.context.runs if not each.succeeded]
    return [path for path in drafts if any(path in output for output in outputs)]


def _without_saves_by_the_user(run: GateRun, also: Collection[str] = ()) -> GateRun:
    """Tell a command's write from a file that the user saved meanwhile, by running the gates in a checkout.

    That is worth a run for the files outside the scope, and for those in `also`.
    """
    context = run.context
    scope = context.phase.allowed_scope
    in_work_tree = {path: write for path, write in run.written.items() if write.in_work_tree}
    outside = [path for path in in_work_tree if not globs.matches(path, scope)]
    if not (outside or any(in_work_tree[path].change.old for path in in_work_tree if path in also)):
        return run
    context.report("Files changed while the commands ran; running the gates again outside the work tree")
    again = _run_again(run, replace(context.candidate, isolated=True), watched=in_work_tree)
    repeated = {each.command for each in again.context.runs}
    saves = {path for path in outside if path not in again.written and in_work_tree[path].command in repeated}
    if saves:
        user_edits.assign_paths(context.repo, context.request.baseline, saves.__contains__)
    return again


def _copy_formatted_files(run: GateRun) -> None:
    """Copy to the work tree what a formatter rewrote in a checkout, unless the file there has changed since."""
    candidate = run.context.candidate
    changes = [write.change for write in run.written.values() if not write.in_work_tree and write.change.new]
    if not changes:
        return
    different = {change.path for change in candidate.repo.changes(candidate.tree, snapshot(candidate.repo))}
    # A hook that stashes the phase's edits and then fails leaves them undone.
    undone = {(change.path, change.old) for change in candidate.changes}
    formatted = {
        path: new for path, old, new in changes if old and path not in different and (path, new) not in undone
    }
    write_files(candidate.repo, formatted)


def _without_output_files(first: GateRun, second: GateRun) -> GateRun | None:
    """Return a run without the files that keep changing, if all of those are new and are not source code."""
    candidate = second.context.candidate
    added = {each.path for each in candidate.changes if each.old is None and not is_source(each.path)}
    if not second.written.keys() <= added:
        return None
    if not first.rewrote and second.written.keys() == first.written.keys():
        return first
    third = _run_again(second, without_files(candidate, second.written))
    return None if third.written else third


def _only_output(path: str) -> Finding:
    message = f"{path} is left uncommitted, since the commands write it anew on every run. It belongs in .gitignore."
    return Finding(code=FindingCode.COMMAND_OUTPUT, path=path, message=message, severity="note")


def _keeps_changing(write: Write) -> Finding:
    path = write.change.path
    message = (
        f"{path} changed again while `{write.command}` ran, so what was tested is not what would be committed. "
        "Make the command leave it alone or, if it is only output, stop tracking it."
    )
    return Finding(code=FindingCode.TREE_KEEPS_CHANGING, path=path, message=message)
