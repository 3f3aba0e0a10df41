"""Sort a work tree's ignored files by what they are, and by whether they were written since `start`."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from keepcoding.domain.paths import is_build_output, is_cache, is_dependency, is_host_settings, is_prose
from keepcoding.ecosystems.c.build_folders import configured_in

_MAX_FILES_IN_A_FOLDER = 5000  # a larger one is taken for installed packages or data
_PROGRAM_MARKS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ")  # Linux, macOS, Windows
OBJECT_SUFFIXES = (".o", ".obj")

# Logs, reports and intermediate files. Like caches, they are not copied to a checkout.
_LEFTOVER = re.compile(
    r"(^|/)(htmlcov/|coverage/|\.keep-coding/|(coverage|junit|report)[^/]*\.(xml|json|html|out)$)"
    r"|\.(log|tmp|bak|orig|obj|a|d|gcno|json\.lock)$"
)
# What installing or compiling the project leaves behind, and no test command would make again.
_INSTALLED = re.compile(
    r"(^|/)(_version\.py$|\.pnp\.|\.pdm-python$)|\.(so|pyd|dylib|dll|node|lock)$|-lock\.\w+$"
)


@dataclass
class IgnoredFiles:
    needed: list[str] = field(default_factory=list)  # dependencies, and files from before `start`
    written: list[str] = field(default_factory=list)  # the rest, except caches and configured build folders
    fresh: list[str] = field(default_factory=list)  # those of `written` that could change a test's result
    programs: list[str] = field(default_factory=list)  # those of `written` that are compiled
    dependencies: list[str] = field(default_factory=list)
    data: list[str] = field(default_factory=list)  # what neither an installer nor a build would make again
    configured: list[str] = field(default_factory=list)  # build folders, which a checkout must configure anew
    caches: list[str] = field(default_factory=list)
    products: list[str] = field(default_factory=list)  # where a build of the project may have written

    def caches_named_in(self, sources: Collection[str]) -> list[str]:
        """Return the caches that this code names, since it could depend on a file that only looks like one."""
        names = {
            path: bare_name(path) if path.endswith((".pyc", ".pyo")) else posixpath.basename(path.rstrip("/"))
            for path in self.caches
        }
        named = {name for name in set(names.values()) if any(name in source for source in sources)}
        return [path for path, name in names.items() if name in named]


def holds_dependencies(folder: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta")
    return is_dependency(f"{folder.name}/") or any(os.path.exists(folder / mark) for mark in marks)


def bare_name(path: str) -> str:
    return posixpath.basename(path.rstrip("/")).lstrip(".").partition(".")[0]


def survey(root: Path, ignored: list[str], since_ms: int) -> IgnoredFiles:
    """`ignored` holds paths from the root; folders end in a slash."""
    found = IgnoredFiles()
    for path in dict.fromkeys(ignored):
        place = root / path
        if not _is_cargo_output(place) and (configured := configured_in(place)):
            names = [folder.relative_to(root).as_posix() for folder in configured]
            found.configured += names
            found.products += names
        elif holds_dependencies(place):
            found.needed.append(path)
            found.dependencies.append(path)
        elif _is_leftover(path):
            found.caches.append(path)
            found.products += [path] if path.endswith(OBJECT_SUFFIXES) else []
        elif not _is_cargo_output(place):
            _sort_files(root, path, since_ms, found)
    return found


def _is_leftover(path: str) -> bool:
    return is_cache(path) or bool(_LEFTOVER.search(path))


def _sort_files(root: Path, path: str, since_ms: int, found: IgnoredFiles) -> None:
    if not (is_host_settings(path) or _INSTALLED.search(path) or is_compiled(root / path)):
        found.data.append(path)
    files = list(islice(files_in(root, path), _MAX_FILES_IN_A_FOLDER))
    if len(files) == _MAX_FILES_IN_A_FOLDER:
        found.products += [path] if is_build_output(path) else []
        (found.written if is_build_output(path) else found.needed).append(path)
        return
    found.products.append(path)
    written = {file for file in files if not _INSTALLED.search(file) and changed_ms(root / file) > since_ms}
    found.written += sorted(written)
    found.fresh += sorted(file for file in written if _could_affect_a_test(root, file))
    found.programs += sorted(file for file in written if is_compiled(root / file))
    found.needed += [file for file in files if file not in written] if written else [path]


def files_in(root: Path, path: str) -> Iterator[str]:
    if not path.endswith("/"):
        yield path
    for folder, subfolders, names in os.walk(root / path):
        prefix = Path(folder).relative_to(root).as_posix()
        subfolders[:] = [name for name in subfolders if not _is_leftover(f"{name}/")]
        yield from (f"{prefix}/{name}" for name in names if not _is_leftover(name))


def changed_ns(path: Path) -> int:
    """Return when a file last changed. The inode's time counts too, since `cp` and `touch` cannot set it back."""
    try:
        facts = path.lstat()
    except OSError:
        return 0
    return max(facts.st_mtime_ns, facts.st_ctime_ns)


def changed_ms(path: Path) -> int:
    return changed_ns(path) // 1_000_000


def _could_affect_a_test(root: Path, file: str) -> bool:
    if is_prose(file) or is_host_settings(file):
        return False
    return (root / file).is_dir() or ((root / file).is_file() and not is_compiled(root / file))


def is_compiled(file: Path) -> bool:
    if not os.path.isfile(file) or not os.access(file, os.R_OK):  # opening a pipe would hang
        return False
    with file.open("rb") as content:
        return content.read(4).startswith(_PROGRAM_MARKS)


def _is_cargo_output(place: Path) -> bool:
    """Cargo goes by modification times, so two trees must never share its output."""
    return place.name == "target" and place.with_name("Cargo.toml").exists()
