"""Where the graph cannot tell what a change reaches, and why."""

from collections.abc import Collection, Iterator

from keepcoding.semantic.graph import Graph
from keepcoding.semantic.paths import (
    family_of,
    is_configuration_as_code,
    is_in_test_folder,
    is_inert,
    name_of,
)

_MOST_REASONS = 10


def doubts(graph: Graph, changed: Collection[str], reached: Collection[str]) -> list[str]:
    reasons = [reason for path in changed if (reason := doubt_about(graph, path))]
    reasons += _degraded(graph, changed, reached)
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS:] = [f"There are {len(reasons) - _MOST_REASONS:,} more such reasons."]
    return reasons


def doubt_about(graph: Graph, path: str) -> str | None:
    """Why the files that use this one may be more than those that import it."""
    if path not in graph.files:
        return (
            None
            if is_inert(path)
            else f"{path} is not source code that the graph reads, so any test may use it."
        )
    if is_configuration_as_code(path):
        return f"{path} configures the build or the test runner."
    is_imported = any(kind != "same_package" for kind in graph.dependants.get(path, {}).values())
    if is_imported or graph.files[path].is_test or name_of(path) == "conftest.py":
        return None
    if is_in_test_folder(path) and path not in graph.dependants:
        return f"{path} lies among the tests and nothing imports it, so a test may load it as data."
    family = family_of(path)
    for loader, file in graph.files.items():
        if file.computes_imports and family_of(loader) == family and loader != path:
            return f"Nothing imports {path} by name, but {loader} imports names that it computes."
    return None


def _degraded(graph: Graph, changed: Collection[str], reached: Collection[str]) -> Iterator[str]:
    families = {family_of(path) for path in changed}
    for path, file in graph.files.items():
        if file.degraded and path not in graph.deleted:
            if path in reached:
                yield f"{path} is degraded: {file.degraded}."
            elif file.cut_off and family_of(path) in families:
                yield f"{path} may import anything: {file.degraded}."
