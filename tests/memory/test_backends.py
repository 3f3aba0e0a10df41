import os
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from keepcoding.domain.errors import OperationalError, PrerequisiteError
from keepcoding.memory.inputs import NodeQuery
from keepcoding.memory.settings import PREFIX
from tests.memory.sayings import held, history, note, search, tell, texts
from tests.support import CHECKOUT

WRITERS, EPISODES = 16, 5

# It loads everything once and then forks, which spares fifteen starts of Python.
SIXTEEN_PROCESSES = f"""
import multiprocessing, pathlib, sys
from keepcoding.memory.settings import MemorySettings
from keepcoding.memory.store import MemoryStore
from keepcoding.system.secrets.scanner import mask_secrets
from tests.memory.sayings import tell

def write(writer):
    start.wait()
    with MemoryStore(pathlib.Path(sys.argv[1]), MemorySettings.from_environment()) as memory:
        for number in range({EPISODES}):
            tell(memory, "Alice", "works_at", f"Firm {{writer}} {{number}}", 1900 + number * {WRITERS} + writer)
            tell(memory, "build", "has_status", f"state {{writer}} {{number}}")

mask_secrets("load the rules")
forking = multiprocessing.get_context("fork")
start = forking.Barrier({WRITERS})
writers = [forking.Process(target=write, args=(writer,)) for writer in range({WRITERS})]
[each.start() for each in writers]
[each.join() for each in writers]
sys.exit(any(each.exitcode for each in writers))
"""


@pytest.mark.slow
def test_sixteen_processes_on_a_new_memory_lose_nothing_and_leave_one_current_fact(
    memories, backend_settings, tmp_path
):
    given = {**backend_settings, "namespace": uuid.uuid4().hex, "embedder": "none"}
    environment = {**os.environ, **{PREFIX + name.upper(): value for name, value in given.items()}}
    subprocess.run(
        [sys.executable, "-c", SIXTEEN_PROCESSES, tmp_path], cwd=CHECKOUT, env=environment, check=True
    )
    memory = memories(**given)
    assert [start for _, start, _ in history(memory)] == list(range(1900, 1900 + WRITERS * EPISODES))
    assert held(memory) == [f"Firm {WRITERS - 1} {EPISODES - 1}"]
    assert (len(history(memory, "build")), len(held(memory, "build"))) == (WRITERS * EPISODES, 1)
    assert len(texts(memory, "firm state", k=1000, kinds=["episode"])) == 2 * WRITERS * EPISODES


def test_sixteen_threads_that_write_the_same_and_search_leave_one_of_each(memories, with_embedder):
    memory = memories(**with_embedder)

    def work(writer):
        reply = tell(memory, "Alice", "works_at", f"Firm {writer % 4}", 2000 + writer % 4)
        assert search(memory, "Alice").mode == "hybrid"
        return reply.duplicate

    with ThreadPoolExecutor(WRITERS) as pool:
        assert sum(pool.map(work, range(WRITERS))) == WRITERS - 4
    assert (len(history(memory)), memory.retry().embedded) == (4, 0)


def test_every_back_end_gives_the_same_answers(embedded, memories, with_embedder):
    answers = []
    for memory in (embedded(**with_embedder), memories(**with_embedder)):
        for at, company in enumerate(["Acme", "Beta car", "Acme car wash"], 2020):
            tell(memory, "Alice", "works_at", company, at)
        edges = memory.state(NodeQuery(node="Alice", history=True)).edges
        hits = search(memory, "Alice automobile acme").hits
        answers.append(([hit.id for hit in hits], [edge.id for edge in edges], [hit.score for hit in hits]))
    assert answers[0] == (*answers[1][:2], pytest.approx(answers[1][2], abs=0.01))


def test_a_write_that_fails_leaves_nothing(memory):
    episode_id = note(memory, "kept").episode_id
    with pytest.raises(KeyError), memory.backend.writing() as db:
        db.set_pending(episode_id, None)
        raise KeyError
    assert memory.episode(episode_id).pending == "extraction"


def test_reading_creates_no_file_and_a_damaged_one_is_reported(embedded, tmp_path):
    memory = embedded(namespace="default")
    assert (texts(memory, "anything", known_at="2020-01-01"), list(tmp_path.iterdir())) == ([], [])
    (tmp_path / "memory.db").write_text("not a database, " * 100)
    with pytest.raises(OperationalError, match="not a database"):
        note(memory, "anything")


def test_a_url_can_name_the_sqlite_file(embedded, tmp_path):
    note(embedded(url=f"sqlite://{tmp_path}/team #1/shared.db", namespace="shop"), "anything")
    assert (tmp_path / "team #1/shared-shop.db").exists()


def test_memory_can_be_read_where_its_folder_is_read_only(embedded, monkeypatch):
    memory = embedded()
    tell(memory, "Alice", "works_at", "Acme")
    memory.close()
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    assert held(memory, known_at="2999-01-01") == ["Acme"]
    with pytest.raises(OperationalError) as raised:
        note(memory, "anything")
    assert "MCP" in raised.value.hint


@pytest.mark.slow
class TestPostgres:
    @pytest.fixture
    def administrator(self, postgres_url):
        import psycopg

        with psycopg.connect(postgres_url, autocommit=True) as connection:
            yield connection

    def test_a_connection_that_the_server_dropped_is_replaced(self, embedded, postgres_url, administrator):
        memory = embedded(url=f"{postgres_url}&application_name=dropped")
        note(memory, "kept")
        administrator.execute(
            "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE application_name = 'dropped'"
        )
        assert texts(memory, "kept") == ["kept"]

    @pytest.mark.parametrize("password", ["hunter2-x", "hun%zzter2", "hun@ter2"])
    def test_a_failure_never_shows_the_password(self, embedded, tmp_path, password):
        memory = embedded(url=f"postgresql://tester:{password}@/none?host={tmp_path}")
        with pytest.raises(OperationalError) as raised:
            note(memory, "anything")
        assert "ter2" not in raised.value.message

    def test_a_database_without_pgvector_says_what_to_do(self, embedded, postgres_url, administrator):
        administrator.execute("CREATE ROLE plain LOGIN")
        administrator.execute("CREATE DATABASE bare OWNER plain")
        with pytest.raises(PrerequisiteError, match="pgvector"):
            note(embedded(url=postgres_url.replace("tester@/postgres", "plain@/bare")), "anything")
