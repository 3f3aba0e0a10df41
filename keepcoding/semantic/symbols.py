"""The symbols of a file's bytes, with no repository and no index."""

from collections.abc import Iterable
from contextlib import closing

from keepcoding.ecosystems.paths import family_of, language_of
from keepcoding.semantic.facts import Symbol
from keepcoding.semantic.limits import MAX_BYTES_PARSED
from keepcoding.semantic.parsing import Worker


def symbols_in(path: str, data: bytes) -> list[Symbol] | None:
    """None where the language is unknown or the file cannot be parsed."""
    return symbols_in_many([(path, data)])[0]


def symbols_in_many(files: Iterable[tuple[str, bytes]]) -> list[list[Symbol] | None]:
    with closing(Worker()) as worker:
        return [_symbols(worker, path, data) for path, data in files]


def _symbols(worker: Worker, path: str, data: bytes) -> list[Symbol] | None:
    language = language_of(path)
    prints = worker.fingerprints(language, data) if language and len(data) <= MAX_BYTES_PARSED else None
    # Macros make the grammar stumble somewhere in much valid C, which spoils little of the rest.
    return prints.symbols if prints and (prints.exact or family_of(path) == "c") else None
