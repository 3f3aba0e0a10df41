"""Knock out Python functions."""

from tree_sitter import Node

from keepcoding.ecosystems.functions import Insertions
from keepcoding.ecosystems.parsing.function_reader import FunctionReader
from keepcoding.ecosystems.parsing.parsed_file import Match, children
from keepcoding.ecosystems.parsing.syntax import Span, text

_SCOPES = ("function_definition", "class_definition", "lambda")
_MEANINGFUL_SPECIAL_METHODS = ("__call__", "__getitem__", "__setitem__", "__delitem__", "__contains__")


class PythonFunctions(FunctionReader):
    query = """
    (function_definition name: (_) @name parameters: (_) @parameters body: (_) @body) @function
    ((class_definition superclasses: (_) @_bases (#match? @_bases "Protocol")) @abstract)
    ((decorated_definition (decorator) @_decorator (#match? @_decorator "abstract|overload")) @abstract)
    ((if_statement condition: (_) @_condition (#match? @_condition "^(\\\\w+[.])?TYPE_CHECKING$")
      consequence: (_) @excluded))
    """
    owners = ("class_definition",)
    receivers = ("self", "cls")
    raises = ("raise ",)
    conditions = ("True", "False")
    opening_tokens = (b"<block", b"<module")

    def returns(self, match: Match) -> list[str]:
        nodes = list(self.own_nodes(match["body"], _SCOPES))
        yields = [node for node in nodes if node.type == "yield" and children(node)]
        if yields:
            return ["return", "yield object(); return"]
        values = (each for node in nodes if node.type == "return_statement" for each in children(node))
        return ["return", "return object()"] if any(each.type != "none" for each in values) else ["return"]

    def is_special(self, match: Match) -> bool:
        name = self.own_name(match)
        return name.startswith("__") and name.endswith("__") and name not in _MEANINGFUL_SPECIAL_METHODS

    def documentation(self, node: Node) -> list[Span]:
        blocks = (each for each in self.own_nodes(node) if each.type in ("block", "module"))
        return [each.byte_range for block in blocks for each in children(block) if _is_text(each)]

    def statements(self, body: Node) -> list[Node]:
        return [each for each in children(body) if not _is_text(each) and text(each) not in ("pass", "...")]

    def insertions(self, match: Match, statement: str, condition: str) -> Insertions:
        """The docstring stays first, so that its doctests still run."""
        body = children(match["body"])
        first = next((each for each in body if not _is_text(each)), body[-1])
        before = self.file.at((first.start_byte - first.start_point.column, first.start_byte))
        if before.strip():  # the body is on the line of `def`, where no `if` may stand
            return ((first.start_byte, f"{statement if condition == 'True' else 'pass'}; "),)
        return ((first.start_byte, f"if {condition}: {statement}\n{before}"),)


def _is_text(statement: Node) -> bool:
    inner = children(statement) if statement.type == "expression_statement" else [statement]
    return [each.type for each in inner] == ["string"]
