"""What the evaluation harness costs, measured with an agent that does nothing."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import KEEP_CODING, Figure, seconds


def measure(scratch: Path) -> Iterator[Figure]:
    idle = {"command": ["true"]}
    config = {"baseline": idle, "keepCoding": idle, "outputDirectory": "out", "repetitions": 1}
    (scratch / "idle.json").write_text(json.dumps(config))

    elapsed = seconds([KEEP_CODING, "eval-corpus", "idle.json"], scratch)
    runs = [json.loads(line) for line in (scratch / "out/raw.jsonl").read_text().splitlines()]
    isolation = json.loads((scratch / "out/summary.json").read_text())["isolation"]
    verifying = sum(run["verifierMs"] for run in runs) / 1000
    overhead = (elapsed - verifying) / len(runs)
    yield Figure(
        f"overhead a run, with start-up and report (isolation: {isolation})", overhead, "s", at_most=1
    )
    yield Figure("the same, with the verifiers' compiling and testing", elapsed / len(runs), "s")
    yield Figure("median harnessMs of a run", statistics.median(run["harnessMs"] for run in runs), "ms")

    checking = seconds([KEEP_CODING, "eval-corpus", "idle.json", "--check"], scratch)
    yield Figure("check of the whole corpus, one job", checking, "s", at_most=180)
