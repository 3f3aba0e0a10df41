"""The learned record: which test files executed which functions, on which content."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from keepcoding.git.repository import Repository
from keepcoding.system.files import write_atomically

VERSION = 1
_Masks = dict[str, dict[str, str]]


class UnusableRecordError(Exception):
    """The message completes the sentence "The learned record ..."."""


@dataclass(frozen=True)
class LearnedRecord:
    """Sets of tests are bit masks over `tests`, in hexadecimal, which keeps a large record quick to read."""

    blob_ids: dict[str, str]  # every file, as it was when the suite ran
    tests: list[str]  # only those that ran in full while they were traced
    executed: _Masks  # path -> function -> tests
    behind_cache: _Masks  # the same, for tests that may have got the result from a cache
    on_import: dict[str, list[str]]  # path -> functions that ran while a module was being imported

    def named(self, mask: str) -> list[str]:
        bits = int(mask or "0", 16)
        return [test for position, test in enumerate(self.tests) if bits >> position & 1]

    def with_tests_of(self, older: "LearnedRecord", current: Collection[str]) -> "LearnedRecord":
        """Add those tests of an older record that are still `current`, unless this record has them."""
        wanted = set(current).difference(self.tests)
        dropped = [position for position, test in enumerate(older.tests) if test not in wanted]

        @cache
        def moved(mask: str) -> int:
            bits = int(mask, 16)
            for position in reversed(dropped):
                bits = (bits >> position + 1 << position) | (bits & (1 << position) - 1)
            return bits << len(self.tests)

        def merged(new: _Masks, old: _Masks) -> _Masks:
            masks = {path: dict(functions) for path, functions in new.items()}
            for path in old.keys() & self.blob_ids.keys():
                for name, mask in old[path].items():
                    if bits := moved(mask):
                        own = masks.setdefault(path, {})
                        own[name] = f"{int(own.get(name, '0'), 16) | bits:x}"
            return masks

        if not wanted:
            return self
        imported = (self.on_import.keys() | older.on_import.keys()) & self.blob_ids.keys()
        return LearnedRecord(
            self.blob_ids,
            [*self.tests, *(test for test in older.tests if test in wanted)],
            merged(self.executed, older.executed),
            merged(self.behind_cache, older.behind_cache),
            {
                path: sorted({*self.on_import.get(path, ()), *older.on_import.get(path, ())})
                for path in imported
            },
        )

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


def exists(repo: Repository) -> bool:
    return _path(repo).exists()


def _path(repo: Repository) -> Path:
    return repo.state_dir / "learned.json"
