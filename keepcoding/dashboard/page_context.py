"""Give each request for a page its parameters and one consistent view of the journal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import Connection, Row, Table, literal_column, select

from keepcoding.briefing.reader import ProjectView
from keepcoding.dashboard.data_cache import DataCache
from keepcoding.domain.errors import KeepCodingError, PrerequisiteError, RefusedError
from keepcoding.domain.overview import Overview
from keepcoding.domain.text import one_line
from keepcoding.store.journal import open_journal
from keepcoding.store.records import Records
from keepcoding.workflow.review.tip import Tip, tip_of

Json = dict[str, Any]
T = TypeVar("T")


class NotFoundError(RefusedError):
    def __init__(self, what: str, name: object) -> None:
        message = f"There is no {what} `{one_line(str(name))}`."
        super().__init__("not-found", message, "The link may be from another branch or project.")


@dataclass
class PageContext:
    source: DataCache
    parameters: Mapping[str, str]
    project: tuple[ProjectView, Records] | KeepCodingError  # or why there is none
    is_export: bool = False
    connection: Connection | None = None  # None where there is no journal
    bound_project: str | None = None  # this branch's

    @property
    def view(self) -> ProjectView | None:
        return None if isinstance(self.project, KeepCodingError) else self.project[0]

    @property
    def records(self) -> Records:
        return self.require_project()[1]

    def require_project(self) -> tuple[ProjectView, Records]:
        if isinstance(self.project, KeepCodingError):
            raise self.project
        return self.project

    @property
    def sequence(self) -> int:
        return self.view.sequence if self.view else 0

    @cached_property
    def tip(self) -> Tip:
        return tip_of(self.source.repo, self.records)

    def overview(self) -> Overview:
        """Phases are cached until the next event, but token use and the clock change without one."""
        self.records.phases = self.cached("phases", lambda: self.records.phases)
        return self.records.overview()

    def cached(self, name: str, compute: Callable[[], T]) -> T:
        """Cache a value until the next event."""
        return self.source.cached(name, (self.records.project_id, self.sequence), compute)

    def rows(self, table: Table, columns: str, **filters: object) -> Sequence[Row[Any]]:
        """Return some columns, oldest first, so that lists never load the diffs, outputs and plans of whole records."""
        wanted = {"project_id": self.records.project_id, **filters}
        query = select(*(table.c[name] for name in columns.split())).filter_by(**wanted)
        return self.records.connection.execute(query.order_by(literal_column("rowid"))).all()

    def text(self, name: str) -> str:
        return self.parameters.get(name, "").strip()

    def number(self, name: str, default: int) -> int:
        given = self.text(name)
        if given and not (given.isdecimal() and len(given) <= 18 and int(given) > 0):
            message = f"`{name}` is `{one_line(given)}`, which is not a whole number from 1."
            raise RefusedError("invalid-parameter", message, "Correct the address, or leave that part out.")
        return int(given or default)

    def page_of(self, items: Sequence[T], size: int, default: int = 1) -> tuple[Sequence[T], Json]:
        """Return the items that `?page=` asks for. A page past the end gives the last one, since lists can shrink."""
        pages = max(1, -(-len(items) // size))
        page = min(self.number("page", default), pages)
        return items[(page - 1) * size : page * size], {"page": page, "pages": pages, "total": len(items)}


@contextmanager
def open_page(
    source: DataCache, parameters: Mapping[str, str], is_export: bool = False
) -> Iterator[PageContext]:
    """Open the journal read-only.

    A reader blocks no writer in WAL mode. No crash is recovered here, since that would write.
    """
    name = parameters.get("project", "").strip() or source.project_id
    with ExitStack() as stack:
        project: tuple[ProjectView, Records] | KeepCodingError
        connection, bound = None, None
        try:
            journal = stack.enter_context(open_journal(source.repo.location, read_only=True))
            # The project is looked up within the transaction, so that its sequence is that of the records.
            connection = stack.enter_context(journal.read("")).connection
            bound = journal.bound_project()
            view = journal.project_named(name) if name else bound or journal.require_project()
            project = (view, Records(connection, view.project_id))
        except PrerequisiteError as error:
            project = error
        yield PageContext(
            source, parameters, project, is_export, connection, bound.project_id if bound else None
        )
