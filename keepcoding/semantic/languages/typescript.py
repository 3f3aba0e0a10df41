"""TypeScript and TSX."""

import re
from collections.abc import Iterator

from keepcoding.semantic.facts import Import
from keepcoding.semantic.languages.javascript import JavaScript
from keepcoding.semantic.languages.syntax import Mended, Parses

# `<in T, out U>`, which the grammar lacks.
_VARIANCE = re.compile(rb"(?m)((?:[<,]|^)\s{0,40})(in out|in|out)(?= [A-Z]\w*(?: extends| =|[,>\n]))")


class TypeScript(JavaScript):
    transparent = JavaScript.transparent | {"parenthesized_type", "union_type"}
    optional_tokens = dict.fromkeys(transparent, "()") | {
        "union_type": "|",
        "interface_body": ",",
        "object_type": ",",
    }

    def mend(self, source: bytes, parses: Parses) -> Mended | None:
        hidden = [found.span(2) for found in _VARIANCE.finditer(source)]
        legible = _VARIANCE.sub(lambda found: found[1] + b" " * len(found[2]), source)
        return Mended(legible, hidden) if hidden else None

    def imports_in_text(self, source: bytes) -> Iterator[Import]:
        yield from super().imports_in_text(source)
        for path in re.findall(rb"""/// *<reference +path=["']([^"'\n]+)""", source):
            yield Import("./" + path.decode())
