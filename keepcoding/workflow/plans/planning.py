"""Save and amend the plan. Every version is kept, and a weaker version waits for the operator's approval."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keepcoding.domain import globs, transitions
from keepcoding.domain.amendments import amended, differences
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.grants import grants
from keepcoding.domain.plan import Amendment, Phase, Plan
from keepcoding.domain.plan_rules import parse_plan
from keepcoding.domain.records import (
    Approval,
    Assumption,
    Correction,
    PhaseState,
    PhaseStatus,
    PlanVersion,
    Stopwatch,
    Usage,
    Weakening,
)
from keepcoding.domain.text import one_line
from keepcoding.domain.weakening import weakenings, wildcard_rewrites
from keepcoding.execution.policy_file import load_policy
from keepcoding.execution.removed_variables import RemovedVariables, question_for_operator
from keepcoding.git.snapshots import snapshot
from keepcoding.store.records import Records, new_id
from keepcoding.store.transaction import Transaction
from keepcoding.system.secrets.evidence_text import with_committable_prose
from keepcoding.system.secrets.private_data import anonymize, portable_command
from keepcoding.system.secrets.scanner import find_secrets, mask_secrets
from keepcoding.workflow.changes import baselines
from keepcoding.workflow.changes.drafts import draft_path, hide_draft, remember_draft
from keepcoding.workflow.plans.approved_commands import commands_question
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.team_rules import lacks_plan_approval, record_rules

_SAVED = "The plan was saved."


@dataclass(frozen=True)
class Proposal:
    version: PlanVersion
    changes: list[str]
    held: Approval | None = None


def current_plan(records: Records) -> PlanVersion:
    version = records.latest(PlanVersion)
    if version is None:
        raise RefusedError("no-plan", "The project has no plan yet.", records.next_step())
    return version


def held_plan(records: Records) -> tuple[Approval, PlanVersion] | tuple[None, None]:
    """Return the request for a plan that waits for the operator, and that plan. At most one waits."""
    held = records.latest(Approval, kind="plan", status="pending")
    return (held, PlanVersion.model_validate(held.detail)) if held else (None, None)


def save_plan(project: OpenProject, document: object, file: Path | None) -> Proposal:
    plan = parse_plan(document)
    allowed = _check_against_policy(project, plan)
    plan = Plan.parse(_portable(plan, project), "plan")
    hide_draft(project.repo, file)
    with project.change() as transaction:
        previous, rules = transaction.latest(PlanVersion), record_rules(transaction, project.repo)
        new_commands = commands_question(project, plan)
        if (
            previous
            and previous.plan == plan
            and not (new_commands or lacks_plan_approval(transaction, rules))
        ):
            _note_draft(transaction, project, file)
            return Proposal(previous, [])
        # After work has begun, saving the same plan can only ask for approval.
        if transaction.project.started_ms is not None and not (previous and previous.plan == plan):
            raise RefusedError(
                "work-has-begun",
                "Work has begun, so the plan cannot be replaced.",
                "Change it with `keep-coding plan amend FILE`; `keep-coding plan schema --amendment` lists the keys.",
            )
        weakened = list(wildcard_rewrites(plan.phases, lambda path: (project.repo.root / path).is_file()))
        if previous and any(phase.blocked for phase in transaction.phases.values()):
            weakened += weakenings(previous.plan, plan)
        remember_draft(transaction, draft_path(project.repo, file))
        question = [f"Approve the plan? {one_line(plan.contract.goal)}", *grants(plan, rules)]
        return _propose(
            transaction,
            plan,
            _SAVED,
            weakened,
            allowed,
            [*(question if rules.approve_plan else []), *new_commands],
        )


def amend_plan(project: OpenProject, document: object, file: Path | None) -> Proposal:
    amendment = Amendment.parse(
        document, "amendment", "`keep-coding plan schema --amendment` lists every key."
    )
    allowed = _check_against_policy(project, amendment)
    amendment = Amendment.parse(_portable(amendment, project), "amendment")
    hide_draft(project.repo, file)
    with project.change(reopen=True) as transaction:
        transaction.require_idle()
        current = current_plan(transaction)
        if amendment.base_version not in (None, current.version):
            raise RefusedError(
                "stale-amendment",
                f"Its baseVersion is {amendment.base_version}, but the plan is at version {current.version}.",
                "Read `keep-coding plan show`, and write the amendment against that.",
            )
        plan = amended(current.plan, amendment, transaction.phases)
        weakened = weakenings(current.plan, plan)
        unblocked = [
            Weakening(
                kind="attempts", message=f"Replaces `{phase.id}`, which is {phase.status}, without `unblock`."
            )
            for phase in map(transaction.phase, amendment.supersede_phase_ids)
            if phase.status is PhaseStatus.BLOCKED_BUDGET or phase.attempts >= phase.spec.max_attempts
        ]
        remember_draft(transaction, draft_path(project.repo, file))
        proposal = _propose(
            transaction,
            plan,
            amendment.reason,
            weakened + unblocked + _stranded(transaction, current.plan, plan, weakened),
            allowed,
            commands_question(project, plan),
        )
    drop_unused_pins(project)
    return proposal


def variables_question(project: OpenProject, plan: Plan) -> RefusedError | None:
    """Return what the first checkpoint would ask about removed variables, so that it can be settled early."""
    removed = RemovedVariables(project.repo, load_policy(project.repo).policy)
    if not removed.names:
        return None
    commands = plan.commands
    uses = removed.uses(snapshot(project.repo), {f"`{command}`": command for command in commands})
    missing = {
        name: place for name, place in uses.items() if not all(f"{name}=" in each for each in commands)
    }
    return question_for_operator(missing) if missing else None


def path_warnings(project: OpenProject, plan: Plan) -> list[str]:
    return [
        f"`{one_line(command)}` names a path or a name of this machine, and the plan is committed as it is. "
        "A clone may not be able to replay it; prefer a program on PATH, or a path within the repository."
        for command in plan.commands
        if anonymize(command, project.repo.root) != command
    ]


def apply_held(transaction: Transaction, approval: Approval) -> None:
    version = PlanVersion.model_validate(approval.detail)
    busy = [
        phase.id
        for phase in transaction.phases.values()
        if phase.status is PhaseStatus.IN_PROGRESS
        and all(phase.id != kept.id for kept in version.plan.phases)
    ]
    if busy:
        message = f"The amendment supersedes `{busy[0]}`, which has been started since."
        raise RefusedError(
            "stale-amendment", message, f"Run `keep-coding block {busy[0]}` first, or reject the amendment."
        )
    for weakening in version.weakenings:
        weakening.allowed_by = weakening.allowed_by or "approval"
    for spec in version.plan.phases:
        phase = transaction.phases.get(spec.id)
        if (
            phase
            and phase.status is PhaseStatus.COMPLETED
            and _without_dependencies(phase.spec) != _without_dependencies(spec)
        ):
            message = f"The amendment changes `{spec.id}`, which has passed since, under the old plan."
            raise RefusedError("stale-amendment", message, "Reject it; a new one can supersede that phase.")
    install(transaction, version)


def _without_dependencies(spec: Phase) -> dict[str, object]:
    return spec.model_dump(exclude={"dependencies"})


def grant_scope(transaction: Transaction, phase: PhaseState, approval: Approval) -> None:
    before = current_plan(transaction).plan
    plan = before.model_copy(deep=True)
    spec = next(each for each in plan.phases if each.id == phase.id)
    spec.allowed_scope += [
        pattern for pattern in approval.detail["scope"] if not globs.covers(spec.allowed_scope, pattern)
    ]
    if weakened := weakenings(before, plan):
        for weakening in weakened:
            weakening.allowed_by = "approval"
        install(transaction, _next_version(transaction, plan, approval.prompt, weakened))


def install(transaction: Transaction, version: PlanVersion) -> None:
    """Make a version the current plan. A pending amendment was written against the old plan, so it is withdrawn."""
    project, phases = transaction.project, transaction.phases
    before = transaction.latest(PlanVersion)
    changes = differences(before.plan if before else None, version.plan)
    transaction.put(version)
    transaction.withdraw_approvals(kind="plan")
    project.contract, project.plan_version = version.plan.contract, version.version
    added = []
    for position, spec in enumerate(version.plan.phases):
        if spec.id not in phases:
            added.append(phases.setdefault(spec.id, PhaseState(id=spec.id, position=position, spec=spec)))
        phases[spec.id].spec, phases[spec.id].position = spec, position
    kept = {spec.id for spec in version.plan.phases}
    for phase in [
        each for each in phases.values() if each.id not in kept and each.status is not PhaseStatus.SUPERSEDED
    ]:
        _supersede(transaction, phase, added[0] if added else None, version)
    transaction.sort_phases()
    transaction.event(
        EventType.PLAN_AMENDED if before else EventType.PLAN_SAVED,
        version=version.version,
        reason=version.reason,
        changes=changes[:200] if before else [],
        weakenings=[weakening.as_json() for weakening in version.weakenings],
    )


def _stranded(records: Records, old: Plan, new: Plan, weakened: list[Weakening]) -> list[Weakening]:
    """Name each open requirement, if the amendment drops work or a check that may have been meant to meet it."""
    drops_a_phase = {phase.id for phase in new.phases} < {phase.id for phase in old.phases}
    if not (drops_a_phase or any(each.kind == "command" for each in weakened)):
        return []
    items = records.overview().requirements
    still_open = [each for each in items if each.state == "open" and each.text in new.contract.done_when]
    return [
        Weakening(
            kind="command",
            message=f"May leave this requirement with nothing to meet it: {one_line(each.text)}",
        )
        for each in (still_open if len(items) > 1 else ())
    ]


def drop_unused_pins(project: OpenProject) -> None:
    """After an amendment, move the ref that pins a superseded phase's baseline to its replacement."""
    with project.read() as records:
        needed = {phase.id: phase.baseline for phase in records.phases.values() if phase.baseline}
    prefix = baselines.pin_name(project.id, "")
    pinned = set(project.repo.text("for-each-ref", "--format=%(refname)", prefix).replace(prefix, "").split())
    for phase_id in needed.keys() - pinned:
        baselines.pin(project.repo, project.id, phase_id, needed[phase_id])
    unused, snapshots = pinned - needed.keys(), {baseline.snapshot for baseline in needed.values()}
    for phase_id in unused:
        baselines.rescue_pinned(project.repo, project.id, phase_id, snapshots)
    baselines.unpin(project.repo, project.id, *unused)


