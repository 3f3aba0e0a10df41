"""Install the claim graph's skill and a reminder into agent hosts, for `claims init --integrate`.

`Installer` does the work. This module reports it with GraphKeeper's action names and error codes.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from keepcoding.claims.change_plan import ChangePlan
from keepcoding.claims.findings import ClaimsError, shown
from keepcoding.domain.errors import RefusedError
from keepcoding.integrations.hosts import CLAIM_ADAPTERS, CLAIM_SKILL, SHARED_FOLDER, Placement, skill
from keepcoding.integrations.installer import Installer
from keepcoding.integrations.parts import MarkdownBlock

_REMINDER = """\
This repository keeps what agents have learned as claims with evidence. Before you investigate, run
`keep-coding claims search WORDS`; record a finding with `keep-coding claims capture -- COMMAND`.
Never edit a committed claim or its evidence. The rest is in `{skill}`."""


def adapters_named(names: list[str]) -> list[str]:
    if names == ["all"]:
        return list(CLAIM_ADAPTERS)
    hint = f"Give `all`, or each of these at most once: {', '.join(CLAIM_ADAPTERS)}."
    if unknown := [name for name in names if name not in (*CLAIM_ADAPTERS, "all")]:
        raise ClaimsError("GK002", f"{shown(unknown[0])} is not an adapter.", hint)
    if "all" in names or len(set(names)) < len(names):
        raise ClaimsError("GK002", "An adapter is named more than once.", hint)
    return names


def plan_install(changes: ChangePlan, adapters: list[str], refresh: bool) -> None:
    """Add the shared skill and each adapter's files to `changes`. Only `refresh` replaces an edited skill."""
    placements = [skill(SHARED_FOLDER, CLAIM_SKILL, refresh)]
    placements += [each for name in adapters for each in _placements(changes.root, name, refresh)]
    with _installer(changes, placements) as installer:
        for file in installer.plan_install(placements):
            reason = ", ".join(part.what for part in file.parts)
            if file.after == file.before:
                changes.add("SKIP", file.name, "exists")
                continue
            is_appended = not any(
                installer.is_present(each) for each in placements if file.name in each.paths
            )
            action = "CREATE" if file.before is None else "APPEND" if is_appended else "REFRESH"
            changes.add(action, file.name, reason, partial(installer.install, [file]))


def plan_removal(changes: ChangePlan, adapters: list[str]) -> None:
    every = {name: _placements(changes.root, name) for name in CLAIM_ADAPTERS}
    placements = [each for name in adapters for each in every.pop(name)]
    with _installer(changes, placements) as installer:
        needed = [each for other in every.values() if installer.is_installed(other) for each in other]
        files = {file.name: file for file in installer.plan_uninstall(placements, needed)}
        for name in dict.fromkeys(each.paths[0] for each in placements):
            if (file := files.get(name)) and file.after != file.before:
                reason = ", ".join(part.what for part in file.parts)
                changes.add("REMOVE", name, reason, partial(installer.uninstall, [file]))
            elif file is None and any(name in each.paths for each in needed):
                changes.add("SKIP", name, "another adapter uses it")
            else:
                changes.add("SKIP", name, "it is missing, was edited, or has no such block")


def _placements(root: str, adapter: str, refresh: bool = False) -> list[Placement]:
    folder, guidance = CLAIM_ADAPTERS[adapter]
    own_skill = skill(folder, CLAIM_SKILL, refresh)
    reminder = _REMINDER.format(skill=own_skill.paths[0])
    block = MarkdownBlock(reminder, f"the {adapter} block", f"{CLAIM_SKILL}:{adapter}")
    # CLAUDE.md is often a link to AGENTS.md, so follow a link to Markdown inside the repository.
    target = os.path.relpath(os.path.realpath(os.path.join(root, guidance)), root).replace(os.sep, "/")
    is_inside = target.endswith(".md") and target.split("/")[0] not in ("..", ".git")
    return [Placement((target if is_inside else guidance,), block), own_skill]


@contextmanager
def _installer(changes: ChangePlan, placements: list[Placement]) -> Iterator[Installer]:
    for each in placements:
        changes.read(each.paths[0])  # refuses a path with a symbolic link in it
    try:
        yield Installer(Path(changes.root))
    except RefusedError as error:
        raise ClaimsError("GK004", error.message, error.hint) from None
