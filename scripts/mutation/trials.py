"""Runs tests in forks of this process, which has imported the product once."""

import contextlib
import functools
import gc
import importlib
import inspect
import os
import pkgutil
import resource
import shutil
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import coverage
import hypothesis
import pytest
from _pytest.runner import runtestprotocol
from hypothesis import strategies

from scripts.mutation import ledger
from scripts.mutation.ledger import Survey
from scripts.mutation.mutants import Mutant, digest, places_in

_PRELOADED = ("cli", "operations", "workflow", "gates", "claims", "store", "system", "domain")
_LIBRARIES = (
    *("sqlalchemy.dialects.sqlite", "alembic.command", "rich.console", "typer"),
    *("wcmatch.glob", "pydantic.main", "yaml", "pdb", "unittest.mock"),
)
_TEMP = Path("/tmp/tests")
_RUNNING = Path("/tmp/running")  # the index of the test that a fork has reached
_MAX_BYTES = 4 << 30
_CACHED: list[Any] = []  # the pure rules that remember their answers
_places_in = functools.cache(places_in)


def _preload() -> set[str]:
    """Import what most tests need, and return the places that this runs."""
    for library in _LIBRARIES:
        importlib.import_module(library)
    tracer = _tracer()
    with tracer.collect():
        for name in _PRELOADED:
            package = importlib.import_module(f"keepcoding.{name}")
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                importlib.import_module(module.name)
    for name, loaded in list(sys.modules.items()):
        if name.startswith("keepcoding.domain."):
            _CACHED.extend(each for each in vars(loaded).values() if hasattr(each, "cache_clear"))
    models = [importlib.import_module("keepcoding.domain.model").Model]
    for model in models:
        model.model_rebuild()  # which each fork would otherwise do on first use
        models += model.__subclasses__()
    return set(_places_run(tracer))


class Bench:
    """Holds the tests, collected once. `work` is called from inside that pytest session."""

    def __init__(self, work: Callable[["Bench"], None]) -> None:
        self._work = work

    def open(self, folders: Sequence[str]) -> None:
        self.run_on_import = _preload()
        if _pytest(["-m", "not slow", *folders], self):
            sys.exit(f"pytest could not run {' '.join(folders)} at HEAD.")

    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed:
            return None
        self._items = {item.nodeid: item for item in session.items}
        hypothesis.find(strategies.text(), bool)  # its first use reads every module, which takes seconds
        self._work(self)
        return True

    def survey(self) -> list[Survey]:
        """The passing tests. Only those that are new, changed or have not passed yet are run."""
        versions = {_version(item): item for item in self._items.values()}
        known = {test.version for test in ledger.history(Survey) if test.passed}
        _in_fork(lambda: _survey([item for version, item in versions.items() if version not in known]))
        surveyed = {test.version: test for test in ledger.history(Survey)}
        return [test for version, test in surveyed.items() if version in versions and test.passed]

    def first_to_fail(
        self, tests: Sequence[Survey], mutant: Mutant | None = None, *, reimport: bool = False
    ) -> int | None:
        """The index of the first test that fails, hangs or cannot be loaded."""

        def run() -> int:
            _allow(1)
            if not mutant or (not reimport and _swap_code(mutant.path)):
                return _run(tests, self._items)
            for name in [name for name in sys.modules if name.partition(".")[0] in ("keepcoding", "tests")]:
                del sys.modules[name]
            return _pytest(list(dict.fromkeys(test.id.partition("::")[0] for test in tests)), _Anew(tests))

        _RUNNING.write_text("0")
        with _on_disk(mutant) if mutant else contextlib.nullcontext():
            return int(_RUNNING.read_text()) if _in_fork(run) else None


class _Anew:
    """Runs tests that were collected again, after a change to what happens on import."""

    def __init__(self, tests: Sequence[Survey]) -> None:
        self._tests = tests

    def pytest_runtestloop(self, session: pytest.Session) -> None:
        os._exit(_run(self._tests, {item.nodeid: item for item in session.items}))


