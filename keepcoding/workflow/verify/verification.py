"""Check that HEAD's proof is unchanged and its code is what was tested. On request, replay the commands too."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.environment import removed_variables
from keepcoding.domain.errors import RefusedError, UsageError
from keepcoding.domain.phase_work import PhaseWork
from keepcoding.domain.receipt import Receipt, work_by_phase
from keepcoding.domain.team_rules import RULES_FILE, TeamRules
from keepcoding.domain.text import counted, one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.own_files import code_tree_ids, is_own
from keepcoding.gates.team_rules import read_rules
from keepcoding.git.repository import Repository
from keepcoding.workflow.check.base import default_branch
from keepcoding.workflow.verify import history, team_rules, unverified
from keepcoding.workflow.verify.audit import already_failing_suites, audit
from keepcoding.workflow.verify.proof import Checkpoint, Proof
from keepcoding.workflow.verify.report import CheckpointReport, ReplayedCommand, Verification


@dataclass
class Inspection:
    """The audited proof of one commit. `findings` are those that belong to no single checkpoint."""

    proof: Proof
    checkpoints: list[Checkpoint]  # oldest first
    findings: list[Finding]
    added_by: dict[str, history.AddingCommit]
    code_tree: str
    commit_of: dict[str, str]  # by receipt id, where the commit that added it holds exactly its code tree

    @property
    def receipts(self) -> list[Receipt]:
        return [checkpoint.receipt for checkpoint in self.checkpoints if checkpoint.receipt]

    @property
    def errors(self) -> list[Finding]:
        of_checkpoints = (finding for checkpoint in self.checkpoints for finding in checkpoint.findings)
        return [finding for finding in (*self.findings, *of_checkpoints) if finding.severity == "error"]

    def has_tested(self, project_id: str) -> bool:
        """Return whether the commit holds the very code that the project's last checkpoint tested."""
        own = [receipt for receipt in self.receipts if receipt.project_id == project_id]
        return bool(own) and own[-1].code_tree == self.code_tree

    def work_by_phase(self, project_id: str) -> dict[str, PhaseWork]:
        """Return what the project's valid receipts say about each phase."""
        own = (each for each in self.checkpoints if each.project_id == project_id and each.passed)
        commits = {path: each.commit for path, each in self.added_by.items()}
        return work_by_phase((each.receipt for each in own if each.receipt), commits)

    def unverified_paths(self, repo: Repository, head: str) -> list[str]:
        return unverified.unverified_paths(repo, head, self.proof.graph.home, self.receipts, self.commit_of)


def inspect(repo: Repository, commit: str) -> Inspection:
    proof = Proof(repo, commit)
    added_by = history.adding_commits(repo, commit)
    findings = [*audit(proof), *history.check_history(proof, added_by)]
    trees = code_tree_ids(repo, list(dict.fromkeys([commit, *(each.commit for each in added_by.values())])))
    ordered = _in_order(proof.checkpoints, added_by, trees[commit])
    commit_of = {
        each.receipt.id: addition.commit
        for each in ordered
        if each.receipt
        and (addition := added_by.get(each.path))
        and trees.get(addition.commit) == each.receipt.code_tree
    }
    return Inspection(proof, ordered, findings, added_by, trees[commit], commit_of)


def verify(
    repo: Repository,
    *,
    since: str | None = None,
    replay: bool = False,
    allowed_commands: tuple[str, ...] | None = None,
    report: Callable[[str], None] = lambda message: None,
) -> Verification:
    head = repo.head()
    if head is None:
        return Verification(passed=False, head=None, findings=[_no_receipts()])
    found = inspect(repo, head)
    selected = found.checkpoints if since is None else _new_since(repo, head, since, found)
    found.findings += history.check_work_tree(repo, found.proof)
    if not found.checkpoints:
        return Verification(passed=False, head=head, findings=[*found.findings, _no_receipts()])

    last = found.checkpoints[-1]
    # A damaged last receipt that `--since` has excused still says nothing about the code.
    differs = last.receipt.code_tree != found.code_tree if last.receipt else last.passed
    paths = found.unverified_paths(repo, head) if differs and last.receipt else []
    checks = _apply_rules(repo, head, found, selected, since, replay)
    replayed, removed = None, list[str]()
    if replay and not found.errors:
        replayed, removed = _replay(repo, head, found, selected, checks, allowed_commands, report)
    if differs:
        last.findings += unverified.as_findings(paths, "warning" if replayed and last.receipt else "error")
    between = unverified.between_checkpoints(repo, found.proof.graph.home, found.receipts, found.added_by)
    gaps = {receipt.id: [finding] for receipt, finding in between}
    for checkpoint in selected:
        if receipt := checkpoint.receipt:
            checkpoint.findings += [*_waived_and_known_failures(receipt), *gaps.get(receipt.id, [])]
    shown = {checkpoint.path for checkpoint in selected}
    return Verification(
        passed=not found.errors,
        head=head,
        checkpoints=[
            _report(each, found) for each in found.checkpoints if each.findings or each.path in shown
        ],
        findings=[*found.findings, *_uncommitted_code(repo, found)],
        unverified=paths,
        replayed=replayed,
        removed_variables=removed,
    )


