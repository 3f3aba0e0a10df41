"""The definitions and imports of Python."""

import re
import warnings
from collections.abc import Iterator

from tree_sitter import Node

from keepcoding.ecosystems.parsing.facts import EVERYTHING, PROGRAM, Import
from keepcoding.ecosystems.parsing.syntax import COMPUTED, Parses, RepairedSource, Syntax, field, text
from keepcoding.ecosystems.python.repair import repair

# These decorators do not register the definition anywhere.
_PLAIN_DECORATOR = re.compile(
    r"@\s*(pytest\.mark\.|(\w+\.)*(property|setter|getter|deleter|staticmethod|classmethod|abstractmethod"
    r"|overload|override|final|cache|lru_cache|cached_property|wraps|total_ordering|dataclass|unique"
    r"|(async)?contextmanager|patch|skip\w*)\b|(\w+\.)*fixture\b(?!.*\b(autouse|name)\s*=))",
    re.DOTALL,
)
_LITERAL_START = re.compile(r"""[fFrRuU]?["']([\w.]*)(["']$)?""")
_SCANNED = re.compile(
    r"(?:^|[;:])[ \t]*+(?:from[ \t]++([\w.]++)[ \t]*+import\b[ \t]*+(\([^()]{0,5000}+|(?:\\\n|[^\n#;])*+)"
    r"|import[ \t]++((?:\\\n|[^\n#;])++))|import_module\(\s*+[\"']([\w.]++)",
    re.MULTILINE,
)


class PythonSyntax(Syntax):
    queries = ("python",)
    transparent = frozenset({"parenthesized_expression", "parenthesized_list_splat"})
    optional_tokens = dict.fromkeys(
        (*transparent, "import_from_statement", "with_clause", "tuple", "tuple_pattern"), "()"
    )
    optional_semicolons = True
    needs_its_comma = frozenset({"subscript", "tuple_pattern", "pattern_list", "expression_statement"})
    synonyms = (("expression_list", "tuple"), ("pattern_list", "tuple_pattern"))
    optional_when_empty = (("argument_list", "class_definition"),)
    atoms = frozenset({"string_content", "format_specifier"})

    def repair(self, source: bytes, parses: Parses) -> RepairedSource | None:
        repaired = repair(source, parses)
        hidden = (source[slice(*span)].decode() for span in (repaired.hidden if repaired else ()))
        return repaired and repaired._replace(imports=[each for text in hidden for each in self.scan(text)])

    def imports(self, node: Node) -> Iterator[Import]:
        if node.type == "import_statement":
            for module, alias in imported_names(node):
                yield Import(module, "", alias or module.partition(".")[0])
        elif node.type == "import_from_statement":
            module = "".join(field(node, "module_name").split())
            for name, alias in imported_names(node) or [(EVERYTHING, "")]:
                yield Import(module, name, alias or name)
        elif node.type == "argument_list":
            yield _imported_by_call(node)
        else:  # the value of `pytest_plugins`
            yield from (Import(name, EVERYTHING) for name in re.findall(r"[\"']([\w.]+)[\"']", text(node)))

    def imports_in_text(self, source: bytes) -> Iterator[Import]:
        for module in re.findall(rb"""-m["'],\s*["']([\w.]+)["']""", source):  # run as a program
            yield Import(module.decode(), "__main__")
        if b"import subprocess" in source or b"subprocess import" in source or b"run_path" in source:
            names = re.findall(rb"""["'/]([\w-]{1,100}\.py)["']""", source)
            yield from (Import(name.decode(), PROGRAM) for name in names if name != b"__init__.py")

    def scan(self, source: str) -> Iterator[Import]:
        for package, names, modules, literal in _SCANNED.findall(source):
            listed = re.sub(r"#.*", "", names or modules or literal).split(",")
            for found in filter(None, (re.search(r"[\w.*]+", each) for each in listed)):
                yield Import(package, found[0]) if package else Import(found[0])

    def name_node(self, definition: Node) -> Node | None:
        return definition.child_by_field_name("name") or definition.child_by_field_name("left")

    def extent(self, definition: Node) -> tuple[Node, Node]:
        parent = definition.parent
        return parent if parent and parent.type == "decorated_definition" else definition, definition

    def is_implicit(self, definition: Node, name: str) -> bool:
        if name.startswith("pytest") or name in ("__getattr__", "__dir__"):
            return True
        if definition.type == "assignment":
            return "(" in field(definition, "right")
        outer, _ = self.extent(definition)
        decorators = outer.named_children if outer != definition else []
        return any(each.type == "decorator" and not _PLAIN_DECORATOR.match(text(each)) for each in decorators)

    def caching(self, source: bytes) -> str:
        decorators, _, function = source.lower().partition(b"def ")
        if b"cache" in decorators or b"memo" in decorators:
            return "decorator"
        return "global" if b"  global " in function else ""

    def normalize(self, token: Node, parent: Node) -> bytes:
        spelled = token.text or b""
        if token.type in ("string_start", "string_end"):
            return bytes(sorted(spelled.lower().strip(b"u'\"")))
        if token.type in ("integer", "float"):
            return re.sub(rb"^0(?=\.)|(?<=\.)0$", b"", spelled.lower().replace(b"e+", b"e"))
        if token.type == "=" and parent.type == "interpolation":  # `f"{a = }"` prints its own spacing
            return parent.text or b""
        if token.type != "string_content":
            return spelled
        if parent.parent and parent.parent.type in ("block", "module"):  # a docstring
            return b" ".join(spelled.split())
        is_raw = "r" in text(parent.child(0)).lower()
        return spelled if is_raw else re.sub(rb"""(\\\\)|\\(["'])""", rb"\1\2", spelled)

    def compiles(self, source: bytes) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(source.decode(), "source", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        return True


def imported_names(statement: Node) -> list[tuple[str, str]]:
    return [
        (field(node, "name"), field(node, "alias")) if node.type == "aliased_import" else (text(node), "")
        for node in statement.children_by_field_name("name")
    ]


def _imported_by_call(arguments: Node) -> Import:
    """Read `import_module("a.b")`. With `import_module(f"a.{name}")`, every module of `a` is imported."""
    first, package, *_ = [text(each) for each in arguments.named_children if not each.is_extra] + ["", ""]
    start = _LITERAL_START.match(re.sub(r"^name\s*=\s*", "", first).replace("{__name__}.", "."))
    if not start or not (start[2] or "." in start[1]):
        return COMPUTED
    module = start[1] if start[2] else start[1].rpartition(".")[0] + "." + EVERYTHING
    anchor = re.search(r"[\"']([\w.]+)[\"']$", package)
    if anchor and module.startswith("."):
        levels = len(module) - len(module.lstrip("."))
        module = f"{anchor[1].rsplit('.', levels - 1)[0]}.{module.lstrip('.')}"
    return Import(module)
