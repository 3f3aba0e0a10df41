"""Trace the Python processes that a test starts, then give way to the `sitecustomize` that this one hides."""

import os
import sys


def _run_hidden_one():
    ours, import_path = sys.modules.pop(__name__), sys.path[:]
    folder = os.path.dirname(os.path.abspath(__file__))
    position = next(index for index, each in enumerate(import_path) if os.path.abspath(each) == folder)
    sys.path[:] = [each for each in import_path if os.path.abspath(each) != folder]
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
        sys.path.insert(position, folder)


if os.environ.get("PYTEST_CURRENT_TEST"):
    import keep_coding_tracer

    keep_coding_tracer.start(os.environ["PYTEST_CURRENT_TEST"].partition("::")[0])
_run_hidden_one()
