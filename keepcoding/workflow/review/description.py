"""Write the description of a pull request."""

from collections.abc import Iterator
from pathlib import Path

from keepcoding.domain import spending
from keepcoding.domain.proof import Requirement
from keepcoding.domain.receipt import Receipt
from keepcoding.domain.records import Assumption, PhaseStatus, Stopwatch
from keepcoding.domain.text import counted
from keepcoding.domain.verdicts import without_orders
from keepcoding.domain.waiting import Waiting
from keepcoding.system.secrets.private_data import anonymize
from keepcoding.workflow.review.concerns import LABELS, Concern
from keepcoding.workflow.review.markdown import Section, code, fit_to_size, prose, row, text
from keepcoding.workflow.review.project_report import PhaseReport, ProjectReport

MAX_BYTES = 65_536  # GitHub counts characters, and none is shorter than a byte
_UNFINISHED = {
    PhaseStatus.PENDING: "not started",
    PhaseStatus.READY: "not started",
    PhaseStatus.FAILED: "refused by a gate",
    PhaseStatus.BLOCKED_BUDGET: "over budget",
    PhaseStatus.REVERIFY_REQUIRED: "to be re-verified",
    PhaseStatus.COMPLETED: "no valid receipt",
}
_STATES = {
    "proved": "Proved",
    "holds": "Holds, and is not proved",
    "confirmed": "Confirmed by the operator",
    "open": "**Open**",
}


def describe(report: ProjectReport, root: Path) -> str:
    """Return the Markdown. It is published, so what it takes from the journal is anonymized like a commit."""
    contract, assumptions = report.contract, report.assumptions.values()
    goal = text(contract.goal if contract else report.project_id, 1000)
    unfinished_first = sorted(report.phases.values(), key=lambda phase: phase.passed)
    first = list(map(_concern, report.review.first))
    if not report.receipts:
        first.insert(0, f"- **Nothing is verified**: {_tip(report)} holds no valid receipt of this project.")
    nothing = ["No untested code, unproved phases, rewritten tests, loosened checks or waivers."]
    requirements = [_requirement(*each) for each in enumerate(report.requirements, 1)]
    sections = [
        Section("Requirements", requirements, ("Done when", "State", "Test"), 4),
        Section("Look at this first", first or nothing, weight=4),
        Section("Waiting for the operator", list(map(_waiting, report.waiting))),
        Section("Phases", list(map(_phase, unfinished_first)), ("Phase", "Result", "Commit", "Summary"), 2),
        Section("Approved by the operator", list(map(_concern, report.review.approved))),
        Section("Other warnings", list(map(_concern, report.review.warnings))),
        Section("What was proved", list(_proofs(report))),
        Section("What was run", list(_commands(report)), ("Checkpoint", "Gate", "Command", "Result", "Time")),
        Section(
            "Decisions",
            [f"- {text(each.title)}: {text(each.rationale)}" for each in report.decisions.values()],
        ),
        Section(
            "Open assumptions",
            [
                f"- {text(each.statement)} (confidence {each.confidence:.0%})"
                for each in assumptions
                if each.status == "open"
            ],
        ),
        Section(
            "Assumptions that proved wrong",
            [_corrected(report, each) for each in assumptions if each.status == "invalidated"],
        ),
    ]
    sections = [each._replace(lines=[anonymize(line, root) for line in each.lines]) for each in sections]
    return fit_to_size(f"{goal}\n\n{_status_line(report)}", sections, _closing(report), MAX_BYTES)


def _status_line(report: ProjectReport) -> str:
    passed = sum(phase.passed for phase in report.phases.values())
    progress = f"{passed:,} of {counted(len(report.phases), 'phase')} passed"
    tip, commit = _tip(report), (report.last_commit or "")[:12]
    if report.complete:
        return f"**Complete.** {progress}, and the receipts say that the final run tested the code at {tip}."
    if report.has_intact_completion:
        when = f" at {commit}" if commit else ""
        return f"**Completed earlier{when}.** {progress}. Later work has changed {tip}, which this does not cover."
    if report.was_completed:
        return f"**Not verified.** {progress}, but {tip} is not what the receipts describe."
    if report.abandoned:
        return f"**Abandoned.** {progress}."
    if not report.phases:
        return "**Unfinished.** There is no plan to report on."
    waiting = ", but the final run has no receipt" if passed == len(report.phases) else ""
    return f"**Unfinished.** {progress}{waiting}."


