"""What npm, pnpm, Yarn and Bun keep in a repository."""

from __future__ import annotations

import json
import shlex
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from keepcoding.domain.command_line import in_folder
from keepcoding.domain.launchers import operand_positions
from keepcoding.domain.paths import folders_above, is_inside, join, name_of, resolve
from keepcoding.ecosystems.scripts import FOLDER_OPTIONS, Script, folder_and_operands

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree

MANAGERS = ("npm", "pnpm", "yarn", "bun")
LOCK_FILES = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock"
_BY_LOCK_FILE = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
_RUN = ("run", "run-script")
_NPM_PLACEHOLDER = "no test specified"
_INSTALL_COMMANDS = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "pnpm install",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
}


def parse_package(text: str) -> dict[str, Any]:
    """Parse a package.json. A malformed one counts as empty."""
    try:
        package = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def scripts_in(package: dict[str, Any]) -> dict[str, str]:
    """Return a package's scripts, except the placeholder that `npm init` writes."""
    scripts = package["scripts"] if isinstance(package.get("scripts"), dict) else {}
    return {name: str(text) for name, text in scripts.items() if _NPM_PLACEHOLDER not in str(text)}


def package_script(manager: str, arguments: list[str], folder: str, files: Tree) -> Script | None:
    """Return the script that a package manager runs, with its `pre` and `post` scripts."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    own = arguments[:end]
    if manager != "npm":  # npm keeps options for itself, but the others pass on all that follows the name.
        names = (at for at in operand_positions(own, FOLDER_OPTIONS) if own[at] not in _RUN)
        own = own[: next(names, end) + 1]
    folder, operands = folder_and_operands(own, folder)
    says_run = any(word in _RUN for word in operands[:1])
    name, *passed_on = (operands[1:] if says_run else operands) or [""]
    passed_on += arguments[len(own) : end]
    name = "test" if name in ("t", "tst") else name
    file = resolve(folder, "package.json")
    scripts = scripts_in(parse_package(files.text(file)))
    # Without `run`, npm knows only `test`, and `bun test` is Bun's own runner.
    if not says_run and (manager == "bun" or (name != "test" and (manager == "npm" or name not in scripts))):
        return None
    if name not in scripts:
        return Script(file, name, None, folder, "package")
    main = " ".join([scripts[name], *map(shlex.quote, [*passed_on, *arguments[end + 1 :]])])
    text = "\n".join([scripts.get(f"pre{name}", ""), main, scripts.get(f"post{name}", "")])
    launcher = ("yarn", "exec") if uses_plug_and_play(files, folder) else ()
    return Script(file, name, text, folder, "package", launcher)


def uses_plug_and_play(files: Tree, folder: str = "") -> bool:
    """Return whether Yarn installed the packages without node_modules, so that only Yarn finds their programs."""
    folders = folders_above(resolve(files.folder, resolve(folder, "package.json")))
    return any((files.repo.root / each / ".pnp.cjs").exists() for each in folders)


def manager_of(files: Tree) -> str:
    return next((name for lock, name in _BY_LOCK_FILE.items() if files.holds_here_or_above(lock)), "npm")


def missing_node_install(files: Tree, folders: Collection[str]) -> str | None:
    """Return the install command that the work tree still needs for commands in these folders."""
    for folder in sorted({above for each in folders for above in folders_above(join(each, "package.json"))}):
        install = next(
            (text for lock, text in _INSTALL_COMMANDS.items() if files.holds(join(folder, lock))), None
        )
        is_installed = any(
            (files.repo.root / folder / name).exists() for name in ("node_modules", ".pnp.cjs")
        )
        if install and not is_installed and _has_dependencies(files, folder):
            return in_folder(folder, install)
    return None


def _has_dependencies(files: Tree, folder: str) -> bool:
    """Without any, an install makes no `node_modules`."""
    manifests = files.texts(path for path in files.by_name.get("package.json", ()) if is_inside(path, folder))
    packages = map(parse_package, manifests.values())
    return any(each.get("dependencies") or each.get("devDependencies") for each in packages)


def lists_node_packages(path: str) -> bool:
    return name_of(path) in ("package.json", *LOCK_FILES.split())
