"""Rust, with Cargo."""

import re

from keepcoding.ecosystems.base import Ecosystem, PathRules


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
    runner_table = {"cargo": "cargo.CargoTest"}
