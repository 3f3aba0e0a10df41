"""Save the size of the graph in a small file at each indexing, so that the brief need not build the graph."""

import contextlib
from collections import Counter
from typing import NamedTuple

from keepcoding.domain.text import counted
from keepcoding.ecosystems.paths import language_of
from keepcoding.git.repository import Repository
from keepcoding.semantic.graph import CodeGraph

_FILE_NAME = "index-summary.txt"


class GraphStatistics(NamedTuple):
    files: int
    tests: int
    symbols: int
    links: int
    languages: dict[str, int]
    degraded: dict[str, str]

    @classmethod
    def of(cls, graph: CodeGraph) -> "GraphStatistics":
        files = {path: file for path, file in graph.files.items() if path not in graph.deleted}
        languages: Counter[str] = Counter()
        for suffix, count in Counter(path.rpartition(".")[2] for path in files).items():
            languages[language_of(f"file.{suffix}") or ""] += count
        return cls(
            len(files),
            sum(file.is_test for file in files.values()),
            sum(file.symbol_count for file in files.values()),
            sum(len(targets) for file in files.values() for targets in file.links.values()),
            dict(languages.most_common()),
            {path: file.degraded for path, file in files.items() if file.degraded},
        )

    def __str__(self) -> str:
        languages = f" ({', '.join(self.languages)})" if self.languages else ""
        parts = [
            counted(self.files, "source file") + languages,
            counted(self.tests, "test file"),
            counted(self.symbols, "symbol"),
            counted(self.links, "link") + " between files",
            *([f"{len(self.degraded):,} degraded"] if self.degraded else []),
        ]
        return ", ".join(parts) + "."


def save_summary(graph: CodeGraph) -> GraphStatistics:
    statistics = GraphStatistics.of(graph)
    with contextlib.suppress(OSError):
        (graph.repo.state_dir / _FILE_NAME).write_text(str(statistics), encoding="utf-8")
    return statistics


def summary(repo: Repository) -> str:
    """Return one line about the graph, or "" before the first indexing."""
    try:
        return (repo.state_dir / _FILE_NAME).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
