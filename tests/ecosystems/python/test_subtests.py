from tests.ecosystems.runs import statuses
from tests.gate_contexts import runs_of

TESTS = """\
    import pytest, unittest

    def test_partly(subtests):
        for number in (1, 2):
            with subtests.test(number=number):
                if number == 2: pytest.skip(str(number))

    def test_wholly(subtests):
        with subtests.test(): pass
        pytest.skip("not here")

    class Cart(unittest.TestCase):
        def test_partly(self):
            with self.subTest():
                self.skipTest("not this one")

        @unittest.skip("not here")
        def test_wholly(self):
            with self.subTest():
                self.skipTest("not here")
    """


def test_a_skipped_subtest_does_not_skip_its_test(repo):
    runs = runs_of(repo, {"test_a.py": TESTS}, {})
    for command, count in [("python -m pytest", 4), ("python -m unittest", 2)]:
        found = statuses(runs.on_candidate(command, "acceptance"))
        assert [(name.rpartition("_")[2], found[name]) for name in sorted(found)] == [
            ("partly", "passed"),
            ("wholly", "skipped"),
        ] * (count // 2)


def test_coverage_can_report_after_a_run_of_unittest(repo):
    runs = runs_of(repo, {"test_a.py": TESTS}, {})
    assert runs.on_candidate("python -m coverage run -m unittest", "acceptance").report.passed
    assert runs.on_candidate("python -m coverage report", "acceptance").run.succeeded
