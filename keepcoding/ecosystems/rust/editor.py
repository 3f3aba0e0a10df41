"""Read and edit Rust source code, whose tests and doctests lie in the same file as the code."""

import re
from collections import Counter
from functools import lru_cache

from tree_sitter import Node, Parser, Range

from keepcoding.ecosystems.parsing.parsed_file import Match, ParsedFile, ancestors
from keepcoding.ecosystems.parsing.parser import load_grammar
from keepcoding.ecosystems.parsing.query_editor import FAILURE_MESSAGE, Documentation, QueryEditor, compact
from keepcoding.ecosystems.parsing.syntax import Span, field, text

_BEFORE_AN_ITEM = ("attribute_item", "line_comment", "block_comment")
_ITEMS = """
[(function_item) (function_signature_item) (struct_item) (enum_item) (union_item) (trait_item) (type_item)
 (associated_type) (mod_item) (static_item) (const_item) (macro_definition) (impl_item) (field_declaration)
 (enum_variant)] @item
"""
_MACRO_BODIES = """
([(macro_invocation (token_tree) @body) (macro_rule right: (token_tree) @body)]
  (#match? @body "```|#.(cfg.)?(\\\\w+::)*test"))
"""
_MAX_MACRO_BODIES = 1000
_RUN_BY_RUSTDOC = re.compile(r"(?:rust|should_panic|no_run|compile_fail|edition\d+|E\d+|[, `])*+\n")


class RustEditor(QueryEditor):
    tests = """
    ((attribute_item (attribute [(identifier) @_name (scoped_identifier name: (_) @_name)])) @attribute
      (#eq? @_name "test"))
    ((attribute_item (attribute) @_condition) @attribute (#match? @_condition "^cfg[(](test[)]|all[(]test,)"))
    """
    test_marker = r"#\[(cfg\()?(\w+::)*test\b"
    failure = f"assert!(1 > 2, {FAILURE_MESSAGE});"
    skips = '((identifier) @machine (#eq? @machine "cfg_attr"))'
    functions = """
    (function_item body: (_) @body) @function
    ([(expression_statement (macro_invocation)) (macro_invocation)] @placeholder
      (#match? @placeholder "^(todo|unimplemented)!|^panic!.*(?i:implemented|todo)"))
    """
    comments = "[(line_comment) (block_comment)] @comment"

    def holds_tests(self, text: str) -> bool:
        return super().holds_tests(text) or bool(self._test_items(self._parse(text)))

    def restore_inline_tests(self, old: str, new: str) -> str | None:
        before, after = self._parse(old), self._parse(new)
        self._require_unchanged(before, after, self.test_marker)
        was, now = self._test_items(before), self._test_items(after)
        if self._meaning(before, was) == self._meaning(after, now):
            return None
        texts = {name: before.at(_span(nodes)) for name, nodes in was.items()}
        in_place = after.replaced({_span(nodes): texts.get(name, "") for name, nodes in now.items()})
        return "\n".join([in_place, *(texts[name] for name in was if name not in now)])

    def _parse(self, source: str) -> ParsedFile:
        return _parse_with_macros(source)

    def _marked_items(self, file: ParsedFile) -> list[Node]:
        """Return the test functions and test modules. The grammar makes an attribute the sibling of its item."""
        items = []
        for attribute in file.find(self.tests, "attribute"):
            kind = "mod_item" if text(attribute).startswith("#[cfg(") else "function_item"
            item: Node | None = attribute
            while item and item.type in _BEFORE_AN_ITEM:
                item = item.next_named_sibling
            items += [item] if item and item.type == kind else []
        return list(dict.fromkeys(items))

    def _tests(self, file: ParsedFile) -> list[Match]:
        tests = []
        for item in self._marked_items(file):
            name, body = item.child_by_field_name("name"), item.child_by_field_name("body")
            if item.type == "function_item" and name and body:
                should_panic = any("should_panic" in text(each) for each in _attributes(item))
                tests.append({"test": item, "name": name} | ({} if should_panic else {"body": body}))
        return tests

    def _test_items(self, file: ParsedFile) -> dict[str, list[Node]]:
        """Return the test modules, and the tests outside them, each preceded by its attributes."""
        items, seen, end = {}, Counter[str](), 0
        for item in self._marked_items(file):
            if item.start_byte >= end:
                name, end = _path_of(item), item.end_byte
                seen[name] += 1  # One name may be written several times, under different `cfg`s.
                items[f"{name} {seen[name]}"] = [*_attributes(item), item]
        return items

    def _meaning(self, file: ParsedFile, items: dict[str, list[Node]]) -> dict[str, list[str]]:
        return {name: list(map(file.normalized, nodes)) for name, nodes in items.items()}

    def _documentation(self, file: ParsedFile) -> dict[str, Documentation]:
        found = {"!": _documented(file.roots[0].children, "inner", 0)} if file.roots else {}
        for item in file.find(_ITEMS, "item"):
            name, preamble = _path_of(item), _preamble(item)
            own = _documented(preamble, "outer", (preamble or [item])[0].start_byte)
            # One item may be written several times, under different `cfg`s. The documented one counts.
            if own.examples or name not in found:
                found[name] = own
            if item.type == "mod_item" and (body := item.child_by_field_name("body")):
                found[f"{name}!"] = _documented(body.children, "inner", body.start_byte + len("{"))
        return found


@lru_cache(maxsize=8)
def _parse_with_macros(source: str) -> ParsedFile:
    """The grammar leaves a macro's body as bare tokens, so parse again each one that may define tests or examples."""
    file = ParsedFile("rust", source)
    for root in file.roots:
        for match in file.matches_in(root, _MACRO_BODIES):
            body = match["body"]
            is_in_function = any(each.type == "function_item" for each in ancestors(body))
            if not is_in_function and len(file.roots) < _MAX_MACRO_BODIES:
                opening, closing = body.children[0], body.children[-1]
                inside = Range(opening.end_point, closing.start_point, opening.end_byte, closing.start_byte)
                parser = Parser(load_grammar("rust").language, included_ranges=[inside])
                file.roots.append(parser.parse(file.data).root_node)
    return file


def _preamble(item: Node) -> list[Node]:
    """Return the attributes and comments before an item."""
    nodes = [item]
    while (before := nodes[-1].prev_named_sibling) and before.type in _BEFORE_AN_ITEM:
        nodes.append(before)
    return [node for node in reversed(nodes[1:]) if not node.child_by_field_name("inner")]


def _attributes(item: Node) -> list[Node]:
    """Return the attributes of an item. A documentation comment is one too."""
    return [
        each for each in _preamble(item) if each.type == "attribute_item" or each.child_by_field_name("outer")
    ]


def _span(nodes: list[Node]) -> Span:
    return nodes[0].start_byte, nodes[-1].end_byte


def _path_of(item: Node) -> str:
    """Name an item by its own kind and name, and by those of the items around it."""
    nodes = [item, *(each for each in ancestors(item) if each.type.endswith(("_item", "variant")))]
    names = (field(each, "name") or compact(field(each, "trait") + field(each, "type")) for each in nodes)
    return f"{item.type} {'/'.join(names)}"


def _documented(nodes: list[Node], marker: str, position: int) -> Documentation:
    comments = [node for node in nodes if node.type.endswith("comment") and node.child_by_field_name(marker)]
    if not comments:
        return Documentation((position, position), [])
    blocks = "".join(field(comment, "doc") for comment in comments).split("```")[1::2]
    examples = ["".join(block.split()) for block in blocks if _RUN_BY_RUSTDOC.match(block)]
    return Documentation(_span(comments), examples)
