"""Knock out C and C++ functions."""

import re

from tree_sitter import Node

from keepcoding.ecosystems.functions import Insertions
from keepcoding.ecosystems.parsing.function_reader import FunctionReader
from keepcoding.ecosystems.parsing.parsed_file import Match, children
from keepcoding.ecosystems.parsing.syntax import text

_NUMBER = re.compile(r"(std::)?((un)?signed|short|long|char|int|float|double|u?int\d+_t|s?size_t|\s)+")


class CFunctions(FunctionReader):
    query = "(function_definition body: (compound_statement) @body) @function"
    owners = ("class_specifier", "struct_specifier")
    receivers = ("this",)
    raises = ("throw ",)
    conditions = ("1", "0")
    crash = "__builtin_trap();"

    def counts(self, match: Match, functions: dict[Node, Match]) -> bool:
        declarator = self._declarators(match)[-1]
        if parameters := declarator.child_by_field_name("parameters"):
            match["parameters"] = parameters
        return declarator.type == "function_declarator"

    def own_name(self, match: Match) -> str:
        declarator = self._declarators(match)[-1]
        return text(declarator.child_by_field_name("declarator") or declarator).replace("::", ".")

    def is_method(self, match: Match) -> bool:
        return super().is_method(match) or "." in self.own_name(match)

    def is_special(self, match: Match) -> bool:
        return match["function"].child_by_field_name("type") is None  # a constructor or a destructor

    def returns(self, match: Match) -> list[str]:
        declared = match["function"].child_by_field_name("type")
        result, is_plain = text(declared) if declared else "void", len(self._declarators(match)) == 1
        if not is_plain:
            return ["return 0;"]
        if result == "void":
            return ["return;"]
        if result in ("bool", "_Bool") or _NUMBER.fullmatch(result):
            return ["return 0;", "return 113;"]
        if result in ("string", "std::string"):
            return ['return "";', 'return "knocked out";']
        # A macro may wrap the type, as in API(int), and then only a zero can be written.
        if self.file.language == "c":
            return ["return 0;" if "(" in result else f"static {result} nothing; return nothing;"]
        return ["return {};"]

    def insertions(self, match: Match, statement: str, condition: str) -> Insertions:
        """The body gets a block of its own, since C89 allows declarations only at the start of one."""
        body = match["body"]
        return (body.start_byte, f"{{ if ({condition}) {{ {statement} }} "), (body.end_byte, " }")

    def _declarators(self, match: Match) -> list[Node]:
        """Return any pointer and reference declarators of the result, and last the function's own."""
        chain = [match["function"].child_by_field_name("declarator") or match["function"]]
        while chain[-1].type in ("pointer_declarator", "reference_declarator") and children(chain[-1]):
            chain.append(children(chain[-1])[-1])
        return chain
