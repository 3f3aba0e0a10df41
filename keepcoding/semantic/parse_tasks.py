"""What the semantic graph asks of the worker process. The results are JSON, as the cache stores them."""

import json
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from keepcoding.domain.text import decode
from keepcoding.ecosystems.parsing.facts import Fingerprints, Header, Outline
from keepcoding.ecosystems.parsing.grammars import DamagedAssetError, syntax_of, verified_query
from keepcoding.ecosystems.parsing.parser import compile_query, first_error_line, load_grammar
from keepcoding.ecosystems.parsing.syntax import RepairedSource
from keepcoding.semantic import limits
from keepcoding.semantic.extraction import Captures, count_lines, definitions_in, extract
from keepcoding.semantic.fingerprints import fingerprint

_Facts = tuple[bytes, bytes, bool]  # the fields of `parsing.Parsed`
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def facts(language: str, data: bytes) -> _Facts:
    source = decode(data).encode(errors="replace")
    if cause := _why_unparsable(source):
        return scan(language, data, cause)
    try:
        repaired, root, captures = _parse(language, source)
    except DamagedAssetError as damage:
        return scan(language, data, str(damage), cacheable=False)  # The user can still fix the asset.
    header, outline = extract(source, repaired, captures, syntax_of(language))
    if root.has_error:
        imports = list(dict.fromkeys([*header.imports, *syntax_of(language).scan(source.decode())]))
        cause = f"it has a syntax error near line {first_error_line(root)}"
        header = header._replace(imports=imports, degraded=cause)
    return _json(header), _json(outline), True


def facts_of_each(files: list[tuple[str, bytes]]) -> list[_Facts]:
    return [facts(language, data) for language, data in files]


def scan(language: str, data: bytes, cause: str, cacheable: bool = True) -> _Facts:
    """Find a file's imports without the parser, and mark the file as degraded."""
    text = decode(data)
    header = Header(list(dict.fromkeys(syntax_of(language).scan(text))), degraded=cause)
    return _json(header), _json(Outline([], lines=count_lines(text.encode(errors="replace")))), cacheable


def fingerprints(language: str, data: bytes) -> Fingerprints | None:
    source, syntax = decode(data).encode(errors="replace"), syntax_of(language)
    if _why_unparsable(source):
        return None
    try:
        repaired, root, captures = _parse(language, source)
    except DamagedAssetError:
        return None
    return fingerprint(source, repaired, root, definitions_in(captures, syntax), syntax)


def _parse(language: str, source: bytes) -> tuple[RepairedSource, Node, Captures]:
    repaired, root = load_grammar(language).parse_with_repairs(source)
    return repaired, root, QueryCursor(_query(language)).captures(root)


@cache
def _query(language: str) -> Query:
    return compile_query(language, verified_query(language))


def _why_unparsable(source: bytes) -> str:
    if b"\0" in source[:8000]:
        return "it is binary"
    if len(source) > limits.MAX_BYTES_PARSED:
        return f"it is larger than the parsing limit of {limits.MAX_BYTES_PARSED:,} bytes"
    if len(source) > limits.MINIFIED_BYTES and len(source) > limits.MINIFIED_LINE * count_lines(source):
        return "it is minified"
    return ""


def _json(value: object) -> bytes:
    return _ENCODER.encode(value).encode()
