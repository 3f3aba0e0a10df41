"""Share a folder of packages that is too large to copy, so that an install in the other work tree cannot alter it."""

import os
import shutil
from pathlib import Path

from keepcoding.system.links import make_link

# With its own record present, npm would take the links for folders, and write through them.
_NOT_SHARED = (".cache", ".vite", ".vite-temp", ".package-lock.json")
# An install adds to these, so each work tree needs its own.
_GROUPS = (".bin", ".pnpm", ".bun", ".deno", ".store", "node_modules")


def link_packages(original: Path, folder: Path, source: Path, target: Path) -> None:
    """Fill `folder`, in the work tree `target`, with what it lacks of `original`, in the work tree `source`."""
    folder.mkdir(exist_ok=True)
    for entry in original.iterdir():
        link, real = folder / entry.name, entry.resolve()
        is_group = entry.name.startswith("@") or entry.name in _GROUPS
        if is_group and entry.is_dir() and not (entry.is_symlink() or link.is_symlink()):
            link_packages(entry, link, source, target)
        elif os.path.lexists(link) or entry.name in _NOT_SHARED:
            continue
        elif folder.name == ".bin" and entry.is_symlink():
            # The link stays relative, so it follows a package that is installed anew.
            make_link(link, os.readlink(entry), entry)
        elif real.is_relative_to(source) and "node_modules" not in real.relative_to(source).parts:
            make_link(link, target / real.relative_to(source), entry)  # a package of the workspace
        elif entry.is_file():
            shutil.copy2(entry, link)  # the package manager's own records, which it rewrites in place
        elif entry.name.startswith(".") and not entry.is_symlink():
            shutil.copytree(entry, link, symlinks=True)  # no package, but a tool's output, such as `.tmp`
        else:
            make_link(link, entry)
