from keepcoding.ecosystems.reports import Result
from keepcoding.gates.integrity.waivable import waivable_finding
from tests.gate_contexts import finished


def mark(code="code", path="a.py", names="a b c d", content=("one",)):
    tests = [Result("a.py", name, "failed") for name in names.split()]
    return waivable_finding(code, "", path, tests=tests, content=content).fingerprint


def test_a_waiver_holds_for_the_same_tests_and_content_only():
    assert mark() == mark(names="d c b[1] b[2] a")
    assert len({mark(), mark("other"), mark(path="b.py"), mark(names="a b"), mark(content=["two"])}) == 5


def test_what_is_empty_is_left_out():
    silent = waivable_finding("code", "", "", content=[], run=finished("a"))
    spoken = waivable_finding("code", "", "a.py", content=[], run=finished("a", output="why"))
    assert [(each.path, each.excerpt) for each in (silent, spoken)] == [(None, None), ("a.py", "why")]
