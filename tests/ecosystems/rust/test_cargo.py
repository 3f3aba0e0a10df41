import pytest

from keepcoding.gates.suites.running import finding_against_pass
from tests.ecosystems.runs import printing, statuses


def test_cargo_names_doctests_without_their_line_in_any_colour(read):
    output = (
        "   Running src/lib.rs (a)\ntest a::b::t ... ok\n   Doc-tests shop\ntest lib.rs - f (line 3) ... ok\n"
    )
    files = dict.fromkeys(("shop/src/lib.rs", "shop/src/a.rs", "shop/src/a/b/mod.rs"), "")
    assert [each.id for each in read("cargo", files, output=output)] == [
        "shop/src/a/b/mod.rs::a::b::t",
        "lib.rs - f",
    ]
    assert read("cargo", {}, output="test a ... ok") is read("ctest", {}, output="Passed") is None
    coloured = output.replace("ok", "\x1b[32mok\x1b[0m").replace("Running", "\x1b[1mRunning\x1b[0m")
    assert read("cargo", files, output=coloured) == read("cargo", files, output=output)


def test_cargo_tells_a_binary_that_finished_from_one_that_exited(tree):
    output = (
        "     Running unittests src/lib.rs (target/debug/deps/shop-1)\n\nrunning 3 tests\n"
        "test cart::tests::adds ... ok\ntest slow ... ignored, later\ntest noisy ... printed\nFAILED\n\n"
        "failures:\n\nfailures:\n    noisy\n\ntest result: FAILED. 1 passed; 1 failed\n\n"
        "     Running tests/sums.rs (target/debug/deps/sums-1)\n\nrunning 1 test\n"
    )
    assert statuses(printing("cargo test", output, tree({"src/lib.rs": "", "src/cart.rs": ""}))) == {
        "src/cart.rs::cart::tests::adds": "passed",
        "src/lib.rs::slow": "skipped",
        "src/lib.rs::noisy": "failed",
        "tests/sums.rs": "failed",
    }


@pytest.mark.parametrize(
    ("heading", "exited"),
    [("     Running {} (target/debug/deps/shop-1)", "src/lib.rs"), ("     Running `target/debug/{}`", "")],
)
def test_cargos_next_binary_does_not_vouch_for_one_that_exited_in_mid_line(tree, heading, exited):
    output = (
        f"     Running `rustc src/lib.rs`\n{heading.format('src/lib.rs')}\n\nrunning 1 test\ntest a ... "
        f"{heading.format('tests/b.rs')}\n\nrunning 1 test\ntest b ... ok\n\ntest result: ok. 1 passed\n"
    )
    run = printing("cargo test", output, tree({"src/lib.rs": ""}))
    assert finding_against_pass(run).code == "failures-hidden"
    assert ([each.file for each in run.failed], [each.name for each in run.report.passed]) == (
        [exited],
        ["b"],
    )


def test_a_result_belongs_to_the_workspace_member_that_defines_the_test(read):
    files = {"a/tests/it.rs": "fn first() {}", "b/tests/it.rs": "fn second() {}"}
    output = "   Running tests/it.rs (it-1)\ntest second ... ok\n"
    assert [each.id for each in read("cargo", files, output=output)] == ["b/tests/it.rs::second"]
