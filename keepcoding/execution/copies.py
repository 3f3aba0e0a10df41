"""Copy ignored files into another work tree, so that a command there cannot change the user's own."""

import math
import os
import shutil
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

from keepcoding.domain.paths import is_cache
from keepcoding.ecosystems.c.build_folders import configured_in
from keepcoding.ecosystems.javascript.plug_and_play import MAP_FILES, moved_map
from keepcoding.execution.ignored_files import holds_dependencies
from keepcoding.execution.node_packages import link_packages
from keepcoding.execution.virtual_environments import is_virtual_environment, layer_environment
from keepcoding.system.files import LEFTOVER_SUFFIX
from keepcoding.system.links import make_link

MAX_DATA_BYTES = 500_000_000  # for one work tree; copy-on-write files do not count
MAX_DATA_FILES = 20_000  # for one folder
MAX_PACKAGE_BYTES = 200_000_000
MAX_PACKAGE_FILES = 10_000

_FICLONE = 0x40049409


class Copier:
    """Copies from the work tree `source` to the work tree `target`, except the files in `without`.

    No data file is dated `latest` or later, since a build tool would then take it for newer than its sources.
    """

    def __init__(
        self, source: Path, target: Path, without: Collection[str] = (), latest: float = math.inf
    ) -> None:
        self._latest = latest - 1
        self.left_out: list[str] = []  # paths that are too large, or cannot be read
        self._source, self._target = source, target
        self._without = {source / path for path in without}
        self._bytes_left = MAX_DATA_BYTES
        self._data_files: list[tuple[int, Path, Path]] = []
        self._followed: set[Path] = set()

    def copy(self, paths: Iterable[str]) -> None:
        for path in paths:
            original, copy = self._source / path, self._target / path
            # A cache would carry results over, and a configured build folder would build the user's sources.
            if not (is_cache(path) or configured_in(original)):
                copy.parent.mkdir(parents=True, exist_ok=True)
                self._add(original, copy)
        # The smallest go first, so that one huge file does not crowd out the rest.
        for size, original, copy in sorted(self._data_files):
            self._copy_data(size, original, copy)
        self._data_files.clear()

    def _add(self, original: Path, copy: Path, *, is_counted: bool = False) -> None:
        if original in self._without or (os.path.lexists(copy) and not _is_folder(copy)):
            return
        try:
            if is_virtual_environment(original):
                layer_environment(original.resolve(), copy, self._without)
            elif original.is_dir() and holds_dependencies(original):
                self._copy_packages(original, copy)
            elif original.is_symlink():
                self._add_link(original, copy)
            elif original.is_dir():
                self._add_folder(original, copy, is_counted)
            elif original.is_file():
                self._data_files.append((original.stat().st_size, original, copy))
        except (PermissionError, FileNotFoundError):
            self._leave_out(copy)

    def _add_folder(self, original: Path, copy: Path, is_counted: bool) -> None:
        if (original / ".git").is_file():  # another worktree, whose copy would share its index
            return
        if not (is_counted or _fits(original, MAX_DATA_FILES, sys.maxsize)):
            self._leave_out(copy)
            return
        copy.mkdir(original.stat().st_mode | 0o700, exist_ok=True)
        for name in os.listdir(original):
            if name != "__pycache__":
                self._add(original / name, copy / name, is_counted=True)

    def _add_link(self, link: Path, copy: Path) -> None:
        """A write would follow a link to the user's data, so the copy holds that data instead."""
        real = Path(os.path.realpath(link))
        if real.is_relative_to(self._source):
            make_link(copy, os.path.relpath(self._target / real.relative_to(self._source), copy.parent), link)
        elif real.is_file() and os.access(real, os.X_OK):
            make_link(copy, real)  # a program finds its libraries from its own place
        elif real in self._followed or self._source.is_relative_to(real):
            self._leave_out(copy)
        elif real.exists():
            self._followed.add(real)
            self._add(real, copy)
            self._followed.remove(real)

    def _copy_packages(self, original: Path, copy: Path) -> None:
        is_edited = any(path.is_relative_to(original) for path in self._without)
        if not (is_edited or _fits(original, MAX_PACKAGE_FILES, MAX_PACKAGE_BYTES)):
            link_packages(original, copy, self._source, self._target)
            return
        copy.mkdir(exist_ok=True)
        links = []
        for folder, subfolders, names in os.walk(original):
            place = copy / os.path.relpath(folder, original)
            for name in (*subfolders, *names):
                entry = Path(folder, name)
                if entry.is_symlink():
                    links.append((place / name, entry))
                elif entry.is_dir():
                    (place / name).mkdir(exist_ok=True)
                elif entry.is_file() and entry not in self._without:
                    shutil.copy2(entry, place / name)
        for path, link in links:  # last, because a junction needs its target
            make_link(path, self._moved_link(link), link)

    def _moved_link(self, link: Path) -> Path:
        """Return where the copy of a package's link points. A workspace package is the target tree's own."""
        reached = Path(os.path.normpath(link.parent / os.readlink(link)))
        return (
            self._target / reached.relative_to(self._source)
            if reached.is_relative_to(self._source)
            else reached
        )

    def _copy_data(self, size: int, original: Path, copy: Path) -> None:
        # After a crash, half a copy would pass for unsaved work.
        draft = copy.with_name(f".copy{LEFTOVER_SUFFIX}")
        try:
            if copy.name in MAP_FILES:
                moved = moved_map(
                    os.fsdecode(original.read_bytes()), original.parent, copy.parent, self._source
                )
                draft.write_bytes(os.fsencode(moved))
            elif copy.name.startswith((".env", ".pdm-python")) and size <= self._bytes_left:
                text = original.read_bytes()
                draft.write_bytes(text.replace(bytes(self._source) + b"/", bytes(self._target) + b"/"))
            elif not _clone(original, draft):
                if size > self._bytes_left:
                    self._leave_out(copy)
                    return
                shutil.copyfile(original, draft)
                self._bytes_left -= size
            shutil.copystat(original, draft)
            if draft.stat().st_mtime > self._latest:
                os.utime(draft, (self._latest, self._latest))
            draft.replace(copy)
        except (PermissionError, FileNotFoundError):
            self._leave_out(copy)
        finally:
            draft.unlink(missing_ok=True)

    def _leave_out(self, copy: Path) -> None:
        self.left_out.append(copy.relative_to(self._target).as_posix())


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _fits(folder: Path, max_files: int, max_bytes: int) -> bool:
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name != "site-packages"]
        max_files -= len(names)
        max_bytes -= sum(os.lstat(os.path.join(parent, name)).st_size for name in names)
        if max_files < 0 or max_bytes < 0:
            return False
    return True


def _clone(original: Path, copy: Path) -> bool:
    """Make a copy-on-write copy, and return whether the file system could."""
    if sys.platform == "darwin":
        import ctypes

        return bool(ctypes.CDLL(None).clonefile(bytes(original), bytes(copy), 0) == 0)
    if sys.platform != "linux":
        return False
    import fcntl

    with original.open("rb") as source, copy.open("wb") as target:
        try:
            fcntl.ioctl(target, _FICLONE, source.fileno())
        except OSError:
            return False
    return True
