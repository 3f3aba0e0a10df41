"""A pass must come from the code, and not from tests or a runner that gave way."""

from keepcoding.domain.verdicts import Finding
from keepcoding.gates.interface import Trial, Verdict, judge


def read(trial: Trial) -> Verdict:
    """What the change shows before anything is run."""
    standing = trial.standing
    if trial.candidate.changes or trial.phase.verification_kind != "code":
        return judge([])
    if standing.reverifying or standing.completing:
        return judge([])
    message = (
        "Nothing has changed since `start`, and this is a code phase. "
        "Make the change, or `keep-coding block` with the reason why none is needed."
    )
    return judge([Finding(code="nothing-changed", message=message)])


def run(trial: Trial) -> Verdict:
    return judge([])
