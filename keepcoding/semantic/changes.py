"""Find the nodes that an edit changed: some function bodies, a whole file, or nothing that runs."""

from collections.abc import Mapping
from typing import NamedTuple

from keepcoding.domain.paths import is_inert
from keepcoding.ecosystems.parsing.facts import FUNCTION_KINDS, Fingerprints
from keepcoding.semantic.graph import CodeGraph, rules_for
from keepcoding.semantic.index import Blob
from keepcoding.semantic.nodes import CodeNode


class Changed(NamedTuple):
    seeds: list[CodeNode]  # where the search for dependants starts
    symbols: list[CodeNode]  # added, removed or edited


def what_changed(graph: CodeGraph, old_ids: Mapping[str, str | None]) -> Changed:
    """Compare the graph's files with their old blobs. An id of None means that the file did not exist."""
    present = {path for path in old_ids if path in graph.files and path not in graph.deleted}
    pairs = {
        path: (Blob.at(path, old), graph.blob(path))
        for path, old in old_ids.items()
        if old and path in present
    }
    prints = graph.index.fingerprints([blob for pair in pairs.values() for blob in pair])
    graph.link_readers(old_ids)
    changed = Changed([], [])
    for path in old_ids:
        old, new = map(prints.get, pairs[path]) if path in pairs else (None, None)
        if old and new and old.exact and new.exact:
            _compare(graph, path, old, new, changed)
        elif not is_inert(path) or path in graph.dependants:
            changed.seeds.append(CodeNode(path))
            definitions = graph.outline(path).definitions
            changed.symbols.extend(
                dict.fromkeys(CodeNode(path, each.name, each.kind) for each in definitions)
            )
    return changed


def _compare(graph: CodeGraph, path: str, old: Fingerprints, new: Fingerprints, changed: Changed) -> None:
    before, after = (
        {CodeNode(path, each.name, each.kind): each.body_hash for each in side.symbols} for side in (old, new)
    )
    edited = [node for node in {**after, **before} if before.get(node) != after.get(node)]
    changed.symbols.extend(edited)
    # In a compiled language, a mistake in any body stops the whole file from building.
    is_whole = graph.is_test(path) or rules_for(path).is_compiled
    if old.top_level != new.top_level or (edited and is_whole):
        changed.seeds.append(CodeNode(path))
    else:
        changed.seeds.extend(node for node in edited if node.kind in FUNCTION_KINDS)
