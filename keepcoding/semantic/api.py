"""The functions of the semantic graph that other packages use."""

from keepcoding.ecosystems.parsing.facts import Symbol
from keepcoding.git.repository import Repository
from keepcoding.semantic.graph import CodeGraph, open_graph
from keepcoding.semantic.impact import Impact, Member, impact_of, impact_of_change, radius
from keepcoding.semantic.index import Progress
from keepcoding.semantic.learning import LearningRun, learning
from keepcoding.semantic.nodes import CodeNode
from keepcoding.semantic.summary import GraphStatistics
from keepcoding.semantic.symbols import symbols_in, symbols_in_many
from keepcoding.semantic.targets import resolve, resolve_all

__all__ = [
    "CodeGraph",
    "CodeNode",
    "Impact",
    "LearningRun",
    "Member",
    "Symbol",
    "impact_of",
    "impact_of_change",
    "learning",
    "open_graph",
    "radius",
    "refresh",
    "resolve",
    "resolve_all",
    "symbols_in",
    "symbols_in_many",
]


def refresh(repo: Repository, progress: Progress | None = None) -> GraphStatistics:
    """Index the work tree now, so that later queries are fast, and return the size of the graph."""
    with open_graph(repo, None, progress) as graph:
        return GraphStatistics.of(graph)
