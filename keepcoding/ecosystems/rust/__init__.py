"""Rust, with Cargo."""

import re

from keepcoding.ecosystems.base import CommandRules, Ecosystem, PathRules
from keepcoding.git.tree import Tree


class Rust(Ecosystem):
    name = "rust"
    syntaxes = {"rust": "syntax.RustSyntax"}
    resolver = "resolver.RustResolver"
    paths = PathRules(
        languages={"rust": "rs"},
        is_test=re.compile(r"(^|/)tests/([^/]*|[^/]*/main)\.rs$").search,
        configuration=r"(^|/)build\.rs$",
        lock_files={"Cargo.toml": "Cargo.lock"},
    )
    commands = CommandRules(builds="rustc")
    runner_table = {"cargo": "cargo.CargoTest"}

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        if not files.holds("Cargo.toml"):
            return None
        return "cargo test --workspace" if "[workspace]" in files.text("Cargo.toml") else "cargo test"
