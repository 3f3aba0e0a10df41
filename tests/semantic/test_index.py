import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from keepcoding.git.repository import Repository
from keepcoding.semantic import api, cache, index

SHOP = {"cart.py": "def total(): ...\n", "test_cart.py": "from cart import total\ntotal()\n"}
STAYING = {
    "app/test_a.py": "import tax",
    "app/b.py": "from . import é",
    "c.py": "import_module(f'app.{name}')",
    "d.js": "import './tax'",
}
COMING_AND_GOING = dict.fromkeys(
    ["tax.py", "app/tax.py", "app/é.py", "app/__init__.py", "conftest.py", "tax.json"], ""
)


@pytest.fixture
def database(repo):
    repo.commit(SHOP)
    return repo.root / ".git/keep-coding/index.db"


def test_only_new_content_is_parsed(repo, database):
    assert [repo.ok("index")["parsed"] for _ in range(2)] == [2, 0]
    repo.write({"cart.py": "def total(): return 1\n", "copy.py": SHOP["test_cart.py"]})
    assert repo.ok("index")["parsed"] == 1
    repo.commit()
    assert repo.ok("index")["parsed"] == 0
    assert repo.ok("index", "--rebuild")["parsed"] == 2
    assert repo.git("status", "--porcelain") == ""


def test_an_edit_of_the_same_size_in_the_same_second_is_seen(repo, database):
    assert repo.ok("impact", "cart.py")["tests"] == ["test_cart.py"]
    repo.write({"test_cart.py": SHOP["test_cart.py"].replace("cart", "tart")})
    assert repo.ok("impact", "cart.py")["tests"] == []


def test_a_change_of_configuration_links_unchanged_files_again(repo):
    repo.write({"a.ts": "", "b.ts": "", "main.ts": "import 'x'"})
    for target in ("a.ts", "b.ts"):
        repo.write({"tsconfig.json": f'{{"compilerOptions": {{"paths": {{"x": ["{target}"]}}}}}}'})
        assert repo.ok("digest", "main.ts")["dependsOn"] == [target]


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.sampled_from(list(COMING_AND_GOING))))
def test_links_kept_from_earlier_trees_equal_those_made_afresh(repo, present):
    for path in COMING_AND_GOING:
        (repo.root / path).unlink(missing_ok=True)
    repo.write({**STAYING, **{path: COMING_AND_GOING[path] for path in present}})
    with api.open_graph(Repository.at(repo.root)) as graph:
        for path, file in graph.files.items():
            assert set(file.links) == {(link.kind, link.target) for link in graph.links(path)}


def test_ignored_files_and_installed_packages_are_left_out(repo, database):
    repo.write(
        {".gitignore": "built.py", "built.py": "", "node_modules/a/a.js": "", "env/site-packages/a.py": ""}
    )
    assert repo.ok("index")["files"] == 2


@pytest.mark.parametrize(
    "damage", [lambda data: b"not a database" * 99, lambda data: data[:4200] + b"x" * 30000]
)
def test_a_damaged_index_is_rebuilt(repo, database, damage):
    repo.ok("index")
    database.write_bytes(damage(database.read_bytes()))
    assert repo.ok("impact", "cart.py::total")["tests"] == ["test_cart.py"]
    repo.ok("index")
    assert repo.ok("index")["parsed"] == 0


def test_an_index_of_another_version_is_rebuilt(repo, database):
    repo.ok("index")
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA user_version = 7")
    assert repo.ok("index")["parsed"] == 2


def test_it_works_where_the_state_folder_cannot_be_written(repo, database, monkeypatch):
    monkeypatch.setenv("KEEP_CODING_STATE_DIR", str(repo.root / "cart.py/state"))
    assert repo.ok("impact", "cart.py::total")["tests"] == ["test_cart.py"]
    assert "Not saved" in repo.cli("index").out


def test_it_works_while_another_process_holds_the_index(repo, database, monkeypatch):
    monkeypatch.setattr(cache, "_BUSY_SECONDS", 0)
    repo.ok("index")
    repo.write({"test_more.py": "from cart import total\ntotal(1)"})
    with closing(sqlite3.connect(database)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert repo.ok("impact", "cart.py::total")["tests"] == ["test_cart.py", "test_more.py"]


def test_commands_may_index_at_the_same_time(repo, database):
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: repo.spawn("impact", "cart.py::total", "--json"), range(3)))
    assert [reply.json["tests"] for reply in replies] == [["test_cart.py"]] * 3


def test_many_files_are_parsed_in_batches_with_a_progress_bar(repo, monkeypatch):
    monkeypatch.setattr(index, "_BATCH_BYTES", 20_000)
    repo.write({f"m{number}.py": f"import m{number + 1}" for number in range(60)})
    shown = []
    api.refresh(Repository.at(repo.root), shown.append)
    assert len(shown) > 1 and shown[-1] == f"Indexing · {'█' * 20} 60 of 60 files"
    assert len(repo.ok("impact", "m59.py")["files"]) == 59


def test_the_oldest_unused_facts_are_dropped(repo, monkeypatch):
    monkeypatch.setattr(cache, "_SPARE_ROWS", 0)
    repo.write({f"m{number}.py": f"a = {number}" for number in range(9)})
    repo.ok("index")
    repo.write({f"m{number}.py": None for number in range(1, 9)})
    assert repo.ok("index")["parsed"] == 0
    with closing(sqlite3.connect(repo.root / ".git/keep-coding/index.db")) as connection:
        assert connection.execute("SELECT count(*) FROM outlines").fetchone() == (1,)


def test_indexing_says_how_large_the_graph_is(repo, database):
    summary = str(api.refresh(Repository.at(repo.root)))
    assert summary == "2 source files (python), 1 test file, 1 symbol, 1 link between files."
