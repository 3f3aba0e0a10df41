import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from keepcoding.briefing import reader
from keepcoding.domain.records import Decision
from keepcoding.store import schema, tables
from keepcoding.store.records import TABLES
from keepcoding.system.resources import bundled
from keepcoding.workflow.project.open_project import open_project
from tests.projects import started


def journal_of(repo):
    return repo.root / ".git/keep-coding/state.db"


def test_the_migrations_make_exactly_the_tables_that_the_code_expects(shop):
    engine = create_engine(f"sqlite:///{journal_of(started(shop))}")
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
    engine.dispose()
    assert ScriptDirectory.from_config(schema.alembic_config()).get_heads() == [reader.SCHEMA_REVISION]
    assert {kind: set(kind.model_fields) for kind in TABLES} == {
        kind: set(table.c.keys()) for kind, table in TABLES.items()
    }


def test_a_change_that_fails_leaves_nothing_behind(shop):
    before = started(shop).ok("log")
    with open_project(shop.root) as project:
        with pytest.raises(ZeroDivisionError), project.change() as transaction:
            transaction.put(Decision(id="d", phase_id=None, title="t", rationale="r", created_ms=0))
            transaction.event("decision_recorded", share=1)
            raise ZeroDivisionError
        with project.read() as records:
            assert records.all(Decision) == []
    assert shop.ok("log") == before


def test_the_journal_is_backed_up_before_a_migration_and_a_newer_one_is_refused(shop, tmp_path, monkeypatch):
    before = started(shop).ok("status")
    scripts = shutil.copytree(bundled("migrations"), tmp_path / "migrations")
    (scripts / "versions/next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', '{reader.SCHEMA_REVISION}'\n"
        "def upgrade():\n    op.execute('CREATE TABLE later (x)')\n"
    )
    with monkeypatch.context() as later_release:
        later_release.setattr(schema, "bundled", lambda _: scripts)
        later_release.setattr(reader, "SCHEMA_REVISION", "next")
        assert (
            shop.cli("dashboard", "--export", tmp_path / "pages", "--json").json["error"]["code"]
            == "journal-other-version"
        )
        assert shop.ok("status") == before
    with closing(sqlite3.connect(f"{journal_of(shop)}.before-next")) as backup:
        assert reader.revision(backup) == reader.SCHEMA_REVISION

    stored = journal_of(shop).read_bytes()
    for arguments in (["status"], ["start"], ["init"]):
        result = shop.cli(*arguments, "--json", stdin="Again")
        assert (result.code, result.json["error"]["code"]) == (3, "journal-too-new")
    assert journal_of(shop).read_bytes() == stored


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 500, lambda data: data[:9000]])
def test_a_damaged_journal_is_reported_and_left_as_it_is(shop, damage):
    journal = journal_of(started(shop))
    journal.write_bytes(damaged := damage(journal.read_bytes()))
    for arguments in (["status"], ["context"], ["checkpoint", "-m", "x"], ["init"], ["doctor"]):
        result = shop.cli(*arguments, stdin="Again")
        assert (result.code, "is damaged" in result.text, "adopt" in result.text) == (4, True, True), (
            arguments
        )
    assert journal.read_bytes() == damaged


def test_reading_works_where_the_git_directory_is_read_only(shop, monkeypatch):
    """Permissions do not bind root, who runs this in CI, so the answer to "may I write?" is scripted."""
    before = started(shop).ok("status")
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert shop.ok("status") == before
    assert shop.ok("plan", "show")["version"] == 1
    result = shop.cli("decide", "a", "--rationale", "b")
    assert (result.code, "MCP tool" in result.err) == (4, True)


def test_the_state_survives_a_clean_and_can_live_elsewhere(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("KEEP_CODING_STATE_DIR", str(tmp_path / "odd ?#% name"))
    started(shop).git("clean", "-xdf")
    assert shop.ok("status")["activePhase"] == "cart"
    assert not journal_of(shop).exists()
