"""Apply an amendment to a plan, and say how two versions differ."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic.alias_generators import to_camel

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Problem, did_you_mean, invalid
from keepcoding.domain.plan import Amendment, Plan
from keepcoding.domain.plan_rules import parse_plan
from keepcoding.domain.records import PhaseState, PhaseStatus
from keepcoding.domain.text import one_line

_MERGED_KEYS = ("budget", "critic")
_HINT = "Correct these and try again."


def amended(plan: Plan, amendment: Amendment, states: Mapping[str, PhaseState]) -> Plan:
    """Apply an amendment. Added phases replace the first superseded one, and the first of them gets its dependants."""
    if problems := list(_problems(amendment, states)):
        raise invalid("amendment", problems, _HINT)
    superseded = {
        phase.id: phase.dependencies for phase in plan.phases if phase.id in amendment.supersede_phase_ids
    }
    superseded_earlier = {name for name, state in states.items() if state.status is PhaseStatus.SUPERSEDED}
    replacement = [phase.id for phase in amendment.add_phases[:1]]

    def rewired(dependencies: list[str], to_replacement: bool) -> list[str]:
        reached = list(dict.fromkeys(dependencies))
        seen = set(reached)
        for name in reached:  # the list grows during the loop
            if name in superseded:
                fresh = [
                    each
                    for each in superseded[name] + (replacement if to_replacement else [])
                    if each not in seen
                ]
                seen.update(fresh)
                reached += fresh
        return [name for name in reached if name not in superseded and name not in superseded_earlier]

    added = [
        {
            **phase.as_json(),
            "dependencies": rewired(phase.dependencies, to_replacement=phase.id not in replacement),
        }
        for phase in amendment.add_phases
    ]
    phases: list[dict[str, Any]] = []
    for phase in plan.phases:
        if phase.id in superseded:
            phases, added = phases + added, []
        else:
            kept = {**phase.as_json(), "dependencies": rewired(phase.dependencies, to_replacement=True)}
            phases.append(_patched(kept, amendment.phase_patches.get(phase.id, {})))
    contract = _patched(plan.contract.as_json(), amendment.contract_patch or {})
    result = parse_plan({"contract": contract, "phases": phases + added}, "amended plan")
    if result == plan:
        raise RefusedError(
            "empty-amendment", "The amendment changes nothing.", "Add, supersede or patch something."
        )
    return result


def _problems(amendment: Amendment, states: Mapping[str, PhaseState]) -> Iterator[Problem]:
    for number, phase in enumerate(amendment.add_phases):
        if phase.id in states:
            yield Problem(
                place=f"addPhases[{number}].id", message=f"`{phase.id}` is already used; give it a new id."
            )
    for number, name in enumerate(amendment.supersede_phase_ids):
        place = f"supersedePhaseIds[{number}]"
        if name not in states:
            yield _unknown_phase(place, name, states)
        elif states[name].status is PhaseStatus.SUPERSEDED:
            yield Problem(place=place, message=f"`{name}` is {states[name].status}.")
        elif states[name].status is PhaseStatus.IN_PROGRESS:
            message = f"`{name}` is in progress. Patch it with `phasePatches`, or `block` it first."
            yield Problem(place=place, message=message)
    for name, patch in amendment.phase_patches.items():
        place = f"phasePatches.{one_line(name)}"
        if name not in states:
            yield _unknown_phase(place, name, states)
        elif states[name].settled:
            yield Problem(place=place, message=f"`{name}` is {states[name].status}.")
        elif patch.get("id", name) != name:
            yield Problem(place=f"{place}.id", message="An id cannot change; supersede the phase instead.")


def _unknown_phase(place: str, name: str, known: Iterable[str]) -> Problem:
    return Problem(place=place, message=f"Unknown phase `{one_line(name)}`.{did_you_mean(name, known)}")


def _patched(fields: dict[str, Any], patch: Mapping[str, object]) -> dict[str, Any]:
    result = dict(fields)
    for key, value in _camel_keys(patch).items():
        merge = key in _MERGED_KEYS and isinstance(value, dict)
        result[key] = {**(fields.get(key) or {}), **_camel_keys(value)} if merge else value
    return result


def _camel_keys(mapping: Mapping[str, object]) -> dict[str, Any]:
    return {to_camel(key) if "_" in str(key) else key: value for key, value in mapping.items()}


def differences(old: Plan | None, new: Plan) -> list[str]:
    """Describe the changes between two plans, as lines that start with +, - or ~."""
    before = {phase.id: phase for phase in old.phases} if old else {}
    after = {phase.id: phase for phase in new.phases}
    lines = _field_changes("contract", old.contract.as_json(), new.contract.as_json()) if old else []
    lines += [f"- phase {name}" for name in before if name not in after]
    for name, phase in after.items():
        if name not in before:
            lines.append(
                f"+ phase {name}: {one_line(phase.goal)} [{one_line(', '.join(phase.allowed_scope))}]"
            )
        elif phase != before[name]:
            lines += _field_changes(name, before[name].as_json(), phase.as_json())
    return lines


def _field_changes(owner: str, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    lines = []
    for key in old | new:
        was, now = old.get(key), new.get(key)
        if isinstance(was, list) or isinstance(now, list):
            was, now = was or [], now or []
            lines += [f"- {owner}.{key}: {one_line(item)}" for item in was if item not in now]
            lines += [f"+ {owner}.{key}: {one_line(item)}" for item in now if item not in was]
        elif isinstance(was, dict) or isinstance(now, dict):
            lines += _field_changes(f"{owner}.{key}", was or {}, now or {})
        elif was != now:
            lines.append(f"~ {owner}.{key}: {_shown(was)} -> {_shown(now)}")
    return lines


def _shown(value: object) -> str:
    return one_line(json.dumps(value, ensure_ascii=False))
