"""Plan `claims init`, which creates whatever is missing or moves the graph to the root."""

import contextlib
import os
from functools import partial
from pathlib import Path

from keepcoding.claims import encoding, git_settings
from keepcoding.claims.change_plan import ChangePlan
from keepcoding.claims.findings import ClaimsError
from keepcoding.claims.git_hook import plan_hook
from keepcoding.claims.graph import Graph
from keepcoding.claims.home import AT_ROOT, EVIDENCE, FILES, NESTED, SCHEMA_PAGE, SIDE, Home, find_home
from keepcoding.claims.parts import files_kept_in_parts, is_part
from keepcoding.claims.storage import Additions, Storage, read_regular, without_links
from keepcoding.git.repository import Repository
from keepcoding.system import locations
from keepcoding.system.files import remove_if_present


def plan_init(directory: str, *, force: bool, at_root: bool) -> ChangePlan:
    changes = changes_in(directory)
    home = AT_ROOT if at_root else find_home(changes.root)
    moving = at_root and NESTED.exists(changes.root)
    if at_root:
        _check_root_is_free(changes)
    if moving:
        _plan_move(changes)
    else:
        for path in FILES.values():
            changes.create(home.prefix + path, encoding.EMPTY)
    _plan_layout(changes, home, force)
    if location := locations.find(directory):
        _plan_git(changes, Repository(location), home)
    else:
        changes.warnings.append("This is not a Git repository: no hook or merge driver was set up.")
    return changes


def changes_in(directory: str) -> ChangePlan:
    location = locations.find(directory) if os.path.isdir(directory) else locations.require(directory)
    return ChangePlan(location.root if location else os.path.realpath(directory))


def _plan_layout(changes: ChangePlan, home: Home, force: bool) -> None:
    changes.create(home.prefix + SCHEMA_PAGE, _schema_page(), force)
    for inner, lines in git_settings.SETTINGS.items():
        path = home.prefix + inner
        present = changes.read(path)
        data = git_settings.with_lines(present, lines)
        if present is None or data is None:
            changes.create(path, data or b"")
        else:
            changes.write("APPEND", path, "the graph's settings", data)
    path = home.prefix + EVIDENCE
    folder = without_links(changes.root, path.rstrip("/"))
    if os.path.isdir(folder):
        changes.add("SKIP", path, "exists")
    elif os.path.exists(folder):
        raise ClaimsError("GK004", f"{folder} is not a folder.", "Move it out of the way, then try again.")
    else:
        changes.add("CREATE", path, "missing", partial(os.makedirs, folder, exist_ok=True))


def _schema_page() -> bytes:
    return Path(__file__).with_name("SCHEMA.md").read_bytes()


def _plan_git(changes: ChangePlan, repo: Repository, home: Home) -> None:
    if git_settings.missing_configuration(repo):
        reason = f"the merge driver {git_settings.DRIVER}"
        changes.add(
            "APPEND", "Git's local configuration", reason, partial(git_settings.install_merge_driver, repo)
        )
    plan_hook(changes, repo)
    for path in (FILES["claims"], f"{EVIDENCE}a.txt"):
        asked = repo.attempt("check-ignore", "-q", home.prefix + path, env={"GIT_LITERAL_PATHSPECS": "0"})
        if asked.returncode == 0:
            folder = home.prefix + os.path.dirname(path)
            changes.warnings.append(
                f"Git ignores {folder}/, which must be committed; take it out of .gitignore."
            )


def _check_root_is_free(changes: ChangePlan) -> None:
    """Refuse to turn the user's own files into the graph's, since those can never change."""
    if find_home(changes.root) is AT_ROOT:
        return
    for path in FILES.values():
        if (changes.read(path) or b"[").lstrip()[:1] != b"[":
            message = f"{path} is there already, and is not part of a claim graph."
            raise ClaimsError("GK004", message, "Move it, or leave out --at-root.")
    folder = os.path.join(changes.root, EVIDENCE)
    if os.path.isdir(folder) and os.listdir(folder):
        changes.warnings.append(f"{EVIDENCE} already has files. Once committed, nothing in it may change.")


def _plan_move(changes: ChangePlan) -> None:
    """Plan the move to the root. If it is interrupted it leaves two graphs, which running it again merges."""
    source, target = Storage(changes.root, NESTED), Storage(changes.root, AT_ROOT)
    source.read().well_formed()
    target.read().well_formed()
    for inner in _movable(source):
        if changes.read(inner) not in (None, read_regular(source.path(inner))):
            message = f"{inner} differs from {NESTED.prefix}{inner}, and evidence is never overwritten."
            raise ClaimsError("GK004", message, "Leave out --at-root, or move that file away first.")
    reason = "to graph/, and its evidence to evidence/"
    changes.add("MOVE", f"{NESTED.prefix}graph/", reason, partial(_move, source, target))


def _movable(source: Storage) -> list[str]:
    home = Path(source.path(""))
    found = (path for folder in (EVIDENCE, SIDE) for path in (home / folder).rglob("*"))
    return sorted(
        path.relative_to(home).as_posix() for path in found if path.is_symlink() or not path.is_dir()
    )


def _move(source: Storage, target: Storage) -> None:
    with source.lock():
        source.repair()
        graph = Graph(source.read_files()).well_formed()
        for inner in _movable(source):
            os.makedirs(os.path.dirname(target.writable(inner)), exist_ok=True)
            os.replace(source.path(inner), target.path(inner))
        target.add(lambda _: Additions(files_kept_in_parts(graph.evidence, graph.sides), **graph.records))
        defaults = {
            inner: git_settings.with_lines(None, lines) for inner, lines in git_settings.SETTINGS.items()
        }
        defaults[SCHEMA_PAGE] = _schema_page()
        unedited = [inner for inner, data in defaults.items() if read_regular(source.path(inner)) == data]
        for inner in (*FILES.values(), *filter(is_part, graph.files), *unedited):
            remove_if_present(source.path(inner))
    for top in NESTED.folders:
        for folder, _, _ in os.walk(os.path.join(source.root, top), topdown=False):
            with contextlib.suppress(OSError):  # it holds a file of the user's
                os.removedirs(folder)
