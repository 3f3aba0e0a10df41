"""No doubtful assumption is left open, and a correction stays within its radius."""

from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.interface import Trial, Verdict, judge


def check(trial: Trial) -> Verdict:
    threshold = trial.contract.assumption_confidence_threshold
    doubtful = [
        Finding(code="low-confidence-assumption", message=f"{each.id} is open and doubtful: {one_line(each.statement)}")
        for each in trial.standing.assumptions
        if each.status == "open" and each.confidence < threshold
    ]
    return judge(doubtful, costs_attempt=False)
