"""Record each file's content before an install, so that `uninstall` can restore it exactly."""

import base64
import hashlib
from pathlib import Path

from pydantic import Field, ValidationError

from keepcoding.domain.errors import PrerequisiteError
from keepcoding.domain.model import Model
from keepcoding.system.files import make_private_folder, remove_if_present, write_atomically

_VERSION = 1


class Original(Model):
    content: str | None  # base64; None where there was no file
    written: str  # the hash of the content that we wrote

    @classmethod
    def of(cls, before: bytes | None, after: bytes) -> "Original":
        content = None if before is None else base64.b64encode(before).decode()
        return cls(content=content, written=hashlib.sha256(after).hexdigest())

    @property
    def data(self) -> bytes | None:
        return None if self.content is None else base64.b64decode(self.content)

    def is_untouched(self, data: bytes | None) -> bool:
        return data is not None and hashlib.sha256(data).hexdigest() == self.written


class _Versioned(Model, extra="ignore"):
    version: int = _VERSION


class InstallLedger(_Versioned):
    """Paths are from the root, or from `~`."""

    files: dict[str, Original] = Field(default_factory=dict)
    folders: list[str] = Field(default_factory=list)  # the folders that the install created

    @classmethod
    def load(cls, path: Path) -> "InstallLedger":
        """Read the ledger. A missing or damaged one counts as empty, because uninstalling also works without it."""
        try:
            data = path.read_bytes()
            if _Versioned.model_validate_json(data).version > _VERSION:
                raise PrerequisiteError(
                    "newer-format", f"{path} was written by a newer Keep Coding.", "Upgrade Keep Coding."
                )
            return cls.model_validate_json(data)
        except (FileNotFoundError, ValidationError):
            return cls()

    def save(self, path: Path) -> None:
        if self.files or self.folders:
            make_private_folder(path.parent)
            write_atomically(path, self.model_dump_json().encode(), mode=0o600)  # settings may hold keys
        else:
            remove_if_present(path)
