import json
import os
import shutil
import subprocess
import sys

import pytest

from keepcoding.git.repository import Repository
from keepcoding.semantic import api, health
from tests.support import Repo

PYTEST = "python -m pytest -q -p no:hypothesispytest -p no:anyio"
LIBRARY = """\
import functools
def add(a, b):
    return a + b
def double(a):
    return (lambda: a * 2)()
def in_thread():
    return 1
def in_child():
    return 1
def for_session():
    return 1
def on_import():
    return 1
def compute():
    return 1
def never():
    return 1
@functools.lru_cache
def cached():
    return compute()
TABLE = on_import()
HANDLERS = dict(globals())
"""
SUITE = {
    "lib.py": LIBRARY,
    "tests/conftest.py": "import pytest, lib\n@pytest.fixture(scope='session')\ndef shared(): return lib.for_session()",
    "tests/test_a.py": "import lib\ndef test(shared): assert lib.add(1, 1) == lib.cached() + lib.on_import()",
    "tests/test_b.py": "import lib\ndef test(shared): assert lib.double(1) == 2 * lib.cached()",
    "tests/test_c.py": """\
        import subprocess, sys, threading, lib
        def test():
            thread = threading.Thread(target=lib.in_thread)
            thread.start()
            thread.join()
            subprocess.run([sys.executable, "-c", "import lib; lib.in_child()"], check=True)
        """,
}


@pytest.fixture(scope="module")
def learned_once(tmp_path_factory):
    """Running pytest is the slow part, so it is done once and the repository is copied."""
    return {"root": tmp_path_factory.mktemp("learned") / "repo"}


@pytest.fixture
def taught(repo, learned_once):
    if "reply" not in learned_once:
        original = Repo.create(learned_once["root"])
        original.commit({**SUITE, ".gitignore": "__pycache__\n.pytest_cache"})
        learned_once["reply"] = original.ok("index", "--learn", PYTEST)
    shutil.copytree(learned_once["root"], repo.root, dirs_exist_ok=True)
    return repo


def chosen(repo, symbol):
    reply = repo.ok("impact", f"lib.py::{symbol}")
    return "".join(sorted(path[len("tests/test_")] for path in reply["tests"])), reply["method"]


def learn(repo, *options, env=None):
    with api.learning(Repository.at(repo.root)) as lesson:
        base = {**os.environ, **(env or {})}
        command = [sys.executable, *PYTEST.split()[1:], *options]
        run = subprocess.run(
            command, cwd=repo.root, env=base | lesson.environment(base), capture_output=True, text=True
        )
    return lesson, run


@pytest.mark.parametrize(
    ("symbol", "tests"),
    [
        ("add", "a"),
        ("double", "b"),
        ("in_thread", "c"),
        ("in_child", "c"),
        ("for_session", "ab"),
        ("compute", "ab"),
    ],
)
def test_a_function_selects_the_tests_that_depend_on_its_running(taught, symbol, tests):
    assert chosen(taught, symbol) == (tests, "learned")


@pytest.mark.parametrize("symbol", ["on_import", "never", "TABLE"])
def test_anything_else_falls_back_to_the_static_graph(taught, symbol):
    assert chosen(taught, symbol) == ("abc", "static")


def test_a_gate_uses_the_record_for_edits_inside_functions_only(taught, change):
    impact = change({"lib.py": LIBRARY.replace("a + b", "b + a")})
    assert (impact.tests, impact.method) == (["tests/test_a.py"], "learned")
    assert impact.why("tests/test_a.py") == "tests/test_a.py was seen to execute lib.py::add"
    impact = change({"lib.py": LIBRARY + "X = 1\n"})
    assert (len(impact.tests), impact.method) == (3, "static")


def test_a_test_that_may_have_changed_course_since_is_not_cleared(taught, change):
    change({"lib.py": LIBRARY.replace("(lambda: a * 2)()", "add(a, a)")})
    assert chosen(taught, "add") == ("ab", "learned")


def test_new_and_changed_tests_come_from_the_static_graph(taught):
    taught.write(
        {"tests/test_d.py": "import lib", "tests/test_b.py": "import lib\ndef test(): lib.add(1, 2)"}
    )
    assert chosen(taught, "add") == ("abd", "learned")
    taught.write({"tests/test_b.py": None, "README.md": "Prose"})
    assert chosen(taught, "add") == ("ad", "learned")


@pytest.mark.parametrize(
    "edit", [{"settings.json": "{}"}, {"lib.py": LIBRARY + "X = 1"}, {"tests/conftest.py": None}]
)
def test_a_record_gone_stale_is_not_used(taught, edit):
    taught.write(edit)
    assert chosen(taught, "add") == ("abc", "static")


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "is damaged"), (json.dumps({"version": 2}), "a newer Keep Coding")]
)
def test_an_unreadable_record_is_reported_and_not_used(taught, text, cause):
    taught.write({".git/keep-coding/learned.json": text})
    reply = taught.ok("impact", "lib.py::add")
    assert reply["method"] == "static" and cause in reply["methodNote"]
    assert cause in health.checks(Repository.at(taught.root))[-1].message


