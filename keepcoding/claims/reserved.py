"""Reserve some names for checkpoints, so that no other record can pass for a gate's proof."""

from __future__ import annotations

from keepcoding.claims.links import members
from keepcoding.claims.schema import slug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from keepcoding.claims.encoding import Record

GATE_TOOL = "keep-coding-checkpoint"
GATE_PREDICATE = "passed_checkpoint"
RECHECK_PREDICATE = "checked_again"
GATE_EVIDENCE = "evidence/keep-coding/"


def gate_claim_text(command: str, gate: str, code_tree: str) -> str:
    """Return the text of a checkpoint's claim. `verify` compares committed claims with it, so it cannot change."""
    return f"`{command}` passed the {gate} gate on code tree {code_tree}"


def gate_evidence_path(run_id: str, number: int, gate: str) -> str:
    """Return the path of the evidence for a checkpoint's command. `number` counts from 1."""
    return f"{GATE_EVIDENCE}{run_id.removeprefix('run_')}/{number}-{slug(gate)}.txt"


def is_gate_evidence(path: str) -> bool:
    return path.casefold().startswith(GATE_EVIDENCE)


def reserved_name_problems(kind: str, record: Record) -> Iterator[str]:
    """Yield a problem for each reserved name in a valid record that no checkpoint wrote."""
    if kind == "runs":
        if "".join(filter(str.isalnum, record["tool"].casefold())) == GATE_TOOL.replace("-", ""):
            yield f"tool {GATE_TOOL} is reserved for checkpoints"
        if any(map(is_gate_evidence, members(record, "evidence"))):
            yield f"evidence under {GATE_EVIDENCE} is reserved for checkpoints"
    elif kind == "claims":
        if record["predicate"] == GATE_PREDICATE:
            yield f"predicate {GATE_PREDICATE} is reserved for checkpoints"
        if is_gate_evidence(record["source"].get("ref", "")):
            yield f"source.ref under {GATE_EVIDENCE} is reserved for checkpoints"
