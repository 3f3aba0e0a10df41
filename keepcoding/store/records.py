"""Read one project's records within one transaction."""

import os
from collections import defaultdict
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Table, func, literal_column, select

from keepcoding.domain import records
from keepcoding.domain.errors import OperationalError, RefusedError
from keepcoding.domain.model import Model, did_you_mean
from keepcoding.domain.next_step import next_step
from keepcoding.domain.overview import Overview
from keepcoding.domain.phase_work import Passed, PhaseWork, is_refusal
from keepcoding.domain.plan import Contract
from keepcoding.domain.records import COMPLETION, PhaseState, Project, Record
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import GateResult
from keepcoding.domain.waiting import Refusal, Waiting, waiting_for_operator
from keepcoding.store import tables
from keepcoding.store.failures import parsing
from keepcoding.system.clock import now_ms

R = TypeVar("R", bound=Record)

TABLES: dict[type[Model], Table] = {
    Project: tables.projects,
    PhaseState: tables.phases,
    records.PlanVersion: tables.plan_versions,
    records.PhaseFile: tables.phase_files,
    records.Event: tables.events,
    records.Attempt: tables.attempts,
    records.Approval: tables.approvals,
    records.Waiver: tables.waivers,
    records.Decision: tables.decisions,
    records.Failure: tables.failures,
    records.Usage: tables.usage,
    records.Assumption: tables.assumptions,
    records.Correction: tables.corrections,
    records.Intent: tables.intents,
}
_STORED_ORDER: ColumnElement[int] = literal_column("rowid")
# This reads what it needs inside SQLite, because it runs with every event.
_ATTEMPT_OUTLINES = """
SELECT id, phase_id, passed, "commit" AS commit_id, summary, changed_files != '[]' AS changed_code,
       coalesce(json_extract(receipt, '$.refusedAttempts'), 0)
           + coalesce(json_extract(receipt, '$.otherRefusals'), 0) AS refusals,
       iif(passed, '', (SELECT coalesce(group_concat(json_extract(value, '$.outcome')), '') FROM json_each(gates)))
           AS outcomes
FROM attempts WHERE project_id = ? AND phase_id NOT NULL AND NOT dry_run ORDER BY rowid
"""


def new_id(prefix: str) -> str:
    """Return a random id, so that the records of two clones never collide."""
    return f"{prefix}-{os.urandom(4).hex()}"


