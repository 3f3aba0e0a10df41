"""Check again that what a phase offered as proof fails on the code from before the phase."""

from functools import partial
from typing import Any

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.plan import Phase
from keepcoding.domain.proof import PhaseProof
from keepcoding.domain.verdicts import CommandRun, Finding
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.execution.checkouts import temporary_checkout
from keepcoding.execution.executor import CommandExecutor, Job
from keepcoding.execution.ignored_files import survey
from keepcoding.gates.own_files import code_tree_ids
from keepcoding.gates.suites.running import SuiteRun, run_with_report
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import edit_tree, ignored_paths, snapshot
from keepcoding.git.tree import Tree
from keepcoding.system.clock import now_ms
from keepcoding.workflow.verify.proof import Checkpoint, Proof

_MAX_COMMITS_SEARCHED = 2000


def repeat_red_to_green(
    repo: Repository, head: str, found: Proof, checkpoints: list[Checkpoint], executor: CommandExecutor
) -> None:
    """Add a finding to each checkpoint that was proved."""
    proved = [
        (each, each.receipt, gate.proof)
        for each in checkpoints
        if each.receipt
        for gate in each.receipt.gates
        if gate.proof and gate.proof.command and not gate.proof.has_inline_tests
    ]
    if not proved:
        return
    commits = repo.text("rev-list", f"--max-count={_MAX_COMMITS_SEARCHED}", head).split()
    commit_of = {tree: commit for commit, tree in code_tree_ids(repo, commits).items()}
    commit_of[repo.empty_tree] = repo.empty_tree
    for checkpoint, receipt, proof in proved:
        base, own = commit_of.get(receipt.base_code_tree), commit_of.get(receipt.code_tree)
        if base is None:
            message = (
                "Red to green was not repeated, because this clone lacks the code from before the phase."
            )
            checkpoint.findings.append(
                Finding(code=FindingCode.RED_TO_GREEN, message=message, severity="note")
            )
            continue
        tests = repo.entries(own or head, *proof.test_files) if proof.test_files else {}
        tree = edit_tree(repo, repo.tree_of(base), {path: tests.get(path) for path in proof.test_files})
        plan = found.plan(receipt.plan.path).plan
        phase = next(each for each in plan.phases if each.id == receipt.phase)
        try:
            run = _run(repo, tree, proof.command or "", phase, phase.timeout_under(plan.contract), executor)
        except (RefusedError, PrerequisiteError) as error:
            message = f"Red to green was not repeated. {error.message}"
            checkpoint.findings.append(Finding(code=error.code, message=message, severity="warning"))
        else:
            checkpoint.findings.append(_finding(run, proof, has_own_tests=own is not None))


def _run(
    repo: Repository, tree: str, command: str, phase: Phase, timeout_ms: int, executor: CommandExecutor
) -> SuiteRun:
    files = Tree(repo, tree)
    ignored = survey(repo.root, ignored_paths(repo), since_ms=now_ms()).needed
    edited = [change.path for change in repo.changes(repo.tree_of(repo.head()), snapshot(repo))]
    with temporary_checkout(repo, tree, ignored=ignored, edited=edited) as place:

        def execute(text: str, **options: Any) -> CommandRun:
            return executor.run(Job(text, "replay", place.root, tree, timeout_ms, ("**",), **options))

        for text in phase.acceptance_commands:
            if text != command and recognise(text, files).purpose is Purpose.PREPARES:
                execute(text)
        return run_with_report(
            command, files, executor.policy, partial(execute, command), root=place.root, thorough=True
        )


def _finding(run: SuiteRun, proof: PhaseProof, has_own_tests: bool) -> Finding:
    failed = {test.family_id for test in run.failed}
    passed = {test.family_id for test in (run.report.passed if run.report else ())} - failed
    if not (
        (run.run.succeeded and not failed) or (proof.red_to_green and passed.issuperset(proof.red_to_green))
    ):
        message = f"`{run.run.command}` fails on the code from before the phase, as the receipt says."
        return Finding(code=FindingCode.RED_TO_GREEN, message=message, severity="note")
    message = f"The receipt's proof, `{run.run.command}`, passes on the code from before the phase too."
    # HEAD's tests stand in where the phase's own commit is gone, and a later phase may have changed them.
    return Finding(
        code=FindingCode.NOTHING_PROVED, message=message, severity="error" if has_own_tests else "warning"
    )
