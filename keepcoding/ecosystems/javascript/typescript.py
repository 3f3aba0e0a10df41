"""The definitions and imports of TypeScript and TSX."""

import re
from collections.abc import Iterator

from keepcoding.ecosystems.javascript.syntax import JavaScriptSyntax
from keepcoding.ecosystems.parsing.facts import Import
from keepcoding.ecosystems.parsing.syntax import Parses, RepairedSource

# `<in T, out U>`, which the grammar lacks.
_VARIANCE = re.compile(rb"(?m)((?:[<,]|^)\s{0,40})(in out|in|out)(?= [A-Z]\w*(?: extends| =|[,>\n]))")


class TypeScriptSyntax(JavaScriptSyntax):
    queries = ("javascript", "typescript")
    transparent = JavaScriptSyntax.transparent | {"parenthesized_type", "union_type"}
    optional_tokens = dict.fromkeys(transparent, "()") | {
        "union_type": "|",
        "interface_body": ",",
        "object_type": ",",
    }

    def repair(self, source: bytes, parses: Parses) -> RepairedSource | None:
        hidden = [found.span(2) for found in _VARIANCE.finditer(source)]
        parsable = _VARIANCE.sub(lambda found: found[1] + b" " * len(found[2]), source)
        return RepairedSource(parsable, hidden) if hidden else None

    def imports_in_text(self, source: bytes) -> Iterator[Import]:
        yield from super().imports_in_text(source)
        for path in re.findall(rb"""/// *<reference +path=["']([^"'\n]+)""", source):
            yield Import("./" + path.decode())
