"""Begin a project from a request, or bring one along to a new branch."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keepcoding.briefing.reader import binding
from keepcoding.claims.git_settings import install_merge_driver
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import OperationalError, RefusedError
from keepcoding.domain.model import did_you_mean
from keepcoding.domain.records import Attempt, Project
from keepcoding.domain.text import one_line
from keepcoding.git.known_secrets import secrets_of
from keepcoding.git.repository import Repository
from keepcoding.store.journal import Journal, open_journal
from keepcoding.system.clock import now_ms, timestamp
from keepcoding.system.locks import FileLock
from keepcoding.system.secrets.private_data import anonymize
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.workflow.changes.drafts import draft_path, hide_draft, remember_draft
from keepcoding.workflow.project.open_project import OpenProject, recover_if_dead
from keepcoding.workflow.project.team_rules import record_rules


def initialise(repo: Repository, prompt: str, prompt_file: Path | None) -> tuple[Project, bool]:
    """Return the branch's project, and whether it is new. An unfinished one is left exactly as it is."""
    if not prompt.strip():
        raise RefusedError(
            "empty-prompt",
            "The prompt is empty.",
            'Describe the job: `echo "Add …" | keep-coding init`, or use --prompt FILE.',
        )
    with secrets_of(repo.root):
        prompt = mask_secrets(prompt.strip())
    draft = draft_path(repo, prompt_file)
    with journal_to_add_to(repo) as journal:
        if view := journal.bound_project():
            recover_if_dead(OpenProject(repo, journal, view.project_id))
            with journal.read(view.project_id) as records:
                if not records.project.finished:
                    return records.project, False
        install_merge_driver(repo)
        project = Project(
            id=_project_id(anonymize(prompt, repo.root)),
            branch=binding(repo.location),
            prompt=prompt,
            created_ms=now_ms(),
        )
        with journal.change(project.id, new=project) as transaction:
            remember_draft(transaction, draft)
            transaction.event(EventType.PROJECT_INITIALISED, request=one_line(prompt), branch=project.branch)
            record_rules(transaction, repo)
        hide_draft(repo, prompt_file)
        return project, True


@contextmanager
def journal_to_add_to(repo: Repository) -> Iterator[Journal]:
    """Open the journal for one process at a time, so that a branch never gets two projects."""
    one_at_a_time = FileLock(repo.state_dir / "locks" / "init")
    if not one_at_a_time.acquire(wait_seconds=120):
        raise OperationalError("journal-busy", "Another `init` or `adopt` is running.", "Try again.")
    try:
        with open_journal(repo.location, create=True) as journal:
            yield journal
    finally:
        one_at_a_time.release()


def _project_id(prompt: str) -> str:
    words = "-".join(re.findall(r"[a-z0-9]+", prompt[:200].lower())[:3])[:24].strip("-")
    return "-".join(filter(None, [timestamp()[:10].replace("-", ""), words, os.urandom(2).hex()]))


def follow(repo: Repository, project_id: str | None) -> tuple[Project, str]:
    """Bind a project of another branch to this one. Return it, with its next step."""
    with open_journal(repo.location) as journal:
        view = journal.bound_project()
        if view and not view.finished:
            raise RefusedError(
                "branch-has-project",
                f"This branch already has the project {view.project_id}.",
                view.next_step,
            )
        unfinished = {each.id: each for each in journal.projects() if not each.finished}
        if project_id is not None and project_id not in unfinished:
            message = f"No unfinished project is called `{one_line(project_id)}`.{did_you_mean(project_id, unfinished)}"
            raise RefusedError("unknown-project", message, "`keep-coding status` lists them.")
        named = [OpenProject(repo, journal, name) for name in unfinished if project_id in (None, name)]
        # With its branch gone, nothing else could ever continue or abandon the project.
        stranded = project_id is not None and has_lost_its_branch(repo, unfinished[project_id])
        project = _the_only([each for each in named if stranded or _was_cut_from(each)])
        with project.lease(), project.change() as transaction:
            before, transaction.project.branch = transaction.project.branch, binding(repo.location)
            transaction.event(EventType.PROJECT_MOVED, before=before, branch=transaction.project.branch)
            return transaction.project, transaction.next_step()


def has_lost_its_branch(repo: Repository, project: Project) -> bool:
    return project.branch.startswith("refs/") and repo.resolve(project.branch) is None


def _was_cut_from(project: OpenProject) -> bool:
    """HEAD holds the project's latest checkpoint, and the commit that each open phase started on."""
    with project.read() as records:
        latest = records.latest(Attempt, passed=True, dry_run=False)
        starts = [
            phase.baseline.head for phase in records.phases.values() if phase.baseline and not phase.worktree
        ]
    if latest and latest.receipt:
        own_files = project.repo.entries(project.repo.tree_of(project.repo.head()), ".keep-coding")
        return any(latest.id in path for path in own_files)
    return all(project.repo.is_ancestor(commit, "HEAD") for commit in starts if commit)


def _the_only(projects: list[OpenProject]) -> OpenProject:
    if not projects:
        raise RefusedError(
            "not-cut-from-project",
            "This branch was not cut from the branch of an unfinished project.",
            "Switch to the project's branch, or begin a new project here with `keep-coding init`.",
        )
    if len(projects) > 1:
        names = ", ".join(project.id for project in projects)
        raise RefusedError(
            "several-projects", f"Several projects could follow: {names}.", "Run `keep-coding follow ID`."
        )
    return projects[0]
