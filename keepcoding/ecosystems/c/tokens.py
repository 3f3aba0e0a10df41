"""Split C and C++ into tokens. Unlike the grammar, this works whatever macros the code uses."""

import re
from typing import NamedTuple

_COMMENT = rb"//(?:\\\n|[^\n])*+|/\*.*?(?:\*/|\Z)"
_LITERAL = (
    rb'(?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)'
    rb"""|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|\d(?:[\w.]|'\w)*+"""
)
_DIRECTIVE = rb'^[ \t]*+(?P<directive>#(?:\\\n|"(?:\\.|[^"\\\n])*+"|%b|[^\n])*+)' % _COMMENT
_CODE = rb"(?P<code>%b|[\w$\x80-\xff]++|[-+*/%%&|^!=<]=|\+\+|--|&&|\|\||->|::|<<|[^\s\\])" % _LITERAL
_TOKEN = re.compile(b"|".join([_DIRECTIVE, _COMMENT, _CODE]), re.MULTILINE | re.DOTALL)
_DIRECTIVE_NAME = re.compile(rb"#\s*(\w*)")
_NEVER = re.compile(rb"#\s*if\s+0\s*(/[/*]|$)")
_WORD = re.compile(rb"[A-Za-z_]\w*")
_MACRO = re.compile(rb"[A-Z_][A-Z\d_]+|__\w+|_[A-Z]\w+")
_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}


class Token(NamedTuple):
    """A directive is one token, with all of its lines."""

    text: bytes
    start: int
    end: int

    @property
    def directive(self) -> bytes | None:
        found = _DIRECTIVE_NAME.match(self.text)
        return found and found[1]

    @property
    def is_word(self) -> bool:
        return bool(_WORD.fullmatch(self.text))

    @property
    def looks_like_a_macro(self) -> bool:
        return bool(_MACRO.fullmatch(self.text))


def tokens_in(source: bytes, start: int = 0, end: int | None = None) -> list[Token]:
    found = _TOKEN.finditer(source, start, len(source) if end is None else end)
    return [Token(each[each.lastgroup], *each.span(each.lastgroup)) for each in found if each.lastgroup]


def without_conflicting_branches(tokens: list[Token]) -> list[Token]:
    """Keep every branch of an `#if`, except `#if 0` and any later branch that also leaves a bracket open."""
    groups: list[list[list[Token]]] = [[[]]]  # for each open `#if`, its branches
    for token in tokens:
        directive = token.directive or b""
        if directive.startswith(b"if"):
            groups.append([[token]])
        elif directive.startswith(b"el") and len(groups) > 1:
            groups[-1].append([token])
        elif directive == b"endif" and len(groups) > 1:
            branches = groups.pop()
            groups[-1][-1] += _joined(branches)
        else:
            groups[-1][-1].append(token)
    return [token for branches in groups for branch in branches for token in branch]


def _joined(branches: list[list[Token]]) -> list[Token]:
    possible = [branch[1:] for branch in branches if not _NEVER.match(branch[0].text)]
    if len(possible) == 1:
        return possible[0]
    conflicting = [at for at, branch in enumerate(possible) if pair_brackets(branch) is None][1:]
    return [token for at, branch in enumerate(possible) if at not in conflicting for token in branch]


def pair_brackets(tokens: list[Token]) -> dict[int, int] | None:
    """Map the index of each opening bracket to that of its partner, or return None if they are unbalanced."""
    partners, opened = {}, []
    for at, (text, _, _) in enumerate(tokens):
        if text in _CLOSERS:
            opened.append(at)
        elif text in (b")", b"]", b"}"):
            if not opened or _CLOSERS[tokens[opened[-1]].text] != text:
                return None
            partners[opened.pop()] = at
    return None if opened else partners
