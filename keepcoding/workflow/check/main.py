"""Present a branch to the gates as if it were one phase that started at its base."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.command_line import parse_command
from keepcoding.domain.command_rules import why_it_cannot_fail
from keepcoding.domain.errors import PrerequisiteError, RefusedError, UsageError
from keepcoding.domain.paths import is_inert
from keepcoding.domain.plan import Contract, Phase
from keepcoding.domain.records import Baseline
from keepcoding.domain.team_rules import RULES_FILE, TeamRules
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.execution.executor import CommandExecutor
from keepcoding.execution.read_only import read_only
from keepcoding.gates.candidate import Candidate
from keepcoding.gates.context import CheckpointRequest, GateContext, PhaseHistory, judge
from keepcoding.gates.own_files import code_tree
from keepcoding.gates.pipeline import GateResults
from keepcoding.gates.team_rules import read_rules
from keepcoding.git import snapshots
from keepcoding.git.repository import Repository
from keepcoding.git.tree import Tree
from keepcoding.system.clock import now_ms
from keepcoding.workflow.changes.candidates import overwritten_versions, split_own
from keepcoding.workflow.check import defaults
from keepcoding.workflow.check.base import Base, find_base
from keepcoding.workflow.check.gates import run_gates

_GOAL = "Check the branch"


@dataclass(frozen=True)
class CheckOptions:
    base: str | None = None
    commands: Sequence[str] = ()
    kind: str | None = None
    rewrites_tests: Sequence[str] = ()
    untested: Mapping[str, str] = field(default_factory=dict)
    timeout_ms: int | None = None


class CheckResult(NamedTuple):
    base: Base
    candidate: Candidate
    phase: Phase
    gates: GateResults


def check_branch(
    user_repo: Repository,
    options: CheckOptions,
    allowed_commands: tuple[str, ...] | None,
    report: Callable[[str], None],
) -> CheckResult:
    for command in options.commands:
        _require_a_check(command)
    base = find_base(user_repo, options.base)
    with read_only(user_repo) as repo:
        candidate = _candidate(repo, base)
        rules = _rules(repo, base, candidate)
        phase = _phase(candidate, options, rules)
        if not candidate.changes:
            return CheckResult(base, candidate, phase, _nothing_changed(base))
        contract = Contract(goal=_GOAL, deliverables=[_GOAL], done_when=[_GOAL])
        request = CheckpointRequest(
            contract,
            phase,
            _GOAL,
            PhaseHistory(rules=rules),
            candidate.baseline,
            repo,
            repo,
            dry_run=True,
            untested=options.untested,
        )
        executor = CommandExecutor(
            repo, allowed_commands=allowed_commands, report=report, policy_of=user_repo
        )
        context = GateContext.create(request, candidate, executor, report)
        with closing(context.workspace):
            if options.kind is None:
                phase = phase.model_copy(update={"verification_kind": defaults.kind_of(context.test_runs)})
                context.request = replace(request, phase=phase)
            gates = run_gates(context, allows_failing_new_tests=options.kind == "tests")
        if candidate.dirty_submodules:
            names = one_line(", ".join(candidate.dirty_submodules))
            message = f"The uncommitted edits inside these submodules were not checked: {names}."
            gates.add("scope", judge([Finding(code=FindingCode.SUBMODULE_EDITED, message=message)]))
        return CheckResult(base, candidate, phase, gates)


def _require_a_check(command: str) -> None:
    try:
        problem = why_it_cannot_fail(parse_command(command).argv)
    except ValueError as error:
        raise UsageError("invalid-command", f"`{one_line(command)}` cannot be run.", str(error)) from None
    if problem:
        message = f"`{one_line(command)}` cannot fail, so it checks nothing: {problem}."
        raise UsageError("invalid-command", message, "Name a command that runs the tests or a linter.")


def _candidate(repo: Repository, base: Base) -> Candidate:
    tree, base_tree = snapshots.snapshot(repo), repo.tree_of(base.commit)
    changes, own_changes = split_own(repo, base_tree, tree)
    commits = repo.text("rev-list", "--no-merges", f"{base.commit}..HEAD").split()
    baseline = Baseline(
        head=base.commit,
        snapshot=base_tree,
        taken_ms=now_ms(),
        reflog_mark="",
        ignored=snapshots.ignored_paths(repo),
    )
    return Candidate(
        repo=repo,
        baseline=baseline,
        snapshot=tree,
        branch=None,
        parent=repo.head(),
        base_tree=base_tree,
        tree=tree,
        code_tree=code_tree(repo, tree),
        changes=changes,
        own_changes=own_changes,
        left_out=[],
        earlier={},
        vanished=[],
        mixed=[],
        new_ignored=[],
        dirty_submodules=_dirty_submodules(repo),
        draft_files=[],
        overwritten=overwritten_versions(repo, commits, base_tree, changes),
        isolated=True,
    )


def _dirty_submodules(repo: Repository) -> list[str]:
    """Ask `git status`, because a snapshot of a submodule would write objects into it."""
    if not (repo.root / ".gitmodules").exists():
        return []
    records = (each.split(" ", 8) for each in repo.fields("status", "--porcelain=v2", "-z", "--no-renames"))
    return [each[8] for each in records if each[0] == "1" and each[2][::2] == "SM"]


def _rules(repo: Repository, base: Base, candidate: Candidate) -> TeamRules:
    """The branch's own copy never counts. Rules that the base has gained since the branch left it do."""
    try:
        return read_rules(repo, base.commit) | read_rules(repo, base.tip)
    except RefusedError:
        if RULES_FILE not in candidate.changed_files:
            raise
        return TeamRules()  # The branch corrects the file, and that waits for a review.


def _phase(candidate: Candidate, options: CheckOptions, rules: TeamRules) -> Phase:
    old, new = (Tree(candidate.repo, tree) for tree in (candidate.base_tree, candidate.tree))
    found = options.commands or defaults.suite_commands(old, new, candidate.changed_files)
    commands = list(dict.fromkeys([*found, *rules.checks]))
    if not commands and options.kind != "non-code" and not all(map(is_inert, candidate.changed_files)):
        raise PrerequisiteError(
            "no-test-command",
            "No command that runs this repository's tests was found.",
            "Name one with `--command COMMAND`.",
        )
    fields = {
        "acceptance_commands": commands,  # A change of prose has none, which a plan would not allow.
        "verification_kind": options.kind or "code",
        "rewrites_tests": list(options.rewrites_tests),
        "timeout_ms": options.timeout_ms,
    }
    phase = Phase(id="check", goal=_GOAL, allowed_scope=["**"], acceptance_commands=[_GOAL])
    return phase.model_copy(update=fields)


def _nothing_changed(base: Base) -> GateResults:
    message = f"Nothing differs from {one_line(base.name)}, so there is nothing to check."
    results = GateResults()
    results.add("test-integrity", judge([Finding(code=FindingCode.NOTHING_CHANGED, message=message)]))
    return results
