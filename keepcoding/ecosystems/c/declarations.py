"""Split C or C++ into declarations and find their names, using only the brackets."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from keepcoding.ecosystems.c.tokens import Token

RECORDS = (b"class", b"struct", b"union", b"enum")
STORAGE = (b"static", b"extern", b"typedef")

_LABELS = (b"public", b"protected", b"private", b"signals", b"slots")
_NEVER_A_NAME = re.compile(
    rb"void|bool|char|short|int|long|float|double|(un)?signed|auto|const|volatile|static|extern|typedef|inline"
    rb"|final|override|noexcept|throw|requires|explicit|decltype|typeof|sizeof|alignas|asm|static_assert"
    rb"|__(attribute|declspec|asm|typeof)(__)?|_Pragma"
)
_PARAGRAPH_BREAK = re.compile(rb"\n\s*[\n#]")


class Item(NamedTuple):
    """One declaration. Its numeric fields are indexes of tokens."""

    kind: Literal["scope", "record", "function", "declaration", "filler"]
    first: int
    last: int
    brace: int = 0  # that opens the body of a scope, a record or a function


class Code:
    """A list of tokens that has no directives, and whose brackets are balanced."""

    def __init__(self, source: bytes, tokens: list[Token], partners: dict[int, int]) -> None:
        self.tokens = tokens
        self.partners = partners
        self._source = source

    def text(self, at: int) -> bytes:
        return self.tokens[at].text if 0 <= at < len(self.tokens) else b""

    def items(self, first: int, end: int) -> list[Item]:
        items: list[Item] = []
        while first < end:
            item = self._lone_macro(first, end) or self._item(first, end)
            if item.kind == "function" and item.first == item.brace:
                item = item._replace(first=self._take_old_style_head(items, item.first))
            items.append(item)
            first = item.last + 1
        return items

    def outer(self, first: int, end: int) -> Iterator[int]:
        """Yield the tokens outside all brackets and template arguments. An opening bracket stands for its group."""
        while first < end:
            opens_arguments = self.text(first) == b"<" and self.text(first - 1) != b"operator"
            closing = self._closing_angle(first, end) if opens_arguments else None
            if closing is None:
                yield first
            first = (closing or self.partners.get(first, first)) + 1

    def function_name(self, first: int, end: int) -> list[int]:
        """Return the tokens of the qualified name and then the parameters' bracket, or [] if it is no function."""
        head = self._before(first, end, (b"=", b":", b"->", b"{"))
        texts = [self.text(at) for at in head]
        if b"operator" in texts:
            start = texts.index(b"operator")
            bracket = next((at for at in head[start + 2 :] if self.text(at) == b"("), None)
            return [*self._qualified(head, start), *range(head[start] + 1, bracket + 1)] if bracket else []
        for bracket in head:
            is_bracketed_name = [self.text(bracket + step) for step in (0, 2, 3)] == [b"(", b")", b"("]
            if is_bracketed_name and not self._holds_a_pointer(bracket + 3):
                return [bracket + 1, bracket + 3]  # `int (lua_gettop) (lua_State *L)`
        calls = [at for at in range(len(head) - 1) if self._is_call(head[at], head[at + 1])]
        if not calls:
            return []

        def likelihood(at: int) -> tuple[bool, bool, bool, int]:
            is_plain = not self.tokens[head[at]].looks_like_a_macro
            follows_a_type = not set(texts[:at]) <= set(STORAGE)
            return follows_a_type, is_plain, not texts[at].startswith(b"_"), -at if is_plain else at

        best = max(calls, key=likelihood)
        bracket = head[best + 1]
        if best and self.text(bracket + 1) == b"(" and self._is_name(head[best - 1]):
            best -= 1  # `deflate OF((int flush))`
        return [*self._qualified(head, best), bracket]

    def variable_name(self, first: int, end: int) -> int | None:
        head = self._before(first, end, (b"=", b":", b",", b"[", b"{"))
        if pointer := next(filter(self._holds_a_pointer, head), None):
            head = list(self.outer(pointer + 1, self.partners[pointer]))
        names = [at for at in head if self._is_name(at) and self.text(at + 1) != b"("]
        return self._likeliest(names[1:] or names)

    def record_name(self, item: Item) -> tuple[int, int | None, int]:
        """Return the keyword, the name, and the start of the base classes or else of the body."""
        head = self._before(item.first, item.brace, ())
        keyword = max(at for at in head if self.text(at) in RECORDS)
        bases = next((at for at in head if at > keyword and self.text(at) == b":"), item.brace)
        names = [at for at in head if keyword < at < bases and self._is_name(at)]
        return keyword, self._likeliest([at for at in names if self.text(at + 1) != b"("]), bases

    def _item(self, first: int, end: int) -> Item:
        at, found = first, Item("declaration", first, first)
        while at < end:
            text = self.text(at)
            if text == b";":
                return found._replace(last=at)
            if text == b":" and self.text(at - 1) in _LABELS and self._is_label(first, at):
                return Item("filler", first, at)
            if text == b"{" and found.kind == "declaration":
                found = self._opened_by(first, at) or found
                if found.kind in ("scope", "function"):
                    return found
            at = self.partners.get(at, at) + 1
        return Item("filler", first, end - 1)

    def _opened_by(self, first: int, brace: int) -> Item | None:
        """Return the item whose body this brace opens, or None if it opens an initial value."""
        head = list(self.outer(first, brace))
        texts = [self.text(at) for at in head]
        if b"namespace" in texts or (texts[-2:-1] == [b"extern"] and texts[-1].startswith(b'"')):
            return Item("scope", first, self.partners[brace], brace)
        if b"=" in texts and b"operator" not in texts:
            return None
        if keywords := [at for at, text in enumerate(texts) if text in RECORDS]:
            # Only an attribute can come between the keyword and the name; a later bracket is a function's.
            after = self._before(head[keywords[-1]] + 1, brace, (b":",))
            brackets = [at for at in after[2:] if self.text(at) == b"("]
            if all(self.tokens[at - 1].looks_like_a_macro and at < after[-1] for at in brackets):
                return Item("record", first, brace, brace)
        is_initialiser = b":" in texts and self.text(brace - 1) not in (b")", b"}", b".")
        if is_initialiser or (texts and b"(" not in texts and self.text(self.partners[brace] + 1) == b";"):
            return None
        return Item("function", first, self.partners[brace], brace)

    def _lone_macro(self, first: int, end: int) -> Item | None:
        """Match `BEGIN_DECLS` in its own paragraph, or `DECLARE(x)` on a line that no function's name follows."""
        last = self.partners[first + 1] if self.text(first + 1) == b"(" else first
        if not self.tokens[first].looks_like_a_macro or last + 1 >= end or self.text(last + 1) in b"{;":
            return None
        gap = self._source[self.tokens[last].end : self.tokens[last + 1].start]
        is_type = self.text(last + 1) == b"*" or (
            self.text(last + 2) in (b"(", b";", b"=") and not self.tokens[last + 1].looks_like_a_macro
        )
        is_alone = _PARAGRAPH_BREAK.search(gap) or (last > first and b"\n" in gap and not is_type)
        return Item("filler", first, last) if is_alone else None

    def _take_old_style_head(self, items: list[Item], brace: int) -> int:
        """In `int f(a) int a; {…}`, what seemed to be declarations is the function's head."""
        first = brace
        while items and items[-1].kind == "declaration":
            item = items.pop()
            first = item.first
            if self.function_name(item.first, item.last):
                break
        return first

    def _is_label(self, first: int, colon: int) -> bool:
        return not any(self.text(at) in RECORDS for at in self.outer(first, colon))

    def _before(self, first: int, end: int, stops: tuple[bytes, ...]) -> list[int]:
        head = []
        for at in self.outer(first, end):
            if self.text(at) in stops and self.text(at - 1) != b"operator":
                break
            head.append(at)
        return head

    def _closing_angle(self, at: int, end: int) -> int | None:
        depth = 0
        while at < end:
            depth += {b"<": 1, b">": -1}.get(self.text(at), 0)
            if not depth:
                return at
            at = self.partners.get(at, at) + 1
        return None

    def _is_name(self, at: int) -> bool:
        return self.tokens[at].is_word and not _NEVER_A_NAME.fullmatch(self.text(at))

    def _is_call(self, name: int, bracket: int) -> bool:
        return self.text(bracket) == b"(" and self._is_name(name) and not self._holds_a_pointer(bracket)

    def _holds_a_pointer(self, bracket: int) -> bool:
        """Return whether this bracket names a function pointer, as in `(CALLBACK *name)(int)`."""
        if self.text(bracket) != b"(":
            return False
        closing = self.partners[bracket]
        return self.text(closing + 1) == b"(" and self.text(closing - 2) == b"*"

    def _likeliest(self, names: list[int]) -> int | None:
        return max(names, key=lambda at: (not self.tokens[at].looks_like_a_macro, at), default=None)

    def _qualified(self, head: list[int], name: int) -> list[int]:
        start = name - (name > 0 and self.text(head[name - 1]) == b"~")
        while start > 1 and self.text(head[start - 1]) == b"::" and self._is_name(head[start - 2]):
            start -= 2
        return head[start : name + 1]
