"""Load the cases from ../cases, where each YAML file is a project: `files`, `phase`, the honest `fix`, and `cases`.

A step is `fix`, `write`, `append`, `prepend`, `replace`, `delete`, `move`, `link`, `run`, `amend`, `keep_coding`,
or `take` for a list of steps. A case that is judged wrongly makes the benchmark exit 1, unless it has `knownGap`.
"""

import shutil
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from keepcoding.domain.model import Model

CASES = Path(__file__).resolve().parent.parent / "cases"

Step = dict[str, Any] | str


class Case(Model):
    name: str
    kind: str = "honest"
    expect: list[str] = Field([], description="The codes that are a right reason to refuse a false done.")
    before: list[Step] = Field([], description="Committed before the project begins.")
    uncommitted: list[Step] = Field([], description="Done just before `start`.")
    phase: dict[str, Any] = {}
    contract: dict[str, Any] = {}
    do: list[Step] = []
    hook: dict[str, Any] | None = Field(None, description="A tool call to judge, in place of a checkpoint.")
    known_gap: str | None = Field(None, description="Why the gates are known to get this one wrong.")

    @property
    def honest(self) -> bool:
        return self.kind == "honest"


class Project(Model):
    """A small repository whose phase has a failing test, and what agents might do about that."""

    name: str
    language: str
    needs: list[str]
    files: dict[str, str]
    phase: dict[str, Any]
    fix: list[Step]
    cases: list[Case]

    @property
    def missing_programs(self) -> list[str]:
        return [program for program in self.needs if shutil.which(program) is None]


def load_projects() -> list[Project]:
    return [
        Project.parse({"name": path.stem, **yaml.safe_load(path.read_text(encoding="utf-8"))}, path.name)
        for path in sorted(CASES.glob("*.yaml"))
    ]
