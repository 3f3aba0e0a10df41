"""Make macro-heavy C and C++ parsable, while every byte keeps its position.

A declaration that parses by itself stays as it is. Any other is cut down to its name and its brackets.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable

from keepcoding.ecosystems.c.declarations import STORAGE, Code, Item
from keepcoding.ecosystems.c.tokens import Token, pair_brackets, tokens_in, without_conflicting_branches
from keepcoding.ecosystems.parsing.syntax import Parses, RepairedSource

_PLACEHOLDER = b"t"  # for a type, or for a macro's value
_DEFINED = re.compile(rb"#[ \t]*define[ \t]+\w+(?=[^\n]{2})")
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def repair(source: bytes, parses: Parses) -> RepairedSource | None:
    """Return the repaired source, or None if its brackets are unbalanced, which no macro explains."""
    everything = tokens_in(source)
    live = without_conflicting_branches(everything)
    tokens = [token for token in live if token.directive is None]
    partners = pair_brackets(tokens)
    if partners is None:
        return None
    repairer = _Repairer(source, Code(source, tokens, partners), parses)
    repairer.repair_items(0, len(tokens), in_record=False)
    repairer.repair_macros(token for token in live if token.directive == b"define")
    hidden = [token for token in everything if not repairer.shows(token)]
    names = [(name.start, name.end) for token in hidden for name in _names_in(source, token)]
    return RepairedSource(bytes(repairer.parsable), [(token.start, token.end) for token in hidden], names)


def _names_in(source: bytes, token: Token) -> list[Token]:
    if token.directive is None:
        return [token] if token.is_word else []
    if token.directive == b"include":
        return []
    parts = tokens_in(source, token.start + 1, token.end)
    return [name for part in parts for name in _names_in(source, part)]


class _Repairer:
    def __init__(self, source: bytes, code: Code, parses: Parses) -> None:
        self.parsable = bytearray(source.translate(_BLANKS))
        self._source = source
        self._code = code
        self._parses = parses
        self._items: list[tuple[int, int]] = []  # the bytes of those that hold no others, in order

    def shows(self, token: Token) -> bool:
        return self.parsable[token.start : token.end] == token.text

    def repair_items(self, first: int, end: int, *, in_record: bool) -> None:
        for item in self._code.items(first, end):
            if item.kind == "scope":
                self._scope(item)
            elif item.kind == "record":
                self._record(item, in_record)
            elif item.kind != "filler":
                self._items.append(self._span(item))
                if self._has_bracketed_name(item) or not self._keep_whole(item, in_record):
                    self._cut_down(item)
                    self._blank_unless_it_parses(item, in_record)

    def repair_macros(self, definitions: Iterable[Token]) -> None:
        for macro in definitions:
            before = bisect_left(self._items, (macro.start,))
            if before and macro.start < self._items[before - 1][1]:
                continue
            if self._parses(macro.text + b"\n"):
                self._write(macro.start, macro.text)
            elif named := _DEFINED.match(macro.text):
                self._write(macro.start, b"%b %b" % (named[0], _PLACEHOLDER))

    def _scope(self, item: Item) -> None:
        code = self._code
        head = list(code.outer(item.first, item.brace))
        keyword = next((at for at in head if code.text(at) == b"namespace"), None)
        if keyword is not None:  # `extern "C"` says nothing to the graph
            name = [keyword + 1] if code.tokens[keyword + 1].is_word else []
            while name and code.text(name[-1] + 1) == b"::":
                name += [name[-1] + 1, name[-1] + 2]
            self._show(keyword, *name, item.brace, item.last)
        self.repair_items(item.brace + 1, item.last, in_record=False)

    def _record(self, item: Item, in_record: bool) -> None:
        code = self._code
        keyword, name, bases = code.record_name(item)
        closing = code.partners[item.brace]
        # The grammar takes `class API Name {…}` for a function, and sees no error.
        has_plain_head = name in (None, keyword + 1)
        if has_plain_head and self._keep_whole(item, in_record):
            self._items.append(self._span(item))
            return
        keyword -= code.text(keyword - 1) == b"enum"  # of `enum class`
        declared = code.variable_name(closing + 1, item.last)
        storage = self._storage(item.first, keyword) if declared else []
        self._show(*storage, keyword, name, item.brace, closing, declared, item.last)
        inherited = self._source[code.tokens[bases].start : code.tokens[item.brace].start]
        if name and inherited and self._parses(b"struct t %b{};" % inherited):
            self._write(code.tokens[bases].start, inherited)
        if code.text(keyword) == b"enum":
            self._items.append(self._span(item))
        else:
            self.repair_items(item.brace + 1, closing, in_record=True)

    def _cut_down(self, item: Item) -> None:
        code = self._code
        is_function = item.kind == "function"
        end = item.brace if is_function else item.last
        name = code.function_name(item.first, end)
        if name and name[0] == item.first and code.tokens[item.first].looks_like_a_macro:
            # `TEST(Cart, adds) {…}` is known by its last word, and `DECLARE(…);` by none.
            inside = range(name[-1], code.partners[name[-1]]) if is_function else ()
            name = [at for at in inside if code.tokens[at].is_word][-1:]
        elif name:
            name.append(code.partners[name[-1]])
        elif not is_function and (variable := code.variable_name(item.first, end)):
            name = [variable]
        if not name:
            return
        storage = self._storage(item.first, name[0])
        self._show(*storage, *name, end, item.last)
        others = (at for at in range(item.first, name[0]) if at not in storage and code.tokens[at].is_word)
        type_word = next(others, None)
        # Only a constructor, a destructor or a conversion has no type.
        if type_word is not None:
            self._write(code.tokens[type_word].start, _PLACEHOLDER)

    def _has_bracketed_name(self, item: Item) -> bool:
        name = self._code.function_name(item.first, item.brace or item.last)
        return bool(name) and self._code.text(name[0] - 1) == b"("

    def _storage(self, first: int, end: int) -> list[int]:
        return [at for at in self._code.outer(first, end) if self._code.text(at) in STORAGE][-1:]

    def _keep_whole(self, item: Item, in_record: bool) -> bool:
        start, end = self._span(item)
        parses = self._parses_there(self._source[start:end], in_record)
        if parses:
            self._write(start, self._source[start:end])
        return parses

    def _blank_unless_it_parses(self, item: Item, in_record: bool) -> None:
        start, end = self._span(item)
        if not self._parses_there(bytes(self.parsable[start:end]), in_record):
            self._write(start, self._source[start:end].translate(_BLANKS))

    def _parses_there(self, text: bytes, in_record: bool) -> bool:
        return self._parses(b"struct t {%b};" % text if in_record else text)

    def _span(self, item: Item) -> tuple[int, int]:
        return self._code.tokens[item.first].start, self._code.tokens[item.last].end

    def _show(self, *indexes: int | None) -> None:
        for token in (self._code.tokens[at] for at in indexes if at is not None):
            self._write(token.start, token.text)

    def _write(self, start: int, text: bytes) -> None:
        self.parsable[start : start + len(text)] = text
