"""Read the receipts of one commit and the files that they cite, without trusting any of them."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from keepcoding.claims.graph import Graph
from keepcoding.claims.home import EVERY_FOLDER, NESTED
from keepcoding.claims.parts import is_part
from keepcoding.claims.reserved import is_gate_evidence
from keepcoding.claims.trees import GraphInTree
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.model import Model
from keepcoding.domain.receipt import FORMAT_VERSION, PROJECTS_FOLDER, Receipt, digest_of, sha256
from keepcoding.domain.records import PlanVersion
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.git.repository import Repository
from keepcoding.git.stored_files import StoredFiles
from keepcoding.system.documents import limits
from keepcoding.workflow.checkpoint.receipt_file import expand

MAX_FILE_BYTES = 32 * 1024 * 1024
MAX_VALUES = 500_000

_RECEIPT_PATH = re.compile(re.escape(PROJECTS_FOLDER) + r"(?P<project>[^/]+)/receipts/(?P<name>[^/]+)\.json")
_PLAN_PATH = re.compile(re.escape(PROJECTS_FOLDER) + r"[^/]+/plan-v[^/]+\.json")
_RECEIPT_NAME = re.compile(r"\d+-(?P<phase>.+)-[^-]+")

M = TypeVar("M", bound=Model)


class UnreadableError(Exception):
    """The message completes a sentence that begins with the file's name."""


@dataclass(eq=False)
class Checkpoint:
    """One receipt, and the findings about it so far."""

    path: str
    project_id: str
    phase: str | None
    receipt: Receipt | None = None  # None if it is unreadable or was edited
    findings: list[Finding] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not any(finding.severity == "error" for finding in self.findings)

    def refuse(self, code: FindingCode, message: str, path: str | None = None) -> None:
        self.findings.append(Finding(code=code, message=message, path=path or self.path))


def is_receipt(path: str) -> bool:
    return bool(_RECEIPT_PATH.fullmatch(path))


def within_home(path: str) -> str:
    """Return a path relative to the claim graph's home, as the graph's records write it."""
    return path.removeprefix(NESTED.prefix)


class Proof:
    def __init__(self, repo: Repository, commit: str) -> None:
        self._repo = repo
        entries = repo.entries(commit, PROJECTS_FOLDER, *EVERY_FOLDER)
        self.graph = GraphInTree(repo, entries)
        self.entries = {path: entry for path, entry in entries.items() if _is_proof(path)}
        self._plans: dict[str, PlanVersion] = {}

    @cached_property
    def files(self) -> StoredFiles:
        """Return the regular files that are within the size limit.

        Links are left out, since they could lead anywhere.
        """
        regular = {path: entry.oid for path, entry in self.entries.items() if entry.mode.startswith("100")}
        return StoredFiles(self._repo, regular, MAX_FILE_BYTES)

    @cached_property
    def claims(self) -> Graph:
        return Graph(self.graph.files())

    def content(self, path: str) -> bytes | None:
        """Return a file of the proof. A checkpoint's evidence may be in its part of the graph instead."""
        return self.claims.evidence.get(within_home(path)) or self.files.get(path)

    def sha256(self, path: str) -> str | None:
        in_part = self.claims.evidence.get(within_home(path))
        return sha256(in_part) if in_part else self.files.sha256(path)

    @cached_property
    def checkpoints(self) -> list[Checkpoint]:
        """Return the checkpoints, sorted by project and then by number."""
        return [self._checkpoint(found) for found in map(_RECEIPT_PATH.fullmatch, self.entries) if found]

    @property
    def plan_paths(self) -> list[str]:
        return list(filter(_PLAN_PATH.fullmatch, self.entries))

    def current_path(self, cited: str) -> str:
        """Return where a cited file is now. `claims init --at-root` moves evidence that earlier receipts cite."""
        return self.graph.home.prefix + within_home(cited) if NESTED.owns(cited) else cited

    def plan(self, path: str) -> PlanVersion:
        if path not in self._plans:
            document = self._document(path)
            del document["formatVersion"]
            self._plans[path] = _parse(PlanVersion, document)
        return self._plans[path]

    def _checkpoint(self, named: re.Match[str]) -> Checkpoint:
        path, in_name = named[0], _RECEIPT_NAME.fullmatch(named["name"])
        checkpoint = Checkpoint(path, named["project"], in_name["phase"] if in_name else None)
        try:
            document = self._document(path)
            receipt = _parse_receipt(document)
        except UnreadableError as error:
            checkpoint.refuse(FindingCode.RECEIPT_UNREADABLE, f"The receipt {error}.")
            return checkpoint
        if receipt.digest != digest_of(document):
            checkpoint.refuse(
                FindingCode.RECEIPT_EDITED, "The receipt does not match its own digest: it was edited."
            )
        elif receipt.path != path:
            checkpoint.refuse(
                FindingCode.RECEIPT_MOVED, f"The receipt was copied or moved from {receipt.path}."
            )
        else:
            checkpoint.receipt, checkpoint.phase = receipt, receipt.phase
        return checkpoint

    def _document(self, path: str) -> dict[str, Any]:
        if path not in self.files:
            raise UnreadableError(f"is not a regular file of at most {MAX_FILE_BYTES:,} bytes")
        try:
            document = _json_within_limits(self.files[path])
        except limits.LimitExceededError as error:
            raise UnreadableError(f"is past a limit: {error}") from None
        except ValueError as error:
            raise UnreadableError(f"is not valid JSON: {one_line(str(error))}") from None
        if not isinstance(document, dict) or not isinstance(version := document.get("formatVersion"), int):
            raise UnreadableError("has no format version")
        if version > FORMAT_VERSION:
            raise PrerequisiteError(
                "newer-format",
                f"{path} has format {version}, and this Keep Coding reads format {FORMAT_VERSION}.",
                "Upgrade Keep Coding.",
            )
        return document


def _is_proof(path: str) -> bool:
    """Return whether this is a receipt, a plan, a part of the graph or a gate's evidence. Those never change."""
    inner = within_home(path)
    ours = path.startswith(PROJECTS_FOLDER) or is_gate_evidence(inner) or (inner != path and is_part(inner))
    return ours and not path.rpartition("/")[2].startswith(".")


def _json_within_limits(data: bytes) -> object:
    if len(data) > MAX_VALUES:
        limits.check_json(data.decode(json.detect_encoding(data)), MAX_VALUES)
    try:
        document = json.loads(data)
    except RecursionError:
        raise limits.LimitExceededError(limits.TOO_DEEP) from None
    limits.check_parsed(document, MAX_VALUES)
    return document


def _parse_receipt(document: dict[str, Any]) -> Receipt:
    try:
        expanded = expand(document)
    except (KeyError, TypeError, AttributeError):
        raise UnreadableError("is malformed (a field is missing or has the wrong type)") from None
    return _parse(Receipt, expanded)


def _parse(model: type[M], document: dict[str, Any]) -> M:
    try:
        return model.parse(document, "file")
    except RefusedError as error:
        raise UnreadableError(f"is malformed ({one_line(error.message, 300).rstrip('.')})") from None
