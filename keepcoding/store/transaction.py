"""Change one project: every change appends an event and rewrites the projections with it."""

from typing import Any

from sqlalchemy import Connection, delete, insert, update

from keepcoding.domain.codes import EventType
from keepcoding.domain.model import Model
from keepcoding.domain.records import Approval, PhaseState, Project, ProjectStatus, Record
from keepcoding.store import tables
from keepcoding.store.projections import rewrite
from keepcoding.store.records import TABLES, Records


class Transaction(Records):
    """Change `project` and `phases` in place, `put` anything else, and describe the change with an `event`."""

    def __init__(self, connection: Connection, project_id: str, new: Project | None = None) -> None:
        super().__init__(connection, project_id)
        if new is not None:
            self._write(new)
        self._sequence: int | None = None
        self._new_requests: list[Approval] = []
        self._was_finished = self.project.finished
        self._were_blocked = {phase.id for phase in self.phases.values() if phase.blocked}
        self._stored = {phase.id: _row(phase) for phase in self.phases.values()}

    def put(self, *new_records: Record) -> None:
        for record in new_records:
            record.project_id = self.project_id
            self._write(record)
            if isinstance(record, Approval) and record.status == "pending":
                self._new_requests.append(record)

    def remove(self, kind: type[Record], /, **filters: object) -> None:
        self.connection.execute(delete(TABLES[kind]).where(*self._matching(kind, filters)))

    def save_phase(self, phase_id: str) -> None:
        """Store a change to a phase that is only bookkeeping, and so has no event."""
        self.put(self.phases[phase_id])

    def sort_phases(self) -> None:
        """Reorder `phases` after their positions have changed."""
        self.phases = dict(sorted(self.phases.items(), key=lambda item: item[1].position))

    def reopen(self) -> None:
        """Let work continue on a completed project, as after a review or a rebase."""
        if self.project.status is ProjectStatus.COMPLETED:
            self.project.status, self.project.finished_ms, self.project.commit = (
                ProjectStatus.ACTIVE,
                None,
                None,
            )
            self.event(EventType.PROJECT_REOPENED)

    def own_files(self, phase_id: str, paths: list[str]) -> None:
        if rows := [{"project_id": self.project_id, "phase_id": phase_id, "path": path} for path in paths]:
            self.connection.execute(insert(tables.phase_files).prefix_with("OR IGNORE"), rows)

    def withdraw_approvals(self, **filters: Any) -> None:
        """Withdraw the pending approvals that match, because they no longer need an answer."""
        for approval in self.all(Approval, status="pending", **filters):
            approval.status, approval.answered_ms = "withdrawn", self.now_ms
            self.put(approval)

    def event(self, event_type: EventType, phase_id: str | None = None, /, **data: object) -> int:
        """Append an event, and return its sequence. `data` has camelCase keys and JSON values."""
        row = {
            "project_id": self.project_id,
            "type": event_type,
            "phase_id": phase_id,
            "at_ms": self.now_ms,
            "data": data,
        }
        self._sequence = sequence = self.connection.execute(insert(tables.events), row).lastrowid
        return sequence

    def save(self) -> None:
        """Write the project, its phases and the projections. Without an event, nothing is written."""
        if self._sequence is None:
            return
        overview = self.overview()
        overview.settle()
        self._write(self.project)
        self.put(*(phase for phase in self.phases.values() if _row(phase) != self._stored.get(phase.id)))
        for dropped in self._stored.keys() - self.phases.keys():
            self.remove(PhaseState, id=dropped)
        rewrite(self, overview, self._sequence)

    def alerts(self) -> list[tuple[str, str]]:
        """Return what the operator should be told about this change, as pairs of an event and a message."""
        if self._sequence is None:
            return []
        if self.project.status is ProjectStatus.COMPLETED and not self._was_finished:
            return [("complete", self.project.contract.goal if self.project.contract else "")]
        blocked = [
            each for each in self.phases.values() if each.blocked and each.id not in self._were_blocked
        ]
        return [
            *(("waiting", approval.prompt) for approval in self._new_requests),
            *(("blocked", f"{phase.id}: {phase.reason or phase.status}") for phase in blocked),
        ]

    def _write(self, record: Model) -> None:
        table, row = TABLES[type(record)], _row(record)
        same_key = [column == row[column.name] for column in table.primary_key]
        if not self.connection.execute(update(table).where(*same_key), row).rowcount:
            self.connection.execute(insert(table), row)


def _row(record: Model) -> dict[str, Any]:
    return record.model_dump(by_alias=False)
