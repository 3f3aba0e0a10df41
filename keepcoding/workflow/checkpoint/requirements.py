"""Link a `doneWhen` item to the test or command that proves it, or record that the operator vouches for it."""

import re
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace

from keepcoding.domain.codes import EventType
from keepcoding.domain.command_line import parse_command
from keepcoding.domain.command_rules import checks_nothing, why_it_cannot_fail
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.plan import Phase
from keepcoding.domain.proof import Requirement, with_distinct_tests
from keepcoding.domain.records import COMPLETION, Attempt
from keepcoding.domain.text import one_line
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.execution.executor import CommandExecutor
from keepcoding.gates.context import CheckpointRequest, GateContext, PhaseHistory
from keepcoding.gates.proof.requirements import NO_SUCH_TEST, evaluate
from keepcoding.git.repository import Repository
from keepcoding.store.records import Records
from keepcoding.store.transaction import Transaction
from keepcoding.system.secrets.evidence_text import committable
from keepcoding.workflow.changes.baselines import take_baseline
from keepcoding.workflow.changes.candidates import build_candidate
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import current_phase, require_running


def prove(project: OpenProject, number: int, test: str | None, command: str | None) -> Requirement:
    """Run the test or command now and on the project's start. A link that fails is kept, and its item stays open."""
    with project.lease():
        with project.read() as records:
            require_running(records)
            link = Requirement(
                text=_item(records, number).text,
                test=test,
                command=command and _checked(command, project.repo),
            )
            request = _whole_project(records, project.repo)
        candidate = build_candidate(request.repo, request.baseline, ["**"], request.draft_files)
        executor = CommandExecutor(
            project.repo, allowed_commands=project.allowed_commands, report=project.report
        )
        context = GateContext.create(request, candidate, executor, project.report)
        with closing(context.workspace):
            (judged,) = evaluate(context, [link])
        if judged.note == NO_SUCH_TEST:
            hint = "Give an id as the runner prints it, such as tests/test_cart.py::test_total, or use --command."
            raise RefusedError("unknown-test", f"No test is named `{one_line(test or '')}`.", hint)
        with project.change() as transaction:
            _store(transaction, judged)
            transaction.event(
                EventType.REQUIREMENT_LINKED, number=number, state=judged.state, tests=judged.tests
            )
    return judged


def confirm(project: OpenProject, number: int, note: str) -> Requirement:
    with project.change() as transaction:
        note = committable(note, project.repo.root)
        confirmed = Requirement(text=_item(transaction, number).text, state="confirmed", note=note)
        _store(transaction, confirmed)
        transaction.event(EventType.REQUIREMENT_CONFIRMED, number=number, note=note)
    return confirmed


def requirements_to_complete(records: Records, repo: Repository) -> list[Requirement]:
    """Return the requirements for the last run, and refuse if one is open and has no test to run."""
    files = repo.entries(repo.tree_of(repo.head()))
    requirements = [_linked_by_its_text(each, files) for each in records.overview().requirements]
    unlinked = [
        (number, each)
        for number, each in enumerate(requirements, 1)
        if each.state == "open" and not each.is_linked
    ]
    if unlinked:
        listed = "; ".join(f'{number}, "{one_line(each.text)}"' for number, each in unlinked[:10])
        raise RefusedError(
            "requirements-open",
            f"The project is not done. These requirements are open: {listed}.",
            records.next_step(),
        )
    return requirements


def tree_before_project(records: Records, repo: Repository) -> str | None:
    """The first checkpoint's parent is the last resort, since it may hold commits made during that phase."""
    if first := next(iter(records.all(Attempt, passed=True, dry_run=False, limit=1)), None):
        recorded = repo.resolve(f"{(first.receipt or {}).get('baseCodeTree')}^{{tree}}")
        return recorded or repo.resolve(f"{first.commit}^^{{tree}}")
    baselines = sorted(
        (each.baseline for each in records.phases.values() if each.baseline), key=lambda each: each.taken_ms
    )
    return repo.tree_of(baselines[0].head if baselines else repo.head())


def _linked_by_its_text(requirement: Requirement, files: Collection[str]) -> Requirement:
    """An item such as "tests/test_cart.py passes" names its own test."""
    if requirement.is_linked or requirement.state == "confirmed":
        return requirement
    words = (word.rstrip(".") for word in re.findall(r"[\w./:-]+", requirement.text))
    test = next(
        (word for word in words if (path := word.partition("::")[0]) in files and is_test_file(path)), None
    )
    return requirement.model_copy(update={"test": test})


def _item(records: Records, number: int) -> Requirement:
    items = records.overview().requirements
    if not 1 <= number <= len(items):
        message = f"There is no requirement {number}; the contract's `doneWhen` has {len(items)}."
        raise RefusedError("unknown-requirement", message, "`keep-coding status` numbers them.")
    return items[number - 1]


def _checked(command: str, repo: Repository) -> str:
    try:
        reason = why_it_cannot_fail(parse_command(command).argv) or (
            checks_nothing(command) and "it checks nothing"
        )
    except ValueError as error:
        reason = str(error).rstrip(".")
    if reason:
        raise RefusedError(
            "invalid-command", f"`{one_line(command)}` proves nothing: {reason}.", "Name a real check."
        )
    return committable(command, repo.root)


def _store(transaction: Transaction, requirement: Requirement) -> None:
    others = [
        each
        for each in transaction.overview().requirements
        if each.text != requirement.text and each.state != "open"
    ]
    if (
        any(each.state == "open" for each in with_distinct_tests([*others, requirement]))
        and requirement.state == "proved"
    ):
        message = f"{one_line(', '.join(requirement.tests))} already proves another requirement."
        raise RefusedError(
            "test-already-used", message, "Each requirement needs a test that proves no other."
        )
    transaction.project.set_requirement(requirement)


def _whole_project(records: Records, repo: Repository) -> CheckpointRequest:
    """Describe the work tree as it is now, with the phase in progress, as if it were being completed."""
    phase, contract = current_phase(records, repo), records.contract
    specs = [each.spec for each in records.phases.values() if each.commit or each.baseline]
    commands = list(dict.fromkeys(command for each in specs for command in each.acceptance_commands))
    timeout_ms = max(each.spec.timeout_under(contract) for each in records.phases.values())
    stand_in = Phase.model_construct(
        id=COMPLETION,
        goal=contract.goal,
        allowed_scope=["**"],
        acceptance_commands=commands,
        timeout_ms=timeout_ms,
    )
    history = PhaseHistory(completing=True, phase_commands=commands)
    history = replace(history, tree_before_project=tree_before_project(records, repo))
    baseline = phase.baseline if phase and phase.baseline else take_baseline(repo)
    return CheckpointRequest(
        contract, stand_in, "", history, baseline, repo, repo, draft_files=records.project.draft_files
    )
