"""Find what the user must still fill in before a draft can be saved as the plan."""

from collections.abc import Iterator
from typing import Any

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Problem
from keepcoding.domain.plan_rules import parse_plan


def gaps_in(plan: dict[str, Any]) -> Iterator[Problem]:
    contract = plan["contract"]
    if len(contract["goal"]) < 10:
        yield Problem(place="contract.goal", message="Say in a sentence what the whole project is for.")
    if not contract["doneWhen"]:
        yield Problem(place="contract.doneWhen", message="Say what anyone can observe once it is done.")
    for number, phase in enumerate(plan["phases"]):
        if not phase["allowedScope"]:
            yield Problem(
                place=f"phases[{number}].allowedScope", message=f"The paths that `{phase['id']}` may change."
            )
        if not phase["acceptanceCommands"]:
            message = f"A command that fails until `{phase['id']}` is done."
            yield Problem(place=f"phases[{number}].acceptanceCommands", message=message)
    yield from _other_problems(plan)


def _other_problems(plan: dict[str, Any]) -> list[Problem]:
    """Return the problems that would remain once the gaps are filled, such as a cycle."""
    contract = {**plan["contract"], "goal": "To be filled in", "doneWhen": ["To be filled in"]}
    phases = [
        {**phase, "allowedScope": ["**"], "acceptanceCommands": ["make test"]} for phase in plan["phases"]
    ]
    try:
        parse_plan({"contract": contract, "phases": phases})
    except RefusedError as error:
        problems = error.details["problems"]
        return [Problem.model_validate(each) for each in problems] if isinstance(problems, list) else []
    return []
