"""The gates speak of phases, plans and an operator. A branch has none of those, but options instead."""

import re

from keepcoding.domain.verdicts import GateResult

_IN_ORDER = (
    (
        r"If the phase is meant to add no behaviour, [^.]*\.",
        "If it adds no behaviour, pass `--kind maintenance`.",
    ),
    (r"A phase that only adds tests [^.]*\.", "For a branch that only adds tests, pass `--kind tests`."),
    (r"make it a `code` phase with `keep-coding plan amend`", "pass `--kind code`"),
    (
        r"use `keep-coding plan amend` to add a command that runs it, or to name",
        "add a `--command` that runs it, or name",
    ),
    (r"If the request changes (.*?) with `keep-coding plan amend`", r"If the branch changes \1"),
    (r"The plan can name one in `selectiveTests`|`selectiveTests` can name one", "`--command` can name one"),
    (r"in (?:its|the phase's) `rewritesTests`|in `rewritesTests`", "with `--rewrites-tests`"),
    (r"(?:its|the phase's) `rewritesTests`|`rewritesTests`", "`--rewrites-tests`"),
    (r"correct the command( with `keep-coding plan amend`)?", "name another command with `--command`"),
    (r"so the operator must approve", "so a maintainer must review"),
    (r", or (ask the operator|run `keep-coding block`)[^.]*", ""),
    (r" (If [^.]*(operator|`keep-coding (block|request))[^.]*|This costs no attempt)\.", ""),
    (r"(at|before|since) `start`|at the start", "at the base"),
    (r"Undo that commit with `git reset --soft`[^.]*", "Revoke it, and rewrite that commit"),
    (r"made during this phase", "of this branch"),
    (r"\b([Tt]he|[Aa]|[Tt]his|code|`[\w-]+`) phase(?![\w/-]|\.\w)", r"\1 branch"),
)


def reworded(message: str) -> str:
    for pattern, replacement in _IN_ORDER:
        message = re.sub(pattern, replacement, message)
    return message


def reworded_gate(gate: GateResult) -> GateResult:
    """No finding can be waived here, so none keeps its fingerprint."""
    findings = [
        each.model_copy(update={"message": reworded(each.message), "fingerprint": None})
        for each in gate.findings
    ]
    return gate.model_copy(update={"findings": findings})
