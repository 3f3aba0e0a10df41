"""Turn a task list into a draft plan. Missing values are left empty, so that `plan save` refuses the draft."""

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
from keepcoding.domain.plan import MAX_PHASES
from keepcoding.domain.text import counted, one_line, storable
from keepcoding.git.repository import Repository
from keepcoding.system.documents.reader import parse_document
from keepcoding.system.files import write_atomically
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.workflow.plans.importing.gaps import gaps_in
from keepcoding.workflow.plans.importing.markdown import read_markdown
from keepcoding.workflow.plans.importing.mentions import Mentions, checks_in
from keepcoding.workflow.plans.importing.task_list import Format, ImportedTask, TaskGroup, TaskList, no_tasks
from keepcoding.workflow.plans.importing.task_master import read_task_master
from keepcoding.workflow.plans.proposed_commands import proposed_tests

_MAX_GOAL_CHARACTERS = 19_000
_ID_LENGTH = 40

_ByKey = dict[str, list[str]]
_Suite = dict[str, Any]  # the `selectiveTests` of a contract


@dataclass(frozen=True)
class DraftPlan:
    format: Format
    plan: dict[str, Any]
    to_fill_in: list[Problem]
    left_out: list[str]


def draft_plan(
    repo: Repository, text: str, source: Path | None, tag: str | None, include_done: bool
) -> DraftPlan:
    tasks = read_task_list(text, source, tag)
    files = repo.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return draft_of(tasks, Mentions(files), proposed_tests(repo), include_done)


def read_task_list(text: str, source: Path | None, tag: str | None) -> TaskList:
    if not text.strip():
        raise no_tasks("it is empty")
    if (source and source.suffix.lower() == ".json") or re.match(r"\s*(\{|\[\s*\{)", text):
        tasks = read_task_master(parse_document(text, "task list", ".json"), tag)
    elif tag:
        raise RefusedError("unknown-tag", "Only a Task Master file has tags.", "Leave out --tag.")
    else:
        tasks = read_markdown(text)
    if not tasks.title and source and source.parent.parent.name == "changes":  # as OpenSpec names a change
        tasks.title = source.parent.name.replace("-", " ").capitalize()
    return tasks


def draft_of(tasks: TaskList, mentions: Mentions, suite: _Suite | None, include_done: bool) -> DraftPlan:
    finished = [task.finished for group in tasks.groups for task in group.tasks]
    lines = {group.key: list(_lines(group.tasks, include_done or all(finished))) for group in tasks.groups}
    groups = [group for group in tasks.groups if lines[group.key]]
    if not groups:
        raise no_tasks("all of them are cancelled")
    if len(groups) > MAX_PHASES:
        message = f"That would be {len(groups):,} phases, and a plan has at most {MAX_PHASES:,}."
        raise RefusedError("too-large", message, "Group the tasks under headings, or import a part.")

    ids = _phase_ids(groups)
    needs, unknown = _dependencies(tasks.groups, ids)
    phases = [_phase(ids[each.key], each, lines[each.key], needs[each.key], mentions) for each in groups]
    plan = {"contract": _contract(tasks.title, groups, suite), "phases": phases}

    to_fill_in, left_out = list(gaps_in(plan)), list(map(mask_secrets, tasks.left_out))
    for number, (group, phase) in enumerate(zip(groups, phases, strict=True)):
        for name in unknown[group.key]:
            message = f"Task {one_line(name)} is not in the list."
            to_fill_in.append(Problem(place=f"phases[{number}].dependencies", message=message))
        if len(phase["goal"]) > _MAX_GOAL_CHARACTERS:
            message = "It was too long and is cut short. Split the phase."
            to_fill_in.append(Problem(place=f"phases[{number}].goal", message=message))
    if all(finished) and not include_done:
        message = "Every task is ticked already. Keep only what is still to do."
        to_fill_in.append(Problem(place="phases", message=message))
    elif any(finished) and not include_done:
        left_out.insert(0, f"{counted(sum(finished), 'finished task')}: add --include-done to keep them")
    return DraftPlan(tasks.format, plan, to_fill_in, left_out)


def as_text(plan: dict[str, Any]) -> str:
    return json.dumps(plan, indent=2, ensure_ascii=False) + "\n"


def write_draft(repo: Repository, plan: dict[str, Any]) -> Path:
    """Write the draft under a name that the gates recognise as one. Never overwrite a different file."""
    data = as_text(plan).encode()
    names = (repo.root / f"plan.draft{f'-{number}' if number > 1 else ''}.json" for number in count(1))
    path = next(
        each for each in names if not os.path.lexists(each) or (each.is_file() and each.read_bytes() == data)
    )
    if not path.exists():
        write_atomically(path, data)
    return path


def _lines(tasks: list[ImportedTask], include_done: bool, indent: str = "") -> Iterator[str]:
    for task in tasks:
        if include_done or not task.finished:
            own = filter(str.strip, task.text.splitlines())
            yield f"{indent}- " + f"\n{indent}  ".join(own)
            yield from _lines(task.subtasks, include_done, indent + "  ")


def _phase_ids(groups: list[TaskGroup]) -> dict[str, str]:
    """Map each group's key to a unique phase id."""
    keys: dict[str, str] = {}
    for number, group in enumerate(groups, 1):
        title = re.sub(r"\([^()]*\)", "", _clean(group.title, 200))
        letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
        name = "-".join(re.findall(r"[a-z0-9]+", letters.lower()))
        if len(name) > _ID_LENGTH:
            name = name[: _ID_LENGTH + 1].rpartition("-")[0]
        name = name if len(name) >= 2 else f"phase-{number}"
        while name in keys:
            name += f"-{number}"
        keys[name] = group.key
    return {key: name for name, key in keys.items()}


def _dependencies(groups: list[TaskGroup], names: dict[str, str]) -> tuple[_ByKey, _ByKey]:
    """Return each group's dependencies and unknown keys. An omitted group passes on its own dependencies."""
    waits_for = {group.key: group.needs for group in groups}
    needs: _ByKey = {key: [] for key in names}
    unknown: _ByKey = {key: [] for key in names}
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
                unknown[key].append(needed)
    return needs, unknown


def _phase(
    name: str, group: TaskGroup, lines: list[str], needs: list[str], mentions: Mentions
) -> dict[str, Any]:
    if len(group.tasks) == 1:
        lines = [lines[0].removeprefix("- ").replace("\n  ", "\n"), *lines[1:]]
    goal = storable(mask_secrets("\n".join(filter(None, [group.purpose, *lines]))))
    return {
        "id": name,
        "title": _clean(group.title, 200),
        "goal": goal if len(goal) <= _MAX_GOAL_CHARACTERS else goal[:_MAX_GOAL_CHARACTERS] + "…",
        "dependencies": needs,
        "allowedScope": mentions.scope(goal),
        "acceptanceCommands": checks_in(f"{goal}\n{_clean(group.done_when, 2000)}"),
    }


def _contract(title: str, groups: list[TaskGroup], suite: _Suite | None) -> dict[str, Any]:
    contract: dict[str, Any] = {
        "goal": _clean(title, 500),
        "deliverables": list(dict.fromkeys(filter(None, (_clean(group.title, 200) for group in groups)))),
        "doneWhen": list(dict.fromkeys(filter(None, (_clean(group.done_when, 2000) for group in groups)))),
    }
    if suite:
        contract["selectiveTests"] = suite
    return contract


def _clean(text: str, limit: int) -> str:
    return one_line(mask_secrets(text), limit)
