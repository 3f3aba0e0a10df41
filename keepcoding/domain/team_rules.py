"""The team's rules, from `keep-coding.toml`. They add to what a plan asks for, and can take nothing away."""

from typing import Annotated

from pydantic import AfterValidator, StrictBool

from keepcoding.domain import globs
from keepcoding.domain.model import Model
from keepcoding.domain.plan import Command, Text
from keepcoding.domain.plan_rules import scope_problem

RULES_FILE = "keep-coding.toml"


def _valid_glob(pattern: str) -> str:
    if problem := scope_problem(pattern):
        raise ValueError(problem)
    return globs.normalise(pattern)


class TeamRules(Model):
    protected: list[Annotated[Text, AfterValidator(_valid_glob)]] = []
    checks: list[Command] = []
    approve_plan: StrictBool = False

    def protects(self, path: str) -> bool:
        """Return whether a change to `path` needs the operator's approval. The rules file itself always does."""
        return path == RULES_FILE or globs.matches(path, self.protected)

    def __or__(self, other: "TeamRules") -> "TeamRules":
        """Return the rules that ask for all that either one asks for."""
        return TeamRules(
            protected=list(dict.fromkeys([*self.protected, *other.protected])),
            checks=list(dict.fromkeys([*self.checks, *other.checks])),
            approve_plan=self.approve_plan or other.approve_plan,
        )
