"""Plan changes to a repository's files, so that they can be shown before any is made."""

from collections.abc import Callable
from dataclasses import dataclass, field

from keepcoding.claims.storage import read_regular, without_links
from keepcoding.system.files import write_atomically


@dataclass(frozen=True)
class PlannedChange:
    action: str  # CREATE, SKIP, REFRESH, APPEND, MOVE or REMOVE
    path: str
    reason: str
    perform: Callable[[], object] | None = None


@dataclass
class ChangePlan:
    """Paths are relative to the root. Every refusal is raised while planning, so nothing is left half done."""

    root: str
    planned: list[PlannedChange] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _contents: dict[str, bytes] = field(default_factory=dict)

    def read(self, path: str) -> bytes | None:
        """Return the file as it will be after the changes planned so far."""
        return (
            self._contents[path] if path in self._contents else read_regular(without_links(self.root, path))
        )

    def add(self, action: str, path: str, reason: str, perform: Callable[[], object] | None = None) -> None:
        self.planned.append(PlannedChange(action, path, reason, perform))

    def write(self, action: str, path: str, reason: str, data: bytes) -> None:
        location = without_links(self.root, path)
        self._contents[path] = data
        self.add(action, path, reason, lambda: write_atomically(location, data))

    def create(self, path: str, data: bytes, refresh: bool = False) -> None:
        present = self.read(path)
        if present is None:
            self.write("CREATE", path, "missing", data)
        elif refresh and present != data:
            self.write("REFRESH", path, "replaced with this version's", data)
        elif path not in self._contents:
            self.add("SKIP", path, "exists")

    def perform(self) -> None:
        for change in self.planned:
            if change.perform:
                change.perform()
