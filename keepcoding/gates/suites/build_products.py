"""A build tool trusts the time of what it finds, so a stale or forged program would pass for the code's."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from keepcoding.ecosystems.paths import family_of
from keepcoding.execution.ignored_files import (
    OBJECT_SUFFIXES,
    IgnoredFiles,
    bare_name,
    changed_ms,
    is_compiled,
)

_LONG_AGO_NS = 86_400 * 10**9  # not 0, which make and ninja take for a file that is missing


class BuildProducts:
    """The ignored programs that were written since `start`, and the objects of the changed sources.

    Making those again costs a link and about as much compiling as the change itself did.
    """

    def __init__(self, root: Path, ignored: IgnoredFiles, changed: Collection[str], since_ms: int) -> None:
        stems = {bare_name(path) for path in changed if family_of(path) == "c"}

        def is_doubtful(file: Path) -> bool:
            if file.suffix in OBJECT_SUFFIXES:
                return bare_name(file.name) in stems
            return os.access(file, os.X_OK) and changed_ms(file) > since_ms and is_compiled(file)

        files = _plain_files(root, [*ignored.products, *ignored.cmake_folders])
        self._found = {file: facts for file, facts in files if is_doubtful(file)}

    @contextmanager
    def outdated(self) -> Iterator[None]:
        """Meanwhile they look older than any source. What no build made again then gets its time back."""
        for file, facts in self._found.items():
            _change_time(file, facts.st_mtime_ns, _LONG_AGO_NS)
        try:
            yield
        finally:
            for file, facts in self._found.items():
                _change_time(file, _LONG_AGO_NS, facts.st_mtime_ns)


def _change_time(file: Path, expected_ns: int, new_ns: int) -> None:
    with suppress(OSError):
        facts = file.lstat()
        if facts.st_mtime_ns == expected_ns:
            os.utime(file, ns=(facts.st_atime_ns, new_ns))


def _plain_files(root: Path, paths: Iterable[str]) -> Iterator[tuple[Path, os.stat_result]]:
    for place in (root / path for path in paths):
        inside = (Path(folder, name) for folder, _, names in os.walk(place) for name in names)
        for file in (place, *inside):
            with suppress(OSError):
                if stat.S_ISREG((facts := file.lstat()).st_mode):
                    yield file, facts
