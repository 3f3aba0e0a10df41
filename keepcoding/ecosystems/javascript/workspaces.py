"""The packages of an npm, pnpm, Yarn or Bun workspace, and the commands that run a script in several of them."""

import re
import shlex
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

from keepcoding.domain import globs
from keepcoding.domain.command_line import in_folder
from keepcoding.domain.launchers import operand_positions, option_values
from keepcoding.domain.paths import folders_above, is_build_output, is_inside, relative_to, resolve
from keepcoding.ecosystems.base import SubProject, folders_with
from keepcoding.ecosystems.javascript import SUFFIXES
from keepcoding.ecosystems.javascript.packages import manager_of, parse_package, scripts_in
from keepcoding.ecosystems.scripts import FOLDER_OPTIONS, Script
from keepcoding.ecosystems.settings import parse_settings, strings_in, table
from keepcoding.git.tree import Tree


class _Tool(NamedTuple):
    filters: str  # the options that select packages
    everywhere: str  # the options that select all packages
    options: str = ""  # its other options that take a value
    variables: tuple[tuple[str, str], ...] = ()  # With them, it runs the script and replays no cached result.


_TOOLS = {
    "npm": _Tool("-w --workspace", "--workspaces -ws --ws"),
    "pnpm": _Tool("--filter -F --filter-prod", "-r --recursive", "--workspace-concurrency --reporter"),
    "yarn": _Tool("--include --from", "", "--exclude -j --jobs"),
    "bun": _Tool("--filter -F", "--workspaces"),
    "lerna": _Tool("--scope", "", "--ignore --concurrency", (("NX_SKIP_NX_CACHE", "true"),)),
    "turbo": _Tool(
        "--filter -F", "", "--concurrency", (("TURBO_CACHE", "local:,remote:"), ("TURBO_ENV_MODE", "loose"))
    ),
    "nx": _Tool(
        "-p --projects",
        "",
        "-t --target --targets --parallel --exclude --base --head -c --configuration",
        (("NX_SKIP_NX_CACHE", "true"), ("NX_DAEMON", "false")),
    ),
}
# Nx's plugins give a package with one of these settings files a `test` target.
_INFERRED_BY_NX = {"jest": "jest", "vitest": "vitest run", "vite": "vitest run"}
# With these, the command and the packages' names do not tell which packages run.
_UNCERTAIN = re.compile(r"affected|--(affected|since|no-private)(=.*)?")


@lru_cache(maxsize=4)
def packages_in(files: Tree) -> list[SubProject]:
    """A package with no test script of its own is tested from the nearest one above that has one."""
    paths = {folder: resolve(folder, "package.json") for folder in folders_with(files, r"package\.json")}
    texts = files.texts(paths.values())
    packages = {folder: parse_package(texts[path]) for folder, path in paths.items()}
    tested = {folder for folder, package in packages.items() if "test" in scripts_in(package)}
    return [
        SubProject(
            folder,
            next((each for each in (folder, *folders_above(folder)) if each in tested), folder),
            str(package.get("name", "")),
            tuple(name for key in ("dependencies", "devDependencies") for name in table(package.get(key))),
            _build_of(package, folder, files),
        )
        for folder, package in packages.items()
    ]


def _build_of(package: dict[str, Any], folder: str, files: Tree) -> str:
    entries = strings_in([package.get(key) for key in ("main", "module", "exports")])
    is_built = any(is_build_output(each) and not files.holds(resolve(folder, each)) for each in entries)
    if not (is_built and "build" in scripts_in(package)):
        return ""
    return in_folder(folder, f"{manager_of(files.under(folder))} run build")


def workspace_script(program: str, arguments: list[str], folder: str, files: Tree) -> Script | None:
    """Return a script that does what a workspace command does: it enters each package, and runs the task."""
    if (tool := _TOOLS.get(program)) is None:
        return None
    end = arguments.index("--") if "--" in arguments else len(arguments)
    own, passed_on = arguments[:end], arguments[end + 1 :]
    folder = resolve(folder, next(iter(option_values(own, FOLDER_OPTIONS)), ""))
    filters = option_values(own, tool.filters)
    positions = operand_positions(own, f"{tool.filters} {tool.options} {FOLDER_OPTIONS}")
    words = [own[each] for each in positions]
    skipped = 0
    if program == "yarn" and words[:1] in (["workspace"], ["workspaces"]):
        filters += words[1:2] if words[0] == "workspace" else []
        skipped = 2 if words[0] == "workspace" or words[1:2] == ["foreach"] else 1
    elif not (filters or tool.variables or set(own) & set(tool.everywhere.split())):
        return None
    skipped += words[skipped : skipped + 1] in (["run"], ["run-script"])
    if not words[skipped:]:
        return None
    tasks = ["test" if word == "t" else word for word in words[skipped:]]
    if program == "nx":
        tasks, filters = _nx_targets(own, tasks, filters)
    elif program != "turbo":
        # npm keeps options for itself, but the others pass on whatever follows the script's name.
        after = own[positions[skipped] + 1 :] if program in ("pnpm", "yarn") else tasks[1:]
        is_ours = option_values(after, tool.filters) or set(after) & set(tool.everywhere.split())
        tasks, passed_on = tasks[:1], [*(tasks[1:] if is_ours else after), *passed_on]
    root, members = _workspace_around(folder, files)
    if program == "turbo" and not filters and folder != root:
        filters = ["."]
    filters += [f"!{name}" for names in option_values(own, "--exclude --ignore") for name in names.split(",")]
    chosen = None if any(map(_UNCERTAIN.fullmatch, own)) else _selected(members, filters, folder)
    lines = [
        f"(cd {shlex.quote(relative_to(folder, package.folder))} && {shlex.join(command)})"
        for package in chosen or ()
        for task in tasks
        if (command := _command_in(package, task, passed_on, files, is_nx=program == "nx"))
    ]
    is_known = chosen is not None and bool(members) and not tool.variables
    if not lines and is_known and tasks[0] != "test" and "run" not in words:
        return None  # It is one of the package manager's own commands, such as `install`.
    text = "\n".join(lines) or (None if is_known else "")
    return Script("", " ".join(tasks), text, folder, "package", variables=tool.variables)


