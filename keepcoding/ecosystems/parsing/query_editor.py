"""The source editor that all languages share. A language supplies tree-sitter queries, and overrides the rest."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from keepcoding.ecosystems.parsing.parsed_file import Match, ParsedFile, ancestors, children, contains
from keepcoding.ecosystems.parsing.syntax import Span, text
from keepcoding.ecosystems.paths import language_of
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.ecosystems.source import FailingTests, SourceEditor, UnreadableSourceError

FAILURE_MESSAGE = '"made to fail by Keep Coding"'

_MACHINE_NAMES = """
((identifier) @machine (#match? @machine "platform|version|environ|getenv|euid|^(HAS|HAVE|IS|ON)_[A-Z]|^WINDOWS$"))
"""


class Documentation(NamedTuple):
    """The documentation of one definition. If it has none, `span` is the empty place where it would go."""

    span: Span
    examples: list[str]
    separator: str = ""  # what must follow documentation that is inserted where there was none


class QueryEditor(SourceEditor):
    # @test with its @name. Any pattern may add to a @test its @body, if a failure can be inserted there, and mark
    # it as @skipped or as one that @may_fail. @unnamed shows other tests, and no test inside a @local counts.
    tests = ""
    test_marker = r"(?!)"  # Unparsable code that matches this may hold a test.
    failure = ""  # The statement that fails a test. It may name a capture of `tests`, as in {receiver}.
    skips = ""  # @machine is a sign that code depends on the machine, and @check is an assertion.
    # @function with its @body, each @placeholder statement, and each @declaration, whose functions may be empty.
    functions = ""
    classes: tuple[str, ...] = ()  # the types of the nodes whose names qualify those of their functions
    effects = ""  # @effect, as in `side_effects`. It is empty if each test file is a program of its own.
    comments = "(comment) @comment"
    strings = ""  # @string, the text between the quotes
    exits = ""  # @exit is where a script may end itself. Only a language of scripts has this query.

    def list_tests(self, text: str) -> list[str]:
        return [self._test_name(test) for test in self._readable_tests(self._parse(text))]

    def changed_tests(self, old: str, new: str) -> list[str]:
        before, after = (
            {file.at(self._extent(file, test["test"])): self._test_name(test) for test in self._tests(file)}
            for file in (self._parse(old), self._parse(new))
        )
        return [name for source, name in after.items() if source not in before]

    def holds_tests(self, text: str) -> bool:
        file = self._parse(text)
        return bool(
            self._tests(file) or file.find(self.tests, "unnamed") or self._unparsed(file, self.test_marker)
        )

    def is_same_code(self, old: str, new: str) -> bool:
        # Comparing the words first spares most changes the slower comparison of the trees.
        if len({re.sub(r"\W+", "", self.without_comments(each)).lower() for each in (old, new)}) > 1:
            return False
        before, after = self._parse(old), self._parse(new)
        return bool(before.roots) and before.normalized(before.roots[0]) == after.normalized(after.roots[0])

    def without_comments(self, text: str) -> str:
        file = self._parse(text)
        spans = (node.byte_range for node in file.find(self.comments, "comment"))
        return file.replaced({span: "\n" * file.at(span).count("\n") or " " for span in spans})

    def comment_spans(self, text: str) -> list[Span]:
        file = self._parse(text)
        spans, characters, done = [], 0, 0
        for node in file.find(self.comments, "comment"):
            if node.type.endswith("comment") and node.start_byte >= done:
                start = characters + len(file.at((done, node.start_byte)))
                characters, done = start + len(file.at(node.byte_range)), node.end_byte
                spans.append((start, characters))
        return spans

    def string_literals(self, text: str) -> list[str]:
        file = self._parse(text)
        return [file.at(node.byte_range) for node in file.find(self.strings, "string")]

    def stub_functions(self, text: str) -> set[str]:
        file = self._parse(text)
        matches = file.matches(self.functions)
        placeholders, declarations = (_captured(matches, name) for name in ("placeholder", "declaration"))
        return {
            self._qualified_name(file, match["function"])
            for match in matches
            if "function" in match
            and not match["function"].has_error
            and placeholders.issuperset(children(match["body"]))
            and declarations.isdisjoint([match["function"], *ancestors(match["function"])])
        }

    def side_effects(self, text: str) -> Counter[str]:
        if not self.effects:
            return Counter()
        file = self._parse(text)
        effects = Counter(map(file.normalized, file.find(self.effects, "effect")))
        return effects + self.patched_names(text) + Counter(file.unreadable.values())

    def skip_depends_on_machine(self, text: str, name: str) -> bool:
        file = self._parse(text)
        tests = self._tests(file)
        own = [test["test"] for test in tests if f"{name}/".startswith(f"{self._test_name(test)}/")]
        spans = (self._extent(file, test["test"]) for test in tests)
        others = [span for span in spans if not any(contains(span, node) for node in own)]
        signs = file.find(_MACHINE_NAMES + self.skips, "machine")
        return any(not any(contains(span, sign) for span in others) for sign in signs)

    def disabled_test(self, text: str, name: str) -> str:
        file = self._parse(text)
        skipped = (test for test in self._tests(file) if "skipped" in test and self._test_name(test) == name)
        spans = [self._extent(file, test["test"]) for test in skipped]
        checks = file.find(self.skips, "check") if spans else []
        return "".join(file.at(span) for span in spans if any(contains(span, check) for check in checks))

    def fail_each_test(self, text: str) -> FailingTests:
        file = self._parse(text)
        tests = self._readable_tests(file)
        failing = [test for test in tests if "body" in test and "may_fail" not in test]
        # A report cannot tell two tests of one name apart, so the name counts only if both fail.
        unchanged = Counter(map(self._test_name, tests)) - Counter(map(self._test_name, failing))
        names = {name for name in map(self._test_name, failing) if name not in unchanged}
        return FailingTests(file.replaced(dict(self._failure_in(file, test) for test in failing)), names)

    def fail_program(self, text: str) -> str | None:
        if not self.exits or self._parse(text).find(self.exits, "exit"):
            return None
        return f"{text}\n{self.failure}\n"

    def restore_examples(self, old: str, new: str) -> str | None:
        before, after = self._parse(old), self._parse(new)
        self._require_unchanged(before, after, ecosystem_of(self.path).source.example_marker)
        now, restored = self._documentation(after), {}
        everywhere = {example for each in now.values() for example in each.examples}
        for name, was in self._documentation(before).items():
            if name in now and not self._keeps_examples(was.examples, now[name].examples, everywhere):
                restored[now[name].span] = before.at(was.span) + now[name].separator
            elif name not in now and was.examples and after.problem and before.at(was.span) not in new:
                raise UnreadableSourceError(self.path, after.problem)  # The definition may still be there.
        return after.replaced(restored) if restored else None

    def _parse(self, source: str) -> ParsedFile:
        return _parse(language_of(self.path) or "", source)

    def _tests(self, file: ParsedFile) -> list[Match]:
        """Return the captures of each test, gathered from all the patterns that match it."""
        matches = file.matches(self.tests)
        tests: dict[Node, Match] = {}
        for match in matches:
            if "test" in match:
                tests.setdefault(match["test"], {}).update(match)
        local = _captured(matches, "local")
        visible = (test for node, test in tests.items() if not local or local.isdisjoint(ancestors(node)))
        return sorted((test for test in visible if "name" in test), key=lambda test: test["test"].start_byte)

    def _readable_tests(self, file: ParsedFile) -> list[Match]:
        tests = self._tests(file)
        for span in self._unparsed(file, self.test_marker):
            if not any(contains(span, test["name"]) for test in tests):
                raise UnreadableSourceError(self.path, file.problem)
        return tests

    def _test_name(self, test: Match) -> str:
        return text(test["name"])

    def _failure_in(self, file: ParsedFile, test: Match) -> tuple[Span, str]:
        """Return the place at the start of a test's body, and the code to insert there."""
        start = test["body"].start_byte + len("{")
        captures = {name: text(node) for name, node in test.items()}
        return (start, start), " " + self.failure.format_map(captures)

    def _documentation(self, file: ParsedFile) -> dict[str, Documentation]:
        """Return the documentation of each definition, by its qualified name."""
        return {}

    def _keeps_examples(self, old: list[str], new: list[str], anywhere_in_file: set[str]) -> bool:
        """By default each example is a program of its own, so it may move within the file."""
        return anywhere_in_file.issuperset(old)

    def _qualified_name(self, file: ParsedFile, definition: Node) -> str:
        outer = [node for node in ancestors(definition) if node.type in self.classes]
        names = ((node, file.syntax.name_node(node)) for node in [*reversed(outer), definition])
        return ".".join(file.syntax.name(node, name) for node, name in names if name)

    def _extent(self, file: ParsedFile, definition: Node) -> Span:
        first, last = file.syntax.extent(definition)
        return first.start_byte, last.end_byte

    def _unparsed(self, file: ParsedFile, marker: str) -> dict[Span, str]:
        """Return the unparsable parts of a file that match a pattern."""
        return {span: part for span, part in file.unreadable.items() if re.search(marker, part)}

    def _unparsed_patches(self, file: ParsedFile, marker: str) -> Counter[str]:
        parts = (" ".join(part.split()) for part in self._unparsed(file, marker).values() if "=" in part)
        return Counter(f"perhaps in code that cannot be parsed (`{part}`)" for part in parts)

    def _require_unchanged(self, before: ParsedFile, after: ParsedFile, marker: str) -> None:
        """Raise if old code that may hold a test was edited but cannot be parsed, since we cannot restore it."""
        if any(part.encode() not in after.data for part in self._unparsed(before, marker).values()):
            raise UnreadableSourceError(self.path, f"as it was at `start`, {before.problem}")


def access_path(node: Node, accessors: tuple[str, ...], wrappers: tuple[str, ...]) -> tuple[Node, str]:
    """Split an expression such as `(a.b)[c]` into the node `a` and the string `.b[c]`."""
    steps = []
    while node.type in (*accessors, *wrappers) and (inner := children(node)):
        if node.type in accessors:
            steps.append((node.text or b"")[inner[0].end_byte - node.start_byte :].decode(errors="replace"))
        node = inner[0]
    return node, compact("".join(reversed(steps)))


def compact(code: str) -> str:
    """Remove the differences in spaces and quotes that a formatter makes."""
    return "".join(code.replace("\\\n", "").split()).replace('"', "'")


def _captured(matches: Iterable[Match], name: str) -> set[Node]:
    return {match[name] for match in matches if name in match}


_parse = lru_cache(maxsize=8)(ParsedFile)  # The gates ask several questions about each version of a file.
