"""Turn a task list into a draft plan. Everything in the list is either in the draft or reported as left out."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Problem
from keepcoding.domain.paths import is_prose
from keepcoding.domain.plan import MAX_PHASES
from keepcoding.domain.text import counted, one_line, storable
from keepcoding.ecosystems.paths import is_source
from keepcoding.git.repository import Repository
from keepcoding.system.documents.reader import parse_document
from keepcoding.system.files import write_atomically
from keepcoding.system.secrets.scanner import MASK, mask_secrets
from keepcoding.workflow.plans.importing.dependencies import resolve_dependencies
from keepcoding.workflow.plans.importing.gaps import gaps_in
from keepcoding.workflow.plans.importing.kinds import Kind, kind_of
from keepcoding.workflow.plans.importing.markdown import read_markdown
from keepcoding.workflow.plans.importing.mentions import Mentions, checks_in, is_test_path
from keepcoding.workflow.plans.importing.task_list import (
    Format,
    ImportedTask,
    TaskGroup,
    TaskList,
    flattened,
    no_tasks,
)
from keepcoding.workflow.plans.importing.task_master import read_task_master
from keepcoding.workflow.plans.proposed_commands import proposed_tests

_MAX_GOAL_CHARACTERS = 19_000
_ID_LENGTH = 40
_MIN_GOAL_CHARACTERS = 10
_RUNS_TESTS = re.compile(r"test|spec|jest|mocha|tox|nox|check")

_OMISSIONS = {
    "done": "Finished",
    "cancelled": "Cancelled",
    "open": "Part of a cancelled task",
    "note": "Text beside a task that is left out",
}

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
    if (
        not tasks.title and source and source.parent.parent.name in ("changes", "specs")
    ):  # the folder names the work
        tasks.title = source.parent.name.replace("-", " ").capitalize()
    return tasks


def draft_of(tasks: TaskList, mentions: Mentions, suite: _Suite | None, include_done: bool) -> DraftPlan:
    all_finished = not any(task.has_open_work for group in tasks.groups for task in group.tasks)
    omitted: list[ImportedTask] = []
    kept = {group.key: _kept(group.tasks, include_done or all_finished, omitted) for group in tasks.groups}
    groups = [replace(group, tasks=kept[group.key]) for group in tasks.groups if kept[group.key]]
    if not groups:
        raise no_tasks("all of them are cancelled")
    if len(groups) > MAX_PHASES:
        message = f"That would be {len(groups):,} phases, and a plan has at most {MAX_PHASES:,}."
        raise RefusedError("too-large", message, "Group the tasks under headings, or import a part.")

    ids = _phase_ids(groups)
    dependencies = resolve_dependencies(tasks.groups, ids)
    drafter = _PhaseDrafter(tasks, mentions, suite)
    phases = [drafter.phase(ids[each.key], each, dependencies.needs[each.key]) for each in groups]
    plan = {"contract": _contract(tasks, groups, suite), "phases": phases}

    to_fill_in = list(gaps_in(plan))
    for number, (group, phase) in enumerate(zip(groups, phases, strict=True)):
        for name in dependencies.unknown[group.key]:
            message = f"Task {name} is not in the list."
            to_fill_in.append(Problem(place=f"phases[{number}].dependencies", message=message))
        if len(phase["goal"]) > _MAX_GOAL_CHARACTERS:
            message = "It was too long and is cut short. Split the phase."
            to_fill_in.append(Problem(place=f"phases[{number}].goal", message=message))
    if all_finished and not include_done:
        message = "Every task is ticked already. Keep only what is still to do."
        to_fill_in.append(Problem(place="phases", message=message))

    finished = sum(task.status == "done" for task in omitted)
    blocks = sum(len(task.code_blocks) for group in groups for task in flattened(group.tasks))
    notes = [
        *([f"{counted(finished, 'finished task')}: add --include-done to keep them"] if finished else []),
        *([f"{counted(blocks, 'code block')}: read them in the task list"] if blocks else []),
        *dependencies.left_out,
        *drafter.cut_off,
        *tasks.left_out,
        *(
            f"No phase for `{one_line(each.title)}`: it has no open task"
            for each in tasks.groups
            if each.key not in ids
        ),
        *(f"{_OMISSIONS[task.status]}: {one_line(task.headline, 500)}" for task in omitted if task.text),
    ]
    return DraftPlan(tasks.format, plan, to_fill_in, mask_secrets("\n".join(notes)).splitlines())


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


def _kept(tasks: list[ImportedTask], include_done: bool, omitted: list[ImportedTask]) -> list[ImportedTask]:
    """Return the tasks that go into the draft, and add the others to `omitted`. Notes alone make no phase."""

    def pruned(tasks: list[ImportedTask]) -> Iterator[ImportedTask]:
        for task in tasks:
            if task.has_open_work or task.status == "note" or (include_done and task.status == "done"):
                yield replace(task, subtasks=list(pruned(task.subtasks)))
            else:
                omitted.extend(flattened([task]))

    kept = list(pruned(tasks))
    if any(task.status != "note" for task in kept):
        return kept
    omitted += flattened(kept)
    return []


def _lines(tasks: list[ImportedTask], indent: str = "") -> Iterator[str]:
    for task in tasks:
        bullet = {"note": "", "done": "- (done) "}.get(task.status, "- ")
        if own := list(filter(str.strip, task.text.splitlines())):
            yield indent + bullet + f"\n{indent}{'  ' if bullet else ''}".join(own)
        yield from _lines(task.subtasks, indent + "  ")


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


class _PhaseDrafter:
    """Fills in each phase from its own text, and else from the rest of the plan and from the repository."""

    def __init__(self, tasks: TaskList, mentions: Mentions, suite: _Suite | None) -> None:
        self._mentions = mentions
        self._plan_scope = mentions.scope(mask_secrets(tasks.files))
        self._plan_checks = _checks("\n".join(_lines(tasks.verification)), tasks.verification)
        if suite and not any(map(_RUNS_TESTS.search, self._plan_checks)):
            self._plan_checks += suite["fullSuiteCommands"]
        self.cut_off: list[str] = []

    def phase(self, name: str, group: TaskGroup, needs: list[str]) -> dict[str, Any]:
        lines = list(_lines(group.tasks))
        if len(group.tasks) == 1 and lines:
            lines[0] = lines[0].removeprefix("- ").replace("\n  ", "\n")
        goal = storable(mask_secrets("\n".join(lines)))
        listed, mentioned = (
            self._mentions.listed(goal),
            self._mentions.scope(f"{goal}\n{_clean(group.title, 200)}"),
        )
        headlines = [task.headline for task in flattened(group.tasks) if task.status != "note"]
        kind = kind_of(group.title, headlines, listed, mentioned)
        commands = _checks(f"{goal}\n{group.done_when}", group.tasks)
        if not commands or (kind in ("code", "tests") and not any(map(_RUNS_TESTS.search, commands))):
            commands = list(dict.fromkeys(commands + self._plan_checks))
        paths = [*listed, *(path for path in mentioned if path.removeprefix("**/") not in listed)]
        if len(goal) > _MAX_GOAL_CHARACTERS:
            rest = goal[goal.rfind("\n", 0, _MAX_GOAL_CHARACTERS) + 1 :].splitlines()
            self.cut_off += [f"Cut from the goal of `{name}`: {one_line(line)}" for line in rest]
            goal = goal[:_MAX_GOAL_CHARACTERS] + "…"
        return {
            "id": name,
            "title": _clean(group.title, 200),
            "goal": goal,
            "dependencies": needs,
            "allowedScope": list(dict.fromkeys(self._scope(kind, paths, is_listed=bool(listed)))),
            "acceptanceCommands": commands,
            "verificationKind": kind,
        }

    def _scope(self, kind: Kind, paths: list[str], *, is_listed: bool) -> list[str]:
        """Add what the phase needs but does not name: a place for its code, and one for its tests."""
        if kind == "non-code":
            return paths if any(map(is_prose, paths)) else [*paths, "**/*.md", "docs/**"]
        code = [path for path in paths if (is_source(path) or path.endswith("*")) and not is_test_path(path)]
        if kind != "tests" and not (code or is_listed):
            paths = paths + (self._plan_scope or self._mentions.source_scope or ["**"])
        needs_tests = (kind != "maintenance" or not is_listed) and "**" not in paths
        return (
            paths + self._mentions.test_scope if needs_tests and not any(map(is_test_path, paths)) else paths
        )


def _checks(text: str, tasks: list[ImportedTask]) -> list[str]:
    """Return the check commands in the text and in the tasks' code blocks, except those that hold a secret."""
    found = checks_in(text, (block for task in flattened(tasks) for block in task.code_blocks))
    return [command for command in found if MASK not in mask_secrets(command)]


def _contract(tasks: TaskList, groups: list[TaskGroup], suite: _Suite | None) -> dict[str, Any]:
    titles = list(dict.fromkeys(filter(None, (_clean(group.title, 200) for group in groups))))
    goal = _clean(tasks.title, 500)
    if len(goal) < _MIN_GOAL_CHARACTERS:
        goal = one_line(f"{goal or 'Finish the tasks'}: {'; '.join(titles)}", 500)
    stated = [group.done_when for group in groups]
    stated += [
        entry.headline.removeprefix("- ") for entry in tasks.verification if entry.text.startswith("- ")
    ]
    done_when = list(dict.fromkeys(filter(None, (_clean(each, 2000) for each in stated))))
    contract: dict[str, Any] = {
        "goal": goal,
        "deliverables": titles,
        "doneWhen": done_when or ["Every task of the list is done, and its checks pass"],
    }
    if suite:
        contract["selectiveTests"] = suite
    return contract


def _clean(text: str, limit: int) -> str:
    return one_line(mask_secrets(text), limit)
