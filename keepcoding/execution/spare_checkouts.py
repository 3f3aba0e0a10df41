"""Keep the tracked files of a large checkout for the next one, so that Git writes only those that differ.

A spare is moved into place and out again with one rename. So no two commands share one, each checkout has a new
path, and a killed command never leaves one half made.
"""

import hashlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.git.repository import SUBMODULE_MODE, Entry, Repository

MIN_FILES = 300  # A smaller tree is checked out as quickly as a spare is checked.
_PREFIX = "keep-coding-spare-"
_SLOTS = 2  # The gates have at most this many checkouts at a time.
_KEPT_SECONDS = 24 * 3600


class Spare:
    """The files of a `checkout` of `repo`, which lies in the private folder `scratch`."""

    def __init__(
        self, repo: Repository, entries: Mapping[str, Entry], checkout: Repository, scratch: Path
    ) -> None:
        self.born = time.time()  # No tracked file is older than this.
        self._entries = entries
        self._root, self._index = checkout.root, checkout.git_dir / "index"
        self._folder = scratch / "spare"
        self._owner, self._folder_mode = scratch.stat().st_uid, self._root.stat().st_mode
        # Cargo trusts the times of sources, and may keep its output outside the checkout.
        rules = [path for path in entries if path.endswith((".gitattributes", "Cargo.toml"))]
        rules = [path for path in rules if not path.startswith(OWN_FOLDER)]  # The first checkpoint adds one.
        self._slots = []
        if len(entries) >= MIN_FILES and not any(path.endswith("Cargo.toml") for path in rules):
            key = _key(repo, [entries[path] for path in rules], rules)
            # The store of a read-only repository is deleted when its command ends, and its spares go with it.
            is_read_only = repo.common_dir != Path(repo.location.common_dir)
            parent = repo.common_dir if is_read_only else Path(tempfile.gettempdir())
            self._slots = [parent / f"{_PREFIX}{key}-{slot}" for slot in range(_SLOTS)]

    def take(self) -> None:
        """Fill the empty checkout with a spare's files and their index, if there is one."""
        files = self._folder / "files"
        for slot in self._slots:
            try:
                if not self._is_ours(slot):
                    continue
                slot.rename(self._folder)
                self.born = (self._folder / "born").stat().st_mtime
                _remove_all_but(files, self._entries, self._folder_mode)
                (self._folder / "index").rename(self._index)
            except OSError:  # Another command took it, or it is damaged.
                shutil.rmtree(self._folder, ignore_errors=True)
                continue
            (self._root / ".git").rename(files / ".git")
            self._root.rmdir()
            files.rename(self._root)
            return

    def remember_index(self) -> None:
        """Copy the index before any command can edit it. By its times, Git will find each file that was touched."""
        if self._slots:
            self._folder.mkdir(0o700, exist_ok=True)
            shutil.copy2(self._index, self._folder / "index")
            (self._folder / "born").touch()
            os.utime(self._folder / "born", (self.born, self.born))

    def give_back(self, private: Iterable[str]) -> None:
        """Keep the tracked files, except the `private` ones, which hold something of the user's."""
        with suppress(OSError):
            if slot := next((each for each in self._slots if not os.path.lexists(each)), None):
                kept = dict(self._entries)
                for path in private:
                    kept.pop(path, None)
                _remove_all_but(self._root, kept, self._folder_mode)
                self._root.rename(self._folder / "files")
                self._folder.rename(slot)
                self._remove_unused(slot.parent)

    def _remove_unused(self, temp_folder: Path) -> None:
        for spare in filter(self._is_ours, temp_folder.glob(f"{_PREFIX}*")):
            if time.time() - spare.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(spare.rename(self._folder))

    def _is_ours(self, slot: Path) -> bool:
        """Its name can be guessed, so another user may have made it."""
        facts = slot.lstat()
        return stat.S_ISDIR(facts.st_mode) and facts.st_uid == self._owner


def _key(repo: Repository, *attributes: object) -> str:
    """Return a name for all that decides which bytes Git writes for a blob."""
    settings = [each for each in repo.settings if each[0].startswith(("core.", "filter.", "lfs."))]
    config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    personal = os.path.expanduser(repo.config("core.attributesfile") or f"{config_home}/git/attributes")
    files = [repo.common_dir / "info" / "attributes", repo.root / personal]
    texts = [file.read_bytes() for file in files if os.path.isfile(file) and os.access(file, os.R_OK)]
    return hashlib.sha256(repr((repo.common_dir, settings, texts, attributes)).encode()).hexdigest()[:16]


def _remove_all_but(root: Path, entries: Mapping[str, Entry], usual_mode: int) -> None:
    """`git clean` would leave sockets, pipes, nested `.git` folders and changed permissions behind."""
    if root.lstat().st_mode != usual_mode:
        raise PermissionError(root)

    def clean(folder: str, prefix: str) -> bool:
        """Return whether the folder still holds a file."""
        holds_files = False
        for each in list(os.scandir(folder)):
            path = prefix + each.name
            if not each.is_dir(follow_symlinks=False):
                if path in entries and entries[path].mode != SUBMODULE_MODE:
                    holds_files = True
                else:
                    os.unlink(each.path)
            elif each.stat().st_mode == usual_mode and clean(each.path, f"{path}/"):
                holds_files = True
            else:
                shutil.rmtree(each.path)
        return holds_files

    clean(str(root), "")