def _in_order(
    checkpoints: list[Checkpoint], added_by: dict[str, history.AddingCommit], head_code: str
) -> list[Checkpoint]:
    """Sort checkpoints by project, and projects by their last receipts.

    A squash adds several receipts in one commit. Their times then decide, and after that the code at HEAD.
    """

    def place(checkpoint: Checkpoint) -> tuple[int, str, bool]:
        addition, receipt = added_by.get(checkpoint.path), checkpoint.receipt
        order = addition.order if addition else len(added_by) + 1  # only a merge commit added it
        return (order, receipt.created_at, receipt.code_tree == head_code) if receipt else (order, "", False)

    def number(checkpoint: Checkpoint) -> str:
        return checkpoint.path.rpartition("/")[2].partition("-")[0].zfill(12)

    within_projects = sorted(checkpoints, key=lambda each: (number(each), place(each)))
    project_places = {each.project_id: place(each) for each in sorted(checkpoints, key=place)}
    return sorted(within_projects, key=lambda each: (project_places[each.project_id], each.project_id))


def _new_since(repo: Repository, head: str, since: str, found: Inspection) -> list[Checkpoint]:
    """Return the checkpoints that `since` lacks. Errors that were already there become warnings."""
    revision = repo.resolve(f"{since}^{{commit}}") if since.strip() else None
    if revision is None:
        hint = "Name a commit, branch or tag that this clone has; a shallow one may need `git fetch --unshallow`."
        raise UsageError("unknown-revision", f"`{one_line(since)}` is not a commit.", hint)
    base = _fork_point(repo, revision, head)
    before = Proof(repo, base)
    if found.errors or found.findings:
        earlier = inspect(repo, base)
        known = set(map(repr, [*earlier.findings, *earlier.errors]))
        found.findings = [finding for finding in found.findings if repr(finding) not in known]
        for checkpoint in found.checkpoints:
            if checkpoint.path in before.entries:
                checkpoint.findings = [
                    _as_earlier_warning(each) if repr(each) in known else each for each in checkpoint.findings
                ]
    return [checkpoint for checkpoint in found.checkpoints if checkpoint.path not in before.entries]


def _apply_rules(
    repo: Repository,
    head: str,
    found: Inspection,
    selected: list[Checkpoint],
    since: str | None,
    replay: bool,
) -> list[str]:
    """Hold the latest job, or all that are new, to the team's rules. Return the checks that HEAD must pass."""
    jobs: dict[str, list[Checkpoint]] = {}
    for checkpoint in (each for each in found.checkpoints if each.receipt):
        jobs.setdefault(checkpoint.project_id, []).append(checkpoint)
    names = list(jobs)[-1:] if since is None else jobs.keys() & {each.project_id for each in selected}
    try:
        rules, changed = TeamRules(), set[str]()
        target = since or _where_the_branch_began(repo, head)
        if target and repo.resolve(f"{target}:{RULES_FILE}"):
            rules = read_rules(repo, target)
            changed = {change.path for change in repo.changes(_fork_point(repo, target, head), head)}
        # A plan cannot be approved afterwards, so only the rules at the job's start can ask for that.
        of_target = rules.model_copy(update={"approve_plan": False})
        for first, *later in (jobs[name] for name in names):
            start = first.receipt and first.receipt.base_commit
            # A shallow clone lacks that commit, so HEAD's rules stand in for it.
            start = start and (repo.resolve(f"{start}^{{commit}}") or head)
            if start and repo.resolve(f"{start}:{RULES_FILE}"):
                rules |= (at_start := read_rules(repo, start))
                team_rules.check_job([first, *later], at_start | of_target, replay)
                if target is None:
                    changed = team_rules.changed_on_this_branch(repo, head, first.path)
            elif changed:
                team_rules.check_job([first, *later], of_target, replay)
        reported = {finding.path for finding in found.errors}
        unapproved = team_rules.unapproved_changes(repo, head, found.proof, found.receipts, rules, changed)
        found.findings += [finding for finding in unapproved if finding.path not in reported]
        return (rules | read_rules(repo, head)).checks
    except RefusedError as error:
        found.findings.append(Finding(code=error.code, message=error.message, path=RULES_FILE))
        return []


