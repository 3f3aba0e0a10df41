"""A project's own configuration, as it is read to turn imports into paths."""

from pathlib import Path

from keepcoding.ecosystems.go.resolver import GoResolver
from keepcoding.ecosystems.javascript.resolver import JavaScriptResolver
from keepcoding.ecosystems.parsing.facts import Import
from keepcoding.ecosystems.parsing.resolver import MAX_IMPORT_LENGTH, Layout
from keepcoding.ecosystems.python.pytest_settings import PytestSettings
from keepcoding.ecosystems.rust.resolver import RustResolver
from scripts.fuzzing.target import joined, parts_of, target

_IMPORTERS = {"src/a.ts": JavaScriptResolver, "src/a.go": GoResolver, "src/lib.rs": RustResolver}
_MANIFESTS = ("package.json", "tsconfig.json", "go.mod", "Cargo.toml", "pytest.ini")
_SOURCES = (*_IMPORTERS, "src/b.ts", "src/b.rs", "src/index.js", "src/check_a.py")


@target(
    joined(
        "package.json",
        "shop/b",
        '{"name": "shop", "exports": {"./*": ["./dist/*.js"]}, "imports": {"#a": "."}}',
    ),
    joined(
        "tsconfig.json",
        "@/b",
        '{"extends": "./tsconfig", "compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"]}}}',
    ),
    joined("go.mod", "shop/src", "module shop\nreplace other v1 => ./src\n"),
    joined("Cargo.toml", "shop::b", '[package]\nname = "shop"\n[dependencies]\nb = { package = "shop" }\n'),
    joined("pytest.ini", "a", "[pytest]\npython_files = check_*.py\n  tests/*.py\n"),
)
def manifests(data: bytes) -> None:
    """Whatever a manifest says, an import leads only to files that the tree has."""
    name, module, text = parts_of(data, 3)
    if name not in _MANIFESTS or len(module) > MAX_IMPORT_LENGTH:
        return
    layout = Layout(dict.fromkeys([name, *_SOURCES], ""), lambda paths: dict.fromkeys(paths, text), Path())
    PytestSettings(layout.paths, layout.read).collects("src/check_a.py")
    for path, resolver in _IMPORTERS.items():
        assert {link.target for link in resolver(layout).links(path, [Import(module)])} <= set(layout.paths)
