"""Rust, with Cargo."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from keepcoding.domain.paths import folders_above, is_inside, resolve
from keepcoding.ecosystems.base import (
    BRACE_HINTS,
    CommandRules,
    Ecosystem,
    PathRules,
    SourceRules,
    SubProject,
    folders_with,
)

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree


class Rust(Ecosystem):
    name = "rust"
    checks = "checks.RULES"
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
    commands = CommandRules(builds="rustc", linters="cargo (clippy|check|doc|deny|audit)")
    runner_table = {"cargo": "cargo.CargoTest", "cargo-nextest": "nextest.Nextest"}

    def launched_by(self, program: str, words: list[str]) -> list[str] | None:
        """Cargo starts `cargo-nextest nextest run` for `cargo nextest run`."""
        rest = [word for word in words[1:2] if not word.startswith("+")] + words[2:]
        return ["cargo-nextest", *rest] if program == "cargo" and rest[:1] == ["nextest"] else None

    def projects(self, files: Tree) -> list[SubProject]:
        """The members of a workspace are tested from its root."""
        from keepcoding.ecosystems.settings import parse_settings, strings_in, table, value_at

        paths = {folder: resolve(folder, "Cargo.toml") for folder in folders_with(files, r"Cargo\.toml")}
        texts = files.texts(paths.values())
        manifests = {folder: parse_settings(texts[path], path) for folder, path in paths.items()}
        projects = []
        for folder, manifest in manifests.items():
            above = (folder, *folders_above(folder))
            root = next((each for each in above if "workspace" in manifests.get(each, ())), folder)
            excluded = strings_in(value_at(manifests[root], ["workspace", "exclude"]))
            home = folder if any(is_inside(folder, resolve(root, each)) for each in excluded) else root
            name = str(value_at(manifest, ["package", "name"]) or "")
            projects.append(SubProject(folder, home, name, tuple(table(manifest.get("dependencies")))))
        return projects

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        if not files.holds("Cargo.toml"):
            return None
        return "cargo test --workspace" if "[workspace]" in files.text("Cargo.toml") else "cargo test"
