"""A new dependency changes a manifest and its lock file together."""

import posixpath
from collections.abc import Collection, Iterable, Iterator

from keepcoding.domain import globs
from keepcoding.domain.plan import Phase
from keepcoding.domain.text import one_line
from keepcoding.ecosystems.registry import ECOSYSTEMS

_LOCKS = {name: locks.split() for each in ECOSYSTEMS for name, locks in each.paths.lock_files.items()}


def locks_dependencies(path: str) -> bool:
    """Return whether this is the lock file of a package manager that we know, and not only named like one."""
    return any(posixpath.basename(path) in locks for locks in _LOCKS.values())


def manifests_of(phase: Phase) -> list[str]:
    """Return the manifests that a phase's scope names. A glob such as `web/**` says nothing about dependencies."""
    entries = map(globs.normalise, phase.allowed_scope)
    return [entry for entry in entries if posixpath.basename(entry) in _LOCKS]


def missing_locks(phases: Iterable[Phase], tracked: Collection[str]) -> Iterator[str]:
    """Yield a warning for each manifest that a phase may change without its lock file."""
    for phase in phases:
        for manifest in manifests_of(phase):
            lock = _lock_of(manifest, tracked)
            if lock and not globs.matches(lock, phase.allowed_scope):
                yield (
                    f"{phase.id}: the scope has {one_line(manifest)} but not {one_line(lock)}, "
                    "which a new dependency changes too."
                )


def _lock_of(manifest: str, tracked: Collection[str]) -> str | None:
    """Return the nearest lock file, since the members of a workspace share the one at its root."""
    *folders, name = manifest.split("/")
    depths = range(len(folders), -1, -1)
    places = ("/".join([*folders[:depth], lock]) for depth in depths for lock in _LOCKS[name])
    return next((path for path in places if path in tracked), None)
