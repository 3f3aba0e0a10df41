"""A new dependency changes a manifest and its lock file together."""

import posixpath
from collections.abc import Collection, Iterable, Iterator

from keepcoding.domain import globs
from keepcoding.domain.plan import Phase
from keepcoding.domain.text import one_line

_LOCKS = {
    "package.json": ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"),
    "pyproject.toml": ("uv.lock", "poetry.lock", "pdm.lock"),
    "Cargo.toml": ("Cargo.lock",),
    "go.mod": ("go.sum",),
}
_NODE_INSTALLS = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "pnpm install",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
}


def locks_dependencies(path: str) -> bool:
    return any(posixpath.basename(path) in locks for locks in _LOCKS.values())


def missing_node_install(names: Collection[str]) -> str | None:
    """The command that a work tree with these names at its root has yet to run."""
    if "package.json" not in names or "node_modules" in names or ".pnp.cjs" in names:
        return None
    return next((command for lock, command in _NODE_INSTALLS.items() if lock in names), None)


def lists_node_packages(path: str) -> bool:
    return posixpath.basename(path) in ("package.json", *_LOCKS["package.json"])


def manifests_of(phase: Phase) -> list[str]:
    """Those that its scope spells out: a glob such as `web/**` says nothing about dependencies."""
    entries = map(globs.normalise, phase.allowed_scope)
    return [entry for entry in entries if posixpath.basename(entry) in _LOCKS]


def missing_locks(phases: Iterable[Phase], tracked: Collection[str]) -> Iterator[str]:
    for phase in phases:
        for manifest in manifests_of(phase):
            lock = _lock_of(manifest, tracked)
            if lock and not globs.matches(lock, phase.allowed_scope):
                yield (
                    f"{phase.id}: the scope has {one_line(manifest)} but not {one_line(lock)}, "
                    "which a new dependency changes too."
                )


def _lock_of(manifest: str, tracked: Collection[str]) -> str | None:
    """The nearest one: the members of a workspace share their root's."""
    *folders, name = manifest.split("/")
    depths = range(len(folders), -1, -1)
    places = ("/".join([*folders[:depth], lock]) for depth in depths for lock in _LOCKS[name])
    return next((path for path in places if path in tracked), None)
