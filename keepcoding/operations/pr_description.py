"""Describe the work for a pull request."""

from pydantic import Field

from keepcoding.domain.model import Model
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, Reply, operation


class DescriptionRequest(Model):
    project: str | None = Field(
        None, description="By default, this branch's, or that of the latest checkpoint."
    )


class DescriptionReply(Reply):
    project: str
    complete: bool = Field(description="Whether the project was completed, and HEAD is the code that passed.")
    markdown: str


@operation(read_only=True)
def pr_description(call: Call, request: DescriptionRequest) -> DescriptionReply:
    """Write a pull request's description, in Markdown, from the evidence."""
    from keepcoding.workflow.review.description import describe
    from keepcoding.workflow.review.project_report import project_report

    repo = Repository.at(call.directory)
    report = project_report(repo, request.project)
    return DescriptionReply(
        project=report.project_id, complete=report.complete, markdown=describe(report, repo.root)
    )
