"""Knock out Rust functions."""

import re

from tree_sitter import Node

from keepcoding.ecosystems.parsing.function_reader import FunctionReader
from keepcoding.ecosystems.parsing.parsed_file import Match, ancestors
from keepcoding.ecosystems.parsing.syntax import text

_DEFAULT = "Default::default()"
_VALUES = {
    r"bool": ["false", "true"],
    r"[iu](\d+|size)": ["0", "113"],
    r"f\d+": ["0.0", "113.0"],
    r"&('\w+ )?str": ['""', '"knocked out"'],
    r"String": ["String::new()", 'String::from("knocked out")'],
    r"Option<.*": ["None", f"Some({_DEFAULT})"],
    r"(\w+::)*Result(<.*)?": [f"Ok({_DEFAULT})"],
}


class RustFunctions(FunctionReader):
    query = "(function_item name: (_) @name parameters: (_) @parameters body: (_) @body) @function"
    owners = ("impl_item", "trait_item")
    special_methods = ("fmt", "drop", "default", "clone", "hash", "source", "description", "deref", "as_ref")
    receivers = ("self", "Self")
    raises = ("todo!", "unimplemented!", "panic!")
    guard = " if {condition} {{ {statement}; }}"
    crash = 'panic!("knocked out")'

    def counts(self, match: Match, functions: dict[Node, Match]) -> bool:
        return not any(map(_is_for_tests, [match["function"], *ancestors(match["function"])]))

    def owner_name(self, node: Node) -> str:
        name = node.child_by_field_name("name") or node.child_by_field_name("type")
        return text(name).partition("<")[0] if name else ""

    def returns(self, match: Match) -> list[str]:
        result = match["function"].child_by_field_name("return_type")
        if result is None:
            return ["return"]
        known = (
            values for pattern, values in _VALUES.items() if re.fullmatch(pattern, text(result), re.DOTALL)
        )
        return [f"return {value}" for value in next(known, [_DEFAULT])]


def _is_for_tests(item: Node) -> bool:
    attribute = item.prev_named_sibling
    while attribute and (attribute.type == "attribute_item" or attribute.is_extra):
        if re.match(r"#\[(cfg\((all\()?test\b|(\w+::)*(test|bench|rstest)\b)", text(attribute)):
            return True
        attribute = attribute.prev_named_sibling
    return False
