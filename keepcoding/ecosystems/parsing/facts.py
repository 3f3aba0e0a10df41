"""The facts that parsing finds in one file. None of them depends on the file's path or on other files."""

from typing import Any, NamedTuple, Self

EVERYTHING = "*"
PROGRAM = "<program>"  # as an import's name: its module names a file that may be started as a process
PATTERN = "<pattern>"  # as an import's name: its module is the fixed start of any number of paths
FUNCTION_KINDS = ("function", "method")


class Import(NamedTuple):
    """`name` is the imported name, or EVERYTHING, or empty for the module itself. It is bound to `alias`."""

    module: str
    name: str = ""
    alias: str = ""
    reexported: bool = True  # whether this file's importers can use it too


class Uses(NamedTuple):
    """The names that a piece of code mentions, by role. Each field is words with a space on either side."""

    inherits: str = ""
    calls: str = ""
    values: str = ""
    qualifiers: str = ""  # the `a` of `a.b`

    def edge_to(self, name: str) -> str | None:
        word = f" {name} "
        if word in self.inherits:
            return "inherits"
        if word in self.calls:
            return "calls"
        return "references" if word in self.values or word in self.qualifiers else None

    def passes_on(self, name: str) -> bool:
        """Return whether the object is passed on as a whole, so that any of its members may be used."""
        return f" {name} " in self.values or f" {name} " in self.calls


class Definition(NamedTuple):
    name: str
    kind: str
    start_line: int
    end_line: int
    uses: Uses
    # Reached without being named: registered by a decorator, run on import, a default export.
    implicit: bool = False
    private: bool = False  # invisible to the linker
    caching: str = ""  # how it may keep its result for later callers: by a "decorator", or in a "global"


class Header(NamedTuple):
    """The facts that link files. They are stored separately because they are read for every file."""

    imports: list[Import]
    symbol_count: int = 0
    degraded: str = ""  # why the parser's result cannot be trusted
    cut_off: bool = False  # Not even the import scan read the whole file.
    has_tests: bool = False
    computes_imports: bool = False

    @classmethod
    def from_json(cls, row: list[Any]) -> Self:
        return cls([Import(*each) for each in row[0]], *row[1:])


class Outline(NamedTuple):
    definitions: list[Definition]
    top_level: Uses = Uses()
    lines: int = 0

    @classmethod
    def from_json(cls, row: list[Any]) -> Self:
        definitions = [Definition._make((*each[:4], Uses(*each[4]), *each[5:])) for each in row[0]]
        return cls(definitions, Uses(*row[1]), row[2])


class Symbol(NamedTuple):
    """Definitions that share a name (overloads, a getter and its setter) are one symbol."""

    name: str
    kind: str
    start_line: int
    end_line: int
    body_hash: str


class Fingerprints(NamedTuple):
    symbols: list[Symbol]
    top_level: str  # the hash of all that lies outside function bodies
    exact: bool  # false after a syntax error

    @classmethod
    def from_json(cls, row: list[Any]) -> Self:
        return cls([Symbol(*each) for each in row[0]], *row[1:])
