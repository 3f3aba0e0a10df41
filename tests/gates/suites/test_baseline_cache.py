import os
import time

from keepcoding.ecosystems.reports import NOT_BUILT, Report, Result
from keepcoding.gates.suites.baseline_cache import AtStart, BaselineCache


def test_an_entry_is_read_back_under_its_own_key_only(tmp_path):
    results = [Result("a.py", "a", "failed", "why")]
    BaselineCache(tmp_path, "one").store(AtStart(True, Report(results)))
    BaselineCache(tmp_path, "two").store(AtStart(False, None))
    succeeded, report, _ = BaselineCache(tmp_path, "one").load()
    assert (succeeded, report.results) == (True, results)
    assert BaselineCache(tmp_path, "two").load() == (False, None, [])
    assert BaselineCache(tmp_path, "three").load() is None


def test_entries_go_after_two_weeks(tmp_path):
    caches = {}
    for days in (13.9, 14.1):
        before = set(tmp_path.rglob("*.json"))
        caches[days] = BaselineCache(tmp_path, days)
        caches[days].store(AtStart(True, None))
        (entry,) = set(tmp_path.rglob("*.json")) - before
        os.utime(entry, (0, time.time() - days * 86_400))
    BaselineCache(tmp_path, "today").store(AtStart(True, None))
    assert [days for days, cache in caches.items() if cache.load()] == [13.9]


def test_only_a_failure_of_the_same_test_excuses_one(tree):
    files = tree({"a.py": "", "red.py": ""})
    rows = [("a.py", "good", "passed"), ("a.py", "bad", "failed"), ("red.py", "", "failed")]
    rows += [("a.py", "mixed[1]", "passed"), ("a.py", "mixed[2]", "failed"), ("gone.py", "moved", "failed")]
    at_start = AtStart(False, Report(Result(*row) for row in rows))
    for file, name, expected in [
        ("a.py", "bad", True),
        ("a.py", "good", False),
        ("a.py", "mixed[1]", False),
        ("a.py", "mixed[3]", True),
        ("a.py", "", False),  # it loaded then
        ("red.py", "", True),
        ("red.py", "any", True),
        ("new.py", "moved", True),
        ("new.py", "bad", False),
        ("new.py", "new", False),
    ]:
        assert at_start.had_failed(Result(file, name, "failed"), files) is expected, (file, name)
    assert not AtStart(False, None).had_failed(Result("a.py", "bad", "failed"), files)


def test_a_test_that_was_never_built_excuses_only_its_not_being_built(tree):
    unbuilt, failed = Result("", "a", "failed", NOT_BUILT), Result("", "a", "failed")
    at_start = AtStart(False, Report([unbuilt]))
    files, other = tree({}), Result("a.c", "b", "failed", NOT_BUILT)
    assert [at_start.had_failed(now, files) for now in (unbuilt, failed, other)] == [True, False, False]
    assert AtStart(False, Report([failed])).had_failed(failed, files)
