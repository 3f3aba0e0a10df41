"""Find how a new version of a plan is weaker than the old one. Only the operator may approve a weaker plan."""

import re
from collections.abc import Callable, Iterator, Sequence

from keepcoding.domain import globs
from keepcoding.domain.plan import Budget, Contract, Phase, Plan
from keepcoding.domain.records import Weakening
from keepcoding.domain.text import one_line

WEAKENING_KINDS = (
    "command",
    "contract",
    "scope",
    "rewrites-tests",
    "budget",
    "attempts",
    "approval",
    "critic",
    "assumptions",
)

_PLAIN_TEMPLATE = re.compile(
    r"((\S*python[\d.]* -m|uv run|poetry run|npx) )?(pytest|vitest run|jest|mocha|node --test)( -[qxv]+)* \{tests\}"
)
_KIND_STRENGTH = {"code": 2, "tests": 1, "maintenance": 0, "non-code": 0}
_REQUIREMENT_FIELDS = ("deliverables", "done_when", "constraints", "invariants", "non_goals")


def wildcard_rewrites(
    phases: Sequence[Phase], is_file: Callable[[str], bool] = lambda path: False
) -> Iterator[Weakening]:
    """Yield a weakening for each `rewritesTests` pattern that is a wildcard or a folder."""
    for phase in phases:
        for pattern in phase.rewrites_tests:
            if globs.has_wildcard(pattern) or not ("." in pattern.rpartition("/")[2] or is_file(pattern)):
                yield _weakening("rewrites-tests", f"`{phase.id}` may rewrite any test in `{pattern}`.")


def weakenings(old: Plan, new: Plan) -> list[Weakening]:
    before, after = ({phase.id: phase for phase in plan.phases} for plan in (old, new))
    added = [phase for phase in new.phases if phase.id not in before]
    superseded = [phase for phase in old.phases if phase.id not in after]
    found = list(_contract_weakenings(old.contract, new.contract))
    for phase in old.phases:
        if phase.id not in after:
            found += _check_weakenings(phase, added)
        elif phase != after[phase.id]:
            found += _check_weakenings(phase, [after[phase.id]])
            found += _scope_weakenings(after[phase.id], phase.allowed_scope, phase.rewrites_tests)
    every_scope = [pattern for phase in old.phases for pattern in phase.allowed_scope]
    inherited_rewrites = [pattern for phase in superseded for pattern in phase.rewrites_tests]
    for phase in added:
        found += _scope_weakenings(phase, every_scope, inherited_rewrites)
    return found


def _contract_weakenings(old: Contract, new: Contract) -> Iterator[Weakening]:
    if old.goal not in new.goal:
        yield _weakening("contract", f"The goal was: {old.goal}")
    for name in _REQUIREMENT_FIELDS:
        for requirement in (each for each in getattr(old, name) if each not in getattr(new, name)):
            yield _weakening("contract", f"Drops from {Contract.model_fields[name].alias}: {requirement}")
    for command in (each for each in old.full_suite if each not in new.full_suite):
        yield _weakening("command", f"Drops the full-suite command `{command}`.")
    was, now = old.command_template, new.command_template
    if was != now and (was or not _PLAIN_TEMPLATE.fullmatch(now or "")):
        yield _weakening(
            "command", f"Impacted tests ran with `{was or 'the detected runner'}`, and would with `{now}`."
        )
    yield from _budget_weakenings("the project", old.budget, new.budget)
    if _critic_strength(new) < _critic_strength(old):
        yield _weakening("critic", "The critic is removed, or no longer blocks.")
    if new.assumption_confidence_threshold < old.assumption_confidence_threshold:
        was_and_now = f"{old.assumption_confidence_threshold:g} to {new.assumption_confidence_threshold:g}"
        yield _weakening("assumptions", f"Lowers the confidence threshold from {was_and_now}.")


def _critic_strength(contract: Contract) -> int:
    return 0 if contract.critic is None or not contract.critic.enabled else 1 + contract.critic.blocking


def _check_weakenings(old: Phase, successors: Sequence[Phase]) -> Iterator[Weakening]:
    """Compare a phase with its successors. One that inherits its commands must keep its other checks too."""
    carried = {command for phase in successors for command in phase.acceptance_commands}
    for command in (each for each in old.acceptance_commands if each not in carried):
        yield _weakening("command", f"Drops `{command}`, which `{old.id}` had to pass.")
    with_same_commands = [
        phase for phase in successors if set(phase.acceptance_commands) & set(old.acceptance_commands)
    ]
    for successor in with_same_commands or successors:
        if successor.max_attempts > old.max_attempts:
            yield _weakening(
                "attempts",
                f"`{successor.id}` gets {successor.max_attempts} attempts, where `{old.id}` had {old.max_attempts}.",
            )
        if _KIND_STRENGTH[successor.verification_kind] < _KIND_STRENGTH[old.verification_kind]:
            kinds = f"a `{successor.verification_kind}` phase, which proves less than the `{old.verification_kind}`"
            yield _weakening("command", f"`{successor.id}` is {kinds} phase `{old.id}` had to.")
        yield from _budget_weakenings(f"`{old.id}`", old.budget, successor.budget)
    # Any successor that could commit the same files needs the same approval and critic.
    affected = [
        *with_same_commands,
        *(phase for phase in successors if _scopes_overlap(old, phase)),
    ] or successors
    if old.requires_approval and not (affected and all(phase.requires_approval for phase in affected)):
        yield _weakening("approval", f"Drops the approval that `{old.id}` needed.")
    if old.critic_blocking and not (affected and all(phase.critic_blocking for phase in affected)):
        yield _weakening("critic", f"Drops the blocking critic of `{old.id}`.")


def _scopes_overlap(first: Phase, second: Phase) -> bool:
    return globs.overlapping_pair(first.allowed_scope, second.allowed_scope) is not None


def _scope_weakenings(phase: Phase, scope: Sequence[str], rewrites: Sequence[str]) -> Iterator[Weakening]:
    for pattern in phase.allowed_scope:
        if not globs.covers(scope, pattern):
            yield _weakening("scope", f"`{phase.id}` may change `{pattern}`, which was out of scope.")
    for pattern in phase.rewrites_tests:
        if not globs.covers(rewrites, pattern):
            yield _weakening("rewrites-tests", f"`{phase.id}` may rewrite the tests in `{pattern}`.")


def _budget_weakenings(owner: str, old: Budget | None, new: Budget | None) -> Iterator[Weakening]:
    limits = (new or Budget()).as_json()
    for name, was in (old or Budget()).as_json().items():
        if was is not None and (limits[name] is None or limits[name] > was):
            yield _weakening(
                "budget", f"Raises {name} of {owner} from {was} to {limits[name] or 'no limit'}."
            )


def _weakening(kind: str, message: str) -> Weakening:
    return Weakening(kind=kind, message=one_line(message, 500))
