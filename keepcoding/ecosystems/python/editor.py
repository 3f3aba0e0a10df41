"""Read and edit Python source code, and the doctests in pages."""

import re
import sys
from collections import Counter

from tree_sitter import Node

from keepcoding.ecosystems.parsing.parsed_file import Match, ParsedFile, ancestors, children, descendants
from keepcoding.ecosystems.parsing.query_editor import (
    FAILURE_MESSAGE,
    Documentation,
    QueryEditor,
    access_path,
    compact,
)
from keepcoding.ecosystems.parsing.syntax import Span, field, text
from keepcoding.ecosystems.paths import is_test_file, language_of
from keepcoding.ecosystems.python.imports import IMPORTS, ModuleRenames, bindings
from keepcoding.ecosystems.source import Renames

_SKIP = '"^((pytest[.])?(mark[.])?skip|unittest[.]skip|self[.]skipTest)$"'
_DOCSTRING = "(string . (string_start) . (string_content) . (string_end))"
_DEFINITIONS = "[(function_definition) (class_definition)] @definition"
_TEST_CLASSES = (
    '(class_definition name: (_) @class (#match? @class "^Test") superclasses: (argument_list (_)))'
)
_NAMES = """
(identifier) @name
(attribute attribute: (_) @member)
(import_from_statement module_name: [(dotted_name (_) @member) (relative_import (dotted_name (_) @member))])
(wildcard_import) @name
"""
_PATCHES = """
[(assignment left: (_) @target) (augmented_assignment left: (_) @target) (for_statement left: (_) @target)
 (for_in_clause left: (_) @target) (as_pattern_target (_) @target) (delete_statement (_) @target)]
; The grammar takes `type(a).b = c` for a type alias.
(type_alias_statement left: (type [(attribute) (subscript)])) @whole
(call function: (identifier) @_call (#eq? @_call "setattr") arguments: (argument_list . (_) @owner))
((call function: (attribute object: (_) @_patcher attribute: (_) @_call)) @whole
  (#eq? @_call "start") (#match? @_patcher "patch"))
"""
_ACCESSORS = ("attribute", "subscript")
_RUNNER_PART = re.compile(r"^(_?pytest|unittest)\.|\.assert[A-Z]\w*$")


