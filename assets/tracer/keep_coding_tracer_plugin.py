"""Tell the tracer which test file pytest is working for."""

import os
from collections import Counter

import keep_coding_tracer as tracer
import pytest

_NARROWING_OPTIONS = ("-k", "-m", "--deselect", "--lf", "--last-failed", "--sw", "--stepwise")

# A pytest that a test has started is part of that test, and `sitecustomize` is already tracing it.
_watching = bool(os.environ.get("PYTEST_CURRENT_TEST"))


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    global _watching
    if not _watching:
        _watching = True
        tracer.start(tracer.IMPORT)
        early_config.pluginmanager.register(_Watcher(), "keep-coding-watcher")


def _file_of(node):
    return tracer.path_of(str(getattr(node, "path", None) or node.fspath)) or tracer.IMPORT


class _Watcher:
    def __init__(self):
        self._collected = set()
        self._deselected = set()
        self._told = set()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector):
        is_in_module = collector.getparent(pytest.Module) is not None
        tracer.switch(_file_of(collector) if is_in_module else tracer.IMPORT)
        outcome = yield
        if is_in_module:
            self._collected.add(_file_of(collector))
            if outcome.excinfo or outcome.get_result().failed:
                tracer.note("blind", _file_of(collector))
        tracer.switch(tracer.IMPORT)

    def pytest_deselected(self, items):
        self._deselected.update(map(_file_of, items))

    def pytest_collection_finish(self, session):
        """What the project's settings leave out never runs; what one command line leaves out may."""
        arguments = [str(each) for each in session.config.invocation_params.args]
        partial = (
            self._deselected if any(each.startswith(_NARROWING_OPTIONS) for each in arguments) else set()
        )
        if any("::" in each for each in session.config.args):
            return
        counts = Counter(map(_file_of, session.items))
        for test in self._collected - partial:
            tracer.note("expect", test, str(counts[test]))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item):
        test = _file_of(item)
        tracer.switch(test)
        self._tell(item.nodeid.partition("::")[0], test)  # the name that child processes will use
        requested = getattr(item, "_request", None)
        yield
        for fixture in {*getattr(item, "fixturenames", ()), *getattr(requested, "_fixture_defs", ())}:
            self._tell(f"<fixture {fixture}>", test)
        tracer.note("ran", test)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        """A fixture of a package or session is set up once, for every file that asks for it."""
        if fixturedef.scope not in ("package", "session"):
            yield
            return
        shared = f"<fixture {fixturedef.argname}>"
        previous = tracer.switch(shared)
        yield
        tracer.switch(previous)

    def pytest_sessionfinish(self):
        tracer.switch(tracer.IMPORT)

    def _tell(self, bucket, test):
        if (bucket, test) not in self._told:
            self._told.add((bucket, test))
            tracer.note("serves", bucket, test)
