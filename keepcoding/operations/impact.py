"""Queries on the semantic graph. They need a Git repository, but no project."""

import os
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from keepcoding.domain.errors import RefusedError, UsageError
from keepcoding.domain.model import Model
from keepcoding.domain.text import one_line, storable
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, Reply, operation

if TYPE_CHECKING:
    from keepcoding.semantic.graph import CodeGraph
    from keepcoding.semantic.nodes import Step

_TARGET = "A path, `PATH::Qualified.name`, or a node id."


class ImpactQuery(Model):
    target: str = Field(
        min_length=1, max_length=4096, description=f"{_TARGET} A folder stands for its files."
    )
    limit: int = Field(
        50, ge=0, description="How many results to explain. `files` and `tests` are never cut."
    )


class GraphEdge(Model):
    source: str
    kind: str
    target: str
    note: str = ""


class Dependant(Model):
    path: str
    is_test: bool
    distance: int
    why: str
    chain: list[GraphEdge]  # from this file to the target


class DegradedFile(Model):
    path: str
    reason: str


class ImpactReply(Reply):
    target: str
    files: list[str]  # Every dependant, tests included, without the target itself.
    tests: list[str]  # The test files to run.
    complete: bool  # False where the graph cannot tell, and the whole suite should run.
    reasons: list[str]  # Why it is not complete.
    method: Literal["learned", "static"]  # `learned` or `static`.
    method_note: str
    explained: list[Dependant]  # `path`, `distance`, `why` and `chain` of the nearest `--limit` results.
    degraded: list[DegradedFile]  # `path` and `reason` of every degraded file in the repository.
    phases: list[str]  # The phases that changed the target or a dependant.


