"""The definitions and imports of Java and Kotlin."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from keepcoding.ecosystems.parsing.facts import EVERYTHING, Import
from keepcoding.ecosystems.parsing.syntax import COMPUTED, Syntax, text

# As the name of an import, these mark a class that the file mentions, and one that it defines at its top level.
MENTIONED, DEFINED = "<mentioned>", "<defined>"

_CLASS_NAME = re.compile(r"\b[A-Z]\w*+")
_TOP_LEVEL = re.compile(r"^(?:[a-z-]++ ){0,4}?(?:class|@?interface|enum|record) ++(\w++)", re.MULTILINE)
_DECLARED = re.compile(
    r"(?:^|;)[ \t]*+(?:package|import(?:[ \t]++static)?)[ \t]++([\w.`]{1,500}+)", re.MULTILINE
)
_QUALIFIED = re.compile(r"(?<![\w.])(?:[a-z]\w{0,99}+\.){1,20}+[A-Z]\w*+")
_LOADS_CLASSES = re.compile(rb"Class\.forName\((?!\")|ServiceLoader\.load|\.loadClass\(")
# Any other annotation may register its class with a framework.
_REGISTERS = re.compile(r"@(?!Suppress|Deprecated|Override|FunctionalInterface|Jvm)")


class JavaSyntax(Syntax):
    queries: tuple[str, ...] = ("java",)

    def imports_in_text(self, source: bytes) -> Iterator[Import]:
        yield from self.scan(source.decode())
        if _LOADS_CLASSES.search(source):
            yield COMPUTED

    def scan(self, source: str) -> Iterator[Import]:
        """A file sees its own package, what it imports, and any class that it names in full."""
        names = [*_DECLARED.findall(source), *_QUALIFIED.findall(source)]
        yield from (Import(name.replace("`", "").rstrip("."), EVERYTHING) for name in names)
        yield from (Import(name, MENTIONED) for name in sorted(set(_CLASS_NAME.findall(source))))
        yield from (Import(name, DEFINED) for name in _TOP_LEVEL.findall(source))

    def is_implicit(self, definition: Node, name: str) -> bool:
        return bool(_REGISTERS.search(text(_child(definition, "modifiers"))))


class KotlinSyntax(JavaSyntax):
    queries = ("kotlin",)
    optional_semicolons = True

    def name_node(self, definition: Node) -> Node | None:
        return _child(definition, "simple_identifier", "type_identifier")

    def name(self, definition: Node, name_node: Node) -> str:
        return text(name_node).strip("`")

    def body(self, definition: Node) -> Node | None:
        return _child(definition, "function_body", "class_body", "enum_class_body")

    def is_implicit(self, definition: Node, name: str) -> bool:
        return "operator" in text(_child(definition, "modifiers")) or super().is_implicit(definition, name)


def _child(node: Node, *kinds: str) -> Node | None:
    return next((child for child in node.children if child.type in kinds), None)
