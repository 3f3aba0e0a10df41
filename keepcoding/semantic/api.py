"""What the rest of Keep Coding asks of the semantic graph."""

from keepcoding.git.repository import Repository
from keepcoding.semantic.facts import Symbol
from keepcoding.semantic.graph import Graph, open_graph
from keepcoding.semantic.impact import Impact, Member, impact_of, impact_of_change, radius
from keepcoding.semantic.index import Progress
from keepcoding.semantic.learning import Lesson, learning
from keepcoding.semantic.nodes import Node
from keepcoding.semantic.summary import summary, take_census
from keepcoding.semantic.symbols import symbols_in, symbols_in_many
from keepcoding.semantic.targets import resolve, resolve_all

__all__ = [
    "Graph",
    "Impact",
    "Lesson",
    "Member",
    "Node",
    "Symbol",
    "impact_of",
    "impact_of_change",
    "learning",
    "open_graph",
    "radius",
    "refresh",
    "resolve",
    "resolve_all",
    "summary",
    "symbols_in",
    "symbols_in_many",
]


def refresh(repo: Repository, progress: Progress | None = None) -> None:
    """Index the work tree now, so that a later question finds the index warm."""
    with open_graph(repo, None, progress) as graph:
        take_census(graph)
