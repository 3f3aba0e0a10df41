"""TypeScript and TSX."""

import re
from collections.abc import Iterator

from keepcoding.semantic.facts import Import
from keepcoding.semantic.languages.javascript import JavaScript


class TypeScript(JavaScript):
    transparent = JavaScript.transparent | {"parenthesized_type", "union_type"}
    optional_tokens = dict.fromkeys(transparent, "()") | {
        "union_type": "|",
        "interface_body": ",",
        "object_type": ",",
    }
    unsupported = (
        rb"(?:(?<=[<,])|(?m:^))\s{0,40}(?:in out|in|out)(?= [A-Z]\w*(?: extends| =|[,>\n]))"  # variance
    )

    def imports_in_text(self, source: bytes) -> Iterator[Import]:
        yield from super().imports_in_text(source)
        for path in re.findall(rb"""/// *<reference +path=["']([^"'\n]+)""", source):
            yield Import("./" + path.decode())
