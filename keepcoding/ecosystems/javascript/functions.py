"""Knock out JavaScript and TypeScript functions."""

import re

from tree_sitter import Node

from keepcoding.ecosystems.functions import Insertions
from keepcoding.ecosystems.parsing.function_reader import FunctionReader
from keepcoding.ecosystems.parsing.parsed_file import Match, ancestors, children
from keepcoding.ecosystems.parsing.syntax import text

_EXPRESSIONS = ("arrow_function", "function_expression", "generator_function")
_FUNCTIONS = (*_EXPRESSIONS, "function_declaration", "generator_function_declaration", "method_definition")
# The field that holds the name, in each kind of node that gives a function expression one.
_NAMING = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
}


class JavaScriptFunctions(FunctionReader):
    query = (
        "\n".join(f"({kind} parameters: (_) @parameters body: (_) @body) @function" for kind in _FUNCTIONS)
        + "(arrow_function parameter: (_) @parameters body: (_) @body) @function"
    )
    owners = ("class_declaration", "abstract_class_declaration", "class")
    special_methods = ("constructor", "toString", "valueOf", "[Symbol.iterator]", "[Symbol.toStringTag]")
    receivers = ("this",)
    raises = ("throw ",)
    # A type checker would call the code after `if (true)` unreachable.
    conditions = ("globalThis", "!globalThis")

    def counts(self, match: Match, functions: dict[Node, Match]) -> bool:
        """A callback is part of the function around it. Where there is none, as with a route's handler, it counts."""
        node = match["function"]
        is_callback = node.parent is not None and node.parent.type == "arguments"
        if is_callback:
            return match["body"].type == "statement_block" and functions.keys().isdisjoint(ancestors(node))
        return bool(self.own_name(match))

    def own_name(self, match: Match) -> str:
        node = match["function"]
        parent = node.parent or node
        if parent.type == "arguments" and parent.parent:
            callee = re.split(r"[^\w$]", text(parent.parent.child_by_field_name("function") or parent))[-1]
            labels = [text(each) for each in children(parent)[:1] if each.type == "string"]
            return f"{callee[:40]}({', '.join(labels)})"
        name = node.child_by_field_name("name") or parent.child_by_field_name(
            _NAMING.get(parent.type, "none")
        )
        if name:
            return text(name).removeprefix("module.").removeprefix("exports.").replace(".prototype.", ".")
        return "default" if parent.type == "export_statement" else ""

    def is_method(self, match: Match) -> bool:
        return match["function"].type == "method_definition"

    def statements(self, body: Node) -> list[Node]:
        return children(body) if body.type == "statement_block" else [body]

    def returns(self, match: Match) -> list[str]:
        body, cast = match["body"], "" if self.file.language == "javascript" else " as never"
        returned = (
            each
            for node in self.own_nodes(body, _FUNCTIONS)
            if node.type == "return_statement"
            for each in children(node)
        )
        declared = text(match["function"].child_by_field_name("return_type") or body)
        is_void = declared in (": void", ": Promise<void>")
        if (body.type != "statement_block" or any(returned)) and not is_void:
            return [f"undefined{cast}", f"{{ knockedOut: true }}{cast}"]
        return [f"undefined{cast}" if body.type != "statement_block" else ""]

    def insertions(self, match: Match, statement: str, condition: str) -> Insertions:
        body = match["body"]
        if body.type != "statement_block":
            return (body.start_byte, f"({condition} ? {statement} : ("), (body.end_byte, "))")
        # A directive such as "use strict", and a call of the base class's constructor, must come first.
        first = [each for each in children(body) if text(each).startswith(("super(", "'use ", '"use '))]
        offset = first[-1].end_byte if first else body.start_byte + 1
        return ((offset, f"; if ({condition}) return {statement};"),)
