"""Convert between a `Receipt` and its file, which leaves out whatever a reader can work out."""

from typing import Any

from keepcoding.claims.home import NESTED
from keepcoding.claims.reserved import gate_evidence_path
from keepcoding.domain.receipt import FORMAT_VERSION, PROJECTS_FOLDER, Receipt
from keepcoding.domain.text import storable
from keepcoding.domain.verdicts import Outcome

_CITATIONS = ("plan", "previous")
_RECORDS = ("waivers", "approvals", "decisions", "assumptions", "corrections", "usage")


def shorten(receipt: Receipt) -> dict[str, Any]:
    """Return the document to commit, without its digest."""
    document = receipt.model_dump(mode="json", exclude_defaults=True, exclude={"blobs"})
    folder = f"{PROJECTS_FOLDER}{receipt.project_id}/"
    for key in document.keys() & _CITATIONS:
        document[key]["path"] = document[key]["path"].removeprefix(folder)
    for key in document.keys() & _RECORDS:
        for record in document[key]:
            record.pop("projectId", None)
    if receipt.changed_files:
        document["changedFiles"] = {path: receipt.blobs.get(storable(path)) for path in receipt.changed_files}
    plain_pass = {"name", "outcome"}  # such a gate is only named
    document["gates"] = [gate["name"] if gate.keys() == plain_pass else gate for gate in document["gates"]]
    for command in document["commands"]:
        command["evidence"] = command["evidence"]["sha256"]
    return {"formatVersion": FORMAT_VERSION, **document}


def expand(document: dict[str, Any]) -> dict[str, Any]:
    """Return a receipt file's content in the form of the model. Format 1 has that form already."""
    if document["formatVersion"] == 1:
        return document
    folder, changed = f"{PROJECTS_FOLDER}{document['projectId']}/", document.get("changedFiles", {})
    cited = {
        key: {**document[key], "path": folder + document[key]["path"]} for key in document.keys() & _CITATIONS
    }
    commands = []
    for number, command in enumerate(document["commands"], 1):
        path = NESTED.prefix + gate_evidence_path(document["runId"], number, command["gate"])
        commands.append({**command, "evidence": {"path": path, "sha256": command["evidence"]}})
    return {
        **document,
        **cited,
        "changedFiles": list(changed),
        "blobs": {storable(path): blob for path, blob in changed.items() if blob},
        "gates": [
            {"name": gate, "outcome": Outcome.PASSED} if isinstance(gate, str) else gate
            for gate in document["gates"]
        ],
        "commands": commands,
    }
