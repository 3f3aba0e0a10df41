"""Run the most frequent claim commands without importing Typer or pydantic.

Anything unusual, such as an unknown, repeated or missing flag, is left to the full command line.
"""

from __future__ import annotations

import gc
import json
import os
import sys

from keepcoding.claims import commands, text_output
from keepcoding.claims.findings import with_claims_code
from keepcoding.domain.text import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from keepcoding.claims.encoding import Record
    from keepcoding.claims.text_output import Lines

_CONVERSIONS: dict[str, Callable[[str], object]] = {
    "exit_code": int,
    "confidence": float,
    "anchor": lambda value: [value],
    "evidence": commands.comma_separated,
    "claims_written": commands.comma_separated,
}


class _Signature:
    """The arguments of one command. Flags are given as its function's parameter names, separated by spaces."""

    def __init__(
        self,
        perform: Callable[..., Record],
        layout: Callable[[Record], Lines],
        *,
        positional: int = 0,
        required: str = "",
        optional: str = "",
        switches: str = "",
    ) -> None:
        self.perform = perform
        self.layout = layout
        self._positional = positional
        self._required = set(required.split())
        self._options_with_values = _flags(f"{required} {optional}") | {"-C": "directory"}
        self._switches = _flags(f"{switches} json yes")

    def parse(self, words: list[str]) -> tuple[list[str], dict[str, Any]] | None:
        positional: list[str] = []
        named: dict[str, Any] = {}
        remaining = iter(words)
        for word in remaining:
            name = self._switches.get(word) or self._options_with_values.get(word)
            if not word.startswith("-"):
                positional.append(word)
            elif name is None or name in named:
                return None
            elif word in self._switches:
                named[name] = True
            elif (value := next(remaining, "--")).startswith("--"):
                return None
            else:
                try:
                    named[name] = _CONVERSIONS.get(name, str)(value)
                except ValueError:
                    return None
        return (
            (positional, named)
            if len(positional) == self._positional and self._required <= set(named)
            else None
        )


def _flags(names: str) -> dict[str, str]:
    return {"--" + name.replace("_", "-"): name for name in names.split()}


def _merge_driver(_: str, *files: str) -> Record:
    from keepcoding.claims.merging import drive_merge

    drive_merge(*files)
    return {}


def _pre_commit(directory: str) -> Record:
    commands.pre_commit(directory)
    return {}


def _silent(_: Record) -> Lines:
    return [], []


SIGNATURES = {
    ("check",): _Signature(commands.check, text_output.check, optional="since", switches="staged"),
    ("query",): _Signature(commands.query, text_output.query, positional=1, switches="history lines"),
    ("doctor",): _Signature(commands.doctor, text_output.doctor),
    ("append", "claim"): _Signature(
        commands.append_claim,
        text_output.written,
        required="subject predicate object produced_by",
        optional="kind id created confidence supersedes anchor command exit_code ref captured basis",
    ),
    ("append", "run"): _Signature(
        commands.append_run,
        text_output.written,
        required="started tool",
        optional="id task evidence claims_written ended verdict",
    ),
    ("close", "run"): _Signature(commands.close_run, text_output.written, required="id ended verdict"),
    # Only Git calls these two.
    ("pre-commit",): _Signature(_pre_commit, _silent),
    ("merge-driver",): _Signature(_merge_driver, _silent, positional=4),
}


def answer(argv: list[str]) -> int | None:
    for name, signature in SIGNATURES.items():
        if tuple(argv[1 : len(name) + 1]) == name and (parsed := signature.parse(argv[len(name) + 1 :])):
            gc.disable()  # a graph has no cycles, and collecting would walk it again and again
            try:
                return _perform(signature, *parsed)
            finally:
                gc.enable()
    return None


def _perform(signature: _Signature, positional: list[str], named: dict[str, Any]) -> int:
    as_json = named.pop("json", False)
    named.pop("yes", None)
    try:
        reply = signature.perform(os.path.abspath(named.pop("directory", "")), *positional, **named)
    except Exception as error:
        return show_failure(error, as_json)
    if as_json:
        print(json.dumps(reply, separators=(",", ":")))
    else:
        show(signature.layout(reply))
    return 0 if reply.get("healthy", True) else 1


def show(lines: Lines) -> None:
    output, diagnostics = lines
    for stream, each in ((sys.stderr, diagnostics), (sys.stdout, output)):
        if each:
            print(printable("\n".join(each)), file=stream)


def show_failure(failure: Exception, as_json: bool) -> int:
    from keepcoding.system.failures import explain

    error = with_claims_code(explain(failure))
    if error.exit_code == 5 and os.environ.get("KEEP_CODING_DEBUG"):
        raise failure
    if as_json:
        print(json.dumps(error.as_json(), separators=(",", ":")))
    else:
        show(([], text_output.failure(error)))
    return error.exit_code
