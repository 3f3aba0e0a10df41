"""The definitions and imports of Go."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from keepcoding.ecosystems.parsing.facts import EVERYTHING, Import
from keepcoding.ecosystems.parsing.syntax import Syntax, field, text

_SCANNED = re.compile(r'^[ \t]*+(?:import[ \t(]*+)?(?:[\w.]++[ \t]++)?"([^"\s]{1,300}+)"', re.MULTILINE)


class GoSyntax(Syntax):
    queries = ("go",)
    optional_semicolons = True
    directive = rb"^//(go:| ?\+build|export )|Output:|#(cgo|include)"

    def imports(self, node: Node) -> Iterator[Import]:
        yield Import(field(node, "path")[1:-1], EVERYTHING)

    def scan(self, source: str) -> Iterator[Import]:
        return (Import(path, EVERYTHING) for path in _SCANNED.findall(source))

    def name(self, definition: Node, name_node: Node) -> str:
        receiver = re.search(r"(\w+)\s*(\[.*\])?\s*\)$", field(definition, "receiver"))
        return f"{receiver[1]}.{text(name_node)}" if receiver else text(name_node)

    def is_implicit(self, definition: Node, name: str) -> bool:
        return name in ("init", "TestMain", "_") or "(" in field(definition, "value")
