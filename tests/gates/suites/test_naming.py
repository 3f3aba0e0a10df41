from keepcoding.ecosystems.reports import Result
from keepcoding.gates.suites.running import named


def test_a_test_that_fails_in_two_commands_is_named_once():
    assert named([Result("a.py", name, "failed") for name in "aba"]) == "a.py::a, a.py::b"
