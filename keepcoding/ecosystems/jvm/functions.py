"""Knock out Java methods."""

from keepcoding.ecosystems.functions import Insertions
from keepcoding.ecosystems.parsing.function_reader import FunctionReader
from keepcoding.ecosystems.parsing.parsed_file import Match, children
from keepcoding.ecosystems.parsing.syntax import text

_VALUES = {
    "void": [""],
    "boolean": ["false", "true"],
    "Boolean": ["false", "true"],
    "String": ["null", '"knocked out"'],
    "Integer": ["null", "113"],
    **{number: ["0", "113"] for number in ("int", "long", "short", "byte", "char", "float", "double")},
}


class JavaFunctions(FunctionReader):
    query = """
    (method_declaration type: (_) @result name: (_) @name parameters: (_) @parameters body: (_) @body) @function
    (constructor_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
    """
    owners = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
    special_methods = ("toString", "hashCode", "equals")
    receivers = ("this",)
    raises = ("throw ",)
    crash = 'throw new Error("knocked out");'

    def is_special(self, match: Match) -> bool:
        return "result" not in match or super().is_special(match)

    def returns(self, match: Match) -> list[str]:
        result = text(match["result"]) if "result" in match else "void"
        return [f"return {value};" for value in _VALUES.get(result, ["null"])]

    def insertions(self, match: Match, statement: str, condition: str) -> Insertions:
        """A call of another constructor must come first."""
        ((offset, code),) = super().insertions(match, statement, condition)
        calls = (each for each in children(match["body"]) if each.type == "explicit_constructor_invocation")
        return ((next((each.end_byte for each in calls), offset), code),)
