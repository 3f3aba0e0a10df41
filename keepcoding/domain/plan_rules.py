"""Validate a plan, reporting every problem at once with its place."""

import graphlib
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from keepcoding.domain import globs
from keepcoding.domain.ambiguity import ambiguity_of
from keepcoding.domain.command_line import TESTS_PLACEHOLDER, parse_command
from keepcoding.domain.command_rules import checks_nothing, is_a_real_check, why_it_cannot_fail
from keepcoding.domain.model import PROBLEMS_COUNTED, Problem, did_you_mean, invalid, problems_in
from keepcoding.domain.plan import MAX_PHASES, Plan, command_text
from keepcoding.domain.text import one_line

_MAX_SUGGESTIONS = 20


def parse_plan(document: object, what: str = "plan") -> Plan:
    """Validate a plan. The rules read the raw document, so that a misspelt key does not hide a cycle."""
    problems = list(islice(_rule_violations(document), PROBLEMS_COUNTED + 1))
    try:
        plan = Plan.model_validate(document)
    except ValidationError as error:
        problems = [*problems_in(error, Plan), *problems]
    if problems:
        raise invalid(
            what, problems, "Correct these and try again; `keep-coding plan schema` lists every key."
        )
    for phase in plan.phases:
        phase.allowed_scope = [globs.normalise(pattern) for pattern in phase.allowed_scope]
        phase.rewrites_tests = [globs.normalise(pattern) for pattern in phase.rewrites_tests]
    return plan


def plan_warnings(plan: Plan) -> list[str]:
    warnings = []
    for phase in plan.phases:
        commands = phase.acceptance_commands
        if no_op := next(filter(checks_nothing, commands), None):
            warnings.append(
                f"{phase.id}: `{one_line(no_op)}` checks nothing about the code. Use a real test."
            )
        elif phase.verification_kind == "code" and not any(map(is_a_real_check, commands)):
            warnings.append(
                f"{phase.id}: no command looks like a test, lint, type or build check. Add one, or a critic."
            )
        if (ambiguity := ambiguity_of(phase.goal, plan.contract.done_when)).high:
            warnings.append(
                f"{phase.id}: its goal is ambiguous, so it needs an assumption: {ambiguity.explanation}"
            )
        if len(set(commands)) < len(commands):
            warnings.append(f"{phase.id}: an acceptance command is listed twice.")
    return warnings


def scope_problem(pattern: str) -> str | None:
    normal = globs.normalise(pattern)
    if len(normal) > globs.MAX_CHARACTERS or normal.count("*") > globs.MAX_STARS:
        return f"A scope has at most {globs.MAX_CHARACTERS} characters and {globs.MAX_STARS} stars."
    try:
        spellings = globs.expand_braces(normal)
    except ValueError as error:
        return str(error)
    if any(re.match(r"/|~(/|$)|[A-Za-z]:", each) or ".." in each.split("/") for each in spellings):
        return f"`{one_line(pattern)}` leaves the repository. Write a path from its root, without `..`."
    if normal.lower().split("/")[0] == ".git" or normal.lower().startswith(".keep-coding"):
        return f"`{one_line(pattern)}` is Git's or Keep Coding's own folder, which no phase may change."
    if normal.startswith("!"):
        return f"`{one_line(pattern)}` is an exclusion, and a scope lists only what is allowed."
    return None


