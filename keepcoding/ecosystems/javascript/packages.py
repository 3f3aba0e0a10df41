"""What npm, pnpm, Yarn and Bun keep in a repository."""

from collections.abc import Collection

from keepcoding.domain.paths import name_of
from keepcoding.ecosystems.javascript import JavaScript

_INSTALL_COMMANDS = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "pnpm install",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
}


def missing_node_install(names: Collection[str]) -> str | None:
    """Return the install command that a work tree still needs, given the names at its root."""
    if "package.json" not in names or "node_modules" in names or ".pnp.cjs" in names:
        return None
    return next((command for lock, command in _INSTALL_COMMANDS.items() if lock in names), None)


def lists_node_packages(path: str) -> bool:
    return name_of(path) in ("package.json", *JavaScript.paths.lock_files["package.json"].split())
