"""The definitions and imports of Rust. An import's `name` is its kind: "mod", "file", "impl", or EVERYTHING."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from keepcoding.ecosystems.parsing.facts import EVERYTHING, Import
from keepcoding.ecosystems.parsing.syntax import Syntax, field, text

_PATH = r"\b[a-z_]\w*+(?:::\w++)++"
_DECLARED = re.compile(r"\bmod[ \t]++(?:r#)?(\w++)[ \t]*+;")
_BY_FILE = re.compile(r'(?:#\[path *= *|\binclude(?:_str|_bytes)?!\(\s*+)"([^"\n]{1,300}+)"')
_GROUP = re.compile(r"\buse[ \t]++([\w:]++)\{([^;]{0,5000}+)")


class RustSyntax(Syntax):
    queries = ("rust",)
    needs_its_comma = frozenset({"tuple_pattern", "tuple_type", "token_tree"})
    atoms = frozenset({"line_comment", "block_comment", "string_literal", "raw_string_literal"})
    directive = rb"^(//[/!]|/\*[*!])"  # documentation holds tests

    def imports(self, node: Node) -> Iterator[Import]:
        if node.type == "mod_item":
            yield Import("::".join([*_inline_modules(node), field(node, "name").removeprefix("r#")]), "mod")
        elif node.type == "extern_crate_declaration":
            yield Import(field(node, "name"), EVERYTHING)
        elif node.type in ("type_identifier", "scoped_type_identifier"):
            yield Import(text(node), "impl")
        else:
            depth = len(_inline_modules(node))
            for path, alias in _used(node, ""):
                outside = re.sub(rf"^(super(::|$)){{1,{depth}}}", "self::", path) if depth else path
                yield Import(outside.removesuffix("::"), EVERYTHING, alias)

    def imports_in_text(self, source: bytes) -> Iterator[Import]:
        """Paths need no `use`, and the tree does not show those inside macro calls."""
        code = re.sub(r"//(?![/!]).*", "", source.decode())
        yield from (Import(path, EVERYTHING) for path in re.findall(_PATH, code))
        yield from (Import(path, "file") for path in _BY_FILE.findall(code))
        yield from (Import(name, "mod") for name in _DECLARED.findall(code))

    def scan(self, source: str) -> Iterator[Import]:
        yield from self.imports_in_text(source.encode())
        for prefix, members in _GROUP.findall(source):
            yield from (Import(prefix + member, EVERYTHING) for member in re.findall(r"[\w:]+", members))

    def name_node(self, definition: Node) -> Node | None:
        return definition.child_by_field_name("type" if definition.type == "impl_item" else "name")

    def name(self, definition: Node, name_node: Node) -> str:
        words = re.findall(r"\w+", text(name_node).partition("<")[0])
        return str(words[-1]) if words else "impl"

    def extent(self, definition: Node) -> tuple[Node, Node]:
        first = definition
        while (before := first.prev_named_sibling) and before.type == "attribute_item":
            first = before
        return first, definition


def _inline_modules(node: Node) -> list[str]:
    names: list[str] = []
    while node.parent:
        node = node.parent
        if node.type == "mod_item":
            names.insert(0, field(node, "name"))
    return names


def _used(node: Node, prefix: str) -> Iterator[tuple[str, str]]:
    """Yield each path of a `use` tree, with its alias."""
    if node.type == "use_list":
        for child in node.named_children:
            yield from () if child.is_extra else _used(child, prefix)
    elif node.type == "scoped_use_list":
        yield from _used(node.named_children[-1], f"{prefix}{field(node, 'path')}::")
    elif node.type == "use_as_clause":
        yield prefix + field(node, "path"), field(node, "alias")
    else:
        yield (prefix + text(node)).removesuffix("*").removesuffix("::"), ""
