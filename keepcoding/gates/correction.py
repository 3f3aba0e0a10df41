"""No work passes on a doubtful or unstated guess, and a correction stays within its radius."""

from collections.abc import Iterator

from keepcoding.domain import globs
from keepcoding.domain.ambiguity import ambiguity_of
from keepcoding.domain.text import counted, one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.interface import Trial, Verdict, judge


def check(trial: Trial) -> Verdict:
    if trial.standing.completing:
        return judge(list(_doubtful(trial)), costs_attempt=False)
    strays = list(_outside_radius(trial))
    findings = [*_doubtful(trial), *_ambiguous(trial), *(strays or _outcomes(trial))]
    return judge(findings, costs_attempt=bool(strays))


def _doubtful(trial: Trial) -> Iterator[Finding]:
    threshold = trial.contract.assumption_confidence_threshold
    for each in trial.standing.assumptions:
        if each.status == "open" and each.confidence < threshold:
            yield Finding(
                code="low-confidence-assumption",
                message=f'{each.id} is open with confidence {each.confidence:g}, under {threshold:g}: "'
                f'{one_line(each.statement)}". Find out, then run `keep-coding assume confirm {each.id} '
                f'--evidence "WHAT"` or `keep-coding assume invalidate {each.id} --cause "WHY"`.',
            )


def _ambiguous(trial: Trial) -> Iterator[Finding]:
    phase, standing = trial.phase, trial.standing
    if standing.reverifying or any(each.phase_id == phase.id for each in standing.assumptions):
        return
    ambiguity = ambiguity_of(phase.goal, trial.contract.done_when)
    if ambiguity.high:
        yield Finding(
            code="ambiguous-without-assumption",
            message=f"The goal is ambiguous: {ambiguity.explanation}. Record how you read it: "
            '`keep-coding assume add "STATEMENT" --confidence X`.',
        )


def _outside_radius(trial: Trial) -> Iterator[Finding]:
    corrections = trial.standing.corrections
    if not corrections:
        return
    allowed = {path for correction in corrections for path in correction.files}
    # Only the oldest says what came before: a later one must not excuse what strayed in between.
    earlier = corrections[0].earlier_edits
    advice = (
        f" Undo that, or justify it: `keep-coding assume expand {corrections[-1].assumption_id} "
        '--link PATH --reason "WHY"`.'
    )
    for change in trial.candidate.changes:
        path = change.path
        as_it_was = path in earlier and earlier[path] == (change.new and change.new.oid)
        # What lies outside the scope is the scope gate's to report, and no expansion would mend it.
        if path in allowed or as_it_was or not globs.matches(path, trial.phase.allowed_scope):
            continue
        message = f"{path} was changed outside the correction's radius.{advice}"
        if blob := earlier.get(path):
            message += f" `git show {blob[:12]}` prints it as it was before the correction."
        advice = ""  # said once, however many files there are
        yield Finding(code="outside-radius", path=path, message=message)


def _outcomes(trial: Trial) -> Iterator[Finding]:
    for each in trial.standing.corrections:
        how = (
            f"expanded {counted(len(each.expansions), 'time')}"
            if each.expansions
            else "contained in its radius"
        )
        yield Finding(
            code="expanded" if each.expansions else "contained",
            message=f"The correction of {each.assumption_id} was {how}.",
            severity="note",
        )
