"""What `run` costs for each phase, with an agent and a command that take next to no time."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import KEEP_CODING, Figure, commit_everything, times_startup

PHASES = 5
AGENT = """\
if [ -z "$KEEP_CODING_PHASE" ]; then cat "$(dirname "$0")/plan.json"; else echo work > "$KEEP_CODING_PHASE.txt"; fi
"""


def measure(scratch: Path) -> Iterator[Figure]:
    phases = [
        {
            "id": name,
            "goal": f"Write {name}.txt",
            "allowedScope": [f"{name}.txt"],
            "acceptanceCommands": [f"sh check.sh {name}.txt"],
        }
        for name in (f"step-{number}" for number in range(PHASES))
    ]
    contract = {"goal": "Write some files", "deliverables": ["Files"], "doneWhen": ["They exist"]}
    (scratch / "plan.json").write_text(json.dumps({"contract": contract, "phases": phases}))
    (scratch / "agent.sh").write_text(AGENT)
    root = scratch / "repo"

    def new_repository() -> None:
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()
        (root / "check.sh").write_text('test -s "$1"\n')
        commit_everything(root)

    command = [KEEP_CODING, "-C", str(root), "run", "--prompt", "-", "--agent", f"sh {scratch / 'agent.sh'}"]
    whole = times_startup(command, scratch, b"Write some files", runs=5, before=new_repository)
    yield Figure(
        f"a phase, as a fifth of a whole run of {PHASES} with its proof", whole / PHASES, at_most=150
    )
