"""Read and edit Rust source code, whose tests and doctests lie in the same file as the code."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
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

    def side_effects(self, text: str) -> Counter[str]:
        return Counter()  # Each test file is a program of its own.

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

    def _marked_items(self, file: ParsedFile) -> dict[Node, Node]:
        """Return each item that has a test attribute, with that attribute. The grammar makes them siblings."""
        items = {}
        for attribute in file.find(self.tests, "attribute"):
            item: Node | None = attribute
            while item and item.type in _BEFORE_AN_ITEM:
                item = item.next_named_sibling
            if item and item.type == (
                "mod_item" if text(attribute).startswith("#[cfg(") else "function_item"
            ):
                items[item] = attribute
        return items

    def _tests(self, file: ParsedFile) -> list[Match]:
        tests = []
        for item in self._marked_items(file):
            name, body = item.child_by_field_name("name"), item.child_by_field_name("body")
            if item.type == "function_item" and name and body:
                panics = [
                    each
                    for each in _preamble(item)
                    if each.type == "attribute_item" and "should_panic" in text(each)
                ]
                tests.append({"test": item, "name": name} | ({} if panics else {"body": body}))
        return tests

    def _test_items(self, file: ParsedFile) -> dict[str, list[Node]]:
        """Return the test modules, and the tests outside them, each preceded by its attributes."""
        outermost: list[Node] = []
        for item in self._marked_items(file):
            if not outermost or item.start_byte >= outermost[-1].end_byte:
                outermost.append(item)
        return {
            name: [*(each for each in _preamble(item) if each.type == "attribute_item"), item]
            for name, item in _by_name(outermost)
        }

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
            if len(file.roots) < _MAX_MACRO_BODIES and all(
                each.type != "function_item" for each in ancestors(body)
            ):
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


def _span(nodes: list[Node]) -> Span:
    return nodes[0].start_byte, nodes[-1].end_byte


def _path_of(item: Node) -> str:
    named = (
        each for each in [item, *ancestors(item)] if each == item or each.type.endswith(("_item", "variant"))
    )
    return "/".join(
        f"{each.type} {field(each, 'name') or compact(field(each, 'trait') + ':' + field(each, 'type'))}"
        for each in named
    )


def _by_name(items: Iterable[Node]) -> Iterator[tuple[str, Node]]:
    seen: Counter[str] = Counter()
    for item in items:
        seen[name := _path_of(item)] += 1
        yield f"{name} {seen[name]}", item


def _documented(nodes: list[Node], marker: str, position: int) -> Documentation:
    comments = [node for node in nodes if node.type.endswith("comment") and node.child_by_field_name(marker)]
    if not comments:
        return Documentation((position, position), [])
    blocks = "".join(field(comment, "doc") for comment in comments).split("```")[1::2]
    return Documentation(
        _span(comments), ["".join(each.split()) for each in blocks if _RUN_BY_RUSTDOC.match(each)]
    )
