import time

from keepcoding.gates.suites.ignored_files import survey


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
        "dist/old.js",
        "mixed/old.py",
        ".env",
        "env/",
        "node_modules/",
        "shop/_version.py",
    ]
    assert found.fresh == ["mixed/new.py"]
    assert found.cmake_folders == ["build"]
    assert found.caches_named_in(["import maths", "run()"]) == ["maths.pyc"]
