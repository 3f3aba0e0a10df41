"""Find or begin the run's project, and keep it off the default branch."""

from pathlib import Path

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.records import Project, ProjectStatus
from keepcoding.domain.text import one_line
from keepcoding.git.commits import require_ready_to_commit
from keepcoding.git.repository import Repository
from keepcoding.store.journal import open_journal
from keepcoding.system.locations import DETACHED
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.workflow.check.base import default_branch
from keepcoding.workflow.project.init import follow, initialise
from keepcoding.workflow.project.open_project import OpenProject

_PREFIX = "keep-coding/"


def take_up_project(repo: Repository, prompt: str | None, prompt_file: Path | None) -> Project:
    """Each step here can be cut short, and the same command then carries on from it."""
    project = _bound_project(repo)
    require_ready_to_commit(repo)
    is_same = project is not None and (
        prompt is None or mask_secrets(prompt).split() == project.prompt.split()
    )
    if project and not project.finished and not is_same:
        raise RefusedError(
            "branch-has-project",
            f"This branch has an unfinished project with another request: {one_line(project.prompt)}",
            "Leave out --prompt to carry it on, or end it with `keep-coding abandon`.",
        )
    if prompt is not None and not (project and is_same and project.status is not ProjectStatus.ABANDONED):
        project, _ = initialise(repo, prompt, prompt_file)
    if project is None:
        hint = "Give the request: `keep-coding run --prompt FILE`."
        raise PrerequisiteError("no-project", "This branch has no project to carry on.", hint)
    branch = _branch(repo)
    is_default = branch in (DETACHED, default_branch(repo, repo.text("remote").split(), branch))
    if is_default and not project.finished and branch != _PREFIX + project.id:
        repo.run("switch", "--quiet", "--create", _PREFIX + project.id)
        project, _ = follow(repo, project.id)
    return project


def _bound_project(repo: Repository) -> Project | None:
    if not Path(repo.location.journal_path).exists():
        return None
    with open_journal(repo.location, create=True) as journal:
        if view := journal.bound_project():
            # This waits for the last Git command of a killed checkpoint, and then finishes or undoes its commit.
            with OpenProject(repo, journal, view.project_id).lease(wait_seconds=30):
                pass
        projects = {each.id: each for each in journal.projects()}
    left_behind = projects.get(_branch(repo).removeprefix(_PREFIX))
    if left_behind and not left_behind.finished and (view is None or view.finished):
        return follow(repo, left_behind.id)[0]  # a run died between making this branch and moving to it
    return projects[view.project_id] if view else None


def _branch(repo: Repository) -> str:
    return repo.location.branch().removeprefix("refs/heads/")
