"""Turn what the user types into nodes of the graph."""

import re

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.paths import name_of
from keepcoding.domain.text import one_line
from keepcoding.ecosystems.paths import language_of
from keepcoding.semantic.graph import CodeGraph
from keepcoding.semantic.nodes import SYMBOL_ID, CodeNode

_BARE_NAME = re.compile(r"[\w$][\w$.~#]*")
_MAX_SUGGESTED = 5


def split(target: str) -> tuple[str, str | None]:
    """Split `PATH`, `PATH::Symbol` or a node id into a path and a symbol."""
    if node_id := SYMBOL_ID.fullmatch(target):
        return node_id[1], node_id[2]
    path, _, symbol = target.removeprefix("file:").partition("::")
    return path, symbol.replace("::", ".") or None


def resolve(graph: CodeGraph, target: str) -> CodeNode:
    path, symbol = split(target)
    path = path.removeprefix("./")
    if path not in graph.ids:
        raise _symbol_without_path(graph, target) or _unknown_path(graph, path)
    return _symbol(graph, path, symbol) if symbol else CodeNode(path)


def resolve_all(graph: CodeGraph, target: str) -> list[CodeNode]:
    """Like `resolve`, but a folder stands for all of its files."""
    folder = "" if target == "." else target.removeprefix("./").rstrip("/") + "/"
    return [CodeNode(path) for path in graph.paths if path.startswith(folder)] or [resolve(graph, target)]


def _symbol(graph: CodeGraph, path: str, symbol: str) -> CodeNode:
    from keepcoding.domain.model import did_you_mean

    kinds: dict[str, str] = {}
    for definition in graph.outline(path).definitions:
        if kinds.get(definition.name, "declaration") == "declaration":
            kinds[definition.name] = definition.kind
    matches = [symbol] if symbol in kinds else [name for name in kinds if name.endswith(f".{symbol}")]
    if len(matches) == 1:
        return CodeNode(path, matches[0], kinds[matches[0]])
    if matches:
        message = f"Several symbols of {path} are called {one_line(symbol)}: {', '.join(matches[:10])}."
        raise RefusedError("ambiguous-symbol", message, "Give the qualified name.")
    if path in graph.files and graph.files[path].degraded:
        return CodeNode(path)  # Its symbols are unknown, so use the whole file.
    by_short_name = {name.rpartition(".")[2]: name for name in kinds}
    nearest = did_you_mean(symbol, kinds) or did_you_mean(symbol, by_short_name)
    raise RefusedError(
        "unknown-symbol",
        f"{path} defines no symbol {one_line(symbol)}.{nearest}",
        f"List its symbols with `keep-coding digest {path}`.",
    )


def _symbol_without_path(graph: CodeGraph, target: str) -> RefusedError | None:
    name = target.removesuffix("()").replace("::", ".")
    if not _BARE_NAME.fullmatch(name) or language_of(name):
        return None
    found = {
        f"{path}::{each.name}": None
        for path in sorted(graph.files, key=graph.is_test)
        for each in graph.outline(path).definitions
        if each.name == name or each.name.endswith(f".{name}")
    }
    if not found:
        return None
    named = " or ".join(f"`{one_line(each)}`" for each in list(found)[:_MAX_SUGGESTED])
    more = f" There are {len(found):,} in all." if len(found) > _MAX_SUGGESTED else ""
    return RefusedError(
        "unknown-path",
        f"{one_line(target)} is a symbol, which is named with its file. Did you mean {named}?{more}",
        "Give it as PATH::NAME.",
    )


def _unknown_path(graph: CodeGraph, path: str) -> RefusedError:
    from keepcoding.domain.model import did_you_mean

    if any(each.startswith(path.rstrip("/") + "/") for each in graph.ids):
        return RefusedError("not-a-file", f"{path} is a folder.", "Name a file in it.")
    same_name = [each for each in graph.paths if name_of(each).casefold() == name_of(path).casefold()]
    nearest = did_you_mean(path, same_name) or (f" Did you mean `{same_name[0]}`?" if same_name else "")
    return RefusedError(
        "unknown-path",
        f"The repository has no file {one_line(path)}.{nearest or did_you_mean(path, _alike(graph, path))}",
        "Give the path of a file that Git does not ignore.",
    )


def _alike(graph: CodeGraph, path: str) -> list[str]:
    """Return the few paths that are worth a close comparison, which is too slow for a whole large repository."""
    pairs = {path[start : start + 2] for start in range(min(len(path), 200))}
    return sorted(graph.paths, key=lambda each: len(each) / 4 - sum(pair in each for pair in pairs))[:100]
