"""An independent command reviews the whole change. It advises, unless the plan makes it blocking."""

import json
import os
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, StrictBool

from keepcoding.briefing.run_state import read_reviewer
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.model import Model
from keepcoding.domain.policy import Policy
from keepcoding.domain.spending import duration
from keepcoding.domain.text import counted, decode, one_line
from keepcoding.domain.verdicts import CommandRun, Finding, Outcome
from keepcoding.gates.context import SKIPPED, GateContext, Verdict, judge
from keepcoding.gates.excerpts import excerpt
from keepcoding.git.snapshots import edit_tree
from keepcoding.system.secrets.evidence_text import clean_output, committable

COMMAND_VARIABLE = "KEEP_CODING_CRITIC_COMMAND"
MAX_FINDINGS = 50
_MAX_MESSAGE_LENGTH = 1000


class Remark(Model):
    model_config = ConfigDict(extra="ignore")

    severity: Annotated[Literal["info", "warning", "error"], BeforeValidator(lambda word: str(word).lower())]
    rule: str = ""
    message: str
    file: str | None = None


class CriticReview(Model):
    model_config = ConfigDict(extra="ignore")

    passed: StrictBool
    summary: str = ""
    findings: list[Remark] = []


def configured_command(policy: Policy) -> str | None:
    """The policy comes first, since whoever runs a checkpoint chooses its environment."""
    return policy.critic_command or os.environ.get(COMMAND_VARIABLE, "").strip() or None


def check(context: GateContext) -> Verdict:
    command = configured_command(context.executor.policy)
    if command and _names_a_host(command):  # then the built-in reviewer is the critic
        return SKIPPED
    wanted = context.contract.critic
    blocking = context.phase.critic_blocking or bool(wanted and wanted.enabled and wanted.blocking)
    if not (blocking or (wanted and wanted.enabled)):
        return SKIPPED
    if command is None and _chosen_reviewer(context, None):
        return SKIPPED
    if command is None:
        message = "The plan asks for a critic, and none is set. The operator sets one with"
        return _unavailable(
            FindingCode.CRITIC_MISSING, f"{message} `keep-coding policy critic COMMAND`.", blocking
        )
    try:
        run = context.run_in(
            context.workspace.place,
            context.candidate.tree,
            command,
            "critic",
            stdin=_request(context),
            parse_stdout=True,
            timeout_ms=context.executor.policy.critic_timeout_ms,
        )
    except (RefusedError, PrerequisiteError) as error:
        context.workspace.record_writes(command)  # a denial for breaking a write rule comes after the writes
        return _unavailable(
            error.code, _safe(f"The critic gave no review. {error.message} {error.hint}"), blocking
        )
    context.workspace.record_writes(command)
    try:
        review = _review_in(run)
    except RefusedError as error:
        return _unavailable(error.code, _safe(error.message), blocking, excerpt(run.output) or None)
    if review.passed:
        # Evidence is of what passed, and is published, while this command may name the operator's home.
        context.runs.append(run.model_copy(update={"command": committable(command, context.repo.root)}))
    return judge(_findings(review, blocking))


def check_with_reviewer(context: GateContext) -> Verdict:
    """The built-in reviewer is the operator's choice, so it blocks whatever the plan says. Dry runs skip it."""
    agent = _chosen_reviewer(context, configured_command(context.executor.policy))
    if agent is None or context.request.dry_run:
        return SKIPPED
    from keepcoding.gates import reviewer  # slow to import

    context.report("Reviewing")
    try:
        answer = reviewer.ask(agent, context, _diff(context))
    except (RefusedError, PrerequisiteError) as error:
        return _unavailable(error.code, _safe(error.message), blocking=True)
    try:
        return judge(_findings(CriticReview.parse(answer, "reviewer's answer"), blocking=True))
    except RefusedError as error:
        return _unavailable("critic-nonsense", _safe(error.message), blocking=True)


