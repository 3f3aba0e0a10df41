"""Rust, with Cargo."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from keepcoding.ecosystems.base import BRACE_HINTS, CommandRules, Ecosystem, PathRules, SourceRules

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree


class Rust(Ecosystem):
    name = "rust"
    functions = "functions.RustFunctions"
    syntaxes = {"rust": "syntax.RustSyntax"}
    resolver = "resolver.RustResolver"
    source = SourceRules(
        editor="editor.RustEditor",
        hints={**BRACE_HINTS, "restore_inline_tests": r"#\[.{0,80}test"},
        has_inline_tests=True,
        example_marker="```",
        always_runs_examples=True,
        shared_settings={
            "Cargo.toml": "test package.autotests lib.test lib.doctest lib.harness profile.test"
        },
        runner_words="test result:",
    )
    paths = PathRules(
        languages={"rust": "rs"},
        is_test=re.compile(r"(^|/)tests/([^/]*|[^/]*/main)\.rs$").search,
        runner_settings=r"(^|/)(\.cargo/config(\.toml)?|\.config/nextest\.toml)$",
        configuration=r"(^|/)build\.rs$",
        lock_files={"Cargo.toml": "Cargo.lock"},
    )
    commands = CommandRules(builds="rustc")
    runner_table = {"cargo": "cargo.CargoTest", "cargo-nextest": "nextest.Nextest"}

    def launched_by(self, program: str, words: list[str]) -> list[str] | None:
        """Cargo starts `cargo-nextest nextest run` for `cargo nextest run`."""
        rest = [word for word in words[1:2] if not word.startswith("+")] + words[2:]
        return ["cargo-nextest", *rest] if program == "cargo" and rest[:1] == ["nextest"] else None

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        if not files.holds("Cargo.toml"):
            return None
        return "cargo test --workspace" if "[workspace]" in files.text("Cargo.toml") else "cargo test"