def test_learning_leaves_the_repository_alone_and_survives_a_rebuild(taught, learned_once):
    assert learned_once["reply"]["learned"]["tests"] == 3
    assert taught.git("status", "--porcelain") == ""
    taught.ok("index", "--rebuild")
    assert chosen(taught, "add") == ("a", "learned")


@pytest.mark.slow
def test_it_works_beside_coverage_xdist_and_the_projects_own_sitecustomize(repo, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("MARK = 1")
    repo.write({**SUITE, "tests/test_d.py": "import sitecustomize\ndef test(): assert sitecustomize.MARK"})
    env = {
        "PYTHONPATH": str(tmp_path),
        "COVERAGE_FILE": str(tmp_path / "coverage"),
        "COVERAGE_PROCESS_CONFIG": "",
    }
    _, run = learn(repo, "-n", "2", "--cov=lib", env=env)
    assert run.returncode == 0 and "lib.py" in run.stdout, run.stdout
    assert chosen(repo, "double") == ("b", "learned")


@pytest.mark.slow
def test_a_file_that_was_not_seen_in_full_is_never_cleared(repo):
    repo.write(
        {
            **SUITE,
            "tests/test_d.py": "import lib\ndef test_one(): ...\ndef test_left_out(): lib.add(1, 2)",
            "tests/test_e.py": """\
                import subprocess, sys, lib
                def test(): subprocess.run([sys.executable, "-c", "pass"], env={})
                """,
            "tests/test_f.py": "import lib\ndef test_fails(): assert False\ndef test_after(): ...",
        }
    )
    lesson, _ = learn(repo, "-x", "-k", "not left_out")
    assert lesson.tests_recorded == 3
    assert chosen(repo, "add") == ("adef", "learned")


def test_a_command_that_teaches_nothing_is_refused_and_keeps_the_record(taught):
    result = taught.cli("index", "--learn", "python -c pass", "--json")
    assert (result.code, result.json["error"]["code"]) == (1, "nothing-learned")
    assert chosen(taught, "add") == ("a", "learned")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "problem"),
    [("pass", "executed no function"), ("open('lib.py', 'a').write('X = 1')", "lib.py changed")],
)
def test_a_run_that_does_not_show_this_code_is_not_recorded(repo, body, problem):
    repo.write({"lib.py": LIBRARY, "test_a.py": f"def test(): {body}"})
    lesson, _ = learn(repo)
    assert lesson.tests_recorded == 0 and problem in lesson.problem


def test_faked_file_functions_and_imported_helpers_leave_the_record_exact(repo):
    repo.commit(
        {
            ".gitignore": "__pycache__\n.pytest_cache",
            "lib.py": "def build(): return 1\ndef serve(): return 2\n",
            "tests/app.py": "import lib\nAPP = lib.build()\n",
            "tests/test_a.py": """\
                import os, lib
                def test(monkeypatch):
                    with monkeypatch.context() as patch:
                        patch.setattr(os, "lstat", None)
                        lib.serve()
                """,
            "tests/test_b.py": "def test(): __import__('ap' + 'p')",
            "tests/test_c.py": "def test(): import app",
            "tests/test_d.py": "import lib\ndef test(): assert lib.build",
        }
    )
    repo.ok("index", "--learn", "python -m pytest")
    for name, tests in [("serve", "a"), ("build", "bc")]:
        reply = repo.ok("impact", f"lib.py::{name}")
        assert (reply["method"], sorted(reply["tests"])) == (
            "learned",
            [f"tests/test_{each}.py" for each in tests],
        )


def test_a_run_of_some_files_renews_them_and_keeps_the_rest_that_still_holds(taught):
    taught.commit(
        {
            "lib.py": LIBRARY.replace("(lambda: a * 2)()", "add(a, a)").replace(
                "in_child():\n", "in_child():\n    add(0, 0)\n"
            )
        }
    )
    lesson, _ = learn(taught, "tests/test_b.py")
    assert lesson.tests_recorded == 1
    # test_c.py ran `in_child`, which has changed since, so nothing clears it any more.
    assert chosen(taught, "add") == ("abc", "static")
    assert chosen(taught, "double") == ("bc", "learned")
    learn(taught, "tests/test_c.py")
    assert chosen(taught, "double") == ("b", "learned")
    assert chosen(taught, "in_thread") == ("c", "learned")
    assert chosen(taught, "add") == ("abc", "learned")
    assert chosen(taught, "on_import") == ("abc", "static")
