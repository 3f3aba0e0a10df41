"""Yarn's Plug'n'Play has no node_modules. A generated map says where each package lies, relative to the map."""

import os
import re
from pathlib import Path

MAP_FILES = (".pnp.cjs", ".pnp.data.json")
# In a virtual location, the number counts the steps up from the folder that holds `__virtual__`.
_LOCATION = re.compile(r'(?<="packageLocation": ")(?:([^"]*?)(__virtual__/[^/"]+)/(\d{1,3})/)?([^"]*)')


def moved_map(text: str, old: Path, new: Path, work_tree: Path) -> str:
    """Rewrite the map of the folder `old` for `new`, so that it still finds the packages outside the work tree."""

    def moved(location: re.Match[str]) -> str:
        base, virtual, steps, rest = location.groups("")
        real = Path(os.path.normpath(old / base / ("../" * int(steps or 0)) / rest))
        if real.is_relative_to(work_tree):
            return location[0]
        path = Path(os.path.relpath(real, new / base)).as_posix()
        below = re.sub(r"^(\.\./)+", "", path)
        return f"{base}{virtual}/{(len(path) - len(below)) // 3}/{below}/" if virtual else f"{path}/"

    return _LOCATION.sub(moved, text)
