"""Install into the hosts' files. Every change is planned before any is written, so one bad file changes nothing."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from keepcoding.domain.errors import OperationalError, RefusedError
from keepcoding.domain.text import decode
from keepcoding.git.repository import Repository
from keepcoding.integrations.editing import edited, unusable
from keepcoding.integrations.hosts import HOSTS, Host, Placement, Setup, placements_of, resolve
from keepcoding.integrations.ledger import InstallLedger, Original
from keepcoding.integrations.parts import Part, WholeFile
from keepcoding.system.documents.reader import MAX_BYTES
from keepcoding.system.files import write_atomically

Action = Literal["create", "update", "delete", "unchanged", "kept"]


@dataclass
class FileChange:
    name: str
    parts: list[Part]
    before: bytes | None
    after: bytes | None
    original: bytes | None = None  # what an uninstall will leave

    @property
    def action(self) -> Action:
        if self.before != self.after:
            return "create" if self.before is None else "delete" if self.after is None else "update"
        part = self.parts[0]
        is_edited = isinstance(part, WholeFile) and decode(self.before or b"") != part.content
        return "kept" if is_edited else "unchanged"


class Installer:
    def __init__(self, root: Path, ledger_path: Path | None = None) -> None:
        """Without a ledger, uninstalling still works, but cannot promise the original bytes."""
        self._root = root
        self._ledger_path = ledger_path
        self._ledger = InstallLedger.load(ledger_path) if ledger_path else InstallLedger()

    @classmethod
    def of(cls, repo: Repository) -> "Installer":
        work_tree = hashlib.sha256(os.fsencode(os.path.relpath(repo.git_dir, repo.common_dir))).hexdigest()
        return cls(repo.root, repo.state_dir / "installs" / f"{work_tree[:12]}.json")

    def installed(self) -> list[Host]:
        return [host for host in HOSTS.values() if self.is_installed(host.placements(Setup()))]

    def is_installed(self, placements: list[Placement]) -> bool:
        with suppress(RefusedError):
            return self.is_present(placements[0])
        return False

    def is_present(self, placement: Placement) -> bool:
        name = self.name_of(placement)
        data = self._read(name)
        return data is not None and edited(name, data, [placement.part.remove]) != data

    def name_of(self, placement: Placement) -> str:
        existing = (path for path in placement.paths if resolve(self._root, path).exists())
        return next(existing, placement.paths[0])

    def plan_install(self, placements: list[Placement]) -> list[FileChange]:
        changes = []
        changed_before = {*self._ledger.files, *self._parts_by_file(placements_of(self.installed(), Setup()))}
        for name, parts in self._parts_by_file(placements).items():
            before = self._read(name)
            original = self._without(name, before, parts) if name in changed_before else before
            start = original if isinstance(parts[0], WholeFile) else before  # an older skill is replaced
            after = edited(name, start, [part.add for part in parts])
            changes.append(FileChange(name, parts, before, after, original))
        return changes

    def plan_uninstall(self, placements: list[Placement], still_needed: list[Placement]) -> list[FileChange]:
        changes = []
        unneeded = [each for each in placements if each not in still_needed]
        for name, parts in self._parts_by_file(unneeded).items():
            # If this repository did not change a file in the home folder, another repository did.
            is_foreign = name.startswith("~/") and name not in self._ledger.files
            if not is_foreign and (before := self._read(name)) is not None:
                after = self._without(name, before, parts)
                changes.append(FileChange(name, parts, before, after, after))
        return changes

    def install(self, changes: list[FileChange]) -> None:
        pending = [change for change in changes if change.after != change.before]
        self._check_writable(pending)
        for change in changes:
            self._ledger.files[change.name] = Original.of(change.original, change.after or b"")
            folders = [folder.as_posix() for folder in Path(change.name).parents if folder.name != "~"]
            made = [folder for folder in folders if not resolve(self._root, folder).exists()]
            self._ledger.folders = sorted({*self._ledger.folders, *made})
        self._save_ledger()  # first, so that every write is on record
        for change in pending:
            write_atomically(self._target(change.name), change.after or b"")

    def uninstall(self, changes: list[FileChange]) -> None:
        pending = [change for change in changes if change.after != change.before]
        self._check_writable(pending)
        folders = set(self._ledger.folders)
        for change in pending:
            if change.after is None:
                self._target(change.name).unlink()
                if change.name not in self._ledger.files:  # a clone, where Git made the folders
                    folders.update(folder.as_posix() for folder in Path(change.name).parents[:-1])
            else:
                write_atomically(self._target(change.name), change.after)
        for change in changes:
            self._ledger.files.pop(change.name, None)
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                resolve(self._root, folder).rmdir()
        self._ledger.folders = [name for name in self._ledger.folders if resolve(self._root, name).exists()]
        self._save_ledger()

    def _save_ledger(self) -> None:
        if self._ledger_path:
            self._ledger.save(self._ledger_path)

    def _parts_by_file(self, placements: list[Placement]) -> dict[str, list[Part]]:
        by_file: dict[str, list[Part]] = {}
        for placement in placements:
            parts = by_file.setdefault(self.name_of(placement), [])
            if placement.part not in parts:
                parts.append(placement.part)
        return by_file

    def _without(self, name: str, data: bytes | None, parts: list[Part]) -> bytes | None:
        """Return the file without our parts, keeping the user's edits since the install. None means no file."""
        original = self._ledger.files.get(name)
        if original and original.is_untouched(data):
            return original.data
        if data is None:
            return None
        rest = edited(name, data, [part.remove for part in parts])
        was_absent = original is None or original.content is None
        is_empty = "".join(decode(rest).split()) in ("", "{}")
        return None if was_absent and is_empty and rest != data else rest

    def _target(self, name: str) -> Path:
        """Resolve symbolic links, so that writing a linked file keeps the link."""
        return Path(os.path.realpath(resolve(self._root, name)))

    def _read(self, name: str) -> bytes | None:
        path = self._target(name)
        try:
            if not os.path.lexists(path):
                return None
            if not path.is_file():
                raise unusable(name, "it is not a file")
            if not path.is_relative_to(self._root) and path.suffix != Path(name).suffix:
                raise unusable(name, f"it is a link to another kind of file, {path}")
            if path.stat().st_size > MAX_BYTES:
                raise unusable(name, f"it is larger than {MAX_BYTES:,} bytes")
            return path.read_bytes()
        except OSError as error:
            raise unusable(name, error.strerror or "it cannot be read") from None

    def _check_writable(self, changes: list[FileChange]) -> None:
        for change in changes:
            path = self._target(change.name)
            folder = next(folder for folder in path.parents if os.path.lexists(folder))
            if not folder.is_dir():
                raise unusable(change.name, f"{folder} is not a folder")
            if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
                message = f"{change.name} cannot be written from here. No file was changed."
                raise OperationalError("system-error", message, "Make it writable, then try again.")
