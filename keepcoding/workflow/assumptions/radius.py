"""The radius of a wrong assumption: what rests on it, what depends on that, and why each is a member."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.records import Assumption, RadiusMember
from keepcoding.semantic import api
from keepcoding.semantic.targets import split
from keepcoding.workflow.assumptions.links import ASSUMPTION, DECISION, file_link, is_code, names_code

ChangedUnder = Callable[[Assumption], list[str]]


class _Seed(NamedTuple):
    link: str
    hops: int
    via: str
    why: str


def radius_of(
    graph: api.CodeGraph,
    wrong: Assumption,
    ledger: Sequence[Assumption],
    changed_under: ChangedUnder,
    max_hops: int,
) -> list[RadiusMember]:
    """Return the radius, nearest first.

    `ledger` is oldest first. `changed_under` gives the files of an assumption that has no link to code.
    """
    members: dict[str, RadiusMember] = {}
    by_hops: dict[int, list[api.CodeNode]] = {}
    for seed in _seeds(wrong, ledger, changed_under, max_hops):
        node = _node(graph, seed.link) if is_code(seed.link) else None
        name = node.id if node else seed.link
        if name not in members:
            why = f"{node or name.partition(':')[2]} {seed.why}"
            members[name] = RadiusMember(
                node_id=name, path=node and node.path, hops=seed.hops, via=seed.via, why=why
            )
            if node and node.path in graph.ids:
                by_hops.setdefault(seed.hops, []).append(node)
    for hops, nodes in sorted(by_hops.items()):
        for each in api.radius(graph, nodes, max_hops - hops):
            if each.node.id not in members:
                members[each.node.id] = RadiusMember(
                    node_id=each.node.id,
                    path=each.node.path,
                    hops=hops + each.distance,
                    via=each.via and each.via.id,
                    why=each.why,
                )
    return sorted(members.values(), key=lambda member: member.hops)


def _seeds(
    wrong: Assumption, ledger: Sequence[Assumption], changed_under: ChangedUnder, max_hops: int
) -> Iterator[_Seed]:
    """Yield the starting points. Of two linked assumptions, the newer rests on the older, whichever holds the link."""
    pending, seen = deque([(wrong, 0)]), {wrong.id}
    order = [each.id for each in ledger]
    while pending:
        assumption, hops = pending.popleft()
        name = ASSUMPTION + assumption.id
        for link in assumption.links:
            if is_code(link) or link.startswith(DECISION):
                yield _Seed(link, hops, name, f"is linked to {assumption.id}")
        if not names_code(assumption.links):
            for path in changed_under(assumption):
                yield _Seed(file_link(path), hops, name, f"was changed under {assumption.id}")
        for newer in ledger[order.index(assumption.id) + 1 :] if hops < max_hops else ():
            linked = name in newer.links or ASSUMPTION + newer.id in assumption.links
            if linked and newer.id not in seen and newer.status != "invalidated":
                seen.add(newer.id)
                pending.append((newer, hops + 1))
                yield _Seed(ASSUMPTION + newer.id, hops + 1, name, f"rests on {assumption.id}")


def _node(graph: api.CodeGraph, link: str) -> api.CodeNode:
    """Resolve a link. If its symbol or file no longer exists, fall back to the path."""
    path, symbol = split(link) if link.startswith("symbol:") else (link.removeprefix("file:"), None)
    try:
        return api.resolve(graph, link) if symbol else api.CodeNode(path)
    except RefusedError:
        return api.CodeNode(path)
