"""The common model that every task list format is parsed into."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from keepcoding.domain.errors import RefusedError

Format = Literal["spec-kit", "openspec", "task-master", "checklist"]


@dataclass
class ImportedTask:
    """A task, or with the status `note`, text that stands among the tasks."""

    text: str
    status: Literal["open", "done", "cancelled", "note"] = "open"
    subtasks: list["ImportedTask"] = field(default_factory=list)
    code_blocks: list[str] = field(default_factory=list)

    @property
    def headline(self) -> str:
        return self.text.partition("\n")[0]

    @property
    def has_open_work(self) -> bool:
        return self.status == "open" or (
            self.status != "cancelled" and any(each.has_open_work for each in self.subtasks)
        )


@dataclass
class TaskGroup:
    """Tasks that become one phase."""

    key: str
    title: str
    tasks: list[ImportedTask]
    done_when: str = ""
    needs: list[str] = field(default_factory=list)  # the keys of the groups that it is said to depend on
    follows: list[str] = field(default_factory=list)  # implied dependencies, which give way to stated ones


@dataclass
class TaskList:
    format: Format
    title: str
    groups: list[TaskGroup]
    left_out: list[str] = field(default_factory=list)
    # Text about the whole plan: the files that it changes, and how to verify it.
    files: str = ""
    verification: list[ImportedTask] = field(default_factory=list)


def flattened(tasks: Iterable[ImportedTask]) -> Iterator[ImportedTask]:
    for task in tasks:
        yield task
        yield from flattened(task.subtasks)


def no_tasks(cause: str) -> RefusedError:
    return RefusedError(
        "no-tasks",
        f"The task list holds no tasks: {cause}.",
        "Give a Task Master tasks.json, or Markdown with `- [ ]` items or a heading for each step.",
    )
