"""Read and edit Go source code."""

from collections import Counter

from keepcoding.ecosystems.parsing.query_editor import FAILURE_MESSAGE, QueryEditor


class GoEditor(QueryEditor):
    tests = """
    (function_declaration
      name: (identifier) @name (#match? @name "^Test")
      parameters: (parameter_list . (parameter_declaration type: (pointer_type) @_type) .)
      (#match? @_type "[*.]T$")) @test
    (function_declaration
      parameters: (parameter_list (parameter_declaration name: (identifier) @receiver (#not-eq? @receiver "_")))
      body: (block) @body) @test
    (function_declaration
      body: (block (statement_list . (expression_statement
        (call_expression function: (selector_expression field: (_) @skipped (#match? @skipped "^Skip"))))))) @test
    """
    test_marker = r"func Test"
    failure = f"{{receiver}}.Fatal({FAILURE_MESSAGE});"
    skips = """
    ((field_identifier) @machine (#match? @machine "^(GOOS|GOARCH|Getenv|Short)$|platform|version|euid"))
    (call_expression function: (_) @check (#match? @check "assert|expect|require[.]|[.](Error|Fatal)"))
    """
    functions = """
    [(function_declaration body: (_) @body) (method_declaration body: (_) @body)] @function
    ((statement_list . (expression_statement (call_expression function: (identifier) @_panic)) .) @placeholder
      (#eq? @_panic "panic") (#match? @placeholder "(?i)implemented|todo"))
    """
    effects = '(function_declaration name: (identifier) @hook (#any-of? @hook "TestMain" "init"))'

    def side_effects(self, text: str) -> Counter[str]:
        """These hooks run for the whole package and may call anything, so any change to their file counts."""
        file = self._parse(text)
        return Counter([text] if file.find(self.effects, "hook") or file.unreadable else [])
