"""Rust's lints and coverage tools."""

from keepcoding.ecosystems.checks import CheckRules

_GROUPS = "warnings|unused|clippy::(all|pedantic|style|complexity|correctness|suspicious|perf|nursery)"

RULES = CheckRules(
    tools="clippy|cargo (fmt|check|deny)|rustfmt|tarpaulin|-D ?warnings|rustflags",
    usual_commands=(("cargo clippy -- -D warnings", "Cargo.toml", ""),),
    settings=r"\.?(clippy|tarpaulin|deny)\.toml",
    shared_keys={"Cargo.toml": "lints workspace.lints"},
    neutral_keys="msrv",
    manifests=r"Cargo\.toml",
    attribute=r"#!?\[(cfg_attr\([^\]]*?)?((allow|expect)\(|rustfmt::skip|coverage\(off|cfg\(not\((clippy|tarpaulin))"
    r'("(\\.|[^"\\])*"|[^\]"])*\]',
    level=r"^#!\[(deny|forbid|warn)\([^\]]*\]",
    narrow=rf"#\[(allow|expect)\((\s*(?!({_GROUPS})\b)(?!reason\b)[\w:]+\s*(,|(?=\))))+\s*(reason\s*=|\))",
    wide_targets=r"\b(mod|impl)\b",
    comment="//",
)