def _rule_violations(document: object) -> Iterator[Problem]:
    phases = _value(document, "phases", list)
    if len(phases) <= MAX_PHASES:
        yield from _dependency_problems(phases)
        for number, phase in enumerate(phases):
            for key in ("allowedScope", "rewritesTests"):
                yield from _scope_problems(phase, key, f"phases[{number}]")
            for place, command in _texts(phase, "acceptanceCommands", f"phases[{number}]"):
                yield from _command_problems(place, command)

    selective = _value(_value(document, "contract", dict), "selectiveTests", dict)
    for place, command in _texts(selective, "fullSuiteCommands", "contract.selectiveTests"):
        yield from _command_problems(place, command)
    template = _value(selective, "commandTemplate", str) or _value(selective, "commandTemplate", dict)
    if template := _as_text(template):
        place = "contract.selectiveTests.commandTemplate"
        yield from _command_problems(place, template)
        if TESTS_PLACEHOLDER not in template:
            yield Problem(place=place, message=f"It needs {TESTS_PLACEHOLDER} where the test files go.")


def _scope_problems(phase: object, key: str, phase_place: str) -> Iterator[Problem]:
    patterns = 0
    for place, pattern in _texts(phase, key, phase_place):
        if message := scope_problem(pattern):
            yield Problem(place=place, message=message)
        elif (patterns := patterns + len(globs.expand_braces(globs.normalise(pattern)))) > globs.MAX_PATTERNS:
            message = (
                f"It has more than {globs.MAX_PATTERNS:,} patterns, with braces expanded. Name their folders."
            )
            yield Problem(place=f"{phase_place}.{key}", message=message)
            return


def _command_problems(place: str, command: str) -> Iterator[Problem]:
    try:
        cause = why_it_cannot_fail(parse_command(command).argv)
    except ValueError as error:
        yield Problem(place=place, message=f"`{one_line(command)}`: {error}")
    else:
        if cause:
            yield Problem(
                place=place, message=f"`{one_line(command)}` cannot fail: {cause}. Use a real check."
            )


def _dependency_problems(phases: list[Any]) -> Iterator[Problem]:
    numbers: dict[str, int] = {}
    for number, phase in enumerate(phases):
        name = _value(phase, "id", str).strip()
        if name and numbers.setdefault(name, number) != number:
            message = f"Duplicate id: `{one_line(name)}` is already phases[{numbers[name]}]."
            yield Problem(place=f"phases[{number}].id", message=message)

    needs: dict[str, list[str]] = {name: [] for name in numbers}
    unknown = 0
    for number, phase in enumerate(phases):
        for place, dependency in _texts(phase, "dependencies", f"phases[{number}]"):
            if dependency in numbers:
                needs.get(_value(phase, "id", str).strip(), []).append(dependency)
            else:
                unknown += 1
                nearest = did_you_mean(dependency, numbers) if unknown <= _MAX_SUGGESTIONS else ""
                yield Problem(place=place, message=f"Unknown phase `{one_line(dependency)}`.{nearest}")
    for cycle in _cycles(needs):
        message = f"A dependency cycle: {one_line(' -> '.join(cycle), 1000)}."
        yield Problem(place=f"phases[{numbers[cycle[0]]}].dependencies", message=message)


def _cycles(needs: dict[str, list[str]]) -> Iterator[list[str]]:
    """Yield each dependency cycle. A cycle is removed once found, so that the others are reported too."""
    for _ in range(_MAX_SUGGESTIONS):
        try:
            graphlib.TopologicalSorter(needs).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            yield cycle
            needs = {name: needed for name, needed in needs.items() if name not in cycle}
        else:
            return


def _value(mapping: object, key: str, kind: type) -> Any:
    """Read a key, treating a value of the wrong type as empty. The model reports the wrong type."""
    value = mapping.get(key, mapping.get(to_snake(key))) if isinstance(mapping, dict) else None
    return value if isinstance(value, kind) else kind()


def _texts(mapping: object, key: str, place: str) -> Iterator[tuple[str, str]]:
    for number, item in enumerate(_value(mapping, key, list)):
        if text := _as_text(item):
            yield f"{place}.{key}[{number}]", text


def _as_text(item: object) -> str:
    """Return an empty string for a malformed item, which the model reports."""
    try:
        text = command_text(item) if item else ""
    except ValueError:
        return ""
    return text.strip() if isinstance(text, str) else ""
