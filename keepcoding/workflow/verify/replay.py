"""Run the recorded commands again on HEAD, in a temporary checkout and under the verifier's own policy."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.command_line import parse_command
from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.plan import DEFAULT_TIMEOUT_MS, Phase, Plan
from keepcoding.domain.receipt import Receipt
from keepcoding.domain.spending import duration
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import CommandRun, Finding
from keepcoding.ecosystems.builds import package_builds
from keepcoding.ecosystems.c.build_folders import configures_cmake, missing_cmake_setup
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.javascript.packages import missing_node_install
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.execution.checkouts import temporary_checkout
from keepcoding.execution.executor import CommandExecutor, Job
from keepcoding.execution.ignored_files import survey
from keepcoding.gates.excerpts import excerpt
from keepcoding.gates.suites.running import SuiteRun, finding_against_pass, run_with_report
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import ignored_paths, snapshot
from keepcoding.git.tree import Tree
from keepcoding.system.clock import now_ms
from keepcoding.workflow.verify.proof import Checkpoint, Proof
from keepcoding.workflow.verify.red_to_green import repeat_red_to_green
from keepcoding.workflow.verify.report import ReplayedCommand

_PURPOSE = "replay"


@dataclass
class _Replay:
    """One command to run again, with the checkpoints that depend on it."""

    command: str
    template: str | None
    timeout_ms: int = 0
    is_acceptance: bool = False
    checkpoints: list[Checkpoint] = field(default_factory=list)
    # If it runs only for the tests of requirements, those decide, since others may have failed before the job.
    deciding_tests: list[str] = field(default_factory=list)
    missing_install: str | None = None  # the command that would install the packages that it may need

    def add_finding(self, finding: Finding) -> None:
        for checkpoint in self.checkpoints:
            checkpoint.findings.append(finding)


def replay(
    repo: Repository,
    head: str,
    proof: Proof,
    checkpoints: list[Checkpoint],
    executor: CommandExecutor,
    checks: list[str],
) -> list[ReplayedCommand]:
    """Replay `checkpoints`, which have passed the audit and come oldest first, and then the team's `checks`."""
    files = Tree(repo, repo.tree_of(head))
    pending = [
        each for each in _commands_to_replay(proof, checkpoints) if not _is_retired(each, files, checkpoints)
    ]
    due = [command for command in checks if checkpoints and all(each.command != command for each in pending)]
    pending += [_Replay(command, None, DEFAULT_TIMEOUT_MS, True, checkpoints[-1:]) for command in due]
    pending += [
        each
        for each in _commands_of_requirements(proof, checkpoints)
        if all(each.command != other.command for other in pending)
        and not _is_retired(each, files, checkpoints)
    ]
    if not pending:
        return []
    ignored = survey(repo.root, ignored_paths(repo), since_ms=now_ms()).needed
    edited = [change.path for change in repo.changes(files.tree, snapshot(repo))]
    check_out = partial(temporary_checkout, repo, ignored=ignored, edited=edited)
    pending = _with_packages_built(_with_cmake_set_up(pending, files), files)
    _note_missing_installs(pending, files)
    with check_out(files.tree, head=head) as place:
        checkpoints[-1].findings += place.warnings
        replayed = [_run_again(each, place, files, executor) for each in pending]
    repeat_red_to_green(repo, head, proof, checkpoints, executor, check_out)
    return replayed


def _commands_to_replay(proof: Proof, checkpoints: list[Checkpoint]) -> list[_Replay]:
    pending: dict[str, _Replay] = {}
    for checkpoint, plan, phases, command in _recorded_commands(proof, checkpoints):
        each = pending.setdefault(command, _Replay(command, plan.contract.command_template))
        each.timeout_ms = max(each.timeout_ms, *(phase.timeout_under(plan.contract) for phase in phases))
        planned = [
            *plan.contract.full_suite,
            *(text for phase in phases for text in phase.acceptance_commands),
        ]
        each.is_acceptance |= command in planned
        each.checkpoints.append(checkpoint)
    return list(pending.values())