@operation(read_only=True)
def impact(call: Call, request: ImpactQuery) -> ImpactReply:
    """Find the files and tests that depend on a file or symbol, nearest first, each with its reason."""
    from keepcoding.briefing.reader import phases_by_file
    from keepcoding.semantic.graph import open_graph
    from keepcoding.semantic.impact import impact_of
    from keepcoding.semantic.targets import resolve_all

    repo = Repository.at(call.directory)
    with open_graph(repo, progress=call.report) as graph:
        target = _from_root(call, graph, request.target)
        found = impact_of(graph, resolve_all(graph, target))
    tests, owners = set(found.tests), phases_by_file(repo.location)
    others = [path for path in found.files if path not in tests]
    # Tests are the most distant dependants, so reserve part of the limit for them.
    shown = {*others[: max(request.limit // 2, request.limit - len(tests))]}
    shown.update(found.tests[: request.limit - len(shown)])
    return ImpactReply(
        target=storable(target),
        files=list(map(storable, found.files)),
        tests=list(map(storable, found.tests)),
        complete=found.complete,
        reasons=list(map(storable, found.reasons)),
        method=found.method,
        method_note=storable(found.method_note),
        explained=[_dependant(found.steps[path], path in tests) for path in found.files if path in shown],
        degraded=_degraded(found.degraded),
        phases=list({phase: None for path in found.steps for phase in owners.get(path, ())}),
        next_step=""
        if found.complete
        else "Run the whole suite: the graph cannot tell all that this reaches.",
    )


class IndexInput(Model):
    learn: str | None = Field(
        None,
        min_length=1,
        description="A command that runs the whole pytest suite, to record what each test file executes.",
    )
    rebuild: bool = Field(False, description="Forget the cached index first.")
    timeout_ms: int = Field(3_600_000, ge=1000, description="How long the `learn` command may run.")


class Learned(Model):
    tests: int
    functions: int
    exit_code: int | None


class IndexReply(Reply):
    summary: str
    files: int
    tests: int
    symbols: int
    links: int
    languages: dict[str, int]
    parsed: int  # the other files were cached
    saved: bool
    degraded: list[DegradedFile]
    learned: Learned | None


@operation()
def index(call: Call, request: IndexInput) -> IndexReply:
    """Bring the semantic graph's index up to date, and optionally learn what each test executes."""
    from keepcoding.semantic.cache import forget
    from keepcoding.semantic.graph import open_graph
    from keepcoding.semantic.summary import GraphStatistics

    repo = Repository.at(call.directory)
    if request.rebuild:
        forget(repo.state_dir)
    with open_graph(repo, progress=call.report) as graph:
        statistics, saved = GraphStatistics.of(graph), graph.index.cache.is_writable
    return IndexReply(
        **statistics._asdict() | {"degraded": _degraded(statistics.degraded)},
        summary=str(statistics),
        parsed=graph.index.parsed_count,
        saved=saved,
        learned=_learn(call, repo, request.learn, request.timeout_ms) if request.learn else None,
    )


def _learn(call: Call, repo: Repository, command: str, timeout_ms: int) -> Learned:
    from keepcoding.domain.command_line import parse_command
    from keepcoding.execution.standalone import run_outside_phase
    from keepcoding.semantic.learning import learning

    try:
        settings = parse_command(command).settings
    except ValueError:
        settings = {}  # the runner refuses it, and says why
    with learning(repo) as lesson:
        run = run_outside_phase(
            repo,
            command,
            "learn",
            env=lesson.environment({**os.environ, **settings}),
            writable=(lesson.folder,),
            allowed_commands=call.allowed_commands,
            report=call.report,
            timeout_ms=timeout_ms,
        )
    if not lesson.tests_recorded:
        cause = lesson.problem or "it ran no pytest test file to its end"
        last_lines = "\n".join(f"  {one_line(line)}" for line in run.output.strip().splitlines()[-12:])
        raise RefusedError(
            "nothing-learned",
            f"Nothing was learned from `{one_line(command)}`: {cause}.\n{last_lines}".rstrip(),
            'Give a command that runs the whole suite with pytest, such as "python -m pytest".',
        )
    return Learned(tests=lesson.tests_recorded, functions=lesson.functions_recorded, exit_code=run.exit_code)


class DigestInput(Model):
    path: str = Field(min_length=1, max_length=4096, description="The file's path.")


class DigestSymbol(Model):
    id: str
    name: str
    kind: str
    start_line: int
    end_line: int
    body_hash: str


class DigestReply(Reply):
    path: str
    hash: str | None  # Git's blob id
    language: str | None
    lines: int | None
    is_test: bool
    degraded: str | None
    symbols: list[DigestSymbol]
    imports: list[str]  # as written
    depends_on: list[str]
    dependants: list[str]
    phases: list[str]


@operation(read_only=True)
def digest(call: Call, request: DigestInput) -> DigestReply:
    """Describe a file without its text: its symbols with their lines, its imports and its importers."""
    from keepcoding.briefing.reader import phases_by_file
    from keepcoding.ecosystems.parsing.facts import PROGRAM
    from keepcoding.ecosystems.paths import language_of
    from keepcoding.semantic.graph import open_graph
    from keepcoding.semantic.nodes import CodeNode
    from keepcoding.semantic.sources import is_opaque
    from keepcoding.semantic.targets import resolve

    repo = Repository.at(call.directory)
    with open_graph(repo, progress=call.report) as graph:
        path = resolve(graph, _from_root(call, graph, request.path)).path
        file, blob = graph.files.get(path), graph.blob(path)
        fingerprints = graph.index.fingerprints([blob]).get(blob) if file else None
        return DigestReply(
            path=storable(path),
            hash=None if is_opaque(blob.id) else blob.id,
            language=language_of(path),
            lines=graph.outline(path).lines if file and not file.cut_off else None,
            is_test=graph.is_test(path),
            degraded=(file and file.degraded) or None,
            symbols=[
                DigestSymbol(id=storable(CodeNode(path, each.name, each.kind).id), **each._asdict())
                for each in (fingerprints.symbols if fingerprints else ())
            ],
            imports=list({each.module: None for each in graph.header(path).imports if each.name != PROGRAM}),
            depends_on=sorted({storable(link.target) for link in graph.links(path)}),
            dependants=sorted(map(storable, graph.dependants.get(path, {}).keys() - graph.deleted)),
            phases=phases_by_file(repo.location).get(path, []),
        )


class RegionInput(Model):
    nodes: list[str] = Field([], max_length=200, description=f"{_TARGET} The region starts there.")
    terms: list[str] = Field([], max_length=20, description="Or start at the names that hold these words.")
    hops: int = Field(1, ge=0, le=8, description="How far to go, along edges in both directions.")
    limit: int = Field(50, ge=1, le=200, description="The most nodes to return, up to 200.")


class RegionReply(Reply):
    nodes: list[str]
    edges: list[GraphEdge]
    truncated: bool


@operation(read_only=True)
def expand_graph(call: Call, request: RegionInput) -> RegionReply:
    """Show one bounded region of the semantic graph: nodes, their neighbours, and the edges between them."""
    from keepcoding.briefing.reader import phases_by_file
    from keepcoding.semantic.graph import open_graph
    from keepcoding.semantic.region import expand, matching
    from keepcoding.semantic.targets import resolve

    terms = [term.strip() for term in request.terms if term.strip()]
    if not (request.nodes or terms):
        raise UsageError("no-region", "A region needs a node or a term to start at.", "Give one of them.")
    repo = Repository.at(call.directory)
    with open_graph(repo, progress=call.report) as graph:
        seeds = [resolve(graph, _from_root(call, graph, each)) for each in request.nodes]
        seeds += matching(graph, terms, request.limit + 1)
        region = expand(graph, seeds, request.hops, request.limit, phases_by_file(repo.location))
    return RegionReply(
        nodes=[storable(node.id) for node in region.nodes],
        edges=[_edge(edge.source.id, edge.kind, edge.target.id, edge.note) for edge in region.edges],
        truncated=region.truncated,
        next_step="Raise the limit, or start at a narrower node." if region.truncated else "",
    )


def _from_root(call: Call, graph: "CodeGraph", target: str) -> str:
    """Make a target relative to the root. Like Git, try the current folder first, and then the root."""
    if target.startswith(("file:", "symbol:")):
        return target
    path, separator, symbol = target.partition("::")
    folder, name = os.path.split(os.path.normpath(os.path.join(os.path.realpath(call.directory), path)))
    absolute = os.path.join(os.path.realpath(folder), name)
    here, from_root = (
        os.path.normpath(each).replace(os.sep, "/")
        for each in (os.path.relpath(absolute, graph.repo.root), path)
    )
    is_here = os.path.isabs(path) or here in graph.ids or os.path.lexists(absolute)
    return (here if is_here else from_root) + separator + symbol


def _edge(source: str, kind: str, target: str, note: str) -> GraphEdge:
    return GraphEdge(source=storable(source), kind=kind, target=storable(target), note=storable(note))


def _dependant(step: "Step", is_test: bool) -> Dependant:
    chain = [
        _edge(each.node.id, each.edge, each.before.node.id, each.note) for each in step.chain() if each.before
    ]
    path, why = storable(step.node.path), storable(step.why)
    return Dependant(path=path, is_test=is_test, distance=step.distance, why=why, chain=chain)


def _degraded(causes: dict[str, str]) -> list[DegradedFile]:
    return [DegradedFile(path=storable(path), reason=cause) for path, cause in causes.items()]
