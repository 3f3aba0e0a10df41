"""List the symbols in a file's bytes, without a repository or an index."""

from collections.abc import Iterable

from keepcoding.ecosystems.parsing.facts import Symbol
from keepcoding.ecosystems.parsing.grammars import syntax_of
from keepcoding.ecosystems.paths import language_of
from keepcoding.semantic.limits import MAX_BYTES_PARSED
from keepcoding.semantic.parsing import FileParser


def symbols_in(path: str, data: bytes) -> list[Symbol] | None:
    """Return a file's symbols, or None if its language is unknown or it cannot be parsed."""
    return symbols_in_many([(path, data)])[0]


def symbols_in_many(files: Iterable[tuple[str, bytes]]) -> list[list[Symbol] | None]:
    parser = FileParser()
    return [_symbols(parser, path, data) for path, data in files]


def _symbols(parser: FileParser, path: str, data: bytes) -> list[Symbol] | None:
    language = language_of(path)
    prints = parser.fingerprints(language, data) if language and len(data) <= MAX_BYTES_PARSED else None
    # Macros cause a parse error somewhere in many valid files, but the rest of such a file is read well.
    return prints.symbols if prints and (prints.exact or syntax_of(language or "").has_macros) else None
