"""Tell the report files that a run wrote from those that were there before, without touching either."""

import glob
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


class ReportFiles:
    """Create this before the run. It compares the files with themselves, so no clock has to be right."""

    def __init__(self, root: Path, patterns: Sequence[str]) -> None:
        self._root = root
        self._patterns = patterns
        self.before = self._stamps()

    def written(self) -> list[Path]:
        return sorted(path for path, stamp in self._stamps().items() if self.before.get(path) != stamp)

    def _stamps(self) -> dict[Path, tuple[int, ...]]:
        stamps: dict[Path, tuple[int, ...]] = {}
        for pattern in self._patterns:
            for name in glob.iglob(pattern, root_dir=self._root, recursive=True):
                with suppress(OSError):
                    if not (path := self._root / name).is_dir():
                        info = path.lstat()
                        stamps[path] = (info.st_ino, info.st_mtime_ns, info.st_size)
        return stamps
