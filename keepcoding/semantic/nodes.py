"""The nodes of the graph, and the steps that explain how one was reached."""

import re
from typing import NamedTuple

SYMBOL_ID = re.compile(r"symbol:(.+):[a-z]+:([^:]+)", re.DOTALL)
_PHRASES = {
    "imports": "imports",
    "runs": "may run",  # Code that starts processes spells out its name, or a test starts Spring.
    "calls": "calls",
    "references": "references",
    "may_use": "may use",  # A whole module is handed on, `globals` or `eval` is called, or prose is named.
    "inherits": "inherits from",
    "contains": "contains",
    "package": "is in the package of",  # The `__init__.py` above it.
    "same_package": "shares a package with",  # Go, Java and Kotlin.
    "fixtures": "takes fixtures from",  # The `conftest.py` above it.
    "extends": "has a type that is extended by",  # A Rust `impl`, or a Java file with several classes.
    "same_symbol": "has a declaration or definition that matches",  # C and C++.
    "tests": "was seen to execute",
    "may_test": "was seen to execute a cached caller of",
}


class CodeNode(NamedTuple):
    """A file, or one symbol in it. A phase is a node too, with its id for a path."""

    path: str
    symbol: str | None = None
    kind: str = "file"

    @property
    def id(self) -> str:
        if self.symbol is None:
            return f"{self.kind}:{self.path}"
        return f"symbol:{self.path}:{self.kind}:{self.symbol}"

    def __str__(self) -> str:
        return self.path if self.symbol is None else f"{self.path}::{self.symbol}"


class Step(NamedTuple):
    """`node` depends on the node of the step `before` it, by `edge`. A seed has no step before it."""

    node: CodeNode
    edge: str = ""
    before: "Step | None" = None
    distance: int = 0
    note: str = ""

    def chain(self) -> list["Step"]:
        """Return the steps from this one back to the seed."""
        steps = [self]
        while before := steps[-1].before:
            steps.append(before)
        return steps

    @property
    def why(self) -> str:
        clauses = [
            f"{_PHRASES[step.edge]} {step.before.node}" + (f" ({step.note})" if step.note else "")
            for step in self.chain()
            if step.before
        ]
        return f"{self.node} {', which '.join(clauses)}" if clauses else ""


def as_typed(node_id: str) -> str:
    """Return a node id as the user would type it: `PATH`, `PATH::NAME`, or the id of a decision or an assumption."""
    symbol = SYMBOL_ID.fullmatch(node_id)
    return f"{symbol[1]}::{symbol[2]}" if symbol else node_id.partition(":")[2]
