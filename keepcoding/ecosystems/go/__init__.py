"""Go, with `go test`."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING

from keepcoding.ecosystems.base import BRACE_HINTS, CommandRules, Ecosystem, PathRules, SourceRules

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree


class Go(Ecosystem):
    name = "go"
    checks = "checks.RULES"
    functions = "functions.GoFunctions"
    syntaxes = {"go": "syntax.GoSyntax"}
    resolver = "resolver.GoResolver"
    source = SourceRules(editor="editor.GoEditor", hints=BRACE_HINTS, runner_words="--- PASS")
    paths = PathRules(
        languages={"go": "go"},
        is_test=lambda path: path.endswith("_test.go") and "testdata/" not in path,
        trusts_test_names=True,
        manifests=r"go\.mod",
        lock_files={"go.mod": "go.sum"},
    )
    commands = CommandRules(linters="go vet|staticcheck")
    runner_table = {"go": "gotest.GoTest"}

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        return "go test ./..." if files.holds("go.mod") else None

    def locate_test(self, word: str, files: Tree) -> tuple[str, list[str]] | None:
        """Find the folder in `./cart/...`."""
        folder = posixpath.normpath(word.removesuffix("/..."))
        return (folder, []) if word.endswith("/...") and files.holds(folder) else None
