"""An old test follows a module that the phase renamed: where it finds the code changes, not what it expects."""

import ast
import posixpath
import re
import sys
from collections.abc import Collection, Mapping
from functools import cached_property

from keepcoding.domain.paths import folder_of, folders_above, name_of
from keepcoding.ecosystems.definitions import parse_python
from keepcoding.ecosystems.paths import family_of
from keepcoding.git.repository import Change
from keepcoding.git.tree import Tree

_RELATIVE_PATH = re.compile(r"""(?<=["'])\.\.?/[^"'\n]+(?=["'])""")
_INCLUDE = re.compile(r'(#\s*include\s*["<])([^">\n]+)')
_EXAMPLE_IMPORT = re.compile(r"(?<=>>> )(?:from|import) .*")
_SCRIPT_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")


class Renames:
    """Among `code`, the changes that are not on the tests' side. Git tells which file became which."""

    def __init__(self, old: Tree, new: Tree, code: Collection[Change]) -> None:
        self._old, self._new = old, new
        self._removed = {change.path for change in code if change.new is None and family_of(change.path)}
        self._added = {change.path for change in code if change.old is None and family_of(change.path)}

    @cached_property
    def moves(self) -> dict[str, str]:
        if not self._removed or not self._added:
            return {}
        options = ("-r", "-z", "--find-renames", "--name-status", "--diff-filter=R")
        fields = self._old.repo.fields("diff-tree", *options, self._old.tree, self._new.tree)
        return {
            before: after
            for before, after in zip(fields[1::3], fields[2::3], strict=True)
            # Git pairs empty files at random.
            if before in self._removed and after in self._added and self._old.text(before).strip()
        }

    def followed(self, path: str, text: str) -> str:
        """The text of a test or its helper, importing each renamed module by its new name."""
        family = family_of(path)
        moves = {old: new for old, new in self.moves.items() if family_of(old) == family_of(new) == family}
        if not moves:
            return text
        if family == "python":
            return self._python_imports(path, self._dotted_names(text))
        if family == "javascript":
            return _RELATIVE_PATH.sub(lambda found: _specifier(found[0], folder_of(path), moves), text)
        return _INCLUDE.sub(lambda found: found[1] + _header(found[2], folder_of(path), moves), text)

    def followed_in_examples(self, path: str, text: str) -> str:
        """The same for the doctests of a module or a page."""
        if not self._python_names:
            return text
        return _EXAMPLE_IMPORT.sub(
            lambda found: self._python_imports(path, found[0]).replace("\n", "; "), self._dotted_names(text)
        )

    @cached_property
    def _python_names(self) -> dict[str, str]:
        return {
            before: after
            for old, new in self.moves.items()
            if family_of(old) == family_of(new) == "python"
            for before, after in zip(_names_of(old, self._old), _names_of(new, self._new), strict=True)
            if before != after and before not in sys.stdlib_module_names
        }

    def _dotted_names(self, text: str) -> str:
        """A name with a dot is safe to replace anywhere, as in `mock.patch("shop.cart.total")`."""
        names = self._python_names
        dotted = "|".join(re.escape(name) for name in sorted(names, reverse=True) if "." in name)
        return re.sub(rf"(?<![\w.])({dotted})\b", lambda found: names[found[0]], text) if dotted else text

    def _python_imports(self, path: str, text: str) -> str:
        module = parse_python(text)
        if module is None:
            return text
        as_it_was = ast.dump(module)
        package = _names_of(posixpath.join(folder_of(path), "__init__.py"), self._old)[-1]
        _Imports(self._python_names, package).visit(module)
        return text if ast.dump(module) == as_it_was else ast.unparse(module)


class _Imports(ast.NodeTransformer):
    """Each import goes on binding the name that it did."""

    def __init__(self, names: Mapping[str, str], package: str) -> None:
        self._names, self._package = names, package

    def visit_Import(self, node: ast.Import) -> ast.Import:
        for alias in node.names:
            if alias.name in self._names:
                alias.name, alias.asname = self._names[alias.name], alias.asname or alias.name
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        above = self._package.rsplit(".", node.level - 1)[0] if node.level else None
        origin = ".".join(filter(None, (above, node.module)))
        modules = {alias: new for alias in node.names if (new := self._names.get(f"{origin}.{alias.name}"))}
        if origin in self._names:
            node.module, node.level = self._names[origin], 0
        node.names = [alias for alias in node.names if alias not in modules]
        moved = [ast.Import([ast.alias(new, alias.asname or alias.name)]) for alias, new in modules.items()]
        return [node, *moved] if node.names else [*moved]


def _names_of(path: str, files: Tree) -> list[str]:
    """What a module is called from the root, from `src`, and from above its outermost package."""
    top = next(each for each in folders_above(path) if not each or not files.holds(f"{each}/__init__.py"))
    stem = path.removesuffix(".py").removesuffix("/__init__")
    return [stem.removeprefix(f"{root}/").replace("/", ".") for root in ("", "src", top)]


def _specifier(written: str, folder: str, moves: Mapping[str, str]) -> str:
    """TypeScript names `cart.ts` as `./cart.js`, so the suffix stays as it was written."""
    stem = _SCRIPT_SUFFIX.sub("", written)
    target = posixpath.normpath(posixpath.join(folder, stem))
    for old, new in moves.items():
        if _SCRIPT_SUFFIX.sub("", old) in (target, f"{target}/index"):
            relative = posixpath.relpath(f"/{_SCRIPT_SUFFIX.sub('', new)}", f"/{folder}")
            return ("" if relative.startswith("../") else "./") + relative + written.removeprefix(stem)
    return written


def _header(written: str, folder: str, moves: Mapping[str, str]) -> str:
    """One that left its folder is named by its path from the test, which needs no option of the build."""
    beside = posixpath.normpath(posixpath.join(folder, written))
    for old, new in moves.items():
        if old == beside or f"/{old}".endswith(f"/{written}"):
            if folder_of(old) == folder_of(new):
                return posixpath.join(folder_of(written), name_of(new))
            return posixpath.relpath(f"/{new}", f"/{folder}")
    return written
