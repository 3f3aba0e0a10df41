"""What an edit of a Python file can do to other tests, as far as reading it can tell."""

import ast
import re
import sys
from collections import Counter

from keepcoding.ecosystems.definitions import Function, parse_python

_FAR_REACHING = re.compile(
    r"\bpytest_plugins\b|^[ \t]*global \w|\b(?:exec|eval|globals|vars|__import__)\("
    r"|__dict__|pluginmanager|\.session\b",
    re.MULTILINE,
)
_ORDINARY_CALLS = (
    "sys.path.insert",
    "sys.path.append",
    "unittest.main",
    "pytest.importorskip",
    "pytest.skip",
)


def only_adds_tests(old_text: str, new_text: str) -> bool:
    """Every old statement stands as it did, and what is new cannot change what those mean."""
    old, new = parse_python(old_text), parse_python(new_text)
    if old is None or new is None:
        return False
    taken = {
        getattr(node, field, None) for node in ast.walk(old) for field in ("id", "name", "asname", "arg")
    }
    return ast.dump(old) == ast.dump(new) or ("*" not in taken and _only_adds(old.body, new.body, taken))


def patched_names(text: str) -> Counter[str]:
    """What the file assigns to in other modules, for good: `unittest.TestCase.assertEqual`, say."""
    module = parse_python(text) or ast.Module([], [])
    imported = dict(name for node in ast.walk(module) for name in _imports(node))
    patched: Counter[str] = Counter()
    for node in ast.walk(module):
        if target := _patched_by(node):
            root, dot, rest = target.partition(".")
            if root in imported or not root.isidentifier():
                patched[imported.get(root, root) + dot + rest] += 1
    return patched


def effects_of(text: str) -> Counter[str]:
    """Whatever in a test file may outlast the test that does it."""
    module = parse_python(text) or ast.Module([], [])
    on_import = [
        ast.unparse(statement)
        for statement in module.body
        if _is_call(statement) and not ast.unparse(statement).startswith(_ORDINARY_CALLS)
    ]
    return patched_names(text) + Counter(on_import) + Counter(_FAR_REACHING.findall(text))


def _only_adds(old: list[ast.stmt], new: list[ast.stmt], taken: set[str | None]) -> bool:
    if not _only_adds_imports(old, new, taken):
        return False
    remaining = [statement for statement in old if not _imports(statement)]
    for statement in (statement for statement in new if not _imports(statement)):
        if remaining and _stands_as_it_did(remaining[0], statement, taken):
            remaining.pop(0)
        elif not _is_new_test(statement, taken):
            return False
    return not remaining


def _only_adds_imports(old: list[ast.stmt], new: list[ast.stmt], taken: set[str | None]) -> bool:
    """Under fresh names, and from modules that bring no new code of the project's into play."""
    before, now = ({name for node in body for name in _imports(node)} for body in (old, new))
    loaded = {origin.rpartition(".")[0] for _, origin in before} - {""}

    def is_inert(name: str, origin: str) -> bool:
        is_known = origin.partition(".")[0] in ("pytest", *sys.stdlib_module_names)
        return name not in taken and name != "*" and (is_known or origin.rpartition(".")[0] in loaded)

    return before <= now and all(is_inert(*each) for each in now - before)


def _stands_as_it_did(old: ast.stmt, new: ast.stmt, taken: set[str | None]) -> bool:
    """A class may gain tests, unless one of them could override a test that it inherits."""
    if ast.dump(old) == ast.dump(new):
        return True
    if not isinstance(old, ast.ClassDef) or not isinstance(new, ast.ClassDef):
        return False
    inherits_no_tests = all(ast.unparse(base) in ("TestCase", "unittest.TestCase") for base in old.bases)
    return inherits_no_tests and _heading(old) == _heading(new) and _only_adds(old.body, new.body, taken)


def _heading(definition: ast.ClassDef) -> list[str]:
    return [
        definition.name,
        *map(ast.dump, [*definition.bases, *definition.keywords, *definition.decorator_list]),
    ]


def _is_new_test(statement: ast.stmt, taken: set[str | None]) -> bool:
    if not isinstance(statement, Function | ast.ClassDef) or statement.name in taken:
        return False
    is_fixture = any("fixture" in ast.unparse(decorator) for decorator in statement.decorator_list)
    marker = "Test" if isinstance(statement, ast.ClassDef) else "^test"
    return not is_fixture and bool(re.search(marker, statement.name))


def _imports(node: ast.AST) -> list[tuple[str, str]]:
    """Each name that the statement binds, and what it stands for."""
    if isinstance(node, ast.ImportFrom):
        origin = "." * node.level + (node.module or "")
        return [(alias.asname or alias.name, f"{origin}.{alias.name}") for alias in node.names]
    if isinstance(node, ast.Import):
        return [
            (alias.asname, alias.name) if alias.asname else (alias.name.partition(".")[0],) * 2
            for alias in node.names
        ]
    return []


def _patched_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store | ast.Del):
        return ast.unparse(node)
    if (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Name)
        and node.func.id == "setattr"
        and node.args
    ):
        return f"{ast.unparse(node.args[0])}.*"
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "start":
        return ast.unparse(node) if "patch" in ast.unparse(node.func.value) else None
    return None


def _is_call(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
