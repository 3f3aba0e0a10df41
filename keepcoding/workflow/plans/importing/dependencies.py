"""Turn the dependencies between groups of tasks into those between the phases of a draft."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from keepcoding.domain.text import one_line
from keepcoding.workflow.plans.importing.task_list import TaskGroup


@dataclass
class Dependencies:
    # for each phase's key, the ids that it waits for
    needs: dict[str, list[str]] = field(default_factory=dict)
    unknown: dict[str, list[str]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def resolve_dependencies(groups: list[TaskGroup], ids: dict[str, str]) -> Dependencies:
    """`ids` has the groups that became phases. Any other group passes on its own dependencies."""
    by_key, found = {group.key: group for group in groups}, Dependencies()
    waits_for = {group.key: list(group.needs) for group in groups}
    position = {key: number for number, key in enumerate(by_key)}
    may_cycle = any(
        position.get(key, 0) > position[each.key] for each in groups for key in each.needs + each.follows
    )
    for group in groups:
        for key in group.follows:
            if may_cycle and group.key in _reached(waits_for, key, ()):
                found.left_out.append(
                    f"The order {_name(by_key[key])}, then {_name(group)}: it would make a cycle"
                )
            else:
                waits_for[group.key].append(key)

    for key, name in ids.items():
        reached = [each for each in _reached(waits_for, key, ids) if each != key]
        found.needs[key] = [ids[each] for each in reached if each in ids]
        found.unknown[key] = [one_line(each) for each in reached if each not in by_key]
        found.left_out += [
            f"`{name}` depends on task {each}, which is not in the list" for each in found.unknown[key]
        ]
        omitted = (
            by_key[each] for each in dict.fromkeys(by_key[key].needs) if each in by_key and each not in ids
        )
        found.left_out += [f"`{name}` depends on {_name(each)}, which is left out" for each in omitted]
    return found


def _reached(waits_for: dict[str, list[str]], start: str, stop_at: Container[str]) -> Iterator[str]:
    pending, seen = waits_for.get(start, [])[::-1], set()
    while pending:
        if (key := pending.pop()) not in seen:
            seen.add(key)
            yield key
            if key not in stop_at:
                pending += waits_for.get(key, [])[::-1]


def _name(group: TaskGroup) -> str:
    return f"`{one_line(group.title, 80)}`"
