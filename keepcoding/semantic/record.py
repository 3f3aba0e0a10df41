"""The learned record: which test files executed which functions, on which content."""

import json
from dataclasses import dataclass
from pathlib import Path

from keepcoding.git.repository import Repository
from keepcoding.system.files import write_atomically

VERSION = 1


class UnusableRecordError(Exception):
    """The message completes the sentence "The learned record ..."."""


@dataclass(frozen=True)
class LearnedRecord:
    """Sets of tests are bit masks over `tests`, in hexadecimal, which keeps a large record quick to read."""

    blob_ids: dict[str, str]  # every file, as it was when the suite ran
    tests: list[str]  # only those that ran in full while they were traced
    executed: dict[str, dict[str, str]]  # path -> function -> tests
    behind_cache: dict[str, dict[str, str]]  # the same, for tests that may have got the result from a cache
    on_import: dict[str, list[str]]  # path -> functions that ran while a module was being imported

    def named(self, mask: str) -> list[str]:
        bits = int(mask or "0", 16)
        return [test for position, test in enumerate(self.tests) if bits >> position & 1]

    def save(self, repo: Repository) -> None:
        write_atomically(_path(repo), json.dumps({"version": VERSION, **vars(self)}).encode())


def load(repo: Repository) -> LearnedRecord | None:
    try:
        stored = json.loads(_path(repo).read_bytes())
        if stored.pop("version") > VERSION:
            raise UnusableRecordError("was written by a newer Keep Coding")
        return LearnedRecord(**stored)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise UnusableRecordError("is damaged") from None


def _path(repo: Repository) -> Path:
    return repo.state_dir / "learned.json"
