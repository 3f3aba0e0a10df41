"""The definitions of C++, and of headers in either language."""

import re

from tree_sitter import Node

from keepcoding.ecosystems.c.syntax import CSyntax
from keepcoding.ecosystems.parsing.syntax import text


class CppSyntax(CSyntax):
    queries = ("c", "cpp")

    def name(self, definition: Node, name_node: Node) -> str:
        """`Stack<T>::push` is `Stack.push`, as it is inside its class."""
        scopes, operator, symbol = re.sub(r"\s+", "", text(name_node)).partition("operator")
        if symbol[:1].isalpha():  # a conversion, whose node runs on into its parameters
            symbol = symbol.partition("(")[0]
        return re.sub(r"<.*>", "", scopes).replace("::", ".").lstrip(".") + operator + symbol

    def extent(self, definition: Node) -> tuple[Node, Node]:
        parent = definition.parent
        return parent if parent and parent.type == "template_declaration" else definition, definition

    def is_implicit(self, definition: Node, name: str) -> bool:
        return bool(re.match(r"operator\W", name))

    def is_private(self, definition: Node) -> bool:
        in_class = definition.parent is not None and definition.parent.type == "field_declaration_list"
        return not in_class and super().is_private(definition)
