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
from collections.abc import Callable, Generator, Iterator, Sequence
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType, FunctionType

import coverage
import pytest

from scripts.mutation import ledger
from scripts.mutation.ledger import Survey
from scripts.mutation.mutants import Mutant, digest, places_in

_PRELOADED = ("cli", "operations", "workflow", "gates", "claims", "store", "system", "domain")
_LIBRARIES = (
    *("hypothesis.strategies", "sqlalchemy.dialects.sqlite", "alembic.command", "rich.console", "typer"),
    *("wcmatch.glob", "pydantic.main", "yaml", "pdb", "unittest.mock"),
)
_TEMP = Path("/tmp/tests")
_NOTES = Path("/tmp/notes")
_MOST_BYTES = 4 << 30
_places_in = functools.cache(places_in)


def preload() -> set[str]:
    """Import what most tests need, and return the places that this runs."""
    for library in _LIBRARIES:
        importlib.import_module(library)
    tracer = _tracer()
    with tracer.collect():
        for name in _PRELOADED:
            package = importlib.import_module(f"keepcoding.{name}")
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                importlib.import_module(module.name)
    models = [importlib.import_module("keepcoding.domain.model").Model]
    for model in models:
        model.model_rebuild()  # which each fork would otherwise do on first use
        models += model.__subclasses__()
    return set(_places_run(tracer))


def survey(folders: Sequence[str]) -> list[Survey]:
    """The passing tests in these folders. Only those that are new or changed are run."""
    if _in_fork(lambda: _pytest(["-m", "not slow", *folders], _Surveyor())) not in (0, 1, 5):
        sys.exit(f"pytest could not collect {' '.join(folders)} at HEAD.")
    known = ledger.latest(Survey)
    return [known[name] for name in _NOTES.read_text().splitlines() if name in known and known[name].passed]


def first_to_fail(
    tests: Sequence[Survey], mutant: Mutant | None = None, *, reimport: bool = False
) -> int | None:
    """The index of the first test that fails, hangs or cannot be loaded."""

    def run() -> int:
        if mutant and (reimport or not _swap_code(mutant.path)):
            for name in [name for name in sys.modules if name.partition(".")[0] == "keepcoding"]:
                del sys.modules[name]
        files = dict.fromkeys(test.id.partition("::")[0] for test in tests)
        return _pytest(["-x", *files], _Watchdog(tests))

    _NOTES.write_text("0")
    with _on_disk(mutant) if mutant else contextlib.nullcontext():
        return int(_NOTES.read_text()) if _in_fork(run) else None


class _Surveyor:
    def __init__(self) -> None:
        self.passed = False

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        _NOTES.write_text("\n".join(item.nodeid for item in items))
        known = {test.version for test in ledger.history(Survey)}
        items[:] = [item for item in items if _version(item) not in known]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Function) -> Generator[None, object, object]:
        tracer, started, self.passed = _tracer(), sum(os.times()[:4]), True
        with tracer.collect():
            result = yield
        seconds = round(sum(os.times()[:4]) - started, 2)
        ledger.record(Survey(item.nodeid, _version(item), self.passed, seconds, _places_run(tracer)))
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.passed &= report.passed


class _Watchdog:
    """Runs the given tests in their order, notes which one is running, and ends one that hangs."""

    def __init__(self, tests: Sequence[Survey]) -> None:
        self.tests = tests
        self.order = {test.id: index for index, test in enumerate(tests)}
        self._allow(1)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        by_id = {item.nodeid: item for item in items}
        items[:] = [by_id[name] for name in self.order]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        _NOTES.write_text(str(self.order[nodeid]))
        self._allow(self.tests[self.order[nodeid]].seconds)

    def _allow(self, seconds: float) -> None:
        # CPU time ends a loop, whatever the machine's load; the clock only has to end a wait.
        signal.setitimer(signal.ITIMER_PROF, 5 + 3 * seconds)
        signal.alarm(int(60 + 20 * seconds))


def _version(item: pytest.Function) -> str:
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

    options = ["-p", "no:cacheprovider", "--tb=no", f"--basetemp={_TEMP}"]
    return pytest.main([*options, *arguments], plugins=[plugin, Restore()])


def _in_fork(work: Callable[[], int]) -> int:
    gc.freeze()
    if (child := os.fork()) == 0:
        try:
            os.setpgid(0, 0)
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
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
