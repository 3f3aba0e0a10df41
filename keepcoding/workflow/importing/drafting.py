"""From a task list to a draft plan. What the list does not say is left empty, so that `plan save` refuses it."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Problem
from keepcoding.domain.plan import MOST_PHASES
from keepcoding.domain.plan_rules import parse_plan
from keepcoding.domain.text import counted, one_line, storable
from keepcoding.gates.suites.detection import detect
from keepcoding.system.documents import parse_document
from keepcoding.system.files import write_atomically
from keepcoding.system.git import Repository
from keepcoding.system.secrets import mask_secrets
from keepcoding.workflow.importing.markdown import read_markdown
from keepcoding.workflow.importing.mentions import Mentions, checks_in
from keepcoding.workflow.importing.task_list import Format, Group, Task, TaskList, no_tasks
from keepcoding.workflow.importing.task_master import read_task_master

_MOST_GOAL_CHARACTERS = 19_000
_ID_LENGTH = 40


@dataclass(frozen=True)
class Draft:
    format: Format
    plan: dict[str, Any]
    to_fill_in: list[Problem]
    left_out: list[str]


def draft_plan(
    repo: Repository, text: str, source: Path | None, tag: str | None, include_done: bool
) -> Draft:
    tasks = _read(text, source, tag)
    all_done = all(task.finished for group in tasks.groups for task in group.tasks)
    kept = {
        id(group): lines
        for group in tasks.groups
        if (lines := list(_lines(group.tasks, include_done or all_done)))
    }
    groups = [group for group in tasks.groups if id(group) in kept]
    if not groups:
        raise no_tasks("all of them are cancelled")
    if len(groups) > MOST_PHASES:
        message = f"That would be {len(groups):,} phases, and a plan has at most {MOST_PHASES:,}."
        raise RefusedError("too-large", message, "Group the tasks under headings, or import a part.")

    ids, names = _phase_ids(groups), {}
    for group, name in zip(groups, ids, strict=True):
        names[group.key] = name
    needs, unknown = _dependencies(tasks.groups, names)
    mentions = Mentions(repo.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    phases = [
        _phase(name, group, kept[id(group)], needs[group.key], mentions)
        for group, name in zip(groups, ids, strict=True)
    ]
    plan = {"contract": _contract(repo, _goal(tasks, source), groups), "phases": phases}
    to_fill_in = list(_gaps(plan))
    to_fill_in += [
        Problem(
            place=f"phases[{ids.index(names[key])}].dependencies",
            message=f"Task {one_line(name)} is not in the list.",
        )
        for key, name in unknown
    ]
    to_fill_in += [
        Problem(place=f"phases[{number}].goal", message="It was too long and is cut short. Split the phase.")
        for number, phase in enumerate(phases)
        if len(phase["goal"]) > _MOST_GOAL_CHARACTERS
    ]
    if all_done and not include_done:
        to_fill_in.append(
            Problem(place="phases", message="Every task is ticked already. Keep only what is still to do.")
        )
    elif done := 0 if include_done else sum(task.finished for group in tasks.groups for task in group.tasks):
        tasks.left_out.insert(0, f"{counted(done, 'finished task')}: add --include-done to keep them")
    return Draft(tasks.format, plan, to_fill_in, list(map(mask_secrets, tasks.left_out)))


def as_text(plan: dict[str, Any]) -> str:
    return json.dumps(plan, indent=2, ensure_ascii=False) + "\n"


def write_draft(repo: Repository, plan: dict[str, Any]) -> Path:
    """Under a name that the gates take for a draft, and never over a file that differs."""
    data = as_text(plan).encode()
    names = (repo.root / f"plan.draft{f'-{number}' if number > 1 else ''}.json" for number in count(1))
    path = next(
        each for each in names if not os.path.lexists(each) or (each.is_file() and each.read_bytes() == data)
    )
    if not path.exists():
        write_atomically(path, data)
    return path


def _read(text: str, source: Path | None, tag: str | None) -> TaskList:
    if not text.strip():
        raise no_tasks("it is empty")
    if (source and source.suffix.lower() == ".json") or re.match(r"\s*(\{|\[\s*\{)", text):
        return read_task_master(parse_document(text, "task list", ".json"), tag)
    if tag:
        raise RefusedError("unknown-tag", "Only a Task Master file has tags.", "Leave out --tag.")
    return read_markdown(text)


def _lines(tasks: list[Task], include_done: bool, indent: str = "") -> Iterator[str]:
    for task in tasks:
        if include_done or not task.finished:
            yield f"{indent}- " + f"\n{indent}  ".join(
                line for line in task.text.splitlines() if line.strip()
            )
            yield from _lines(task.subtasks, include_done, indent + "  ")


def _phase_ids(groups: list[Group]) -> list[str]:
    ids: dict[str, None] = {}
    for number, group in enumerate(groups, 1):
        title = re.sub(r"\([^()]*\)", "", _clean(group.title, 200))
        letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
        name = "-".join(re.findall(r"[a-z0-9]+", letters.lower()))
        if len(name) > _ID_LENGTH:
            name = name[: _ID_LENGTH + 1].rpartition("-")[0]
        name = name if len(name) >= 2 else f"phase-{number}"
        while name in ids:
            name += f"-{number}"
        ids[name] = None
    return list(ids)


def _dependencies(
    groups: list[Group], names: dict[str, str]
) -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """Phase ids by key, and the unknown keys. A group that is left out hands on what it waited for."""
    waits_for = {group.key: group.needs for group in groups}
    needs: dict[str, list[str]] = {key: [] for key in names}
    unknown = []
    for key in names:
        pending, seen = waits_for[key][::-1], {key}
        while pending:
            if (needed := pending.pop()) in seen:
                continue
            seen.add(needed)
            if needed in names:
                needs[key].append(names[needed])
            elif needed in waits_for:
                pending += waits_for[needed][::-1]
            else:
                unknown.append((key, needed))
    return needs, unknown


def _phase(name: str, group: Group, lines: list[str], needs: list[str], mentions: Mentions) -> dict[str, Any]:
    if len(group.tasks) == 1:
        lines = [lines[0].removeprefix("- ").replace("\n  ", "\n"), *lines[1:]]
    goal = storable(mask_secrets("\n".join(filter(None, [group.purpose, *lines]))))
    return {
        "id": name,
        "title": _clean(group.title, 200),
        "goal": goal if len(goal) <= _MOST_GOAL_CHARACTERS else goal[:_MOST_GOAL_CHARACTERS] + "…",
        "dependencies": needs,
        "allowedScope": mentions.scope(goal),
        "acceptanceCommands": checks_in(f"{goal}\n{_clean(group.done_when, 2000)}"),
    }


def _goal(tasks: TaskList, source: Path | None) -> str:
    """An OpenSpec change is named by its folder."""
    folder = source.parent.name if source and source.parent.parent.name == "changes" else ""
    return _clean(tasks.title or folder.replace("-", " ").capitalize(), 500)


def _contract(repo: Repository, goal: str, groups: list[Group]) -> dict[str, Any]:
    contract: dict[str, Any] = {
        "goal": goal,
        "deliverables": list(dict.fromkeys(filter(None, (_clean(group.title, 200) for group in groups)))),
        "doneWhen": list(dict.fromkeys(filter(None, (_clean(group.done_when, 2000) for group in groups)))),
    }
    if detected := detect(repo.root):
        suite, template = detected
        contract["selectiveTests"] = {
            **({"commandTemplate": template} if template else {}),
            "fullSuiteCommands": [suite],
        }
    return contract


def _clean(text: str, limit: int) -> str:
    return one_line(mask_secrets(text), limit)


def _gaps(plan: dict[str, Any]) -> Iterator[Problem]:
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
    """What `plan save` would still refuse with the gaps filled, such as a cycle."""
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
