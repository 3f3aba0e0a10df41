"""No work passes on a doubtful or unstated guess, and a correction stays within its radius."""

from collections.abc import Iterator

from keepcoding.domain import globs
from keepcoding.domain.ambiguity import ambiguity_of
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import counted, one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.context import SKIPPED, GateContext, Verdict, judge


def check(context: GateContext) -> Verdict:
    history, findings, strays = context.history, list(_doubtful(context)), []
    if not history.completing:
        strays = list(_outside_radius(context))
        findings += [*_ambiguous(context), *(strays or _outcomes(context))]
    return judge(findings, costs_attempt=bool(strays)) if findings or history.assumptions else SKIPPED


def _doubtful(context: GateContext) -> Iterator[Finding]:
    threshold = context.contract.assumption_confidence_threshold
    for each in context.history.assumptions:
        if each.status == "open" and each.confidence < threshold:
            yield Finding(
                code=FindingCode.LOW_CONFIDENCE_ASSUMPTION,
                message=f'{each.id} is open with confidence {each.confidence:g}, under {threshold:g}: "'
                f'{one_line(each.statement)}". Find out, then run `keep-coding assume confirm {each.id} '
                f'--evidence "WHAT"` or `keep-coding assume invalidate {each.id} --cause "WHY"`.',
            )


def _ambiguous(context: GateContext) -> Iterator[Finding]:
    phase, history = context.phase, context.history
    if history.reverifying or any(each.phase_id == phase.id for each in history.assumptions):
        return
    ambiguity = ambiguity_of(phase.goal, context.contract.done_when)
    if ambiguity.high:
        yield Finding(
            code=FindingCode.AMBIGUOUS_WITHOUT_ASSUMPTION,
            message=f"The goal is ambiguous: {ambiguity.explanation}. Record how you read it: "
            '`keep-coding assume add "STATEMENT" --confidence X`.',
        )


def _outside_radius(context: GateContext) -> Iterator[Finding]:
    corrections = context.history.corrections
    if not corrections:
        return
    allowed = {path for correction in corrections for path in correction.files}
    # Only the oldest says what came before: a later one must not excuse what strayed in between.
    earlier = corrections[0].earlier_edits
    advice = (
        f" Undo that, or justify it: `keep-coding assume expand {corrections[-1].assumption_id} "
        '--link PATH --reason "WHY"`.'
    )
    for change in context.candidate.changes:
        path = change.path
        as_it_was = path in earlier and earlier[path] == (change.new and change.new.oid)
        # What lies outside the scope is the scope gate's to report, and no expansion would fix it.
        if path in allowed or as_it_was or not globs.matches(path, context.phase.allowed_scope):
            continue
        message = f"{path} was changed outside the correction's radius.{advice}"
        if blob := earlier.get(path):
            message += f" `git show {blob[:12]}` prints it as it was before the correction."
        advice = ""  # said once, however many files there are
        yield Finding(code=FindingCode.OUTSIDE_RADIUS, path=path, message=message)


def _outcomes(context: GateContext) -> Iterator[Finding]:
    for each in context.history.corrections:
        how = (
            f"expanded {counted(len(each.expansions), 'time')}"
            if each.expansions
            else "contained in its radius"
        )
        yield Finding(
            code=FindingCode.EXPANDED if each.expansions else FindingCode.CONTAINED,
            message=f"The correction of {each.assumption_id} was {how}.",
            severity="note",
        )
