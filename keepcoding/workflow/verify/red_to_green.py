"""Check again that what a phase offered as proof fails on the code from before the phase."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.plan import Phase
from keepcoding.domain.proof import PhaseProof
from keepcoding.domain.receipt import Receipt
from keepcoding.domain.verdicts import CommandRun, Finding
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.execution.executor import CommandExecutor, Job
from keepcoding.gates.own_files import code_tree, code_tree_ids
from keepcoding.gates.suites.running import SuiteRun, run_with_report
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import edit_tree
from keepcoding.git.tree import Tree
from keepcoding.workflow.verify.proof import Checkpoint, Proof

_MAX_COMMITS_SEARCHED = 2000
_LACKS_BASE = "This clone lacks the code from before the phase."
_CheckOut = Callable[[str], AbstractContextManager[Repository]]


def repeat_red_to_green(
    repo: Repository,
    head: str,
    found: Proof,
    checkpoints: list[Checkpoint],
    executor: CommandExecutor,
    check_out: _CheckOut,
) -> None:
    """Add a finding to each checkpoint that was proved. Red shows nothing unless HEAD was green."""
    proved = [
        (each, each.receipt, gate.proof)
        for each in checkpoints
        if each.receipt and each.passed
        for gate in each.receipt.gates
        if gate.proof and gate.proof.command and not gate.proof.has_inline_tests
    ]
    if not proved:
        return
    receipts = [each.receipt for each in checkpoints if each.receipt]
    trees = _trees_by_code_tree(repo, head, receipts)
    for checkpoint, receipt, proof in proved:
        earlier = (
            each for each in receipts[receipts.index(receipt) :: -1] if each.project_id == receipt.project_id
        )
        since = next((each for each in earlier if each.base_code_tree in trees), None)
        if since is None:
            message = f"Red to green was not repeated. {_LACKS_BASE}"
            checkpoint.findings.append(
                Finding(code=FindingCode.RED_TO_GREEN, message=message, severity="note")
            )
            continue
        own = trees.get(receipt.code_tree)
        tests = repo.entries(own or head, *proof.test_files) if proof.test_files else {}
        base = repo.tree_of(trees[since.base_code_tree])
        tree = edit_tree(repo, base, {path: tests.get(path) for path in proof.test_files})
        plan = found.plan(receipt.plan.path).plan
        phase = next(each for each in plan.phases if each.id == receipt.phase)
        timeout_ms = phase.timeout_under(plan.contract)
        try:
            with check_out(tree) as place:
                run = _run(place, Tree(repo, tree), proof.command or "", phase, timeout_ms, executor)
        except (RefusedError, PrerequisiteError) as error:
            message = f"Red to green was not repeated. {error.message}"
            checkpoint.findings.append(Finding(code=error.code, message=message, severity="warning"))
        else:
            stand_in = None if since is receipt else since.number
            checkpoint.findings.append(_finding(run, proof, stand_in, has_own_tests=own is not None))


def _trees_by_code_tree(repo: Repository, head: str, receipts: list[Receipt]) -> dict[str, str]:
    """Map code tree ids to a commit or tree with that code.

    A squash drops the phases' commits. A phase's code is then its base with its files as HEAD has them,
    unless a later change touched one of those. The id shows which it is.
    """
    commits = repo.text("rev-list", f"--max-count={_MAX_COMMITS_SEARCHED}", head).split()
    trees = {tree: commit for commit, tree in code_tree_ids(repo, commits).items()}
    trees[repo.empty_tree] = repo.empty_tree
    at_head = cache(lambda: repo.entries(head))
    for each in receipts:
        if each.code_tree not in trees and (base := trees.get(each.base_code_tree)):
            files = {path: at_head().get(path) for path in each.changed_files}
            rebuilt = edit_tree(repo, repo.tree_of(base), files)
            trees[code_tree(repo, rebuilt)] = rebuilt
    return trees


def _run(
    place: Repository, files: Tree, command: str, phase: Phase, timeout_ms: int, executor: CommandExecutor
) -> SuiteRun:
    def execute(text: str, **options: Any) -> CommandRun:
        return executor.run(Job(text, "replay", place.root, files.tree, timeout_ms, ("**",), **options))

    for text in phase.acceptance_commands:
        if text != command and recognise(text, files).purpose is Purpose.PREPARES:
            execute(text)
    return run_with_report(
        command, files, executor.policy, partial(execute, command), root=place.root, thorough=True
    )


def _finding(run: SuiteRun, proof: PhaseProof, stand_in: int | None, has_own_tests: bool) -> Finding:
    """`stand_in` is the number of the earlier checkpoint whose base was used, if the phase's own is gone."""
    failed = {test.family_id for test in run.failed}
    passed = {test.family_id for test in (run.report.passed if run.report else ())} - failed
    is_green = (run.run.succeeded and not failed) or (
        proof.red_to_green and passed.issuperset(proof.red_to_green)
    )
    command = f"`{run.run.command}`"
    if stand_in:
        result = "passes" if is_green else "fails"
        message = f"{_LACKS_BASE} {command} {result} on the code from before checkpoint {stand_in}."
        return Finding(code=FindingCode.RED_TO_GREEN, message=message, severity="note")
    if not is_green:
        message = f"{command} fails on the code from before the phase, as the receipt says."
        return Finding(code=FindingCode.RED_TO_GREEN, message=message, severity="note")
    message = f"The receipt's proof, {command}, passes on the code from before the phase too."
    # HEAD's tests stand in where the phase's own commit is gone, and a later phase may have changed them.
    return Finding(
        code=FindingCode.NOTHING_PROVED, message=message, severity="error" if has_own_tests else "warning"
    )
