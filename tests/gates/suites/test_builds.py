from keepcoding.gates.suites.builds import builds_before
from keepcoding.gates.suites.commands import recognise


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