def _supersede(
    transaction: Transaction, phase: PhaseState, replacement: PhaseState | None, version: PlanVersion
) -> None:
    transaction.withdraw_approvals(phase_id=phase.id)
    if transaction.project.started_ms is None and version.reason == _SAVED:
        del transaction.phases[phase.id]
        return
    if replacement and phase.baseline and not (replacement.baseline or phase.worktree):
        # The unfinished work is still in the work tree, and renaming a phase must not reset its attempts.
        replacement.baseline, replacement.attempts = (
            phase.baseline,
            min(phase.attempts, replacement.spec.max_attempts - 1),
        )
        _transfer_records(transaction, phase, replacement)
    transitions.supersede(phase, version.reason)
    phase.worktree = None  # the folder stays, and `doctor` names it


def _transfer_records(transaction: Transaction, phase: PhaseState, replacement: PhaseState) -> None:
    """Carry usage, open assumptions and corrections over to the replacement phase."""
    replacement.stopwatch = Stopwatch(counted_ms=phase.stopwatch.read(transaction.now_ms))
    carried: list[Usage | Assumption | Correction] = [
        *transaction.all(Usage, phase_id=phase.id),
        *transaction.all(Assumption, phase_id=phase.id, status="open"),
        *transaction.all(Correction, phase_id=phase.id, status="open"),
    ]
    transaction.remove(Usage, phase_id=phase.id)
    transaction.put(*(record.model_copy(update={"phase_id": replacement.id}) for record in carried))


