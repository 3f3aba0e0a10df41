"""Carry passed phases, failures and wrong assumptions to later projects, for those that opt in."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from keepcoding.domain.errors import KeepCodingError, PrerequisiteError, RefusedError
from keepcoding.domain.plan import Phase
from keepcoding.domain.playbook import Lesson
from keepcoding.domain.records import Assumption, Failure, PhaseStatus
from keepcoding.domain.text import one_line
from keepcoding.store.records import Records
from keepcoding.system.secrets.evidence_text import clean_output
from keepcoding.workflow.project.open_project import OpenProject, open_project
from keepcoding.workflow.project.select_phase import phase_or_current

HOW_TO_OPT_IN = 'To use the playbook, set `"playbookOptIn": true` in the contract.'

_TEMPLATE_FIELDS = {
    "id",
    "max_attempts",
    "verification_kind",
    "timeout_ms",
    "requires_approval",
    "parallel_safe",
}
_QUOTED_CODE = re.compile(r"```.*?(?:```|\Z)|`([^`\n]*)`", re.DOTALL)
_MAX_CODE_SPAN_LENGTH = 60
_INLINE_PROGRAM = re.compile(r"""(\s(?:-c|-e|-p|--eval)\s+)(?:"(?:[^"\\]|\\.)*"|'[^']*')+""", re.DOTALL)


def learn_from(project: OpenProject) -> None:
    """Save the project's lessons if it opted in. Errors are ignored, so that the playbook never blocks the work."""
    with suppress(KeepCodingError, OSError):
        with project.read() as records:
            contract = records.project.contract
            lessons = (
                list(_lessons(records, project.repo.root)) if contract and contract.playbook_opt_in else []
            )
        if lessons:
            from keepcoding.workflow.knowledge import playbook_file

            playbook_file.add_lessons(lessons, project.id)


def remember(project: OpenProject, phase_id: str | None) -> Lesson:
    """Save a phase as a template: by default the one in progress, or else the last that passed."""
    from keepcoding.workflow.knowledge import playbook_file

    with project.read() as records:
        if not records.contract.playbook_opt_in:
            raise RefusedError(
                "playbook-off", "This project has not opted in to the playbook.", HOW_TO_OPT_IN
            )
        passed = (each for each in reversed(records.phases.values()) if each.commit)
        phase = phase_or_current(records, project.repo, phase_id) or next(passed, None)
    if phase is None:
        raise RefusedError(
            "no-phase", "No phase is in progress or has passed.", "Name the phase to remember."
        )
    lesson = _template(phase.spec, project.repo.root)
    playbook_file.add_lessons([lesson], project.id)
    return lesson


def is_enabled(directory: Path) -> bool:
    """Return whether the playbook may be searched here. It may before there is a contract, when templates help most."""
    try:
        with open_project(directory) as project, project.read() as records:
            contract = records.project.contract
            return contract is None or contract.playbook_opt_in or records.project.finished
    except PrerequisiteError:
        return True


def _lessons(records: Records, root: Path) -> Iterator[Lesson]:
    for phase in records.phases.values():
        if phase.status is PhaseStatus.COMPLETED:
            yield _template(phase.spec, root)
    for failure in records.all(Failure):
        during = records.phases.get(failure.phase_id or "")
        context = f"During: {_summary(during.spec.title or during.spec.goal, root)}" if during else ""
        if summary := _summary(failure.summary, root):
            yield Lesson.of("failure", summary, context)
    for wrong in records.all(Assumption, status="invalidated"):
        yield Lesson.of(
            "anti-pattern", _summary(wrong.statement, root), _summary(wrong.resolution or "", root)
        )


def _template(phase: Phase, root: Path) -> Lesson:
    title, goal = _summary(phase.title, root), _summary(phase.goal, root)
    template = {
        **phase.model_dump(mode="json", include=_TEMPLATE_FIELDS, exclude_defaults=True),
        "title": title,
        "goal": goal or title or phase.id,
        "allowedScope": [_cleaned(each, root) for each in phase.allowed_scope],
        # An inline program is source code, which the playbook must not store.
        "acceptanceCommands": [
            _cleaned(_INLINE_PROGRAM.sub(r'\1"…"', each), root) for each in phase.acceptance_commands
        ],
    }
    return Lesson.of("phase", title or goal or phase.id, goal if title else "", template)


def _summary(text: str, root: Path) -> str:
    """Return the first line without quoted code, so that pasted files and output are not stored."""
    prose = _QUOTED_CODE.sub(
        lambda code: code[0] if 0 < len(code[1] or "") <= _MAX_CODE_SPAN_LENGTH else "…", text
    )
    first_line = one_line(_cleaned(prose, root).partition("\n")[0], 300)
    return "" if first_line == "…" else first_line


def _cleaned(text: str, root: Path) -> str:
    return clean_output(text.encode(errors="replace"), root).strip()
