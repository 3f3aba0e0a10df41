"""Save each file that a refusal may lead the agent to undo, and tell it how to get the file back."""

import os
import shlex

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.verdicts import Finding
from keepcoding.git.repository import Repository
from keepcoding.git.saved import save_files
from keepcoding.git.snapshots import snapshot
from keepcoding.workflow.checkpoint.gate_run import GateRun

_MESSAGE = "Edits that a refused checkpoint asked to undo"
_UNDOING_GATES = ("scope", "secrets", "test-integrity", "correction")


def save_refused_edits(run: GateRun, project_id: str) -> None:
    """Set `recover` on each finding that refuses a file of the work tree."""
    context, repo = run.context, run.context.repo
    candidate, name = context.candidate, f"{project_id}/{context.phase.id}"
    refusals = [
        finding
        for gate in run.results.gates
        for finding in gate.findings
        if gate.name in _UNDOING_GATES and finding.severity == "error"
    ]
    edited = {each.path for each in (*candidate.changes, *candidate.own_changes, *candidate.left_out)}
    edited |= {*run.written, *candidate.new_ignored, *candidate.baseline.hook_counts}
    paths = {
        id(finding): [path for path in _paths_of(finding, run) if path in edited] for finding in refusals
    }
    if any(paths.values()):
        # A reply lists only so many findings, and the agent may well undo every file outside the scope.
        unlisted = [path for path in candidate.changed_files if context.may_be_the_users(path)]
        secret = [
            each.path or "" for gate in run.results.gates if gate.name == "secrets" for each in gate.findings
        ]
        saved = save_files(
            repo, name, {*unlisted, *(path for each in paths.values() for path in each)}, _MESSAGE, secret
        )
        for finding in (each for each in refusals if paths[id(each)]):
            finding.recover = saved.recover_command(*paths[id(finding)])
    for finding in (each for each in refusals if each.code == FindingCode.SUBMODULE_EDITED):
        finding.recover = _save_submodule(repo, finding.path or "", name)


def _paths_of(finding: Finding, run: GateRun) -> list[str]:
    if finding.code == FindingCode.LATE_EDIT_FAILS:
        return sorted(run.context.history.late_edits)
    return [finding.path] if finding.path else []


def _save_submodule(repo: Repository, path: str, name: str) -> str | None:
    module = Repository.at(repo.root / path)
    edited = [change.path for change in module.changes(module.tree_of(module.head()), snapshot(module))]
    if not edited:
        return None
    command = save_files(module, name, edited, _MESSAGE).recover_command(*edited)
    return command.replace("git", f"git -C {shlex.quote(os.fspath(module.root))}", 1)
