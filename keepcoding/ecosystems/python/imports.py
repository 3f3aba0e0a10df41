"""Read Python's import statements, and rewrite them after modules were renamed."""

import re
import sys
from collections.abc import Collection

from tree_sitter import Node

from keepcoding.domain.paths import folder_of, folders_above, join
from keepcoding.ecosystems.parsing.parsed_file import ParsedFile
from keepcoding.ecosystems.parsing.syntax import field, text
from keepcoding.ecosystems.python.syntax import imported_names
from keepcoding.ecosystems.source import Renames

IMPORTS = "[(import_statement) (import_from_statement) (future_import_statement)] @import"

_DOTTED_NAMES = """
[(attribute) (dotted_name)] @name
(relative_import (dotted_name) @relative)
(string_content) @string
"""


def bindings(statement: Node) -> list[tuple[str, str]]:
    """Return each name that an import statement binds, with what it stands for. Other statements bind none."""
    if statement.type == "import_statement":
        pairs = imported_names(statement)
        return [(alias, name) if alias else (name.partition(".")[0],) * 2 for name, alias in pairs]
    if statement.type in ("import_from_statement", "future_import_statement"):
        module = field(statement, "module_name") or "__future__"
        return [
            (alias or name, f"{module}.{name}") for name, alias in imported_names(statement) or [("*", "")]
        ]
    return []


class ModuleRenames:
    """Rewrites one file. Each import goes on binding the name that it did."""

    def __init__(self, path: str, renames: Renames) -> None:
        self._package = _module_names(join(folder_of(path), "__init__.py"), renames.old_paths)[-1]
        self._names = {
            before: after
            for old, new in renames.moves.items()
            if old.endswith(".py")
            for before, after in zip(
                _module_names(old, renames.old_paths), _module_names(new, renames.new_paths), strict=True
            )
            if before != after and before not in sys.stdlib_module_names
        }
        # A name with a dot is safe to replace anywhere, as in `mock.patch("shop.cart.total")`.
        dotted = "|".join(re.escape(name) for name in sorted(self._names, reverse=True) if "." in name)
        self._dotted = re.compile(rf"(?<![\w.])({dotted or '(?!)'})\b")

    def in_code(self, source: str) -> str:
        file = ParsedFile("python", source)
        strings = file.find(_DOTTED_NAMES, "string")
        replacements = {node.byte_range: self.in_text(text(node)) for node in strings}
        for node in set(file.find(_DOTTED_NAMES, "name")) - set(file.find(_DOTTED_NAMES, "relative")):
            if found := self._dotted.match(text(node)):
                span = node.start_byte, node.start_byte + len(found[0].encode())
                replacements[span] = self._names[found[0]]
        file = ParsedFile("python", file.replaced(replacements))
        return file.replaced(
            {node.byte_range: self._import(node) or text(node) for node in file.find(IMPORTS, "import")}
        )

    def in_text(self, source: str) -> str:
        return self._dotted.sub(lambda found: self._names[found[0]], source)

    def _import(self, statement: Node) -> str | None:
        """Return the statement as it must now read, or None if it imports no renamed module."""
        pairs = imported_names(statement)
        if statement.type == "import_statement":
            moved = {(name, alias): self._names[name] for name, alias in pairs if name in self._names}
            listed = [(moved[each], each[1] or each[0]) if each in moved else each for each in pairs]
            return f"import {_listed(listed)}" if moved else None
        written = field(statement, "module_name")
        level = len(written) - len(written.lstrip("."))
        above = self._package.rsplit(".", level - 1)[0] if level else ""
        origin = ".".join(filter(None, (above, written.lstrip("."))))
        moved = {each: new for each in pairs if (new := self._names.get(f"{origin}.{each[0]}"))}
        if not moved and origin not in self._names:
            return None
        kept = [each for each in pairs or [("*", "")] if each not in moved]
        statements = [f"from {self._names.get(origin, written)} import {_listed(kept)}"] if kept else []
        return "; ".join(
            statements + [f"import {new} as {alias or name}" for (name, alias), new in moved.items()]
        )


def _listed(names: list[tuple[str, str]]) -> str:
    return ", ".join(f"{name} as {alias}" if alias else name for name, alias in names)


def _module_names(path: str, files: Collection[str]) -> list[str]:
    """Return what a module is called from the root, from `src`, and from above its outermost package."""
    top = next(each for each in folders_above(path) if not each or f"{each}/__init__.py" not in files)
    stem = path.removesuffix(".py").removesuffix("/__init__")
    return [stem.removeprefix(f"{root}/").replace("/", ".") for root in ("", "src", top)]
