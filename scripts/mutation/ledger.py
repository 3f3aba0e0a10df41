"""What earlier runs learned. Each file only grows, by whole lines, so that two runs can share it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypeVar

_FOLDER = Path(".tools/mutate").resolve()


@dataclass(eq=False)
class Survey:
    """One test, run on unchanged code."""

    id: str
    version: str  # a hash of its source
    passed: bool
    seconds: float  # of CPU
    places: list[str]


@dataclass
class Result:
    """One try of one mutant."""

    id: str
    outcome: Literal["killed", "survived", "uncovered"]
    killer: str | None
    spared_by: list[str]  # versions of tests, over all tries


Entry = TypeVar("Entry", Survey, Result)


def record(entry: Survey | Result) -> None:
    with (_FOLDER / f"{type(entry).__name__.lower()}s.jsonl").open("ab", buffering=0) as file:
        file.write(json.dumps(asdict(entry)).encode() + b"\n")


def history(kind: type[Entry]) -> list[Entry]:
    path = _FOLDER / f"{kind.__name__.lower()}s.jsonl"
    return [kind(**json.loads(line)) for line in path.read_bytes().splitlines()] if path.exists() else []


def latest(kind: type[Entry]) -> dict[str, Entry]:
    return {entry.id: entry for entry in history(kind)}
