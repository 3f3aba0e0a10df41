"""The worker process: it loads the grammars, parses source code, and answers the calls of `worker.py`."""

import faulthandler
import gc
import importlib.util
import os
import pickle
import re
import sys
from functools import cache
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Query

from keepcoding.ecosystems.parsing import grammars
from keepcoding.ecosystems.parsing.syntax import RepairedSource, Syntax

MAX_SECONDS_PER_CALL = 10


class Grammar(NamedTuple):
    language: Language
    syntax: Syntax

    def parse(self, source: bytes) -> Node:
        return Parser(self.language).parse(source).root_node

    def parse_with_repairs(self, source: bytes) -> tuple[RepairedSource, Node]:
        """Parse a file, first blanking any valid code that the grammar cannot read."""
        root, repaired = self.parse(source), None
        if root.has_error or (self.syntax.misread and re.search(self.syntax.misread, source)):
            repaired = self.syntax.repair(source, lambda part: not self.parse(part).has_error)
        return (repaired, self.parse(repaired.parsable)) if repaired else (RepairedSource(source), root)


@cache
def load_grammar(language: str) -> Grammar:
    """Load a grammar from the very file that was verified. Raises DamagedAssetError."""
    path = grammars.verified_grammar(language)
    spec = importlib.util.spec_from_file_location(f"{grammars.PACK}.bindings.{language}", path)
    assert spec is not None
    try:
        module = importlib.util.module_from_spec(spec)
    except ImportError as error:
        raise grammars.DamagedAssetError(str(error)) from None
    return Grammar(Language(module.language()), grammars.syntax_of(language))


@cache
def compile_query(language: str, query: str) -> Query:
    return Query(load_grammar(language).language, query)


def first_error_line(node: Node) -> int:
    while not node.is_error and (child := next((each for each in node.children if each.has_error), None)):
        node = child
    return node.start_point[0] + 1


def serve() -> None:
    gc.disable()  # Each file makes many thousands of objects, and none of them is part of a cycle.
    with open(os.devnull, "w") as nowhere:
        while True:  # It ends with an EOFError when the calling process is gone.
            function, arguments = pickle.load(sys.stdin.buffer)
            module, _, name = function.partition(":")
            faulthandler.dump_traceback_later(MAX_SECONDS_PER_CALL, exit=True, file=nowhere)
            result = getattr(importlib.import_module(module), name)(*arguments)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(result, sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