class PythonEditor(QueryEditor):
    tests = f"""
    (function_definition name: (identifier) @name (#match? @name "^test") body: (_) @body) @test
    (function_definition body: (_) @local)
    ; Any other decorator may expect the test to raise.
    (decorated_definition (decorator) @may_fail (#not-match? @may_fail "mark[.]|patch|skip") definition: (_) @test)
    (decorated_definition
      (decorator [(identifier) @skipped (attribute) @skipped (call function: (_) @skipped)] (#match? @skipped {_SKIP}))
      definition: (_) @test)
    (function_definition body: (block (call function: (_) @skipped (#match? @skipped {_SKIP})))) @test
    """
    test_marker = r"\bdef\s+test"
    failure = f"raise AssertionError({FAILURE_MESSAGE})"
    skips = """
    ((identifier) @machine (#any-of? @machine "importorskip" "find_spec" "which" "ImportError"))
    ((attribute object: (identifier)) @machine (#eq? @machine "os.name"))
    (assert_statement) @check
    ((identifier) @check (#match? @check "assert|expect|raises"))
    """
    functions = """
    (function_definition body: (_) @body) @function
    (block [(pass_statement) (ellipsis) (string)] @placeholder)
    ((raise_statement) @placeholder (#match? @placeholder "^raise NotImplemented"))
    ((class_definition superclasses: (_) @_bases (#match? @_bases "Protocol")) @declaration)
    ((decorated_definition (decorator) @_decorator (#match? @_decorator "abstract|overload")) @declaration)
    [(function_definition body: (_) @declaration) (if_statement) @declaration (try_statement) @declaration]
    """
    classes = ("class_definition",)
    effects = """
    (module [(call function: (_) @_call) (parenthesized_expression) @_call] @effect
      (#not-match? @_call "^(sys[.]path[.](insert|append)|unittest[.]main|pytest[.](importorskip|skip))$"))
    (global_statement) @effect
    (call function: [(identifier) @effect (attribute attribute: (_) @effect)]
      (#any-of? @effect "exec" "eval" "globals" "vars" "__import__"))
    ([(identifier) (string_content)] @effect (#any-of? @effect "pytest_plugins" "__dict__" "pluginmanager"))
    (attribute attribute: (_) @effect (#eq? @effect "session"))
    """
    comments = f"(comment) @comment (module {_DOCSTRING} @comment) (block {_DOCSTRING} @comment)"
    strings = "(string_content) @string"
    exits = """
    ((identifier) @exit (#match? @exit "(?i)exit$"))
    (call function: (attribute attribute: (_) @exit (#eq? @exit "main")))
    """

    def holds_tests(self, text: str) -> bool:
        inherits_tests = is_test_file(self.path) and self._parse(text).find(_TEST_CLASSES, "class")
        return bool(inherits_tests) or super().holds_tests(text)

    def stub_functions(self, text: str) -> set[str]:
        return set() if self.path.endswith(".pyi") else super().stub_functions(text)

    def only_adds_tests(self, old: str, new: str) -> bool:
        before, after = self._parse(old), self._parse(new)
        if before.problem or after.problem:
            return False
        return _Comparison(before, after).only_adds(before.roots[0], after.roots[0])

    def patched_names(self, text: str) -> Counter[str]:
        file = self._parse(text)
        imported = dict(pair for node in file.find(IMPORTS, "import") for pair in bindings(node))
        patched: Counter[str] = Counter()
        for target in (target for match in file.matches(_PATCHES) for target in _patched_by(match)):
            root, dot, rest = target.partition(".")
            if root in imported or not root.isidentifier():
                patched[imported.get(root, root) + dot + rest] += 1
        return patched

    def runner_patches(self, text: str) -> Counter[str]:
        patches = Counter(filter(_RUNNER_PART.search, self.patched_names(text).elements()))
        return patches + self._unparsed_patches(self._parse(text), r"pytest|unittest|\.assert[A-Z]")

    def restore_examples(self, old: str, new: str) -> str | None:
        if language_of(self.path):
            return super().restore_examples(old, new)
        return None if self._keeps_examples(_examples(old), _examples(new), set()) else old

    def follow_renames(self, text: str, renames: Renames) -> str:
        return ModuleRenames(self.path, renames).in_code(text)

    def follow_renames_in_examples(self, text: str, renames: Renames) -> str:
        modules = ModuleRenames(self.path, renames)
        lines = (line.partition(">>> ") for line in modules.in_text(text).split("\n"))
        return "\n".join(before + prompt + (code and modules.in_code(code)) for before, prompt, code in lines)

    def _failure_in(self, file: ParsedFile, test: Match) -> tuple[Span, str]:
        span, separator = _before_first_statement(file, test["body"])
        return span, self.failure + separator

    def _documentation(self, file: ParsedFile) -> dict[str, Documentation]:
        found = {"": _docstring(file, file.roots[0])} if file.roots else {}
        for node in file.find(_DEFINITIONS, "definition"):
            name, body = self._qualified_name(file, node), node.child_by_field_name("body")
            is_local = any(each.type == "function_definition" for each in ancestors(node))
            # Overloads share a name, and so do a property and its setter. The one with examples counts.
            if body and not is_local and not (name in found and found[name].examples):
                found[name] = _docstring(file, body)
        return found

    def _keeps_examples(self, old: list[str], new: list[str], anywhere_in_file: set[str]) -> bool:
        """The examples of one text share their variables, so a new one is harmless only at the end."""
        return new[: len(old)] == old


