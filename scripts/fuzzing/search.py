"""One search in a process of its own, since libFuzzer never returns: `search KIND TARGET FOLDER SECONDS`."""

import os
import random
import sys
import time
from pathlib import Path
from typing import NoReturn

from scripts.fuzzing import growth
from scripts.fuzzing.findings import Findings
from scripts.fuzzing.mutation import with_another_value
from scripts.fuzzing.target import load

_MAX_BYTES = 2048


def by_coverage(name: str, folder: Path, seconds: float) -> None:
    import atheris  # type: ignore[import-untyped]

    with atheris.instrument_imports(include=["keepcoding"]):
        target = load(name)
        for seed in target.seeds:
            target.check(seed)  # which also brings in the modules that are imported late
    findings, deadline = Findings(target, folder / "findings"), time.process_time() + seconds

    def attempt(data: bytes) -> None:
        findings.attempt(data)
        if time.process_time() > deadline:  # libFuzzer's own limit goes by the wall clock
            _finish(findings)

    def mutate(data: bytes, most_bytes: int, seed: int) -> bytes:
        chance = random.Random(seed)
        changed = with_another_value(data, chance) if chance.random() < 0.6 else None
        return (changed or bytes(atheris.Mutate(data, most_bytes)))[:most_bytes]

    for number, seed in enumerate(target.seeds):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    most_bytes = max(_MAX_BYTES, 2 * max(map(len, target.seeds)))
    options = [f"-max_len={most_bytes}", f"-artifact_prefix={folder / 'findings'}/"]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *options], attempt, custom_mutator=mutate)
    atheris.Fuzz()


def by_growth(name: str, folder: Path, seconds: float) -> None:
    target = load(name)
    found = [data for path in (folder / "corpus").iterdir() if (data := path.read_bytes())]
    findings = Findings(target, folder / "findings")
    growth.search(findings, target.seeds, seconds / 2)
    growth.search(findings, found, seconds / 2)
    _finish(findings)


def _finish(findings: Findings) -> NoReturn:
    print(findings.executions, flush=True)
    os._exit(0)


if __name__ == "__main__":
    kind, name, folder, seconds = sys.argv[1:]
    {"coverage": by_coverage, "growth": by_growth}[kind](name, Path(folder), float(seconds))