def _chosen_reviewer(context: GateContext, command: str | None) -> dict[str, Any] | None:
    """Return the host that the operator named as the critic, or else the agent of a live `run --review`."""
    if command and _names_a_host(command):
        return {"host_name": command, "words": []}
    home = context.request.home
    return read_reviewer(home.state_dir, str(home.root)) or None


def _names_a_host(command: str) -> bool:
    from keepcoding.agents.hosts import HEADLESS_HOSTS  # slow to import

    return command in HEADLESS_HOSTS


def _diff(context: GateContext) -> str:
    candidate = context.candidate
    # Built from the changes, so that it holds the phase's work and none of our own files.
    changed = edit_tree(
        context.repo, candidate.base_tree, {each.path: each.new for each in candidate.changes}
    )
    return context.repo.patch(candidate.base_tree, changed)


def _request(context: GateContext) -> bytes:
    request = {
        "contract": context.contract.as_json(),
        "phase": context.phase.as_json(),
        "summary": context.request.summary,
        "changedFiles": context.candidate.changed_files,
        "diff": _diff(context),
    }
    return json.dumps(request).encode()


def _review_in(run: CommandRun) -> CriticReview:
    if run.stopped == "timeout":
        message = f"The critic gave no answer within {duration(run.duration_ms)} and was stopped."
        raise RefusedError("critic-timeout", message, "")
    if not run.succeeded:
        what = "printed more than the output limit" if run.stopped else f"exited {run.exit_code}"
        raise RefusedError("critic-crashed", f"The critic {what}.", "")
    try:
        return CriticReview.parse(json.loads(decode(run.raw_stdout)), "critic's answer")
    except (ValueError, RecursionError):
        raise RefusedError("critic-nonsense", "The critic's answer is not one JSON object.", "") from None
    except RefusedError as error:
        raise RefusedError("critic-nonsense", error.message, "") from None


def _findings(review: CriticReview, blocking: bool) -> list[Finding]:
    """`passed` alone decides: the critic may pass a change and still have remarks about it."""
    refuses = blocking and not review.passed
    if review.passed:
        verdict = Finding(
            code=FindingCode.CRITIC_PASSED, message="The critic passed the change.", severity="note"
        )
    else:
        verdict = Finding(
            code=FindingCode.CRITIC_REFUSED,
            message="The critic did not pass the change.",
            severity="error" if refuses else "warning",
        )
    verdict.message = f"{verdict.message} {_safe(review.summary)}".strip()
    gravest_first = sorted(
        review.findings, key=lambda each: ("error", "warning", "info").index(each.severity)
    )
    findings = [verdict, *(_finding(remark, refuses) for remark in gravest_first[:MAX_FINDINGS])]
    if left_out := len(gravest_first[MAX_FINDINGS:]):
        message = f"The critic made {counted(left_out, 'more remark')}."
        findings.append(Finding(code=FindingCode.CRITIC_REMARK, message=message, severity="note"))
    return findings


def _finding(remark: Remark, refuses: bool) -> Finding:
    severity: Literal["error", "warning", "note"] = "note" if remark.severity == "info" else "warning"
    return Finding(
        code=FindingCode.CRITIC_REMARK,
        message=_safe(f"{remark.rule}: {remark.message}" if remark.rule else remark.message),
        path=_safe(remark.file) if remark.file else None,
        severity="error" if refuses and remark.severity == "error" else severity,
    )


def _unavailable(code: str, message: str, blocking: bool, output: str | None = None) -> Verdict:
    """A broken critic is not the agent's doing, so it costs no attempt; and it is never a pass."""
    finding = Finding(code=code, message=message, severity="error" if blocking else "warning", excerpt=output)
    return Verdict(Outcome.FAILED if blocking else Outcome.SKIPPED, [finding], costs_attempt=False)


def _safe(text: str) -> str:
    """The critic's words end up in receipts."""
    return one_line(clean_output(text.encode(errors="replace")), _MAX_MESSAGE_LENGTH)
