import json
import random

import pytest

from keepcoding.ecosystems.reports import (
    Result,
)
from tests.ecosystems.runs import printing, statuses


def test_go_tests_are_traced_through_their_own_module(read):
    files = {
        "go.mod": "module shop\n",
        "api/go.mod": "module shopping\n",
        "bad/go.mod": "",
        "a.txt": "module x",
    }
    files |= {"api/a_test.go": "func TestA(", "a_test.go": "func TestA(", "a.go": "func TestB("}
    lines = ["--- FAIL: TestA (0s)", "FAIL\tshopping", '{"not json', "--- PASS: TestB (0s)", "PASS"]
    lines += ["=== RUN   TestA", "ok  \tshop", "--- PASS: TestA (0s)", "ok  \tshopping"]
    assert [(each.id, each.status) for each in read("go", files, output="\n".join(lines))] == [
        ("api/a_test.go::TestA", "failed"),
        ("shop::TestB", "passed"),
        ("a_test.go::TestA", "failed"),  # it never ended
        ("api/a_test.go::TestA", "passed"),
        ("api/a_test.go", "failed"),  # its binary never got to the end
    ]
    assert read("go", {}, output="FAIL\tshop/none [setup failed]") == [Result("shop/none", "", "failed")]
    assert read("go", {}, output="5\nPASS") is None


@pytest.mark.parametrize("seed", range(10))
def test_go_packages_may_tell_their_events_in_any_order(read, seed):
    def lines(package, word, end):
        return iter(["=== RUN   TestA", f"--- {word}: TestA (0.00s)", word, f"{end}\t{package}\t0.1s"])

    packages = {
        "a": lines("a", "PASS", "ok  "),
        "b": lines("b", "PASS", "ok  "),
        "c": lines("c", "FAIL", "FAIL"),
    }
    turns = random.Random(seed).sample("abc" * 4, 12)
    events = (json.dumps({"Package": name, "Output": f"{next(packages[name])}\n"}) for name in turns)
    assert sorted(read("go", {}, output="\n".join(events))) == [
        Result("a", "TestA", "passed"),
        Result("b", "TestA", "passed"),
        Result("c", "TestA", "failed"),
    ]


def test_go_may_print_coverage_after_its_summary_and_only_go_mod_names_a_module(read):
    files = {"a.txt": "module shop", "go/go.mod": "module shop", "go/a_test.go": "func TestA("}
    output = "--- PASS: TestA (0s)\nPASS\ncoverage: 9% of statements\nok  \tshop\t0s"
    assert read("go", files, output=output) == [Result("go/a_test.go", "TestA", "passed")]


def test_go_tells_a_package_that_passed_from_one_that_merely_exited(tree):
    tests = {"a/a_test.go": "func TestA(t *testing.T) {}", "b/b_test.go": "", "c/c_test.go": ""}
    files = tree({"go.mod": "module shop\n", **tests})
    lines = [
        *(
            "=== RUN   TestA",
            "=== RUN   TestA/later",
            "--- PASS: TestA (0.00s)",
            "    --- SKIP: TestA/later (0.00s)",
        ),
        *(
            "PASS",
            "ok  \tshop/a\t0.1s",
            "ok  \tshop/b\t0.1s",
            "FAIL\tshop/c [build failed]",
            "?   \tshop/d\t[no test files]",
        ),
    ]
    expected = {"a/a_test.go::TestA": "passed", "a/a_test.go::TestA/later": "skipped"}
    expected |= {"b/b_test.go": "failed", "c/c_test.go": "failed"}
    for output in (lines, [json.dumps({"Output": f"{line}\n"}) for line in lines]):
        assert statuses(printing("go test ./...", "\n".join(output), files)) == expected
