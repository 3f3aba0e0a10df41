"""A new dependency changes a manifest and its lock file together."""

import posixpath
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from keepcoding.domain import globs
from keepcoding.domain.plan import Phase
from keepcoding.domain.text import one_line

_LOCKS = {
    "package.json": ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"),
    "pyproject.toml": ("uv.lock", "poetry.lock", "pdm.lock"),
    "Cargo.toml": ("Cargo.lock",),
    "go.mod": ("go.sum",),
}


def lists_node_packages(path: str) -> bool:
    return posixpath.basename(path) in ("package.json", *_LOCKS["package.json"])


def manifests_of(phase: Phase) -> list[str]:
    """Those that its scope spells out: a glob such as `web/**` says nothing about dependencies."""
    entries = map(globs.normalise, phase.allowed_scope)
    return [entry for entry in entries if posixpath.basename(entry) in _LOCKS]


def missing_locks(phases: Iterable[Phase], tracked: Collection[str]) -> Iterator[str]:
    for phase in phases:
        for manifest in manifests_of(phase):
            lock = _lock_of(PurePosixPath(manifest), tracked)
            if lock and not globs.matches(lock, phase.allowed_scope):
                yield (
                    f"{phase.id}: the scope has {one_line(manifest)} but not {one_line(lock)}, "
                    "which a new dependency changes too."
                )


def _lock_of(manifest: PurePosixPath, tracked: Collection[str]) -> str | None:
    """The nearest one: the members of a workspace share their root's."""
    places = (str(folder / name) for folder in manifest.parents for name in _LOCKS[manifest.name])
    return next((path for path in places if path in tracked), None)
