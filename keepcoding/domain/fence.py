"""The fence: the paths that may be written now, as regular expressions for the hooks to match."""

import re
from typing import NamedTuple

from keepcoding.domain import globs
from keepcoding.domain.overview import Overview
from keepcoding.domain.records import PhaseState
from keepcoding.domain.text import one_line


class Fence(NamedTuple):
    worktree: str  # empty for the branch's own work tree
    phase: PhaseState | None
    pattern: str
    scope_pattern: str
    refusal: str


def fences(overview: Overview, next_step: str) -> list[Fence]:
    by_worktree = {"": overview.active, **{phase.worktree or "": phase for phase in overview.parallel}}
    return [_fence(overview, worktree, phase, next_step) for worktree, phase in by_worktree.items()]


def _fence(overview: Overview, worktree: str, phase: PhaseState | None, next_step: str) -> Fence:
    drafts = _exact_paths_regex(overview.project.draft_files)
    if phase is None or not phase.open_for_edits:
        return Fence(
            worktree,
            None,
            drafts,
            drafts,
            f"No phase is in progress here, so nothing may be edited. {next_step}",
        )

    scope = globs.as_regex(phase.spec.allowed_scope)
    pattern = scope
    refusal = (
        f"Phase `{phase.id}` may change only {one_line(', '.join(phase.spec.allowed_scope), 600)}. If the work needs "
        'more, ask the operator: `keep-coding request --scope GLOB --reason "WHY"`.'
    )
    if corrections := [each for each in overview.open_corrections if each.confines(phase.id)]:
        files = sorted(
            {path for correction in corrections for path in correction.files if re.match(scope, path)}
        )
        pattern = _exact_paths_regex(files)
        refusal += (
            f" While a wrong assumption is being corrected, that narrows to {one_line(', '.join(files), 600)}. To add "
            f'a file: `keep-coding assume expand {corrections[-1].assumption_id} --link PATH --reason "WHY"`.'
        )
    return Fence(worktree, phase, f"{pattern}|{drafts}", f"{scope}|{drafts}", refusal)


def _exact_paths_regex(paths: list[str]) -> str:
    return "|".join(re.escape(path) + r"\Z" for path in paths) or "(?!)"
