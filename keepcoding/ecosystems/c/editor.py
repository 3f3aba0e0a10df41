"""Read and edit C and C++ source code. Its tests are programs, some of them built with a framework."""

from collections.abc import Iterator

from tree_sitter import Node

from keepcoding.domain.paths import folder_of, join, name_of, relative_to, resolve
from keepcoding.ecosystems.parsing.parsed_file import Match, ParsedFile, ancestors, contains
from keepcoding.ecosystems.parsing.query_editor import FAILURE_MESSAGE, QueryEditor
from keepcoding.ecosystems.parsing.syntax import Span, text
from keepcoding.ecosystems.source import FailingTests, Renames

_INCLUDES = "(preproc_include path: [(string_literal) (system_lib_string)] @path)"
# Other frameworks have a `TEST` too, but not the same way to fail.
_FRAMEWORK = r"""
(preproc_include path: (_) @sign (#match? @sign "\\b(gtest|gmock|catch2?|doctest)[./_]"))
((identifier) @sign (#any-of? @sign "EXPECT_EQ" "EXPECT_TRUE" "EXPECT_THAT" "RUN_ALL_TESTS"))
"""
_ASSERTS = r"""
(call_expression function: (identifier) @assert (#eq? @assert "assert"))
((preproc_arg) @assert (#match? @assert "\\bassert\\s*[(]"))
"""
_MAIN = """
(function_definition
  declarator: (function_declarator declarator: (identifier) @_name (#eq? @_name "main"))
  body: (compound_statement) @body)
(return_statement) @exit
((expression_statement (call_expression function: (_) @_call (#match? @_call "^(std::)?exit$"))) @exit)
"""
_SHAPES = {"identifier": "w", "type_identifier": "w", "string_literal": "s"}


class CEditor(QueryEditor):
    tests = '([(identifier) (type_identifier)] @macro (#match? @macro "^((TYPED_)?TEST(_[FP])?|TEST_CASE)$"))'
    functions = """
    (function_definition type: (_) body: (compound_statement) @body) @function
    ((compound_statement (_) @placeholder) (#match? @placeholder "^throw\\\\b.*(?i:implemented|todo)"))
    """

    def list_tests(self, text: str) -> list[str]:
        return []  # A report names the test programs, and not the tests in a file.

    def uses_test_framework(self, text: str) -> bool:
        return bool(self._parse(text).find(_FRAMEWORK, "sign"))

    def fail_each_test(self, text: str) -> FailingTests:
        return super().fail_each_test(text) if self.uses_test_framework(text) else FailingTests(text, set())

    def fail_program(self, text: str) -> str | None:
        file = self._parse(text)
        body = next(iter(file.find(_MAIN, "body")), None)
        if body is None or body.children[-1].is_missing:
            return self.fail_on_exit(text) if body or self._unparsed(file, r"\bmain\s*\(") else None
        unconditional = (
            node
            for node in file.find(_MAIN, "exit")
            if contains(body.byte_range, node)
            and next(each for each in ancestors(node) if not each.type.startswith(("preproc_", "labeled_")))
            == body
        )
        end = next(unconditional, body.children[-1]).start_byte
        return file.replaced({(end, end): self._failure_or(file, "return 1;") + " "})

    def fail_on_exit(self, text: str) -> str:
        failure = self._failure_or(self._parse(text), "_exit(1);")
        ending = f"__attribute__((destructor)) static void made_to_fail(void) {{ {failure} }}"
        return f"{text}\n#include <unistd.h>\n{ending}\n"

    def follow_renames(self, text: str, renames: Renames) -> str:
        file = self._parse(text)
        spans = ((node.start_byte + 1, node.end_byte - 1) for node in file.find(_INCLUDES, "path"))
        return file.replaced({span: self._renamed_header(file.at(span), renames) for span in spans})

    def _tests(self, file: ParsedFile) -> list[Match]:
        """The grammar takes a test macro for all kinds of things, so go by the tokens that follow its name."""
        macros, tests = set(file.find(self.tests, "macro")), []
        tokens = list(_leaves(file.roots[0])) if macros else []
        for at in (at for at, token in enumerate(tokens) if token in macros):
            after = tokens[at + 1 : at + 7]
            shape = "".join(_SHAPES.get(each.type, each.type) for each in after)
            if text(tokens[at]) != "TEST_CASE" and shape == "(w,w){":  # GoogleTest
                tests.append({"test": tokens[at], "suite": after[1], "name": after[3], "body": after[5]})
            elif text(tokens[at]) == "TEST_CASE" and shape.startswith(("(s){", "(s,s){")):  # Catch2, doctest
                may_fail = {"may_fail": after[3]} if shape[3] == "s" and "[!" in text(after[3]) else {}
                tests.append(
                    {"test": tokens[at], "name": after[1], "body": after[shape.index("{")], **may_fail}
                )
        return tests

    def _test_name(self, test: Match) -> str:
        """Return the name under which ctest discovers a test."""
        return ".".join(text(test[part]).strip('"') for part in ("suite", "name") if part in test)

    def _failure_in(self, file: ParsedFile, test: Match) -> tuple[Span, str]:
        span, _ = super()._failure_in(file, test)
        return span, f" {'ADD_FAILURE() << ' if 'suite' in test else 'FAIL_CHECK'}({FAILURE_MESSAGE});"

    def _failure_or(self, file: ParsedFile, other: str) -> str:
        """A test that uses `assert` must fail by it, so that a build which turns assertions off is noticed."""
        return "assert(0);" if file.find(_ASSERTS, "assert") else other

    def _renamed_header(self, written: str, renames: Renames) -> str:
        """A header that left its folder is named by its path from the test, which needs no build option."""
        folder = folder_of(self.path)
        beside = resolve(folder, written)
        for old, new in renames.moves.items():
            if old == beside or f"/{old}".endswith(f"/{written}"):
                if folder_of(old) == folder_of(new):
                    return join(folder_of(written), name_of(new))
                return relative_to(folder, new)
        return written


def _leaves(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.child_count and node.type != "string_literal":
            pending += reversed(node.children)
        elif node.type != "comment" and not node.is_missing:
            yield node
