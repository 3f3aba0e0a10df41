"""Report on this branch's project, or else on the finished job that was merged into the branch."""

from keepcoding.domain.errors import PrerequisiteError
from keepcoding.domain.next_step import DONE
from keepcoding.domain.receipt import PROJECTS_FOLDER
from keepcoding.domain.records import PhaseState, PhaseStatus, ProjectStatus
from keepcoding.domain.status_report import RequirementLine, StatusReport, phase_line, status_text
from keepcoding.domain.text import one_line
from keepcoding.git.repository import Repository
from keepcoding.store.journal import open_journal
from keepcoding.workflow.project.open_project import OpenProject, recover_if_dead
from keepcoding.workflow.project.rewritten_commits import follow_rewritten_commits, note_history_seen
from keepcoding.workflow.verify.verification import inspect


def project_status(repo: Repository) -> tuple[StatusReport, str]:
    """Return the status, and its text without the next step."""
    try:
        return _status_from_journal(repo)
    except PrerequisiteError as error:
        if error.code == "no-project" and (merged := _finished_job(repo, None)):
            return merged, status_text(merged)
        raise


def _status_from_journal(repo: Repository) -> tuple[StatusReport, str]:
    with open_journal(repo.location) as journal:
        view = journal.bound_project()
        if project := view and OpenProject(repo, journal, view.project_id):
            recover_if_dead(project)
            follow_rewritten_commits(project, repo)
        document, text = journal.status()
    report = StatusReport.model_validate_json(document)
    if (not view or view.status == ProjectStatus.COMPLETED) and (
        merged := _finished_job(repo, report.project_id)
    ):
        merged.other_projects = report.other_projects
        return merged, status_text(merged)
    if project:
        note_history_seen(project, repo)
    return report, text


def _finished_job(repo: Repository, after_project: str | None) -> StatusReport | None:
    """Return the status of the latest job at HEAD, if it is complete and its proof is intact.

    With `after_project`, only a job that was merged after that project counts.
    """
    head = repo.head()
    folders = repo.fields("ls-tree", "-d", "-z", "--name-only", head, "--", PROJECTS_FOLDER) if head else []
    if head is None or not set(folders) - {f"{PROJECTS_FOLDER}{after_project}"}:
        return None
    found = inspect(repo, head)
    last = found.checkpoints[-1].receipt if found.checkpoints else None
    if last is None or last.kind != "completion" or last.project_id == after_project:
        return None
    own = [each for each in found.checkpoints if each.project_id == last.project_id]
    added = {each.phase: found.added_by[each.path].commit for each in own if each.path in found.added_by}
    earlier = (each.path for each in reversed(found.checkpoints) if each.project_id == after_project)
    addition = found.added_by.get(next(earlier, ""))
    is_later = not after_project or (addition and repo.is_ancestor(addition.commit, added.get(None, head)))
    if not (is_later and all(each.passed for each in own)):
        return None
    version = found.proof.plan(last.plan.path)
    requirements = [each for gate in last.gates for each in gate.requirements or ()]
    phases = [
        PhaseState(id=spec.id, position=0, spec=spec, status=PhaseStatus.COMPLETED)
        for spec in version.plan.phases
    ]
    work = found.work_by_phase(last.project_id)
    return StatusReport(
        status=ProjectStatus.COMPLETED,
        sequence=0,
        phases=[phase_line(each, work) for each in phases],
        requirements=[RequirementLine.of(*each) for each in enumerate(requirements, 1)],
        project_id=last.project_id,
        branch=repo.location.branch().removeprefix("refs/heads/"),
        goal=one_line(version.plan.contract.goal),
        plan_version=version.version,
        next_step=f"{DONE} `keep-coding init` begins another job.",
    )