def _survey(items: Sequence[pytest.Item]) -> int:
    for item in items:
        tracer, started = _tracer(), sum(os.times()[:4])
        with tracer.collect():
            passed = _passes(item)
        seconds = round(sum(os.times()[:4]) - started, 2)
        ledger.record(Survey(item.nodeid, _version(item), passed, seconds, _places_run(tracer)))
    return 0


def _run(tests: Sequence[Survey], items: Mapping[str, pytest.Item]) -> int:
    for index, test in enumerate(tests):
        _RUNNING.write_text(str(index))
        _allow(test.seconds)
        if not _passes(items[test.id]):
            return 1
    return 0


def _passes(item: pytest.Item) -> bool:
    for cached in _CACHED:
        cached.cache_clear()  # or a test would not run the code whose answer an earlier one left behind
    return all(report.passed for report in runtestprotocol(item, log=False))


def _allow(seconds: float) -> None:
    # CPU time ends a loop, whatever the machine's load; the clock only has to end a wait.
    signal.setitimer(signal.ITIMER_PROF, 5 + 3 * seconds)
    signal.alarm(int(60 + 20 * seconds))


def _version(item: pytest.Item) -> str:
    assert isinstance(item, pytest.Function)
    return digest(item.nodeid, _source_of(item.function))


_source_of = functools.cache(inspect.getsource)


def _tracer() -> coverage.Coverage:
    tracer = coverage.Coverage(
        data_file=None, config_file=False, include=[str(Path("keepcoding/*").resolve())]
    )
    tracer.set_option("run:disable_warnings", ["no-data-collected"])
    return tracer


def _places_run(tracer: coverage.Coverage) -> list[str]:
    data = tracer.get_data()
    found = set()
    for file in data.measured_files():
        places = _places_in(Path(file[file.rindex("keepcoding/") :]))
        found |= {places[line][1] for line in data.lines(file) or [] if line in places}
    return sorted(found)


def _pytest(arguments: list[str], plugin: object) -> int:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"

    class Restore:
        def pytest_sessionstart(self) -> None:
            del os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]  # the projects under test have their own pytest

    options = [
        "-p",
        "no:cacheprovider",
        "-qq",
        "--capture=no",
        "--tb=no",
        "--disable-warnings",
        f"--basetemp={_TEMP}",
    ]
    return pytest.main([*options, *arguments], plugins=[plugin, Restore()])


def _in_fork(work: Callable[[], int]) -> int:
    gc.freeze()
    if (child := os.fork()) == 0:
        try:
            os.setpgid(0, 0)
            resource.setrlimit(resource.RLIMIT_DATA, (_MAX_BYTES, _MAX_BYTES))
            for stream in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            os._exit(work())
        finally:
            os._exit(3)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    shutil.rmtree(_TEMP, ignore_errors=True)
    return status


@contextlib.contextmanager
def _on_disk(mutant: Mutant) -> Iterator[None]:
    def write(content: bytes) -> None:
        mutant.path.write_bytes(content)
        Path(cache_from_source(str(mutant.path))).unlink(missing_ok=True)

    original = mutant.path.read_bytes()
    mutated = mutant.applied_to(original)
    compile(mutated, mutant.path, "exec")  # a slip of ours must not count as a kill
    _functions_in(mutant.path)
    write(mutated)
    try:
        yield
    finally:
        write(original)


@functools.cache
def _functions_in(path: Path) -> list[FunctionType]:
    gc.unfreeze()
    file = str(path.resolve())
    return [
        each for each in gc.get_objects() if type(each) is FunctionType and each.__code__.co_filename == file
    ]


def _swap_code(path: Path) -> bool:
    """Give the loaded functions the code that is now on disk, which is far quicker than importing anew."""
    pending = [compile(path.read_bytes(), path.resolve(), "exec")]
    codes: dict[tuple[str, int], list[CodeType]] = {}
    for code in pending:
        codes.setdefault((code.co_qualname, code.co_firstlineno), []).append(code)
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    for function in _functions_in(path):
        old = function.__code__
        match codes.get((old.co_qualname, old.co_firstlineno)):
            case [new] if new.co_freevars == old.co_freevars:
                function.__code__ = new
            case _:
                return False
    return True
