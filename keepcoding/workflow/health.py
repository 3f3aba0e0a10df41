"""What `doctor` says about Git and the journal: every leftover, and how to mend it."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.health import Check
from keepcoding.domain.receipt import WORKTREES_FOLDER
from keepcoding.domain.records import Intent, PhaseState, Project
from keepcoding.domain.text import counted
from keepcoding.store.journal import Journal, open_journal
from keepcoding.system import commits
from keepcoding.system.git import Repository
from keepcoding.workflow import baselines, worktrees
from keepcoding.workflow.projects import OpenProject
from keepcoding.workflow.reverification import lost_checkpoints

OLDEST_GIT = (2, 34)


def checks(repo: Repository) -> list[Check]:
    """The journal comes first, since recovering a checkpoint also clears its lock on the index."""
    of_journal = list(_journal(repo))
    return [*_git(repo), *of_journal]


def _git(repo: Repository) -> Iterator[Check]:
    version = repo.text("version").removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        hint = "Install Git {}.{} or later.".format(*OLDEST_GIT)
        yield Check(name="git", outcome="problem", message=f"Git {version} is too old.", hint=hint)
    try:
        commits.require_ready_to_commit(repo)
        yield Check(name="git", outcome="ok", message=f"Git {version} is ready to commit.")
    except KeepCodingError as error:
        yield Check(name="git", outcome="problem", message=error.message, hint=error.hint)
    for lock in (repo.common_dir / "refs").glob("**/*.lock"):
        yield _leftover("git", f"{lock} locks a ref.", "If no Git process is running, delete that file.")
    if (repo.root / ".keep-coding" / "state.db").exists():
        message = ".keep-coding/state.db belongs to the original Keep Coding. It is never read, changed or committed."
        yield Check(name="git", outcome="ok", message=message)


def _journal(repo: Repository) -> Iterator[Check]:
    try:
        with open_journal(repo.location) as journal:
            journal.check_integrity()
            projects = journal.projects()
            yield Check(name="journal", outcome="ok", message=f"{repo.location.journal_path} is sound.")
            phases = {}
            for project in (each for each in projects if not each.finished):
                yield from _project(OpenProject(repo, journal, project.id), project)
                phases[project.id] = _phases(journal, project)
    except KeepCodingError as error:
        if error.code != "no-project":
            yield Check(name="journal", outcome="problem", message=error.message, hint=error.hint)
            return
        yield Check(name="journal", outcome="ok", message="There is no project yet.", hint=error.hint)
        phases = {}
    yield from _refs(repo, phases)
    yield from _worktrees(repo, [phase for each in phases.values() for phase in each])


def _phases(journal: Journal, project: Project) -> list[PhaseState]:
    with journal.read(project.id) as records:
        return [phase for phase in records.phases.values() if phase.baseline]


def _project(opened: OpenProject, project: Project) -> Iterator[Check]:
    with opened.read() as records:
        intent = records.latest(Intent)
    if intent:
        try:
            with opened.lease(wait_seconds=0):
                yield Check(
                    name="checkpoint", outcome="ok", message="An interrupted checkpoint has been recovered."
                )
        except KeepCodingError as error:
            yield _leftover("checkpoint", error.message, error.hint)

    branch, repo = project.branch.removeprefix("refs/heads/"), opened.repo
    standing = opened.journal.bound_project()
    if standing and standing.project_id == project.id:
        for phase_id in lost_checkpoints(opened):
            message = f"The checkpoint of `{phase_id}` is no longer on {branch}."
            yield _leftover(
                "project", message, "Bring it back with `git reflog`; or else the phase must pass again."
            )
    elif project.branch.startswith("refs/") and repo.resolve(project.branch) is None:
        hint = f"Continue or abandon it on another branch, after `keep-coding follow {project.id}`."
        yield _leftover("project", f"The project {project.id} is on {branch}, which no longer exists.", hint)


def _refs(repo: Repository, open_phases: dict[str, list[PhaseState]]) -> Iterator[Check]:
    needed = {
        baselines.pin_name(project_id, phase.id)
        for project_id, phases in open_phases.items()
        for phase in phases
    }
    refs = repo.text("for-each-ref", "--format=%(refname)", "refs/keep-coding/").splitlines()
    for ref in (each for each in refs if each.startswith(baselines.PINS) and each not in needed):
        yield _leftover("refs", f"{ref} pins a baseline that no phase needs.", f"git update-ref -d {ref}")
    if saved := [ref for ref in refs if ref.startswith(baselines.SAVED)]:
        message = (
            f"{counted(len(saved), 'ref')} under {baselines.SAVED} keep discarded work, such as {saved[-1]}."
        )
        yield Check(
            name="refs", outcome="ok", message=message, hint="Delete one with `git update-ref -d REF`."
        )


def _worktrees(repo: Repository, open_phases: list[PhaseState]) -> Iterator[Check]:
    in_use = {Path(phase.worktree): phase for phase in open_phases if phase.worktree}
    for path, phase in in_use.items():
        if worktrees.open_worktree(path) is None:
            message = f"The worktree of `{phase.id}` is no longer at {path}."
            yield _leftover(
                "worktrees", message, "`keep-coding parallel` finds it again, or makes a new one."
            )
    names = {path.name for path in in_use}
    for path in sorted((repo.root / WORKTREES_FOLDER).glob("*/")):
        if path.is_dir() and path.name not in names:
            hint = (
                f"Take what you need from it, then run: git worktree remove --force {shlex.quote(str(path))}"
            )
            yield _leftover("worktrees", f"{path} was kept, as it may hold unsaved work.", hint)


def _leftover(name: str, message: str, hint: str) -> Check:
    return Check(name=name, outcome="warning", message=message, hint=hint)
