"""Find installed files that were edited by hand. A clone installs its own, and so lacks the edit."""

import base64
import csv
import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from keepcoding.execution.ignored_files import changed_ms
from keepcoding.execution.virtual_environments import LAYER_FILE, is_virtual_environment, site_folders

_CODE = (".py", ".pth", ".js", ".cjs", ".mjs", ".ts", ".json")
_UNLISTED_BY_TOOLS = ("_virtualenv.py", "_virtualenv.pth", "easy-install.pth", LAYER_FILE)
_UNPACKING_MS = 5000  # how much later than its manifest a package's file may be written


def edited_dependencies(root: Path, folders: Iterable[str], since_ms: int) -> list[str]:
    """Return the files in these dependency folders that no installer wrote, but that changed after a time."""
    edited: list[Path] = []
    for folder in (root / path for path in folders):
        if is_virtual_environment(folder):
            edited += (file for site in site_folders(folder) for file in _edited_in_site(site, since_ms))
        elif folder.name == "node_modules":
            edited += _edited_in_node_modules(folder, since_ms)
    return sorted(file.relative_to(root).as_posix() for file in edited)


def _written_after(folder: Path, time_ms: int) -> Iterator[Path]:
    """This goes by the modification time: pnpm and uv change the other time whenever they link a file."""
    for parent, subfolders, names in os.walk(folder):
        # Hidden folders hold caches and generated code, except pnpm's, which holds the packages.
        subfolders[:] = [
            name for name in subfolders if name == ".pnpm" or not name.startswith((".", "__pycache__"))
        ]
        for name in names:
            if name.endswith(_CODE) and not name.startswith("."):
                path = os.path.join(parent, name)
                if os.lstat(path).st_mtime_ns // 1_000_000 > time_ms:
                    yield Path(path)


def _edited_in_site(site: Path, since_ms: int) -> Iterator[Path]:
    """Python's installers record the hash of each file."""
    written = [file for file in _written_after(site, since_ms) if file.suffix in (".py", ".pth")]
    if not written:
        return
    hashes = {
        row[0]: row[1]
        for record in site.glob("*.dist-info/RECORD")
        for row in csv.reader(record.read_text("utf-8", "replace").splitlines())
        if len(row) > 1
    }
    for file in written:
        algorithm, _, recorded = hashes.get(file.relative_to(site).as_posix(), "sha256=").partition("=")
        if algorithm in hashlib.algorithms_guaranteed and file.name not in _UNLISTED_BY_TOOLS:
            actual = base64.urlsafe_b64encode(hashlib.new(algorithm, file.read_bytes()).digest())
            if actual.decode().rstrip("=") != recorded:
                yield file


def _edited_in_node_modules(folder: Path, since_ms: int) -> Iterator[Path]:
    """Node's installers record no hashes, but they write a hidden file of their own when they finish."""
    records = [changed_ms(file) for file in folder.glob(".*") if file.is_file()]
    for file in _written_after(folder, since_ms):
        name, package = _package_of(file)
        if any(folder.parent.glob(f"patches/{name.replace('/', '+')}+*.patch")):
            continue  # patch-package repeats this edit in every clone
        installed_ms = changed_ms(package / "package.json")
        finished_ms = max(records, default=installed_ms + _UNPACKING_MS)
        if installed_ms <= since_ms or file.lstat().st_mtime_ns // 1_000_000 > finished_ms:
            yield file


def _package_of(file: Path) -> tuple[str, Path]:
    """Return the name and the folder of the innermost package that holds a file."""
    packages = next(folder for folder in file.parents if folder.name == "node_modules")
    parts = file.relative_to(packages).parts
    name = "/".join(parts[: 2 if parts[0].startswith("@") else 1])
    return name, packages / name
