"""Write the description of a pull request."""

from collections.abc import Iterator
from pathlib import Path

from keepcoding.domain import spending
from keepcoding.domain.receipt import Receipt
from keepcoding.domain.records import Assumption, PhaseStatus, Stopwatch
from keepcoding.domain.text import counted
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
    PhaseStatus.COMPLETED: "no valid receipt at HEAD",
}


def describe(report: ProjectReport, root: Path) -> str:
    """Return the Markdown. It is published, so what it takes from the journal is anonymized like a commit."""
    contract, assumptions = report.contract, report.assumptions.values()
    goal = text(contract.goal if contract else report.project_id, 1000)
    unfinished_first = sorted(report.phases.values(), key=lambda phase: phase.passed)
    first = list(map(_concern, report.concerns))
    if not report.receipts:
        first.insert(0, "- **Nothing is verified**: HEAD holds no valid receipt of this project.")
    nothing = ["No waivers, rewritten tests, weakened plans or unverified changes."]
    sections = [
        Section("Look at this first", first or nothing, weight=4),
        Section("Phases", list(map(_phase, unfinished_first)), ("Phase", "Result", "Commit", "Summary"), 2),
        Section("What the contract asks for", list(_requirements(report))),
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
    if report.complete:
        return f"**Complete.** {progress}, and the receipts say that the final run tested HEAD's code."
    if report.was_completed:
        return f"**Not verified.** {progress}, but HEAD is not what the receipts describe."
    if report.abandoned:
        return f"**Abandoned.** {progress}."
    if not report.phases:
        return "**Unfinished.** There is no plan to report on."
    waiting = ", but the final run has no receipt" if passed == len(report.phases) else ""
    return f"**Unfinished.** {progress}{waiting}."


def _concern(concern: Concern) -> str:
    places = ", ".join(code(place) for place in (concern.phase, concern.path) if place)
    return f"- **{LABELS[concern.kind]}**{f' ({places})' if places else ''}: {prose(concern.message, 700)}"


def _phase(phase: PhaseReport) -> str:
    name = f"{code(phase.spec.id)} {text(phase.spec.title, 100)}".rstrip()
    commit = phase.commit[:12] if phase.commit else ""
    if not (phase.passed and phase.work):
        result = _UNFINISHED.get(phase.status, phase.status.lower().replace("_", " "))
        return row(name, f"**{result}**", commit, prose(phase.reason or "", 200))
    refused = sum(each.refused_attempts for each in phase.work)
    result = f"passed after {counted(refused, 'refusal')}" if refused else "passed"
    result += ", and re-verified" if phase.is_reverified or phase.receipt is not phase.work[-1] else ""
    return row(name, result, commit, text("; ".join(each.summary for each in phase.work), 200))


def _requirements(report: ProjectReport) -> Iterator[str]:
    known = (
        each
        for gate in (report.receipts[-1].gates if report.receipts else ())
        for each in gate.requirements or ()
    )
    judged = {each.text: each for each in known}
    for item in report.contract.done_when if report.contract else ():
        if (each := judged.get(item)) is None:
            yield f"- {text(item)}"
        elif each.state == "confirmed":
            yield f"- {text(item)} **Confirmed by the operator**: {text(each.note or '')}"
        else:
            state = "**Proved** by" if each.state == "proved" else "**Holds**, and is not proved"
            yield f"- {text(item)} {state} {', '.join(map(code, each.tests[:3]))}".rstrip()


def _proofs(report: ProjectReport) -> Iterator[str]:
    for phase, receipt in ((each, work) for each in report.phases.values() for work in each.work):
        which = phase.spec.verification_kind if receipt is phase.work[0] else "a later change"
        for proof in (gate.proof for gate in receipt.gates if gate.proof):
            gaps = {"No test notices": proof.unnoticed, "No knock-out was tried for": proof.not_tried}
            more = "".join(
                f" {label} {', '.join(map(code, names[:10]))}." for label, names in gaps.items() if names
            )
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
