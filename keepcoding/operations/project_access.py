"""Open the project that a call refers to."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from keepcoding.operations.catalogue import Call

if TYPE_CHECKING:
    from keepcoding.workflow.project.open_project import OpenProject

OptionalPhase = Annotated[str | None, Field(description="A phase id; by default the one in progress.")]


def project_of(call: Call) -> AbstractContextManager["OpenProject"]:
    from keepcoding.workflow.project.open_project import open_project  # SQLAlchemy is slow to import

    return open_project(call.directory, call.report, call.allowed_commands)