def _tip(report: ProjectReport) -> str:
    return "HEAD" if report.tip.name == "HEAD" else code(report.tip.name)


def _concern(concern: Concern) -> str:
    places = ", ".join(code(place) for place in (concern.phase, concern.path) if place)
    return f"- **{LABELS[concern.kind]}**{f' ({places})' if places else ''}: {prose(concern.message, 700)}"


def _waiting(item: Waiting) -> str:
    phase = f" ({code(item.phase)})" if item.phase else ""
    return f"- **{item.title}**{phase}: " + prose(" ".join([item.text.partition("\n")[0], *item.findings]))


def _phase(phase: PhaseReport) -> str:
    name, work = f"{code(phase.spec.id)} {text(phase.spec.title, 100)}".rstrip(), phase.work
    commits = ", ".join(dict.fromkeys(each.commit[:12] for each in work.holding if each.commit))
    refusals = f" after {counted(work.refusals, 'refusal')}" if work.refusals else ""
    if not phase.passed:
        result = _UNFINISHED.get(phase.status, phase.status.lower().replace("_", " "))
        return row(name, f"**{result}**{refusals}", commits, prose(without_orders(phase.reason or ""), 200))
    result = f"passed{refusals}{', and re-verified' if phase.is_reverified else ''}"
    return row(name, result, commits, text("; ".join(each.summary for each in work.holding), 200))


def _requirement(number: int, each: Requirement) -> str:
    how = text(each.note) if each.note else ", ".join(map(code, each.tests[:3]))
    how += f" and {len(each.tests) - 3} more" if each.tests[3:] and not each.note else ""
    return row(f"{number}. {text(each.text)}", _STATES[each.state], how or "none")


def _proofs(report: ProjectReport) -> Iterator[str]:
    receipts = {each.id: each for each in report.receipts}
    for phase, passed in ((each, passed) for each in report.phases.values() for passed in each.work.holding):
        which = phase.spec.verification_kind if passed is phase.work.holding[0] else "a later change"
        # A checkpoint that proved nothing is named in the first list.
        proofs = (gate.proof for gate in receipts[passed.id].gates if gate.proof)
        for proof in (
            each for each in proofs if each.outcome != "unbroken" or passed is not phase.work.holding[0]
        ):
            names = ", ".join(map(code, proof.not_tried[:10]))
            more = f" No knock-out was tried for {names}." if names else ""
            yield f"- {code(phase.spec.id)} ({which}): {prose(proof.summary, 500)}{more}"


def _commands(report: ProjectReport) -> Iterator[str]:
    """Yield a table row for each command of the final run and of each phase's latest checkpoint."""
    latest: list[Receipt] = report.receipts[-1:] if report.was_completed else []
    latest += [phase.receipt for phase in report.phases.values() if phase.receipt]
    for receipt in latest:
        for run in receipt.commands:
            yield row(
                code(receipt.phase) if receipt.phase else "final run",
                text(run.gate),
                code(run.command),
                "exit 0" if run.exit_code == 0 else f"**exit {run.exit_code}**",
                spending.duration(run.duration_ms),
            )


def _corrected(report: ProjectReport, assumption: Assumption) -> str:
    correction = report.corrections.get(assumption.id)
    outcome = ""
    if correction:
        state = "is **still open**" if correction.status == "open" else f"was {correction.status}"
        outcome = f" The correction, with a radius of {counted(len(correction.files), 'file')}, {state}."
    cause = text((assumption.resolution or "").rstrip("."))
    return f"- {text(assumption.statement.rstrip('.'))}. Cause: {cause}.{outcome}"


def _closing(report: ProjectReport) -> str:
    if not report.receipts:
        return "Written by Keep Coding."
    last = report.receipts[-1]
    spent = spending.total(last.usage, Stopwatch(counted_ms=last.wall_clock_ms), 0)
    costs = [f"{spending.duration(spent.wall_clock_ms)} of work"]
    costs += [counted(spent.tokens, "token")] if spent.tokens else []
    costs += [spending.amount("cost", spent.cost_usd)] if spent.cost_usd else []
    return (
        f"Written by Keep Coding from {counted(len(report.receipts), 'receipt')} ({', '.join(costs)}). "
        "They were not replayed for this description; to do so in any clone, run `keep-coding verify --replay`."
    )