class _Comparison:
    """Decides whether a new version of a test file only adds tests to the old one."""

    def __init__(self, before: ParsedFile, after: ParsedFile) -> None:
        self._before, self._after = before, after
        self._taken = set(map(text, set(before.find(_NAMES, "name")) - set(before.find(_NAMES, "member"))))

    def only_adds(self, old_block: Node | None, new_block: Node | None) -> bool:
        old, new = children(old_block), children(new_block)
        if self._are_same(old, new):
            return True
        # After `import *`, we cannot know which names are taken.
        if "*" in self._taken or not self._only_adds_imports(old, new):
            return False
        remaining = [statement for statement in reversed(old) if not bindings(statement)]
        for statement in (statement for statement in new if not bindings(statement)):
            if remaining and self._is_kept(remaining[-1], statement):
                remaining.pop()
            elif not self._is_new_test(statement):
                return False
        return not remaining

    def _is_same(self, old: Node, new: Node) -> bool:
        if old.text == new.text and old.start_point.column == new.start_point.column:
            return True
        # Normalizing ignores the spaces in a docstring, and a doctest does not.
        return ">>>" not in text(old) and self._before.normalized(old) == self._after.normalized(new)

    def _only_adds_imports(self, old: list[Node], new: list[Node]) -> bool:
        """A new import must bind an unused name, and must not load any more of the project's code."""
        before, now = ({pair for node in block for pair in bindings(node)} for block in (old, new))
        loaded = {origin.rpartition(".")[0] for _, origin in before} - {""}

        def is_harmless(name: str, origin: str) -> bool:
            is_known = origin.partition(".")[0] in ("pytest", *sys.stdlib_module_names)
            return (
                name not in self._taken and name != "*" and (is_known or origin.rpartition(".")[0] in loaded)
            )

        return before <= now and all(is_harmless(*each) for each in now - before)

    def _is_kept(self, old: Node, new: Node) -> bool:
        """Whether a statement is unchanged, or is a class that gains tests which cannot override inherited ones."""
        if self._is_same(old, new):
            return True
        (old_decorators, old), (new_decorators, new) = _undecorated(old), _undecorated(new)
        if {old.type, new.type} != {"class_definition"}:
            return False
        was, now = [*old_decorators, *children(old)[:-1]], [*new_decorators, *children(new)[:-1]]
        bases = {text(each) for each in children(old.child_by_field_name("superclasses"))}
        return (
            bases <= {"TestCase", "unittest.TestCase"}
            and self._are_same(was, now)
            and self.only_adds(old.child_by_field_name("body"), new.child_by_field_name("body"))
        )

    def _are_same(self, old: list[Node], new: list[Node]) -> bool:
        return len(old) == len(new) and all(map(self._is_same, old, new))

    def _is_new_test(self, statement: Node) -> bool:
        decorators, definition = _undecorated(statement)
        name = field(definition, "name")
        is_test = {"class_definition": "Test" in name, "function_definition": name.startswith("test")}
        is_fixture = any("fixture" in text(decorator) for decorator in decorators)
        return is_test.get(definition.type, False) and name not in self._taken and not is_fixture


def _undecorated(statement: Node) -> tuple[list[Node], Node]:
    *decorators, definition = children(statement) if statement.type == "decorated_definition" else [statement]
    return decorators, definition


def _patched_by(match: Match) -> list[str]:
    if "owner" in match:
        return [f"{_dotted(match['owner'])}.*"]
    if "target" not in match:
        return [compact(text(match["whole"])).partition("=")[0]]
    targets = [match["target"]]
    for target in targets:  # It may be a tuple of targets.
        targets += [] if target.type in _ACCESSORS else children(target)
    return [_dotted(target) for target in targets if target.type in _ACCESSORS]


def _dotted(expression: Node) -> str:
    root, rest = access_path(expression, _ACCESSORS, ("parenthesized_expression",))
    return compact(text(root)) + rest


def _before_first_statement(file: ParsedFile, block: Node) -> tuple[Span, str]:
    """Return where to insert a statement at the start of a block, and what must follow that statement."""
    start = next((each.start_byte for each in children(block)), block.start_byte)
    indentation = file.at((file.data.rfind(b"\n", 0, start) + 1, start))
    return (start, start), "; " if indentation.strip() else f"\n{indentation}"


def _docstring(file: ParsedFile, block: Node) -> Documentation:
    first = next(iter(children(block)), None)
    if first is None or first.type not in ("string", "concatenated_string"):
        span, separator = _before_first_statement(file, block)
        return Documentation(span, [], separator)
    prefixes = "".join(map(text, descendants(first, "string_start"))).lower()
    value = "".join(map(_unescaped, descendants(first, "string_content")))
    return Documentation(first.byte_range, [] if "f" in prefixes or "b" in prefixes else _examples(value))


def _unescaped(content: Node) -> str:
    """The grammar marks the escape sequences of any string that is not raw."""
    if not content.named_child_count:
        return text(content)
    return text(content).encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")


def _examples(documentation: str) -> list[str]:
    if ">>>" not in documentation:
        return []
    import doctest  # It is slow to import, and seldom needed.

    try:
        return [f"{each.source}\0{each.want}" for each in doctest.DocTestParser().get_examples(documentation)]
    except ValueError:
        return []