def _commands_of_requirements(proof: Proof, checkpoints: list[Checkpoint]) -> list[_Replay]:
    """Return the commands that tested the requirements at each project's latest completion."""
    completions = {
        each.project_id: (each, each.receipt)
        for each in checkpoints
        if each.receipt and each.receipt.kind == "completion"
    }
    pending: dict[str, _Replay] = {}
    must_succeed = set()
    for checkpoint, receipt in completions.values():
        plan = proof.plan(receipt.plan.path).plan
        timeout_ms = max(phase.timeout_under(plan.contract) for phase in plan.phases)
        for requirement in receipt.linked_requirements:
            command = requirement.command or ""
            each = pending.setdefault(command, _Replay(command, None, is_acceptance=True))
            each.timeout_ms = max(each.timeout_ms, timeout_ms)
            each.checkpoints += [] if checkpoint in each.checkpoints else [checkpoint]
            each.deciding_tests += requirement.tests
            if not requirement.test:
                must_succeed.add(command)
    return [
        replace(each, deciding_tests=[]) if text in must_succeed else each for text, each in pending.items()
    ]


def _recorded_commands(
    proof: Proof, checkpoints: list[Checkpoint]
) -> Iterator[tuple[Checkpoint, Plan, list[Phase], str]]:
    """Yield each phase's acceptance commands, and all the commands of each project's last checkpoint."""
    receipts = [(checkpoint, checkpoint.receipt) for checkpoint in checkpoints if checkpoint.receipt]
    of_project = {receipt.project_id: receipt for _, receipt in receipts}
    # Use each phase's latest receipt at the position of its first, since a phase may need an earlier build.
    of_phase = {
        (receipt.project_id, receipt.phase): (checkpoint, receipt) for checkpoint, receipt in receipts
    }
    for checkpoint, receipt in of_phase.values():
        last = of_project[receipt.project_id]
        superseded = all(phase.id != receipt.phase for phase in proof.plan(last.plan.path).plan.phases)
        if receipt.phase and superseded:
            continue
        plan = proof.plan(receipt.plan.path).plan
        phases = [phase for phase in plan.phases if receipt.phase in (None, phase.id)]
        commands = list(phases[0].acceptance_commands) if receipt.phase else []
        if receipt is last or receipt.phase is None:
            commands += [proven.command for proven in receipt.commands if proven.gate != "critic"]
        for command in dict.fromkeys(commands):
            yield checkpoint, plan, phases, command


def _is_retired(pending: _Replay, files: Tree, checkpoints: list[Checkpoint]) -> bool:
    """Return whether a later checkpoint removed or renamed a file that the command names, and add a warning if so."""
    try:
        line = parse_command(pending.command)
    except ValueError:
        return False
    absent = [path for path in (line.folder, *line.paths) if not files.holds(path)]
    latest = max(map(checkpoints.index, pending.checkpoints))
    for receipt in filter(None, (each.receipt for each in checkpoints[latest + 1 :])):
        if removed := next((path for path in absent if _was_removed(path, receipt)), None):
            message = (
                f"`{pending.command}` was not replayed: the later phase `{receipt.phase}` removed {removed}."
            )
            pending.add_finding(
                Finding(code=FindingCode.COMMAND_RETIRED, message=message, path=removed, severity="warning")
            )
            return True
    return False


def _was_removed(path: str, receipt: Receipt) -> bool:
    """Return whether this checkpoint removed the path, as opposed to editing a file that someone removed later."""
    touched = any(changed == path or changed.startswith(f"{path}/") for changed in receipt.changed_files)
    return touched and not any(
        f"{entry}/".startswith(f"{path}/") for entry in receipt.outline or receipt.blobs
    )


def _with_cmake_set_up(pending: list[_Replay], files: Tree) -> list[_Replay]:
    """A plan may rely on a build folder that was configured before it began. Those cannot be moved or linked."""
    for index, each in enumerate(pending):
        if configures_cmake(each.command):
            break
        if steps := missing_cmake_setup(each.command, files):
            return [*pending[:index], *(replace(each, command=step) for step in steps), *pending[index:]]
    return pending


def _with_packages_built(pending: list[_Replay], files: Tree) -> list[_Replay]:
    """A clone lacks the build output through which one package imports another, unless the plan builds it."""
    steps: dict[str, _Replay] = {}
    plan_builds = False
    for each in pending:
        command = recognise(each.command, files)
        plan_builds |= command.purpose is Purpose.PREPARES
        if command.may_run_tests and not plan_builds:
            for build in package_builds([command], files, files.entries):
                steps.setdefault(build, replace(each, command=build, template=None))
        steps[each.command] = each
    return list(steps.values())


