"""Define what the claim commands report, with GraphKeeper's codes. The fast path imports this."""

from __future__ import annotations

import json

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.text import one_line

_EXIT_CODES = {"GK002": 2, "GK003": 3, "GK004": 4, "GK400": 4}
_CODES_OF_OURS = {"not-a-repository": "GK004", "invalid-input": "GK002"}
_MAX_PER_CODE = 10


class GraphFinding:
    """`context` names the record or the file. `path` is the file to fix, relative to the graph's home."""

    __slots__ = ("code", "context", "message", "path")

    def __init__(self, code: str, context: str, message: str, path: str = "") -> None:
        self.code = code
        self.context = one_line(context, 120)
        self.message = message
        self.path = path

    @property
    def detail(self) -> str:
        return f"[{self.context}] {self.message}" if self.context else self.message

    def __str__(self) -> str:
        return f"{self.code} {self.detail}"

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "context": self.context, "message": self.message}


class ClaimsError(KeepCodingError):
    """A refusal with one of GraphKeeper's codes, which decides the exit code."""

    def __init__(self, code: str, message: str, hint: str, **details: object) -> None:
        super().__init__(code, message, hint, **details)
        self.exit_code = _EXIT_CODES.get(code, 1)


class InvalidGraphError(ClaimsError):
    def __init__(self, findings: list[GraphFinding]) -> None:
        self.findings = one_per_code(findings)
        super().__init__(
            self.findings[0].code,
            "The claim graph is not valid:\n" + "\n".join(map(str, self.findings)),
            "Fix it, then run `keep-coding claims check`.",
            findings=[finding.as_json() for finding in self.findings],
        )
        self.exit_code = 1


def refusal(
    problems: list[str], hint: str = "Nothing was written. Correct that and try again."
) -> ClaimsError:
    return ClaimsError("GK401", "\n  ".join(problems[:_MAX_PER_CODE]), hint)


def with_claims_code(error: KeepCodingError) -> KeepCodingError:
    """Give any error the code, and so the exit code, that GraphKeeper uses for its kind."""
    if isinstance(error, ClaimsError):
        return error
    by_exit_code = {1: "GK401", 2: "GK002", 3: "GK003", 4: "GK004"}
    code = _CODES_OF_OURS.get(error.code) or by_exit_code.get(error.exit_code)
    return ClaimsError(code, error.message, error.hint, **error.details) if code else error


def one_per_code(findings: list[GraphFinding]) -> list[GraphFinding]:
    """Merge the findings of each code, keeping its first few cases. Each unreadable file keeps its own finding."""
    groups: dict[tuple[str, str], list[GraphFinding]] = {}
    for finding in findings:
        groups.setdefault((finding.code, finding.path if finding.code < "GK110" else ""), []).append(finding)
    folded = []
    for _, (first, *others) in sorted(groups.items()):
        lines = [first.message, *(f"  {other.detail}" for other in others[: _MAX_PER_CODE - 1])]
        if len(others) >= _MAX_PER_CODE:
            lines.append(f"  and {len(others) - _MAX_PER_CODE + 1:,} more")
        folded.append(GraphFinding(first.code, first.context, "\n".join(lines), first.path))
    return folded


def shown(value: object) -> str:
    """Return a record's value, shortened for a message."""
    return one_line(json.dumps(value, ensure_ascii=False), 80)
