"""The base class that tells the graph how to interpret a language's syntax tree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

from keepcoding.ecosystems.parsing.facts import Import

COMPUTED = Import("")  # an import whose module is only known at run time

Span = tuple[int, int]
Parses = Callable[[bytes], bool]


class RepairedSource(NamedTuple):
    """Source code in which whatever the grammar cannot read is blanked. Every other byte keeps its position."""

    parsable: bytes
    hidden: Sequence[Span] = ()  # the blanked tokens, in order; they still count in hashes
    names: Sequence[Span] = ()  # the names among them, which still count as mentions
    imports: Sequence[Import] = ()  # the imports among them


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


class Syntax:
    """The defaults suit a language with braces, whose definitions have `name` and `body` fields."""

    queries: tuple[str, ...]  # The `.scm` files in its folder. `semantic/extraction.py` lists their captures.

    # For body hashes: what formatters change without changing the meaning.
    transparent = frozenset({"parenthesized_expression"})
    optional_tokens: Mapping[str, str] = {"parenthesized_expression": "()"}  # by the kind of their parent
    optional_semicolons = False
    needs_its_comma: frozenset[str] = frozenset()  # where `a,` and `a` differ
    optional_when_empty: tuple[tuple[str, str], ...] = ()  # Each is a node type with its parent's type.
    synonyms: tuple[tuple[str, str], ...] = ()
    atoms: frozenset[str] = frozenset()  # hashed by `normalize`, and not child by child
    directive: bytes | None = None  # the pattern of comments that a tool obeys

    has_macros = False  # Valid files often have parse errors, because the grammar cannot expand macros.
    misread: bytes | None = None  # the pattern of what the grammar gets wrong without seeing an error

    def repair(self, source: bytes, parses: Parses) -> RepairedSource | None:
        """Make valid code parsable where the grammar falls short. Return None if the grammar is not at fault."""
        return None

    def imports(self, node: Node) -> Iterator[Import]:
        """Yield the imports of a node that was captured as `@import`."""
        raise NotImplementedError

    def scan(self, source: str) -> Iterator[Import]:
        """Find imports without a parser. Too many are better than too few."""
        raise NotImplementedError

    def imports_in_text(self, source: bytes) -> Iterator[Import]:
        """Yield the imports that the syntax tree does not show."""
        return iter(())

    def name_node(self, definition: Node) -> Node | None:
        return definition.child_by_field_name("name")

    def name(self, definition: Node, name_node: Node) -> str:
        return text(name_node)

    def extent(self, definition: Node) -> tuple[Node, Node]:
        """Return the first and the last node of a definition, including its decorators."""
        return definition, definition

    def body(self, definition: Node) -> Node | None:
        return definition.child_by_field_name("body")

    def is_implicit(self, definition: Node, name: str) -> bool:
        return False

    def is_private(self, definition: Node) -> bool:
        return False

    def caching(self, source: bytes) -> str:
        """Return `Definition.caching`. Only a language whose tests can be traced needs this."""
        return ""

    def normalize(self, token: Node, parent: Node) -> bytes:
        return token.text or b""

    def compiles(self, source: bytes) -> bool:
        """Return whether the language itself accepts the code. The grammar is more forgiving."""
        return True
