"""Store the hooks' state for one conversation. Saving it never raises the project's sequence."""

from keepcoding.hooks.projects import BoundProject
from keepcoding.system.clock import now_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_COLUMNS = (
    *("project_id", "owns", "seen_sequence", "pushed_marker", "stop_count"),
    *("transcript_path", "transcript_offset", "transcript_state"),
)
_NEW = (None, False, 0, None, 0, None, 0, None)
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM conversations WHERE id = ?"
_REPLACE = (
    f"REPLACE INTO conversations (id, updated_ms, {', '.join(_COLUMNS)}) VALUES (?, ?{', ?' * len(_COLUMNS)})"
)
_CHARGE = """
INSERT INTO usage (project_id, phase_id, source, tokens, wall_clock_ms, cost_usd)
VALUES (?, ?, 'transcript', ?, 0, 0)
ON CONFLICT (project_id, phase_id, source) DO UPDATE SET tokens = tokens + excluded.tokens
"""
_LATEST_OTHERS = """
SELECT id FROM conversations WHERE project_id = ? AND id != ? AND transcript_path NOT NULL
ORDER BY updated_ms DESC LIMIT 8
"""


class Conversation:
    project_id: str | None
    owns: bool
    seen_sequence: int  # 0 until it has had the whole brief, and again after a compaction
    pushed_marker: str | None  # the stop hook's state; see `stop.py`
    stop_count: int
    transcript_path: str | None
    transcript_offset: int
    transcript_state: str | None

    def __init__(self, project: BoundProject, name: str) -> None:
        self.project = project
        self.name = name
        self.unsaved_tokens: dict[str, int] = {}  # by phase, with "" for the project between phases
        self._stored = self._read()
        self.is_new = self._stored[0] != project.state.project_id  # to this project
        self._load((project.state.project_id, *_NEW[1:]) if self.is_new else self._stored)

    def latest_others(self) -> "list[Conversation]":
        """Return the project's other conversations that were active last. A subagent's counts as one."""
        rows = self.project.journal.execute(_LATEST_OTHERS, (self.project_id, self.name)).fetchall()
        return [Conversation(self.project, name) for (name,) in rows]

    def save(self) -> None:
        """Write only the columns that this hook changed, because hosts run hooks concurrently."""
        ours = [getattr(self, column) for column in _COLUMNS]
        if ours == list(self._stored):
            return
        journal = self.project.journal
        journal.execute("PRAGMA synchronous = NORMAL")
        journal.execute("BEGIN IMMEDIATE")
        with journal:
            current = self._read()
            row = [
                new if new != old else now for new, old, now in zip(ours, self._stored, current, strict=True)
            ]
            if current[-3:] != self._stored[-3:]:  # another hook has read the transcript, and charged for it
                row[-3:] = current[-3:]
            else:
                for phase, tokens in self.unsaved_tokens.items():
                    journal.execute(_CHARGE, (self.project_id, phase, tokens))
            journal.execute(_REPLACE, (self.name, now_ms(), *row))
        self._stored, self.unsaved_tokens = tuple(row), {}
        self._load(self._stored)

    def _read(self) -> "tuple[Any, ...]":
        return self.project.journal.execute(_SELECT, (self.name,)).fetchone() or _NEW

    def _load(self, row: "tuple[Any, ...]") -> None:
        for column, value in zip(_COLUMNS, row, strict=True):
            setattr(self, column, value)
