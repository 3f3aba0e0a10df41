"""Describe the size of the graph."""

from collections import Counter
from typing import NamedTuple

from keepcoding.domain.text import counted
from keepcoding.ecosystems.paths import language_of
from keepcoding.semantic.graph import CodeGraph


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
            sum(len(file.links) for file in files.values()),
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
