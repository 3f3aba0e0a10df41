"""What an edit of a Python file can do to other tests, as far as reading it can tell."""

import ast
from collections import Counter

from keepcoding.gates.suites.definitions import Function, parse_python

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
    return _only_adds(old.body, new.body, taken)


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
        if (_is_call(statement) and not ast.unparse(statement).startswith(_ORDINARY_CALLS))
        or (isinstance(statement, ast.Assign) and "pytest_plugins" in ast.unparse(statement.targets[0]))
    ]
    return patched_names(text) + Counter(on_import)


def _only_adds(old: list[ast.stmt], new: list[ast.stmt], taken: set[str | None]) -> bool:
    old_imports, new_imports = ({name for node in body for name in _imports(node)} for body in (old, new))
    if old_imports - new_imports or any(
        name in taken or name == "*" for name, _ in new_imports - old_imports
    ):
        return False
    remaining = [statement for statement in old if not _imports(statement)]
    for statement in (statement for statement in new if not _imports(statement)):
        if remaining and _stands_as_it_did(remaining[0], statement, taken):
            remaining.pop(0)
        elif not _is_new_test(statement, taken):
            return False
    return not remaining


def _stands_as_it_did(old: ast.stmt, new: ast.stmt, taken: set[str | None]) -> bool:
    if isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef):
        headings = (
            [each.name, *map(ast.dump, [*each.bases, *each.keywords, *each.decorator_list])]
            for each in (old, new)
        )
        return next(headings) == next(headings) and _only_adds(old.body, new.body, taken)
    return ast.dump(old) == ast.dump(new)


def _is_new_test(statement: ast.stmt, taken: set[str | None]) -> bool:
    if not isinstance(statement, Function | ast.ClassDef) or statement.name in taken:
        return False
    is_fixture = any("fixture" in ast.unparse(decorator) for decorator in statement.decorator_list)
    return not is_fixture and (isinstance(statement, ast.ClassDef) or statement.name.startswith("test"))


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
