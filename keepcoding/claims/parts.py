"""Under `.keep-coding/`, each write to the graph is a new file, called a part, so that branches never conflict.

A part lists records as GraphKeeper's files do. A checkpoint's part has a short form, which names what its claims
share only once and holds their evidence and anchors too. The fast path imports this.
"""

from __future__ import annotations

from keepcoding.claims import encoding, evidence
from keepcoding.claims.home import KINDS, PARTS
from keepcoding.claims.reserved import (
    GATE_EVIDENCE,
    GATE_PREDICATE,
    GATE_TOOL,
    gate_claim_text,
    gate_evidence_path,
)
from keepcoding.claims.side_files import check_side_content, side_file
from keepcoding.domain.json_layout import compact_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepcoding.claims.encoding import Record

VERSION = 1


class GraphPart:
    """The content of one part. The records have not been checked against the schema."""

    def __init__(self, document: Record) -> None:
        self.records: dict[str, list[Record]] = {kind: document.get(kind, []) for kind in KINDS}
        # The claim that each of these supersedes, where `claims settle` has put two successors in order.
        self.follows: dict[str, str] = {name: str(each) for name, each in document.get("follows", {}).items()}
        self.evidence: dict[str, bytes] = {}
        self.sides: dict[str, Record] = {}  # by the id of a run
        if "checkpoint" in document:
            self._expand_checkpoint(document)

    def _expand_checkpoint(self, document: Record) -> None:
        run_id, started, ended = document["checkpoint"], document["started"], document["ended"]
        shared = {"subject": document["subject"]["id"], "produced_by": run_id, "created": ended}
        claims = []
        for number, passed in enumerate(document.get("passed", ()), 1):
            command, path = passed["command"], gate_evidence_path(run_id, number, passed["gate"])
            self.evidence[path] = text = evidence.transcript(command, passed["evidence"], 0)
            ref = f"{path}#L1-L{evidence.count_lines(text)}"
            source = {
                "kind": "tool_output",
                "command": command,
                "exit_code": 0,
                "ref": ref,
                "captured": ended,
            }
            statement = gate_claim_text(command, passed["gate"], document["codeTree"])
            fields = {"predicate": GATE_PREDICATE, "object": statement, "confidence": 1}
            claims.append(_claim({**passed, **shared, **fields, "source": source}))
        inferred = document.get("inferred", ())
        for each in inferred:
            claims.append(_claim({**each, **shared, "source": {"kind": "inference", "basis": each["basis"]}}))
        run = {
            "id": run_id,
            "started": started,
            "tool": GATE_TOOL,
            "evidence": list(self.evidence),
            "claims_written": [claim["id"] for claim in claims],
            "task": document["task"],
            "ended": ended,
            "verdict": "passed",
        }
        entity = {**document["subject"], "first_seen": started}
        self.records = {"entities": [entity], "claims": claims, "runs": [run]}
        side = {
            "anchors": [{"path": path, "blob": blob} for path, blob in document.get("anchors", {}).items()],
            "keys": {each["key"]: each["id"] for each in inferred if "key" in each},
        }
        if claims and any(side.values()):
            self.sides[run_id] = check_side_content(side)


def parse_part(data: bytes) -> GraphPart:
    """Parse a part. A ValueError's message completes a sentence that begins with the file's name."""
    document = encoding.parse(data)
    if not isinstance(document, dict) or type(document.get("version")) is not int:
        raise ValueError("is not a part of the graph: it has no version")
    if document["version"] > VERSION:
        raise ValueError(f"has version {document['version']}; upgrade Keep Coding to read it")
    try:
        return GraphPart(document)
    except (KeyError, TypeError, AttributeError):
        raise ValueError("has a missing or malformed field; restore it from Git") from None


def part_file(owner: str, content: Record) -> tuple[str, bytes]:
    """Return a new part's path within the home, and its bytes. It is named after its content."""
    import hashlib

    data = _serialise(content)
    return f"{PARTS}{owner}.{hashlib.sha256(data).hexdigest()[:8]}.json", data


def checkpoint_part_file(content: Record) -> tuple[str, bytes]:
    return checkpoint_part_path(content["checkpoint"]), _serialise(content)


def checkpoint_part_path(run_id: str) -> str:
    return f"{PARTS}{run_id}.json"


def files_kept_in_parts(evidence: dict[str, bytes], sides: dict[str, Record]) -> dict[str, bytes]:
    """Return the files that a graph at the root has in place of what checkpoints keep in their parts."""
    attributes = {GATE_EVIDENCE + ".gitattributes": b"* -text\n"} if evidence else {}
    return evidence | attributes | dict(side_file(*each) for each in sides.items())


def is_part(path: str) -> bool:
    return path.startswith(PARTS) and path.endswith(".json") and "/" not in path[len(PARTS) :]


def _serialise(content: Record) -> bytes:
    return compact_json({"version": VERSION, **{name: each for name, each in content.items() if each}}, 2)


def _claim(fields: Record) -> Record:
    names = ("id", "subject", "predicate", "object", "source", "produced_by", "created")
    return {name: fields[name] for name in (*names, "confidence", "supersedes") if name in fields}
