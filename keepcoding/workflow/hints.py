"""What the brief says from outside the journal. A hint that cannot be had never holds up the work."""

from collections.abc import Callable
from contextlib import suppress

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.plan import Contract, Phase
from keepcoding.workflow.projects import OpenProject


def gather_hints(project: OpenProject, contract: Contract, phase: Phase) -> dict[str, list[str]]:
    sources: dict[str, Callable[[], list[str]]] = {
        "knowledge": lambda: _knowledge(project, f"{phase.title} {phase.goal}"),
        "graph": lambda: _graph(project),
        "playbook": lambda: (
            _playbook(project, f"{phase.title} {phase.goal}") if contract.playbook_opt_in else []
        ),
    }
    hints = {}
    for section, source in sources.items():
        with suppress(KeepCodingError, OSError):
            hints[section] = source()
    return hints


def _knowledge(project: OpenProject, query: str) -> list[str]:
    from keepcoding.claims.accepted import stale_summary
    from keepcoding.workflow.relevant_facts import relevant_facts

    return [*relevant_facts(project.repo, query, 4), *stale_summary(project.repo, 2)]


def _graph(project: OpenProject) -> list[str]:
    """Indexing now also means that the checkpoint finds the index warm."""
    from keepcoding.semantic import api

    api.refresh(project.repo, project.report)
    return list(filter(None, [api.summary(project.repo)]))


def _playbook(project: OpenProject, query: str) -> list[str]:
    """The brief has this project's own lessons already."""
    from keepcoding.workflow import playbook_file

    return list(map(str, playbook_file.search(query, 3, except_project=project.id)))
