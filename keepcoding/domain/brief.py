"""The brief: what an agent with no memory needs to resume, in sections that are sent only when they change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from keepcoding.domain import budget_text
from keepcoding.domain.overview import Overview
from keepcoding.domain.paths import is_host_settings
from keepcoding.domain.records import Approval, Decision, Failure, PhaseState, PhaseStatus
from keepcoding.domain.text import one_line
from keepcoding.domain.waiting import Waiting

MAX_CHARACTERS = 8500  # hosts truncate injected text at about 10,000 characters
RECENT = 12


@dataclass(frozen=True)
class RecentRecords:
    """The latest records of each kind, newest first."""

    decisions: Sequence[Decision]
    decision_count: int
    failures: Sequence[Failure]
    answers: Sequence[Approval]
    waiting: Sequence[Waiting] = ()


class BriefSection(NamedTuple):
    name: str
    title: str
    text: str


class _SectionDraft(NamedTuple):
    name: str
    title: str
    lines: list[str]
    max_characters: int
    see_also: str = ""


def compose(overview: Overview, recent: RecentRecords, next_step: str) -> list[BriefSection]:
    hints = overview.project.hints
    drafts = [
        _SectionDraft("header", "# Keep Coding", _header(overview), 600),
        _SectionDraft("contract", "## Contract", _contract(overview), 4000, "keep-coding plan show"),
        _SectionDraft("active_phase", "## Active phase", _active(overview), 3000, "keep-coding plan show"),
        _SectionDraft("phases", "## Still to do", _remaining(overview), 700, "keep-coding status"),
        _SectionDraft("approvals", "## Operator", _approvals(overview, recent), 800, "keep-coding status"),
        _SectionDraft("budget", "## Budget", _budget(overview), 400),
        _SectionDraft(
            "decisions", "## Decisions", _decisions(recent), 2400, "keep-coding log --type decision_recorded"
        ),
        _SectionDraft(
            "assumptions", "## Open assumptions", _assumptions(overview), 900, "keep-coding assume list"
        ),
        _SectionDraft(
            "corrections", "## Corrections", _corrections(overview), 700, "keep-coding assume list"
        ),
        _SectionDraft("failures", "## Tried and failed", _failures(recent), 800),
        _SectionDraft("checkpoints", "## Passed", _checkpoints(overview), 600),
        _SectionDraft(
            "knowledge",
            "## Known facts",
            _bullets([*hints.get("stale", ()), *hints.get("knowledge", ())]),
            900,
        ),
        _SectionDraft("graph", "## Code graph", [one_line(line) for line in hints.get("graph", ())], 250),
        _SectionDraft("playbook", "## Playbook", _bullets(hints.get("playbook", ())), 450),
    ]
    closing = BriefSection("next", "## Next", one_line(next_step, 600))
    scale = 1.0
    while True:
        sections = [
            BriefSection(draft.name, draft.title, _fit(draft, int(draft.max_characters * scale)))
            for draft in drafts
        ]
        if sum(len(title) + len(text) + 12 for _, title, text in [*sections, closing]) <= MAX_CHARACTERS:
            return [*sections, closing]
        scale *= 0.9


def _fit(draft: _SectionDraft, max_characters: int) -> str:
    """Fit a section into its space. Shorten long lines before dropping any, so one long goal cannot push out the
    rules.
    """
    lines = draft.lines
    for width in (max_characters, max_characters // 2, max_characters // 4, max_characters // 8, 100):
        lines = [one_line(line, max(width, 100)) for line in draft.lines[:200]]
        if len(lines) == len(draft.lines) and sum(len(line) + 1 for line in lines) <= max_characters:
            whole = lines == draft.lines or not draft.see_also
            return "\n".join(lines if whole else [*lines, f"(in full: `{draft.see_also}`)"])
    kept = []
    for line in lines:
        max_characters -= len(line) + 1
        if max_characters < 0:
            break
        kept.append(line)
    where = f": `{draft.see_also}`" if draft.see_also else ""
    return "\n".join([*kept, f"({len(draft.lines) - len(kept)} more{where})"])


def _bullets(items: Iterable[str]) -> list[str]:
    return [f"- {one_line(item, 400)}" for item in items]


def _labelled(label: str, items: Sequence[str], separator: str = "; ") -> list[str]:
    return [f"{label}: {one_line(separator.join(items), 4000)}"] if items else []


def _header(overview: Overview) -> list[str]:
    project = overview.project
    live = [phase for phase in overview.phases if phase.status is not PhaseStatus.SUPERSEDED]
    passed = len(overview.having(PhaseStatus.COMPLETED))
    progress = f", {passed} of {len(live)} phases passed, plan version {project.plan_version}" if live else ""
    return [
        f"Project {project.id}: {project.status}{' (paused)' if project.paused else ''}{progress}.",
        "Edit only inside the active phase's scope. Only a checkpoint ends a phase, and it commits for you.",
        "Record choices with `keep-coding decide`. Stuck? `request` asks the operator; `block` stops honestly.",
    ]


def _contract(overview: Overview) -> list[str]:
    contract = overview.project.contract
    if contract is None:
        request = [one_line(line, 4000) for line in overview.project.prompt.splitlines() if line.strip()]
        return ["None yet. The request:", *(f"> {line}" for line in request)]
    return [
        *_labelled("Goal", [contract.goal]),
        *_labelled("Constraints", contract.constraints),
        *_labelled("Invariants", contract.invariants),
        *_labelled("Not goals", contract.non_goals),
        *_labelled("Deliverables", contract.deliverables),
        *_labelled(
            "Done when",
            [f"({number}, {each.state}) {each.text}" for number, each in enumerate(overview.requirements, 1)],
        ),
    ]


def _active(overview: Overview) -> list[str]:
    phases = [*filter(None, [overview.active]), *overview.parallel]
    return (
        []
        if overview.project.finished
        else [line for phase in phases for line in _describe(phase, overview.project.draft_files)]
    )


def _describe(phase: PhaseState, drafts: list[str]) -> list[str]:
    spec, used = phase.spec, f"{phase.attempts} of {phase.spec.max_attempts} attempts used"
    earlier = [path for path in (phase.baseline.left_out if phase.baseline else []) if path not in drafts]
    return [
        f"`{phase.id}` ({phase.status}, {used}): {one_line(spec.goal, 4000)}",
        *_labelled("Work tree", [phase.worktree] if phase.worktree else []),
        *_labelled("Scope", [f"`{pattern}`" for pattern in spec.allowed_scope], ", "),
        *_labelled("Must pass", [f"`{command}`" for command in spec.acceptance_commands]),
        *_labelled("May rewrite tests", spec.rewrites_tests, ", "),
        *_labelled(
            "The operator's own edits, to leave alone",
            [path for path in earlier if not is_host_settings(path)][:10],
            ", ",
        ),
        *_labelled("Outstanding", [phase.reason] if phase.reason else []),
    ]


def _remaining(overview: Overview) -> list[str]:
    others = [phase for phase in overview.phases if not (phase.settled or phase.open_for_edits)]
    others.sort(key=lambda phase: (phase.status is PhaseStatus.PENDING, not phase.blocked))
    return _bullets(
        f"`{phase.id}` {phase.status}: {phase.reason or phase.spec.title or phase.spec.goal}"
        for phase in others
    )


def _approvals(overview: Overview, recent: RecentRecords) -> list[str]:
    waiting = [f"Waiting ({approval.id}): {approval.prompt}" for approval in overview.pending]
    waiting += [
        f"{each.title}{f' (`{each.phase}`)' if each.phase else ''}: {' '.join(each.findings)} {each.text}"
        for each in recent.waiting
        if each.kind in ("waiver", "completion")  # the other sections have the rest
    ]
    answered = [
        f"{answer.status.capitalize()}{f' ({answer.note})' if answer.note else ''}: {answer.prompt}"
        for answer in recent.answers
    ]
    return _bullets([*waiting, *answered])


def _budget(overview: Overview) -> list[str]:
    """List the budgets. Time is shown only near its limit, or this section would change with every event."""
    lines = []
    for meter in overview.meters(overview.active):
        warning = budget_text.warning(meter.spent, meter.limit)
        lines.append(f"{meter}{warning}" if meter.unit != "time" or warning else meter.allowance)
    return _bullets(lines)


def _decisions(recent: RecentRecords) -> list[str]:
    lines = _bullets(f"{decision.title}: {decision.rationale}" for decision in recent.decisions)
    if earlier := recent.decision_count - len(lines):
        lines.append(f"({earlier} earlier: `keep-coding log --type decision_recorded`)")
    return lines


def _assumptions(overview: Overview) -> list[str]:
    doubtful_first = sorted(overview.open_assumptions, key=lambda assumption: assumption.confidence)
    return _bullets(f"{each.id} ({each.confidence:g}): {each.statement}" for each in doubtful_first)


def _corrections(overview: Overview) -> list[str]:
    return _bullets(
        f"{each.id}: {one_line(each.cause, 150)}"
        + (f" Edit only: {', '.join(each.files[:30])}" if each.files else "")
        for each in overview.open_corrections
    )


def _failures(recent: RecentRecords) -> list[str]:
    return _bullets(
        each.summary + (f" ({each.count} times)" if each.count > 1 else "") for each in recent.failures
    )


def _checkpoints(overview: Overview) -> list[str]:
    latest = overview.having(PhaseStatus.COMPLETED)[:-6:-1]
    return _bullets(
        f"`{phase.id}` {(phase.commit or '')[:7]}: {one_line(phase.summary or '', 120)}" for phase in latest
    )
