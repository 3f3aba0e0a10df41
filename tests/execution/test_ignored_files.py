import os
import time

from keepcoding.execution.ignored_files import bare_name, is_compiled, survey
from tests.support import Repo


def test_ignored_files_are_sorted_by_what_a_checkout_needs(repo):
    repo.write({"data/old.csv": "", "dist/old.js": "", "mixed/old.py": "", ".env": ""})
    since_ms = max(path.stat().st_ctime_ns for path in repo.root.rglob("*")) // 1_000_000
    time.sleep(0.02)  # file times are coarse
    repo.write(
        {
            "mixed/new.py": "",
            "mixed/__pycache__/new.pyc": "",
            "env/pyvenv.cfg": "",
            "node_modules/ms/index.js": "",
            "build/CMakeCache.txt": "",
            "Cargo.toml": "",
            "target/debug/shop": "",
            "shop/_version.py": "",
            "program": b"\x7fELF",
            "notes.md": "",
            "run.log": "",
            "maths.pyc": "",
        }
    )
    ignored = [
        "data/",
        "dist/",
        "mixed/",
        ".env",
        "env/",
        "node_modules/",
        "build/",
        "target/",
        "shop/_version.py",
    ]
    found = survey(repo.root, [*ignored, "program", "notes.md", "run.log", "maths.pyc"], since_ms)
    assert found.needed == [
        "data/",
        "dist/",
        "mixed/old.py",
        ".env",
        "env/",
        "node_modules/",
        "shop/_version.py",
    ]
    assert found.fresh == ["mixed/new.py"]
    assert found.configured == ["build"]
    assert found.caches_named_in(["import maths", "run()"]) == ["maths.pyc"]


def test_only_what_a_test_could_read_is_fresh(tmp_path):
    fresh = ["out/b.py", "out/a.py", "out/d/c.py", "out/c.py"]
    idle = ["out/run.log", "out/coverage/a.js", ".claude/settings.json", "conda/conda-meta/a", "target/a"]
    Repo(tmp_path).write(dict.fromkeys([*fresh, *idle], ""))
    (tmp_path / "link").symlink_to("out")
    os.mkfifo(tmp_path / "pipe")
    os.utime(tmp_path / "out/a.py", (0, 0))
    found = survey(tmp_path, ["out/", "out/", ".claude/", "conda/", "target/", "pipe", "gone"], 1_000)
    assert found.fresh == [*sorted(fresh), "target/a"]
    assert found.needed == ["conda/", "gone"]
    assert "link" in survey(tmp_path, ["link"], 1_000).fresh


def test_a_folder_of_very_many_files_is_copied_whole_unless_it_is_output(tmp_path, monkeypatch):
    monkeypatch.setattr("keepcoding.execution.ignored_files._MAX_FILES_IN_A_FOLDER", 2)
    Repo(tmp_path).write(dict.fromkeys(("data/a", "data/b", "dist/a", "dist/b"), ""))
    found = survey(tmp_path, ["data/", "dist/"], 0)
    assert (found.needed, found.fresh, found.products) == (["data/"], [], ["dist/"])


def test_a_cache_is_named_by_its_file_and_bytecode_by_its_module(tmp_path):
    found = survey(tmp_path, ["a/.rates.cpython-311.pyc", "a/coverage/", "a/run.log", "b.log"], 0)
    assert found.caches_named_in(["import rates", "open('coverage'); open('run.log'); b"]) == found.caches[:3]
    assert found.caches_named_in(["nothing"]) == []


def test_a_folder_has_a_name_and_is_no_program(tmp_path):
    assert (bare_name("a/.local.d/"), is_compiled(tmp_path)) == ("local", False)


def test_of_leftovers_only_object_files_are_products_and_cargos_output_is_left_alone(repo):
    repo.write({"a.o": "", "a.log": "", "Cargo.toml": "", "target/CMakeCache.txt": ""})
    found = survey(repo.root, ["a.o", "a.log", "target/"], 0)
    assert (found.products, found.configured) == (["a.o"], [])


def test_each_configured_folder_inside_a_build_folder_is_found(repo):
    repo.write(
        {
            "out/debug/CMakeCache.txt": "",
            "out/ninja/meson-private/coredata.dat": "",
            "out/ninja/build.ninja": "",
        }
    )
    assert survey(repo.root, ["out/"], 0).configured == ["out/debug", "out/ninja"]
