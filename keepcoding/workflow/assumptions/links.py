"""Resolve the values of --link to node ids: files, symbols, decisions and assumptions."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import did_you_mean
from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.domain.records import Assumption, Decision, PhaseState
from keepcoding.domain.text import one_line
from keepcoding.git.repository import Repository
from keepcoding.workflow.project.open_project import OpenProject

MAX_LINKS = 2000
DECISION, ASSUMPTION = "decision:", "assumption:"
_BARE_ID = re.compile(r"(dec|asm)-[0-9a-f]+", re.IGNORECASE)


def file_link(path: str) -> str:
    return f"file:{path}"


def is_code(link: str) -> bool:
    return not link.startswith((DECISION, ASSUMPTION))


def names_code(links: Iterable[str]) -> bool:
    return any(map(is_code, links))


def work_tree_of(project: OpenProject, phase: PhaseState | None) -> Repository:
    in_parallel = phase and phase.worktree and os.path.isdir(phase.worktree)
    return Repository.at(phase.worktree) if phase and phase.worktree and in_parallel else project.repo


def resolve_links(
    project: OpenProject,
    phase: PhaseState | None,
    here: Path,
    typed: Sequence[str],
    *,
    new_files: bool = False,
) -> list[str]:
    """Return node ids, expanding a folder to its files. With `new_files`, allow missing paths but not folders."""
    links = [_with_kind(each) for each in typed]
    found = [_known_record(project, link) for link in links if not is_code(link)]
    if targets := [_from_root(project.repo, here, link) for link in links if is_code(link)]:
        from keepcoding.semantic import api

        with api.open_graph(work_tree_of(project, phase), progress=project.report) as graph:
            for target in targets:
                if not new_files:
                    found += [node.id for node in api.resolve_all(graph, target)]
                elif _could_be_new(graph.repo, target):
                    found.append(file_link(target.removeprefix("file:")))
                else:
                    found.append(api.resolve(graph, target).id)
    return within_limit(found)


def within_limit(links: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(links))
    if len(distinct) > MAX_LINKS:
        message = f"That makes {len(distinct):,} links, and the limit is {MAX_LINKS:,}."
        raise RefusedError("too-many-links", message, "Link the files that rest on the assumption directly.")
    return distinct


def _with_kind(link: str) -> str:
    if bare := _BARE_ID.fullmatch(link):
        return (DECISION if bare[1].lower() == "dec" else ASSUMPTION) + link.lower()
    return link


def _known_record(project: OpenProject, link: str) -> str:
    kind, _, name = link.partition(":")
    with project.read() as records:
        known = [
            each.id for each in (records.all(Decision) if kind == "decision" else records.all(Assumption))
        ]
    if name not in known:
        listing = "log --type decision_recorded" if kind == "decision" else "assume list"
        message = f"The project has no {kind} `{one_line(name)}`.{did_you_mean(name, known)}"
        raise RefusedError(f"unknown-{kind}", message, f"`keep-coding {listing}` lists them.")
    return link


def _from_root(repo: Repository, here: Path, link: str) -> str:
    """Make a link relative to the root. Like Git, try the current folder first, and then the root."""
    if link.startswith("symbol:"):
        return link
    typed, separator, symbol = link.removeprefix("file:").partition("::")
    folders = [repo.root] if link.startswith("file:") else [here.resolve(), repo.root]
    places = [Path(os.path.normpath(folder / typed.replace("\\", "/"))) for folder in folders]
    place = max(places, key=lambda each: (os.path.lexists(each), os.path.isdir(each.parent)))
    if "\0" not in typed:
        place = Path(os.path.realpath(place.parent), place.name)
    path = place.relative_to(repo.root).as_posix() if place.is_relative_to(repo.root) else None
    if path is None or "\0" in path or f"{path}/".lower().startswith((".git/", OWN_FOLDER)):
        message = f"`{one_line(link)}` is not among the repository's own files."
        raise RefusedError("unknown-path", message, "Give a path inside the work tree.")
    if typed.endswith("/") and not os.path.lexists(place):
        path += "/"
    return path + separator + symbol


def _could_be_new(repo: Repository, target: str) -> bool:
    """Return whether the target could name a new file, and not a pattern, a folder or a symbol."""
    plain = not (target.startswith("symbol:") or target.endswith("/") or re.search(r"::|[*?]", target))
    return plain and not os.path.lexists(repo.root / target)
