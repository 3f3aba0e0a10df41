"""Sort ignored files into what a temporary checkout needs, and what was written since `start`."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from keepcoding.domain.paths import is_build_output, is_host_settings, is_prose
from keepcoding.execution.build_folders import CMAKE_MARK, MESON_MARK, configured_in

_MAX_FILES_IN_A_FOLDER = 5000  # a larger one is taken for installed packages or data
_PROGRAM_MARKS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ")  # Linux, macOS, Windows
_AUTOMAKE_FOLDERS = (".libs/", ".deps/")
OBJECT_SUFFIXES = (".o", ".obj")

_DEPENDENCIES = re.compile(r"(^|/)(node_modules|\.yarn|\.pnpm-store|__pypackages__|\.pixi|\.tools)/?$")
_CACHE = re.compile(
    r"(^|/)(__pycache__|\.[\w.-]*cache|autom4te\.cache|\.hypothesis|\.tox|\.nox|\.nyc_output|htmlcov|coverage|\.keep-coding)/"
    r"|(^|/)(\.coverage[^/]*|\.DS_Store|\.eslintcache|(coverage|junit|report)[^/]*\.(xml|json|html|out))$"
    r"|\.(py[co]|log|tmp|bak|orig|sw[op]|tsbuildinfo|o|obj|a|d|gcda|gcno|json\.lock)$"
)
# What installing or compiling the project leaves behind, and no test command would make again.
_INSTALLED = re.compile(r"\.egg-info/|(^|/)_version\.py$|\.(so|pyd|dylib|dll|node|lock)$|-lock\.\w+$")


@dataclass
class IgnoredFiles:
    needed: list[str] = field(default_factory=list)
    fresh: list[str] = field(default_factory=list)  # written since `start`, and able to sway a test
    cmake_folders: list[str] = field(default_factory=list)  # tied to their place, so they must be made anew
    meson_folders: list[str] = field(default_factory=list)  # likewise
    caches: list[str] = field(default_factory=list)
    products: list[str] = field(default_factory=list)  # where a build of the project may have written

    def caches_named_in(self, sources: Collection[str]) -> list[str]:
        """Code can be made to lean on a file that only looks like a tool's leftover."""
        names = {
            path: bare_name(path) if path.endswith((".pyc", ".pyo")) else posixpath.basename(path.rstrip("/"))
            for path in self.caches
        }
        named = {name for name in set(names.values()) if any(name in source for source in sources)}
        return [path for path, name in names.items() if name in named]


def bare_name(path: str) -> str:
    return posixpath.basename(path.rstrip("/")).lstrip(".").partition(".")[0]


def survey(root: Path, ignored: list[str], since_ms: int) -> IgnoredFiles:
    """`ignored` holds paths from the root; folders end in a slash."""
    found = IgnoredFiles()
    for path in dict.fromkeys(ignored):
        place = root / path
        if not _is_cargo_output(place) and (configured := configured_in(place)):
            for folder in configured:
                name = folder.relative_to(root).as_posix()
                (found.cmake_folders if (folder / CMAKE_MARK).is_file() else found.products).append(name)
                found.meson_folders += [name] if (folder / MESON_MARK).is_dir() else []
        elif (
            _DEPENDENCIES.search(path) or (place / "pyvenv.cfg").is_file() or (place / "conda-meta").is_dir()
        ):
            found.needed.append(path)
        elif _CACHE.search(path):
            found.caches.append(path)
            found.products += [path] if path.endswith(OBJECT_SUFFIXES) else []
        elif not _is_cargo_output(place):
            _sort_files(root, path, since_ms, found)
    return found


def _sort_files(root: Path, path: str, since_ms: int, found: IgnoredFiles) -> None:
    files = list(islice(_files_in(root, path), _MAX_FILES_IN_A_FOLDER))
    if len(files) == _MAX_FILES_IN_A_FOLDER:
        (found.products if is_build_output(path) else found.needed).append(path)
        return
    found.products.append(path)
    written = {file for file in files if not _INSTALLED.search(file) and changed_ms(root / file) > since_ms}
    found.fresh += sorted(file for file in written if _could_sway_a_test(root, file))
    # A build writes through a linked folder into the person's own, so such files are copied one by one.
    is_built_into = written or is_build_output(path) or path.endswith(_AUTOMAKE_FOLDERS)
    found.needed += [file for file in files if file not in written] if is_built_into else [path]


def _files_in(root: Path, path: str) -> Iterator[str]:
    if not path.endswith("/"):
        yield path
    for folder, subfolders, names in os.walk(root / path):
        prefix = Path(folder).relative_to(root).as_posix()
        subfolders[:] = [name for name in subfolders if not _CACHE.search(f"{name}/")]
        yield from (f"{prefix}/{name}" for name in names if not _CACHE.search(name))


def changed_ms(path: Path) -> int:
    """The inode's time too, which copying and `touch` cannot set back."""
    try:
        facts = path.lstat()
    except OSError:
        return 0
    return max(facts.st_mtime_ns, facts.st_ctime_ns) // 1_000_000


def _could_sway_a_test(root: Path, file: str) -> bool:
    if is_prose(file) or is_host_settings(file):
        return False
    if not (root / file).is_file():  # a link to a folder; or a socket or a pipe, which must not be opened
        return (root / file).is_dir()
    return not is_compiled(root / file)


def is_compiled(file: Path) -> bool:
    try:
        with file.open("rb") as content:
            return content.read(4).startswith(_PROGRAM_MARKS)
    except OSError:
        return False


def _is_cargo_output(place: Path) -> bool:
    """Cargo goes by modification times, so two trees must never share its output."""
    return place.name == "target" and place.with_name("Cargo.toml").exists()
