"""Parse Task Master's `tasks.json`, which holds one list of tasks or one for each tag."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import AfterValidator, ConfigDict

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model, did_you_mean
from keepcoding.domain.text import counted, one_line
from keepcoding.workflow.plans.importing.task_list import ImportedTask, TaskGroup, TaskList, no_tasks

_DONE = ("done", "completed")
_CANCELLED = ("cancelled", "canceled")
# Task Master appends its progress notes to a task's details.
_PROGRESS_NOTE = re.compile(r"<info added on.*?(?:</info added on[^>]*>|\Z)", re.DOTALL)

_Id = Annotated[str, AfterValidator(lambda name: name.strip().removesuffix(".0"))]


class _Entry(Model):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    id: _Id | None = None
    title: str
    description: str | None = None
    details: str | None = None
    test_strategy: str | None = None
    status: str | None = None
    priority: str | None = None
    dependencies: list[_Id] | None = None
    subtasks: list["_Entry | str"] | None = None

    def is_in(self, statuses: tuple[str, ...]) -> bool:
        return unicodedata.normalize("NFKC", self.status or "").strip().rstrip(".").lower() in statuses


class _Tag(Model):
    tasks: list[_Entry]


def read_task_master(document: object, tag: str | None) -> TaskList:
    tags = _tags(document)
    chosen = tag or ("master" if "master" in tags else next(iter(tags)))
    if chosen not in tags:
        message = f"The task list has no tag `{one_line(chosen)}` with tasks.{did_you_mean(chosen, tags)}"
        raise RefusedError("unknown-tag", message, f"Choose from: {one_line(', '.join(tags), 500)}.")
    entries = _Tag.parse({"tasks": tags[chosen]}, "task list").tasks
    groups = _groups(entries)
    left_out = [
        f"The tag `{one_line(name)}` with {counted(len(tasks), 'task')}: choose it with --tag"
        for name, tasks in tags.items()
        if name != chosen
    ]
    if notes := len(_PROGRESS_NOTE.findall(str(tags[chosen]))):
        left_out.append(f"{counted(notes, 'progress note')} in the tasks' details")
    return TaskList("task-master", "", groups, left_out)


def _tags(document: object) -> dict[str, list[object]]:
    if isinstance(document, list):
        document = {"tasks": document}
    if not isinstance(document, dict):
        raise no_tasks("it is not an object")
    tagged = {"master": document} if isinstance(document.get("tasks"), list) else document
    lists = {name: value.get("tasks") for name, value in tagged.items() if isinstance(value, dict)}
    if tags := {name: tasks for name, tasks in lists.items() if tasks and isinstance(tasks, list)}:
        return tags
    raise no_tasks("it has no `tasks` list with anything in it")


def _groups(entries: list[_Entry]) -> list[TaskGroup]:
    """Make a group for each task. If a merge left two tasks with one id, its dependants depend on both."""
    ids = [entry.id or str(number) for number, entry in enumerate(entries, 1)]
    keys = [f"{name}\0{number}" for number, name in enumerate(ids)]
    keys_by_id: dict[str, list[str]] = {}
    for name, key in zip(ids, keys, strict=True):
        keys_by_id.setdefault(name, []).append(key)

    def keys_of(names: Iterable[str], own_id: str) -> list[str]:
        # `3.2` is a subtask of 3, unless a task has that very id.
        needed = (name if name in keys_by_id else name.partition(".")[0] for name in names)
        return [each for name in needed if name != own_id for each in keys_by_id.get(name, [name])]

    return [
        TaskGroup(
            key,
            entry.title,
            [_task(entry, "", False)],
            done_when=entry.test_strategy or "",
            needs=keys_of(entry.dependencies or (), own_id),
            follows=keys_of(_needed_by_subtasks(entry), own_id),
        )
        for entry, own_id, key in zip(entries, ids, keys, strict=True)
    ]


def _needed_by_subtasks(entry: _Entry) -> Iterator[str]:
    """Yield what the subtasks need of other tasks. An id with no dot that a sibling has means that sibling."""
    subtasks = [each for each in entry.subtasks or () if isinstance(each, _Entry)]
    siblings = {each.id for each in subtasks}
    for subtask in subtasks:
        yield from (name for name in subtask.dependencies or () if name not in siblings)


def _task(entry: _Entry | str, parent_id: str, parent_done: bool) -> ImportedTask:
    """Convert an entry. A subtask with no status of its own has its parent's."""
    if isinstance(entry, str):
        return ImportedTask(entry, "done" if parent_done else "open")
    number = f"{parent_id}.{entry.id}" if parent_id and entry.id and "." not in entry.id else entry.id or ""
    marks = {
        "Test": entry.test_strategy if parent_id else "",
        "Depends on": ", ".join(entry.dependencies or ()) if parent_id else "",
        "Status": "" if entry.is_in((*_DONE, "pending")) else entry.status,
        "Priority": entry.priority,
    }
    parts = (
        f"{number} {entry.title}" if parent_id else entry.title,
        entry.description,
        _PROGRESS_NOTE.sub("", entry.details or ""),
        *(f"{name}: {value}" for name, value in marks.items() if value),
    )
    text = "\n".join(dict.fromkeys(part.strip() for part in parts if part and part.strip()))
    done = entry.is_in(_DONE) if entry.status else parent_done
    subtasks = [_task(each, number or "0", done) for each in entry.subtasks or ()]
    return ImportedTask(
        text, "cancelled" if entry.is_in(_CANCELLED) else "done" if done else "open", subtasks
    )
