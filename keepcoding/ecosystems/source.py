"""The interface for reading and editing source code: `editor_for(path).list_tests(text)`."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.paths import is_prose
from keepcoding.ecosystems.base import Ecosystem
from keepcoding.ecosystems.registry import ECOSYSTEMS, ecosystem_of

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree


class UnreadableSourceError(RefusedError):
    """The answer depends on code that cannot be parsed, so no gate may pass on it."""

    def __init__(self, path: str, cause: str) -> None:
        hint = "Fix or simplify the file and try again. `keep-coding doctor` checks the parsers themselves."
        super().__init__("unreadable-source", f"{path} cannot be checked: {cause}.", hint)
        self._arguments = (path, cause)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._arguments


class FailingTests(NamedTuple):
    text: str
    names: set[str]  # the tests in `text` that now fail as soon as they start


class Renames(NamedTuple):
    moves: Mapping[str, str]  # each renamed file's new path, by its old path
    old_paths: Collection[str]  # every file before the change
    new_paths: Collection[str]


class SourceEditor:
    """Answers questions about any version of one file. This base class knows nothing about its language.

    A method may raise UnreadableSourceError. None of them reports "nothing found" about code that it cannot parse,
    unless the answer only decides a warning.
    """

    def __init__(self, path: str) -> None:
        self.path = path

    def list_tests(self, text: str) -> list[str]:
        """Return each test's own name, without its classes or groups. Names built at run time are missed."""
        return []

    def changed_tests(self, old: str, new: str) -> list[str]:
        """Return the own names of the tests that are new, or whose text changed."""
        return []

    def holds_tests(self, text: str) -> bool:
        """Return whether there are any tests, including those of a table, a loop or a base class."""
        return False

    def only_adds_tests(self, old: str, new: str) -> bool:
        """Return whether every old statement is unchanged, and the new ones cannot change what the old ones mean."""
        return False

    def is_same_code(self, old: str, new: str) -> bool:
        """Return whether the two versions differ at most in comments and layout."""
        return False

    def without_comments(self, text: str) -> str:
        return text

    def comment_spans(self, text: str) -> list[tuple[int, int]]:
        """Return where each comment starts and ends, counted in characters. A docstring is no comment here."""
        return []

    def string_literals(self, text: str) -> list[str]:
        return []

    def stub_functions(self, text: str) -> set[str]:
        """Return the functions that do nothing, or only say that they are not implemented."""
        return set()

    def side_effects(self, text: str) -> Counter[str]:
        """Count whatever a test file does that may still be in effect when other tests run."""
        return Counter()

    def patched_names(self, text: str) -> Counter[str]:
        """Count the permanent assignments to members of other modules."""
        return Counter()

    def runner_patches(self, text: str) -> Counter[str]:
        """Count the assignments to a part of a test runner or of its assertions."""
        return Counter()

    def count_focused_tests(self, text: str) -> int:
        """Count the marks that tell a runner to run one test and leave out all the others."""
        return 0

    def skip_depends_on_machine(self, text: str, name: str) -> bool:
        """Return whether a skipped test may run on another machine. Other tests, strings and comments do not count."""
        return False

    def disabled_test(self, text: str, name: str) -> str:
        """Return the source of a test that checks something but is always skipped, or "" for any other test."""
        return ""

    def fail_each_test(self, text: str) -> FailingTests:
        return FailingTests(text, set())

    def fail_program(self, text: str) -> str | None:
        """Make a test program fail after all of its checks. Return None if that cannot be done."""
        return None

    def fail_on_exit(self, text: str) -> str | None:
        """Make any program that is linked with this file fail as it exits. Return None if that cannot be done."""
        return None

    def uses_test_framework(self, text: str) -> bool:
        """Return whether this part of a test program belongs to a framework that `fail_each_test` knows."""
        return False

    def restore_inline_tests(self, old: str, new: str) -> str | None:
        """Return a source file's new code with its old tests, or None if its tests are unchanged."""
        return None

    def restore_examples(self, old: str, new: str) -> str | None:
        """Return the new code with the old doctests, or None if they are intact.

        The examples of a definition that was removed are not restored.
        """
        return None

    def follow_renames(self, text: str, renames: Renames) -> str:
        """Rewrite the imports of renamed files to use the new names."""
        return text

    def follow_renames_in_examples(self, text: str, renames: Renames) -> str:
        return text


def editor_for(path: str) -> SourceEditor:
    ecosystem = ecosystem_of(path)
    return cast(SourceEditor, _InWorker(ecosystem, path)) if ecosystem.source.editor else SourceEditor(path)


def example_editors(paths: Iterable[str], files: "Tree") -> dict[str, SourceEditor]:
    """Return an editor for each of these source files and pages that seems to hold doctests."""
    of_pages = next(each for each in ECOSYSTEMS if each.source.has_examples_in_pages)
    owners = {
        path: of_pages if is_prose(path) or path.endswith(".txt") else ecosystem_of(path) for path in paths
    }
    texts = files.texts(path for path, owner in owners.items() if owner.source.example_marker)
    found = (path for path, text in texts.items() if owners[path].source.example_marker in text)
    return {path: cast(SourceEditor, _InWorker(owners[path], path)) for path in found}


class _InWorker:
    """Forwards each call to a language's editor in the worker process, where a parser can crash safely."""

    def __init__(self, ecosystem: Ecosystem, path: str) -> None:
        self._ecosystem = ecosystem
        self.path = path

    def __getattr__(self, method: str) -> partial[Any]:
        return partial(self._call, method)

    def is_same_code(self, old: str, new: str) -> bool:
        """If the comments are the same and the words are not, the code has changed, and no parser is needed."""
        comments = {tuple(re.findall(self._ecosystem.source.maybe_comment, text)) for text in (old, new)}
        old_words, new_words = (Counter(re.findall(r"\w+", text.lower())) for text in (old, new))
        return (len(comments) > 1 or old_words == new_words) and bool(self._call("is_same_code", old, new))

    def _call(self, method: str, *arguments: Any) -> Any:
        hint = self._ecosystem.source.hints.get(method)
        if hint and not any(re.search(hint, text) for text in arguments):
            return getattr(SourceEditor(self.path), method)(*arguments)
        from keepcoding.ecosystems.parsing.worker import WorkerError, shared_worker

        try:
            result = shared_worker().call(
                f"{__name__}:answer", self._ecosystem.name, self.path, method, arguments
            )
        except WorkerError:
            result = UnreadableSourceError(self.path, "the parser crashed or ran out of time on it")
        if isinstance(result, UnreadableSourceError):
            raise result
        return result


def answer(ecosystem_name: str, path: str, method: str, arguments: tuple[object, ...]) -> object:
    """Run one call of `_InWorker`, in the worker process."""
    ecosystem = next(each for each in ECOSYSTEMS if each.name == ecosystem_name)
    try:
        return getattr(ecosystem.load_class(ecosystem.source.editor)(path), method)(*arguments)
    except UnreadableSourceError as error:
        return error