def _propose(
    transaction: Transaction,
    plan: Plan,
    reason: str,
    weakened: list[Weakening],
    allowed_kinds: list[str],
    question: Sequence[str] = (),
) -> Proposal:
    """Install the plan, or hold it for the operator if it is weaker or there is a `question` to ask them."""
    before = transaction.latest(PlanVersion)
    changes = differences(before.plan, plan) if before else []
    for weakening in weakened:
        weakening.allowed_by = "policy" if weakening.kind in allowed_kinds else None
    version = _next_version(transaction, plan, reason, weakened)
    if not question and all(weakening.allowed_by for weakening in weakened):
        install(transaction, version)
        return Proposal(version, changes)

    prompt = "\n".join(
        [*(question or [f"Change the plan? {reason}"]), *(f"Gives up: {each.message}" for each in weakened)]
    )
    held = Approval(
        id=new_id("ask"),
        phase_id=None,
        kind="plan",
        prompt=prompt,
        detail=version.as_json(),
        created_ms=transaction.now_ms,
    )
    transaction.withdraw_approvals(kind="plan")
    transaction.put(held)
    transaction.event(EventType.APPROVAL_REQUESTED, id=held.id, kind="plan", prompt=prompt)
    return Proposal(version, changes, held)


def _next_version(
    transaction: Transaction, plan: Plan, reason: str, weakened: list[Weakening]
) -> PlanVersion:
    number = transaction.project.plan_version + 1
    return PlanVersion(
        version=number, plan=plan, reason=reason, weakenings=weakened, created_ms=transaction.now_ms
    )


def _note_draft(transaction: Transaction, project: OpenProject, file: Path | None) -> None:
    path = draft_path(project.repo, file)
    if path and path not in transaction.project.draft_files:
        remember_draft(transaction, path)
        transaction.event(EventType.DRAFT_NOTED, path=path)


def _portable(document: Plan | Amendment, project: OpenProject) -> object:
    """Return the document's JSON without what ties it to this machine, since plans are committed."""

    def shorten_commands(value: object, key: str) -> object:
        if isinstance(value, dict):
            return {name: shorten_commands(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [shorten_commands(each, key) for each in value]
        return (
            portable_command(value, project.repo.root)
            if isinstance(value, str) and "command" in key.lower()
            else value
        )

    content = document.model_dump(mode="json", exclude_unset=True)
    return shorten_commands(with_committable_prose(content, project.repo.root), "")


def _check_against_policy(project: OpenProject, document: Plan | Amendment) -> list[str]:
    """Refuse a secret, because plans are committed. Return the kinds of weakening that the policy allows."""
    policy = load_policy(project.repo).policy
    text = document.model_dump_json(indent=0).replace('\\"', '"')
    for secret in find_secrets(text):
        if secret.fingerprint not in policy.allowed_secrets:
            line = mask_secrets(text.splitlines()[secret.line - 1])
            message = f"The plan is committed, and this holds a secret (fingerprint {secret.fingerprint}): {line[:200]}"
            raise RefusedError("secret-in-plan", message, "Take it out of the plan.")
    return policy.allowed_weakenings
