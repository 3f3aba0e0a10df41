"""Make symbolic links, with a substitute where the system refuses them, as Windows does for a plain account."""

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def make_link(path: Path, target: str | Path, original: Path | None = None) -> None:
    """Link `path` to `target`, or else make a junction or a copy. `original` stands in for a missing target."""
    real = Path(os.path.realpath(path.parent / target))
    source = real if real.exists() or original is None else original
    try:
        os.symlink(target, path, target_is_directory=source.is_dir())
    except FileExistsError:
        raise
    except OSError:
        if source.is_file():
            shutil.copy2(source, path)
        elif source.is_dir() and not _make_junction(path, source):
            shutil.copytree(source, path, ignore=_linked_folders, ignore_dangling_symlinks=True)


def copy_folder(
    source: Path,
    target: Path,
    ignore: Callable[[str, list[str]], list[str]] = lambda folder, names: [],
    copy: Callable[[str, str], object] = shutil.copy2,
) -> None:
    """Copy a folder as `shutil.copytree` does with `symlinks=True`, but make the links with `make_link`."""
    links: list[Path] = []

    def skipped(folder: str, names: list[str]) -> list[str]:
        ignored = ignore(folder, names)
        found = [name for name in names if name not in ignored and os.path.islink(os.path.join(folder, name))]
        links.extend(Path(folder, name) for name in found)
        return [*ignored, *found]

    shutil.copytree(source, target, ignore=skipped, copy_function=copy)
    for link in links:
        make_link(target / link.relative_to(source), os.readlink(link), link)


def _make_junction(path: Path, folder: Path) -> bool:
    if sys.platform == "win32":
        import _winapi

        with suppress(OSError):
            _winapi.CreateJunction(str(folder), str(path))
    return path.exists()


def _linked_folders(folder: str, names: list[str]) -> list[str]:
    """A copy that followed these could go round in a circle."""
    return [name for name in names if Path(folder, name).is_symlink() and Path(folder, name).is_dir()]