def _note_missing_installs(pending: list[_Replay], files: Tree) -> None:
    """A command that fails without the project's Node packages says nothing about the code."""
    for each in pending:
        command = recognise(each.command, files)
        if command.purpose is Purpose.INSTALLS:
            return
        if command.runner is None or ".js" in command.runner.suffixes:
            each.missing_install = missing_node_install(files, command.folders)


def _run_again(
    pending: _Replay, place: Repository, files: Tree, executor: CommandExecutor
) -> ReplayedCommand:
    def execute(**options: Any) -> CommandRun:
        job = Job(
            pending.command,
            _PURPOSE,
            place.root,
            files.tree,
            pending.timeout_ms,
            ("**",),
            template=pending.template,
            **options,
        )
        return executor.run(job)

    try:
        suite_run = run_with_report(pending.command, files, executor.policy, execute, root=place.root)
    except (RefusedError, PrerequisiteError) as error:
        pending.add_finding(Finding(code=error.code, message=f"{error.message} {error.hint}"))
        return ReplayedCommand(command=pending.command, passed=False, exit_code=None, duration_ms=0)
    findings = [*_findings_of(suite_run, pending), *_undo_edits(place, pending.command)]
    for finding in findings:
        pending.add_finding(finding)
    return ReplayedCommand(
        command=pending.command,
        passed=all(finding.severity != "error" for finding in findings),
        exit_code=suite_run.run.exit_code,
        duration_ms=suite_run.run.duration_ms,
    )


def _findings_of(suite_run: SuiteRun, pending: _Replay) -> Iterator[Finding]:
    run = suite_run.run
    results = suite_run.report.results if suite_run.report else []
    deciding = [each for each in results if each.family_id in pending.deciding_tests]
    passed = {each.family_id for each in deciding if each.status == "passed"}
    if (
        passed
        and passed.issuperset(pending.deciding_tests)
        and not any(each.status == "failed" for each in deciding)
    ):
        return
    if not run.succeeded and pending.missing_install and not run.stopped:
        message = (
            f"`{run.command}` could not be checked, because this clone has no node_modules. "
            f"Run `{pending.missing_install}`."
        )
        yield Finding(code="missing-program", message=message, excerpt=excerpt(run.output) or None)
    elif not run.succeeded:
        endings = {
            "timeout": f"timed out after {duration(run.duration_ms)}",
            "output-limit": "printed too much",
        }
        message = f"`{run.command}` {endings.get(run.stopped or '', f'exited {run.exit_code}')} on HEAD."
        yield Finding(code=FindingCode.REPLAY_FAILED, message=message, excerpt=excerpt(run.output) or None)
    elif objection := finding_against_pass(suite_run):
        excused = _was_waived(objection, pending) or (
            objection.code == FindingCode.NO_TESTS_RAN and not pending.is_acceptance
        )
        yield objection.model_copy(update={"severity": "warning"}) if excused else objection


def _was_waived(objection: Finding, pending: _Replay) -> bool:
    """Return whether a receipt records a waiver of this finding. A failing test is never excused."""
    gates = [gate for each in pending.checkpoints if each.receipt for gate in each.receipt.gates]
    waived = any(
        # The findings in the first release's receipts name no command.
        finding.severity == "waived"
        and finding.code == objection.code
        and finding.command in (pending.command, None)
        for gate in gates
        for finding in gate.findings
    )
    return waived and objection.code != FindingCode.FAILURES_HIDDEN


def _undo_edits(place: Repository, command: str) -> Iterator[Finding]:
    """Restore the tracked files that a command changed, so that it cannot fix the code for the next command."""
    options = ("--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=all")
    if edited := [record[3:] for record in place.fields("-c", "core.fsmonitor=false", "status", *options)]:
        place.run("read-tree", "--reset", "-u", "HEAD")
        message = (
            f"`{command}` changed {one_line(', '.join(edited))}; that was undone before the next command."
        )
        yield Finding(code=FindingCode.REPLAY_CHANGED_FILES, message=message, severity="warning")
