"""The process that parses, so that a crash or a hang in native code costs one file and not the command.

It reads `TASK LANGUAGE SIZE` and that many bytes, and answers with one line: JSON texts joined by tabs.
"""

import faulthandler
import gc
import importlib
import importlib.util
import json
import os
import re
import sys
from functools import cache
from typing import NamedTuple

import tree_sitter

from keepcoding.domain.text import decode
from keepcoding.semantic import grammars, limits
from keepcoding.semantic.extraction import Captures, count_lines, definitions_in, extract
from keepcoding.semantic.facts import Header, Outline
from keepcoding.semantic.fingerprints import fingerprint
from keepcoding.semantic.languages.syntax import Mended, Syntax

_SYNTAXES = {
    "python": "python.Python",
    "javascript": "javascript.JavaScript",
    "typescript": "typescript.TypeScript",
    "tsx": "typescript.TypeScript",
    "c": "c.C",
    "cpp": "cpp.Cpp",
    "go": "go.Go",
    "rust": "rust.Rust",
}


class _Grammar(NamedTuple):
    parser: tree_sitter.Parser
    query: tree_sitter.Query

    def read(self, source: bytes, syntax: Syntax) -> "_Reading":
        root, mended = self.parser.parse(source).root_node, None
        if root.has_error or (syntax.misread and re.search(syntax.misread, source)):
            mended = syntax.mend(source, self._parses)
        if mended:
            root = self.parser.parse(mended.legible).root_node
        return _Reading(mended or Mended(source), root, tree_sitter.QueryCursor(self.query).captures(root))

    def _parses(self, source: bytes) -> bool:
        return not self.parser.parse(source).root_node.has_error


class _Reading(NamedTuple):
    mended: Mended
    root: tree_sitter.Node
    captures: Captures


@cache
def _syntax(language: str) -> Syntax:
    module, name = _SYNTAXES[language].split(".")
    syntax: Syntax = getattr(importlib.import_module(f"keepcoding.semantic.languages.{module}"), name)()
    return syntax


@cache
def _grammar(language: str) -> _Grammar | str:
    """The grammar, or what is wrong with it. It is loaded from the very file that was verified."""
    try:
        path, query = grammars.verified_grammar(language), grammars.verified_query(language)
        spec = importlib.util.spec_from_file_location(f"{grammars.PACK}.bindings.{language}", path)
        assert spec is not None
        loaded = tree_sitter.Language(importlib.util.module_from_spec(spec).language())
    except (grammars.DamagedAssetError, ImportError) as damage:
        return str(damage)
    return _Grammar(tree_sitter.Parser(loaded), tree_sitter.Query(loaded, query))


def _unparsable(source: bytes) -> str:
    if b"\0" in source[:8000]:
        return "it is binary"
    if len(source) > limits.MAX_BYTES_PARSED:
        return f"it is larger than the parsing limit of {limits.MAX_BYTES_PARSED:,} bytes"
    if len(source) > limits.MINIFIED_BYTES and len(source) > limits.MINIFIED_LINE * count_lines(source):
        return "it is minified"
    return ""


def _scanned(language: str, source: bytes, cause: str) -> tuple[Header, Outline]:
    imports = list(dict.fromkeys(_syntax(language).scan(source.decode())))
    return Header(imports, degraded=cause), Outline([], lines=count_lines(source))


def _first_error_line(node: tree_sitter.Node) -> int:
    while not node.is_error and (child := next((each for each in node.children if each.has_error), None)):
        node = child
    return node.start_point[0] + 1


def _facts(language: str, source: bytes) -> tuple[Header, Outline, bool]:
    """The last value says whether the answer may be kept: a damaged asset can be mended."""
    grammar = _grammar(language)
    if isinstance(grammar, str):
        return *_scanned(language, source, grammar), False
    if cause := _unparsable(source):
        return *_scanned(language, source, cause), True
    mended, root, captures = grammar.read(source, _syntax(language))
    header, outline = extract(source, mended, captures, _syntax(language))
    if root.has_error:
        scan, _ = _scanned(language, source, f"it has a syntax error near line {_first_error_line(root)}")
        imports = list(dict.fromkeys(header.imports + scan.imports))
        header = header._replace(imports=imports, degraded=scan.degraded)
    return header, outline, True


def _answer(task: str, language: str, data: bytes) -> tuple[object, ...]:
    source = decode(data).encode(errors="replace")
    if task == "facts":
        return _facts(language, source)
    if task == "scan":
        return *_scanned(language, source, "the parser crashed or ran out of time on it"), True
    grammar = _grammar(language)
    if isinstance(grammar, str) or _unparsable(source):
        return (None,)
    syntax = _syntax(language)
    mended, root, captures = grammar.read(source, syntax)
    return (fingerprint(source, mended, root, definitions_in(captures, syntax), syntax),)


def serve() -> None:
    gc.disable()  # nothing here makes a cycle, and each file makes many thousand objects
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    with open(os.devnull, "w") as nowhere:
        while request := requests.readline():
            task, language, size = request.decode().split()
            data = requests.read(int(size))
            faulthandler.dump_traceback_later(limits.MAX_SECONDS_A_FILE, exit=True, file=nowhere)
            parts = [json.dumps(part, separators=(",", ":")) for part in _answer(task, language, data)]
            faulthandler.cancel_dump_traceback_later()
            answers.write("\t".join(parts).encode() + b"\n")
            answers.flush()


if __name__ == "__main__":
    serve()