def _nx_targets(arguments: list[str], words: list[str], filters: list[str]) -> tuple[list[str], list[str]]:
    """Read `run-many -t test -p a,b`, `run a:test` and `test a`, and return the targets and the projects."""
    if targets := option_values(arguments, "-t --target --targets"):
        named = [*filters, *words[1:]] if filters else []
        return ",".join([*targets, *words[1:]]).split(","), [n for each in named for n in each.split(",")]
    project, _, target = words[0].partition(":")
    return ([target], [project]) if target and not words[1:] else (words[:1], words[1:2] or ["."])


def _command_in(
    package: SubProject, task: str, arguments: list[str], files: Tree, *, is_nx: bool
) -> list[str]:
    if task == "exec":
        return arguments
    scripts = scripts_in(parse_package(files.text(resolve(package.folder, "package.json"))))
    if task in scripts:
        return ["npm", "run", task, "--", *arguments]
    if is_nx and task == "test" and '"test"' not in files.text(resolve(package.folder, "project.json")):
        for name, runner in _INFERRED_BY_NX.items():
            if any(files.holds(resolve(package.folder, f"{name}.config{suffix}")) for suffix in SUFFIXES):
                return [*runner.split(), *arguments]
    return [task, *arguments] if task in ("jest", "vitest", "mocha") else []


def _workspace_around(folder: str, files: Tree) -> tuple[str, list[SubProject]]:
    """Return the root of the nearest workspace, and its members."""
    for root in (folder, *folders_above(folder)):
        listed = parse_package(files.text(resolve(root, "package.json"))).get("workspaces")
        for name in ("pnpm-workspace.yaml", "lerna.json"):
            listed = parse_settings(files.text(resolve(root, name)), name).get("packages") or listed
        if patterns := strings_in(table(listed).get("packages", listed)):
            wanted = [resolve(root, f"{each}/package.json") for each in patterns if not each.startswith("!")]
            unwanted = [resolve(root, f"{each[1:]}/package.json") for each in patterns if each[:1] == "!"]
            return root, [
                package
                for package in packages_in(files)
                if globs.matches(path := resolve(package.folder, "package.json"), wanted)
                and not globs.matches(path, unwanted)
            ]
    return folder, []


def _selected(members: list[SubProject], filters: list[str], folder: str) -> list[SubProject] | None:
    """Return the packages that the filters select, or None if we cannot tell."""
    if any(re.search(r"[\[$]|^!.*[:{}(]", each) for each in filters):
        return None
    wanted = [each for each in filters if not each.startswith("!")]
    chosen = {package for each in wanted for package in _matching(members, each, folder)}
    excluded = {p for each in filters if each.startswith("!") for p in _matching(members, each[1:], folder)}
    if wanted and not chosen and not all(re.fullmatch(r"[\w@./-]+", each) for each in wanted):
        return None
    return [package for package in members if (package in chosen or not wanted) and package not in excluded]


def _matching(members: list[SubProject], selector: str, folder: str) -> set[SubProject]:
    """`a...` adds the packages that `a` needs, `...a` those that need it, and `^` leaves `a` itself out."""
    pattern = selector.removeprefix("...").removesuffix("...").strip("^{}")
    place = resolve(folder, pattern)
    named = {each for each in members if fnmatchcase(each.name, pattern)} or {
        each
        for each in members
        if fnmatchcase(each.name.rpartition("/")[2], pattern)
        or fnmatchcase(each.folder, place)
        or is_inside(each.folder, place)
    }
    found, added = set(named), named
    while added:
        names, needs = {each.name for each in added}, {name for each in added for name in each.needs}
        added = {
            each
            for each in members
            if (selector.endswith("...") and each.name in needs)
            or (selector.startswith("...") and names.intersection(each.needs))
        } - found
        found |= added
    return found - named if "^" in selector else found
