"""The claim commands on committed graphs of 10,000 and 100,000 claims.

A graph has an entity for five claims, and a run with a file of evidence for ten. A fifth of the claims are
inferences and a fifth are corrections. Where `../shared` has the reference generator, that writes it instead.
"""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import KEEP_CODING, Figure, commit_everything, peak_megabytes, seconds, times_startup

_REFERENCE = Path(__file__).resolve().parents[3] / "shared/tools/make_claim_graph.py"
_NOW = "2026-01-01T00:00:00Z"
_OPEN_RUN = "run_2026-01-01-open"
_APPEND = [
    *("append", "claim", "--subject", "entity_00001", "--predicate", "has_status", "--object", "passing"),
    *("--produced-by", _OPEN_RUN, "--command", "pytest", "--exit-code", "0", "--captured", _NOW),
    *("--ref", "evidence/run-00000.log#L1-L3"),
]
_COMMANDS = {
    "check": (["check"], 30),
    "query": (["query", "entity_00001"], 30),
    "doctor": (["doctor"], 40),
    "append claim": (_APPEND, 30),
}


def measure(scratch: Path) -> Iterator[Figure]:
    small, large = _repository(scratch / "small", 10_000), _repository(scratch / "large", 100_000)
    for name, (words, target) in _COMMANDS.items():
        argv = [KEEP_CODING, "claims", *words]
        cost = times_startup(argv, small, runs=9)
        yield Figure(f"claims {name}, 10,000 claims", cost, at_most=target)
        yield Figure(f"claims {name}, 10,000 claims, memory", peak_megabytes(argv, small), "MB", at_most=119)
        growth = statistics.median(seconds(argv, large) / seconds(argv, small) for _ in range(3))
        yield Figure(f"claims {name}, 100,000 claims over 10,000", growth, at_most=10)

    check = [KEEP_CODING, "claims", "check"]
    yield Figure(
        "claims check, 10,000 claims, some uncommitted", times_startup(check, small, runs=9), at_most=30
    )
    seconds([KEEP_CODING, "claims", "init"], small)
    hook = [str(small / ".git/hooks/pre-commit")]
    yield Figure("pre-commit hook, the graph untouched", times_startup(hook, small), at_most=4)
    seconds(["git", "add", "-A"], small)
    yield Figure("pre-commit hook, claims appended to 10,000", times_startup(hook, small, runs=9))


def _repository(root: Path, claim_count: int) -> Path:
    if _REFERENCE.exists():
        subprocess.run([sys.executable, _REFERENCE, root, str(claim_count)], check=True)
    else:
        write_graph(root, claim_count)
    commit_everything(root)
    return root


def write_graph(root: Path, claim_count: int) -> None:
    for folder in ("graph", "evidence"):
        (root / folder).mkdir(parents=True)
    entities = [
        {"id": f"entity_{number:05}", "type": "module", "aliases": [f"part {number}"], "first_seen": _NOW}
        for number in range(claim_count // 5)
    ]
    claims, runs = [], []
    for number in range(claim_count // 10):
        path, name = f"evidence/run-{number:05}.log", f"run_2026-01-01-{number}" if number else _OPEN_RUN
        (root / path).write_text("a line of what the command printed\n" * 30)
        batch = [_claim(index, name, path) for index in range(number * 10, number * 10 + 10)]
        run = {"id": name, "started": _NOW, "tool": "agent", "evidence": [path]}
        closing = {"ended": _NOW, "verdict": "passed"} if number else {}
        runs.append(run | {"claims_written": [claim["id"] for claim in batch]} | closing)
        claims += batch
    for kind, records in {"entities": entities, "claims": claims, "runs": runs}.items():
        (root / f"graph/{kind}.json").write_text(json.dumps(records, indent=2) + "\n")


def _claim(index: int, run: str, path: str) -> dict[str, object]:
    subject, place = divmod(index, 5)
    observed = {"command": f"pytest -q tests/test_{subject}.py", "exit_code": 0, "ref": f"{path}#L1-L3"}
    inferred = {"kind": "inference", "basis": f"It held each of {index} times."}
    return {
        "id": f"claim_{index:08x}",
        "subject": f"entity_{subject:05}",
        "predicate": f"has_property_{place}",
        "object": f"value {index}",
        "source": inferred if place == 2 else {"kind": "tool_output", **observed, "captured": _NOW},
        "produced_by": run,
        "created": _NOW,
        "confidence": 0.7,
        **({"supersedes": f"claim_{index - 4:08x}"} if place == 4 else {}),
    }
