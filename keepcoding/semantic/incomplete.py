"""Find the reasons why the graph may not know everything that a change affects."""

from collections.abc import Collection, Iterator

from keepcoding.domain.paths import is_in_test_folder, is_inert, name_of
from keepcoding.ecosystems.paths import family_of, is_configuration_as_code, is_test_file
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.semantic.graph import CodeGraph, rules_for

_MAX_REASONS = 10


def incomplete_reasons(graph: CodeGraph, changed: Collection[str], reached: Collection[str]) -> list[str]:
    reasons = [reason for path in changed if (reason := unseen_use(graph, path))]
    reasons += _untested_programs(graph, changed, reached)
    reasons += _unparsed_tests(graph, changed)
    reasons += _unparsed_importers(graph, reached)
    reasons += _degraded(graph, changed, reached)
    if len(reasons) > _MAX_REASONS:
        reasons[_MAX_REASONS:] = [f"There are {len(reasons) - _MAX_REASONS:,} more such reasons."]
    return reasons


def unseen_use(graph: CodeGraph, path: str) -> str | None:
    """Return why files that do not import this one may still use it, or None if they cannot."""
    if path not in graph.files:
        return _unseen_use_of_data(graph, path)
    if is_configuration_as_code(path):
        return f"{path} configures the build or the test runner."
    if name_of(path) in rules_for(path).fixture_files or _is_tested(graph, path):
        return None
    if is_in_test_folder(path):
        return f"{path} lies among the tests and none imports it, so a test may load it as data."
    family = family_of(path)
    for other, file in graph.files.items():
        if file.computes_imports and family_of(other) == family:
            return f"No test imports {path} by name, but {other} imports names that it computes."
        if file.starts_programs and (file.is_test or is_in_test_folder(other)):
            return f"No test imports {path}, but {other} starts programs, which may run it."
    return None


def _unseen_use_of_data(graph: CodeGraph, path: str) -> str | None:
    if not is_inert(path):
        return f"{path} is not source code that the graph reads, so any test may use it."
    for reader in graph.dependants.get(path, ()):
        if reader not in graph.files or (is_in_test_folder(reader) and not _is_tested(graph, reader)):
            return f"{reader} names {path}, and lies among the tests, so any of them may use it."
    return None


def _is_tested(graph: CodeGraph, path: str) -> bool:
    users, seen = [path], {path}
    for used in users:
        if used in graph.files and graph.files[used].is_test:
            return True
        users += [user for user in graph.dependants.get(used, ()) if user not in seen]
        seen.update(graph.dependants.get(used, ()))
    return False


def _untested_programs(graph: CodeGraph, changed: Collection[str], reached: Collection[str]) -> list[str]:
    """Where files are linked into programs, no runner collects tests by name, and a script may test the program."""
    source = next((path for path in changed if rules_for(path).has_linker), None)
    if source is None or any(map(graph.is_test, reached)):
        return []
    return [
        f"No file that is named like a test uses {source}, but any program that is built from it may be one."
    ]


def _unparsed_tests(graph: CodeGraph, changed: Collection[str]) -> list[str]:
    """A test may be written in another language of the same ecosystem, as in Groovy for Java code."""
    ecosystems = {ecosystem_of(path) for path in changed if path in graph.files}
    suffixes = tuple(f".{suffix}" for each in ecosystems for suffix in each.paths.other_suffixes.split())
    tests = (path for path in graph.ids if path.endswith(suffixes) and is_test_file(path))
    test = next(tests, None) if suffixes else None
    return [f"{test} is a test that the graph does not read, so it may use anything."] if test else []


def _unparsed_importers(graph: CodeGraph, reached: Collection[str]) -> list[str]:
    """A component that a bundler compiles may pass a change on to the tests that render it."""
    used = [path for path in reached if rules_for(path).unparsed_importers and not graph.is_test(path)]
    suffixes = tuple({suffix for path in used for suffix in rules_for(path).unparsed_importers})
    importers = [path for path in graph.paths if path.endswith(suffixes)] if used else []
    names = {f"/{name_of(path.rpartition('.')[0].removesuffix('/index'))}": path for path in used}
    for importer, text in graph.index.sources.texts(importers).items():
        if path := next((path for name, path in names.items() if name in text or ".glob" in text), None):
            return [f"{importer} may import {path}, and is not source code that the graph reads."]
    return []


def _degraded(graph: CodeGraph, changed: Collection[str], reached: Collection[str]) -> Iterator[str]:
    families = {family_of(path) for path in changed}
    for path, file in graph.files.items():
        if file.degraded and path not in graph.deleted:
            if path in reached:
                yield f"{path} is degraded: {file.degraded}."
            elif file.cut_off and family_of(path) in families:
                yield f"{path} may import anything: {file.degraded}."
