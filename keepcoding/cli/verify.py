"""The `verify` and `adopt` commands: check the proof in a clone, and continue from it."""

import sys
from typing import Annotated

import typer

from keepcoding.cli.derived import operation_command, option
from keepcoding.cli.gate_report import SEVERITY_LABELS
from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen, Style
from keepcoding.domain.errors import UsageError
from keepcoding.domain.spending import duration
from keepcoding.domain.text import counted, one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.operations import verify as operations
from keepcoding.workflow.verify.report import CheckpointReport

commands = typer.Typer()

_MARKS: dict[bool, tuple[str, Style]] = {True: ("  ✓ ", "good"), False: ("  ✗ ", "bad")}


@operation_command(
    commands,
    "verify",
    operations.verify,
    example="verify --replay --since origin/main",
    panel="Proof",
    replay=option(),
    since=option(metavar="REV"),
)
def _render_verification(screen: Screen, reply: operations.VerifyReply) -> None:
    width = max((len(report.phase or "complete") for report in reply.checkpoints), default=0)
    project = None
    shown: list[Finding] = []
    for report in reply.checkpoints:
        if report.project != project:
            screen.line((f"Project {(project := report.project)}", "strong"))
        screen.line(
            _MARKS[report.passed],
            f"{report.phase or 'complete':<{width}}  ",
            (_describe_location(report), "faint"),
        )
        for finding in report.findings:
            # Several checkpoints may share one command, so show its output only once.
            _show_finding(screen, finding, "      ", with_excerpt=finding not in shown)
            shown.append(finding)
    for finding in reply.findings:
        _show_finding(screen, finding, "", with_excerpt=True)
    if reply.replayed:
        screen.line(("Replayed on HEAD", "strong"))
    for run in reply.replayed or ():
        elapsed = "did not run" if run.exit_code is None else duration(run.duration_ms)
        screen.line(_MARKS[run.passed], one_line(run.command), (f"  {elapsed}", "faint"))
    if reply.removed_variables:
        screen.line(f"The replay removed these variables: {', '.join(reply.removed_variables)}.")
    if reply.passed and not reply.replayed:
        screen.line(("The receipts are consistent, and were not replayed: ", "good"), _summary(reply))
    else:
        screen.line(("Verified: ", "good") if reply.passed else ("Not verified: ", "bad"), _summary(reply))


def _describe_location(report: CheckpointReport) -> str:
    if report.code_tree is None:
        return ""
    where = f"commit {report.commit[:12]}" if report.commit else "in no commit of this clone"
    return f"code tree {report.code_tree[:12]}, {where}"


def _show_finding(screen: Screen, finding: Finding, indent: str, *, with_excerpt: bool) -> None:
    place = f" ({finding.path})" if finding.path and finding.path not in finding.message else ""
    screen.line(
        indent, SEVERITY_LABELS.get(finding.severity, ""), one_line(finding.message, 1000), (place, "faint")
    )
    for line in (finding.excerpt or "").splitlines() if with_excerpt else ():
        screen.line((f"{indent}│ ", "faint"), line)


def _summary(reply: operations.VerifyReply) -> str:
    if not (reply.checkpoints or reply.replayed):
        return "no new checkpoint." if reply.passed else "no checkpoint covers HEAD."
    failed = sum(not report.passed for report in reply.checkpoints)
    parts = [
        counted(len(reply.checkpoints), "checkpoint") + (f", of which {failed:,} failed" if failed else "")
    ]
    if reply.replayed:
        parts.append(f"{counted(len(reply.replayed), 'command')} replayed")
    if reply.unverified:
        parts.append(f"{counted(len(reply.unverified), 'change')} with no receipt")
    return "; ".join(parts) + "."


@command(commands, "adopt", example="adopt --dry-run", panel="Proof")
def adopt(
    invocation: Invocation,
    project: Annotated[
        str | None, typer.Option("--project", metavar="ID", help="By default, that of the latest checkpoint.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be trusted.")] = False,
) -> None:
    """Rebuild the journal from the tracked files, to continue from the last checkpoint. (Operator)"""
    preview = invocation.call(operations.adopt_preview, project=project)
    if dry_run:
        invocation.show(preview, _render_preview)
    if not (invocation.as_json and invocation.confirmed):
        _render_preview(Screen(sys.stderr if invocation.as_json else sys.stdout), preview)
        sys.stdout.flush()
    try:
        invocation.confirm("Trust these commands, and adopt the project?")
    except UsageError as unconfirmed:
        unconfirmed.details["commands"] = preview.commands
        raise
    invocation.run(operations.adopt, _render_adoption, project=preview.project, head=preview.head)


def _render_preview(screen: Screen, preview: operations.AdoptionPreview) -> None:
    screen.line((f"Project {preview.project}", "strong"), f", {counted(preview.receipts, 'checkpoint')}")
    screen.line("  ", one_line(preview.goal, 300))
    screen.line("Its plan runs these commands on this machine, under your policy:")
    for text in preview.commands:
        screen.line("  ", text.replace("\n", "\\n"))
    if preview.code_differs:
        screen.line(
            ("warning: ", "warning"), "The code has changed since the last checkpoint; `verify` names it."
        )
    if preview.other_projects:
        screen.line(f"Also unfinished here, for --project: {', '.join(preview.other_projects)}")


def _render_adoption(screen: Screen, reply: operations.AdoptionReply) -> None:
    if reply.adopted:
        screen.line((f"Adopted {counted(reply.adopted, 'checkpoint')}.", "good"))
    else:
        screen.line("The journal already has every checkpoint.")
    for reason in reply.replaced_amendments:
        message = (
            f"A tracked amendment replaced yours ({one_line(reason)}). `keep-coding log --json` keeps it."
        )
        screen.line(("warning: ", "warning"), message)
