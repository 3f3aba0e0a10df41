"""Hash each symbol of a file, so that the hash changes only when the code's meaning can."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable

from tree_sitter import Node

from keepcoding.ecosystems.parsing.facts import FUNCTION_KINDS, Fingerprints, Symbol
from keepcoding.ecosystems.parsing.syntax import RepairedSource, Span, Syntax
from keepcoding.ecosystems.parsing.tokens import TokenList
from keepcoding.semantic.extraction import DefinitionNode


def fingerprint(
    source: bytes, repaired: RepairedSource, root: Node, found: list[DefinitionNode], syntax: Syntax
) -> Fingerprints:
    tokens = TokenList(repaired.parsable, root, syntax)

    def hidden_in(span: Span) -> list[bytes]:
        first, last = (bisect_left(repaired.hidden, (edge,)) for edge in span)
        return [source[start:end] for start, end in repaired.hidden[first:last]]

    by_name: dict[str, list[DefinitionNode]] = {}
    for each in found:
        by_name.setdefault(each.name, []).append(each)
    symbols = []
    for name, parts in by_name.items():
        kind = next((part.kind for part in parts if part.kind != "declaration"), "declaration")
        body_hash = _digest(
            token for part in parts for token in tokens.within(part.span) + hidden_in(part.span)
        )
        symbols.append(Symbol(name, kind, parts[0].lines[0], parts[-1].lines[1], body_hash))

    bodies = [syntax.body(each.node) for each in found if each.kind in FUNCTION_KINDS]
    outside = tokens.outside([body.byte_range for body in bodies if body])
    hidden = hidden_in((0, len(source)))
    top_level = _digest([*outside, *tokens.directives, *hidden, bytes(syntax.compiles(source))])
    return Fingerprints(symbols, top_level, exact=not root.has_error)


def _digest(tokens: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(tokens)).hexdigest()[:32]
