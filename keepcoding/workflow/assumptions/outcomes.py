"""What a passing checkpoint does to assumptions and corrections."""

from keepcoding.claims.checkpoint_records import Inference
from keepcoding.domain.records import Assumption, Attempt, Correction
from keepcoding.store.records import Records
from keepcoding.workflow.assumptions.links import file_link, names_code


def settle_assumptions(records: Records, attempt: Attempt) -> tuple[list[Assumption], list[Correction]]:
    """Return all assumptions and corrections as they will be once `attempt` is committed, for its receipt."""
    assumptions, corrections = records.all(Assumption), records.all(Correction)
    owned = records.files_by_phase().get(attempt.phase_id or "", set()).union(attempt.changed_files)
    for each in assumptions:
        if each.phase_id == attempt.phase_id and each.status != "invalidated" and not names_code(each.links):
            each.links += map(file_link, sorted(owned))
    for correction in corrections:
        completing = attempt.phase_id is None
        if correction.status == "open" and (completing or correction.phase_id in (None, attempt.phase_id)):
            correction.status = "expanded" if correction.expansions else "contained"
            correction.closed_ms = attempt.finished_ms
    return assumptions, corrections


def assumption_inferences(assumptions: list[Assumption]) -> list[Inference]:
    """Turn confirmed assumptions into claims, and supersede the claims of those that were later invalidated."""
    inferences = []
    for each in assumptions:
        if each.evidence is None:
            continue
        inferences.append(Inference(each.id, "confirmed", each.statement, each.evidence))
        if each.status == "invalidated":
            text, cause = f"Proved wrong: {each.statement}", each.resolution or ""
            inferences.append(
                Inference(f"{each.id}:invalidated", "invalidated", text, cause, replaces_key=each.id)
            )
    return inferences
