"""What is committed, and so may come from anyone: claim graphs, receipts, the text of a pull request."""

import json
from contextlib import suppress
from functools import cached_property
from typing import Any

from markdown_it import MarkdownIt

from keepcoding.claims import encoding
from keepcoding.claims.evidence import citation_findings, citations
from keepcoding.claims.graph import Graph, conflict_sides
from keepcoding.claims.history import history_findings
from keepcoding.claims.home import KINDS
from keepcoding.claims.links import link_findings
from keepcoding.claims.merging import merge_records
from keepcoding.claims.parts import parse_part
from keepcoding.claims.schema import record_problems
from keepcoding.claims.side_files import parse_side_file
from keepcoding.domain.receipt import digest_of
from keepcoding.git.repository import FILE_MODE, Entry
from keepcoding.workflow.review import markdown
from keepcoding.workflow.verify.proof import Proof, UnreadableError
from scripts.fuzzing.target import joined, parts_of, released, target

_GRAPH = {name.rpartition("/")[2][:-5]: data for name, data in released("*/graph/*.json").items()}
_FILES = {kind: _GRAPH[kind] for kind in KINDS}
_PROOF = {name.partition("shop/")[2]: data for name, data in released("*/projects/*.json").items()}
_RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@target(
    joined(*(data.decode() for data in _FILES.values()), next(iter(released("*/side/*").values())).decode())
)
def claim_graphs(data: bytes) -> None:
    """The quick schema check agrees with the full one, and a graph is written back as it was read."""
    *files, side = (part.encode() for part in parts_of(data, 4))
    with suppress(ValueError):
        parse_side_file(side)
    graph = Graph(dict(zip(KINDS, files, strict=True)))
    link_findings(graph)
    history_findings(_FILES, graph)
    assert history_findings(graph.well_formed().files, graph) == []
    list(citation_findings(citations(graph.entities, graph.claims), lambda _: b"one\ntwo\n"))
    for kind, records in graph.records.items():
        assert not any(problem for record in records for problem in record_problems(kind, record))
        assert encoding.parse(encoding.serialise(records)) == records
        if longer := records and encoding.appended(graph.files[kind], records[:1]):
            assert encoding.parse(longer) == [*records, records[0]]


@target(*released("*/claim-parts/*.json").values())
def claim_parts(data: bytes) -> None:
    """A part of the graph is refused with a reason, or gives records that the schema can judge."""
    try:
        part = parse_part(data)
    except ValueError:
        return
    Graph({kind: json.dumps(records).encode() for kind, records in part.records.items()}).well_formed()


def _branches(kind: str) -> list[str]:
    first, second, third = json.loads(_FILES[kind])[:3]
    return [kind, *(json.dumps(each, indent=2) for each in ([first], [first, second], [first, third]))]


@target(
    *(joined(*_branches(kind)) for kind in KINDS),
    joined(
        "runs",
        "[]",
        "<<<<<<< ours\n{2}\n||||||| base\n{1}\n=======\n{3}\n>>>>>>> theirs\n".format(*_branches("runs")),
    ),
)
def claim_merges(data: bytes) -> None:
    """A merge loses no new record, is well formed, and has the same records from either side."""
    kind, *texts = parts_of(data, 4)
    if kind not in KINDS:
        return
    base, ours, theirs = (Graph({kind: text.encode()}) for text in texts)
    ours, theirs = (side.well_formed() for side in conflict_sides(ours.files) or (ours, theirs))
    merged, mirrored = (
        Graph({kind: ours.serialised(kind, merge_records(kind, base, *sides))})
        for sides in ((ours, theirs), (theirs, ours))
    )
    assert merged.findings == []
    assert merged.by_id[kind].keys() == mirrored.by_id[kind].keys()
    assert merged.by_id[kind].keys() >= {*ours.by_id[kind], *theirs.by_id[kind]} - base.by_id[kind].keys()


class _Proof(Proof):
    """One file in memory, as a receipt and as a plan."""

    def __init__(self, data: bytes) -> None:
        self.entries = {path: Entry(FILE_MODE, "") for path in _PROOF}
        self._data = data
        self._plans = {}

    @cached_property
    def files(self) -> Any:  # it stands in for `StoredFiles`, which reads from Git
        return dict.fromkeys(self.entries, self._data)


@target(*_PROOF.values())
def receipts(data: bytes) -> None:
    """A receipt is taken only as it was written. With its digest made anew, it is taken or refused."""
    proof = _Proof(data)
    for each in proof.checkpoints:
        assert each.receipt is None or _unordered(data) == _unordered(_PROOF[each.path])
        assert each.passed == (each.receipt is not None)
    with suppress(UnreadableError):
        proof.plan(proof.plan_paths[0]).model_dump_json()
    if isinstance(document := _unordered(data), dict):
        for each in _Proof(json.dumps(document | {"digest": digest_of(document)}).encode()).checkpoints:
            json.dumps([finding.as_json() for finding in each.findings])


def _unordered(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


@target("1. **Run** `a | b`, _c_ [d](http://e) <f> ~~g~~ @h #1 &amp; `i`.", "# a\\", "- `b`")
def pull_request_text(data: bytes) -> None:
    """Other people's words render as one paragraph of plain text and code."""
    for escape in (markdown.text, markdown.code, markdown.prose):
        tokens = _RENDERER.parse(escape(data.decode(errors="replace")))
        assert [token.type for token in tokens] in ([], ["paragraph_open", "inline", "paragraph_close"])
        assert {child.type for token in tokens for child in token.children or ()} <= {"text", "code_inline"}
