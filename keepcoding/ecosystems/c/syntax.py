"""The definitions and includes of C."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from keepcoding.ecosystems.c import repair
from keepcoding.ecosystems.parsing.facts import EVERYTHING, Import
from keepcoding.ecosystems.parsing.syntax import COMPUTED, Parses, RepairedSource, Syntax, field, text

_SCANNED = re.compile(r'^[ \t]*+#[ \t]*+include[ \t]*+([<"][^>"\n]{1,300}+[>"])', re.MULTILINE)
_COMPUTED = re.compile(rb"^[ \t]*+#[ \t]*+include[ \t]++\w", re.MULTILINE)
_WRAPPERS = ("reference_declarator", "parenthesized_declarator", "attributed_declarator")


class CSyntax(Syntax):
    """An include keeps its quotes or angle brackets, which decide where it is looked for."""

    queries: tuple[str, ...] = ("c",)
    has_macros = True
    misread = (
        rb"(?m)\b(?:class|struct) [A-Z][A-Z0-9_]+ +\w+\s*(?:final\s*)?[:{]"  # taken for a function
        rb"|^[A-Z_]++ ++\w++ ++\(\w++\) ?\("  # `API int (name) (…)`, taken for one called `int`
    )

    def repair(self, source: bytes, parses: Parses) -> RepairedSource | None:
        repaired = repair.repair(source, parses)
        computed = [COMPUTED] if _COMPUTED.search(source) else []
        return repaired and repaired._replace(imports=[*self.scan(source.decode()), *computed])

    def imports(self, node: Node) -> Iterator[Import]:
        path = field(node, "path")
        yield Import(path, EVERYTHING) if path.startswith(("<", '"')) else COMPUTED

    def scan(self, source: str) -> Iterator[Import]:
        return (Import(path, EVERYTHING) for path in _SCANNED.findall(source))

    def name_node(self, definition: Node) -> Node | None:
        node = definition.child_by_field_name("declarator")
        if node is None:
            return definition.child_by_field_name("name")
        while inner := _inside(node):
            node = inner
        return node

    def is_private(self, definition: Node) -> bool:
        return any(
            each.type == "storage_class_specifier" and text(each) == "static" for each in definition.children
        )

    def normalize(self, token: Node, parent: Node) -> bytes:
        spelled = token.text or b""
        if token.type == "preproc_arg" and b'"' not in spelled:
            return b" ".join(spelled.replace(b"\\\n", b" ").split())
        return spelled


def _inside(declarator: Node) -> Node | None:
    if declarator.type in _WRAPPERS:
        return next(iter(declarator.named_children), None)
    return None if declarator.type == "operator_cast" else declarator.child_by_field_name("declarator")
