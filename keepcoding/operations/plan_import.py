"""Turn another tool's task list into a draft plan. It needs a Git repository, but no project."""

import os
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model, Problem
from keepcoding.domain.text import one_line, storable
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, Reply, operation
from keepcoding.system.documents.reader import MAX_BYTES, read_text
from keepcoding.workflow.plans.importing.task_list import Format


class PlanImportInput(Model):
    file: Path | None = Field(
        None,
        description="In the repository: Spec Kit or OpenSpec tasks.md, Task Master tasks.json, or a checklist.",
    )
    text: str | None = Field(None, max_length=MAX_BYTES, description="The content, so that no file is read.")
    tag: str | None = Field(None, description="Which Task Master tag; by default `master`.")
    include_done: bool = Field(False, description="Keep the tasks that are ticked.")
    write: bool = Field(True, description="Also write the draft to plan.draft.json.")

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if self.file is None and self.text is None:
            raise ValueError("Give a file or its text.")
        return self


class PlanImportReply(Reply):
    format: Format
    plan: dict[str, Any]
    to_fill_in: list[Problem]
    left_out: list[str]
    draft_file: str | None


@operation()
def plan_import(call: Call, request: PlanImportInput) -> PlanImportReply:
    """Draft a plan from a task list, and say what is still to be filled in. Nothing is saved as the plan."""
    from keepcoding.workflow.plans.importing import drafting

    repo = Repository.at(call.directory)
    source = request.file and call.directory / request.file
    text = request.text if request.text is not None else read_text(_require_inside(repo, source), "task list")
    draft = drafting.draft_plan(repo, text, source, request.tag, request.include_done)
    written = drafting.write_draft(repo, draft.plan) if request.write else None
    name = storable(os.path.relpath(written, call.directory.resolve())) if written else "FILE"
    return PlanImportReply(
        **vars(draft),
        draft_file=storable(str(written)) if written else None,
        next_step=f"{'Fill those in, check' if draft.to_fill_in else 'Check'} each phase's scope, "
        f"commands and kind, then run `keep-coding plan save {name}` (after `keep-coding init`, in a new project).",
    )


def _require_inside(repo: Repository, source: Path | None) -> Path:
    """Refuse a file outside the repository, so that a remote caller cannot read the rest of the machine."""
    if source and "\0" not in str(source) and Path(os.path.realpath(source)).is_relative_to(repo.root):
        return source
    message = f"{one_line(str(source))} is outside the repository."
    raise RefusedError("outside-repository", message, "Pass its content as `text` instead.")
