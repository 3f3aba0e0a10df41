"""The table of ecosystems."""

from collections.abc import Iterable
from typing import TypeVar

from keepcoding.ecosystems.base import Ecosystem
from keepcoding.ecosystems.c import C
from keepcoding.ecosystems.go import Go
from keepcoding.ecosystems.javascript import JavaScript
from keepcoding.ecosystems.jvm import Jvm
from keepcoding.ecosystems.other import Other
from keepcoding.ecosystems.php import Php
from keepcoding.ecosystems.python import Python
from keepcoding.ecosystems.ruby import Ruby
from keepcoding.ecosystems.rust import Rust

ECOSYSTEMS: tuple[Ecosystem, ...] = (Python(), JavaScript(), Go(), Rust(), C(), Jvm(), Ruby(), Php(), Other())
UNKNOWN = Ecosystem()

_T = TypeVar("_T")

_BY_SUFFIX = {
    suffix: ecosystem
    for ecosystem in ECOSYSTEMS
    for suffixes in (*ecosystem.paths.languages.values(), ecosystem.paths.other_suffixes)
    for suffix in suffixes.split()
}


def ecosystem_of(path: str) -> Ecosystem:
    """Return the ecosystem of a source file, or UNKNOWN for any other file."""
    stem, _, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix.lower(), UNKNOWN) if stem else UNKNOWN


def first_answer(answers: Iterable[_T | None]) -> _T | None:
    """Return the first answer that is not empty, when a question is put to every ecosystem."""
    return next(filter(None, answers), None)
