"""Loaded as `sitecustomize` by a project's own Python, of any version. Records what unittest's runner saw.

The report is a JSON list of [file or module, name, status] and perhaps a remark.
"""

import os
import sys


def identify(test):
    test = getattr(test, "test_case", test)  # a subtest counts as its test
    kind = type(test)
    if kind.__module__ == "unittest.loader":  # stands in for a module that did not load
        return test._testMethodName, ""
    if kind.__name__ == "_ErrorHolder":  # "setUpClass (package.module.Class)"
        step, _, owner = test.id().rstrip(")").partition(" (")
        module, _, name = (owner, "", "") if owner in sys.modules else owner.rpartition(".")
        return file_of(module), "::".join(filter(None, [name, step]))
    doctest = getattr(test, "_dt_test", None)
    if getattr(doctest, "filename", None):  # it belongs to the file that holds it
        return os.path.abspath(doctest.filename), doctest.name
    name = test.id().replace(kind.__module__ + ".", "", 1)
    return file_of(kind.__module__), name.replace(".", "::")


def file_of(module):
    path = getattr(sys.modules.get(module), "__file__", None)
    return os.path.abspath(path) if path else module


def rows_of(result, started):
    cut_short = result.shouldStop and result.wasSuccessful()
    rows = [[*test, "passed"] for test in started]
    skipped = [(test, why) for test, why in result.skipped if not hasattr(test, "test_case")]  # no subtests
    for status, found in (
        ("skipped", skipped + result.expectedFailures),
        ("failed", result.failures + result.errors),
    ):
        rows += [[*identify(test), status] for test, _ in found]
    remark = "it passed, but is marked as expected to fail"
    rows += [[*identify(test), "failed", remark] for test in result.unexpectedSuccesses]
    if cut_short:
        rows.append(["", "the session", "failed", "it was stopped before all tests had run"])
    return rows


def listen(report):
    import json
    import unittest

    run, start_test = unittest.TextTestRunner.run, unittest.TestResult.startTest

    def noting_start(result, test):
        started.setdefault(id(result), []).append(identify(test))
        start_test(result, test)

    def recording_run(runner, suite):
        unittest.TextTestRunner.run = run  # a runner that a test starts is not ours
        result = run(runner, suite)
        with open(report, "w") as file:
            json.dump(rows_of(result, started.get(id(result), [])), file)
        return result

    started = {}
    unittest.TextTestRunner.run, unittest.TestResult.startTest = recording_run, noting_start


def load_next_sitecustomize():
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        sys.modules["sitecustomize"] = ours


load_next_sitecustomize()
if (
    any(
        word.endswith(("unittest", ".py", "django", "django-admin"))
        for word in getattr(sys, "orig_argv", ["unittest"])
    )
    and "KEEP_CODING_REPORT" in os.environ
):
    listen(os.environ.pop("KEEP_CODING_REPORT"))
