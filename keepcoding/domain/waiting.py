"""Derive what waits for the operator. `status`, the brief, the dashboard and the PR description all list this."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from keepcoding.domain.model import Model
from keepcoding.domain.overview import Overview
from keepcoding.domain.records import COMPLETION, Approval, PhaseState, PhaseStatus, ProjectStatus
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding, without_orders

Kind = Literal[
    "tree", "scope", "question", "plan", "waiver", "completion", "blocked", "requirement", "paused"
]

_MAX_FINDINGS = 10
_TITLES = {
    "tree": "A change to approve",
    "scope": "A wider scope",
    "question": "A question",
    "plan": "A plan to approve",
}
_MAY_WAIVE = "The agent can fix this, or the operator can accept it as it is."


class Refusal(NamedTuple):
    """The latest attempt of a phase, or of `complete`, whose latest checkpoint was refused."""

    attempt: str
    errors: Sequence[Finding]  # without those that have been waived since

    @property
    def waivable(self) -> list[Finding]:
        return [each for each in self.errors if each.fingerprint]


class Waiting(Model):
    kind: Kind
    title: str
    text: str
    commands: list[str]  # each one answers it
    id: str | None = None  # of a request
    phase: str | None = None
    attempt: str | None = None  # the one that the answer is about
    findings: list[str] = []


def waiting_for_operator(overview: Overview, refusals: Mapping[str, Refusal]) -> list[Waiting]:
    """`refusals` are keyed by phase, or by `complete`."""
    if overview.project.finished:
        return []
    items = list(map(_request, overview.pending))
    has_request = {each.phase_id for each in overview.pending if each.kind == "tree"}
    for phase in overview.phases:
        refusal = refusals.get(phase.id)
        if phase.blocked:
            items.append(_blocked(phase, refusal))
        elif refusal and refusal.waivable and phase.id not in has_request:
            items.append(_waiver(phase.id, refusal))
    if overview.project.status is ProjectStatus.READY_TO_COMPLETE:
        items += _before_completion(overview, refusals.get(COMPLETION))
    if overview.project.paused:
        text = "The agent does nothing until the project is resumed."
        items.append(Waiting(kind="paused", title="Paused", text=text, commands=_commands("unpause")))
    return items


def _request(approval: Approval) -> Waiting:
    answer = ' --note "ANSWER"' if approval.kind == "question" else ""
    return Waiting(
        kind=approval.kind,
        title=_TITLES[approval.kind],
        text=approval.prompt,
        commands=_commands(f"approve {approval.id}{answer}", f'reject {approval.id} --note "WHY"'),
        id=approval.id,
        phase=approval.phase_id,
        attempt=approval.detail.get("attempt"),
    )


def _waiver(phase_id: str, refusal: Refusal) -> Waiting:
    return Waiting(
        kind="waiver",
        title="A refusal that can be waived",
        text=_MAY_WAIVE,
        commands=_commands(_waive(phase_id)),
        phase=phase_id,
        attempt=refusal.attempt,
        findings=_listed(refusal.waivable),
    )


def _blocked(phase: PhaseState, refusal: Refusal | None) -> Waiting:
    waivable, text = refusal.waivable if refusal else [], phase.reason or ""
    is_over_budget = phase.status is PhaseStatus.BLOCKED_BUDGET
    if refusal and (is_over_budget or text.startswith("No attempts left")):  # the reason repeats the findings
        text = "" if is_over_budget else "It has no attempts left."
        text = (
            text if refusal.errors else "What it was refused for is waived. It goes on once it is unblocked."
        )
    return Waiting(
        kind="blocked",
        title="Over budget" if is_over_budget else "Blocked",
        text=text,
        commands=_commands(*([_waive(phase.id)] if waivable else []), f"unblock {phase.id}"),
        phase=phase.id,
        attempt=refusal.attempt if refusal else None,
        findings=_listed(refusal.errors if refusal else []),
    )


def _before_completion(overview: Overview, refusal: Refusal | None) -> Iterator[Waiting]:
    if refusal and refusal.errors:
        yield Waiting(
            kind="completion",
            title="The final run was refused",
            text=_MAY_WAIVE if refusal.waivable else "It can run again once this is fixed.",
            commands=_commands(_waive(COMPLETION) if refusal.waivable else "complete"),
            attempt=refusal.attempt,
            findings=_listed(refusal.errors),
        )
    for number, each in enumerate(overview.requirements, 1):
        if each.state == "open" and not each.is_linked:
            yield Waiting(
                kind="requirement",
                title=f"Requirement {number} has no test",
                text=f'"{one_line(each.text)}" The agent can link a test, or the operator can vouch for it.',
                commands=_commands(f'confirm {number} --note "HOW"'),
            )


def _waive(name: str) -> str:
    return f'waive {name} --reason "WHY"'


def _commands(*arguments: str) -> list[str]:
    return [f"keep-coding {each}" for each in arguments]


def _listed(findings: Sequence[Finding]) -> list[str]:
    lines = [one_line(without_orders(each.message), 500) for each in findings[:_MAX_FINDINGS]]
    more = len(findings) - len(lines)
    return [*lines, f"And {more:,} more."] if more else lines
