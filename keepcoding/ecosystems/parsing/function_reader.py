"""Find functions and write their knock-outs, in the worker process. Each language subclasses `FunctionReader`."""

import hashlib
from collections.abc import Iterator

from tree_sitter import Node

from keepcoding.ecosystems.functions import FileFunctions, Function, FunctionKind, Insertions, Knockout
from keepcoding.ecosystems.parsing.parsed_file import Match, ParsedFile, ancestors, children
from keepcoding.ecosystems.parsing.syntax import Span, text
from keepcoding.ecosystems.parsing.tokens import TokenList
from keepcoding.ecosystems.paths import language_of
from keepcoding.ecosystems.registry import ecosystem_of

NOTHING, WRONG_VALUE, CRASH = "returns nothing", "returns a wrong value", "crashes"
_CONSTANTS = ("true", "false", "none", "null", "nil", "undefined", "nullptr")


def read(path: str, source: str) -> FileFunctions:
    ecosystem = ecosystem_of(path)
    reader: FunctionReader = ecosystem.load_class(ecosystem.functions)(
        ParsedFile(language_of(path) or "", source)
    )
    return reader.outline()


class FunctionReader:
    # @function with its @body and, where it has them, its @name, @parameters and @result type.
    # No function inside an @excluded node counts, and one that is or lies directly in an @abstract node is exempt.
    query = ""
    owners: tuple[str, ...] = ()  # the types of the nodes whose functions are methods
    special_methods: tuple[str, ...] = ()  # these are exempt while they have only one statement
    receivers: tuple[str, ...] = ()  # the names by which a method reaches its own object
    not_implemented = ("implemented", "todo", "unsupportedoperation")
    raises: tuple[str, ...] = ()  # the first words of a statement that raises an error
    conditions = ("true", "false")
    guard = " if ({condition}) {{ {statement} }}"
    crash = ""
    # The tokens that open a node which may begin with documentation, and which would be cut out with it.
    opening_tokens: tuple[bytes, ...] = ()

    def __init__(self, file: ParsedFile) -> None:
        self.file = file

    def outline(self) -> FileFunctions:
        matches = self.file.matches(self.query)
        excluded, self._abstract = (
            {each[name] for each in matches if name in each} for name in ("excluded", "abstract")
        )
        found = {each["function"]: each for each in matches if "body" in each}
        self._functions = {
            node: match
            for node, match in found.items()
            if not node.has_error
            and excluded.isdisjoint([node, *ancestors(node)])
            and self.counts(match, found)
        }
        ordered = sorted(self._functions.values(), key=lambda match: match["function"].start_byte)
        digest = "".join(self._digest(root, self.documentation(root)) for root in self.file.roots[:1])
        return FileFunctions(digest, list(map(self._function, ordered)), bool(self.file.problem))

    def returns(self, match: Match) -> list[str]:
        """Return the statement that returns nothing and, where one can be written, one that returns a wrong value."""
        raise NotImplementedError

    def counts(self, match: Match, functions: dict[Node, Match]) -> bool:
        return True

    def own_name(self, match: Match) -> str:
        return text(match["name"])

    def owner_name(self, node: Node) -> str:
        name = node.child_by_field_name("name")
        return text(name) if name else ""

    def is_method(self, match: Match) -> bool:
        return any(node.type in self.owners for node in ancestors(match["function"]))

    def is_special(self, match: Match) -> bool:
        return self.own_name(match) in self.special_methods

    def documentation(self, node: Node) -> list[Span]:
        """Return the spans within a node that are documentation, though the grammar does not call them comments."""
        return []

    def statements(self, body: Node) -> list[Node]:
        return children(body)

    def insertions(self, match: Match, statement: str, condition: str) -> Insertions:
        return ((match["body"].start_byte + 1, self.guard.format(condition=condition, statement=statement)),)

    def own_nodes(self, node: Node, boundaries: tuple[str, ...] = ()) -> Iterator[Node]:
        """Yield the nodes within this one, without entering those of the types in `boundaries`."""
        pending = [node]
        while pending:
            yield (each := pending.pop())
            pending += [child for child in children(each) if child.type not in boundaries]

    def _function(self, match: Match) -> Function:
        node, body = match["function"], match["body"]
        outer = [
            each
            for each in reversed(list(ancestors(node)))
            if each.type in self.owners or each in self._functions
        ]
        names = [
            self.own_name(self._functions[each]) if each in self._functions else self.owner_name(each)
            for each in outer
        ]
        inner = [
            each["body"].byte_range
            for other, each in self._functions.items()
            if body.start_byte <= other.start_byte < body.end_byte and other != node
        ]
        return Function(
            name=".".join(filter(None, [*names, self.own_name(match)])),
            digest=self._digest(body, [*inner, *self.documentation(body)]),
            kind=self._kind(match),
            knockouts=[
                self._knockout(match, *each)
                for each in zip(self.returns(match), (NOTHING, WRONG_VALUE), strict=False)
            ],
            crash=self._knockout(match, self.crash, CRASH) if self.crash else None,
        )

    def _knockout(self, match: Match, statement: str, effect: str) -> Knockout:
        active, inert = (self.insertions(match, statement, condition) for condition in self.conditions)
        return Knockout(active, inert, effect)

    def _digest(self, node: Node, without: list[Span]) -> str:
        outermost: list[Span] = []
        for span in sorted(without):
            if not outermost or span[0] >= outermost[-1][1]:
                outermost.append(span)
        tokens = TokenList(self.file.data, node, self.file.syntax).outside(outermost)
        kept = (token for token in tokens if not token.endswith(self.opening_tokens))
        return hashlib.sha256(b" ".join(kept)).hexdigest()[:16]

    def _kind(self, match: Match) -> FunctionKind:
        statements, is_method = self.statements(match["body"]), self.is_method(match)
        if not self._abstract.isdisjoint([match["function"], *list(ancestors(match["function"]))[:2]]):
            return "exempt"
        if is_method and self.is_special(match) and len(statements) <= 1:
            return "exempt"
        code = text(statements[0]).lower() if len(statements) == 1 else ""
        if not statements or (
            code.startswith(self.raises) and any(word in code for word in self.not_implemented)
        ):
            return "hook" if is_method else "stub"
        if literals := self._canned_literals(match):
            return "hook" if is_method and literals.issubset(_CONSTANTS) else "canned"
        return "normal"

    def _canned_literals(self, match: Match) -> set[str]:
        """Return the literals of a function that takes arguments, but uses none of them and calls nothing."""
        declared = self.own_nodes(match["parameters"]) if "parameters" in match else ()
        parameters = {text(node) for node in declared if node.type.endswith("identifier")}
        parameters -= set(self.receivers)
        nodes = list(self.own_nodes(match["body"]))
        words = {text(node) for node in nodes if not node.child_count}
        is_busy = any(
            kind in node.type
            for node in nodes
            for kind in ("call", "invocation", "new", "creation", "raise", "throw")
        )
        if not parameters or is_busy or words & {*parameters, *self.receivers, "arguments"}:
            return set()
        # Any other name is a local variable, or else state that the result depends on.
        names = [text(node) for node in nodes if node.type == "identifier"]
        if len(self.returns(match)) < 2 or any(names.count(name) < 2 for name in names):
            return set()
        statements = self.statements(match["body"])
        return {text(each).lower().removeprefix("return").strip(" ;") for each in statements[-1:]}
