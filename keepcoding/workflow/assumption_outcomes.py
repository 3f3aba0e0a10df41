"""What a passing checkpoint does to assumptions and corrections."""

from keepcoding.claims.accepted import Inference
from keepcoding.domain.records import Assumption, Attempt, Correction
from keepcoding.store.records import Records


def settle_assumptions(records: Records, attempt: Attempt) -> tuple[list[Assumption], list[Correction]]:
    """All of the project's, as they will stand once `attempt` has landed. The receipt carries them there."""
    assumptions, corrections = records.all(Assumption), records.all(Correction)
    for assumption in assumptions:
        if assumption.phase_id == attempt.phase_id and not assumption.links:
            assumption.links = [f"file:{path}" for path in attempt.changed_files]
    for correction in corrections:
        if correction.status == "open" and correction.phase_id in (None, attempt.phase_id):
            correction.status = "expanded" if correction.expansions else "contained"
            correction.closed_ms = attempt.finished_ms
    return assumptions, corrections


def assumption_inferences(assumptions: list[Assumption]) -> list[Inference]:
    return [
        Inference(key=each.id, predicate="confirmed", text=each.statement, basis=each.resolution or "")
        for each in assumptions
        if each.status == "confirmed"
    ]
