import pytest

from keepcoding.ecosystems.builds import builds_before, setup_commands
from keepcoding.ecosystems.commands import recognise
from keepcoding.execution.ignored_files import survey


def test_ctest_gets_the_phases_build_for_every_target(tree):
    ctest = recognise("ctest", tree({}))
    for build, expected in {
        "A=1 cmake --build b --target x y -j 2 -t=z": ["A=1 cmake --build b -j 2"],
        "cmake --build b": [],
        "cmake -E touch -t a": [],
        "meson --build -t a": [],
        "make -C b test_a": ["make -C b"],
        "ninja -C b -j 2 A=1": [],
        "make test_a": [],
    }.items():
        assert builds_before(ctest, [], [build]) == expected, build


def test_the_full_suites_own_builds_come_first_and_other_runners_need_none(tree):
    files = tree({})
    suite = [recognise(text, files) for text in ("ruff check", "cmake --build b", "ctest", "cmake --build c")]

    def builds(text):
        return builds_before(recognise(text, files), suite, ["make -C b a"])

    assert (builds("ctest"), builds("ctest -R a")) == (["cmake --build b"], ["make -C b"])
    assert builds("pytest") == builds("ruff check") == builds("ctest --build-and-test . b") == []


CONFIGURED = {
    "ninja/CMakeCache.txt": "CMAKE_GENERATOR:INTERNAL=Ninja\n",
    "out/meson-private/cmd_line.txt": "[options]\ntests = true\n",
    "config.status": "ac_cs_config=\"'--enable-a' 'CFLAGS=-O0 -g'\"\n",
}


@pytest.mark.parametrize(
    ("command", "tracked", "needed", "steps"),
    [
        ("ninja -C ninja test", {}, [], ["cmake -S . -B ninja -G Ninja", "cmake --build ninja"]),
        ("make test", {"Makefile": "test: ; meson test -C out\n"}, [], ["meson setup -Dtests=true out"]),
        ("sh ci.sh", {"ci.sh": "meson setup out\nmeson test -C out\n"}, [], []),
        ("make check", {}, [], ["autoreconf -fi", "./configure --enable-a 'CFLAGS=-O0 -g'"]),
        ("make check", {"configure": ""}, [], ["./configure --enable-a 'CFLAGS=-O0 -g'"]),
        ("make check", {}, ["Makefile"], []),
        ("sh ci.sh", {"ci.sh": "./configure\nmake check\n"}, [], []),
        ("pytest", {}, [], []),
    ],
)
def test_a_bare_checkout_is_set_up_as_the_work_tree_was(repo, tree, command, tracked, needed, steps):
    files = tree({"a.c": "", **tracked})
    repo.write(CONFIGURED)
    ignored = survey(repo.root, ["ninja/", "out/"], 0)
    assert setup_commands([recognise(command, files)], files, ignored.configured, needed) == steps