def _where_the_branch_began(repo: Repository, head: str) -> str | None:
    """Return the commit at which HEAD left the default branch, or None if it has not."""
    remotes = sorted(repo.text("remote").split(), key=lambda each: each != "origin")
    name = default_branch(repo, remotes, repo.location.branch().removeprefix("refs/heads/"))
    refs = [*(f"refs/remotes/{remote}/{name}" for remote in remotes), f"refs/heads/{name}"] if name else []
    default = next(filter(None, map(repo.resolve, refs)), None)
    fork_point = default and _fork_point(repo, default, head)
    return None if fork_point == head else fork_point


def _fork_point(repo: Repository, revision: str, head: str) -> str:
    return repo.attempt("merge-base", "--end-of-options", revision, head).stdout.decode().strip() or revision


def _as_earlier_warning(finding: Finding) -> Finding:
    return finding.model_copy(update={"severity": "warning", "message": f"From before: {finding.message}"})


def _replay(
    repo: Repository,
    head: str,
    found: Inspection,
    selected: list[Checkpoint],
    checks: list[str],
    allowed_commands: tuple[str, ...] | None,
    report: Callable[[str], None],
) -> tuple[list[ReplayedCommand], list[str]]:
    """Replay the commands, and also return the names of the variables that they ran without.

    It covers whole projects, since a new phase can break an old one. With nothing due, it covers the latest.
    """
    from keepcoding.execution.executor import CommandExecutor
    from keepcoding.workflow.verify.replay import replay

    projects = {checkpoint.project_id for checkpoint in selected or found.checkpoints[-1:]}
    # Any finding left here dates from before `--since`, and that checkpoint's commands cannot be trusted.
    valid = [each for each in found.checkpoints if each.project_id in projects and not each.findings]
    executor = CommandExecutor(repo, allowed_commands=allowed_commands, report=report)
    replayed = replay(repo, head, found.proof, valid, executor, checks)
    anything_ran = any(each.exit_code is not None for each in replayed)
    return replayed, removed_variables(os.environ, executor.policy) if anything_ran else []


def _waived_and_known_failures(receipt: Receipt) -> list[Finding]:
    """Return the waivers and the known failures of a checkpoint, which its reviewer should see."""
    waived = [
        Finding(
            code=waiver.code,
            message=f"{one_line(waiver.message, 300)} Reason: {one_line(waiver.reason)}",
            path=waiver.path,
            severity="waived",
        )
        for waiver in receipt.waivers
    ]
    return [*waived, *already_failing_suites(receipt)]


def _uncommitted_code(repo: Repository, found: Inspection) -> list[Finding]:
    records = repo.fields("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
    paths = [record[3:] for record in records if not is_own(record[3:], found.proof.graph.home)]
    message = (
        f"Only HEAD was checked, not the edits to {counted(len(paths), 'file')}: {one_line(', '.join(paths))}"
    )
    return [Finding(code=FindingCode.UNCOMMITTED_CODE, message=message, severity="note")] if paths else []


def _report(checkpoint: Checkpoint, found: Inspection) -> CheckpointReport:
    receipt = checkpoint.receipt
    return CheckpointReport(
        phase=checkpoint.phase,
        passed=checkpoint.passed,
        findings=checkpoint.findings,
        project=checkpoint.project_id,
        receipt=checkpoint.path,
        kind=receipt.kind if receipt else None,
        code_tree=receipt.code_tree if receipt else None,
        commit=found.commit_of.get(receipt.id) if receipt else None,
    )


def _no_receipts() -> Finding:
    return Finding(
        code=FindingCode.NO_RECEIPTS, message="HEAD holds no receipt, so there is nothing to check."
    )
