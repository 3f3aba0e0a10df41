"""Read and edit JavaScript and TypeScript source code."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from keepcoding.domain.paths import folder_of, relative_to, resolve
from keepcoding.ecosystems.parsing.parsed_file import ParsedFile, descendants
from keepcoding.ecosystems.parsing.query_editor import FAILURE_MESSAGE, QueryEditor, access_path, compact
from keepcoding.ecosystems.parsing.syntax import text
from keepcoding.ecosystems.source import Renames

_CALLEE = "function: [(identifier) (member_expression)] @_callee"
_FUNCTION = "[(arrow_function body: (statement_block) @body) (function_expression body: (_) @body)]"
_ANY_TEST_CALL = rf'(call_expression {_CALLEE} (#match? @_callee "^x?(test|it|describe|suite)([.]\\w+)*$"))'
_EXPORTS = """
(export_statement) @export
((member_expression object: (identifier)) @export (#match? @export "^(module[.]exports$|exports[.])"))
"""
_FOCUS = rf"""
((call_expression {_CALLEE}) @focus
  (#match? @_callee "^(it|test|describe|context|suite|specify|tape|t|require[(].tape.[)])[.]only([.]each)?$"))
((call_expression {_CALLEE}
  arguments: (arguments . [(string) (template_string)] [(arrow_function) (function_expression)])) @focus
  (#any-of? @_callee "fit" "fdescribe"))
"""
_IMPORTS = """
(import_statement) @names @source
(variable_declarator name: (_) @names value: [(call_expression) (member_expression)] @source
  (#match? @source "^require[(]"))
"""
_PATCHES = f"""
(assignment_expression left: [(member_expression) (subscript_expression)] @assigned)
(call_expression {_CALLEE} arguments: (arguments . (_) @extended)
  (#match? @_callee "^Object[.](assign|defineProperty|defineProperties)$"))
(call_expression {_CALLEE} arguments: (arguments . (_) @stubbed)
  (#match? @_callee "(^|[.])(stub|spyOn|mock[.]method|replace|replaceGetter)$"))
([(identifier) (property_identifier)] @restore (#match? @restore "restore|reset"))
"""
_ACCESSORS = ("member_expression", "subscript_expression")
_WRAPPERS = ("parenthesized_expression", "as_expression", "non_null_expression", "satisfies_expression")
_GLOBALS = ("global", "globalThis")
_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")


class JavaScriptEditor(QueryEditor):
    tests = rf"""
    (call_expression {_CALLEE} (#match? @_callee "^x?(test|it)([.]\\w+)*$")
      arguments: (arguments . [
        (string . (string_fragment) @name .) (template_string . (string_fragment) @name .)])) @test
    (call_expression {_CALLEE} (#match? @_callee "^(test|it)([.](only|skip|todo|concurrent))?$")
      arguments: (arguments {_FUNCTION})) @test
    (call_expression function: [(identifier) (member_expression)] @skipped
      (#any-of? @skipped "it.skip" "test.skip" "xit" "xtest")) @test
    (expression_statement [{_ANY_TEST_CALL} (await_expression {_ANY_TEST_CALL})] @unnamed)
    (arrow_function body: {_ANY_TEST_CALL} @unnamed)
    (call_expression function: {_ANY_TEST_CALL} @unnamed)
    """
    test_marker = r"(?<![\w.])(it|test)(\.\w+)*\(\s*['\"`]"
    failure = f"throw new Error({FAILURE_MESSAGE});"
    skips = r"""
    ((property_identifier) @machine (#match? @machine "platform|version|euid|^(HAS|HAVE|IS|ON)_[A-Z]"))
    ((member_expression object: (identifier)) @machine (#eq? @machine "process.env"))
    ([(identifier) (property_identifier)] @check (#match? @check "assert|expect"))
    """
    functions = f"""
    (function_declaration body: (_) @body) @function
    (method_definition name: (_) @_name body: (_) @body (#not-eq? @_name "constructor")) @function
    (variable_declarator name: (identifier) value: {_FUNCTION}) @function
    (assignment_expression left: (member_expression) right: {_FUNCTION}) @function
    ((throw_statement) @placeholder (#match? @placeholder "(?i)implemented|todo"))
    """
    classes = ("class_declaration",)
    effects = r"""
    ([(property_identifier) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @effect
      (#eq? @effect "only"))
    ([(subscript_expression index: (_) @effect) (pair key: (string) @effect)] (#match? @effect "^.only.$"))
    (call_expression function: (identifier) @effect (#any-of? @effect "only" "fit" "fdescribe"))
    ((member_expression object: (identifier)) @effect
      (#match? @effect "^(require[.]cache$|process[.](exit|reallyExit|abort|kill|on|prependListener))"))
    ; At the top level, hooks and stubs apply to every file.
    (program (expression_statement (call_expression function: (identifier) @effect
      (#match? @effect "^((before|after)(Each|All)?|setup|suiteSetup)$"))))
    (program [(expression_statement (_) @effect) (_ (variable_declarator value: (_) @effect))]
      (#match? @effect "^(sinon|td)[.]"))
    """
    strings = "(string (string_fragment) @string)"
    exits = '([(identifier) (property_identifier)] @exit (#match? @exit "(?i)exit$"))'

    def holds_tests(self, text: str) -> bool:
        # Product code that is named like a test, as `openapi.spec.ts` is, has something to export.
        is_named_as_test = bool(text and re.search(r"\.(test|spec)\.\w+$", self.path))
        return super().holds_tests(text) or (
            is_named_as_test and not self._parse(text).find(_EXPORTS, "export")
        )

    def side_effects(self, text: str) -> Counter[str]:
        file = self._parse(text)
        shared = {*_GLOBALS, *_imports(file)}
        kinds = ["assigned", "extended", *([] if file.find(_PATCHES, "restore") else ["stubbed"])]
        patched = (
            root + rest
            for root, rest in _targets(file, *kinds)
            if root in shared or root.startswith("require(")
        )
        return super().side_effects(text) + Counter(patched)

    def runner_patches(self, text: str) -> Counter[str]:
        file = self._parse(text)
        imports = _imports(file)
        return self._unparsed_patches(file, r"\b(assert|global|globalThis)\b") + Counter(
            root + rest
            for root, rest in _targets(file, "assigned", "extended")
            if re.search(r"(^require\(|from)'(node:)?assert[/']", imports.get(root, root))
            or (root in _GLOBALS and rest.strip(".[']") in ("expect", "test", "it"))
        )

    def count_focused_tests(self, text: str) -> int:
        file = self._parse(text)
        focused = file.find(_FOCUS, "focus")
        unparsed = self._unparsed(file, r"\b(it|test|describe)\.only\(")
        return len(focused) + len(unparsed)

    def follow_renames(self, text: str, renames: Renames) -> str:
        file = self._parse(text)
        paths = {node.byte_range: file.at(node.byte_range) for node in file.find(self.strings, "string")}
        relative = {span: path for span, path in paths.items() if path.startswith(("./", "../"))}
        return file.replaced({span: self._renamed(path, renames) for span, path in relative.items()})

    def _renamed(self, written: str, renames: Renames) -> str:
        """TypeScript names `cart.ts` as `./cart.js`, so the suffix stays as it was written."""
        folder, stem = folder_of(self.path), _SUFFIX.sub("", written)
        target = resolve(folder, stem)
        for old, new in renames.moves.items():
            if _SUFFIX.sub("", old) in (target, f"{target}/index"):
                relative = relative_to(folder, _SUFFIX.sub("", new))
                return ("" if relative.startswith("../") else "./") + relative + written.removeprefix(stem)
        return written


def _imports(file: ParsedFile) -> dict[str, str]:
    """Return the code that imports each imported name."""
    imports: dict[str, str] = {}
    for match in file.matches(_IMPORTS):
        source = compact(text(match["source"])).replace("=require(", "from")
        names = (
            node
            for kind in ("identifier", "shorthand_property_identifier_pattern")
            for node in descendants(match["names"], kind)
        )
        imports |= dict.fromkeys(map(text, names), source)
    return imports


def _targets(file: ParsedFile, *captures: str) -> Iterator[tuple[str, str]]:
    """Yield what the file changes, each as the expression that it starts with and the rest."""
    nodes: list[Node] = [
        match[name] for match in file.matches(_PATCHES) for name in captures if name in match
    ]
    for root, rest in (access_path(node, _ACCESSORS, _WRAPPERS) for node in nodes):
        yield compact(text(root)), rest
