"""Build folders that record where their sources are. In another work tree they would build the wrong code."""

import re
from pathlib import Path

CMAKE_MARK = "CMakeCache.txt"
_MARKS = (CMAKE_MARK, "meson-private", "config.status", ".rustc_info.json")
_HOLDS_BUILDS = re.compile(r"[._]?(cmake-)?builds?|out")


def configured_in(folder: Path) -> list[Path]:
    """The folder itself, or those that presets make inside it, such as `build/debug` or `out/build/x64`."""
    if not folder.is_dir():
        return []
    depths = ("", "*/", "*/*/") if _HOLDS_BUILDS.fullmatch(folder.name) else ("",)
    for depth in depths:
        if found := {path.parent for mark in _MARKS for path in folder.glob(depth + mark)}:
            return sorted(found)
    return []
