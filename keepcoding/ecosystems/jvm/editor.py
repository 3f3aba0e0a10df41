"""Read and edit Java and Kotlin source code, whose tests use JUnit, TestNG or kotlin.test."""

from keepcoding.ecosystems.parsing.parsed_file import Match
from keepcoding.ecosystems.parsing.query_editor import FAILURE_MESSAGE, QueryEditor
from keepcoding.ecosystems.parsing.syntax import text

_TEST = r"^@([\\w.]*[.])?((Parameterized|Repeated)?Test|TestFactory|TestTemplate|Property)\\b"
_SKIPPED = r"@([\\w.]*[.])?(Disabled|Ignore)\\b|enabled *= *false"
_MACHINE = r"^(Enabled|Disabled)(On|If|For|In)|^(getProperty|getenv|OS|SystemUtils)$"
_CHECK = r"^(assert|verify|expect|should|fail$)"
_LASTING = r"^System[.](set|exit)|[.]setDefault|[.]halt[(]|^mock(k?Static|kObject)"


class JvmEditor(QueryEditor):
    def __new__(cls, path: str) -> "JvmEditor":
        return super().__new__(KotlinEditor if path.lower().endswith(".kt") else JavaEditor)

    test_marker = r"@[\w.]*Test\b"
    comments = "[(line_comment) (block_comment)] @comment"

    def _test_name(self, test: Match) -> str:
        return text(test["name"]).strip("`")


class JavaEditor(JvmEditor):
    tests = f"""
    (method_declaration (modifiers (_) @_mark (#match? @_mark "{_TEST}")) name: (_) @name body: (_) @body) @test
    (class_declaration (superclass (_) @_base (#match? @_base "TestCase$")) (class_body
      (method_declaration (modifiers "public") name: (_) @name (#match? @name "^test")
        parameters: (_) @_none (#eq? @_none "()") body: (_) @body) @test))
    (method_declaration (modifiers) @skipped (#match? @skipped "{_SKIPPED}")) @test
    (class_declaration (modifiers) @skipped (#match? @skipped "{_SKIPPED}") (class_body (method_declaration) @test))
    (method_declaration (modifiers) @may_fail (#match? @may_fail "expected\\\\w* *=")) @test
    """
    failure = f"if (true) throw new AssertionError({FAILURE_MESSAGE});"  # Unreachable code would not compile.
    skips = f"""
    ((identifier) @machine (#match? @machine "{_MACHINE}"))
    (method_invocation name: (_) @check (#match? @check "{_CHECK}"))
    """
    functions = """
    (method_declaration body: (_) @body) @function
    ((throw_statement) @placeholder (#match? @placeholder "(?i)implemented|todo"))
    (interface_declaration) @declaration
    """
    classes = ("class_declaration", "record_declaration", "enum_declaration")
    effects = f'(static_initializer) @effect ((method_invocation) @effect (#match? @effect "{_LASTING}"))'
    strings = "(string_fragment) @string"


class KotlinEditor(JvmEditor):
    tests = f"""
    (function_declaration (modifiers (_) @_mark (#match? @_mark "{_TEST}")) (simple_identifier) @name) @test
    (function_declaration (function_body "{{") @body) @test
    (function_declaration (modifiers) @skipped (#match? @skipped "{_SKIPPED}")) @test
    (class_declaration (modifiers) @skipped (#match? @skipped "{_SKIPPED}")
      (class_body (function_declaration) @test))
    (function_declaration (modifiers) @may_fail (#match? @may_fail "expected\\\\w* *=")) @test
    """
    failure = f"if (true) throw AssertionError({FAILURE_MESSAGE});"
    skips = f"""
    ([(simple_identifier) (type_identifier)] @machine (#match? @machine "{_MACHINE}"))
    ((simple_identifier) @check (#match? @check "{_CHECK}"))
    """
    functions = """
    (function_declaration (function_body (statements) @body)) @function
    (function_declaration (function_body "=") @body) @function
    (call_expression . (simple_identifier) @_todo (#eq? @_todo "TODO")) @placeholder
    """
    classes = ("class_declaration", "object_declaration")
    effects = f'((call_expression) @effect (#match? @effect "{_LASTING}"))'
    comments = "[(line_comment) (multiline_comment)] @comment"
    strings = "(string_content) @string"
