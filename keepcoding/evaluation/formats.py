"""Read an evaluation's files, and check the schema version that each carries."""

from pathlib import Path
from typing import TypeVar

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model
from keepcoding.system.documents.reader import parse_document, read_text

SCHEMA_VERSION = 1


class Versioned(Model):
    schema_version: int = SCHEMA_VERSION


_Document = TypeVar("_Document", bound=Versioned)


def read(model: type[_Document], path: Path, what: str) -> _Document:
    text = read_text(path, what)
    try:
        document = parse_document(text, what, path.suffix)
    except RefusedError as error:
        raise RefusedError(error.code, f"{path}: {error.message}", error.hint) from None
    if isinstance(document, dict):
        document.pop("$schema", None)
        version = document.get("schemaVersion", SCHEMA_VERSION)
        if version != SCHEMA_VERSION:
            raise RefusedError(
                "unsupported-version",
                f"{path} has schemaVersion {version!r}; this Keep Coding reads {SCHEMA_VERSION}.",
                "Upgrade Keep Coding if the file is newer, or else correct the number.",
            )
    return model.parse(document, what, f"Correct {path} and try again.")
