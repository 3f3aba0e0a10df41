"""The journal's schema. Alembic owns it: a change here needs a migration, and a test compares the two."""

from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

from keepcoding.domain.text import storable

metadata = MetaData()


class SafeText(TypeDecorator[str]):
    """Text that escapes invalid UTF-8. File names and arguments may contain it, but SQLite rejects it."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: object) -> str | None:
        return value and storable(value)


def _columns(kind: Any, names: str) -> list[Column[Any]]:
    """Declare columns by name. `name?` is nullable, and `name*` is part of the primary key."""
    return [
        Column(
            name.rstrip("?*"),
            kind,
            nullable=name.endswith("?"),
            primary_key=name.endswith("*"),
            autoincrement=False,
        )
        for name in names.split()
    ]


def _table(
    name: str,
    *,
    text: str = "",
    integer: str = "",
    real: str = "",
    flag: str = "",
    json: str = "",
    per_project: bool = True,
) -> Table:
    owner = [Column("project_id", Text, ForeignKey("projects.id"), primary_key=True)] if per_project else []
    kinds = (
        (SafeText, text),
        (Integer, integer),
        (Float, real),
        (Boolean, flag),
        (JSON(none_as_null=True), json),
    )
    return Table(
        name, metadata, *owner, *(column for kind, names in kinds for column in _columns(kind, names))
    )


# One table for each record of `domain.records`.
projects = _table(
    "projects",
    per_project=False,
    text="id* branch prompt status commit?",
    integer="created_ms plan_version started_ms? finished_ms?",
    flag="paused",
    json="contract? stopwatch draft_files hints requirements",
)
plan_versions = _table("plan_versions", text="reason", integer="version* created_ms", json="plan weakenings")
phases = _table(
    "phases",
    text="id* status reason? worktree? summary? commit? code_tree?",
    integer="position attempts",
    json="spec baseline? stopwatch",
)
phase_files = _table("phase_files", text="phase_id* path*")
attempts = _table(
    "attempts",
    text="id* phase_id? summary code_tree commit? diff",
    integer="started_ms finished_ms",
    flag="dry_run passed counted",
    json="changed_files gates receipt? runs",
)
approvals = _table(
    "approvals",
    text="id* phase_id? kind status prompt note",
    integer="created_ms answered_ms?",
    json="detail",
)
waivers = _table("waivers", text="phase_id* fingerprint* code message path? reason", integer="created_ms")
decisions = _table(
    "decisions", text="id* phase_id? title rationale", integer="created_ms", json="alternatives"
)
failures = _table("failures", text="fingerprint* phase_id? summary", integer="count created_ms last_ms")
usage = _table("usage", text="phase_id* source*", integer="tokens wall_clock_ms", real="cost_usd")
assumptions = _table(
    "assumptions",
    text="id* phase_id? statement status resolution? evidence?",
    integer="created_ms closed_ms?",
    real="confidence",
    json="alternatives links",
)
corrections = _table(
    "corrections",
    text="id* assumption_id phase_id? cause status",
    integer="created_ms closed_ms?",
    json="members expansions earlier_edits",
)
intents = _table(
    "intents", text="id* phase_id? status_before?", integer="process_id started_ms", json="landing?"
)
events = Table(
    "events",
    metadata,
    Column("sequence", Integer, primary_key=True),
    Column("project_id", Text, ForeignKey("projects.id"), nullable=False),
    *_columns(SafeText, "type phase_id?"),
    *_columns(Integer, "at_ms"),
    *_columns(JSON, "data"),
    Index("events_of_project", "project_id", "sequence"),
    sqlite_autoincrement=True,
)
Index("attempts_of_phase", attempts.c.project_id, attempts.c.phase_id)

# Projections: rewritten with every event, and all that the fast path reads.
standings = _table(
    "standings",
    text="branch status goal active_phase? next_step status_json status_text",
    integer="first_sequence sequence token_limit? deadline_ms?",
    flag="paused finished agent_can_work checkpointing",
)
sections = _table("sections", text="name* title text", integer="position sequence")
fences = _table(
    "fences", text="worktree* phase_id? pattern scope_pattern refusal", integer="token_limit? deadline_ms?"
)

# The hooks' own table. They write it, and add to `usage`, without raising the sequence.
conversations = _table(
    "conversations",
    per_project=False,
    text="id* project_id? pushed_marker? transcript_path?",
    integer="seen_sequence stop_count transcript_offset updated_ms",
    flag="owns",
    json="transcript_state?",
)
