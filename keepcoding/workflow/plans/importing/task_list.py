"""The common model that every task list format is parsed into."""

from dataclasses import dataclass, field
from typing import Literal

from keepcoding.domain.errors import RefusedError

Format = Literal["spec-kit", "openspec", "task-master", "checklist"]


@dataclass
class ImportedTask:
    text: str
    done: bool = False
    subtasks: list["ImportedTask"] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return self.done and all(each.finished for each in self.subtasks)


@dataclass
class TaskGroup:
    """Tasks that become one phase."""

    key: str
    title: str
    tasks: list[ImportedTask]
    purpose: str = ""
    done_when: str = ""
    needs: list[str] = field(default_factory=list)  # the keys of other groups


@dataclass
class TaskList:
    format: Format
    title: str
    groups: list[TaskGroup]
    left_out: list[str] = field(default_factory=list)


def no_tasks(cause: str) -> RefusedError:
    return RefusedError(
        "no-tasks",
        f"The task list holds no tasks: {cause}.",
        "Give a Spec Kit or OpenSpec tasks.md, a Task Master tasks.json, or Markdown with `- [ ]` items.",
    )
