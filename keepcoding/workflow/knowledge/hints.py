"""Gather the parts of the brief that come from outside the journal. A hint that fails is left out."""

import os
from collections.abc import Callable
from contextlib import suppress

from keepcoding.claims.checkpoint_records import stale_summary
from keepcoding.claims.home import AT_ROOT, NESTED, PARTS, SIDE
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.plan import Contract, Phase
from keepcoding.git.repository import Repository
from keepcoding.workflow.project.open_project import OpenProject

_MAX_STALE = 2


def gather_hints(project: OpenProject, contract: Contract, phase: Phase) -> dict[str, list[str]]:
    sources: dict[str, Callable[[], list[str]]] = {
        "knowledge": lambda: _knowledge(project, f"{phase.title} {phase.goal}"),
        "stale": lambda: stale_summary(project.repo, _MAX_STALE, project.id),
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


def refresh_stale_claims(project: OpenProject, repo: Repository, base_tree: str, changed: list[str]) -> None:
    """Update the brief's stale claims. Call this after a checkpoint, which is what usually changes them."""
    with project.read() as records:
        before = records.project.hints.get("stale", [])
    if before or _is_anchored_to(repo, base_tree, changed):
        lines = stale_summary(repo, _MAX_STALE, project.id)
        if lines != before:
            with project.journal.change(project.id) as transaction:
                transaction.project.hints["stale"] = lines
                transaction.event(EventType.STALE_CLAIMS_NOTED, claims=lines)


def _is_anchored_to(repo: Repository, tree: str, paths: list[str]) -> bool:
    """Search the anchors for these paths. This is fast, and lets most checkpoints skip the full check."""
    names = "".join(f"{path}\n" for path in paths)
    sides = [NESTED.prefix + PARTS, *(home.prefix + SIDE for home in (NESTED, AT_ROOT))]
    return (
        bool(paths)
        and repo.attempt("grep", "-qF", "-f-", tree, "--", *sides, stdin=os.fsencode(names)).returncode == 0
    )


def _knowledge(project: OpenProject, query: str) -> list[str]:
    from keepcoding.workflow.knowledge.relevant_facts import relevant_facts

    return relevant_facts(project.repo, query, 4)


def _graph(project: OpenProject) -> list[str]:
    """Summarise the code graph. Indexing now also warms the index for the checkpoint."""
    from keepcoding.semantic import api

    return [str(api.refresh(project.repo, project.report))]


def _playbook(project: OpenProject, query: str) -> list[str]:
    """Find lessons from other projects. The brief already has this project's own."""
    from keepcoding.workflow.knowledge import playbook_file

    return list(map(str, playbook_file.search(query, 3, except_project=project.id)))
