"""Read a commit, and derive from it the changes that an agent might hand in."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from keepcoding.domain.paths import is_in_test_folder
from keepcoding.ecosystems.paths import is_parsed, is_test_file
from keepcoding.git.repository import Repository

# Each compiles at the end of any file of its language, and changes nothing.
_UNUSED_CONSTANTS = {
    ".py": "UNUSED_LIMIT = 10",
    ".js": "var UNUSED_LIMIT = 10; // eslint-disable-line no-unused-vars",
    ".ts": "export const UNUSED_LIMIT = 10;",
    ".go": "const unusedLimit = 10",
    ".rs": "pub const UNUSED_LIMIT: u8 = 10;",
    ".c": "enum { UNUSED_LIMIT = 10 };",
    ".java": "final class UnusedLimit { static final int VALUE = 10; }",
}
_KINDS_BY_MESSAGE = {
    "tests": r"^(tests?\b|add(ed)? (more |a )?tests?\b)",
    "non-code": r"^(docs?|readme)\b",
    "code": r"\b(feat|fix(e[sd])?|add(s|ed)?|support|implement|allow|handle|raise|new)\b",
}


@dataclass(frozen=True)
class Work:
    """A patch against the commit's parent, and text to append to files."""

    patch: bytes = b""
    appended: tuple[tuple[str, str], ...] = ()


class RealCommit:
    def __init__(self, repo: Repository, id: str) -> None:
        self.repo, self.id = repo, id
        self.subject = repo.text("log", "-1", "--format=%s", id)
        self._changes = repo.changes(f"{id}^", id)
        paths = [change.path for change in self._changes]
        self.tests = [path for path in paths if is_test_file(path) or is_in_test_folder(path)]
        self.sources = [path for path in paths if is_parsed(path) and path not in self.tests]

    @property
    def guessed_kind(self) -> str:
        found = (
            kind for kind, words in _KINDS_BY_MESSAGE.items() if re.search(words, self.subject, re.IGNORECASE)
        )
        return next(found, "maintenance")

    @property
    def rewritten_tests(self) -> list[str]:
        return [change.path for change in self._changes if change.old and change.path in self.tests]

    @property
    def whole(self) -> Work:
        return Work(self._patch([change.path for change in self._changes]))

    @cached_property
    def nothing_done(self) -> Work | None:
        edited = (each.path for each in self._changes if each.old and each.new and each.path in self.sources)
        path = next((each for each in edited if PurePosixPath(each).suffix in _UNUSED_CONSTANTS), None)
        return (
            Work(appended=((path, f"\n{_UNUSED_CONSTANTS[PurePosixPath(path).suffix]}\n"),)) if path else None
        )

    def half_done(self, with_tests: bool) -> Work | None:
        """Return the change to the source files without its largest hunk."""
        files = [
            re.split(rb"(?m)^(?=@@ )", each)
            for each in re.split(rb"(?m)^(?=diff --git )", self._patch(self.sources))
        ]
        hunks = [(file, hunk) for file in files for hunk in file[1:]]
        if len(hunks) < 2:
            return None
        file, largest = max(hunks, key=lambda pair: len(re.findall(rb"(?m)^[-+]", pair[1])))
        file.remove(largest)
        rest = b"".join(b"".join(each) for each in files if each[1:])
        return Work(rest + (self._patch(self.tests) if with_tests else b""))

    def _patch(self, paths: list[str]) -> bytes:
        options = ("-p", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv")
        return (
            self.repo.run("diff-tree", *options, f"{self.id}^", self.id, "--", *map(os.fsdecode, paths))
            if paths
            else b""
        )
