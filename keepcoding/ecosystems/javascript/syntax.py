"""The definitions and imports of JavaScript, with JSX, as ES modules or CommonJS."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from keepcoding.ecosystems.parsing.facts import EVERYTHING, PATTERN, PROGRAM, Import
from keepcoding.ecosystems.parsing.parsed_file import children
from keepcoding.ecosystems.parsing.syntax import COMPUTED, Syntax, field, text

_SCANNED = re.compile(r"""\b(?:from|import|require|mock)\s{0,20}+\(?\s{0,20}+["'`]([^"'`\n]{1,300}+)["'`]""")
_FIXED_START = re.compile(r"""["'`]([^"'`$]*+)(\$\{|["']\s*\+)""")
_STRING = re.compile(r"""(["'`])((?:(?!\1)[^$\\]){0,300}+)\1""")
_FILE_NAME = re.compile(r"""["'`/ ]([\w.-]{1,100}\.[cm]?[jt]s)["'` ]""")


class JavaScriptSyntax(Syntax):
    queries: tuple[str, ...] = ("javascript",)
    transparent = frozenset({"parenthesized_expression", "formal_parameters", "required_parameter"})
    optional_tokens = dict.fromkeys(transparent, "()")
    optional_semicolons = True
    optional_when_empty = (("arguments", "new_expression"),)
    atoms = frozenset({"string"})
    directive = rb"@(jest|vitest)-environment|@jsx|@ts-|<reference "

    def imports(self, node: Node) -> Iterator[Import]:
        if node.type == "call_expression":
            yield from _imported_by_pattern(node)
            return
        if node.type == "arguments":
            yield from _imported_by_call(node)
            return
        module = field(node, "source")[1:-1]
        exported = node.type == "export_statement"
        for name, alias in list(_bindings(node)) or [(EVERYTHING if exported else "", "")]:
            yield Import(module, name, alias, reexported=exported)

    def imports_in_text(self, source: bytes) -> Iterator[Import]:
        if b"child_process" in source or b"execa" in source or b"Worker(" in source:
            outside_imports = _SCANNED.sub("", source.decode())
            yield from (Import(name, PROGRAM) for name in _FILE_NAME.findall(outside_imports))

    def scan(self, source: str) -> Iterator[Import]:
        yield from (Import(module) for module in _SCANNED.findall(source))
        if re.search(r"import\.meta\.(glob|webpackContext)|require\.context", source):
            yield Import("/", PATTERN)

    def name_node(self, definition: Node) -> Node | None:
        holder = definition.child_by_field_name("left") or definition
        return holder.child_by_field_name("name") or holder.child_by_field_name("property")

    def body(self, definition: Node) -> Node | None:
        value = definition.child_by_field_name("value") or definition.child_by_field_name("right")
        return (value or definition).child_by_field_name("body")

    def is_implicit(self, definition: Node, name: str) -> bool:
        if definition.type == "assignment_expression":
            return not field(definition, "left").startswith(("exports.", "module.exports."))
        if definition.type == "variable_declarator" and not self.body(definition):
            return "(" in field(definition, "value")
        parent = definition.parent
        around = parent.children if parent and parent.type == "export_statement" else []
        return any(each.type in ("default", "decorator") for each in (*around, *definition.children))

    def normalize(self, token: Node, parent: Node) -> bytes:
        spelled = token.text or b""
        if token.type == "string" and token.is_named:
            if token == parent.child_by_field_name("key") and spelled[1:-1].decode().isidentifier():
                return spelled[1:-1]
            return b'"' + re.sub(rb"""(\\\\)|\\(["'])""", rb"\1\2", spelled[1:-1])
        if token.type == "jsx_text":
            return b" ".join(spelled.split())
        return spelled.lower() if token.type == "number" else spelled


def _bindings(node: Node) -> Iterator[tuple[str, str]]:
    for child in node.named_children:
        if child.type in ("import_specifier", "export_specifier"):
            yield field(child, "name"), field(child, "alias") or field(child, "name")
        elif child.type == "identifier":  # a namespace, or a default, which may be all of a CommonJS module
            yield "", text(child)
        elif child.type != "string":
            yield from _bindings(child)


def _imported_by_pattern(call: Node) -> Iterator[Import]:
    """Read `import.meta.glob`, `require.context` and `import.meta.webpackContext`, up to their first wildcard."""
    arguments = children(call.child_by_field_name("arguments"))
    if not arguments:
        return
    first, *options = arguments
    base = re.search(r"""\bbase\s*:\s*["'`]([^"'`]*)""", "".join(map(text, options)))
    for each in children(first) if first.type == "array" else [first]:
        if (literal := _STRING.fullmatch(text(each))) is None:
            yield Import("/", PATTERN)
        elif "context" in field(call, "function").lower():
            yield Import(literal[2].rstrip("/") + "/", PATTERN)
        elif not literal[2].startswith("!"):
            start = re.split(r"[*?[{(]|[!+@]\(", literal[2])[0] or "/"
            yield Import(f"{base[1].rstrip('/')}/{start}" if base and start[0] == "." else start, PATTERN)


def _imported_by_call(arguments: Node) -> Iterator[Import]:
    first = next((each for each in arguments.named_children if not each.is_extra), None)
    spelled = text(first)
    if first is None or first.type not in ("string", "template_string") or "${" in spelled:
        start = _FIXED_START.match(spelled)
        yield Import(start[1], PATTERN) if start and "/" in start[1] else COMPUTED
        return
    module = spelled[1:-1]
    declarator = arguments.parent and arguments.parent.parent
    bound = declarator.child_by_field_name("name") if declarator else None
    if bound is None:
        yield Import(module)
    elif bound.type == "identifier":
        yield Import(module, "", text(bound), reexported=False)
    elif all(each.type == "shorthand_property_identifier_pattern" for each in bound.named_children):
        yield Import(module, EVERYTHING, reexported=False)
    else:
        yield Import(module)
