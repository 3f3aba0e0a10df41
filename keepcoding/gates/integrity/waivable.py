"""Findings that only the operator can waive."""

from collections.abc import Iterable, Sequence

from keepcoding.domain.verdicts import CommandRun, Finding
from keepcoding.ecosystems.reports import Result
from keepcoding.gates.context import fingerprint
from keepcoding.gates.excerpts import excerpt

_NEXT_STEPS = (
    "If it is intended, only the operator can accept it (`keep-coding waive`). "
    "If you cannot go on, `keep-coding block` and say why."
)


def waivable_finding(
    code: str,
    message: str,
    path: str | None,
    *,
    tests: Sequence[Result] = (),
    content: Iterable[object],
    run: CommandRun | None = None,
) -> Finding:
    """Return a finding whose waiver stays valid as long as it is about the same `tests` and the same `content`."""
    names = sorted({(test.file, test.family) for test in tests})
    return Finding(
        code=code,
        message=f"{message} {_NEXT_STEPS}",
        path=path or None,
        excerpt=(excerpt(run.output) or None) if run else None,
        fingerprint=fingerprint(code, path, names, *content),
        command=run.command if run else None,
    )
