"""Knock out Go functions."""

import re

from tree_sitter import Node

from keepcoding.ecosystems.parsing.function_reader import FunctionReader
from keepcoding.ecosystems.parsing.parsed_file import Match, children
from keepcoding.ecosystems.parsing.syntax import text

_WRONG_VALUES = {r"bool": "true", r"string": '"knocked out"', r"u?int\d*|float\d+|byte|rune": "113"}


class GoFunctions(FunctionReader):
    query = """
    (function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
    (method_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
    """
    special_methods = ("String", "Error", "GoString", "Unwrap")
    raises = ("panic(",)
    guard = " if {condition} {{ {statement} }};"
    crash = 'panic("knocked out")'

    def own_name(self, match: Match) -> str:
        receiver = match["function"].child_by_field_name("receiver")
        owner = (
            [text(each) for each in self.own_nodes(receiver) if each.type == "type_identifier"]
            if receiver
            else []
        )
        return ".".join([*owner[-1:], text(match["name"])])

    def is_method(self, match: Match) -> bool:
        return match["function"].type == "method_declaration"

    def is_special(self, match: Match) -> bool:
        return text(match["name"]) in self.special_methods

    def statements(self, body: Node) -> list[Node]:
        return [
            each
            for child in children(body)
            for each in (children(child) if child.type == "statement_list" else [child])
        ]

    def returns(self, match: Match) -> list[str]:
        result = match["function"].child_by_field_name("result")
        types = [text(result)] if result else []
        if result and result.type == "parameter_list":
            types = [
                text(each.child_by_field_name("type") or each)
                for each in children(result)
                for _ in each.children_by_field_name("name") or [each]
            ]
        zeros = [f"*new({each})" for each in types]
        wrong = [
            next((value for pattern, value in _WRONG_VALUES.items() if re.fullmatch(pattern, each)), zero)
            for each, zero in zip(types, zeros, strict=True)
        ]
        return list(dict.fromkeys(f"return {', '.join(values)}" for values in (zeros, wrong)))
