"""List the functions of a source file, each with the edits that knock it out."""

from typing import Literal, NamedTuple

from keepcoding.ecosystems.paths import language_of
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.ecosystems.source import UnreadableSourceError

Insertions = tuple[tuple[int, str], ...]  # text to insert, by its byte offset

FunctionKind = Literal[
    "normal",
    "exempt",  # an abstract method, or a trivial special method
    "hook",  # a method that does nothing of its own, as a base class may have for others to override
    "stub",  # it is empty, or only says that it is not implemented
    "canned",  # it ignores its arguments and returns a literal
]


class Knockout(NamedTuple):
    """An early return at the top of a function. All of the source stays, so reading the file shows nothing."""

    active: Insertions
    inert: Insertions  # the same code under a false condition; if the tests fail on this, it does not compile
    effect: str  # what the function then does, for a message


class Function(NamedTuple):
    name: str  # with the names of the types and functions around it
    digest: str  # of its own code, without comments, layout and the functions inside it
    kind: FunctionKind
    # One returns nothing and, if the function returns a value, one returns a wrong value.
    knockouts: list[Knockout]
    crash: Knockout | None  # for when none of those compiles; it shows only that a test calls the function


class FileFunctions(NamedTuple):
    digest: str  # of the whole file, without comments, documentation and layout
    functions: list[Function]  # without inline tests
    has_errors: bool  # some of the file could not be parsed, so functions may be missing


def outline_of(path: str, text: str) -> FileFunctions | None:
    """Return None for a language that has no knock-outs. Raise UnreadableSourceError if the parser fails."""
    if not ecosystem_of(path).functions or language_of(path) in ecosystem_of(path).without_functions:
        return None
    if not text.strip():
        return FileFunctions("", [], False)
    from keepcoding.ecosystems.parsing.worker import WorkerError, shared_worker

    try:
        outline: FileFunctions = shared_worker().call(
            "keepcoding.ecosystems.parsing.function_reader:read", path, text
        )
    except WorkerError:
        raise UnreadableSourceError(path, "the parser crashed or ran out of time on it") from None
    return outline


def with_insertions(text: str, insertions: list[tuple[int, str]]) -> bytes:
    data = text.encode(errors="replace")
    for offset, code in sorted(insertions, reverse=True):
        data = data[:offset] + code.encode() + data[offset:]
    return data
