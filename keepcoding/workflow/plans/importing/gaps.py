"""Find what the user must still fill in before a draft can be saved as the plan."""

from collections.abc import Iterator
from typing import Any

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Problem
from keepcoding.domain.plan_rules import parse_plan


def gaps_in(plan: dict[str, Any]) -> Iterator[Problem]:
    for number, phase in enumerate(plan["phases"]):
        if not phase["acceptanceCommands"]:
            message = (
                f"A command that tests `{phase['id']}`. The list names none, and no test runner was detected."
            )
            yield Problem(place=f"phases[{number}].acceptanceCommands", message=message)
    yield from _other_problems(plan)


def _other_problems(plan: dict[str, Any]) -> list[Problem]:
    """Return the problems that would remain once the gaps are filled, such as a cycle."""
    phases = [
        {**phase, "acceptanceCommands": phase["acceptanceCommands"] or ["make test"]}
        for phase in plan["phases"]
    ]
    try:
        parse_plan({**plan, "phases": phases})
    except RefusedError as error:
        problems = error.details["problems"]
        return [Problem.model_validate(each) for each in problems] if isinstance(problems, list) else []
    return []
