"""Find the commit at which to read a project's proof. The project may be on another branch."""

from typing import NamedTuple

from keepcoding.briefing.reader import binding
from keepcoding.git.repository import Repository
from keepcoding.store.records import Records
from keepcoding.workflow.checkpoint.receipts import receipts_in


class Tip(NamedTuple):
    commit: str | None
    name: str = "HEAD"


def tip_of(repo: Repository, records: Records) -> Tip:
    """Return HEAD, unless the project's own branch or its last commit holds more of its receipts."""
    project, head = records.project, Tip(repo.head())
    if project.branch == binding(repo.location):
        return head
    others = (
        {project.branch: project.branch.removeprefix("refs/heads/")}
        if project.branch.startswith("refs/")
        else {}
    )
    others |= {project.commit: project.commit[:12]} if project.commit else {}
    tips = [head, *(Tip(repo.resolve(f"{revision}^{{commit}}"), name) for revision, name in others.items())]
    return max(tips, key=lambda tip: len(receipts_in(repo, tip.commit, project.id)) if tip.commit else 0)
