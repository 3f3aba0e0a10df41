import os
import shutil
import time

import pytest

from keepcoding.execution.ignored_files import survey
from keepcoding.gates import acceptance
from keepcoding.gates.suites.build_products import BuildProducts
from tests.gate_contexts import context_of

PROGRAM = b"\x7fELF"


def write_programs(repo, files):
    repo.write(files)
    for name in files:
        (repo.root / name).chmod(0o755)


def times(repo):
    return {str(path.relative_to(repo.root)): path.lstat().st_mtime_ns for path in repo.root.rglob("*")}


def test_fresh_programs_and_the_objects_of_the_change_look_old_while_a_command_runs(repo):
    write_programs(repo, {"old": PROGRAM, "cart.o": PROGRAM})
    since_ms = time.time_ns() // 1_000_000
    time.sleep(0.02)  # file times are coarse
    doubtful = ["test_cart", "out/test_till", "cmake/tests/unit", "cmake/CMakeFiles/cart.cpp.o"]
    write_programs(repo, dict.fromkeys([*doubtful, "till.o", "node_modules/tool"], PROGRAM))
    write_programs(repo, {"run.sh": "#!/bin/sh\n"})
    repo.write({"cmake/CMakeCache.txt": "", "core": PROGRAM})
    (repo.root / "link").symlink_to("node_modules/tool")
    ignored = ["old", "cart.o", "test_cart", "out/", "cmake/", "till.o", "node_modules/", "run.sh", "core"]
    found = survey(repo.root, [*ignored, "link", "gone"], since_ms)
    before = times(repo)

    with BuildProducts(repo.root, found, ["src/cart.cpp", "till.py"], since_ms).outdated():
        assert {name for name, at in times(repo).items() if 0 < at < before[name]} == {*doubtful, "cart.o"}
        os.utime(repo.root / "test_cart", ns=(0, 5))  # as a build would
    assert times(repo) == {**before, "test_cart": 5}


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_does_not_take_a_forged_program_for_up_to_date(repo):
    makefile = f"test: check\n\t./check\ncheck: cart.c\n\tcp {shutil.which('false')} check\n".encode()
    before = {".gitignore": "check\n", "Makefile": makefile, "cart.c": ""}
    context = context_of(repo, before, {"cart.c": "// discounts\n", "check": ""}, ["make test"])
    shutil.copy(shutil.which("true"), repo.root / "check")
    assert [each.code for each in acceptance.check(context).findings] == ["command-failed"]
