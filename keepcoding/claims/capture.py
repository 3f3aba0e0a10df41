"""Turn a command's output into a claim that cites it. The evidence, entity, run and claim are one write."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from keepcoding.claims import evidence
from keepcoding.claims.append import Draft, add_in_own_run, write
from keepcoding.claims.findings import InvalidGraphError, refusal, shown
from keepcoding.claims.home import EVIDENCE
from keepcoding.claims.review import missing_files
from keepcoding.claims.schema import recordable_exit_code, slug
from keepcoding.claims.storage import Storage
from keepcoding.domain.verdicts import CommandRun
from keepcoding.system.clock import timestamp

if TYPE_CHECKING:
    from keepcoding.claims.encoding import Record

TOOL = "keep-coding claims capture"
_FOLDER = EVIDENCE + "captures/"


@dataclass(frozen=True, kw_only=True)
class Capture:
    """What to claim about a command. The command must already be free of secrets, since it goes into a file name."""

    command: str
    subject: str | None = None
    entity_type: str | None = None
    predicate: str | None = None
    text: str | None = None
    task: str | None = None
    confidence: float | None = None
    supersedes: str | None = None
    match: str | None = None
    started: str = field(default_factory=timestamp)

    def validate(self, root: str) -> None:
        """Refuse now, before the command runs, if the claim would be refused afterwards."""
        storage = Storage(root)
        graph = storage.read().well_formed()
        if graph.files and (missing := missing_files(graph, storage.home)):
            raise InvalidGraphError(missing)
        silent = CommandRun(command="", purpose="", exit_code=0, output="", started_at="", duration_ms=0)
        replace(self, match=None)._compose(Draft(storage, graph), silent, [])

    def store(self, root: str, result: CommandRun, anchors: list[Record]) -> Record:
        return write(root, lambda draft: self._compose(draft, result, anchors), create=True)

    def _compose(self, draft: Draft, result: CommandRun, anchors: list[Record]) -> Record:
        exit_code = recordable_exit_code(result.exit_code)
        verdict, outcome = _outcome(result)
        run = draft.long_run_id(self.started)
        path = f"{_FOLDER}{run.removeprefix('run_')}-{slug(self.command, 40) or 'command'}.txt"
        data = draft.additions.files[path] = evidence.transcript(self.command, result.output, exit_code)
        first, last = self._cited(data)
        corrected = draft.graph.by_id["claims"].get(self.supersedes or "", {})
        subject = self.subject or corrected.get("subject")
        claim = {
            "subject": draft.entity_for(
                subject or self.command, self.entity_type or (None if subject else "command")
            ),
            "predicate": self.predicate or corrected.get("predicate") or "has_result",
            "object": self.text or outcome,
            "source": {
                "kind": "tool_output",
                "command": self.command,
                "exit_code": exit_code,
                "ref": f"{path}#L{first}-L{last}",
                "captured": timestamp(),
            },
            "confidence": self.confidence,
            "supersedes": self.supersedes,
        }
        opening = {"id": run, "started": self.started, "tool": TOOL, "task": self.task, "verdict": verdict}
        return add_in_own_run(draft, opening, claim, {"anchors": anchors})

    def _cited(self, data: bytes) -> tuple[int, int]:
        """Return the lines to cite: the whole transcript, or from the first to the last line that holds `match`."""
        lines = re.findall(r".*\n", data.decode())
        if not self.match:
            return 1, len(lines)
        found = [number for number, line in enumerate(lines[1:-1], 2) if self.match in line]
        if not found:
            hint = "Nothing was written. Read the output, and claim only what it shows."
            raise refusal([f"no line of the output holds {shown(self.match)}"], hint)
        return found[0], found[-1]


def _outcome(result: CommandRun) -> tuple[str, str]:
    """Return the run's verdict, and the default text of the claim."""
    if result.stopped:
        return "aborted", "timed out" if result.stopped == "timeout" else "was stopped for printing too much"
    if result.succeeded:
        return "passed", "passed"
    return "failed", f"failed with exit code {result.exit_code}"
