"""What the ecosystems know about linters, type checkers and coverage tools."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from keepcoding.domain.paths import name_of
from keepcoding.ecosystems.base import Ecosystem
from keepcoding.ecosystems.registry import ECOSYSTEMS, ecosystem_of

NOTHING = "(?!)"

_NameRule = Literal["settings", "required_settings", "task_files", "manifests", "neutral_keys"]


class CheckRules(NamedTuple):
    """One ecosystem's checks. The patterns are regular expressions, and those for files match a whole file name."""

    tools: str = NOTHING  # the words by which a script or a setting starts a check
    settings: str = NOTHING  # files that hold only a check's settings, or the paths that it ignores
    required_settings: str = NOTHING  # the same, for the checks that cannot run without such a file
    task_files: str = NOTHING  # files that define commands by name, for a tool to run
    shared_keys: Mapping[str, str] = {}  # the checks' keys in each TOML or JSON file that other tools use too
    shared_blocks: Mapping[str, str] = {}  # the checks' lines in each other kind of shared file
    # Each row has a command, the files that show that a folder uses it, and a pattern for their text.
    usual_commands: Sequence[tuple[str, str, str]] = ()
    neutral_keys: str = NOTHING  # keys that describe the code or its layout, and let no fault through
    manifests: str = NOTHING  # files that make their folder a project of its own
    embedded_in: str = NOTHING  # files that are not its source code, but that take its suppressions
    suppression: str = NOTHING  # found in every comment that switches a check off
    attribute: str = NOTHING  # code that does so, from its first character to its last
    narrow: str = NOTHING  # a suppression of named rules, for one line or one definition
    wide_targets: str = NOTHING  # code on which even such a suppression covers too much
    level: str = NOTHING  # a line of source code that switches a check on
    comment: str = ""  # how a comment of one line begins
    any_comment: str = "#.*"  # a comment, in a language that has no editor


@cache
def rules_of(ecosystem: Ecosystem) -> CheckRules:
    rules: CheckRules = ecosystem.load_class(ecosystem.checks) if ecosystem.checks else CheckRules()
    return rules


def rules_for(path: str) -> CheckRules:
    embedding = (rules for rules in all_rules() if re.fullmatch(rules.embedded_in, name_of(path)))
    return next(embedding, None) or rules_of(ecosystem_of(path))


def all_rules() -> list[CheckRules]:
    return list(map(rules_of, ECOSYSTEMS))


def is_named(rule: _NameRule, name: str) -> bool:
    """Return whether the name of a file or a key matches this pattern of any ecosystem."""
    return bool(_combined(rule).fullmatch(name))


def mentions_a_check(text: str) -> bool:
    return bool(re.search(rf"(?<![A-Za-z])({_combined('tools').pattern})(?![a-z])", text))


def mentions_a_runner(text: str) -> bool:
    runners = {name for each in ECOSYSTEMS for names in each.runner_table for name in names.split()}
    patterns = [*map(re.escape, runners), *filter(None, (each.commands.tests for each in ECOSYSTEMS))]
    return bool(re.search(rf"(^|[\s/])({'|'.join(patterns)})( |$)", text))


@cache
def _combined(rule: str) -> re.Pattern[str]:
    return re.compile("|".join(getattr(rules, rule) for rules in all_rules()))