class Records:
    """Queries on one project. Filters are column values, as in `all(Decision, phase_id="api")`; a tuple means any
    of them.
    """

    def __init__(self, connection: Connection, project_id: str) -> None:
        self.connection = connection
        self.project_id = project_id
        self.now_ms = now_ms()

    @cached_property
    def project(self) -> Project:
        query = select(tables.projects).where(tables.projects.c.id == self.project_id)
        with parsing(tables.projects):
            return Project.model_validate(dict(self.connection.execute(query).mappings().one()))

    @property
    def contract(self) -> Contract:
        if self.project.contract is None:
            raise RefusedError("no-plan", "The project has no plan yet.", self.next_step())
        return self.project.contract

    @cached_property
    def phases(self) -> dict[str, PhaseState]:
        """Map each phase's id to its state, in the plan's order."""
        return {phase.id: phase for phase in sorted(self.all(PhaseState), key=lambda phase: phase.position)}

    def phase(self, phase_id: str) -> PhaseState:
        found = self.phases.get(phase_id.strip().lower())
        if found is None:
            message = f"The plan has no phase `{one_line(phase_id)}`.{did_you_mean(phase_id, self.phases)}"
            raise RefusedError("unknown-phase", message, "`keep-coding status` lists the phases.")
        return found

    def overview(self) -> Overview:
        return Overview(
            self.project,
            list(self.phases.values()),
            self.all(records.Approval, status="pending"),
            self.all(records.Usage),
            self.all(records.Assumption, status="open"),
            self.all(records.Correction, status="open"),
            self.now_ms,
        )

    def next_step(self) -> str:
        overview = self.overview()
        overview.settle()
        return next_step(overview)

    def all(
        self,
        kind: type[R],
        /,
        *conditions: ColumnElement[bool],
        newest_first: bool = False,
        limit: int | None = None,
        offset: int | None = None,
        **filters: object,
    ) -> list[R]:
        query = select(TABLES[kind]).where(*self._matching(kind, filters), *conditions)
        query = query.order_by(_STORED_ORDER.desc() if newest_first else _STORED_ORDER)
        rows = self.connection.execute(query.limit(limit).offset(offset))
        with parsing(TABLES[kind]):
            return [kind.model_validate(dict(row)) for row in rows.mappings()]

    def latest(self, kind: type[R], /, **filters: Any) -> R | None:
        return next(iter(self.all(kind, newest_first=True, limit=1, **filters)), None)

    def count(self, kind: type[Record], /, **filters: object) -> int:
        query = select(func.count()).select_from(TABLES[kind]).where(*self._matching(kind, filters))
        return self.connection.execute(query).scalar_one()

    def events(self, *, since: int = 0, limit: int | None = None, **filters: Any) -> list[records.Event]:
        """Return the latest `limit` events after the sequence `since`, oldest first."""
        later = tables.events.c.sequence > since
        return self.all(records.Event, later, newest_first=True, limit=limit, **filters)[::-1]

    def latest_passed_attempts(self) -> dict[str, str]:
        """Map each phase to the id of its latest checkpoint."""
        attempts = tables.attempts.c
        query = select(attempts.phase_id, attempts.id).where(attempts.project_id == self.project_id)
        query = query.where(attempts.passed, ~attempts.dry_run, attempts.phase_id.is_not(None))
        return {row.phase_id: row.id for row in self.connection.execute(query.order_by(_STORED_ORDER))}

    def work_by_phase(self) -> defaultdict[str, PhaseWork]:
        work: defaultdict[str, PhaseWork] = defaultdict(PhaseWork)
        for row in self.connection.exec_driver_sql(_ATTEMPT_OUTLINES, (self.project_id,)):
            if row.passed:
                passed = Passed(row.id, row.commit_id, row.summary, row.changed_code)
                work[row.phase_id].add_checkpoint(passed, row.refusals)
            elif is_refusal(row.outcomes.split(",")):
                work[row.phase_id].add_refusal()
        for name, each in work.items():
            # The phase's own commit follows a rebase, and is cleared when its work is taken off the branch.
            commit = self.phases[name].commit if name in self.phases else None
            each.checkpoints[-1:] = [last._replace(commit=commit) for last in each.checkpoints[-1:]]
            each.checkpoints = each.checkpoints if commit else []
        return work

    def waiting(self, overview: Overview) -> list[Waiting]:
        names = [
            each.id
            for each in overview.phases
            if each.blocked or (each.open_for_edits and each.status is not records.PhaseStatus.VERIFYING)
        ]
        names += [COMPLETION] if overview.project.status is records.ProjectStatus.READY_TO_COMPLETE else []
        return waiting_for_operator(overview, {name: each for name in names if (each := self.refusal(name))})

    def refusal(self, name: str, with_dry_runs: bool = False) -> Refusal | None:
        """Return what the latest attempt of a phase, or of `complete`, was refused for."""
        completing, columns = name == COMPLETION and name not in self.phases, tables.attempts.c
        query = select(columns.id, columns.phase_id, columns.dry_run, columns.passed, columns.gates)
        query = query.where(columns.project_id == self.project_id).order_by(_STORED_ORDER.desc()).limit(1)
        # Any later attempt of a phase makes a refused completion out of date.
        is_any_phase = completing and not with_dry_runs
        query = query if is_any_phase else query.where(columns.phase_id == (None if completing else name))
        latest = self.connection.execute(query).first()
        if latest is None or latest.passed or (completing and latest.phase_id):
            return None
        if latest.dry_run and not with_dry_runs:  # the agent was only trying, unless it has been refused too
            real = self.connection.execute(query.where(~columns.dry_run)).first()
            if real is None or real.passed:
                return None
        waived = {each.fingerprint for each in self.all(records.Waiver, phase_id=name)}
        with parsing(tables.attempts):
            findings = [each for gate in latest.gates for each in GateResult.model_validate(gate).findings]
        errors = [each for each in findings if each.severity == "error" and each.fingerprint not in waived]
        return Refusal(latest.id, errors)

    def passed_since(self, since_ms: int) -> set[str]:
        """Return the phases that have passed a checkpoint since `since_ms`."""
        attempts = tables.attempts.c
        query = select(attempts.phase_id).where(
            attempts.project_id == self.project_id, attempts.finished_ms > since_ms
        )
        return set(self.connection.scalars(query.where(attempts.passed, ~attempts.dry_run)))

    def files_by_phase(self) -> dict[str, set[str]]:
        table = tables.phase_files
        owned: dict[str, set[str]] = {}
        query = select(table.c.phase_id, table.c.path).where(table.c.project_id == self.project_id)
        for phase_id, path in self.connection.execute(query):
            owned.setdefault(phase_id, set()).add(path)
        return owned

    def require_unfinished(self) -> None:
        if self.project.finished:
            message = f"The project is {self.project.status.lower()}."
            hint = "Begin another with `keep-coding init`."
            if self.project.status is records.ProjectStatus.COMPLETED:
                hint += (
                    " To change this one, run `keep-coding start PHASE --reopen` or `keep-coding plan amend`."
                )
            raise RefusedError("project-finished", message, hint)

    def require_idle(self, phase_id: str | None = None) -> None:
        """Raise if a checkpoint of this phase is running, or of any phase if `phase_id` is None."""
        for intent in self.all(records.Intent):
            if phase_id is None or intent.phase_id in (None, phase_id):
                raise checkpoint_running(intent)

    def _matching(self, kind: type[Record], filters: dict[str, object]) -> list[ColumnElement[bool]]:
        columns = TABLES[kind].c
        wanted = {"project_id": self.project_id, **filters}
        return [
            columns[name].in_(value) if isinstance(value, tuple) else columns[name] == value
            for name, value in wanted.items()
        ]


def checkpoint_running(intent: records.Intent | None) -> OperationalError:
    which = f" of `{intent.phase_id or 'the project'}` (process {intent.process_id})" if intent else ""
    return OperationalError(
        "checkpoint-running", f"A checkpoint{which} is running.", "Wait for it to end, then try again."
    )
