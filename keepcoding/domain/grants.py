"""List what a plan grants the agent, so that the operator can judge it at a glance."""

from keepcoding.domain import globs
from keepcoding.domain.plan import Phase, Plan
from keepcoding.domain.team_rules import TeamRules
from keepcoding.domain.text import one_line

_MAX_PHASES_LISTED = 15


def grants(plan: Plan, rules: TeamRules) -> list[str]:
    lines = [_of_phase(phase, rules) for phase in plan.phases[:_MAX_PHASES_LISTED]]
    if more := len(plan.phases[_MAX_PHASES_LISTED:]):
        lines.append(f"And {more:,} more phases.")
    final = [*plan.contract.full_suite, *rules.checks]
    return [*lines, f"`complete` runs {_listed(final) if final else 'only the commands of the phases'}."]


def _of_phase(phase: Phase, rules: TeamRules) -> str:
    parts = [f"may change {_listed(phase.allowed_scope)}"]
    if protected := [each for each in rules.protected if globs.overlapping_pair(phase.allowed_scope, [each])]:
        parts.append(f"needs approval for {_listed(protected)}")
    if phase.rewrites_tests:
        parts.append(f"may rewrite the tests in {_listed(phase.rewrites_tests)}")
    if phase.verification_kind != "code":
        parts.append(f"is of the kind `{phase.verification_kind}`, so it need not prove new behaviour")
    parts.append(f"must pass {_listed(phase.acceptance_commands)} within {phase.max_attempts} attempts")
    return f"`{phase.id}` {'; '.join(parts)}."


def _listed(texts: list[str]) -> str:
    return one_line(", ".join(f"`{text}`" for text in texts), 300)
