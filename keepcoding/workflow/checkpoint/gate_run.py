"""Put a candidate before the gates, making sure that what was tested is what would be committed."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from keepcoding.claims.home import find_home
from keepcoding.claims.reserved import is_gate_evidence
from keepcoding.domain import globs
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.paths import is_host_settings
from keepcoding.domain.plan import Contract, Phase
from keepcoding.domain.verdicts import Finding, GateName, Outcome
from keepcoding.ecosystems.paths import is_source
from keepcoding.execution.executor import CommandExecutor
from keepcoding.gates import scope, secrets
from keepcoding.gates.context import Candidate, GateContext, PhaseHistory, judge
from keepcoding.gates.pipeline import CommandBrokeRulesError, GateResults, run_gates, with_waivers
from keepcoding.git.repository import Change, Repository
from keepcoding.git.snapshots import snapshot
from keepcoding.git.work_files import write_files
from keepcoding.workflow.changes.candidates import without_files
from keepcoding.workflow.changes.drafts import is_draft


@dataclass(frozen=True)
class Case:
    """All that stays the same when the gates run a second time."""

    contract: Contract
    phase: Phase
    summary: str
    commit_message: str
    history: PhaseHistory
    executor: CommandExecutor
    report: Callable[[str], None]
    build: Callable[[], Candidate]


@dataclass
class Hearing:
    """One run of the gates, and what its commands wrote."""

    case: Case
    candidate: Candidate
    written: dict[str, tuple[Change, str]] = field(default_factory=dict)  # by path, with the command
    stopped: bool = False

    def __post_init__(self) -> None:
        case = self.case
        self._checkout: Repository | None = None
        with ExitStack() as self._cleanup:
            self.context = GateContext(
                contract=case.contract,
                phase=case.phase,
                summary=case.summary,
                candidate=self.candidate,
                history=case.history,
                executor=case.executor,
                workplace=self._workplace,
                after_command=self._after_command,
                report=case.report,
                commit_message=case.commit_message,
            )
            self.judgement: GateResults = run_gates(self.context)

    @property
    def rewrote(self) -> bool:
        """Whether a command changed a file that was already there."""
        return any(change.old for change, _ in self.written.values())

    @property
    def drafts_in_the_way(self) -> list[str]:
        """Those that a failed command names, as a check of the whole tree's formatting names `plan.json`."""
        candidate = self.candidate
        if candidate.isolated or self.stopped or self.judgement.passed:
            return []
        drafts = [change.path for change in candidate.left_out if change.path in candidate.draft_files]
        failed = [run.output for run in self.context.runs if not run.succeeded]
        return [path for path in drafts if any(path in output for output in failed)]

    def _workplace(self) -> Repository:
        if not self.candidate.isolated:
            return self.candidate.repo
        if self._checkout is None:
            self._checkout = self._cleanup.enter_context(self.context.checkout(self.candidate.tree))
        return self._checkout

    def _after_command(self, command: str, place: Repository | None = None) -> None:
        candidate = self.candidate
        place = place or self._workplace()
        at_home = place is candidate.repo
        changes = candidate.repo.changes(candidate.snapshot if at_home else candidate.tree, snapshot(place))
        # A new file reaches no commit from a temporary checkout, nor when completing.
        may_add = at_home and not self.case.history.completing
        kept = [change for change in changes if not self._is_nobodys(change) and (may_add or change.old)]
        if not kept:
            return
        self._require_within_rules(kept, command)
        if not at_home:
            self._copy_home([change for change in kept if change.path not in self.written])
        for change in kept:
            self.written.setdefault(change.path, (change, command))

    def _require_within_rules(self, written: list[Change], command: str) -> None:
        findings: dict[GateName, list[Finding]] = {
            "scope": list(scope.outside_scope(self.context, written, written_by=command)),
            "secrets": list(secrets.added_secrets(self.context, written)),
        }
        verdicts = {gate: with_waivers(judge(found), self.context) for gate, found in findings.items()}
        if any(verdict.outcome is Outcome.FAILED for verdict in verdicts.values()):
            self.stopped = True
            raise CommandBrokeRulesError(verdicts)

    def _is_nobodys(self, change: Change) -> bool:
        in_scope = globs.matches(change.path, self.case.phase.allowed_scope)
        known = self.candidate.draft_files
        home = find_home(str(self.candidate.repo.root))
        if home.owns(change.path) and not is_gate_evidence(change.path.removeprefix(home.prefix)):
            return True  # claims appended meanwhile stay in the work tree, for the next checkpoint to judge
        return (
            change.path in known
            or is_draft(change, (), in_scope)
            or (is_host_settings(change.path) and not in_scope)
        )

    def _copy_home(self, changes: list[Change]) -> None:
        """A formatter's work. Never over a file that differs from the one that it formatted, and never
        the undoing of an edit, which is what a hook that stashes and then fails leaves behind.
        """
        repo = self.candidate.repo
        different = {change.path for change in repo.changes(self.candidate.tree, snapshot(repo))}
        undone = {(change.path, change.old) for change in self.candidate.changes}
        formatted = [each for each in changes if each.new and (each.path, each.new) not in undone]
        write_files(repo, {change.path: change.new for change in formatted if change.path not in different})


def examine(case: Case) -> Hearing:
    """Formatters rewrite files, so the gates get one more run on the new snapshot. A third would never end."""
    first = Hearing(case, case.build())
    if drafts := first.drafts_in_the_way:
        case.report(f"Running the gates again without {', '.join(drafts)}, which no commit will hold")
        case = _in_isolation(case)
        first = Hearing(case, case.build())
    worth_repeating = first.rewrote or not first.judgement.costs_attempt
    if first.stopped or first.judgement.error or not first.written or not worth_repeating:
        return first

    case.report("The commands changed files; running the gates again on the new snapshot")
    second = Hearing(case, case.build())
    if second.stopped or second.judgement.costs_attempt or not second.written:
        return second
    if without := _without_mere_output(first, second):
        without.judgement.add("scope", judge([_only_output(path) for path in second.written]))
        return without
    unsettled = [_keeps_changing(path, command) for path, (_, command) in second.written.items()]
    second.judgement.add("acceptance", judge(unsettled))
    return second


def _in_isolation(case: Case) -> Case:
    return replace(case, build=lambda: replace(case.build(), isolated=True))


def _without_mere_output(first: Hearing, second: Hearing) -> Hearing | None:
    """Where all that keeps changing is new files that are no source: a hearing of the candidate without them."""
    added = {each.path for each in second.candidate.changes if each.old is None and not is_source(each.path)}
    if not second.written.keys() <= added:
        return None
    if not first.rewrote and second.written.keys() == first.written.keys():
        return first
    third = Hearing(second.case, without_files(second.candidate, second.written))
    return None if third.written else third


def _only_output(path: str) -> Finding:
    message = f"{path} is left uncommitted, since the commands write it anew on every run. It belongs in .gitignore."
    return Finding(code=FindingCode.COMMAND_OUTPUT, path=path, message=message, severity="note")


def _keeps_changing(path: str, command: str) -> Finding:
    message = (
        f"{path} changed again while `{command}` ran, so what was tested is not what would be committed. "
        "Make the command leave it alone or, if it is only output, stop tracking it."
    )
    return Finding(code=FindingCode.TREE_KEEPS_CHANGING, path=path, message=message)
